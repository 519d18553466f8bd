"""Predictions for labeled rows that are made without their labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

# Once so many rows have been held out, further folds would cost more than they tell.
ENOUGH_HELD_OUT = 1000
# With fewer held-out rows an interval spans nearly everything.
MIN_HELD_OUT = 5
# Fewer unlabeled rows say too little about the rows that a model will meet.
MIN_UNLABELED = 50


@dataclass(frozen=True)
class HeldOut:
    """Predictions for the labeled rows, each made without that row's label.

    ``predictions`` (n, outputs) are probabilities or values, NaN for rows never held out.
    ``members`` are the weights of a committee's members. ``shares`` (classes,) are the classes'
    estimated shares of the unlabeled rows, where the labeled rows do not show them.
    """

    predictions: np.ndarray
    members: dict[str, float] = field(default_factory=dict)
    shares: np.ndarray | None = None


def cross_validate(
    predict: Callable[[np.ndarray], np.ndarray],
    folds: Iterable[np.ndarray],
    shape: tuple[int, ...],
    enough: float = ENOUGH_HELD_OUT,
) -> np.ndarray:
    """Collect ``predict(mask of held-out rows)``, fold by fold, until ``enough`` rows have one.

    The result has this ``shape``, whose first axis is the labeled rows. Those that were never
    held out get NaN.
    """
    predictions, count = np.full(shape, np.nan), 0
    for held in folds:
        predictions[held] = predict(held)
        count += int(held.sum())
        if count >= enough:
            break
    return predictions
