"""Whether a table has more unusual cells or rows than chance explains."""

from collections.abc import Mapping
from typing import NamedTuple

from scipy.stats import binom, hypergeom

from headstart.representation.profile import Profile, Reason

# A column has drifted where the odds of an uncommon cell have grown so many times. A table of just
# one of several classes or sources seldom gets that far.
ODDS_RATIO = 10
# The chance that a table from the training rows' source has any column called drifted.
DRIFT_CHANCE = 1e-3
# A cell counts against its row where at most this share of those like it are explained by chance.
FALSE_DISCOVERIES = 0.5
# About the most rows that are outlying in a table from the training rows' source.
USUAL_SHARE = 0.01


class Drift(NamedTuple):
    """A column with too many cells that are uncommon for this reason.

    It ``marks_rows`` unless such cells were frequent in the training rows already.
    """

    reason: Reason
    column: int
    marks_rows: bool


def drifts(profile: Profile, uncommon: Mapping[tuple[int, int], int], rows: int) -> list[Drift]:
    """From the counts of uncommon cells by reason and column, with Fisher's exact test."""
    found, tests = [], max(int((profile.shares < 1).sum()), 1)
    for (reason, column), count in sorted(uncommon.items()):
        share = float(profile.shares[reason, column])
        before = round(share * profile.rows)
        # Half a row in each cell of the table keeps the odds finite.
        odds = (count + 0.5) / (rows - count + 0.5), (before + 0.5) / (profile.rows - before + 0.5)
        if share < 1 and odds[0] >= ODDS_RATIO * odds[1]:
            chance = hypergeom.sf(count - 1, rows + profile.rows, count + before, rows)
            if chance * tests < DRIFT_CHANCE:
                marks_rows = share * rows <= FALSE_DISCOVERIES * count
                found.append(Drift(Reason(reason), column, marks_rows))
    return found


def exceeds_chance(unfamiliar: int, rows: int) -> bool:
    """By a binomial test, at a level that a table's only row reaches."""
    return unfamiliar == rows > 0 or binom.sf(unfamiliar - 1, rows, USUAL_SHARE) < USUAL_SHARE
