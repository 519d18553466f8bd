"""k-means on rows that are smoothed over their neighbors, into the clearest number of groups."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from sklearn.metrics import pairwise_distances_argmin, silhouette_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from headstart.representation import Representation
from headstart.representation.axes import leading_axes

# The neighbor search is quadratic in this. Any further row joins the nearest of these.
NODES = 5000
# A row keeps this much of itself, and takes the rest from so many neighbors, so often.
KEPT, NEIGHBORS, HOPS = 0.1, 15, 4
# What n-grams count for beside a pretrained encoder's vectors.
SECOND_SHARE = 0.6
# The power of its variance by which an axis is divided, so that the lesser ones have a say.
WHITENING = 0.2
# Smoothing leaves little outside so many axes.
AXES = 64
# The numbers of groups that are tried. Nobody reads through more.
COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 19, 24, 30, 38, 48)
# Fewer groups say little, so they are given only if this share of the neighbors is in one group.
FEW, WELL_PARTED = 8, 0.9
# A small table gets at most so many for the root of its distinct rows.
COUNT_PER_ROOT = 1.5
# Starts of k-means, and the nodes whose silhouette is taken, which is quadratic in them.
RESTARTS, TRIAL_RESTARTS, JUDGED_NODES = 10, 3, 2000
# More points hide each other, and the map's cost grows faster than their number.
MAP_NODES = 500
BLOCK_CELLS = 4_000_000


class Neighborhoods:
    """Of the rows at ``positions``. ``nodes`` are a sample of the distinct ones, in random order.

    Where a table has text or pictures, they alone count.
    """

    def __init__(self, table: Representation, positions: np.ndarray) -> None:
        self._table = table
        shuffled = np.random.default_rng(table.seed).permutation(positions)
        leading = [span.start for span in table.encoder.spans]
        self._keys = table.hashes
        if leading:
            cells = pd.DataFrame(table.rows[:, leading])
            self._keys = pd.util.hash_pandas_object(cells, index=False).to_numpy()
        self.nodes = shuffled[~pd.Index(self._keys[shuffled]).duplicated()][:NODES]
        self._points = self._coordinates(self.nodes)
        copies = pd.Series(self._keys[positions]).value_counts()
        self._copies = copies.loc[self._keys[self.nodes]].to_numpy()

    def groups(self, count: int | None, least: int, most: int) -> np.ndarray:
        """Each node's group, from 0: ``count`` groups, or the clearest number in that range.

        There are fewer if few nodes differ.
        """
        distinct = len(np.unique(self._smoothed.round(4), axis=0))
        least, most = (min(n, int(COUNT_PER_ROOT * distinct**0.5)) for n in (least, most))
        tried = [n for n in COUNTS if least <= n <= most] or [least]
        tried = [min(count, distinct)] if count else tried
        if len(tried) > 1:
            tried = [max(tried, key=lambda n: self._clarity(self._k_means(n, TRIAL_RESTARTS)))]
        return np.unique(self._k_means(tried[0], RESTARTS), return_inverse=True)[1]

    def nearest(self, positions: np.ndarray) -> np.ndarray:
        """For any rows of the table, the node that each is a copy of, or else the nearest."""
        found = pd.Index(self._keys[self.nodes]).get_indexer(self._keys[positions])
        others, size = np.flatnonzero(found < 0), BLOCK_CELLS // self._points.shape[1]
        for start in range(0, len(others), size):
            block = others[start : start + size]
            points = self._coordinates(positions[block])
            found[block] = pairwise_distances_argmin(points, self._points)
        return found

    def most_typical_first(self, mask: np.ndarray) -> np.ndarray:
        """The positions of these nodes, by their distance from their center."""
        points = self._points[mask]
        distances = np.linalg.norm(points - points.mean(axis=0), axis=1)
        return self.nodes[mask][np.argsort(distances, kind="stable")]

    def map(self) -> np.ndarray:
        """x and y, from 0 to 1, of the first nodes. Like rows lie close."""
        # Noise parts equal points, and gives a table of one column its second dimension.
        points = np.pad(self._smoothed[:MAP_NODES], [(0, 0), (0, 1)])
        points = points + np.random.default_rng(self._table.seed).normal(0, 1e-3, points.shape)
        if len(points) > 3:
            embedding = TSNE(perplexity=min(30, len(points) / 3), max_iter=400, random_state=0)
            points = embedding.fit_transform(points)
        return (points - points.min(axis=0))[:, :2] / (np.ptp(points, axis=0)[:2] + 1e-9)

    def _coordinates(self, positions: np.ndarray) -> np.ndarray:
        features = self._table.geometry.scaled(positions)
        if not self._table.encoder.blocks:
            return features
        parts = []
        for kind, own, _ in self._table.vectors().blocks:
            variances = self._table.geometry.deviations[own] ** 2 + 1e-12
            part = normalize(features[:, own] / (variances + variances.mean()) ** WHITENING)
            parts.append(part * (SECOND_SHARE if kind == "second" else 1))
        return normalize(np.hstack(parts))

    @cached_property
    def _edges(self) -> sparse.csr_matrix:
        count = 1 + min(NEIGHBORS, len(self.nodes) // 8)  # few rows are all neighbors otherwise
        edges = kneighbors_graph(self._points, count, include_self=True).astype(np.float32)
        return edges + edges.T

    @cached_property
    def _smoothed(self) -> np.ndarray:
        """A personalized PageRank of a few hops, which draws the rows of a dense part together."""
        walk, smoothed = normalize(self._edges, "l1"), self._points
        for _ in range(HOPS):
            smoothed = KEPT * self._points + (1 - KEPT) * (walk @ smoothed)
        smoothed = smoothed - smoothed.mean(axis=0)
        smoothed = smoothed @ leading_axes(smoothed, AXES)[0]
        return normalize(smoothed) if self._table.encoder.blocks else smoothed

    def _k_means(self, count: int, restarts: int) -> np.ndarray:
        model = KMeans(count, n_init=restarts, random_state=self._table.seed)
        return model.fit_predict(self._smoothed, sample_weight=self._copies)

    def _clarity(self, groups: np.ndarray) -> tuple[bool, float]:
        """Whether they say enough, and their silhouette times the share of edges inside a group."""
        edges, judged = self._edges.tocoo(), groups[:JUDGED_NODES]
        if not 1 < len(np.unique(judged)) < len(judged):
            return False, -1
        inside = np.average(groups[edges.row] == groups[edges.col], weights=edges.data)
        is_telling = groups.max() + 1 >= FEW or inside >= WELL_PARTED
        return is_telling, float(inside * silhouette_score(self._smoothed[:JUDGED_NODES], judged))
