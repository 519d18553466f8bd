"""Recognizing the sentence encoders that an ONNX graph can compute. Needs no ``onnx`` package."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import torch

from headstart.encoding.vectors.sentences import MAX_TOKENS, SentenceEncoder

Pooling = Literal["mean", "cls"]

# Shows how a model treats a final sigma, a special token and a text beyond its limit.
PROBE = "ΟΔΟΣ [SEP] Café, " + "the " * MAX_TOKENS
# Two added tokens of this form cannot overlap in a text, so each can be searched for by itself.
BRACKETED = re.compile(r"\[[^][<>]+\]|<[^][<>]+>")


@dataclass(frozen=True)
class PlainBert:
    """A BERT model behind BERT's own tokenizer, with nothing after it but pooling.

    Attributes
    ----------
    tokenizer : a ``tokenizers.Tokenizer`` that neither pads nor truncates.
    max_tokens : counts ``[CLS]`` and ``[SEP]``.
    size : the bytes of its weights.
    """

    tokenizer: Any
    max_tokens: int
    pooling: Pooling
    size: int


def plain_bert(encoder: SentenceEncoder) -> PlainBert | None:
    """None for any other kind of encoder."""
    return _recognize(encoder.name, encoder.revision, encoder.max_tokens)


@lru_cache(maxsize=8)
def _recognize(name: str, revision: str, max_tokens: int) -> PlainBert | None:
    """The modules' options differ between versions of sentence-transformers, so what they do is
    read from their result for one text.
    """
    from tokenizers import Tokenizer

    model = SentenceEncoder(name, revision, max_tokens=max_tokens).load()
    if not _is_bert(model) or not hasattr(model.tokenizer, "backend_tokenizer"):
        return None
    described = model.tokenizer.backend_tokenizer.to_str()
    if not _is_wordpiece(json.loads(described)):
        return None
    tokenizer = Tokenizer.from_str(described)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    seen = model.encode(PROBE, prompt="", output_value=None, show_progress_bar=False)
    ends = tokenizer.encode("").ids
    pieces = tokenizer.encode(PROBE, add_special_tokens=False).ids[: model.max_seq_length - 2]
    if len(ends) != 2 or seen["input_ids"].tolist() != [ends[0], *pieces, ends[1]]:
        return None
    if (pooling := _pooling(seen["token_embeddings"], seen["sentence_embedding"])) is None:
        return None
    size = sum(weight.nbytes for weight in model.parameters())
    return PlainBert(tokenizer, model.max_seq_length, pooling, size)


def _is_bert(model: Any) -> bool:
    from transformers import BertModel

    modules = [type(module).__name__ for module in model]
    if modules not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return False
    config = model[0].auto_model.config
    return (
        type(model[0].auto_model) is BertModel
        and model.truncate_dim is None
        and config.hidden_act == "gelu"
        and not config.is_decoder
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


def _is_wordpiece(tokenizer: dict[str, Any]) -> bool:
    kinds = [(tokenizer[x] or {}).get("type") for x in ("normalizer", "pre_tokenizer", "model")]
    return kinds == ["BertNormalizer", "BertPreTokenizer", "WordPiece"] and all(
        BRACKETED.fullmatch(token["content"]) and not (token["normalized"] or token["single_word"])
        for token in tokenizer["added_tokens"]
    )


def _pooling(states: torch.Tensor, vector: torch.Tensor) -> Pooling | None:
    candidates: dict[Pooling, torch.Tensor] = {"mean": states.mean(dim=0), "cls": states[0]}
    for pooling, pooled in candidates.items():
        if torch.allclose(pooled / pooled.norm(), vector / vector.norm(), atol=1e-6):
            return pooling
    return None
