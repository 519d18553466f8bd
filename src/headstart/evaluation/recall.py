"""When a search has found enough of a class, whatever its ranking is worth.

This is the target method of Cormack and Grossman (2016), for a sample of rows in place of one of
relevant rows, and with the spared targets of Lewis, Yang and Frieder (2021). A random sample is
read, and the rows of the class in it, the *targets*, are hidden from the ranking. The search ends
when the ranking has come to all of them, but for ``spared``.

To miss ``fatal`` rows, the last ``fatal + spared`` of the class in the ranking's order must hold at
most ``spared`` targets. That order does not depend on which of them were drawn, so the chance is
hypergeometric. A sample's size counts only its rows of other classes, which therefore tell nothing
of the targets, and may teach the ranking at once. docs/methods/goals.md has the argument.
"""

import math
from bisect import bisect_left

from scipy.stats import hypergeom

from headstart.evaluation.promise import CONFIDENCE

# The ranking is refitted a step at a time, and a hidden row can move the end of a step. So the
# order is only nearly independent of the sample, and a fifth of the risk is held back for that.
RISK = 0.8 * (1 - CONFIDENCE)


def fatal_misses(found: int, recall: float) -> int:
    """The fewest unfound rows with which so many found ones fall short of this recall."""
    return math.floor(round(found / recall, 6)) + 1 - found


def sample_size(rows: int, fatal: int, spared: int = 0) -> int:
    """The rows of other classes to draw from so many, or all rows if no sample is enough."""
    return bisect_left(range(rows), True, key=lambda n: _chance(rows, n, spared, fatal) <= RISK)


def unfound_range(rows: int, drawn: int, targets: int) -> tuple[int, int]:
    """The rows of the class that are unread, at least and at most, each with 90% confidence.

    ``drawn`` are the sample's rows of other classes, and ``targets`` those that are still hidden.
    """
    counts = range(max(rows - drawn - targets, 0) + 1)
    high = bisect_left(counts, True, key=lambda n: _chance(rows, drawn, targets, n) <= RISK)
    low = bisect_left(
        counts, True, key=lambda n: _chance(rows, drawn, targets - 1, n + 1) < 1 - RISK
    )
    return min(low, high - 1), high - 1


def _chance(rows: int, drawn: int, targets: int, unfound: int) -> float:
    """That at most ``targets`` of ``targets + unfound`` given rows are in the sample."""
    if targets < 0:
        return 0.0
    if max(drawn, unfound) + targets > rows:
        return 0.0
    return float(hypergeom.cdf(targets, rows, targets + unfound, drawn + targets))
