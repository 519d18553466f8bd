"""A table's columns as a kernel compares them, and how likely each is to matter to a target."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from headstart.networks.inputs import Inputs

# Rows that are enough to measure correlations, and the commonest levels that stand for a category.
SAMPLE_ROWS, LEVELS = 1000, 8
# A column's prior weight is proportional to its impurity to this power, and to its mean
# correlation with the others plus this floor. Both were fitted on the development tables.
IMPURITY_POWER, CORRELATION_FLOOR = 0.5, 0.01
# Where a number is missing gets a column of its own if that flag varies at least this much.
LEAST_FLAG_DEVIATION = 0.1


class KernelColumns:
    """The columns that vary: first the numbers, then the categories and the flags for missing.

    Parameters
    ----------
    rows, inputs : the encoded table and its first layer.
    scaled : gives that layer's features for the rows at some positions.
    landmarks : positions of a sample in random order.

    Attributes
    ----------
    n_numbers : how many of the columns are numbers.
    log_prior : (columns,) up to a constant. A target tends to depend on the columns that other
        columns depend on, and seldom on one that is nearly constant.
    """

    def __init__(
        self,
        rows: np.ndarray,
        inputs: Inputs,
        scaled: Callable[[np.ndarray], np.ndarray],
        landmarks: np.ndarray,
    ) -> None:
        self._rows, self._scaled = rows, scaled
        sample, numbers = landmarks[:SAMPLE_ROWS], inputs.numbers.numpy()
        deviations = scaled(sample)[:, : len(numbers)].std(axis=0)
        self._numbers = np.flatnonzero(deviations > 1e-6)
        self._deviations, self.n_numbers = deviations[self._numbers], len(self._numbers)
        categories = np.unique(inputs.levels.numpy())
        codes = np.nan_to_num(rows[sample][:, categories], nan=-1)
        self._categories = categories[np.ptp(codes, axis=0) > 0]
        missing = np.isnan(rows[sample])
        flagged = numbers[missing[:, numbers].std(axis=0) > LEAST_FLAG_DEVIATION]
        # Numbers that are missing together share one flag.
        self._flags = list({missing[:, i].tobytes(): i for i in flagged}.values())
        self.log_prior = _log_prior(self.values(sample), self.n_numbers)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """(rows, columns) float32: numbers of unit variance, then codes."""
        rows = self._rows[positions]
        parts = [
            self._scaled(positions)[:, self._numbers] / self._deviations,
            np.nan_to_num(rows[:, self._categories], nan=-1),
            np.isnan(rows[:, self._flags]),
        ]
        return np.hstack(parts, dtype=np.float32)


def _log_prior(values: np.ndarray, n_numbers: int) -> np.ndarray:
    if values.shape[1] < 2:
        return np.zeros(values.shape[1], np.float32)
    blocks, impurities = [], []
    for i, column in enumerate(values.T):
        codes = pd.factorize(column)[0]
        shares = np.bincount(codes) / len(codes)
        impurities.append(1 - shares @ shares)
        commonest = np.argsort(-shares, kind="stable")[:LEVELS]
        blocks.append(column[:, None] if i < n_numbers else codes[:, None] == commonest)
    correlations = _correlations(blocks)
    others = (correlations.sum(axis=1) - 1) / (len(blocks) - 1)
    log_prior = IMPURITY_POWER * np.log(impurities) + np.log(others + CORRELATION_FLOOR)
    return log_prior.astype(np.float32)


def _correlations(blocks: list[np.ndarray]) -> np.ndarray:
    """Between blocks of features (rows, width): the root of Escoufier's RV coefficient.

    For single features that is the absolute value of Pearson's correlation.
    """
    features = np.hstack(blocks, dtype=np.float32)
    features -= features.mean(axis=0)
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
    squares = np.add.reduceat(np.add.reduceat((features.T @ features) ** 2, starts), starts, axis=1)
    lengths = np.sqrt(squares.diagonal())
    return np.sqrt(squares / lengths / lengths[:, None])
