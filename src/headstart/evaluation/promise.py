"""Which rows may be accepted unseen, given a random sample of a model's answers.

The setting is that of Candès, Ilyas and Zrnic, "Probably Approximately Correct Labels" (2025).
Rows are ordered surest first, and those above a cut are accepted. The promise is broken if more
than ``allowed`` mistakes stay above the cut. docs/methods/promise.md has the argument.

Take the first ``allowed + 1`` mistakes that the audit has not yet met. A cut that breaks the
promise lies below them all, and each draw meets one of them with a known chance, whatever the
model is. The number of such hits is therefore a sum of independent Bernoulli variables, and the
audit finds at least so many mistakes above any bad cut. A cut passes if, after some number of
draws, fewer were found above it than a boundary allows. The boundary is computed exactly, by alpha
spending (Lan and DeMets, 1983), so it holds however often the audit is looked at.
"""

import math
from functools import lru_cache

import numpy as np

CONFIDENCE = 0.9
# Of the chance of a broken promise, the first answers get this share for the goal that the audit
# was begun for, and this one for their other checks.
FIRST_SHARE, OTHERS_SHARE = 0.95, 0.02
# Each later set of answers gets this share of what is left, and spends so much on that first goal.
LATER_SHARE, LATER_GOAL_SHARE = 0.8, 0.8
# Of the other checks' risk, this share is for cuts that the path has not come to.
AHEAD_SHARE = 0.2
# The other goals that are checked, with their parts. Any goal is served by the next one above it.
OTHER_GOALS = {
    **dict.fromkeys((0.9, 0.95, 0.99), 0.24),
    **dict.fromkeys((0.8, 0.85, 0.97, 0.98, 0.995, 0.999), 0.04),
    **{0.5: 0.01, 0.6: 0.01, 0.7: 0.02},
}
# A check spends this much of its risk at the size that was planned, and the rest on other sizes.
PLANNED_SHARE = 0.85
# Half of that rest is spent when the audit has reached so many times its planned size.
HALF_SPENT_AT = 2.0
# An audit that begins too small to pass anything is expected to grow until it could pass so many.
USUAL_MISTAKES = 2


def allowed_mistakes(accuracy: float, rows: int) -> int:
    """The most that a file of so many rows can hold and be this accurate."""
    return math.floor(round((1 - accuracy) * rows, 6))


def risks(goal: float, earlier_checks: int) -> list[tuple[float, float]]:
    """The accuracies at which one set of answers is checked, ``goal`` first, with their risks."""
    own, others = _own_and_other_risk(earlier_checks)
    others *= 1 - AHEAD_SHARE
    return [(goal, own), *((x, others * part) for x, part in OTHER_GOALS.items() if x != goal)]


def risk_ahead(earlier_checks: int, earlier_orders: int) -> float:
    """For the cuts in one round's order that lie beyond that round, which no other order shares."""
    return _own_and_other_risk(earlier_checks)[1] * AHEAD_SHARE / 2 ** (earlier_orders + 1)


def _own_and_other_risk(earlier_checks: int) -> tuple[float, float]:
    own, others = FIRST_SHARE, OTHERS_SHARE
    if earlier_checks:
        share = (1 - own - others) * LATER_SHARE * (1 - LATER_SHARE) ** (earlier_checks - 1)
        own, others = share * LATER_GOAL_SHARE, share * (1 - LATER_GOAL_SHARE)
    return (1 - CONFIDENCE) * own, (1 - CONFIDENCE) * others


def certified_cut(
    ranks: np.ndarray, wrong: np.ndarray, rows: int, allowed: int, planned: int, risk: float
) -> int:
    """How many of the surest rows may be accepted.

    Parameters
    ----------
    ranks : (draws,) the audited rows' places in the order, from 0, in the sequence in which they
        were drawn: uniformly and without replacement.
    wrong : (draws,) marks the mistakes. A row that was skipped must be marked too.
    rows : how many there were to draw from.
    allowed : the mistakes that may stay among the accepted rows that were not audited.
    planned : the audit's size, as chosen before any of its rows was labeled.
    risk : the chance that any cut, at any size of this audit, breaks the promise.
    """
    cut, turns = 0, np.flatnonzero(wrong)
    turns = turns[np.argsort(ranks[turns], kind="stable")]
    for size, mistakes in looks(rows, allowed, planned, risk, len(ranks)):
        found = turns[turns < size]
        cut = max(cut, int(ranks[found[mistakes]]) if len(found) > mistakes else rows)
    return cut


def looks(rows: int, allowed: int, planned: int, risk: float, draws: int) -> list[tuple[int, int]]:
    """The boundary up to ``draws``: each size at which more mistakes pass, and how many."""
    ahead = _boundary(rows, allowed, planned, risk, 2 ** max(draws, 1).bit_length())
    return [look for look in ahead if look[0] <= draws]


@lru_cache(maxsize=256)
def size_passing(mistakes: int, rows: int, allowed: int, risk: float) -> int:
    """The smallest planned audit that passes so many mistakes, or all rows if none does."""
    hits = np.ones(1)
    for size in range(1, rows):
        hits = _after_draw(hits, rows - size + 1, allowed)[: mistakes + 1]
        if hits.sum() <= risk * PLANNED_SHARE:
            return size
    return rows


@lru_cache(maxsize=256)
def _boundary(
    rows: int, allowed: int, planned: int, risk: float, draws: int
) -> tuple[tuple[int, int], ...]:
    if not 0 <= allowed < rows:
        return ()
    main = _main_size(rows, allowed, planned, risk)
    hits, passing, spent, found = np.ones(1), 0, 0.0, []
    for size in range(1, min(draws, rows) + 1):
        # hits[i] is the chance of passing + i hits, with no bad cut having passed so far.
        hits = _after_draw(hits, rows - size + 1, allowed)
        gradual = (1 - PLANNED_SHARE) / (1 + (HALF_SPENT_AT * main / size) ** 2)
        budget = risk * (gradual + PLANNED_SHARE * (size >= main))
        if more := int(np.searchsorted(spent + hits.cumsum(), budget, side="right")):
            spent, hits, passing = spent + hits[:more].sum(), hits[more:], passing + more
            found.append((size, passing - 1))
    return tuple(found)


def _main_size(rows: int, allowed: int, planned: int, risk: float) -> int:
    """The smallest size that passes as many mistakes as the planned one."""
    hits = np.ones(1)
    for size in range(1, min(planned, rows) + 1):
        hits = _after_draw(hits, rows - size + 1, allowed)
    passing = int(np.searchsorted(hits.cumsum(), risk * PLANNED_SHARE, side="right")) - 1
    return size_passing(USUAL_MISTAKES if passing < 0 else passing, rows, allowed, risk)


def _after_draw(hits: np.ndarray, undrawn: int, allowed: int) -> np.ndarray:
    """The distribution of the number of hits, one draw later. Its far tail underflows to 0."""
    chance = min((allowed + 1) / undrawn, 1.0)
    hits = np.convolve(hits, [1 - chance, chance])
    return hits if hits[-1] or len(hits) == 1 else hits[:-1]
