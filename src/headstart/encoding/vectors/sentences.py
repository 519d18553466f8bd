"""Sentence vectors from a sentence-transformers model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch

from headstart.encoding.vectors import pretrained
from headstart.encoding.vectors.cache import cached_vectors, digest
from headstart.networks.runtime import Runtime

# Tokens that are read of each text. The cost grows with them, and the n-grams read on.
MAX_TOKENS = 128
# No tokenizer needs more characters than this for so many tokens, and a longer text is slow.
MAX_CHARACTERS = 2000
BATCH_SIZE = 32


@dataclass(frozen=True, eq=False)
class SentenceEncoder:
    """
    Attributes
    ----------
    name, revision : as :func:`pretrained.locate` gives them.
    prompt : is put before each text.
    tuned : weights that replace the model's own, by name.
    """

    name: str
    revision: str
    prompt: str = ""
    tuned: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> "SentenceEncoder":
        # The E5 models were trained with this before every text, and do not say so in their files.
        prompt = "query: " if re.search(r"(^|[/-])e5-", name) else ""
        return cls(*pretrained.locate(name, "text"), prompt)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tuned_models"}

    def vectors(self, cells: Sequence[str], runtime: Runtime) -> np.ndarray:
        """Float32 vectors (cells, width) of length 1."""
        order = np.argsort([len(cell) for cell in cells], kind="stable")  # so batches pad little
        texts = [self.prompted(cells[i]) for i in order]

        def embed(positions: list[int]) -> list[np.ndarray]:
            model = self._for_inference(runtime.device)
            options = {"prompt": "", "normalize_embeddings": True, "show_progress_bar": False}
            batch = [texts[i] for i in positions]
            with pretrained.explaining(self.name, "text"):  # it may be a model for pictures
                return list(model.encode(batch, batch_size=BATCH_SIZE, **options))

        recipe = None if self.tuned else (self.name, self.revision, str(MAX_TOKENS))
        keys = [digest(text.encode()) for text in texts]
        found = cached_vectors(recipe, keys, embed, runtime, "Reading text")
        return np.array(found, dtype=np.float32)[np.argsort(order)]

    def prompted(self, cell: str) -> str:
        return self.prompt + cell[:MAX_CHARACTERS]

    def load(self) -> Any:
        """A model of its own, on the processor."""
        model = pretrained.load(self.name, self.revision, "text", _construct)
        model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
        with torch.no_grad():
            for name, weight in self.tuned.items():
                model[0].auto_model.get_parameter(name).copy_(torch.tensor(weight))
        return model

    def _for_inference(self, device: torch.device) -> Any:
        if not self.tuned:
            return _shared(self.name, self.revision, device)
        if device not in self._tuned_models:
            self._tuned_models[device] = pretrained.for_inference(self.load(), device)
        return self._tuned_models[device]

    @cached_property
    def _tuned_models(self) -> dict[torch.device, Any]:
        return {}


@lru_cache(maxsize=2)
def _shared(name: str, revision: str, device: torch.device) -> Any:
    return pretrained.for_inference(SentenceEncoder(name, revision).load(), device)


def _construct(name: str, **options: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, device="cpu", **options).float()
