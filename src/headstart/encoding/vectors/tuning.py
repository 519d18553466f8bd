"""Tuning a sentence encoder's top layers, so that texts of one class move together.

The loss is SetFit's (Tunstall and co-authors, 2022), taken over all pairs of a batch at once.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from headstart.encoding.vectors.inference import for_inference
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.networks.runtime import Runtime
from headstart.networks.training import Schedule, train

# The upper half of the layers is tuned, but no more than so many. Those below give the same output
# in every step, which is computed once.
TUNED_LAYERS = 6
# Tokens of each text that tuning sees.
MAX_TOKENS = 64
# So many passes over the texts, within these bounds on the steps.
EPOCHS, STEPS = 3, (10, 30)
SCHEDULE = Schedule(batch_size=64, learning_rate=3e-4, low_precision=True)
# Texts of about one length that go through the model together.
PADDED_TOGETHER = 16


class Tuner:
    """Tunes copies of an encoder on parts of some labeled ``texts``.

    ``usable`` is False for a model whose layers are not laid out as BERT's.
    """

    def __init__(self, encoder: SentenceEncoder, texts: Sequence[str], runtime: Runtime) -> None:
        encoder = replace(encoder, max_characters=encoder.piece_characters)  # as it is tuned
        self._encoder, self._runtime, self._model = encoder, runtime, encoder.load()
        layers = _layers(self._model)
        self.usable = layers is not None and len(layers) > 1
        if layers is None or not self.usable:
            return
        prompted = [encoder.pieces(text)[0] for text in texts]
        ids = self._model.tokenizer(prompted, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        self._ids = [torch.tensor(tokens, device=runtime.device) for tokens in ids]
        self._first = len(layers) - min(len(layers) // 2, TUNED_LAYERS)
        self._states = self._lower_states()
        del layers[: self._first]

    def tune(
        self, y: np.ndarray, used: np.ndarray, generator: torch.Generator
    ) -> tuple[SentenceEncoder, np.ndarray]:
        """The encoder tuned on the texts of the mask ``used``, and its vectors for all texts."""
        model, rows = (
            _copy(self._model, trained=True).to(self._runtime.device),
            np.flatnonzero(used),
        )
        layers = _layers(model.requires_grad_(False))
        assert layers is not None and SCHEDULE.batch_size

        def loss_of(batch: Tensor) -> Tensor:
            chosen = rows[batch.numpy()]
            return _pair_loss(self._vectors(model, chosen), torch.from_numpy(y[chosen]))

        steps = int(np.clip(EPOCHS * len(rows) / SCHEDULE.batch_size, *STEPS))
        train(
            layers.requires_grad_(True),
            loss_of,
            len(rows),
            replace(SCHEDULE, steps=steps),
            generator,
            self._runtime,
            title="Trying to tune the text encoder",
        )
        weights = {
            f"encoder.layer.{self._first + i}.{name}": weight.detach().half().cpu().numpy()
            for i, layer in enumerate(layers)
            for name, weight in layer.named_parameters()
        }
        with torch.no_grad():
            vectors = self._vectors(for_inference(model, self._runtime.device), np.arange(len(y)))
        return replace(self._encoder, tuned=weights), vectors.numpy()

    @torch.no_grad()
    def _lower_states(self) -> dict[int, Tensor]:
        """For each text, what its tokens are when they reach the first tuned layer."""
        model, reached = for_inference(_copy(self._model, trained=False), self._runtime.device), []
        layers = _layers(model)
        assert layers is not None
        del layers[self._first + 1 :]
        layers[-1].register_forward_pre_hook(lambda _, inputs: reached.append(inputs[0]))
        states: dict[int, Tensor] = {}
        for chunk in self._chunks(np.arange(len(self._ids))):
            model(self._features(chunk))
            states |= {i: x[: len(self._ids[i])] for i, x in zip(chunk, reached.pop(), strict=True)}
        return states

    def _vectors(self, model: nn.Module, rows: np.ndarray) -> Tensor:
        """From a model that has only the tuned layers, whose input is swapped for those states."""
        layers = _layers(model.eval())  # dropout would draw on the global generator
        found: dict[int, Tensor] = {}
        assert layers is not None
        for chunk in self._chunks(rows):
            states = pad_sequence([self._states[i] for i in chunk], batch_first=True)
            with layers[0].register_forward_pre_hook(lambda _, rest, x=states: (x, *rest[1:])):
                found |= dict(
                    zip(chunk, model(self._features(chunk))["sentence_embedding"], strict=True)
                )
        return normalize(torch.stack([found[i] for i in rows]).float()).cpu()

    def _chunks(self, rows: np.ndarray) -> list[list[int]]:
        ordered = sorted(rows.tolist(), key=lambda i: len(self._ids[i]))
        return [ordered[i : i + PADDED_TOGETHER] for i in range(0, len(rows), PADDED_TOGETHER)]

    def _features(self, chunk: list[int]) -> dict[str, Tensor]:
        ids, padding = [self._ids[i] for i in chunk], self._model.tokenizer.pad_token_id
        return {
            "input_ids": pad_sequence(ids, batch_first=True, padding_value=padding),
            "attention_mask": pad_sequence([torch.ones_like(x) for x in ids], batch_first=True),
        }


def _copy(model: nn.Module, *, trained: bool) -> nn.Module:
    """A copy that shares the weights, apart from its layers' if those are to be ``trained``."""
    own = {id(weight) for weight in (_layers(model) or nn.ModuleList()).parameters() if trained}
    return deepcopy(model, {id(x): x for x in model.parameters() if id(x) not in own})


def _layers(model: Any) -> nn.ModuleList | None:
    for name in ("auto_model", "encoder", "layer"):
        model = getattr(model[0] if name == "auto_model" else model, name, None)
    return model if isinstance(model, nn.ModuleList) else None


def _pair_loss(vectors: Tensor, y: Tensor) -> Tensor:
    """How far the cosines are from 1 within a class and from 0 between, each kind counted equally.

    The vectors are centered first, since some encoders give all texts a cosine near 0.8.
    """
    with torch.autocast("cpu", enabled=False):
        unit = normalize(vectors - vectors.mean(dim=0))
        same, other = (y[:, None] == y).fill_diagonal_(False), y[:, None] != y
        squares = (unit @ unit.T - same.float()).square()
        # Centered classes lie at an obtuse angle however well they are parted.
        squares = squares * (same | (unit @ unit.T > 0))
        return squares[same].sum() / same.sum().clamp(min=1) + squares[
            other
        ].sum() / other.sum().clamp(min=1)
