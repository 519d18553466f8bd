"""The plain method: a uniform audit of fixed size, with the Clopper-Pearson bound."""

import numpy as np
from scipy.stats import beta

CONFIDENCE = 0.9


def plain_cut(wrong: np.ndarray, audited: np.ndarray, allowed: int) -> int:
    """How many of the unlabeled rows, which are ordered surest first, lie above the cut.

    ``wrong`` marks the model's mistakes, of which only those at the positions ``audited`` are
    looked at. ``allowed`` is the number of mistakes that the finished file may hold.
    """
    mistakes, n = np.sort(audited[wrong[audited]]), len(audited)
    found = np.arange(len(mistakes) + 1)
    bounds = np.where(found < n, beta.ppf(CONFIDENCE, found + 1, (n - found).clip(1)), 1)
    passing = int(np.sum(bounds * len(wrong) <= allowed))
    return int(np.r_[0, mistakes, len(wrong)][passing])


def plain_accepted(wrong: np.ndarray, audited: np.ndarray, allowed: int) -> np.ndarray:
    """A mask over those rows. Audited rows have a label, so they are not among the accepted."""
    accepted = np.arange(len(wrong)) < max(plain_cut(wrong, audited, allowed), allowed)
    accepted[audited] = False
    return accepted
