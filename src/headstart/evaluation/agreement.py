"""How well people agree, and the label that their answers point to.

Each function takes answers as equally long arrays of codes from 0: the ``items`` that were
labeled, the ``people`` who answered, and their ``labels``.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from headstart.evaluation.intervals import COVERAGE

RESAMPLES = 1000
ROUNDS = 30


def alpha(items: np.ndarray, labels: np.ndarray) -> tuple[float, float, float]:
    """Krippendorff's alpha for nominal labels, and the ends of a 90% bootstrap interval.

    All three are NaN unless the items with several answers have two different labels.
    """
    counts = _counts(items, labels)
    counts = counts[counts.sum(axis=1) > 1]
    sizes = counts.sum(axis=1)
    differing = (sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)

    def of(times: np.ndarray) -> float:
        totals = times @ counts
        expected = totals.sum() ** 2 - totals @ totals
        return 1 - (totals.sum() - 1) * (times @ differing) / expected if expected else np.nan

    if np.isnan(found := of(np.ones(len(sizes)))):
        return np.nan, np.nan, np.nan
    rng, count = np.random.default_rng(0), len(sizes)
    again = [
        of(np.bincount(rng.integers(count, size=count), None, count)) for _ in range(RESAMPLES)
    ]
    low, high = np.nanquantile(again, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    if not differing.any():
        # No resample has a disagreement either, though a few more items might.
        low = 1 - (1 - ((1 - COVERAGE) / 2) ** (1 / count)) / _chance_of_differing(counts)
    return float(found), float(max(min(low, found), -1)), float(max(high, found))


def joined_labels(items: np.ndarray, people: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(items, labels) the probability of each, by what each person's answers tend to mean.

    This is Dawid and Skene's (1979) model. For every true label, each person is granted one answer
    like everyone's, so that someone with a handful of answers rules no label out.
    """
    classes = labels.max() + 1
    answered = sparse.csr_array((np.ones(len(items)), (people * classes + labels, items)))
    answered.resize(((people.max() + 1) * classes, answered.shape[1]))
    found = _counts(items, labels)
    found /= found.sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):
        confusion = (answered @ found).reshape(-1, classes, classes)
        usual = confusion.sum(axis=0) + 1 / classes
        confusion += usual / usual.sum(axis=0)
        logs = np.log(confusion / confusion.sum(axis=1, keepdims=True)).reshape(-1, classes)
        found = softmax(answered.T @ logs + np.log(found.mean(axis=0) + 1e-9), axis=1)
    return found


def _counts(items: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return sparse.coo_array((np.ones(len(items)), (items, labels))).toarray()


def _chance_of_differing(counts: np.ndarray) -> float:
    shares = counts.sum(axis=0) / counts.sum()
    return float(1 - shares @ shares)
