"""Whether the labeled rows stand for the others.

Where labels fell at random, an unlabeled row is as near to a labeled one as a labeled row is to
the next. Labeling the same number of rows in each class keeps that true; labeling the top of a
sorted file, or missing a class, does not.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from headstart.evaluation.targets import Targets
from headstart.findings import Shift
from headstart.networks.inputs import Inputs
from headstart.networks.layer import run
from headstart.representation import Representation
from headstart.representation.distances import distances, nearest_distances

# The distances between so many labeled rows are held at once.
MAX_ROWS = 1500
# Fewer distinct rows say too little about what is usual.
MIN_ROWS = 8
# Times the gap that nine in ten labeled rows keep to the next. With random labels about 3% of rows
# lie further out; of a species of penguins that has no label, about two in three.
UNFAMILIAR_GAPS = 1.2
# How often an unlabeled row must be further out than a labeled one for the two to differ: 0.5 is
# chance, and below this an estimate is still of use.
LEAST_AUC = 0.75
# In standard errors. It is high because rows that are each other's nearest share their gap.
LEAST_EVIDENCE = 4.0
# How unlikely it must be that random labels miss so much of some column's range.
RANGE_CHANCE = 1e-3


@dataclass(frozen=True)
class NoveltyDetector:
    """Tells the rows that are unlike any labeled one. It holds no unlabeled rows."""

    inputs: Inputs
    known: np.ndarray
    limit: float

    @classmethod
    def fit(
        cls, table: Representation, labeled: np.ndarray, groups: np.ndarray, picked: np.ndarray
    ) -> "NoveltyDetector | None":
        """None where labels are too few to tell, or too many to compare every row with.

        Rows that were ``picked`` for being hard crowd together, so their gaps set no standard.
        """
        if len(labeled) > MAX_ROWS:
            return None
        known, gaps = _points_and_gaps(table, labeled, groups, ~picked)
        if len(gaps) < MIN_ROWS:
            gaps = _points_and_gaps(table, labeled, groups)[1]
        if len(gaps) < MIN_ROWS:
            return None
        return cls(table.inputs(), known, UNFAMILIAR_GAPS * float(np.quantile(gaps, 0.9)))

    def unfamiliar(self, rows: np.ndarray) -> np.ndarray:
        """A mask over encoded rows."""
        blocks = np.split(rows, range(MAX_ROWS, len(rows), MAX_ROWS))
        nearest = [nearest_distances(run(self.inputs, part).numpy(), self.known) for part in blocks]
        return np.concatenate(nearest) > self.limit


def detect_shift(
    table: Representation, labeled: np.ndarray, targets: Targets, unlabeled: np.ndarray
) -> Shift | None:
    """What sets the rows at ``labeled`` apart from the unlabeled ones, if anything does.

    ``targets`` are those of the labeled rows, and ``unlabeled`` are positions in random order.
    """
    chosen = np.random.default_rng(table.seed).permutation(len(labeled))[:MAX_ROWS]
    if min(len(chosen), len(unlabeled)) < MIN_ROWS:
        return None
    known, gaps = _points_and_gaps(table, labeled[chosen], targets.groups[chosen])
    if len(gaps) < MIN_ROWS:
        return None
    rest = table.geometry.scaled(unlabeled[:MAX_ROWS])
    outside = ((rest < known.min(axis=0)) | (rest > known.max(axis=0))).mean(axis=0)
    # The axes of text and pictures have no range that she could see, and typical rows span little.
    if vectors := sum(block.width for block in table.encoder.blocks):
        outside[-vectors:] = 0
    # She may have chosen how many of each class to label, so only one class is a sample.
    sample = len(chosen) if targets.regression else np.bincount(targets.y[chosen]).max()
    draws = int(min(len(gaps), len(rest), sample, len(np.unique(targets.groups[chosen]))))
    # The range of n random values holds a share s or less with a chance below n s^(n - 1).
    chance = len(outside) * draws * (1 - float(outside.max())) ** (draws - 1)
    if outside.max() > 0.5 and chance < RANGE_CHANCE:
        column = table.encoder.columns[int(table.geometry.inputs.sources[outside.argmax()])]
        return Shift(column.name, float(outside.max()))
    # The area under the ROC curve, from Mann and Whitney's rank sum.
    ranks = rankdata(np.concatenate([gaps, nearest_distances(rest, known)]))
    auc = (ranks[len(gaps) :].mean() - (len(rest) + 1) / 2) / len(gaps)
    error = math.sqrt((1 / len(gaps) + 1 / len(rest)) / 12)
    return Shift() if auc >= max(LEAST_AUC, 0.5 + LEAST_EVIDENCE * error) else None


def _points_and_gaps(
    table: Representation, positions: np.ndarray, groups: np.ndarray, of: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows as points, and how far each is from the nearest of another group.

    With the mask ``of``, only those rows' gaps.
    """
    points, distinct = np.unique(table.geometry.scaled(positions), axis=0, return_index=True)
    groups = groups[distinct]
    between = distances(points, points)
    between[groups[:, None] == groups] = np.inf
    gaps = between.min(axis=1, initial=np.inf)
    return points, gaps[np.isfinite(gaps) & (True if of is None else of[distinct])]
