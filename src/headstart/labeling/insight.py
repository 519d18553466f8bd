"""Views into a model for front ends: a map of rows, the columns that matter, a learning curve."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from headstart.evaluation.classification import Evaluation
from headstart.labeling.setup import Model
from headstart.labeling.state import LabelState
from headstart.networks.layer import run
from headstart.representation.distances import nearest_distances
from headstart.starts.fitting import predictions

# More points hide each other, and the map's cost grows faster than their number.
MAP_ROWS = 700
# Rows on which each column is shuffled: fewer in a wide table, so that the cost stays flat.
SHUFFLED_ROWS = (20, 500)
SHUFFLED_CELLS = 20_000_000
# The shares of her labels that are learned from again. Together they cost about one fit.
CURVE_SHARES = (0.2, 0.4, 0.7)
LEAST_CURVE_LABELS = 8


class CurvePoint(NamedTuple):
    """``score`` is the accuracy or R squared that so many labels give, within its interval."""

    labels: int
    score: float
    low: float
    high: float


def row_map(state: LabelState) -> pd.DataFrame:
    """x and y for a sample of rows, labeled ones among them, that puts like rows close."""
    table = state.setup.table
    rng, others = np.random.default_rng(table.seed), np.flatnonzero(~state.labeled)
    labeled = rng.permutation(state.positions)[: MAP_ROWS // 4 if len(others) else MAP_ROWS]
    positions = np.r_[rng.permutation(others)[: MAP_ROWS - len(labeled)], labeled]
    # Noise parts exact copies, and gives a table of one column its second dimension.
    points = np.pad(table.geometry.scaled(positions), [(0, 0), (0, 1)])
    points = points + rng.normal(0, 0.01, points.shape)
    embedding = TSNE(perplexity=min(30, len(points) / 3), max_iter=500, random_state=table.seed)
    return pd.DataFrame(embedding.fit_transform(points), positions, ["x", "y"])


def column_importance(state: LabelState, model: Model) -> pd.Series:
    """Each column's share of how far predictions move when one is shuffled, the largest first."""
    table, X, encoder = state.setup.table, state.setup.frame, model._encoder
    answers = model._classify or partial(predictions, model.network_, regression=True)
    count = np.clip(SHUFFLED_CELLS // (len(encoder.columns) * len(encoder.owners)), *SHUFFLED_ROWS)
    own = table.pool_positions[table.pool_positions < len(X)]
    rows = encoder.transform(X.iloc[own[:count]], model._runtime())
    before = answers(rows)
    moved = pd.Series(0.0, [column.name for column in encoder.columns])
    for column in range(len(moved)):
        shuffled, own = rows.copy(), encoder.owners == column
        shuffled[:, own] = np.roll(rows[:, own], 1, axis=0)  # the rows are in random order
        after = answers(shuffled)
        moved.iloc[column] = np.abs(after - before).mean()
    return (moved / (moved.sum() or 1)).sort_values(ascending=False, kind="stable")


def learning_curve(whole: LabelState) -> list[CurvePoint]:
    """The estimate that a growing part of her labels gives."""
    if whole.evaluation is None:
        return []
    order = np.random.default_rng(whole.setup.table.seed).permutation(whole.positions).tolist()
    parts = [order[: round(share * len(order))] for share in CURVE_SHARES]
    states = [
        type(whole)(whole.setup, {row: whole.labels[row] for row in rows})
        for rows in parts
        if len(rows) >= LEAST_CURVE_LABELS
    ]
    return [
        CurvePoint(
            len(state.labels),
            found.accuracy if isinstance(found, Evaluation) else found.r2,
            *found.interval,
        )
        for state in [*states, whole]
        if state.numeric == whole.numeric and (found := state.evaluation) is not None
    ]


def similar_rows(state: LabelState, position: int) -> np.ndarray:
    """Every row's distance from this one, in the features that were learned without labels."""
    features, count = state.setup.table.geometry.features, len(state.labeled)
    return nearest_distances(features[np.arange(count)], features[np.array([position])])


def confusion(state: LabelState) -> pd.DataFrame | None:
    """The evaluation's, with the classes that the model knows as its rows and columns."""
    task, found = state.task, state.evaluation
    if task is None or not isinstance(found, Evaluation) or state.has_tags:
        return None
    return pd.DataFrame(np.array(found.confusion), task.classes, task.classes)


def standardized_rows(state: LabelState, positions: np.ndarray) -> np.ndarray:
    """Features for a plain model: z-scores, one-hot categories and flags for missing values."""
    table = state.setup.table
    return run(table.inputs("standard"), table.rows[positions]).numpy()
