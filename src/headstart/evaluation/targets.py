"""What is known of the labeled rows, apart from their cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, kw_only=True)
class Targets:
    """
    Attributes
    ----------
    y : (n,) positions in ``classes``, or standardized values where ``classes`` is None. Every
        class has a row, unless the start itself named it.
    weights : (n,) positive: the sample weights times ``class_weights`` (classes,).
    groups : (n,) rows with the same number are held out together.
    target_units : the mean and deviation that standardized a numeric target.
    tags : (n, classes) a mask, where a row has any number of classes. ``y`` is then all 0.
    """

    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    classes: np.ndarray | None
    class_weights: np.ndarray | None = None
    target_units: tuple[float, float] = (0.0, 1.0)
    tags: np.ndarray | None = None

    @property
    def regression(self) -> bool:
        return self.classes is None

    @property
    def n_outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @cached_property
    def outputs(self) -> np.ndarray:
        """What a model should give, of shape (n, outputs): the values, or the classes one-hot."""
        if self.regression:
            return self.y[:, None]
        if self.tags is not None:
            return self.tags.astype(np.float32)
        return (self.y[:, None] == np.arange(self.n_outputs)).astype(np.float32)

    @cached_property
    def relative_weights(self) -> np.ndarray:
        """The weights, with a mean of 1."""
        return self.weights / (self.weights.mean() if len(self.weights) else 1)

    @cached_property
    def alone_in_class(self) -> np.ndarray:
        """Marks the rows whose class has no other group. Held out, it would not be a class."""
        if self.regression:
            return np.zeros(len(self.y), dtype=bool)
        pairs = np.unique(np.column_stack([self.y, self.groups]), axis=0)
        return np.bincount(pairs[:, 0])[self.y] == 1


def fold_groups(hashes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """A number for each row, shared with its exact copies and with the rest of its group.

    Numbers below the count of rows are of copies alone, and the others hold one of ``groups``.
    """
    copies = pd.factorize(hashes)[0]
    if groups is None or not len(copies):
        return copies
    codes = pd.factorize(groups)[0]
    known = codes >= 0
    links = (np.ones(known.sum()), (copies[known], codes[known] + len(copies)))
    joined = connected_components(coo_array(links, shape=(2 * len(copies),) * 2))[1][copies]
    return joined + len(copies) * np.isin(joined, joined[known])
