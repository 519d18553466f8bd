"""How far to trust a classifier."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import beta

from headstart.starts.fitting import Fitted, predictions
from headstart.starts.task import Task

COVERAGE = 0.9
# With fewer held-out rows an interval spans nearly everything.
MIN_HELD_OUT = 5
# What a held-out row is worth beside a fresh test row: the folds share most of their labels.
WORTH = 0.7
# Unlabeled rows on which the network's confidence is measured: at least, and at most.
UNLABELED_ROWS = (50, 2000)


@dataclass(frozen=True)
class Evaluation:
    """The accuracy to expect on unlabeled rows, provided that they are like the labeled ones.

    Attributes
    ----------
    interval : the low and high end of a 90% interval for the accuracy, from 0 to 1.
    accuracy : the best single estimate.
    baseline : the accuracy of always answering the most frequent label.
    recall : for each class, the share of its held-out rows that were found.
    confusion : counts of held-out rows, by true class (rows) and predicted class (columns).
    member_weights : the weight of each member of the ``auto`` committee.
    n_labels : how many labels the estimate rests on.
    held_out : (labeled rows, classes) probabilities, each made without that row's label, NaN
        where there is none. They are not saved with the model.
    """

    interval: tuple[float, float]
    accuracy: float
    baseline: float
    recall: dict[Any, float]
    confusion: tuple[tuple[int, ...], ...] = field(repr=False)
    member_weights: dict[str, float]
    n_labels: int
    held_out: np.ndarray | None = field(default=None, repr=False, compare=False)


def evaluate(fitted: Fitted, task: Task, representative: np.ndarray | None) -> Evaluation | None:
    """An estimate from held-out predictions, or None where there are too few."""
    if fitted.held_out is None or task.classes is None:
        return None
    probabilities = fitted.held_out.predictions
    held = ~np.isnan(probabilities[:, 0])
    eligible = np.ones_like(held) if representative is None else representative.astype(bool)
    counted = held & eligible
    if counted.sum() < MIN_HELD_OUT:
        return None
    predicted = probabilities.argmax(axis=1)
    confusion = np.zeros((task.n_outputs, task.n_outputs), dtype=int)
    np.add.at(confusion, (task.y[held], predicted[held]), 1)
    y, shares = task.y[counted], fitted.held_out.shares
    counts = np.bincount(y, minlength=task.n_outputs)
    weights = np.ones(len(y)) if shares is None else shares[y] / counts[y]
    accuracy = float(np.average(predicted[counted] == y, weights=weights))
    confidence = np.average(probabilities[counted].max(axis=1), weights=weights)
    accuracy = float(np.clip(accuracy + _gain_in_confidence(fitted, task, confidence), 0, 1))
    accuracy *= 1 - float(_alone_in_class(task)[eligible].mean())
    size = WORTH * weights.sum() ** 2 / (weights @ weights)
    low, high = beta.interval(COVERAGE, accuracy * size + 0.5, (1 - accuracy) * size + 0.5)
    return Evaluation(
        interval=(min(float(low), accuracy), max(float(high), accuracy)),
        accuracy=accuracy,
        baseline=float((counts / len(y) if shares is None else shares).max()),
        recall={
            label: float(row[i] / row.sum())
            for i, (label, row) in enumerate(zip(task.classes.tolist(), confusion, strict=True))
            if row.any()
        },
        confusion=tuple(map(tuple, confusion.tolist())),
        member_weights=fitted.held_out.members,
        n_labels=int(counted.sum()),
        held_out=probabilities,
    )


def _alone_in_class(task: Task) -> np.ndarray:
    """Marks the labeled rows whose class has no other group, and which no fold can hold out.

    They count as mistakes, as they would be if held out. Their share is also Good and Turing's
    estimate of the rows whose class has no label at all.
    """
    pairs = np.unique(np.column_stack([task.y, task.groups]), axis=0)
    return np.bincount(pairs[:, 0])[task.y] == 1


def _gain_in_confidence(fitted: Fitted, task: Task, on_held_out: float) -> float:
    """How much surer the network is of the unlabeled rows than it was of the held-out ones.

    Adding this corrects for folds having fewer labels than the final network, and for labeled
    rows that happen to be easier or harder than the rest.
    """
    rows = task.pool[task.unlabeled][: UNLABELED_ROWS[1]]
    if len(rows) < UNLABELED_ROWS[0]:
        return 0.0
    confidence = predictions(fitted.network, rows, regression=False).max(axis=1).mean()
    return float(confidence - on_held_out)
