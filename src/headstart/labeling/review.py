"""What deserves a look in a set of labels: a bias, unfamiliar rows and a weak model."""

import numpy as np

from headstart.evaluation.classification import Evaluation
from headstart.findings import (
    Finding,
    MissedClasses,
    NoBetterThanBaseline,
    UnfamiliarRows,
)
from headstart.labeling.state import LabelState
from headstart.starts.scoring import CONFIDENCE_ROWS, Scorer
from headstart.starts.task import Task

# A class is mostly missed below this recall.
LOW_RECALL = 0.5
# Random labels leave about 3% of rows unlike any of them; a share above this is worth a warning.
MANY_UNFAMILIAR = 0.1
# With few labels, chance alone leaves a gap as large as the rows that so many labels stand for.
CHANCE_GAP_LABELS = 4


def review(state: LabelState) -> list[Finding]:
    given = state.setup.guesses
    unusable = given.unusable(state.guesses.codes) if given and given.is_supplied else None
    if state.task is None:
        return [unusable] if unusable else []
    evaluation = state.evaluation
    found: list[Finding | None] = [*state.setup.leaks, state.leak, state.corrections]
    found += [state.shift, state.skew]
    found += [None if any(found) else state.block, _unfamiliar_rows(state), unusable]
    if isinstance(evaluation, Evaluation) and not state.has_tags:
        found.append(_missed_classes(state.scorer.task, state.scorer, evaluation))
    if evaluation is not None:
        baseline = evaluation.baseline if isinstance(evaluation, Evaluation) else 0
        found += [NoBetterThanBaseline()] * (evaluation.interval[0] <= baseline)
    return [finding for finding in found if finding is not None]


def _unfamiliar_rows(state: LabelState) -> UnfamiliarRows | None:
    if state.novelty_detector is None:
        return None
    unlabeled = ~state.labeled
    own = state.setup.table.rows[: len(unlabeled)]
    rows = np.flatnonzero(state.novelty_detector.unfamiliar(own) & unlabeled)
    if not len(rows):
        return None
    share = len(rows) / int(unlabeled.sum())
    usual = max(MANY_UNFAMILIAR, CHANCE_GAP_LABELS / (len(state.labels) + 1))
    return UnfamiliarRows(tuple(rows.tolist()), share, many=share > usual)


def _missed_classes(task: Task, scorer: Scorer, evaluation: Evaluation) -> MissedClasses | None:
    assert task.classes is not None
    counts, labels = np.bincount(task.y, minlength=task.n_outputs), task.classes.tolist()
    rare = (counts > 0) & (counts < counts.max() / 2)
    recall = np.array([evaluation.recall.get(label, 1.0) for label in labels])
    # A class with a single row or group is never held out, so its recall has to be predicted.
    if (alone := rare & np.isin(np.arange(len(counts)), task.y[task.alone_in_class])).any():
        recall[alone] = _share_found(task, scorer)[alone] / (counts[alone] / counts.sum())
    missed = np.flatnonzero(rare & (recall < LOW_RECALL))
    return MissedClasses(tuple(labels[i] for i in missed)) if len(missed) else None


def _share_found(task: Task, scorer: Scorer) -> np.ndarray:
    """For each class, the share of unlabeled rows that the model expects to give it rightly."""
    if not len(rows := task.unlabeled[:CONFIDENCE_ROWS]):
        return np.zeros(task.n_outputs)
    found = scorer.predictions(rows)
    return np.bincount(found.argmax(axis=1), found.max(axis=1), task.n_outputs) / len(rows)
