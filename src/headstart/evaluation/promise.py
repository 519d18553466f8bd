"""Which rows may be accepted unseen, given a random audit of a model that is held fixed.

The setting is that of Candès, Ilyas and Zrnic, "Probably Approximately Correct Labels" (2025).
Rows are ordered surest first, and those above a cut are accepted. The promise is broken if more
than ``allowed`` mistakes stay above the cut.

Take the first ``allowed + 1`` mistakes that the audit has not yet met. A cut that breaks the
promise lies below them all, and each draw meets one of them with a known chance, whatever the
model is. The number of such hits is therefore a sum of independent Bernoulli variables, and the
audit finds at least so many mistakes above any bad cut. A cut passes if, after some number of
draws, fewer were found above it than a boundary allows. The boundary is computed exactly, by alpha
spending (Lan and DeMets, 1983), so she may look after every row and audit more as she pleases.
"""

import math
from functools import lru_cache

import numpy as np

CONFIDENCE = 0.9
# The first audit's share of the chance of a broken promise. Each later audit, of a model that was
# taught further, gets a share of what is left, so that all of them together keep within it.
FIRST_AUDIT_SHARE, LATER_AUDIT_SHARE = 0.95, 0.8
# An audit spends this much of its share at the size that was planned, and the rest on other sizes.
PLANNED_SHARE = 0.85
# Half of that rest is spent when the audit has reached so many times its planned size.
HALF_SPENT_AT = 2.0
# An audit that begins too small to pass anything is expected to grow until it could pass so many.
USUAL_MISTAKES = 2


def allowed_mistakes(accuracy: float, rows: int) -> int:
    """The most that a file of so many rows can hold and be this accurate."""
    return math.floor(round((1 - accuracy) * rows, 6))


def audit_risk(earlier_audits: int) -> float:
    """The chance of a broken promise that an audit may take."""
    if not earlier_audits:
        return (1 - CONFIDENCE) * FIRST_AUDIT_SHARE
    left = (1 - CONFIDENCE) * (1 - FIRST_AUDIT_SHARE)
    return left * LATER_AUDIT_SHARE * (1 - LATER_AUDIT_SHARE) ** (earlier_audits - 1)


def certified_cut(
    ranks: np.ndarray, wrong: np.ndarray, rows: int, allowed: int, planned: int, risk: float
) -> int:
    """How many of the surest rows may be accepted.

    Parameters
    ----------
    ranks : (draws,) the audited rows' places in the order, from 0, in the sequence in which they
        were drawn: uniformly and without replacement.
    wrong : (draws,) marks the mistakes. A row that she skipped must be marked too.
    rows : how many there were to draw from.
    allowed : the mistakes that may stay among the accepted rows that were not audited.
    planned : the audit's size, as chosen before any of its rows was labeled.
    risk : the chance that any cut, at any size of this audit, breaks the promise.
    """
    cut = min(allowed, rows)
    for size, mistakes in looks(rows, allowed, planned, risk, len(ranks)):
        found = np.sort(ranks[:size][wrong[:size]])
        cut = max(cut, int(found[mistakes]) if len(found) > mistakes else rows)
    return cut


@lru_cache(maxsize=256)
def looks(
    rows: int, allowed: int, planned: int, risk: float, draws: int
) -> tuple[tuple[int, int], ...]:
    """The boundary up to ``draws``: each size at which more mistakes pass, and how many."""
    if allowed >= rows:
        return ()
    sizes = efficient_sizes(rows, allowed, risk, planned)
    main = sizes[-1] if sizes else _usual_size(rows, allowed, risk)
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


@lru_cache(maxsize=256)
def efficient_sizes(rows: int, allowed: int, risk: float, draws: int) -> tuple[int, ...]:
    """The smallest planned audits, of at most ``draws``, that pass 0, 1, 2, ... mistakes."""
    hits, sizes = np.ones(1), list[int]()
    for size in range(1, min(draws, rows) + 1):
        hits = _after_draw(hits, rows - size + 1, allowed)
        while hits[: len(sizes) + 1].sum() <= risk * PLANNED_SHARE:
            sizes.append(size)
    return tuple(sizes)


def _usual_size(rows: int, allowed: int, risk: float) -> int:
    # Twenty expected hits are more than any risk in use needs.
    sizes = efficient_sizes(rows, allowed, risk, math.ceil(20 * rows / (allowed + 1)))
    return sizes[: USUAL_MISTAKES + 1][-1] if sizes else rows


def _after_draw(hits: np.ndarray, undrawn: int, allowed: int) -> np.ndarray:
    """The distribution of the number of hits, one draw later."""
    chance = min((allowed + 1) / undrawn, 1.0)
    return np.trim_zeros(np.convolve(hits, [1 - chance, chance]), "b")
