"""The rule of converting: every original cell keeps its value, or a warning names it."""

import datetime
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headstart.files.cells import (
    defuse,
    fits_float,
    holds,
    is_numeric,
    is_text,
    map_where,
    matches,
    rearm,
    show,
    to_text,
    to_values,
    trimmed,
)
from headstart.files.formats.sheet_xml import storable
from headstart.files.inference.kinds import ColumnType
from headstart.files.inference.numbers import BOUND, PLAIN
from headstart.files.patch import Patch
from headstart.files.source import NAMED_IN_A_NOTICE, Block, Cells, Notice, Source, cited, listing

# In the units of UTF-16, so an emoji counts twice.
_CELL_CHARACTERS = 32_767
_RESPELLED = "These cells are written as numbers, which do not keep their spelling"
_EMPTIED = "These cells are written as empty, since Parquet has no text among numbers or dates"
_BINARY = "These cells hold bytes that are no text, so they are written with escapes"
_DEFUSED = "These cells get a leading apostrophe, so that a spreadsheet does not run them"
_CUT = f"These cells are cut to the {_CELL_CHARACTERS:,} characters that a sheet's cell holds"


class Conversion:
    """Gives each column as the format with this suffix can hold it, and keeps count of losses."""

    def __init__(
        self, source: Source, suffix: str, types: Mapping[str, ColumnType], decimal: str
    ) -> None:
        self._suffix, self._types, self._decimal = suffix, types, decimal
        self._delimited = source.separator is not None
        self.typed = suffix not in (".csv", ".tsv")
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._lines = np.zeros(0, int)

    def columns(self, block: Block, added: Mapping[str, pa.Array | Patch]) -> dict[str, Cells]:
        """Arrays for Parquet and delimited text, and lists of values for the other formats."""
        self._lines = block.lines
        columns, originals = {}, block.exact() if block.exact else block.columns
        for name in dict.fromkeys([*self._types, *added]):
            cells = added[name] if name in added else self._typed(name, originals[name])
            if isinstance(cells, Patch):
                cells = self._patched(name, cells, originals[name], block)
            if self._suffix == ".parquet":
                columns[name] = self._one_type(name, cells, block)
                continue
            if "binary" in str(getattr(cells, "type", "")):
                self._check(_BINARY, name, to_values(cells), _is_binary)
            if self.typed:
                columns[name] = self._values(name, cells)
            elif self._delimited:
                columns[name if name in self._types else defuse(name)] = self._text(cells)
            else:
                columns[defuse(name)] = self._defused(name, self._text(cells))
        return columns

    def defused(self, block: Block, added: Mapping[str, Any]) -> dict[str, pa.Array | Patch]:
        """The added cells as they are written among those of a CSV, which stay as they are."""
        self._lines = block.lines
        return {name: self._defused(name, column) for name, column in added.items()}

    def _defused(self, name: str, column: pa.Array | Patch) -> pa.Array | Patch:
        if isinstance(column, Patch):
            return Patch(self._defused(name, column.values), column.changed)
        if is_numeric(column):
            return column
        text = to_text(column)
        safe = map_where(text, holds(pc.match_substring_regex(text, r"^\W*[=+@-]")), defuse)
        self._lose(_DEFUSED, name, text, np.flatnonzero(holds(pc.not_equal(safe, text))))
        return safe

    def notices(self) -> list[Notice]:
        """One for each kind of loss, with every column and its first cells."""
        notices = []
        for reason, columns in self._first.items():
            named = (f"in {n!r}, {listing(c, self._counts[reason, n])}" for n, c in columns.items())
            notices.append(Notice(f"{reason}: {'; '.join(named)}.", warn=True))
        return notices

    def _lose(self, reason: str, name: str, cells: Cells, rows: Sequence[int] | np.ndarray) -> None:
        self._counts[reason, name] += len(rows)
        for row in rows[:NAMED_IN_A_NOTICE]:
            cell = show(cells[row] if isinstance(cells, list) else cells[row].as_py())
            self._first[reason][name].append(cited(cell, int(self._lines[row])))

    def _typed(self, name: str, cells: Cells) -> Cells:
        """Text from a format without types, as values where it spells nothing but those."""
        if isinstance(cells, list) or not is_text(cells):
            return cells
        if self._delimited and self.typed:
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
            cells = map_where(cells, holds(pc.starts_with(cells, "'")), rearm)
        kind = self._types[name]
        as_text = kind.drops_text if self._suffix == ".parquet" else not self.typed
        if as_text or not kind.convertible or (kind.kind == "date" and self._suffix == ".jsonl"):
            return cells
        values, text = kind.convert(cells), trimmed(cells)
        read = holds(values.is_valid()) & ~matches(text, f"{BOUND}.*")
        if kind.kind == "number":
            plain = matches(text, PLAIN[kind.decimal], read)
            long = holds(pc.greater(pc.binary_length(text), 15)) | holds(pc.match_like(text, "%e%"))
            for row in np.flatnonzero(plain & long & (not kind.whole)):
                plain[row] = fits_float(text[row].as_py().replace(",", "."))
            self._lose(_RESPELLED, name, cells, np.flatnonzero(read & ~plain))
        words = np.flatnonzero(~read & holds(pc.not_equal(text, "")))
        if self._suffix == ".parquet" or not len(words):
            self._lose(_EMPTIED, name, cells, words)
            return values
        mixed = values.to_pylist()
        for row, cell in zip(words, cells.take(words).to_pylist(), strict=True):
            mixed[row] = cell
        return mixed

    def _patched(self, name: str, patch: Patch, original: Cells, block: Block) -> Cells:
        cells = self._typed(name, original)
        if self._suffix == ".parquet":
            return patch.over(self._one_type(name, cells, block), self._decimal)
        old = cells if isinstance(cells, list) else to_values(cells)
        return patch.or_else(patch.values.to_pylist(), old)

    def _one_type(self, name: str, cells: Cells, block: Block) -> pa.Array:
        if not isinstance(cells, list):
            return cells
        column, types = block.columns[name], set(map(type, cells)) - {NoneType}
        if types in ({datetime.time}, {datetime.date}):
            return pa.array(cells)
        if is_text(column) or Decimal in types or (bool in types and types & {int, float}):
            return pa.array([None if v is None else show(v) for v in cells], pa.string())
        words = [row for row, cell in enumerate(cells) if isinstance(cell, str) and cell.strip()]
        self._lose(_EMPTIED, name, cells, words)
        return column

    def _text(self, cells: Cells) -> pa.Array:
        if not isinstance(cells, list):
            return cells
        mark = self._decimal
        text = (show(v).replace(".", mark) if type(v) is float else show(v) for v in cells)
        return pa.array(text, pa.string())

    def _values(self, name: str, cells: Cells) -> list[Any]:
        values = cells if isinstance(cells, list) else to_values(cells)
        if self._suffix == ".jsonl":
            return list(map(_as_number, values))
        values = list(map(_for_a_sheet, values))
        self._check(_CUT, name, values, lambda value: type(value) is str and _cut(value) != value)
        return [_cut(value) if type(value) is str else value for value in values]

    def _check(self, reason: str, name: str, values: list[Any], lost: Callable) -> None:
        self._lose(reason, name, values, [row for row, value in enumerate(values) if lost(value)])


def _cut(text: str) -> str:
    if 2 * len(text) <= _CELL_CHARACTERS:
        return text
    return text.encode("utf-16-le")[: 2 * _CELL_CHARACTERS].decode("utf-16-le", "ignore")


def _is_binary(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_is_binary, value.values() if isinstance(value, dict) else value))
    return type(value) is bytes and show(value).encode() != value


def _as_number(value: Any) -> Any:
    """A decimal as a float if that has the same digits, and otherwise as text."""
    if not isinstance(value, Decimal):
        return value
    exact = Decimal(repr(float(value))) == value and len(value.normalize().as_tuple().digits) <= 15
    return float(value) if exact else show(value)


def _for_a_sheet(value: Any) -> Any:
    """The value if a sheet holds it exactly, and otherwise its text."""
    match value:
        case None | bool():
            return value
        case float() if not math.isinf(value):
            return None if math.isnan(value) else value
        # A sheet keeps 15 digits of a number, and the thousandths of a second.
        case int() if abs(value) < 10**15:
            return value
        case Decimal():
            return _as_number(value)
        case datetime.datetime() | datetime.time() if value.tzinfo or _finer_than_a_sheet(value):
            pass
        # Its calendar starts in 1900, and has a 29 February in that year.
        case datetime.date() if (value.year, value.month) >= (1900, 3):
            return value
        case datetime.time():
            return value
        case datetime.timedelta() if value.days >= 0 and not _finer_than_a_sheet(value):
            return value
    return storable(show(value))


def _finer_than_a_sheet(value: Any) -> bool:
    micro = getattr(value, "microsecond", 0) or getattr(value, "microseconds", 0)
    return bool(micro % 1000 or getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))
