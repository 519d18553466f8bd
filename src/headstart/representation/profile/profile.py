"""What the cells of the training rows were like, column by column."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from headstart.encoding import Encoder
from headstart.encoding.columns import distinct_cells
from headstart.encoding.vectors.ngrams import NGrams
from headstart.networks.inputs import Inputs
from headstart.networks.layer import Layer
from headstart.networks.scaling import MAX_LEVELS
from headstart.representation.profile import ranges
from headstart.representation.profile.combinations import Combinations
from headstart.representation.profile.ranges import Bounds
from headstart.representation.profile.vocabulary import unknown_shares
from headstart.representation.representation import Representation

# The share of ordinary rows that each kind of check may flag, over all columns together.
FALSE_ALARMS = 0.002
# In fewer rows, never having met a blank or a category is too little to call one row unfamiliar.
RARE_ROWS = 100
# Training texts that are enough to show the usual rate of unknown n-grams.
TEXT_ROWS = 2000
# A text's fence is so far beyond nearly all of the training texts' rates.
TEXT_MARGIN = 0.1
# The fences of a column of which only the deviation is known. Chebyshev's bound is then 0.25%.
DEVIATIONS = 20


class Reason(IntEnum):
    """Why a cell is unusual. The first that holds is the one given. The order is part of the model
    file's format.
    """

    BLANK = 0
    NEW = 1
    """A category that the training rows lack, or one past their ``MAX_LEVELS`` most common."""
    HIGH = 2
    """For text, its rate of unknown n-grams."""
    LOW = 3
    SMALL = 4
    ZERO = 5
    COMBINATION = 6


@dataclass(frozen=True, eq=False)
class Profile:
    """Summaries of the training rows, labeled or not. It holds none of them.

    A cell is *outlying* if it alone makes its row unfamiliar. It is *uncommon* if few training
    cells were like it, which says something only where a table has many such cells.

    Attributes
    ----------
    rows : how many rows it rests on.
    fences, tails : (3, columns) the :class:`Bounds` of outlying and of uncommon values.
    shares : (reasons, columns) the share of uncommon cells to expect, or 1 where any may occur.
    rare : (reasons, columns) marks the uncommon cells that are outlying too.
    """

    rows: int
    fences: np.ndarray
    tails: np.ndarray
    shares: np.ndarray
    rare: np.ndarray
    combinations: Combinations | None

    @classmethod
    def fit(cls, table: Representation) -> "Profile":
        encoder, rows = table.encoder, table.pool
        columns, values = encoder.columns, _numbers(encoder, rows)
        fences, tails = _unbounded(len(columns)), _unbounded(len(columns))
        shares = np.ones((len(Reason), len(columns)))
        shares[Reason.BLANK] = np.isnan(rows[:, _filled_cells(encoder)]).mean(axis=0)
        combined = np.full(values.shape, np.nan)
        chance = FALSE_ALARMS / max(sum(column.kind == "number" for column in columns), 1)
        for i, column in enumerate(columns):
            present, date = values[~np.isnan(values[:, i]), i], column.kind == "date"
            if column.kind in ("number", "date"):
                with np.errstate(over="ignore", invalid="ignore"):
                    fences[:, i] = ranges.fences(present, chance, date=date)
                    tails[:, i] = ranges.tails(present, date=date)
                    codes = ranges.are_codes(present)
                outside = _outside(values[:, [i]], tails[:, [i]], zeros=False)
                for reason, mask in outside.items():
                    shares[reason, i] = mask.mean()
                # Dates and years have no tails, and later ones would seem to break every relation.
                if np.isfinite(tails[0, i]):
                    combined[:, i] = rows[:, i]
                    shares[Reason.ZERO, i] = 1 if codes else np.mean(values[:, i] == 0)
            elif column.kind == "category":
                combined[:, i] = rows[:, i]
                shares[Reason.NEW, i] = _new_share(table.rows[:, i])
            elif len(rates := _training_rates(encoder, i, rows[:TEXT_ROWS, i])):
                high, highest = np.quantile(rates, [1 - ranges.TAIL, 1 - FALSE_ALARMS])
                fences[:, i], tails[:, i] = Bounds(high=highest + TEXT_MARGIN), Bounds(high=high)
                shares[Reason.HIGH, i] = ranges.TAIL * (1 - shares[Reason.BLANK, i])
        rare = np.zeros(shares.shape, bool)
        for reason in (Reason.BLANK, Reason.NEW) if len(rows) >= RARE_ROWS else ():
            rare[reason] = _rarest(shares[reason])
        return cls(len(rows), fences, tails, shares, rare, Combinations.fit(combined, columns))

    @classmethod
    def of_network(cls, encoder: Encoder, network: Layer) -> "Profile | None":
        """Fences alone, from the quantiles or deviations by which a network scales its numbers."""
        count = len(encoder.columns)
        fences, shares = _unbounded(count), np.ones((len(Reason), count))
        layers = [layer for layer in network.modules() if isinstance(layer, Inputs)]
        # Those with quantiles come last, so that their fences are the ones that stay.
        for layer in sorted(layers, key=lambda layer: bool(layer.knots.numel())):
            parts = (x.tolist() for x in (layer.numbers, layer.center, layer.scale, layer.knots))
            for i, center, scale, knots in zip(*parts, strict=True):
                if i < count and encoder.columns[i].kind == "number":
                    with np.errstate(over="ignore", invalid="ignore"):
                        fences[:, i] = _fences_of_scaling(center, scale, np.array(knots))
        if not np.isfinite(fences[:2]).any():
            return None
        return cls(0, fences, _unbounded(count), shares, np.zeros(shares.shape, bool), None)

    def inspect(
        self, encoder: Encoder, table: pd.DataFrame, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Masks (reasons, rows, columns) of the outlying and of the uncommon cells of ``table``,
        whose encoding is ``rows``. A row's masks do not depend on the other rows.
        """
        values = _numbers(encoder, rows)
        uncommon = np.zeros((len(Reason), *values.shape), bool)
        uncommon[Reason.BLANK], uncommon[Reason.ZERO] = table.isna().to_numpy(), values == 0
        for i, column in enumerate(encoder.columns):
            if column.kind == "category":
                common = rows[:, i] < MAX_LEVELS
                uncommon[Reason.NEW, :, i] = ~(common | uncommon[Reason.BLANK, :, i])
            elif column.has_vectors:
                codes, texts = distinct_cells(column.read(table.iloc[:, i]))
                uncommon[Reason.BLANK, :, i] = codes < 0
                if (ngrams := _ngrams(encoder, i)) and np.isfinite(self.fences[1, i]):
                    values[:, i] = np.append(unknown_shares(ngrams, texts), np.nan)[codes]
        outlying = uncommon & self.rare[:, None]
        for reason, mask in _outside(values, self.fences, zeros=True).items():
            outlying[reason] = mask
        for reason, mask in _outside(values, self.tails, zeros=False).items():
            uncommon[reason] = mask
        if self.combinations:
            unusual, blamed = self.combinations.unusual(rows)
            found = np.flatnonzero(unusual & ~outlying.any(axis=(0, 2)))
            outlying[Reason.COMBINATION, found, blamed[found]] = True
        return outlying, uncommon


def _unbounded(columns: int) -> np.ndarray:
    return np.repeat(np.array(Bounds())[:, None], columns, axis=1)


def _numbers(encoder: Encoder, rows: np.ndarray) -> np.ndarray:
    """(rows, columns) with NaN in the columns that hold neither numbers nor dates."""
    numeric = [column.kind in ("number", "date") for column in encoder.columns]
    return np.where(numeric, rows[:, : len(numeric)], np.nan)


def _outside(values: np.ndarray, bounds: np.ndarray, *, zeros: bool) -> dict[Reason, np.ndarray]:
    """Without ``zeros``, a 0 is never outside."""
    (low, high, small), nonzero = bounds, values != 0
    return {
        Reason.HIGH: (values > high) & (nonzero | zeros),
        Reason.LOW: (values < low) & (nonzero | zeros),
        Reason.SMALL: (np.abs(values) < small) & nonzero,
    }


def _filled_cells(encoder: Encoder) -> np.ndarray:
    """For each column, a cell of an encoded row that is NaN where the column is blank."""
    cells = np.arange(len(encoder.columns))
    for block, span in zip(encoder.blocks, encoder.spans, strict=True):
        cells[block.column] = span.start
    return cells


def _new_share(codes: np.ndarray) -> float:
    """Good and Turing's estimate for new categories, plus the share of the less common ones.

    Categories met twice count beside those met once, which a small table may lack by chance.
    """
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
    return float((counts[:MAX_LEVELS] <= 2).sum() + counts[MAX_LEVELS:].sum()) / len(codes)


def _rarest(shares: np.ndarray) -> np.ndarray:
    """Marks as many of the smallest shares as stay within ``FALSE_ALARMS`` together."""
    order = np.argsort(shares, kind="stable")
    return (np.cumsum(shares[order]) <= FALSE_ALARMS)[np.argsort(order)]


def _ngrams(encoder: Encoder, column: int) -> NGrams | None:
    own = (block.vectorizer for block in encoder.blocks if block.column == column)
    return next((vectorizer for vectorizer in own if isinstance(vectorizer, NGrams)), None)


def _training_rates(encoder: Encoder, column: int, codes: np.ndarray) -> np.ndarray:
    """The rate of unknown n-grams in each of a column's texts, or none without n-grams."""
    if (ngrams := _ngrams(encoder, column)) is None:
        return np.zeros(0)
    written = [encoder.columns[column].categories[int(code)] for code in codes[~np.isnan(codes)]]
    positions, texts = distinct_cells(pd.Series(written, dtype=object))
    return unknown_shares(ngrams, texts, training=True)[positions[positions >= 0]]


def _fences_of_scaling(center: float, scale: float, knots: np.ndarray) -> Bounds:
    if len(knots):
        # Undoing the scaling leaves an error in the last digits, which would hide a 0 or a year.
        values = center + scale * knots
        whole = np.abs(values - values.round()) < 1e-9 * scale
        return ranges.fences(np.where(whole, values.round(), values), FALSE_ALARMS)
    return Bounds(center - DEVIATIONS * scale, center + DEVIATIONS * scale)
