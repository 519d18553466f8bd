"""Rows whose cells do not go together, by the Mahalanobis distance of probabilistic PCA."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headstart.encoding import Column
from headstart.networks.float64 import run_in_float64
from headstart.networks.inputs import Inputs
from headstart.networks.layer import ROWS_AT_ONCE
from headstart.networks.scaling import fit_inputs
from headstart.representation.axes import leading_axes

# Fewer rows cannot both give the axes and show how far from them an ordinary row lies.
MIN_ROWS = 100
# More rows would hardly move the limit.
MAX_ROWS = 4000
# Of a wider table only so many columns are taken, evenly spaced, which bounds the cost.
MAX_COLUMNS = 300
MAX_AXES = 32
# Far fewer axes than rows, so that the axes are a summary and no row can be rebuilt from them.
ROWS_PER_AXIS = 5
# Added to every variance, so that rounding alone does not break an exact relation of two columns.
NOISE = 0.01
# The limit is so many times the squared distance that this share of held-out rows stay within.
MARGIN, QUANTILE = 1.5, 0.998
# With only so many held-out rows the margin is twice that, as their furthest is not far out.
FEW_HELD_OUT = 30


@dataclass(frozen=True, eq=False)
class Combinations:
    """The features' covariance is ``variances`` along ``axes`` and ``rest`` in other directions.

    Attributes
    ----------
    columns : (c,) the positions of the columns that ``inputs`` reads.
    axes, variances : (features, axes) and (axes,).
    limit : the squared distance beyond which a row is unusual.
    """

    columns: np.ndarray
    inputs: Inputs
    axes: np.ndarray
    variances: np.ndarray
    rest: float
    limit: float

    @classmethod
    def fit(cls, rows: np.ndarray, columns: Sequence[Column]) -> "Combinations | None":
        """From the columns' own cells of ``rows`` in random order. None if there are too few.

        NaN throughout leaves a column out. Half of the rows are held out to set the limit.
        """
        rows = rows[:MAX_ROWS]
        used = np.flatnonzero(~np.isnan(rows).all(axis=0))
        if len(rows) < MIN_ROWS or len(used) < 2:
            return None
        used = used[:: -(-len(used) // MAX_COLUMNS)]
        inputs = fit_inputs(rows[:, used], [len(columns[i].categories) for i in used.tolist()])
        fitted, held = np.array_split(run_in_float64(inputs, rows[:, used]).numpy(), 2)
        axes, variances = leading_axes(fitted, min(MAX_AXES, len(fitted) // ROWS_PER_AXIS))
        residuals = held - held @ axes @ axes.T
        rest = np.square(residuals).sum(axis=1).mean() / max(len(axes) - len(variances), 1) + NOISE
        variances = np.square(held @ axes).mean(axis=0) + NOISE
        distances = (held * _times_precision(held, axes, variances, rest)).sum(axis=1)
        limit = MARGIN * (1 + FEW_HELD_OUT / len(held)) * np.quantile(distances, QUANTILE)
        return cls(used, inputs, axes, variances, float(rest), float(limit)) if limit > 0 else None

    def unusual(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A mask over encoded rows, and for each row the column that fits the others least.

        That is the one with the feature whose change alone would shorten the distance most.
        """
        beyond, blamed = np.zeros(len(rows), bool), np.zeros(len(rows), np.int64)
        squares = np.square(self.axes)
        diagonal = squares @ (1 / self.variances) + (1 - squares.sum(axis=1)) / self.rest
        sources = self.columns[self.inputs.sources.numpy()]
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            features = run_in_float64(self.inputs, rows[part, self.columns]).numpy()
            gradients = _times_precision(features, self.axes, self.variances, self.rest)
            beyond[part] = (features * gradients).sum(axis=1) > self.limit
            blamed[part] = sources[(np.square(gradients) / diagonal).argmax(axis=1)]
        return beyond, blamed


def _times_precision(
    features: np.ndarray, axes: np.ndarray, variances: np.ndarray, rest: float
) -> np.ndarray:
    return features / rest + (features @ axes * (1 / variances - 1 / rest)) @ axes.T
