"""What deserves a look in a set of labels: slips, unfamiliar rows and a weak model."""

import numpy as np

from headstart.evaluation.classification import Evaluation
from headstart.findings import (
    Finding,
    MissedClasses,
    NoBetterThanBaseline,
    PossibleSlip,
    UnfamiliarRows,
)
from headstart.labeling.state import LabelState
from headstart.starts.scoring import CONFIDENCE_ROWS, Scorer
from headstart.starts.task import Task

# A label is doubted where the other labels give it less than this, and another class the rest.
DOUBTED_BELOW = 0.1
RIVAL_ABOVE = 0.8
# Holding out one of fewer rows leaves too little of its class to judge by.
LEAST_CLASS_ROWS = 4
# A model that is wrong more often than this has no business doubting her.
MOST_ERRORS = 0.25
# More would be the model's weakness and not her slips.
MAX_DOUBTED = 10
# A class is mostly missed below this recall.
LOW_RECALL = 0.5
# Random labels leave about 3% of rows unlike any of them; a share above this is worth a warning.
MANY_UNFAMILIAR = 0.1
# With few labels, chance alone leaves a gap as large as the rows that so many labels stand for.
CHANCE_GAP_LABELS = 4


def review(state: LabelState, spared: np.ndarray) -> list[Finding]:
    """``spared`` marks the rows whose labels are not to be doubted."""
    given = state.setup.guesses
    unusable = given.unusable(state.guesses.codes) if given and given.is_supplied else None
    if state.task is None:
        return [unusable] if unusable else []
    held_out, evaluation = state.own_held_out, state.evaluation
    found: list[Finding | None] = [*state.setup.leaks, state.leak, state.corrections]
    found += [state.shift, state.skew]
    found += [None if any(found) else state.block, _unfamiliar_rows(state), unusable]
    if held_out is not None and not (state.numeric or state.has_tags):
        found += _possible_slips(state.task, held_out.predictions, spared[state.positions])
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


def _possible_slips(task: Task, held_out: np.ndarray, spared: np.ndarray) -> list[PossibleSlip]:
    """The labels that a model which had not seen them finds least likely, the worst first."""
    assert task.classes is not None
    support = held_out[np.arange(len(task.y)), task.y]
    held = ~np.isnan(support)
    if not held.any() or np.mean(held_out[held].argmax(axis=1) != task.y[held]) > MOST_ERRORS:
        return []
    doubted = (support < DOUBTED_BELOW) & (held_out.max(axis=1) > RIVAL_ABOVE)
    counts = np.bincount(task.y, minlength=task.n_outputs)
    doubted &= ~spared & (counts[task.y] >= LEAST_CLASS_ROWS)
    # Being rare is no evidence: the row must also be unlikely were all classes equally common.
    likelihood = held_out / counts.clip(1)
    doubted &= support / counts[task.y] < DOUBTED_BELOW * likelihood.sum(axis=1)
    worst = sorted(np.flatnonzero(doubted), key=support.__getitem__)[:MAX_DOUBTED]
    rivals = task.classes[held_out[worst].argmax(axis=1)]
    return list(map(PossibleSlip, task.labeled[worst].tolist(), rivals.tolist()))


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
