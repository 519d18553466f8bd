"""The leaves that rows reach in small trees, found for all trees at once by bit masks.

This is QuickScorer (Lucchese and co-authors, 2015). A tree's leaves are the bits of one word, from
left to right. Each split that sends a row right clears the bits of its left branch, and the lowest
bit that remains is the row's leaf. The splits on one feature that send a row right are those with
the lowest cuts, so their joint mask can be looked up.
"""

from dataclasses import dataclass

import numpy as np

# A tree's leaves must fit in one word, and the tables in so many bytes.
MOST_LEAVES, MOST_BYTES = 64, 16_000_000
# Comparing a value with each of so many cuts is quicker than a binary search.
FEW_CUTS = 64


@dataclass(frozen=True)
class LeafMasks:
    """
    Attributes
    ----------
    cuts : for each feature, its distinct cuts in rising order.
    masks : for each feature (cuts + 1, trees), the leaves that remain above so many cuts.
    leaves : (trees, bits) the leaf that each bit stands for.
    """

    cuts: list[np.ndarray]
    masks: list[np.ndarray]
    leaves: np.ndarray

    @classmethod
    def of(
        cls, feature: np.ndarray, cut: np.ndarray, branches: np.ndarray, roots: np.ndarray
    ) -> "LeafMasks | None":
        """From the arrays of :class:`Trees`. None without a split, or with a large tree."""
        splits = len(branches)
        if not splits or splits >= MOST_LEAVES * len(roots):
            return None
        nodes = np.sort(np.r_[roots, branches.ravel()])
        if (nodes != np.arange(len(nodes))).any():  # as where tests of levels share a branch
            return None
        tree, first, size = _leaf_ranges(branches, roots)
        if size.max() > MOST_LEAVES:
            return None
        word = np.min_scalar_type(2 ** int(size.max()) - 1)
        if splits * len(roots) * word.itemsize > MOST_BYTES:
            return None
        one, left = word.type(1), branches[:, 0]
        kept = ~(((one << size[left].astype(word)) - one) << first[left].astype(word))
        cuts, masks = [], []
        for own in (np.flatnonzero(feature == f) for f in range(feature.max() + 1)):
            distinct, rank = np.unique(cut[own], return_inverse=True)
            table = np.full((len(distinct) + 1, len(roots)), np.iinfo(word).max, word)
            np.bitwise_and.at(table, (rank + 1, tree[own]), kept[own])
            cuts.append(distinct)
            masks.append(np.bitwise_and.accumulate(table))
        leaves = np.zeros((len(roots), size.max()), np.int32)
        leaves[tree[splits:], first[splits:]] = np.arange(len(tree) - splits)
        return cls(cuts, masks, leaves)

    def reached(self, features: np.ndarray) -> np.ndarray:
        """The leaf (rows, trees) that each row of ``features.T`` reaches in each tree."""
        each = zip(self.cuts, self.masks, features[: len(self.cuts)], strict=True)
        parts = (masks.take(_below(cuts, values), axis=0) for cuts, masks, values in each)
        remaining = next(parts)
        for part in parts:
            remaining &= part
        # A float's exponent is the place of its one bit.
        places = (remaining & -remaining).astype(np.float32).view(np.int32) >> 23
        places += np.arange(0, self.leaves.size, self.leaves.shape[1], dtype=np.int32) - 127
        return self.leaves.take(places)


def _below(cuts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many of the rising ``cuts`` lie below each value."""
    if len(cuts) > FEW_CUTS:
        return cuts.searchsorted(values)
    return (cuts[:, None] < values).view(np.uint8).sum(axis=0, dtype=np.uint8)


def _leaf_ranges(branches: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each node: its tree, the place there of its first leaf, and its number of leaves."""
    splits, levels = len(branches), [roots[roots < len(branches)]]
    while len(children := branches[levels[-1]].ravel()):
        levels.append(children[children < splits])
    tree, first = np.zeros((2, 2 * splits + len(roots)), np.int64)
    size = np.ones_like(tree)
    for nodes in reversed(levels):
        size[nodes] = size[branches[nodes]].sum(axis=1)
    tree[roots] = np.arange(len(roots))
    for nodes in levels:
        left, right = branches[nodes].T
        tree[left] = tree[right] = tree[nodes]
        first[left], first[right] = first[nodes], first[nodes] + size[left]
    return tree, first, size
