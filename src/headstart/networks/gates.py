"""Thresholds that are compared exactly, and trained through sigmoids on their column's ranks."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from headstart.networks.layer import Layer

# Points of the map from values to ranks. A threshold moves smoothly between them.
KNOTS = 128
# The map reaches this far past ranks 0 and 1, so that a threshold can lie beyond every row.
OVERHANG = 0.1
# At this slope a gate opens over a few percent of the rows.
SLOPE = 100.0
ALL = slice(None)
LARGEST = float(np.finfo(np.float64).max)


class Gates(Layer):
    """How far each row lies above each threshold, as ``slope`` times a difference in rank.

    On ranks one slope and one learning rate suit every column, whatever its units and outliers.

    Parameters
    ----------
    column, threshold : (gates,) as constructed, in the table's units.
    origin, shift : (gates,) the threshold's rank, and how far training has moved it.
    knots, ranks : (columns, k) each column's rising piecewise-linear map from values to ranks.
    """

    column: Tensor
    threshold: Tensor
    origin: Tensor
    knots: Tensor
    ranks: Tensor

    def __init__(
        self,
        column: Tensor,
        threshold: Tensor,
        origin: Tensor,
        shift: Tensor,
        knots: Tensor,
        ranks: Tensor,
        slope: float,
    ) -> None:
        super().__init__()
        self.keep(column=column, threshold=threshold, origin=origin, knots=knots, ranks=ranks)
        self.shift = nn.Parameter(shift)
        self.slope = slope

    @classmethod
    def at(cls, column: Any, threshold: Any, maps: np.ndarray, slope: float = SLOPE) -> "Gates":
        """Unmoved gates. ``maps`` comes from :func:`rank_maps`."""
        column = np.array(column, dtype=np.int64)
        threshold = np.clip(np.array(threshold, dtype=np.float64), -LARGEST, LARGEST)
        origin, shift = np.zeros((2, len(column)), dtype=np.float32)
        for source, gates in pd.Series(column).groupby(column).indices.items():
            origin[gates] = np.interp(threshold[gates], *maps[:, source])
        arrays = (column, threshold, origin, shift, *maps)
        column_, threshold_, origin_, shift_, knots, ranks = map(torch.tensor, arrays)
        return cls(column_, threshold_, origin_, shift_, knots, ranks, slope)

    def anneal(self, slope: float) -> None:
        self.slope = slope

    def forward(self, x: Tensor) -> Tensor:
        """Margins of shape (rows, gates). A missing value has an arbitrary finite one."""
        used, which = self.column.unique(return_inverse=True)
        ranks = self.rank(x, used).T.index_select(0, which)
        return (self.slope * (ranks - (self.origin + self.shift)[:, None])).T

    def rank(self, x: Tensor, columns: Tensor | slice = ALL) -> Tensor:
        """Those columns of the raw rows as float32 ranks."""
        x = x[:, : len(self.knots)]  # trees on the ordinary columns have no maps for vectors
        values, knots, ranks = x.T[columns].contiguous(), self.knots[columns], self.ranks[columns]
        above = torch.searchsorted(knots, values).clamp(1, knots.shape[1] - 1)
        left, right = knots.gather(1, above - 1), knots.gather(1, above)
        along = ((values - left) / (right - left)).nan_to_num(0).clamp(0, 1)
        low, high = ranks.gather(1, above - 1), ranks.gather(1, above)
        return torch.lerp(low, high, along).float().T

    @torch.no_grad()
    def cuts(self) -> Tensor:
        """The thresholds as they stand, in the table's units. An unmoved one is exact."""
        if not self.shift.any():
            return self.threshold
        # With two added for each column, the ranks of all columns make one rising list.
        offsets = 2 * torch.arange(len(self.ranks), device=self.ranks.device)
        ranks, knots = (self.ranks + offsets[:, None]).flatten(), self.knots.flatten()
        rank = (self.origin + self.shift).double().clamp(-OVERHANG / 2, 1 + OVERHANG / 2)
        rank += offsets[self.column]
        above = torch.searchsorted(ranks, rank)
        along = (rank - ranks[above - 1]) / (ranks[above] - ranks[above - 1])
        moved = torch.lerp(knots[above - 1], knots[above], along)
        # One that was beyond every row, and still is, has had nothing to learn from.
        ends = torch.stack([self.origin, self.origin + self.shift])
        beyond = (ends < 0).all(dim=0) | (ends > 1).all(dim=0)
        return torch.where((self.shift == 0) | beyond, self.threshold, moved)

    def extra_repr(self) -> str:
        return f"{len(self.column)} thresholds"


def rank_maps(rows: np.ndarray) -> np.ndarray:
    """Knots and their ranks for each column of ``rows``, of shape (2, columns, ``KNOTS`` + 2).

    Tied values share their middle rank. A column with fewer knots repeats its last.
    """
    maps = np.empty((2, rows.shape[1], KNOTS + 2))
    for column, values in enumerate(rows.T):
        ordered = np.sort(values[~np.isnan(values)])
        ordered = ordered if len(ordered) else np.zeros(1)
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, KNOTS).round().astype(int)])
        ranks = ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")
        least, most = float(knots[0]), float(knots[-1])
        reach = (most / 8 - least / 8) or abs(least) / 8 or 1
        maps[0, column], maps[1, column] = min(most + reach, LARGEST), 1 + OVERHANG
        maps[:, column, 0] = max(least - reach, -LARGEST), -OVERHANG
        maps[:, column, 1 : len(knots) + 1] = knots, ranks / (2 * len(ordered))
    return maps
