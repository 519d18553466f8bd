"""Exact copies of labeled rows: when they may straddle folds, and how far their labels agree.

A model answers a copy of a labeled row from that row's label. Held-out rows must meet such copies
as often as the rows to predict do. More often flatters the model, and less often hides both what
it gains from a label that repeats and what it loses by memorizing one that is noise.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from headstart.evaluation.held_out import MIN_UNLABELED
from headstart.evaluation.targets import Targets

# Of rows drawn by chance, at most a third occur any one number of times above 1.
MADE_COPIES = 0.5
# The intraclass correlations that are tried, all equally likely beforehand.
CORRELATIONS = np.linspace(0.005, 0.995, 100)


def groups_like_unlabeled(
    targets: Targets, hashes: np.ndarray, unlabeled: np.ndarray
) -> np.ndarray:
    """The groups of :func:`fold_groups`, with some sets of copies split into single rows.

    ``hashes`` (n,) are those of the labeled rows, and ``unlabeled`` those of the others. The sets
    that recur most among the others are split first, and her own groups never are.
    """
    groups, count = targets.groups, len(targets.groups)
    names, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    mixed = groups[hashes != hashes[first][np.searchsorted(names, groups)]]
    sets = np.flatnonzero((sizes > 1) & (names < count) & ~np.isin(names, mixed))
    if len(sets):
        own = hashes[first[sets]]
        recurrences = pd.Series(unlabeled).value_counts().reindex(own, fill_value=0).to_numpy()
        sets = sets[np.lexsort((own, -recurrences))]
        wanted = count * _expected_copies(targets, hashes, unlabeled)
        split = sets[: np.abs(np.r_[0, sizes[sets].cumsum()] - wanted).argmin()]
        groups = np.where(np.isin(groups, names[split]), -1 - np.arange(count), groups)
    return pd.factorize(groups)[0]


def straddling(groups: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Marks the labeled rows that have a copy in another group."""
    _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
    return np.isin(copies, copies[groups != groups[first][copies]])


def intraclass_correlation(y: np.ndarray, hashes: np.ndarray) -> float:
    """1 where copies of a row share their class, and 0 where they agree only by chance.

    It is the posterior mean in a Dirichlet-multinomial model of each row's classes.
    """
    copies, shares = pd.factorize(hashes)[0], np.bincount(y) / len(y)
    pairs, counts = np.unique(np.column_stack([copies, y]), axis=0, return_counts=True)
    concentration = 1 / CORRELATIONS[:, None] - 1
    by_class = concentration * shares[pairs[:, 1]]
    likelihood = (gammaln(by_class + counts) - gammaln(by_class)).sum(axis=1)
    likelihood -= (gammaln(concentration + np.bincount(copies)) - gammaln(concentration)).sum(1)
    return float(softmax(likelihood) @ CORRELATIONS)


def _expected_copies(targets: Targets, hashes: np.ndarray, unlabeled: np.ndarray) -> float:
    """The share of the rows to predict that are copies of a labeled row."""
    if len(unlabeled) >= MIN_UNLABELED:
        return float(np.isin(unlabeled, hashes).mean())
    _, first, copies, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    if np.bincount(sizes)[2:].max(initial=0) > MADE_COPIES * len(sizes):
        return 0.0
    # Good and Turing's estimate, in the class that oversampling would have left alone.
    repeated = sizes[copies] > 1
    if not targets.regression:
        repeated = repeated[targets.y == np.bincount(targets.y[first]).argmax()]
    return float(repeated.mean())
