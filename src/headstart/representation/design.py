"""The features on which a ridge regression fits many outputs at once."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headstart.networks.layer import Layer
from headstart.representation.representation import Representation
from headstart.representation.vectors import SHARES


class Design(NamedTuple):
    """A table's centered ``features`` by position, and the ``layers`` from raw rows to the same.

    ``mapping`` weighs them, so that their total variance is 1. They are the blocks of text and
    pictures with their neighborhoods, or else the pretrained features.
    """

    features: Callable[[np.ndarray], np.ndarray]
    layers: Callable[[], Layer]
    mapping: np.ndarray

    @classmethod
    def of(cls, table: Representation) -> "Design":
        geometry = table.geometry
        if not table.encoder.blocks:
            width = geometry.features[geometry.landmarks[:1]].shape[1]
            return cls(geometry.features.__getitem__, geometry.feature_layers, np.eye(width))
        vectors, every = table.vectors(), np.eye(geometry.inputs.width, dtype=np.float32)
        maps = [(str(x.kind), every[:, x.features] * x.gain) for x in vectors.groups]
        maps.append(("smoothed", vectors.smoothing))
        counts = Counter(kind for kind, _ in maps)
        total = sum(SHARES[kind] for kind in counts)
        parts = [(SHARES[kind] / counts[kind] / total) ** 0.5 * own for kind, own in maps]
        return cls(geometry.scaled, table.inputs, np.hstack(parts))

    def points(self, positions: np.ndarray) -> np.ndarray:
        return (self.features(positions) @ self.mapping).astype(np.float64)
