"""Fitting the first layer to a table."""

from collections.abc import Sequence

import numpy as np
import torch

from headstart.networks.inputs import Inputs, VectorInputs
from headstart.networks.layer import as_float32, run

SCALINGS = ("robust", "standard", "minmax")
# A column's rarer levels share one feature, which bounds the first layer's width.
MAX_LEVELS = 64
# With very many categorical columns each gets fewer, so that together they have about so many.
MAX_ONE_HOT = 6000
# Points of the map from values to ranks.
KNOTS = 48


def fit_inputs(rows: np.ndarray, levels: Sequence[int], scaling: str = "robust") -> Inputs:
    """The first layer for ``rows``, given each column's count of categories (0 for a number).

    ``"robust"`` mixes ranks with softly clipped z-scores, ``"standard"`` is the plain z-score,
    and both center every feature. ``"minmax"`` maps numbers to [0, 1].
    """
    numbers = [i for i, count in enumerate(levels) if not count]
    center, scale = np.zeros(len(numbers)), np.ones(len(numbers))
    knots, ranks = np.zeros((2, len(numbers), KNOTS if scaling == "robust" else 0))
    for i, column in enumerate(numbers):
        values = np.sort(rows[:, column])  # NaN sorts last
        present = values[: np.count_nonzero(~np.isnan(values))]
        if len(present):
            center[i], scale[i] = _median_and_deviation(present, len(values))
            if scaling == "robust":
                knots[i], ranks[i] = _rank_map((present - center[i]) / scale[i])
    most = min(MAX_LEVELS, max(3, MAX_ONE_HOT // max(1, len(levels) - len(numbers))))
    hot = [(column, *codes) for column, count in enumerate(levels) for codes in _hot(count, most)]
    columns, low, high = torch.tensor(hot, dtype=torch.int64).reshape(-1, 3).T
    missing = np.isnan(rows)
    few_levels = np.array(levels) < MAX_LEVELS
    flags = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0) & few_levels)
    width = len(numbers) + len(hot) + len(flags)
    inputs = Inputs(
        torch.tensor(numbers, dtype=torch.int64),
        torch.from_numpy(center),
        torch.from_numpy(scale),
        torch.from_numpy(knots),
        torch.from_numpy(ranks),
        columns,
        low.double(),
        high.double(),
        torch.from_numpy(flags),
        as_float32(np.ones(width)),
        as_float32(np.zeros(width)),
    )
    features = run(inputs, rows)
    least, span = features.amin(dim=0), features.amax(dim=0) - features.amin(dim=0)
    inputs.gain = (span > 0).float()  # nothing is known about a constant's other values
    if scaling == "minmax":
        inputs.gain = torch.where(span > 0, 1 / span, 0)
    inputs.shift = -inputs.gain * (least if scaling == "minmax" else features.mean(dim=0))
    return inputs


def with_vectors(
    inputs: Inputs,
    rows: np.ndarray,
    spans: Sequence[slice],
    gains: Sequence[float],
    owners: np.ndarray,
) -> VectorInputs:
    """``inputs`` and these blocks of ``rows``, each times its gain.

    ``owners`` are the cells' columns. A column that is sometimes missing gets a flag, which reads
    the first cell of its first block.
    """
    vectors = np.concatenate([np.arange(span.start, span.stop) for span in spans])
    first = vectors[np.unique(owners[vectors], return_index=True)[1]]
    missing = np.isnan(rows[:, first]).mean(axis=0)
    flags, missing = first[missing > 0], missing[missing > 0]
    gain = np.repeat(gains, [span.stop - span.start for span in spans])
    return VectorInputs(
        *(inputs.numbers, inputs.center, inputs.scale, inputs.knots, inputs.ranks),
        *(inputs.levels, inputs.low, inputs.high),
        flags=torch.from_numpy(np.r_[inputs.flags, flags]),
        gain=as_float32(np.r_[inputs.gain, np.ones(len(flags)), gain]),
        shift=as_float32(np.r_[inputs.shift, -missing, np.zeros(len(vectors))]),
        vectors=torch.from_numpy(vectors),
        owners=torch.from_numpy(owners[np.r_[inputs.sources, flags, vectors]]),
    )


def selecting(cells: np.ndarray) -> Inputs:
    """A first layer that passes these cells on as they are, with 0 for a missing one."""
    ones, none = torch.ones(len(cells), dtype=torch.float64), torch.zeros(0, dtype=torch.int64)
    knots = torch.zeros(len(cells), 0, dtype=torch.float64)
    numbers = torch.from_numpy(cells), 0 * ones, ones, knots, knots.clone()
    return Inputs(
        *numbers, none, none.double(), none.double(), none, ones.float(), 0 * ones.float()
    )


def one_hot(cell: int, codes: int) -> Inputs:
    """A first layer with a feature for each code of this cell. A missing value has none."""
    layer = selecting(np.zeros(0, dtype=np.int64))
    layer.levels = torch.full((codes,), cell)
    layer.low, layer.high = torch.arange(codes).double(), torch.arange(codes).double()
    layer.gain, layer.shift = as_float32(np.ones(codes)), as_float32(np.zeros(codes))
    return layer


def _hot(count: int, most: int) -> list[tuple[int, int]]:
    """The lowest and the highest code of each one-hot feature of a column of ``count`` levels.

    From ``MAX_LEVELS`` on, the last feature marks the common levels and not the rare ones, and
    the column has no flag. A rare level then acts as a missing one, and no file needs its name.
    """
    own = [(code, code) for code in range(min(count, most - 1))]
    if count < most:
        return own
    return [*own, (most - 1, count) if count < MAX_LEVELS else (0, most - 2)]


def _median_and_deviation(ordered: np.ndarray, count: int) -> tuple[float, float]:
    """Of a column of ``count`` cells, whose missing ones are filled with the median."""
    median = ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2
    reach = max(ordered[-1] - median, median - ordered[0])
    if reach == 0:
        return median, 1.0
    unit = (ordered - median) / reach  # squares of values near 1e300 would overflow
    return median, reach * np.sqrt(unit @ unit / count - (unit.sum() / count) ** 2)


def _rank_map(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles and their standardized ranks. Tied values share their middle rank."""
    knots = ordered[np.linspace(0, len(ordered) - 1, KNOTS).round().astype(int)]
    ranks = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")) / 2
    return knots, (ranks - ranks.mean()) / (ranks.std() or 1)
