"""How a delimited file separates and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
from clevercsv import Detector

from headstart.files.cells import defuse, to_text, would_run

# CleverCSV's time grows with the sample, and this much shows the pattern.
_SAMPLE_CHARACTERS = 6_000
_SAMPLE_LINES = 4
# Leaves room for titles above a short table.
_MOST_LINES = 0.7


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'
    aligned: bool = False
    """Whether a run of spaces is one separator, so that no cell can be empty."""
    quote_all: bool = False

    def read(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.aligned:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        padded = self.aligned or self.separator != " "
        return csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=padded
        )

    @cached_property
    def _quoted(self) -> str:
        mark = self.quote
        return f"{mark}[^{mark}]*(?:{mark}{mark}[^{mark}]*)*{mark}"

    @cached_property
    def _field(self) -> re.Pattern[str]:
        if self.aligned:
            return re.compile(rf"(?:^|\s)(\s*(?:{self._quoted}\S*|\S+))")
        separator, padding = re.escape(self.separator), " *" * (self.separator != " ")
        return re.compile(f"{separator}((?:{padding}{self._quoted})?[^{separator}]*)")

    @cached_property
    def _sign(self) -> re.Pattern[str]:
        """Finds every cell that could be a formula, and passes over plain negative numbers."""
        return re.compile(rf"[=+@-](?![0-9.]+(?:{re.escape(self.separator)}|$))")

    def split(self, record: str) -> list[str]:
        """The fields of a record exactly as they are written, quotes and padding included."""
        if self.aligned:
            return self._field.findall(record)
        if self.quote in record:
            return self._field.findall(self.separator + record)
        return record.split(self.separator)

    def is_well_quoted(self, record: str) -> bool:
        """Whether every field that runs over several lines ends with its closing quote."""
        fields = (field.strip() for field in self.split(record))
        spanning = (f for f in fields if "\n" in f or "\r" in f or f.startswith(self.quote))
        return all(re.fullmatch(self._quoted, field) for field in spanning)

    def defused(self, record: str) -> list[str]:
        """The fields of a record, with an apostrophe before any that a spreadsheet would run."""
        fields = self.split(record)
        return list(map(self._defuse, fields)) if self._sign.search(record) else fields

    def _defuse(self, field: str) -> str:
        cell = field.strip()
        if not cell.lstrip(self.quote + " \t\r\n").startswith(("=", "+", "-", "@")):
            return field
        if cell.startswith(self.quote):
            cell = next(self.read([cell]))[0]
        runs = would_run(cell) and not cell.startswith("'")
        return self._quoted_if_needed("'" + cell, self.quote in field) if runs else field

    def _quoted_if_needed(self, cell: str, always: bool) -> str:
        if always or any(mark in cell for mark in (self.separator, self.quote, "\n", "\r")):
            return self.quote + cell.replace(self.quote, 2 * self.quote) + self.quote
        return cell

    def field(self, cell: str | None) -> str:
        """A new cell as it is written."""
        blank = "NA" if self.aligned else ""
        return self._quoted_if_needed(defuse(cell) if cell else blank, self.quote_all)

    def fields(self, column: pa.Array, decimal: str) -> list[str]:
        """A new column as it is written."""
        coded = to_text(column).dictionary_encode(null_encoding="encode")
        cells = coded.dictionary.to_pylist()
        if pa.types.is_floating(column.type):
            cells = [cell and cell.replace(".", decimal) for cell in cells]
        return pa.array(map(self.field, cells), pa.string()).take(coded.indices).to_pylist()


def detect_dialect(head: Sequence[str]) -> Dialect:
    """The dialect of a file that starts with these lines."""
    lines = [line.rstrip("\r\n").replace("\0", "") for line in head if line.strip()]
    sample: list[str] = []
    # The last lines are the least likely to be titles.
    for line in reversed(lines):
        if sum(map(len, sample)) > _SAMPLE_CHARACTERS and len(sample) >= _SAMPLE_LINES:
            break
        sample.insert(0, line)
    found = Detector().detect("\n".join(sample), delimiters=[",", ";", "\t", "|"])
    dialect = Dialect()
    if found and found.delimiter:
        dialect = Dialect(found.delimiter, "'" if found.quotechar == "'" else '"')
    # Spaces are common inside cells, so they separate only where nothing else does it as well.
    spaces = max(Dialect(" ", aligned=True), Dialect(" "), key=lambda d: _regularity(d, lines))
    if _regularity(spaces, lines) > max(_regularity(dialect, lines), _MOST_LINES):
        dialect = spaces
    fields = [field for line in sample for field in dialect.split(line)]
    return replace(dialect, quote_all=all(field.startswith(dialect.quote) for field in fields))


def _regularity(dialect: Dialect, lines: Sequence[str]) -> float:
    """The share of lines that are cut into the same number of cells, more than one."""
    lengths = Counter(len(dialect.split(line)) for line in lines)
    return max((count / len(lines) for length, count in lengths.items() if length > 1), default=0)
