"""Views into a session for front ends: a map of rows, the columns that matter, a learning curve."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from headstart.encoding import Encoder
from headstart.estimators.suggestions import Suggestion
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.shift import NoveltyDetector
from headstart.findings import Shift
from headstart.labeling import finishing, steps
from headstart.labeling.audit import Audit
from headstart.labeling.counts import random_sample
from headstart.labeling.explanation import Explanation, explain_rows
from headstart.labeling.planning import Progress
from headstart.labeling.session import Session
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


def row_map(session: Session) -> pd.DataFrame:
    """x and y for a sample of rows, labeled ones among them, that puts like rows close."""
    state, table = session._state, session._state.setup.table
    rng, others = np.random.default_rng(table.seed), np.flatnonzero(~state.labeled)
    labeled = rng.permutation(state.positions)[: MAP_ROWS // 4 if len(others) else MAP_ROWS]
    positions = np.r_[rng.permutation(others)[: MAP_ROWS - len(labeled)], labeled]
    # Noise parts exact copies, and gives a table of one column its second dimension.
    points = np.pad(table.geometry.scaled(positions), [(0, 0), (0, 1)])
    points = points + rng.normal(0, 0.01, points.shape)
    embedding = TSNE(perplexity=min(30, len(points) / 3), max_iter=500, random_state=table.seed)
    return pd.DataFrame(embedding.fit_transform(points), positions, ["x", "y"])


def column_importance(session: Session, model: Model, X: pd.DataFrame) -> pd.Series:
    """Each column's share of how far predictions move when one is shuffled, the largest first.

    ``X`` is the session's table.
    """
    table, regression, encoder = session._state.setup.table, session._state.numeric, model._encoder
    count = np.clip(SHUFFLED_CELLS // (len(encoder.columns) * len(encoder.owners)), *SHUFFLED_ROWS)
    rows = encoder.transform(X.iloc[table.pool_positions[:count]], model._runtime())
    before = predictions(model.network_, rows, regression=regression)
    moved = pd.Series(0.0, [column.name for column in encoder.columns])
    for column in range(len(moved)):
        shuffled, own = rows.copy(), encoder.owners == column
        shuffled[:, own] = np.roll(rows[:, own], 1, axis=0)  # the rows are in random order
        after = predictions(model.network_, shuffled, regression=regression)
        moved.iloc[column] = np.abs(after - before).mean()
    return (moved / (moved.sum() or 1)).sort_values(ascending=False, kind="stable")


def learning_curve(session: Session) -> list[CurvePoint]:
    """The estimate that a growing part of her labels gives."""
    whole = session._state
    if whole.evaluation is None:
        return []
    order = np.random.default_rng(whole.setup.table.seed).permutation(whole.positions).tolist()
    parts = [order[: round(share * len(order))] for share in CURVE_SHARES]
    states = [
        LabelState(whole.setup, {row: whole.labels[row] for row in rows})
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


def has_model(session: Session) -> bool:
    """Whether there are two different labels, rules or names of classes to predict from."""
    return session._state.task is not None


def can_count(session: Session) -> bool:
    """Whether its counts are corrected by representative labels, or have no row left to guess."""
    return random_sample(session._state) is not None or bool(session._state.labeled.all())


def encoder(session: Session) -> Encoder:
    """How the session reads its columns."""
    return session._state.setup.table.encoder


def progress(session: Session) -> Progress:
    """Where its own rows stand on the way to a promise."""
    return finishing.progress(session._state, session._finishing)


def finishing_step(
    session: Session, job: Progress, accuracy: float, n: int | None, index: pd.Index
) -> tuple[steps.Step, Audit | None]:
    """As ``Session.next_step``, for a file whose rows at ``index`` are the session's."""
    return steps.finishing_step(session._state, job, accuracy, n, index)


def finding_step(session: Session, label: Any, n: int, scale: float) -> steps.Step:
    """The same with ``find``, where each unlabeled row stands for ``scale`` of her file."""
    return steps.finding_step(session._state, label, n, scale)


def teaching_rows(session: Session, n: int) -> list[Suggestion]:
    """Those that a round of teaching on the way to a promise would ask for."""
    return steps.teaching(session._state, n)


def similar_rows(session: Session, position: int) -> np.ndarray:
    """Every row's distance from this one, in the features that were learned without labels."""
    features, count = session._state.setup.table.geometry.features, len(session._state.labeled)
    return nearest_distances(features[np.arange(count)], features[np.array([position])])


def confusion(session: Session) -> pd.DataFrame | None:
    """The evaluation's, with the classes that the model knows as its rows and columns."""
    task, found = session._state.task, session.evaluation
    if task is None or not isinstance(found, Evaluation):
        return None
    return pd.DataFrame(np.array(found.confusion), task.classes, task.classes)


def explanations(
    session: Session, positions: list[int], classes: list[Any] | None
) -> list[Explanation]:
    """Of these rows, and with ``classes`` of those classes in place of their predictions."""
    return explain_rows(session._state, positions, classes)


def shift(session: Session) -> Shift | None:
    """That one of the session's findings, for which no model has to be fitted."""
    return session._state.shift


def novelty_detector(session: Session) -> NoveltyDetector | None:
    """What tells unfamiliar rows, for those of a file that are not in the session."""
    return session._state.novelty_detector


def standardized_rows(session: Session, positions: np.ndarray) -> np.ndarray:
    """Features for a plain model: z-scores, one-hot categories and flags for missing values."""
    table = session._state.setup.table
    return run(table.inputs("standard"), table.rows[positions]).numpy()


def label_folds(session: Session, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Masks over the labeled rows, made as the estimators make theirs, and the rows' groups."""
    task = session._state.task
    assert task is not None
    return list(task.folds(count)), task.groups
