"""One pass over a table that counts what its cells look like.

Counts add up over blocks, so a column's type rests on the whole file however long it is.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headstart.files import limits
from headstart.files.cells import MISSING, holds, is_among, is_text, masked, matches, trimmed
from headstart.files.inference.dates import DURATION, tally_dates
from headstart.files.inference.numbers import BOUND, TICKS, tally_numbers
from headstart.files.inference.roles import BLANK, NOTE, TOTAL
from headstart.files.source import (
    NAMED_IN_A_NOTICE,
    Block,
    Notice,
    Source,
    cited,
    listing,
    rows_listing,
)

# More distinct values than a rating scale or a list of codes has.
MANY_VALUES = 12
# Enough distinct cells to tell lists of ticked options from decimals.
_KEPT_NUMBERS = 200
# As many as a summary has: count, mean, deviation, extremes and quartiles.
_FOOTER_ROWS = 8
# A table this small is kept after the survey, so that it is parsed once.
_KEPT_CELLS = 4 * limits.BLOCK_CELLS


@dataclass
class Misfits:
    """The cells of a column that are not of one kind."""

    first: list[tuple[int, str]] = field(default_factory=list)
    spellings: set[str] = field(default_factory=set)

    @property
    def varied(self) -> bool:
        return len(self.spellings) > MANY_VALUES

    def named(self, total: int) -> str:
        return listing([cited(cell, line) for line, cell in self.first], total)

    def add(
        self, distinct: pa.Array, wrong: np.ndarray, codes: pa.Array, lines: np.ndarray
    ) -> None:
        """`wrong` masks the `distinct` cells, and `codes` gives each row's place among them."""
        if not wrong.any() or (len(self.first) == NAMED_IN_A_NOTICE and self.varied):
            return
        if not self.varied:
            self.spellings.update(distinct.filter(wrong)[: 4 * MANY_VALUES].to_pylist())
        rows = np.flatnonzero(holds(pa.array(wrong).take(codes)))
        for row in rows[: NAMED_IN_A_NOTICE - len(self.first)]:
            self.first.append((int(lines[row]), distinct[codes[row].as_py()].as_py()))


@dataclass
class Evidence:
    """What the cells of one column look like."""

    missing: frozenset[str] = MISSING
    stored: pa.DataType = field(default_factory=pa.string)
    tally: Counter[str] = field(default_factory=Counter)
    markers: Counter[str] = field(default_factory=Counter)
    """How often each spelling of a missing cell occurs, with "" for a blank."""
    numbers: set[str] = field(default_factory=set)
    """The first distinct numbers, and lists of small ones."""
    misfits: dict[str, Misfits] = field(default_factory=lambda: defaultdict(Misfits))
    """By the kind that they are not. Under "exact" are bounds such as <0.1."""

    def add(self, column: pa.Array, lines: np.ndarray) -> None:
        self.stored = column.type
        self.tally["rows"] += len(column)
        if not is_text(column):
            absent = masked(column, self.missing).is_null(nan_is_null=True)
            self.tally["filled"] += absent.false_count
            return
        coded = column.dictionary_encode()
        distinct = trimmed(coded.dictionary)
        counts = np.bincount(coded.indices.drop_null().to_numpy(), minlength=len(distinct))
        absent = is_among(distinct, self.missing)
        self.markers[""] += column.null_count
        for marker, count in zip(distinct.filter(absent).to_pylist(), counts[absent], strict=True):
            self.markers[marker] += int(count)
        text, counts = distinct.filter(~absent), counts[~absent]
        number, spellings = tally_numbers(text, counts)
        date = np.zeros(len(text), bool)
        date[~number], orders = tally_dates(text.filter(~number), counts[~number])
        time = matches(text, DURATION, ~(number | date))
        # Its signs sort after the digits, which spares most numbers the pattern.
        bound = matches(text, f"{BOUND}.*", number & holds(pc.greater(text, "<")))
        self.tally += spellings + orders
        self.tally.update(
            filled=int(counts.sum()),
            bound=int(counts[bound].sum()),
            time=int(counts[time].sum()),
            boolean=int(counts[is_among(pc.ascii_lower(text), ["true", "false"])].sum()),
            bit=int(counts[is_among(text, ["0", "1"])].sum()),
        )
        if len(self.numbers) < _KEPT_NUMBERS:
            kept = (number & ~bound) | matches(text, TICKS, ~number)
            self.numbers.update(text.filter(kept)[:_KEPT_NUMBERS].to_pylist())
        for kind, fits in {"number": number, "date": date, "time": time, "exact": ~bound}.items():
            wrong = ~absent
            wrong[~absent] = ~fits
            self.misfits[kind].add(distinct, wrong, coded.indices, lines)

    @property
    def is_boolean(self) -> bool:
        """Whether the cells are true and false, perhaps with 1 and 0 typed for them."""
        return 0 < self.tally["boolean"] == self.tally["filled"] - self.tally["bit"]


class Survey:
    """The evidence on every column of a source, and where its rows stand in her sheet."""

    def __init__(self, source: Source, check: Callable[[Block], None] | None = None) -> None:
        self.evidence = {name: Evidence() for name in source.names}
        self.n_rows = 0
        self.kept: list[Block] | None = []
        self.first_row: dict[str, pa.Array] = {}
        self._offsets: dict[int, int] = {}
        self._remarks: dict[Notice, list[int]] = {}
        self._remark_counts: Counter[Notice] = Counter()
        for block in source.blocks():
            if check and not self.n_rows:
                check(block)
            for name, column in block.columns.items():
                _check_length(source, name, column, block.lines)
                self.evidence[name].add(column, block.lines)
            self._add_rows(block)

    def recounted(
        self, blocks: Iterable[Block], names: Sequence[str], missing: frozenset[str]
    ) -> Self:
        """The survey with other markers of a missing cell in some columns."""
        survey = copy.copy(self)
        survey.evidence = self.evidence | {name: Evidence(missing) for name in names}
        for block in blocks:
            for name in names:
                survey.evidence[name].add(block.columns[name], block.lines)
        return survey

    def _add_rows(self, block: Block) -> None:
        if len(block.lines) and not self.n_rows:
            self.first_row = {name: column.take([0]) for name, column in block.columns.items()}
        offsets = block.lines - np.arange(len(block.lines)) - self.n_rows
        for row in np.flatnonzero(np.diff(offsets, prepend=0)):
            self._offsets[self.n_rows + int(row)] = int(offsets[row])
        self.n_rows += len(block.lines)
        for remark, line in block.remarks:
            self._remark_counts[remark] += 1
            if self._remark_counts[remark] <= NAMED_IN_A_NOTICE:
                self._remarks.setdefault(remark, []).append(line)
        small = self.n_rows * len(self.evidence) <= _KEPT_CELLS
        self.kept = [*self.kept, block] if small and self.kept is not None else None

    def line(self, row: int) -> int:
        """Her number for the row at this position."""
        return row + self._offsets[max(start for start in self._offsets if start <= row)]

    def notices(self, only: Container[Notice] | None = None) -> list[Notice]:
        """Each kind of remark, or `only` some, with its rows."""
        remarks = [
            Notice(f"{remark}: {rows_listing(self._remarks[remark], count)}.", remark.warn)
            for remark, count in self._remark_counts.items()
            if only is None or remark in only
        ]
        return remarks + (self._footer() if only is None else [])

    def _footer(self) -> list[Notice]:
        """A doubt about a few last rows after a gap: statistics and sums look like any data."""
        if len(self._offsets) < 2 or not self._remark_counts.keys() & {BLANK, NOTE, TOTAL}:
            return []
        before, start = list(self._offsets)[-2:]
        count = self.n_rows - start
        if count > _FOOTER_ROWS or start - before <= 2 * count:
            return []
        lines = rows_listing([self.line(row) for row in range(start, self.n_rows)])
        text = "Read as data, though set apart below the table; delete any totals or notes"
        return [Notice(f"{text}: {lines}.", warn=True)]


def _check_length(source: Source, name: str, column: pa.Array, lines: np.ndarray) -> None:
    if is_text(column):
        long = holds(pc.greater(pc.utf8_length(column), limits.MAX_CELL_CHARACTERS))
        if long.any():
            raise limits.cell_too_long(source.place(int(lines[long.argmax()]), name))
