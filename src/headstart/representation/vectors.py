"""What the blocks of text and image columns show without labels, as linear maps.

Each map takes the first layer's features. So a member that is linear in them is one dense layer,
and its model needs neither the graph nor any row.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from headstart.encoding import Encoder
from headstart.networks.runtime import Runtime
from headstart.representation.axes import leading_axes, spread
from headstart.representation.geometry import Geometry

# Smoothing: a row keeps this much of itself, and takes the rest from so many neighbors, so often.
KEPT, NEIGHBORS, HOPS = 0.2, 15, 3
# What a second block counts for beside the main one: in finding neighbors, and in matching a name.
NEIGHBOR_SHARE, NAME_SHARE = 0.6, 0.3
# The usual share of a kernel for each kind of group, which its groups divide.
SHARES = {"main": 1.0, "smoothed": 1.0, "second": 0.7, "columns": 0.4}
# The ridge penalty with which a map imitates the graph, for blocks with a total variance of 1.
MAP_PENALTY = 1.0
SMOOTHED_AXES = 128
# Rounds in which the classes' centers move from their names to their rows. More let them drift.
NAME_ROUNDS = 2
# Factors on standardized similarities: to a name at first, and then to a class's center.
NAME_SHARPNESS, CENTER_SHARPNESS = 3.0, 2.0


class Group(NamedTuple):
    """Features that are weighed as one. ``gain`` gives filled cells a total variance of 1.

    A column's ``"main"`` block is a pretrained encoder's output, or else n-grams. A ``"second"``
    one is n-grams beside that output, or an image encoder's intermediate layer.
    The ordinary columns together are ``"columns"``.
    """

    kind: Literal["main", "second", "columns"]
    features: slice
    gain: float


class NameMaps(NamedTuple):
    """Maps (features, classes) to how well a row fits each class's name.

    ``similarity`` has a total variance of 1. ``logits`` also rest on the rows around each name.
    """

    similarity: np.ndarray
    logits: np.ndarray


class VectorGeometry:
    """Of all text and image columns together, or of the one at the position ``column``."""

    def __init__(
        self, encoder: Encoder, geometry: Geometry, runtime: Runtime, column: int | None = None
    ) -> None:
        self._geometry, self._runtime = geometry, runtime
        self._name_maps: dict[tuple[str, ...], NameMaps] = {}
        # Blocks end both the encoded rows and the first layer's features.
        offset, deviations = geometry.inputs.width - len(encoder.owners), geometry.deviations
        self.blocks: list[Group] = []
        self._sources = [block for block in encoder.blocks if column in (None, block.column)]
        for i, (block, span) in enumerate(zip(encoder.blocks, encoder.spans, strict=True)):
            features = slice(span.start + offset, span.stop + offset)
            second = i and encoder.blocks[i - 1].column == block.column
            gain = 1 / float(geometry.inputs.gain[features.start])
            if block in self._sources:
                self.blocks.append(Group("second" if second else "main", features, gain))
        self.groups, ordinary = list(self.blocks), slice(encoder.spans[0].start + offset)
        if deviation := float(np.linalg.norm(deviations[ordinary])):
            # A lone flag that is seldom set is not made to count as much as a whole text.
            self.groups.append(Group("columns", ordinary, 1 / max(deviation, 1)))

    @cached_property
    def principal(self) -> np.ndarray:
        """The map (features, axes) to the main blocks' principal axes, the leading one first."""
        gains = self._gains(second=0)
        used = np.flatnonzero(gains)
        axes = leading_axes(self._points[:, used] * gains[used], SMOOTHED_AXES)[0]
        found = np.zeros((len(gains), axes.shape[1]), dtype=np.float32)
        found[used] = axes * gains[used, None]
        return found

    @cached_property
    def smoothing(self) -> np.ndarray:
        """The map (features, axes) to the mean of those axes over a row's neighborhood."""
        return self._standardized(self._imitating(self._smoothed_axes))

    def name_maps(self, names: Sequence[str]) -> NameMaps:
        if (key := tuple(names)) not in self._name_maps:
            similarity = self._similarity(key)
            self._name_maps[key] = NameMaps(
                similarity, self._imitating(self._name_logits(similarity))
            )
        return self._name_maps[key]

    def _similarity(self, names: Sequence[str]) -> np.ndarray:
        """What all names have in common, such as being short, is taken out of each."""
        total = np.zeros((self._points.shape[1], len(names)), dtype=np.float32)
        for block, group in zip(self._sources, self.blocks, strict=True):
            if any(known := [block.understands(name) for name in names]):
                # A name whose vector is postponed stands at the center, and so says nothing yet.
                vectors = np.nan_to_num(block.encode(names, self._runtime).astype(np.float64))
                own = np.zeros_like(total)
                own[group.features] = normalize(vectors - vectors.mean(axis=0)).T * known
                own -= own.mean(axis=1, keepdims=True)
                total += self._standardized(own) * (NAME_SHARE if group.kind == "second" else 1)
        return self._standardized(total)

    def _name_logits(self, similarity: np.ndarray) -> np.ndarray:
        """For the landmarks: a few rounds of soft spherical k-means that start at the names."""
        points, scores = normalize(self._smoothed_axes), self._smoothed(self._points @ similarity)
        if not (deviation := scores.std()):
            return scores
        logits = NAME_SHARPNESS * scores / deviation
        for _ in range(NAME_ROUNDS):
            closeness = points @ normalize(softmax(logits, axis=1).T @ self._smoothed_axes).T
            closeness -= closeness.mean(axis=1, keepdims=True)
            logits = CENTER_SHARPNESS * closeness / (closeness.std() or 1) + scores / deviation
        return logits

    @property
    def _points(self) -> np.ndarray:
        return self._geometry.scaled(self._geometry.landmarks)

    def _gains(self, second: float) -> np.ndarray:
        """A factor for each feature, which is 0 on the ordinary columns."""
        gains = np.zeros(self._geometry.inputs.width, dtype=np.float32)
        for kind, features, gain in self.blocks:
            gains[features] = gain * (second if kind == "second" else 1)
        return gains

    @cached_property
    def _smoothed_axes(self) -> np.ndarray:
        return self._smoothed(self._points @ self.principal)

    @cached_property
    def _graph(self) -> tuple[sparse.csr_matrix, np.ndarray, np.ndarray]:
        """The mean over neighbors among distinct texts, each one's landmark, and the reverse."""
        points = self._points
        leading = pd.DataFrame(points[:, [group.features.start for group in self.blocks]])
        keys = pd.util.hash_pandas_object(leading, index=False).to_numpy()
        _, first, node_of = np.unique(keys, return_index=True, return_inverse=True)
        parts = [
            normalize(points[first, features]) * (NEIGHBOR_SHARE if kind == "second" else 1)
            for kind, features, _ in self.blocks
        ]
        count = 1 + min(NEIGHBORS, len(first) // 10)  # few rows are all neighbors otherwise
        edges = kneighbors_graph(normalize(np.hstack(parts)), count, include_self=True)
        return (edges / count).astype(np.float32), first, node_of

    def _smoothed(self, values: np.ndarray) -> np.ndarray:
        """The landmarks' ``values`` after a personalized PageRank of a few hops, centered."""
        walk, first, node_of = self._graph
        smoothed = own = values[first]
        for _ in range(HOPS):
            smoothed = KEPT * own + (1 - KEPT) * (walk @ smoothed)
        return smoothed[node_of] - smoothed[node_of].mean(axis=0)

    def _imitating(self, values: np.ndarray) -> np.ndarray:
        """The map from the blocks that comes nearest to the landmarks' centered ``values``."""
        gains, own = self._gains(second=1)[:, None], self._features
        found = np.zeros((len(gains), values.shape[1]), dtype=np.float32)
        moments = gains[own] * (self._points[:, own].T @ values)
        found[own] = gains[own] * cho_solve(self._system, moments)
        return found

    @property
    def _features(self) -> slice:
        return slice(self.blocks[0].features.start, self.blocks[-1].features.stop)

    @cached_property
    def _system(self) -> tuple[np.ndarray, bool]:
        points = (self._points * self._gains(second=1))[:, self._features].astype(np.float64)
        return cho_factor(points.T @ points + MAP_PENALTY * np.eye(points.shape[1]))

    def _standardized(self, linear_map: np.ndarray) -> np.ndarray:
        """With a total variance of 1, or less where most rows have no text or picture."""
        filled = min(float(np.linalg.norm(self._geometry.deviations * self._gains(second=0))), 1)
        return linear_map * np.float32(filled / spread(self._points @ linear_map))
