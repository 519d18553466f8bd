"""Target leakage: a column that gives the labels away on the labeled rows, but maybe not elsewhere.

An exact copy of the labels, in whatever coding, is always suspect, since no cell of the table can
clear it. A column that merely predicts them well is suspect only where it is related to the other
columns on labeled rows and not on the rest. Labels of rows drawn at random settle both.
"""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import gammaln
from scipy.stats import binom, hypergeom

from headstart.evaluation.held_out import MIN_HELD_OUT, MIN_UNLABELED
from headstart.evaluation.probe import OTHER_ROWS, independent_sample, probe_scores
from headstart.evaluation.targets import Targets
from headstart.findings import PossibleLeak
from headstart.representation import Representation

# Fewer labels are matched by an honest column too often.
LEAST_LABELS = 10
# How unlikely an exact match must be by chance, and likewise what the random rows show.
CHANCE = 0.01
# Many honest columns nearly give the labels away, so random rows must speak louder against one.
INEXACT_CHANCE = 1e-3
# Along a column that nearly gives the labels away, they change at most this often, as a share of
# how often they change in random order.
FEW_CHANGES = 0.3
# In standard errors: how far its correlation with the other columns must fall, and how little may
# be left. An honest column's also falls where a class is rarer than among the labels.
LEAST_FALL, MOST_LEFT = 3.0, 2.0
# A column is of no use on the random rows if it has this share of the misses of a guess.
USELESS = 0.5
# In deviations of a numeric target: a copy may have been rounded.
ROUNDING = 1e-3


def detect_leak(
    table: Representation,
    labeled: np.ndarray,
    targets: Targets,
    picked: np.ndarray,
    drawn: np.ndarray,
    cleared: Collection[str] = (),
) -> PossibleLeak | None:
    """The column that gives away the ``picked`` labels, unless the ``drawn`` ones bear it out.

    Both are masks over the rows at ``labeled``, whose labels are ``targets``. The columns named in
    ``cleared`` are not looked at.
    """
    columns = table.encoder.columns
    looked_at = [i for i, column in enumerate(columns) if column.name not in cleared]
    others = table.pool_positions[~np.isin(table.pool_positions, labeled)][:OTHER_ROWS]
    sample = np.flatnonzero(picked)[independent_sample(targets.groups[picked], table.seed)]
    y = targets.y[sample]
    if not looked_at or not len(others) or len(y) < LEAST_LABELS or not np.ptp(y):
        return None
    cells = table.rows[np.ix_(labeled[sample], looked_at)]
    found = _linear_copy(cells, y) if targets.regression else _most_telling(cells, y)
    if found is None:
        return None
    column, values = looked_at[found], cells[:, found]
    read = _implied_numbers if targets.regression else _implied_classes
    implied = read(values, y, table.rows[others, column])
    exact = targets.regression or _is_recoding(values, y, len(looked_at))
    # A change of class along the column is a miss of the nearest neighbor, held out.
    own = 0 if exact else int(_changes(y, np.argsort(values, kind="stable")))
    errors = read(values, y, table.rows[labeled[drawn], column]) - targets.y[drawn]
    count, misses = len(errors), int((~(np.abs(errors) <= ROUNDING)).sum())
    by_luck = _agreement(targets.y[drawn], implied) if count else 1.0
    worse = hypergeom.sf(misses - 1, len(y) + count, own + misses, count)
    useless = misses > USELESS * count * (1 - by_luck)
    if (exact and worse < CHANCE) or (useless and worse < INEXACT_CHANCE):
        return PossibleLeak(columns[column].name, confirmed=useless)
    if count >= MIN_HELD_OUT and binom.sf(count - misses - 1, count, by_luck) < CHANCE:
        return None
    suspect = exact or _loses_relation(table, column, labeled[sample], y, others, implied)
    return PossibleLeak(columns[column].name, confirmed=False) if suspect else None


def _most_telling(cells: np.ndarray, y: np.ndarray) -> int | None:
    """The column along which the classes change least often, if that is seldom (a runs test)."""
    order = np.argsort(cells, axis=0, kind="stable")
    changes = _changes(y, order) - (len(np.unique(y)) - 1)
    ordered = np.nan_to_num(np.take_along_axis(cells, order, axis=0), nan=np.inf)
    # Of columns that part the classes equally well, that with the fewest values is most like them.
    best = int(np.lexsort(((ordered[1:] != ordered[:-1]).sum(axis=0), changes))[0])
    by_chance = len(y) * (1 - _agreement(y, y)) - (len(np.unique(y)) - 1)
    return best if changes[best] < FEW_CHANGES * by_chance else None


def _changes(y: np.ndarray, order: np.ndarray) -> np.ndarray:
    """How often the class changes along each column of ``order``."""
    return (np.diff(y[order], axis=0) != 0).sum(axis=0)


def _linear_copy(cells: np.ndarray, y: np.ndarray) -> int | None:
    """A column that is the numbers ``y``, in whatever units."""
    with np.errstate(all="ignore"):  # columns that are constant, huge or have gaps give NaN
        z = (cells - cells.mean(axis=0)) / cells.std(axis=0)
        fitted = y.mean() + z * np.mean(z * y[:, None], axis=0)
        copies = np.flatnonzero(np.abs(fitted - y[:, None]).max(axis=0) <= ROUNDING)
    return int(copies[0]) if len(copies) else None


def _is_recoding(values: np.ndarray, y: np.ndarray, n_columns: int) -> bool:
    """Whether values and classes match one to one, as none of so many columns would by chance."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    counts = np.unique(y, return_counts=True)[1]
    log_chance = gammaln(len(counts) + 1) + gammaln(counts + 1).sum() - gammaln(len(y) + 1)
    return bool((codes == pd.factorize(y)[0]).all()) and log_chance < math.log(CHANCE / n_columns)


def _implied_classes(values: np.ndarray, y: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """The commonest class at the nearest of ``values`` to each one asked. Missing is a value."""
    far = np.finfo(np.float64).max / 2
    levels, codes = np.unique(np.nan_to_num(values, nan=far), return_inverse=True)
    counts = np.zeros((len(levels), y.max() + 1))
    np.add.at(counts, (codes, y), 1)
    nearest = np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, np.nan_to_num(asked, nan=far))
    return counts.argmax(axis=1)[nearest]


def _implied_numbers(values: np.ndarray, y: np.ndarray, asked: np.ndarray) -> np.ndarray:
    centered = values - values.mean()
    return y.mean() + (asked - values.mean()) * (centered @ y) / (centered @ centered)


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The chance that a value of the one is also that of the other, if they are unrelated."""
    return float(np.mean(np.abs(first[:OTHER_ROWS, None] - second) <= ROUNDING))


def _loses_relation(
    table: Representation,
    column: int,
    labeled: np.ndarray,
    y: np.ndarray,
    others: np.ndarray,
    implied: np.ndarray,
) -> bool:
    """Whether the other columns predict the classes ``y``, but not those ``implied`` elsewhere."""
    geometry, classes = table.geometry, np.unique(y)
    kept = geometry.inputs.sources.numpy() != column
    if len(others) < MIN_UNLABELED or not kept.any():
        return False
    members = (y[:, None] == classes).astype(np.float64)
    held, rest = probe_scores(
        geometry.scaled(labeled)[:, kept], members, geometry.scaled(others)[:, kept]
    )
    here, there = _correlation(held, members), _correlation(rest, implied[:, None] == classes)
    error = math.sqrt(1 / (len(y) - 3) + 1 / (len(others) - 3))  # of Fisher's z
    fall = math.atanh(here) - math.atanh(max(there, 0))
    return fall > LEAST_FALL * error and there < MOST_LEFT / math.sqrt(len(others))


def _correlation(scores: np.ndarray, members: np.ndarray) -> float:
    """Over all classes at once, and just short of 1 at most."""
    scores, members = scores - scores.mean(axis=0), members - members.mean(axis=0)
    return float(
        np.sum(scores * members) / (np.linalg.norm(scores) * np.linalg.norm(members) + 1e-6)
    )
