"""The rows to label next, for teaching, for finishing or for finding a class."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from headstart.estimators.suggestions import (
    RANDOM_SHARE,
    Suggestion,
    least_sure_rows,
    likeliest_rows,
    suggest_rows,
    typical_rows,
)
from headstart.labeling.audit import Audit
from headstart.labeling.counts import unlabeled_counts
from headstart.labeling.planning import LEAST_ROUND, Progress
from headstart.labeling.state import LabelState
from headstart.representation.distances import nearest_distances

# A search is over once at least this share of the class is likely to have been found.
RECALL = 0.95
# With fewer labels, in all or for each class, a model may be sure and wrong about whole clusters.
EXPLORING_LABELS, EXPLORING_CLASS_LABELS = 60, 6

_SENTENCES = {
    "teach": "Label {} to teach the model.",
    "find": "Label {} to find more.",
    "audit": "Label {}, drawn at random, to check the model.",
    "review": "Label {} to finish the table.",
    "stop": "You may stop.",
}


class Step(NamedTuple):
    """What to do next: the positions of the ``rows`` to label, and one of ``reasons`` for each."""

    action: Literal["teach", "find", "audit", "review", "stop"]
    rows: np.ndarray
    reasons: tuple[str, ...]

    @classmethod
    def of(cls, action: Any, rows: Sequence[tuple[int, str]] = ()) -> "Step":
        positions = np.array([position for position, _ in rows], dtype=np.int64)
        return cls(action, positions, tuple(reason for _, reason in rows))

    def __str__(self) -> str:
        count = len(self.rows)
        return _SENTENCES[self.action].format(f"these {count:,} rows" if count > 1 else "this row")


def suggestions(state: LabelState, n: int) -> list[Suggestion]:
    table = state.setup.table
    if not _labels_differ(state):
        return typical_rows(table, state.labeled, n)
    if state.lacks_representative_labels:
        return suggest_rows(table, state.labeled, n, n)
    probabilities = None if state.numeric else state.scorer.predictions
    return suggest_rows(table, state.labeled, n, _random_rows(state, n), probabilities)


def likeliest(state: LabelState, n: int, label: Any, n_random: int = 0) -> list[Suggestion]:
    """Without a model that knows the class, its labeled rows' neighbors or else the usual rows."""
    table, own = state.setup.table, state.positions[state.values == label]
    if state.task is not None and label in np.asarray(state.task.classes).tolist():
        scores = state.probabilities[:, list(state.classes).index(label)]
    elif len(own):
        features = table.geometry.features
        scores = -nearest_distances(features[np.arange(len(table.rows))], features[own])
    else:
        return suggestions(state, n)
    return likeliest_rows(table, state.labeled, n, n_random, scores)


def finding_step(state: LabelState, label: Any, n: int, scale: float = 1) -> Step:
    """Each unlabeled row of the session stands for ``scale`` rows of her file."""
    found = int(np.sum(state.values == label))
    if found >= RECALL * (found + scale * unlabeled_counts(state).loc[[label], "high"].item()):
        return Step.of("stop")
    return Step.of("find", likeliest(state, n, label, _random_rows(state, n)))


def finishing_step(
    state: LabelState, progress: Progress, accuracy: float, n: int | None, index: pd.Index
) -> tuple[Step, Audit | None]:
    """The step, and the audit from then on. ``index`` gives the session's rows' positions in
    ``progress``, which the step's are too. ``n`` is the size of a round of teaching.
    """
    action, audit = "teach", progress.audit
    if state.labeled.all():
        return Step.of("stop"), audit
    if state.task is not None:
        action, audit = progress.advance(accuracy, state.setup.table.seed)
    if action == "teach" or audit is None:
        if n is None:
            n = LEAST_ROUND if state.task is None else progress.round_size(accuracy)
        rows = teaching(state, n)
        return Step.of("teach", [(index[row], why) for row, why in rows]), audit
    decision = audit.decide(progress.labels, accuracy)
    asked, why = (decision.skipped, "random") if action == "audit" else (decision.review, "review")
    return Step.of(action, [(row, why) for row in asked.tolist()]), audit


def teaching(state: LabelState, n: int) -> list[Suggestion]:
    """The least sure rows, which a review would take anyway, once the table has been explored."""
    exploring = len(state.labels) < max(
        EXPLORING_LABELS, EXPLORING_CLASS_LABELS * len(state.classes)
    )
    if exploring or not _labels_differ(state) or state.lacks_representative_labels:
        return suggestions(state, n)
    return least_sure_rows(state.setup.table, state.labeled, n, state.probabilities)


def _labels_differ(state: LabelState) -> bool:
    return len(pd.unique(state.values)) > 1


def _random_rows(state: LabelState, n: int) -> int:
    """Their share holds over many calls, even for one row at a time."""
    period, count = round(1 / RANDOM_SHARE), len(state.labels)
    return (count + n) // period - count // period
