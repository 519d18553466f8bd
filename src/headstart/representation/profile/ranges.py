"""The values that one numeric column can be expected to take."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

# The share of a column's values in each tail. A change of unit moves most of a column into one.
TAIL = 0.05
# A fence is at least so many times as far from the median as the furthest training value.
MARGIN = 1.5
# Toward 0 it is this much further again, since sizes often trail off there with no hard end.
SMALL_MARGIN = 2.0
# With fewer values on one side of the median, the fence on that side is further out in proportion.
ENOUGH_VALUES = 15
# So many values of one sign show that the other sign does not occur.
SIGN_VALUES = 100
# Whole numbers in so short a range may be months or codes, of which a file may have just one.
CODE_RANGE = 60
# Whole numbers between these are taken for years.
YEARS = (1900, 2100)
# Later dates are expected. One that is this much later still has a wrong year or unit.
YEARS_AHEAD = 25
DAYS_A_YEAR = 365.25


class Bounds(NamedTuple):
    """A value is outside if it is below ``low``, above ``high``, or nearer to 0 than ``small``
    without being 0.
    """

    low: float = -math.inf
    high: float = math.inf
    small: float = 0.0


def fences(values: np.ndarray, chance: float, *, date: bool = False) -> Bounds:
    """Bounds that a further value from the same source is outside of with about this ``chance``.

    That share of the ``values`` at each end is passed over, as it may hold slips.
    """
    if (count := len(values)) < 3:
        return Bounds()
    # For normal values, the end of Student's prediction interval over the expected extreme.
    shortfall = max(1.0, stdtrit(count - 1, chance / 2) / ndtri(1 / (count + 1)))
    middle, trimmed = float(np.median(values)), int(chance * count)
    below = shortfall * _reach(middle - values[values < middle], trimmed)
    above = shortfall * _reach(values[values > middle] - middle, trimmed)
    # A constant tells nothing about how far its other values would lie.
    low, high = middle - (below or above or math.inf), middle + (above or below or math.inf)
    if date or _are_years(values):
        ahead = YEARS_AHEAD * (DAYS_A_YEAR if date else 1)
        return Bounds(low, max(high, values.max() + ahead))
    if count >= SIGN_VALUES:
        low = max(low, 0) if values.min() >= 0 else low
        high = min(high, 0) if values.max() < 0 else high
    # Ordinary values come close to 0 in a column that has both signs, or that has 0 itself.
    if values.min() <= 0 <= values.max():
        return Bounds(low, high)
    return Bounds(low, high, 1 / (SMALL_MARGIN * shortfall * _reach(1 / np.abs(values), trimmed)))


def tails(values: np.ndarray, *, date: bool = False) -> Bounds:
    """Bounds that up to ``TAIL`` of the values other than 0 are outside of, on each count."""
    if date or not len(values) or _are_years(values):
        return Bounds()
    sizes = np.abs(values[values != 0])
    if are_codes(values):
        return Bounds(values.min(), values.max(), 1.0)
    low, high = np.quantile(values[values != 0], [TAIL, 1 - TAIL])
    return Bounds(low, high, np.quantile(sizes, TAIL))


def are_codes(values: np.ndarray) -> bool:
    return bool(len(values) and (values % 1 == 0).all() and np.ptp(values) <= CODE_RANGE)


def _are_years(values: np.ndarray) -> bool:
    return bool(YEARS[0] <= values.min() and values.max() <= YEARS[1] and (values % 1 == 0).all())


def _reach(distances: np.ndarray, trimmed: int) -> float:
    """How far positive ``distances`` may go, or 0 if there are none.

    The heavier their tail, the further a new one can exceed the largest so far.
    """
    if not len(distances):
        return 0.0
    kept = np.sort(distances)[: max(len(distances) - trimmed, 1)]
    heaviness = math.sqrt(kept[-1] / kept[int(0.8 * (len(kept) - 1))])
    return float(kept[-1] * max(MARGIN, heaviness) * max(1, ENOUGH_VALUES / len(kept)))
