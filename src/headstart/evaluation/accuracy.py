"""From held-out predictions to the accuracy on the rows to predict, with its interval."""

import math
from typing import NamedTuple

import numpy as np

from headstart.evaluation.held_out import MIN_HELD_OUT, MIN_UNLABELED
from headstart.evaluation.intervals import jeffreys_interval

# What a held-out row is worth beside a fresh test row: the folds share most of their labels.
WORTH = 0.7
# The final model has more labels and more trees than those of the folds. This is what it gains
# beyond what its confidence shows, and how much that varies between development tables, both in
# standard deviations of one row's outcome.
FOLD_GAIN, GAIN_SPREAD = 0.015, 0.02
# Without unlabeled rows the interval is for a test set of the usual size: this share of the
# labeled rows, and at least so many.
TEST_SHARE, LEAST_TEST_ROWS = 0.5, 200


class Outcomes(NamedTuple):
    """For each held-out row; ``copied`` marks those that were predicted with a copy's label.

    ``constant`` tells that all were given one class, which more labels or trees would not better.
    """

    correct: np.ndarray
    confidence: np.ndarray
    copied: np.ndarray
    weights: np.ndarray
    constant: bool = False


class Unlabeled(NamedTuple):
    """A uniform sample of the ``n_rows`` unlabeled rows.

    ``copied`` marks the copies of labeled rows, and ``confidence`` is None where it is not known.
    """

    n_rows: int
    copied: np.ndarray
    confidence: np.ndarray | None


def expected_accuracy(
    held: Outcomes, unlabeled: Unlabeled, n_labels: int, known_classes: float
) -> tuple[float, tuple[float, float]]:
    """The estimate and its interval. ``known_classes`` is the share of rows that can be right."""
    if unlabeled.n_rows < MIN_UNLABELED:
        count = max(LEAST_TEST_ROWS, round(TEST_SHARE * n_labels))
        weights, confidence, copies, others = held.weights, None, 0.0, 0.0
    else:
        count, confidence = unlabeled.n_rows, unlabeled.confidence
        weights, matched = _post_stratified(held, unlabeled.copied)
        confidence = None if confidence is None else confidence[matched]
        copies, others = (np.mean(~matched & (unlabeled.copied == kind)) for kind in (True, False))
    accuracy = float(np.average(held.correct, weights=weights))
    if not held.constant:
        accuracy += FOLD_GAIN * math.sqrt(accuracy * (1 - accuracy))
    # In units of one row's variance. The rows to predict are a finite sample too.
    variance = weights @ weights / weights.sum() ** 2 / WORTH + GAIN_SPREAD**2 + 1 / count
    if confidence is not None and len(confidence) >= MIN_UNLABELED:
        # The gain in confidence corrects for folds having fewer labels than the final model, and
        # for labeled rows that happen to be easier or harder than the rest.
        accuracy += confidence.mean() - np.average(held.confidence, weights=weights)
    accuracy = float(np.clip(accuracy, 0, 1)) * known_classes
    low, high = jeffreys_interval(accuracy, 1 / variance)
    # Of a kind of row that was hardly held out only bounds are known. Two labels of one row agree
    # at least as often as a model is right about both (Cover and Hart, 1967).
    low, high = low * (1 - copies - others) + low**2 * copies, high + (1 - high) * (copies + others)
    return accuracy, (math.floor(low * count) / count, min(math.ceil(high * count) / count, 1.0))


def _post_stratified(held: Outcomes, copied: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights that give copies their share of the unlabeled rows, and a mask of the rows matched.

    A kind of which few rows were held out is matched only up to its share of those.
    """
    sizes, matched = np.bincount(held.copied, minlength=2), np.ones(len(copied), dtype=bool)
    if sizes.min() < MIN_HELD_OUT:
        rare = np.flatnonzero(copied == sizes.argmin())
        matched[rare[round(len(copied) * sizes.min() / sizes.sum()) :]] = False
        if len(rare) > len(copied) / 2:  # the few would otherwise stand for most rows
            return held.weights, matched
    kinds = held.copied.astype(int)
    wanted = np.bincount(copied[matched], minlength=2)[kinds]
    return held.weights * wanted / np.bincount(kinds, held.weights)[kinds], matched
