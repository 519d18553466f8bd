"""Which labels are likely to be wrong, from probabilities that were made without them.

Among the rows that look most like a class, a model is hardly ever wrong, so a label that differs
there is a slip (Liu and Tao, 2016). That gives the rate of slips, which are then shared out among
all rows by how unlikely each label is.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import beta

from headstart.evaluation.intervals import COVERAGE

# Of as many rows as a class has labels, this share looks most like it.
SUREST_SHARE = 0.3
# The odds of a slip fall with this power of the odds that the model gives the label.
STEEPNESS = 2.0
# How far off the log odds of all rows are expected to be, before any row is checked.
SHIFT_DEVIATION = 1.0
# The model knows a class if this share of those rows have its label.
RECOGNIZED = 0.5
# So many slips may all lie outside those rows, if the labels are enough for that at a usual rate.
# They count as far as they show at that rate.
MOST_UNSEEN, USUAL_RATE = 3, 0.05


def slip_rate(probabilities: np.ndarray, labels: np.ndarray, suspicions: np.ndarray) -> np.ndarray:
    """The likely share of wrong labels, and the ends of a 90% interval.

    It is judged where the model is right most often: in the better half of those surest rows.
    """
    surest, right = _surest(probabilities, labels)
    order = np.argsort(-probabilities[surest[:, 0], surest[:, 1]], kind="stable")
    right = right[order[: (len(order) + 1) // 2]]
    ends = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
    wrong = np.sum(~right)
    plain = expit(suspicions + logit(USUAL_RATE)).sum()
    unseen = np.clip(USUAL_RATE * len(labels), 1, MOST_UNSEEN)
    likely = max(wrong / len(right), min(plain, unseen) / len(labels))
    return np.r_[likely, beta.ppf(ends, wrong + 0.5, right.sum() + 0.5)]


def suspicion(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(rows,) log odds of a slip, up to a constant.

    A model that cannot tell a class's rows from the others has no business doubting that class.
    """
    surest, right = _surest(probabilities, labels)
    sums, sizes = (np.bincount(surest[:, 1], x, probabilities.shape[1]) for x in (right, None))
    own = probabilities[np.arange(len(labels)), labels].clip(1e-9, 1 - 1e-9)
    known = ((sums + 0.5) / (sizes + 1) / RECOGNIZED).clip(max=1)
    return STEEPNESS * np.log((1 - own) / own * known[labels] ** 2)


def chances(suspicions: np.ndarray, rate: float, outcomes: np.ndarray) -> np.ndarray:
    """Each row's chance of being a slip, if this share of all rows are.

    ``outcomes`` are 1 or 0 for the rows that were checked and found wrong or right, and NaN for the
    others. Where they belie the chances, all odds are moved.
    """
    rate, known = min(max(rate, 1e-6), 0.5), ~np.isnan(outcomes)
    shifted = suspicions + brentq(lambda x: expit(suspicions + x).mean() - rate, -200, 200)

    def slope(x: float) -> float:
        return float(np.sum(outcomes[known] - expit(shifted[known] + x)) - x / SHIFT_DEVIATION**2)

    return expit(shifted + brentq(slope, -1e4, 1e4))


def _surest(probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a row and the class that it looks most like, and whether that is its label."""
    sizes = np.ceil(SUREST_SHARE * np.bincount(labels)).astype(int)
    rows = [np.argsort(-probabilities[:, i], kind="stable")[:n] for i, n in enumerate(sizes)]
    pairs = np.column_stack([np.concatenate(rows), np.repeat(np.arange(len(sizes)), sizes)])
    return pairs, labels[pairs[:, 0]] == pairs[:, 1]
