"""How likely each row is to be of one class, as the order in which a search reads them.

What matters is how soon the last few come, and not how sure the first ones are. Text and pictures
are ranked by a heavily penalized kernel regression, which needs no fit of the committee.
"""

from typing import Any

import numpy as np
from scipy.linalg import solve
from sklearn.preprocessing import normalize, scale

from headstart.labeling.state import LabelState
from headstart.representation import Representation
from headstart.representation.distances import nearest_distances

# Of the kernel: what the means over neighbors count beside a column's vectors, and its sharpness.
SMOOTHED_SHARE, SHARPNESS = 0.5, 2.0
PENALTY = 4.0
# Of the class and of the others each, since the cost is the cube of their number.
MOST_LABELS = 1500
ROWS_AT_ONCE = 4000


def relevance(state: LabelState, label: Any) -> np.ndarray | None:
    """(rows,) higher for likelier rows. None while nothing is known of the class."""
    table, task, column = state.setup.table, state.whole_task, state.classes.tolist().index(label)
    if task is None or label not in (classes := np.asarray(task.classes).tolist()):
        own = state.positions[state.outputs(state.values)[:, column]]
        if not len(own):
            return None
        features = table.geometry.features
        return -nearest_distances(features[np.arange(len(state.labeled))], features[own])
    wanted = task.outputs[:, classes.index(label)] > 0
    if not table.encoder.blocks or wanted.all() or not wanted.any():
        return state.probabilities[:, column]
    found = _kernel_scores(table, task.labeled, wanted, len(state.labeled))
    has_columns = table.ordinary.geometry.deviations.any()
    if has_columns or task.guesses or getattr(state.setup.start, "rules", None):
        return scale(found) + scale(state.probabilities[:, column].astype(np.float64))
    return found


def _kernel_scores(
    table: Representation, labeled: np.ndarray, wanted: np.ndarray, rows: int
) -> np.ndarray:
    """Kernel ridge regression in which the class weighs as much as all others together."""
    rng = np.random.default_rng(table.seed)
    own, others = (rng.permutation(labeled[x])[:MOST_LABELS] for x in (wanted, ~wanted))
    points = _points(table, np.r_[own, others])
    targets = np.repeat([1.0, 0.0], [len(own), len(others)])
    penalties = PENALTY * np.where(targets, len(own) / len(others), 1)
    weights = solve(_kernel(points, points) + np.diag(penalties) + 1, targets, assume_a="pos")
    parts = np.array_split(np.arange(rows), 1 + rows // ROWS_AT_ONCE)
    return np.concatenate([_kernel(_points(table, at), points) @ weights for at in parts])


def _points(table: Representation, positions: np.ndarray) -> np.ndarray:
    """Of length 1, so that a row with little text is no nearer to all others."""
    vectors, features = table.vectors(None), table.geometry.scaled(positions)
    parts = [SMOOTHED_SHARE**0.5 * normalize(features @ vectors.smoothing)]
    for kind in dict.fromkeys(group.kind for group in vectors.blocks):
        own = [features[:, x.features] * x.gain for x in vectors.blocks if x.kind == kind]
        parts.append(normalize(np.hstack(own)))
    return normalize(np.hstack(parts))


def _kernel(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (one @ other.T - 1)) / (1 - np.exp(-SHARPNESS))
