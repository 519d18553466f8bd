"""A member that compares rows in the columns where one threshold tells classes apart."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch

from headstart.starts.auto.members.base import (
    FEWEST_FOLDS,
    MANY_FOLDS,
    MemberScores,
    cross_validated,
)
from headstart.starts.auto.members.ridge import kernel_system
from headstart.starts.task import Task

# The Laplace kernel's penalty, and its decay over a distance of one deviation in every column.
PENALTY, DECAY = 0.1, 0.7
# The most relevant features that the kernel looks at.
RELEVANT = 100
# Thresholds tried on a feature to judge its relevance.
CUTS = 50
# A fold costs the cube of the labels, so with more than these there are few folds.
QUICK_LABELS = 800


def relevant_columns(task: Task) -> MemberScores:
    """Kernel ridge regression. Its kernel comes from the labels, so it needs real folds."""
    geometry = task.representation.geometry
    points = geometry.scaled(task.labeled)

    def fit(used: np.ndarray | slice) -> Callable[[np.ndarray], np.ndarray]:
        known, outputs = points[used], task.outputs[used]
        relevance = _best_gain(known, outputs) ** 2
        kept = np.argsort(-relevance)[:RELEVANT]
        scale = relevance[kept] * DECAY / (relevance[kept] @ geometry.deviations[kept] + 1e-12)
        anchors = torch.from_numpy(np.ascontiguousarray(known[:, kept] * scale))

        def kernel(others: np.ndarray) -> np.ndarray:
            distances = torch.cdist(torch.from_numpy(others[:, kept] * scale), anchors, p=1)
            return distances.neg_().exp_().numpy()

        system = kernel_system(kernel(known), task.relative_weights[used], PENALTY)
        coefficients = np.linalg.solve(system, outputs).astype(np.float32)
        return lambda others: kernel(others) @ coefficients + coefficients.sum(axis=0)

    final = cache(lambda: fit(slice(None)))
    folds = MANY_FOLDS if len(task.y) <= QUICK_LABELS else FEWEST_FOLDS
    held_out = cross_validated(task, folds, lambda held: fit(~held)(points[held]))
    return MemberScores(held_out, lambda at: final()(geometry.scaled(at)))


def _best_gain(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each column, the most that one threshold lowers the Gini impurity."""
    count, total = len(points), targets.sum(axis=0)
    best = np.full(points.shape[1], 1e-3, dtype=np.float32)
    for threshold in np.sort(points, axis=0)[:: max(1, count // CUTS)]:
        left = (points <= threshold).T.astype(np.float32) @ targets
        size = left.sum(axis=1)
        purity = (left**2).sum(axis=1) / size
        purity += ((total - left) ** 2).sum(axis=1) / (count - size).clip(1)
        best = np.maximum(best, purity - total @ total / count)
    return best
