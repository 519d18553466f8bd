"""What an audit and the review after it are likely to cost.

Nothing here enters the promise: a poor forecast costs labels, not accuracy.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# A model that has been taught hard rows makes about this share of the mistakes that it expects.
# That belief counts as so many mistakes beside those of the audit.
MISTAKES_PER_DOUBT, PRIOR_MISTAKES = 0.7, 3.0
# No confidence is trusted to be nearer to 1 than this.
LEAST_DOUBT = 1e-3
# A cut lies where one mistake more than may pass is found, whose median is this much further on.
MEDIAN_EXCESS = 0.7
# The cuts that are tried, and the lucky, usual and unlucky audit in standard deviations.
CUTS, LUCK = 200, (-1, 0, 1)


class Cost(NamedTuple):
    """The audit's ``size``, the rows to label for it and after it, and the likely ``cut``."""

    size: int
    audit: int
    review: int
    cut: int

    @property
    def total(self) -> int:
        return self.audit + self.review


def mistake_chances(confidence: np.ndarray, audited: np.ndarray, mistakes: int) -> np.ndarray:
    """From each row's confidence, given that of the ``audited`` rows and their ``mistakes``."""
    expected = PRIOR_MISTAKES / MISTAKES_PER_DOUBT + (1 + LEAST_DOUBT - audited).sum()
    return (1 + LEAST_DOUBT - confidence) * np.float32((PRIOR_MISTAKES + mistakes) / expected)


def cheapest_audit(
    chances: np.ndarray,
    unlabeled: np.ndarray,
    found: np.ndarray,
    looks: Sequence[tuple[int, int]],
    drawn: int,
    rows: int,
    spare: int = 0,
) -> Cost | None:
    """The best of the ``looks`` beyond the ``drawn`` rows, if there is any.

    Parameters
    ----------
    chances, unlabeled : by rank, surest first: the chance of a mistake, and the labels to give.
    found : the ranks of the mistakes that the audit has found so far.
    looks : sizes of the audit, each with the number of mistakes that pass.
    rows : how many there were to draw from.
    spare : rows below the cut that need no review.
    """
    if not (ahead := [look for look in looks if look[0] > drawn]):
        return None
    sizes, passing = np.array(ahead).T
    cuts = np.unique(np.linspace(0, len(chances), CUTS).round().astype(np.int64))
    expected, above = (
        np.cumsum([x[a:b].sum(dtype=np.float64) for a, b in pairwise([0, *cuts])])
        for x in (chances, unlabeled)
    )
    shares = (sizes - drawn) / (rows - drawn)
    # The axes are the look, its luck and the cut.
    more, luck = shares[:, None, None] * expected, np.array(LUCK)[:, None]
    known = np.searchsorted(np.sort(found), cuts)
    mistakes = np.maximum.accumulate(known + more + luck * np.sqrt(more), axis=2)
    levels = passing + MEDIAN_EXCESS
    ends = np.array(
        [
            [np.interp(level, x, cuts) for x in own]
            for level, own in zip(levels, mistakes, strict=True)
        ]
    )
    below = (1 - shares[:, None]) * (above[-1] - np.interp(ends, cuts, above))
    audits, reviews = (shares * above[-1]).round(), (below - spare).clip(0).mean(axis=1).round()
    best = np.argmin(audits + reviews)
    return Cost(
        int(sizes[best]), int(audits[best]), int(reviews[best]), round(np.median(ends[best]))
    )
