"""Folds of labeled rows, as masks of the rows to hold out. Groups are kept whole.

A class is never held out altogether, so the rows of a class with a single group are in no fold.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headstart.evaluation.targets import Targets

# Adding the golden ratio's share of the hashes' range again and again spreads keys most evenly.
GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


def stratified_folds(
    targets: Targets, count: int, seed: int, hashes: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Folds that share out each class, or each range of values, evenly.

    Copies of a row, known by their ``hashes`` (n,), are shared out too unless they are a group.
    That ignores their labels, or each fold's labels of a row would mirror those held out.
    """
    _, first, group = np.unique(targets.groups, return_index=True, return_inverse=True)
    keys = np.random.default_rng(seed).random(len(first))
    rows = first if hashes is None else hashes[first]
    _, earliest, copies = np.unique(rows, return_index=True, return_inverse=True)
    order = np.lexsort((keys, keys[earliest][copies], targets.y[first][earliest][copies]))
    return _masks(targets, group, (np.argsort(order) % count)[group], count)


def stable_folds(targets: Targets, count: int, keys: np.ndarray) -> Iterator[np.ndarray]:
    """Folds that follow the order of the rows' integer ``keys`` (n,), such as their hashes.

    The first of them hold nearly the same rows after more have been labeled, so models that were
    cross-validated on a few folds at different times can still be compared row by row.
    """
    _, first, group = np.unique(targets.groups, return_index=True, return_inverse=True)
    keys = keys[first]
    earlier_copies = pd.Series(keys).groupby(keys).cumcount().to_numpy(np.uint64)
    ranks = np.argsort(np.argsort(keys.astype(np.uint64) + GOLDEN_STEP * earlier_copies))
    return _masks(targets, group, (ranks * count // len(first))[group], count)


def _masks(
    targets: Targets, group: np.ndarray, fold_of: np.ndarray, count: int
) -> Iterator[np.ndarray]:
    for fold in range(count):
        held = fold_of == fold
        if not targets.regression:
            held &= ~np.isin(group, group[~np.isin(targets.y, targets.y[~held])])
        if held.any() and not held.all():
            yield held
