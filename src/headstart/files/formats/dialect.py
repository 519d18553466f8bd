"""How a delimited file separates and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import dropwhile, islice
from statistics import mode

import pyarrow as pa

from headstart.files import limits
from headstart.files.cells import is_numeric, spelled, would_run
from headstart.files.inference.layout import NAME_WORDS
from headstart.files.inference.numbers import is_number
from headstart.files.patch import Patch

# Leaves room for titles above a short table.
_MOST_ROWS = 0.7
# A header comes within so many rows.
_TITLE_ROWS = 10
# Enough of a line to tell a phrase from a row of numbers.
_JUDGED_WORDS = 60
# Enough to outvote the odd cell that ends in a backslash.
_ESCAPED_LINES = 100
# Where quotes are doubled, one that follows a backslash ends its cell or has another after it.
_ESCAPED_QUOTE = re.compile(r'\\"[^",;|\t\r\n]')
_BLANK = " \t"
# R's header, which no other separator explains, however regular the commas in its rows are.
_QUOTED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+\s*')
_LAID_OUT = re.compile(r'  |\t|(^| )"')


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'
    aligned: bool = False
    """Whether a run of spaces is one separator, so that no cell can be empty."""
    spaced: bool = True
    """Whether spaces after a separator are part of it, as in ``a, b, c``."""
    quote_all: bool = False
    escaped: bool = False
    """Whether a backslash protects a quote or a separator, as R, Spark and MySQL write them."""

    def read(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.aligned:
            lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
        if self.escaped:
            # The csv module would drop the backslashes in a path such as C:\data.
            escape = re.compile(rf"(\\[\\{self.quote}{re.escape(self.separator)}])|\\")
            lines = (escape.sub(lambda found: found[1] or r"\\", line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar="\\" if self.escaped else None,
            skipinitialspace=self.aligned or self.separator != " ",
        )

    def _run(self, without: str) -> str:
        """A pattern for text up to the first of these characters that is not escaped."""
        return rf"(?>(?:[^{without}\\]++|\\[\s\S]?)*)" if self.escaped else f"[^{without}]*+"

    @cached_property
    def _quoted(self) -> str:
        mark, text = self.quote, self._run(self.quote)
        return f"{mark}{text}(?>(?:{mark}{mark}{text})*){mark}"

    @cached_property
    def _field(self) -> re.Pattern[str]:
        if self.aligned:
            return re.compile(
                rf"(?:^|[ \t])([ \t]*+(?=[^ \t])(?:{self._quoted})?{self._run(_BLANK)})"
            )
        separator, padding = re.escape(self.separator), " *" * (self.separator != " ")
        return re.compile(f"{separator}((?:{padding}{self._quoted})?{self._run(separator)})")

    @cached_property
    def _ordinary(self) -> re.Pattern[str]:
        """Matches a record in which quotes only enclose fields, far sooner than it can be split."""
        mark, unpadded = re.escape(self.separator), "" if self.spaced else "(?! )"
        field = f"(?:{self._quoted}|{unpadded}[^{mark}{self.quote}]*+)"
        return re.compile(rf"{field}(?>(?:{mark}{field})*)\s*")

    def split(self, record: str) -> list[str]:
        """The fields of a record exactly as they are written, quotes and padding included."""
        if self.aligned:
            return self._field.findall(record.rstrip(_BLANK))
        if self.quote in record or self.escaped:
            return self._field.findall(self.separator + record)
        return record.split(self.separator)

    def as_written(self, cells: list[str], record: str) -> list[str]:
        """The cells with what `read` drops: padding, and the marks in ``"Never": a review``."""
        fields = [] if self._ordinary.fullmatch(record) else self.split(record.rstrip("\r\n"))
        if len(fields) != len(cells):
            return cells
        quotation = rf"\s*{self._quoted}\s*\S"
        return [
            x if re.match(quotation, x) or (x.lstrip(" ") == cell and not self.spaced) else cell
            for x, cell in zip(fields, cells, strict=True)
        ]

    def is_well_quoted(self, record: str) -> bool:
        """Whether every field that runs over several lines ends with its closing quote."""
        fields = (field.strip() for field in self.split(record))
        spanning = (f for f in fields if "\n" in f or "\r" in f or f.startswith(self.quote))
        return all(re.fullmatch(self._quoted, field) for field in spanning)

    def field(self, cell: str | None) -> str:
        """A new cell as it is written."""
        cell = cell or ("NA" if self.aligned else "")
        if self.escaped:
            cell = cell.replace("\\", "\\\\")
        if self.quote_all or any(mark in cell for mark in (self.separator, self.quote, "\n", "\r")):
            inner = ("\\" if self.escaped else self.quote) + self.quote
            return self.quote + cell.replace(self.quote, inner) + self.quote
        return cell

    def fields(self, column: pa.Array | Patch, decimal: str) -> list[str]:
        """A new column as it is written."""
        if isinstance(column, Patch):
            return column.or_else(self.fields(column.values, decimal))
        text = spelled(column, decimal)
        if is_numeric(column) and not (self.quote_all or decimal == self.separator):
            return text.fill_null(self.field(None)).to_pylist()
        return list(map(cache(self.field), text.to_pylist()))


def detect_dialect(head: Sequence[str], whole_file: Iterable[str]) -> Dialect:
    """The dialect that cuts the first lines of a file most regularly.

    On a tie the rarer separator wins, since commas and spaces are also common inside cells.
    """
    lines = [line for line in head if line.strip()]
    scores = {Dialect(mark): _regularity(Dialect(mark), lines) for mark in "\t;|,"}
    unused = next((Dialect(mark) for mark in ",;\t|" if not scores[Dialect(mark)]), Dialect())
    scores |= {
        d: 0 for d, score in scores.items() if 0 < score < _MOST_ROWS and _is_stray(d, lines)
    }
    if scores[Dialect("\t")] < _MOST_ROWS:
        spaces = {d: _regularity(d, lines) for d in (Dialect(" ", aligned=True), Dialect(" "))}
        spaces = {dialect: score for dialect, score in spaces.items() if score > _MOST_ROWS}
        if spaces and not _are_phrases(lines):
            scores = spaces if _QUOTED_NAMES.fullmatch(lines[0]) else scores | spaces
    dialect = max(scores, key=scores.__getitem__) if any(scores.values()) else unused
    # The later lines are the least likely to be titles.
    later = [line.rstrip("\r\n") for line in lines[len(lines) // 2 :]]
    rows = [dialect.split(line) for line in later]
    limits.check_columns(max(map(len, rows), default=0))
    fields = [field.strip() for row in rows for field in row]
    single = replace(dialect, quote="'")
    if {field[:1] for field in fields if not would_run(field)} & {'"', "'"} == {"'"}:
        dialect = single if all(map(single.is_well_quoted, later)) else dialect
    padded = Counter(field[:1] == " " for line in lines for field in dialect.split(line)[1:])
    dialect = replace(dialect, spaced=dialect.aligned or padded[True] > padded[False])
    dialect = replace(dialect, quote_all=all(field[:1] == dialect.quote for field in fields))
    return _with_escapes(dialect, lines, whole_file)


def _with_escapes(dialect: Dialect, head: Sequence[str], lines: Iterable[str]) -> Dialect:
    """With backslashes as escapes, if that makes more whole rows of the lines that have one."""
    marks = ("\\" + dialect.quote, "\\" + dialect.separator)
    found = (line for line in lines if "\\" in line and any(mark in line for mark in marks))
    sample = [line.rstrip("\r\n") for line in islice(found, _ESCAPED_LINES)]

    def whole_rows(candidate: Dialect) -> int:
        width = mode([len(candidate.split(line)) for line in head] or [0])
        rows = (line for line in (*head[:1], *sample) if len(candidate.split(line)) == width)
        return sum(map(candidate.is_well_quoted, rows))

    # The lines of a cell that has several are no whole rows either way.
    quoting = any(field[:1] == '"' for line in (*head, *sample) for field in dialect.split(line))
    likely = quoting and any(map(_ESCAPED_QUOTE.search, sample))
    return max((replace(dialect, escaped=x) for x in (likely, not likely)), key=whole_rows)


def _is_stray(dialect: Dialect, lines: Sequence[str]) -> bool:
    """Whether the separator only punctuates some cells of a table that has one column of text.

    It cuts rows unevenly. In a table of more columns the first of those would be a header, or else
    most later rows would be cut too, and without the space that follows it in a sentence.
    """
    rows = [dialect.split(line) for line in lines]
    cut = [i for i, row in enumerate(rows) if len(row) > 1] or [0]
    named = cut[0] < _TITLE_ROWS and all(len(x.split()) <= NAME_WORDS for x in rows[cut[0]])
    later = [field for row in rows for field in row[1:]]
    spaced = sum(field[:1] == " " for field in later) > _MOST_ROWS * len(later)
    few = cut[0] and len(cut) <= max((len(rows) - cut[0]) / 2, 2)
    return not named and bool(spaced or few)


def _are_phrases(lines: Sequence[str]) -> bool:
    """Whether they are one column under its name, with equally many words in most cells.

    A title can also be shorter than the rows below it. But a header follows it, or the rows are
    mostly numbers, or they are quoted or aligned. A header is shorter where it leaves the row
    numbers unnamed: pandas then starts it with a space, and R counts from 1.
    """
    lines = list(dropwhile(lambda line: line.startswith("# "), lines)) or lines
    name, *rows = (line.split(maxsplit=_JUDGED_WORDS) for line in lines)
    width = mode(map(len, rows)) if rows else 0
    if len(name) >= width or len(name) > NAME_WORDS or is_number(name[0]) or lines[0][0] in '#" ':
        return False
    first, *later = ([is_number(word) for word in row] for row in rows if len(row) == width)
    numeric = [all(column) for column in zip(*later, strict=True)]
    has_header = any(numeric) and not any(first)
    numbered = len(name) == width - 1 and all(x[0] == str(i) for i, x in enumerate(rows, 1))
    laid_out = sum(bool(_LAID_OUT.search(line.strip())) for line in lines) > len(lines) / 2
    return not (has_header or sum(numeric) > width / 2 or laid_out or numbered)


def _regularity(dialect: Dialect, lines: Sequence[str]) -> float:
    """The share of rows that are cut into the same number of cells, with or without escapes."""
    shares = [0.0]
    for escaped in {False, any("\\" + dialect.quote in line for line in lines)}:
        with suppress(csv.Error):
            lengths = Counter(map(len, replace(dialect, escaped=escaped).read(lines)))
            shares += [n / lengths.total() for length, n in lengths.items() if length > 1]
    return max(shares)
