"""How well people agree, and the label that their answers point to.

Each function takes answers as equally long arrays of codes from 0: the ``items`` that were
labeled, the ``people`` who answered, and their ``labels``.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from headstart.evaluation.intervals import COVERAGE

RESAMPLES = 1000
# Someone is taken to be as reliable as people are on the whole, with the weight of so many answers.
USUAL_ANSWERS = 10
ROUNDS = 20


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
    again = [of(np.bincount(rng.integers(count, size=count), None, count)) for _ in range(RESAMPLES)]
    low, high = np.nanquantile(again, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    if not differing.any():
        # No resample has a disagreement either, though a few more items might.
        low = 1 - (1 - ((1 - COVERAGE) / 2) ** (1 / count)) / _chance_of_differing(counts)
    return float(found), float(max(min(low, found), -1)), float(max(high, found))


def joined_labels(items: np.ndarray, people: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(items, labels) the probability of each, from a vote in which the reliable count more.

    This is Dawid and Skene's (1979) model with one rate of error for each person. That rate is
    judged by the others' answers alone, so that nobody is borne out by their own vote.
    """
    classes = labels.max() + 1
    reliability = np.full(people.max() + 1, 0.75)
    for _ in range(ROUNDS):
        odds = np.log(reliability / (1 - reliability) * max(classes - 1, 1)).clip(1e-3)[people]
        votes = _counts(items, labels, odds)
        others = votes[items]
        others[np.arange(len(items)), labels] -= odds
        belief = softmax(others, axis=1)[np.arange(len(items)), labels]
        right = belief * np.exp(odds) / (belief * np.exp(odds) + 1 - belief)
        sums = np.bincount(people, right) + USUAL_ANSWERS * right.mean()
        reliability = (sums / (np.bincount(people) + USUAL_ANSWERS)).clip(0.01, 0.99)
    return softmax(votes, axis=1)


def _counts(items: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    weights = np.ones(len(items)) if weights is None else weights
    return sparse.coo_array((weights, (items, labels))).toarray()


def _chance_of_differing(counts: np.ndarray) -> float:
    shares = counts.sum(axis=0) / counts.sum()
    return float(1 - shares @ shares)
