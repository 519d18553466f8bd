"""What an audit and the review after it are likely to cost, by simulating them.

The model's confidence gives each row's chance of being wrong. The model may be too sure or too
modest throughout, so every simulation scales the log odds by a sharpness of its own. Nothing here
enters the promise: a poor forecast costs labels, not accuracy.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

SIMULATIONS = 200
# The standard deviation of the sharpness's logarithm, before an audit tells more.
SHARPNESS_DEVIATION = 0.25
SHARPNESS_GRID = np.linspace(-8, 8, 161) * SHARPNESS_DEVIATION
# Audit sizes that are tried, spread evenly on a logarithmic scale.
SIZES_TRIED = 16
# An audit that leaves much to review can still be lengthened, and is taken to grow so many times.
LENGTHENING = 2.5
# No confidence is trusted to be nearer to 0 or 1 than this.
LEAST_DOUBT = 1e-3

# A size of the audit, and the number of mistakes that pass at that size.
Look = tuple[int, int]


class Cost(NamedTuple):
    """Rows to label."""

    audit: int
    review: int


class Forecast(NamedTuple):
    """Of the rows in the order of an audit, surest first.

    Attributes
    ----------
    log_odds : (rows,) of a mistake.
    unlabeled : (rows,) marks those that would cost a label.
    ranks, wrong : (draws,) the audit so far.
    """

    log_odds: np.ndarray
    unlabeled: np.ndarray
    ranks: np.ndarray = np.zeros(0, dtype=np.int64)
    wrong: np.ndarray = np.zeros(0, dtype=bool)


def mistake_log_odds(confidence: np.ndarray) -> np.ndarray:
    return logit(np.clip(1 - confidence.astype(np.float64), LEAST_DOUBT, 1 - LEAST_DOUBT))


def largest_useful_audit(rows: int, allowed: int) -> int:
    """Beyond it an audit costs more than it can spare.

    With m expected hits, an audit takes m rows / allowed draws, and leaves about
    allowed / sqrt(m) of the allowed mistakes unused. That sum is least for m in proportion to
    (allowed^2 / rows)^(2/3).
    """
    hits = 20 + 4 * (allowed**2 / max(rows, 1)) ** (2 / 3)
    return min(rows, math.ceil(hits * rows / (allowed + 1)))


def cheapest_audit(
    forecast: Forecast, allowed: int, cut: int, looks: Sequence[Look], further: Sequence[Look] = ()
) -> Cost:
    """Of stopping at the ``cut`` that has passed, or of going on to the best of these ``looks``.

    From there she would go on to one of the ``further`` looks, where that spares enough rows.
    """
    rows, drawn = len(forecast.log_odds), len(forecast.ranks)
    below = np.r_[forecast.unlabeled[::-1].cumsum()[::-1], 0]
    costs, looks = [Cost(0, int(below[cut]))], [look for look in looks if look[0] > drawn]
    if not looks:
        return costs[0]
    mistakes = _simulated_mistakes(forecast, max(*looks, *further, (0, 0))[0])

    @cache
    def labels(size: int, passing: int) -> tuple[int, np.ndarray]:
        """Those of the audit, and (simulations,) of the audit and the review together."""
        found = np.pad(mistakes[:, :size], [(0, 0), (0, passing + 1)], constant_values=rows)
        cuts = np.partition(found, passing, axis=1)[:, passing].clip(cut, rows)
        share = (size - drawn) / (rows - drawn)
        return round(share * below[0]), share * below[0] + (1 - share) * below[cuts]

    for i in np.unique(np.geomspace(1, len(looks), SIZES_TRIED).round().astype(int) - 1):
        audit, total = labels(*looks[i])
        if longer := next((x for x in further if x[0] >= LENGTHENING * looks[i][0]), None):
            total = np.minimum(total, labels(*longer)[1])
        costs.append(Cost(audit, max(round(total.mean()) - audit, 0)))
    return min(costs, key=sum)


def _simulated_mistakes(forecast: Forecast, size: int) -> np.ndarray:
    """(simulations, size) each draw's rank if it is a mistake, else the number of rows."""
    rows, rng = len(forecast.log_odds), np.random.default_rng(0)
    shape = SIMULATIONS, size - len(forecast.ranks)
    # Drawn by column, so that a longer audit begins with the same draws as a shorter one.
    places, chances = rng.random((shape[1], 2, SIMULATIONS)).transpose(1, 2, 0)
    ranks = (places * rows).astype(np.int64)
    wrong = chances < expit(forecast.log_odds[ranks] * _sharpness(forecast)[:, None])
    known = np.where(forecast.wrong, forecast.ranks, rows)
    return np.hstack([np.tile(known, (SIMULATIONS, 1)), np.where(wrong, ranks, rows)])


def _sharpness(forecast: Forecast) -> np.ndarray:
    """(simulations,) evenly spaced quantiles of the sharpness, given the audit so far."""
    scaled = forecast.log_odds[forecast.ranks] * np.exp(SHARPNESS_GRID)[:, None]
    likelihood = log_expit(np.where(forecast.wrong, scaled, -scaled)).sum(axis=1)
    posterior = softmax(likelihood - (SHARPNESS_GRID / SHARPNESS_DEVIATION) ** 2 / 2)
    quantiles = (np.arange(SIMULATIONS) + 0.5) / SIMULATIONS
    return np.exp(np.interp(quantiles, posterior.cumsum(), SHARPNESS_GRID))
