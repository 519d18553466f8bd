"""How far to trust a classifier."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import beta

from headstart.starts.fitting import Fitted
from headstart.starts.task import Task

COVERAGE = 0.9
# With fewer held-out rows an interval spans nearly everything.
MIN_HELD_OUT = 5


@dataclass(frozen=True)
class Evaluation:
    """The accuracy to expect on unlabeled rows, provided that they are like the labeled ones.

    Attributes
    ----------
    interval : the low and high end of a 90% interval for the accuracy, from 0 to 1.
    accuracy : the estimate at its center.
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
    counted = held if representative is None else held & representative.astype(bool)
    if counted.sum() < MIN_HELD_OUT:
        return None
    predicted = probabilities.argmax(axis=1)
    confusion = np.zeros((task.n_outputs, task.n_outputs), dtype=int)
    np.add.at(confusion, (task.y[held], predicted[held]), 1)
    accuracy, size = float(np.mean(predicted[counted] == task.y[counted])), int(counted.sum())
    low, high = beta.interval(COVERAGE, accuracy * size + 0.5, (1 - accuracy) * size + 0.5)
    return Evaluation(
        interval=(float(low), float(high)),
        accuracy=accuracy,
        baseline=float(np.bincount(task.y[counted]).max() / counted.sum()),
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
