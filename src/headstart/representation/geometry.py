"""Where each row lies: coordinates of several kinds, and the graphs between rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from headstart.networks.affine import Affine
from headstart.networks.containers import Chain
from headstart.networks.inputs import Inputs
from headstart.networks.layer import run
from headstart.representation.axes import leading_axes, spread
from headstart.representation.columns import KernelColumns
from headstart.representation.graphs import NeighborGraph
from headstart.representation.row_cache import RowCache

# The neighbor search is quadratic in this; more rows add little.
LANDMARKS = 6000
# Principal axes that the graphs and the Gaussians see.
AXES, WHITENED_AXES = 64, 48
# Whitening leaves axes small that have less than this share of the mean variance: they are noise.
NOISE_FLOOR = 0.1
# The first layer's features are kept for a table in which they take no more cells than this.
KEPT_CELLS = 30_000_000


class Geometry:
    """Views of a table's rows. Each is float32, is indexed by positions, and is computed once.

    Attributes
    ----------
    landmarks : positions of a uniform sample of the distinct rows, in random order. Axes, scales
        and graphs are fitted on these. Copies are merged, so that they do not fill each other's
        neighbors.
    """

    def __init__(
        self,
        rows: np.ndarray,
        hashes: np.ndarray,
        pool: np.ndarray,
        inputs: Inputs,
        feature_network: Callable[[], Chain],
    ) -> None:
        self.rows, self.inputs, self._feature_network = rows, inputs, feature_network
        self.landmarks = pool[~pd.Index(hashes[pool]).duplicated()][:LANDMARKS]
        self.landmark_of = pd.Index(hashes[self.landmarks]).get_indexer(hashes)

    def landmarks_without(self, positions: np.ndarray) -> np.ndarray:
        """The landmarks that are neither among these rows nor copies of them."""
        return self.landmarks[~np.isin(np.arange(len(self.landmarks)), self.landmark_of[positions])]

    def scaled(self, positions: np.ndarray) -> np.ndarray:
        """The first layer's features."""
        if len(self.rows) * self.inputs.width <= KEPT_CELLS:
            return self._scaled[positions]
        return self._scale(positions)

    @cached_property
    def deviations(self) -> np.ndarray:
        """Of each of those features."""
        return self.scaled(self.landmarks).std(axis=0)

    @cached_property
    def columns(self) -> KernelColumns:
        """The columns as a kernel compares them, with how likely each is to matter."""
        return KernelColumns(self.rows, self.inputs, self.scaled, self.landmarks)

    @cached_property
    def input_axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The principal axes (features, axes) of those features, and the variance along each."""
        axes, variances = leading_axes(self.scaled(self.landmarks), AXES)
        return axes, variances + 1e-8

    @cached_property
    def principal_inputs(self) -> RowCache:
        """The first layer's features along ``input_axes``."""
        return self._cache(lambda positions: self.scaled(positions) @ self.input_axes[0])

    @cached_property
    def features(self) -> RowCache:
        """The pretrained features, the principal one first, centered, of total variance 1."""
        network = self.feature_layers()
        return self._cache(lambda positions: run(network, self.rows[positions]).numpy())

    def feature_layers(self) -> Chain:
        """A network of its own from raw rows to ``features``."""
        return Chain([self._feature_network(), self._feature_scaling])

    @cached_property
    def feature_graph(self) -> NeighborGraph:
        """Between neighbors in the pretrained features."""
        return self._graph(lambda positions: self._half_whitened(positions)[:, :AXES])

    @cached_property
    def whitened_graph(self) -> NeighborGraph:
        """Between neighbors in the whitened inputs."""
        variances = self.input_axes[1]
        gains = (variances + NOISE_FLOOR * variances.mean()) ** -0.5
        return self._graph(lambda at: (self.principal_inputs[at] * gains)[:, :WHITENED_AXES])

    def _scale(self, positions: np.ndarray) -> np.ndarray:
        return run(self.inputs, self.rows[positions]).numpy()

    @cached_property
    def _scaled(self) -> RowCache:
        return self._cache(self._scale)

    @cached_property
    def _feature_scaling(self) -> Affine:
        points = run(self._feature_network(), self.rows[self.landmarks]).numpy()
        gain = np.full(points.shape[1], 1 / spread(points), np.float32)
        return Affine(gain, -gain * points.mean(axis=0))

    def _half_whitened(self, positions: np.ndarray) -> np.ndarray:
        """The features halfway to whitened, so that the lesser axes have a say."""
        return self.features[positions] * self._half_whitening

    @cached_property
    def _half_whitening(self) -> np.ndarray:
        variances = self.features[self.landmarks].var(axis=0) + 1e-8
        return (variances + variances.mean()) ** -0.25

    def _cache(self, compute: Callable[[np.ndarray], np.ndarray]) -> RowCache:
        return RowCache(len(self.rows), compute)

    def _graph(self, points: Callable[[np.ndarray], np.ndarray]) -> NeighborGraph:
        return NeighborGraph(points, self.landmarks, self.landmark_of)
