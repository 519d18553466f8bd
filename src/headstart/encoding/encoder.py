"""All columns of a table."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding.columns import Column, Kind, distinct_cells, infer_columns
from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.fitting import VectorOptions, fit_blocks
from headstart.encoding.vectors.imitation import fill_unread
from headstart.encoding.vectors.pictures import why_unread
from headstart.encoding.vectors.pieces import MAX_CHARACTERS
from headstart.encoding.vectors.sentences import SentenceEncoder, postponing
from headstart.errors import InputError, LongTexts, UnreadPictures
from headstart.networks.runtime import Runtime

# Rows whose vectors are copied together. All at once would hold a second copy of them.
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Encoder:
    """Turns a table into a matrix. Columns are taken by position; unnamed ones are x0, x1, ...

    A row has one cell for each column, then a flag for each of the columns' ``phrases``, then the
    cells of each of the ``blocks``. A missing value is NaN in all that its column owns.
    """

    columns: tuple[Column, ...]
    blocks: tuple[Block, ...] = ()

    @classmethod
    def fit(
        cls,
        table: pd.DataFrame,
        categorical: Sequence[Any] | None = None,
        options: VectorOptions | None = None,
        phrases: Iterable[tuple[str, str]] = (),
        runtime: Runtime | None = None,
    ) -> "Encoder":
        """``categorical`` adds columns to those held as text: names, positions or a mask.

        ``phrases`` are the pairs of a column's name and a text that rules look for in it.
        """
        names, options, phrases = column_names(table), options or VectorOptions(), set(phrases)
        find_text = is_auto(options.text_features)
        forced = forced_kinds(names, categorical, options.text_features, options.image_features)
        columns = tuple(
            replace(column, phrases=tuple(sorted(x for name, x in phrases if name == column.name)))
            for column in infer_columns(table.set_axis(names, axis=1), forced, find_text=find_text)
        )
        return cls(columns, fit_blocks(table, columns, options, runtime or Runtime()))

    @cached_property
    def owners(self) -> np.ndarray:
        """For each cell of an encoded row, the position of the column that it comes from."""
        own = range(len(self.columns))
        flags = [i for i, column in enumerate(self.columns) for _ in column.phrases]
        vectors = [block.column for block in self.blocks for _ in range(block.width)]
        return np.array([*own, *flags, *vectors], dtype=np.int64)

    @cached_property
    def spans(self) -> list[slice]:
        """The cells of each block."""
        starts = len(self.owners) - np.cumsum([block.width for block in self.blocks[::-1]])[::-1]
        pairs = zip(starts.tolist(), self.blocks, strict=True)
        return [slice(start, start + block.width) for start, block in pairs]

    def spans_of(self, position: int) -> dict[Block, slice]:
        """The blocks of the column at this position, each with its cells."""
        pairs = zip(self.blocks, self.spans, strict=True)
        return {block: span for block, span in pairs if block.column == position}

    @property
    def reads_text(self) -> bool:
        return any(self.columns[block.column].kind == "text" for block in self.blocks)

    def transform(self, table: pd.DataFrame, runtime: Runtime | None = None) -> np.ndarray:
        """A float64 matrix of shape (rows, cells)."""
        matrix, flag = np.empty((len(table), len(self.owners))), len(self.columns)
        for i, (column, (_, values)) in enumerate(zip(self.columns, table.items(), strict=True)):
            matrix[:, i] = column.encode(values)
            if column.phrases:
                matrix[:, flag : (flag := flag + len(column.phrases))] = column.contains(values)
            if column.has_vectors or column.is_optional:
                self._fill_blocks(matrix, i, column.read(values), runtime or Runtime())
        return matrix

    def unread_pictures(self, table: pd.DataFrame, rows: np.ndarray) -> dict[str, pd.Series]:
        """For each image column, its filled cells that gave none of these encoded ``rows``."""
        found = {}
        for i, column in enumerate(self.columns):
            if column.kind == "image":
                values = table.iloc[:, i]
                own = [span.start for span in self.spans_of(i).values()]
                unread = np.isnan(rows[:, own]).all(axis=1) & (distinct_cells(values)[0] >= 0)
                found[column.name] = values[unread]
        return found

    def warn_of_pictures(
        self, table: pd.DataFrame, rows: np.ndarray, *, fitting: bool = False
    ) -> None:
        """Raises instead, where a fit would have nothing else to learn from."""
        nothing = not self.blocks and all(x.kind in ("image", "empty") for x in self.columns)
        for name, cells in self.unread_pictures(table, rows).items():
            if len(cells):
                warning = UnreadPictures(name, len(cells), cells.iloc[0], why_unread(cells.iloc[0]))
                if fitting and nothing:
                    raise InputError(f"Nothing is left to learn from. {warning}")
                warnings.warn(warning, stacklevel=4)

    def _fill_blocks(
        self, matrix: np.ndarray, position: int, values: pd.Series, runtime: Runtime
    ) -> None:
        codes, cells = distinct_cells(values)
        own = self.spans_of(position)
        if any(len(cell) > MAX_CHARACTERS for cell in cells):
            warnings.warn(LongTexts(self.columns[position].name, MAX_CHARACTERS), stacklevel=5)
        for block, span in own.items():
            found = block.encode(cells, runtime)
            if isinstance(block.vectorizer, SentenceEncoder) and postponing.get():
                for ngrams in (x for x in own if not x.pretrained):
                    fill_unread(found, cells, ngrams)
            matrix[codes < 0, span] = np.nan
            filled = np.flatnonzero(codes >= 0)
            for rows in np.array_split(filled, 1 + len(filled) // ROWS_AT_ONCE):
                matrix[rows, span] = found[codes[rows]]


def is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def forced_kinds(names: list[str], categorical: Any, text: Any, images: Any) -> dict[int, Kind]:
    """The kinds that the options of an estimator give to columns, by position."""
    chosen: dict[Kind, tuple[str, Any]] = {
        "category": ("categorical_features", categorical),
        "text": ("text_features", None if is_auto(text) else text),
        "image": ("image_features", images),
    }
    forced: dict[int, Kind] = {}
    for kind, (argument, columns) in chosen.items():
        for position in chosen_positions(argument, columns, names):
            if (earlier := forced.setdefault(position, kind)) != kind:
                raise InputError(
                    f"Column {names[position]!r} is in both {chosen[earlier][0]} and {argument}"
                )
    return forced


def column_names(table: pd.DataFrame) -> list[str]:
    names = [name if isinstance(name, str) else f"x{i}" for i, name in enumerate(table.columns)]
    if repeated := pd.Index(names)[pd.Index(names).duplicated()].tolist():
        raise InputError(f"More than one column is named {repeated[0]!r}")
    return names


def chosen_positions(argument: str, chosen: Any, names: list[str]) -> set[int]:
    """The columns that an argument chooses by names, positions or a mask."""
    if chosen is None:
        return set()
    items: list[Any] = [chosen] if np.isscalar(chosen) else list(chosen)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise InputError(f"{argument} has {len(items)} flags for {len(names)} columns")
        return set(np.flatnonzero(items).tolist())
    positions = {name: i for i, name in enumerate(names)}
    for item in items:
        if item not in positions and item not in range(len(names)):
            raise InputError(f"{argument} names {item!r}, which is not a column of X")
    return {positions[item] if isinstance(item, str) else int(item) for item in items}
