"""The rows that a model asks for, to learn from."""

import numpy as np
import pandas as pd

from headstart.estimators.suggestions import (
    RANDOM_SHARE,
    Suggestion,
    least_sure_rows,
    suggest_rows,
    typical_rows,
)
from headstart.labeling.counts import own_confidence
from headstart.labeling.state import LabelState

# With fewer labels, in all or for each class, a model may be sure and wrong about whole clusters.
EXPLORING_LABELS, EXPLORING_CLASS_LABELS = 60, 6
# With someone else's guesses, so many random rows come first, which tell how good those are.
CHECKS_OF_GUESSES = 20


def suggestions(state: LabelState, n: int) -> list[Suggestion]:
    table = state.setup.table
    if state.task and state.task.guesses and len(state.task.drawn) < CHECKS_OF_GUESSES:
        return suggest_rows(table, state.labeled, n, n)
    if not _labels_differ(state):
        return typical_rows(table, state.labeled, n)
    if state.lacks_representative_labels:
        return suggest_rows(table, state.labeled, n, n)
    if state.has_tags:
        margins = state.margins(own_confidence(state, state.probabilities))
        return suggest_rows(
            table, state.labeled, n, random_rows(state, n), state.scorer.predictions, margins
        )
    probabilities = None if state.numeric else state.scorer.predictions
    return suggest_rows(table, state.labeled, n, random_rows(state, n), probabilities)


def lessons_owed(state: LabelState) -> int:
    """How many more it takes before the model is worth an audit."""
    enough = max(EXPLORING_LABELS, EXPLORING_CLASS_LABELS * len(state.classes))
    known = len(state.whole_task.y) if state.whole_task else 0
    return max(enough - known, 0)


def is_exploring(state: LabelState) -> bool:
    """Whether the labels are still too few to go by the model's confidence."""
    return lessons_owed(state) > 0 or not _labels_differ(state)


def least_sure(
    state: LabelState, taught: np.ndarray, confidence: np.ndarray, n: int
) -> list[Suggestion]:
    """Rows outside the mask ``taught``, by the ``confidence`` of their answers, lowest first."""
    margins = state.margins(confidence)
    rows = least_sure_rows(
        state.setup.table, taught, n, state.probabilities, margins, state.has_tags
    )
    return sorted(rows, key=lambda row: confidence[row.position])


def random_rows(state: LabelState, n: int) -> int:
    """Their share holds over many calls, even for one row at a time."""
    period, count = round(1 / RANDOM_SHARE), len(state.labels)
    return (count + n) // period - count // period


def _labels_differ(state: LabelState) -> bool:
    return len(pd.unique(state.values)) > 1 or bool(state.setup.earlier and state.task)
