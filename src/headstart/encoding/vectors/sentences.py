"""Sentence vectors from a sentence-transformers model."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
import torch
from scipy import sparse

from headstart.encoding.vectors import pretrained
from headstart.encoding.vectors.cache import cached_vectors, digest
from headstart.encoding.vectors.inference import by_tokens, for_inference, on_all_cores
from headstart.encoding.vectors.pieces import MAX_CHARACTERS, PIECE_BYTES, cut
from headstart.networks.runtime import Runtime

# No piece has more tokens than this.
MAX_TOKENS = 512
# Pieces for each core between two writes to the cache. Fewer would be padded more.
AT_ONCE = 192

Postpone = Callable[["SentenceEncoder", list[str]], None]
postponing: ContextVar[Postpone | None] = ContextVar("postponing", default=None)
"""While it is set, only the cache is read, and it is given the cells that the cache lacks."""


@dataclass(frozen=True, eq=False)
class SentenceEncoder:
    """A text's vector is the mean of its pieces' vectors.

    Attributes
    ----------
    name, revision : as :func:`pretrained.locate` gives them.
    prompt : is put before each piece.
    tuned : weights that replace the model's own, by name.
    piece_characters, max_tokens : the most that a piece has.
    max_characters : the rest of a longer text is not read.
    """

    name: str
    revision: str
    prompt: str = ""
    tuned: Mapping[str, np.ndarray] = field(default_factory=dict)
    piece_characters: int = PIECE_BYTES
    max_tokens: int = MAX_TOKENS
    max_characters: int = MAX_CHARACTERS

    @classmethod
    def named(cls, name: str, piece_characters: int = PIECE_BYTES) -> "SentenceEncoder":
        # The E5 models were trained with this before every text, and do not say so in their files.
        prompt = "query: " if re.search(r"(^|[/\\-])e5-", name) else ""
        return cls(*pretrained.locate(name, "text"), prompt, piece_characters=piece_characters)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tuned_models"}

    def pieces(self, cell: str) -> list[str]:
        """As the model is given them."""
        return [self.prompt + x for x in cut(cell[: self.max_characters], self.piece_characters)]

    def vectors(self, cells: Sequence[str], runtime: Runtime) -> np.ndarray:
        """Float32 vectors (cells, width) of length 1.

        While `postponing`, they rest on the pieces that have been read, and are NaN without any.
        """
        pieces, postpone = [self.pieces(cell) for cell in cells], postponing.get()
        found = self.read(list(chain(*pieces)), runtime, wait=postpone is None)
        places = {piece: i for i, piece in enumerate(found)}
        if postpone:
            pairs = zip(cells, pieces, strict=True)
            postpone(self, [cell for cell, own in pairs if any(x not in places for x in own)])
        if not found:
            return np.full((len(cells), 1), np.nan, dtype=np.float32)
        read = [(i, places[x]) for i, own in enumerate(pieces) for x in own if x in places]
        ones, shape = np.ones(len(read), np.float32), (len(cells), len(places))
        sums = sparse.csr_array((ones, np.transpose(read)), shape) @ np.stack(list(found.values()))
        with np.errstate(invalid="ignore"):
            return np.divide(sums, np.linalg.norm(sums, axis=1, keepdims=True), out=sums)

    def read(
        self, pieces: Sequence[str], runtime: Runtime, *, wait: bool = True
    ) -> dict[str, np.ndarray]:
        """The vector of each piece, or without ``wait`` of those that the cache has."""
        texts = sorted(dict.fromkeys(pieces), key=len)

        def embed(positions: list[int]) -> list[np.ndarray]:
            return list(self._embed([texts[i] for i in positions], runtime.device))

        recipe = None if self.tuned else (self.name, self.revision, str(self.max_tokens))
        keys = [digest(text.encode()) for text in texts]
        found = cached_vectors(
            recipe, keys, embed if wait else None, runtime, "Reading text", AT_ONCE
        )
        return {text: x for text, x in zip(texts, found, strict=True) if x is not None}

    def load(self) -> Any:
        """A model of its own, on the processor."""
        model = pretrained.load(self.name, self.revision, "text", _construct)
        model.max_seq_length = min(model.max_seq_length or self.max_tokens, self.max_tokens)
        with torch.no_grad():
            for name, weight in self.tuned.items():
                model[0].auto_model.get_parameter(name).copy_(torch.tensor(weight))
        return model

    def _embed(self, texts: list[str], device: torch.device) -> np.ndarray:
        model = self._for_inference(device)
        options = {"prompt": "", "normalize_embeddings": True, "show_progress_bar": False}

        def encode(batch: np.ndarray) -> np.ndarray:
            return model.encode([texts[i] for i in batch], batch_size=len(batch), **options)

        with pretrained.explaining(self.name, "text"):  # it may be a model for pictures
            # A model without attention has no mask, and pads nothing.
            mask = model.preprocess(texts).get("attention_mask", torch.ones(len(texts), 1).long())
            batches = list(by_tokens(mask.sum(dim=1).numpy(), device))
            vectors = np.concatenate(on_all_cores(encode, batches, device))
        return vectors[np.argsort(np.concatenate(batches))]

    def _for_inference(self, device: torch.device) -> Any:
        if not self.tuned:
            return _shared(self.name, self.revision, self.max_tokens, device)
        if device not in self._tuned_models:
            self._tuned_models[device] = for_inference(self.load(), device)
        return self._tuned_models[device]

    @cached_property
    def _tuned_models(self) -> dict[torch.device, Any]:
        return {}


@lru_cache(maxsize=2)
def _shared(name: str, revision: str, max_tokens: int, device: torch.device) -> Any:
    return for_inference(SentenceEncoder(name, revision, max_tokens=max_tokens).load(), device)


def _construct(name: str, **options: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, device="cpu", **options).float()
