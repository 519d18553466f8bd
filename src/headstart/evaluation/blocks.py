"""Labels that lie in one stretch of a table, such as its top.

Whoever worked through that stretch may have changed its other cells too, which no cell shows. Only
rows drawn at random can tell whether the model does as well elsewhere.
"""

import numpy as np
from scipy.stats import mannwhitneyu

from headstart.evaluation.targets import Targets
from headstart.findings import LabeledBlock

# Fewer rows lie together by chance.
LEAST_ROWS = 8
# Labels are a block if fewer of the other rows than this lie among them, the outermost aside.
LEAST_AMONG, OUTERMOST = 0.25, 0.1
# A false alarm only widens the estimate, so little evidence is asked for.
CHANCE = 0.1


def detect_block(labeled: np.ndarray, rows: int) -> LabeledBlock | None:
    """``labeled`` are rising positions among so many rows."""
    if min(len(labeled), rows - len(labeled)) < LEAST_ROWS:
        return None
    spared = int(OUTERMOST * len(labeled))
    inner = labeled[spared : len(labeled) - spared]
    among = inner[-1] - inner[0] + 1 - len(inner)
    return LabeledBlock() if among < LEAST_AMONG * (rows - len(labeled)) else None


def held_out_losses(predictions: np.ndarray, targets: Targets) -> np.ndarray:
    """Each label's mistake or absolute error, and NaN where it was not held out."""
    if targets.regression:
        return np.abs(predictions[:, 0] - targets.y)
    return np.where(np.isnan(predictions[:, 0]), np.nan, predictions.argmax(axis=1) != targets.y)


def fares_worse(drawn: np.ndarray, block: np.ndarray) -> bool:
    """Whether the random rows' losses are larger than the block's, by a rank test."""
    drawn, block = drawn[~np.isnan(drawn)], block[~np.isnan(block)]
    if not len(drawn) or not len(block):
        return True
    return bool(mannwhitneyu(drawn, block, alternative="greater").pvalue < CHANCE)
