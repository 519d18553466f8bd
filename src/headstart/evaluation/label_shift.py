"""Label shift: whether the classes have other shares among the labels than in the table.

If they have the same, a model gives a class the same mean score on held-out labeled rows as on the
other rows, however poor that model is (Lipton, Wang and Smola, 2018).
"""

import numpy as np
from scipy.stats import hypergeom, norm

from headstart.evaluation.held_out import MIN_UNLABELED
from headstart.evaluation.probe import OTHER_ROWS, independent_sample, probe_scores
from headstart.evaluation.targets import Targets
from headstart.findings import SkewedShares
from headstart.representation import Representation

# A class with fewer labels can neither be learned by the probe nor skew an estimate much.
LEAST_CLASS_ROWS = 5
# How unlikely a difference must be with random labels: any difference, and a large one. Where the
# columns say little about the classes, even a large one barely shows.
CHANCE, CHANCE_IF_LARGE = 1e-3, 0.02
# From so many labels on, a large difference needs no such allowance.
MANY_LABELS = 150
# A difference is large where the labels multiply a class's odds by this.
LARGE_ODDS = 3.0


def detect_label_shift(
    table: Representation, labeled: np.ndarray, targets: Targets, drawn: np.ndarray
) -> SkewedShares | None:
    """The class that is most clearly too common among the labels of the rows at ``labeled``.

    ``targets`` are those labels, and ``drawn`` are the classes of other rows, drawn at random.
    """
    if targets.classes is None:
        return None
    counts = np.bincount(targets.y, minlength=targets.n_outputs)
    if not len(tested := np.flatnonzero(counts >= LEAST_CLASS_ROWS)):
        return None
    both = counts + np.bincount(drawn, minlength=len(counts))
    # Fisher's exact test, which needs no column to tell the classes apart.
    by_labels = hypergeom.sf(counts - 1, both.sum(), both, counts.sum())[tested]
    by_scores, large = _compare_scores(table, labeled, targets, tested)
    limits = np.where(large & (len(labeled) < MANY_LABELS), CHANCE_IF_LARGE, CHANCE)
    ratios = len(tested) * np.minimum(by_labels / CHANCE, by_scores / limits)
    if ratios.min() >= 1:
        return None
    worst = tested[ratios.argmin()]
    return SkewedShares(targets.classes.tolist()[worst], float(counts[worst] / counts.sum()))


def _compare_scores(
    table: Representation, labeled: np.ndarray, targets: Targets, tested: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each tested class, the one-sided p-value of its mean score, and if the gap is large."""
    sample = independent_sample(targets.groups, table.seed)
    others = table.pool_positions[~np.isin(table.pool_positions, labeled)][:OTHER_ROWS]
    members = (targets.y[sample, None] == tested).astype(np.float64)
    if len(others) < MIN_UNLABELED or len(sample) < 2 * LEAST_CLASS_ROWS:
        return np.ones(len(tested)), np.zeros(len(tested), dtype=bool)
    scaled = table.geometry.scaled
    held, rest = probe_scores(scaled(labeled[sample]), members, scaled(others))
    gaps, shares = held.mean(axis=0) - rest.mean(axis=0), members.mean(axis=0)
    variances = (held.var(axis=0) + rest.var(axis=0)) / 2 * (1 / len(held) + 1 / len(rest))
    # How much higher a class's own rows score than the other classes' rows.
    separation = np.mean((members - shares) * held, axis=0) / (shares * (1 - shares) + 1e-9)
    lower_shares = shares / (shares + LARGE_ODDS * (1 - shares))
    large = gaps > separation * (shares - lower_shares)
    return norm.sf(gaps / np.sqrt(variances + 1e-6)), large
