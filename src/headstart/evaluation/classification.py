"""How far to trust a classifier."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from headstart.evaluation.accuracy import Outcomes, Unlabeled, expected_accuracy
from headstart.evaluation.held_out import MIN_HELD_OUT, HeldOut
from headstart.evaluation.targets import Targets


@dataclass(frozen=True)
class Evaluation:
    """The accuracy to expect on unlabeled rows, provided that they are like the labeled ones.

    Attributes
    ----------
    interval : the low and high end of a 90% interval for the accuracy, from 0 to 1.
    accuracy : the best single estimate.
    baseline : the accuracy of always answering the most frequent label.
    recall : for each class, the share that were found of its rows that the estimate rests on.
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


def evaluate_classes(
    held_out: HeldOut,
    targets: Targets,
    eligible: np.ndarray,
    copied: np.ndarray,
    unlabeled: Unlabeled,
) -> Evaluation | None:
    """An estimate from the ``eligible`` rows' held-out predictions, or None if they are too few.

    ``copied`` marks the labeled rows that were held out without one of their copies.
    """
    assert targets.classes is not None
    probabilities = held_out.predictions
    held = ~np.isnan(probabilities[:, 0])
    counted = held & eligible
    if counted.sum() < MIN_HELD_OUT:
        return None
    predicted = probabilities.argmax(axis=1)
    confusion = np.zeros((targets.n_outputs, targets.n_outputs), dtype=int)
    np.add.at(confusion, (targets.y[held], predicted[held]), 1)
    y, shares = targets.y[counted], held_out.shares
    counts = np.bincount(y, minlength=targets.n_outputs)
    weights = np.ones(len(y)) if shares is None else shares[y] / counts[y]
    confidence = probabilities[counted].max(axis=1)
    constant = not np.ptp(predicted[held])
    outcomes = Outcomes(predicted[counted] == y, confidence, copied[counted], weights, constant)
    # A row that is alone in its class would be a mistake if it were held out. The share of such
    # rows is also Good and Turing's estimate of the rows whose class has no label at all.
    known_classes = 1 - float((targets.alone_in_class & ~held)[eligible].mean())
    accuracy, interval = expected_accuracy(outcomes, unlabeled, len(targets.y), known_classes)
    labels = targets.classes.tolist()
    return Evaluation(
        interval=interval,
        accuracy=accuracy,
        baseline=_baseline(targets, eligible) if shares is None else float(shares.max()),
        recall={
            label: float(np.mean(predicted[counted][y == i] == i))
            for i, label in enumerate(labels)
            if counts[i]
        },
        confusion=tuple(map(tuple, confusion.tolist())),
        member_weights=held_out.members,
        n_labels=int(counted.sum()),
        held_out=probabilities,
    )


def _baseline(targets: Targets, eligible: np.ndarray) -> float:
    """Where only other labels show a second class, it counts as one more row."""
    counts = np.bincount(targets.y[eligible])
    unseen = counts.max() == counts.sum() and np.ptp(targets.y) > 0
    return float(counts.max() / (counts.sum() + unseen))
