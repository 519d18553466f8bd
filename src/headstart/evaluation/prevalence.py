"""How many unlabeled rows each class has, by stratified prediction-powered inference.

The sum of the model's probabilities is corrected by its mean error on randomly drawn labels
(Angelopoulos and co-authors, 2023). That is done within strata of the probability (Fisch and
co-authors, 2024), so the correction still holds after the likeliest or the least sure rows have
been labeled away. Each stratum's share has a beta posterior, which suits rare classes.

A sample that was drawn from the unlabeled rows for the purpose needs neither, and the plain
difference estimator gives it narrower intervals.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from headstart.evaluation.intervals import COVERAGE

# Between the rows that are unlikely to be of a class and the others. More strata gain nothing.
STRATA_EDGES = (0.3,)
# In each stratum the model's own mean counts as so many labels in the estimate.
MODEL_LABELS = 2.0
# The interval trusts it less, and adds a part of a label on either side as Jeffreys' prior does.
INTERVAL_MODEL_LABELS, PSEUDO_LABELS = 0.5, 0.25
SIMULATIONS = 2000
# Errors that a drawn sample's variance is granted, as in Wilson's interval, since they may be rare.
PSEUDO_ERRORS = 1.35


class Sample(NamedTuple):
    """Randomly drawn rows: held-out ``probabilities``, true ``outputs`` and ``weights``.

    The first two are of shape (n, classes), and from 0 to 1.
    """

    probabilities: np.ndarray
    outputs: np.ndarray
    weights: np.ndarray


def estimate_counts(
    probabilities: np.ndarray, sample: Sample, *, exclusive: bool = True
) -> np.ndarray:
    """(classes, 3) whole numbers for the rows of ``probabilities``: count, low and high.

    Where the classes are ``exclusive``, the counts add up to the number of rows.
    """
    rng, rows = np.random.default_rng(0), len(probabilities)
    found = np.array(
        [
            _one_class(own, sample.probabilities[:, i], sample.outputs[:, i], sample.weights, rng)
            for i, own in enumerate(probabilities.T)
        ]
    )
    counts = apportion(found[:, 0], rows) if exclusive else found[:, 0].round()
    low, high = np.minimum(found[:, 1], counts), np.maximum(found[:, 2], counts)
    return np.column_stack([counts, low, high]).astype(np.int64)


def drawn_counts(
    probabilities: np.ndarray, sample: Sample, *, exclusive: bool = True
) -> np.ndarray:
    """As `estimate_counts`, for a uniform sample whose rows all weigh the same."""
    errors, rows = sample.outputs - sample.probabilities, len(probabilities)
    shares, half = probabilities.mean(axis=0, dtype=np.float64), np.ones(errors.shape[1])
    if (drawn := len(errors)) > 1:
        shares = (shares + errors.mean(axis=0)).clip(0, 1)
        variance = (drawn * errors.var(axis=0) + PSEUDO_ERRORS) / (drawn - 1)
        # The unlabeled rows' own errors do not quite average out either.
        deviation = np.sqrt(variance * (1 / drawn + 1 / rows))
        half = student.ppf((1 + COVERAGE) / 2, drawn - 1) * deviation
    counts = apportion(shares, rows) if exclusive else (rows * shares).round()
    ends = (counts + np.outer([-rows, rows], half)).clip(0, rows).round()
    return np.column_stack([counts, *ends]).astype(np.int64)


def apportion(sizes: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to ``sizes`` that add up to ``total``."""
    ends = np.round(total * sizes.cumsum() / (sizes.sum() or 1))
    return np.diff(ends, prepend=0).astype(np.int64)


def _one_class(
    unlabeled: np.ndarray,
    held_out: np.ndarray,
    is_class: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> tuple[float, float, float]:
    def sums(probabilities: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(np.digitize(probabilities, STRATA_EDGES), values, len(STRATA_EDGES) + 1)

    rows, labels = sums(unlabeled), sums(held_out, weights)
    means = sums(unlabeled, unlabeled) / rows.clip(1)
    corrected = labels * means + sums(held_out, weights * (is_class - held_out))
    hits = corrected.clip(0, labels)
    estimated = (hits + MODEL_LABELS * means) / (labels + MODEL_LABELS)
    # Probabilities that vary more than the classes do add noise, and the labels are worth less.
    errors = is_class - held_out
    total = labels.clip(1e-12)
    variance = sums(held_out, weights * errors**2) / total
    variance -= (sums(held_out, weights * errors) / total) ** 2
    observed = (sums(held_out, weights * is_class) + PSEUDO_LABELS) / (labels + 2 * PSEUDO_LABELS)
    design_effect = (variance / (observed * (1 - observed))).clip(1)
    prior = INTERVAL_MODEL_LABELS * np.array([means, (1 - means).clip(0)]) + PSEUDO_LABELS
    alpha, beta = np.array([hits, labels - hits]) / design_effect + prior
    shares = rng.beta(alpha, beta, (SIMULATIONS, len(rows)))
    totals = rng.binomial(rows, shares).sum(axis=1)
    low, high = np.quantile(totals, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="nearest")
    return float(rows @ estimated), float(low), float(high)
