"""CSV and its relatives, read and written in blocks.

Records are kept as they are written, so the user's quoting, padding and line ends survive.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile, tee
from statistics import mode
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import MISSING, defuse, without_empty
from headstart.files.formats.dialect import detect_dialect, detect_escapes
from headstart.files.inference.layout import HEAD_ROWS, find_layout, is_value
from headstart.files.inference.roles import DATA, HEADER, roles
from headstart.files.patch import KEEP, Patch
from headstart.files.source import Annotate, Block, Cells, Notice, Source, checksum
from headstart.files.text import TextFile, writing_text

_SHORT = Notice("Fewer cells than the header has, so the last ones count as missing", warn=True)
_JOINED = Notice("Quotes join several lines into one row, though each could be a row", warn=True)
_LONG = Notice(
    "More cells than the header has; if a cell holds the separator, put quotes around it", warn=True
)
_SPLIT = Notice(
    "The last cell may be the end of the one before it; if so, put quotes around both", warn=True
)
_SEPARATORS = {".csv": ",;", ".tsv": "\t", ".txt": ",;\t| "}


class Stretch(NamedTuple):
    """A block with the records that it came from, data or not, and the role of each."""

    block: Block
    records: list[str]
    roles: list[Notice]


class Delimited(Source):
    def __init__(self, file: TextFile, header: bool | None) -> None:
        super().__init__(file.path)
        self.file = file
        self.checksums = {file.path: checksum(file.path)}
        sizes = accumulate(map(len, islice(file.lines(), HEAD_ROWS)))
        count = len(list(takewhile(lambda size: size <= limits.MAX_LINE_CHARACTERS, sizes)))
        head = list(islice(file.lines(), count + 1))
        if any("\0" in line.replace("\0", "", len(line) // 4 + 1) for line in head[:1]):
            raise InputError(
                f"{file.path.name} is not a table in text, or needs --encoding (such as utf-16)."
            )
        self.dialect = detect_dialect(head)
        if file.holds_byte(b"\\"):
            usual = mode([len(self.dialect.split(line)) for line in head if line.strip()] or [0])
            self.dialect = detect_escapes(self.dialect, file.lines(), usual)
        self.separator = mark = self.dialect.separator
        self.spaced = mark == " " or all(x.count(mark) == x.count(mark + " ") for x in head[-2:])
        """Whether a space after the separator is part of it, as in ``a, b, c``."""
        self.notices = list(file.notices)
        self.short_header: int | None = None
        """The number of a header that lacks a cell over the rows' names."""
        records = list(islice(self._records(), HEAD_ROWS))
        self._find_row_names(records)
        grid = [cells for cells, _ in records]
        self.layout = find_layout(grid, header, ragged=True)
        self.names = self.layout.names
        self.unnamed = self.layout.unnamed
        self.untyped = set(self.names)
        self.notices += self.layout.notices
        # Some programs end every row of data, but not the header, with a separator.
        lengths = [len(cells) for cells in grid[self.layout.start :] if any(cells)]
        self.length = max(mode(lengths or [0]), len(self.names))
        self.stops_short = len(self.names) - 1 in lengths
        """Whether rows leave off an empty last cell, so that one too many goes unnoticed."""
        self.quotes_separators = any(mark in c and c.splitlines() == [c] for r in grid for c in r)
        """Whether cells of one line hold the separator, so that quotes are likely to be meant."""
        self.seen: defaultdict[int, set[str]] = defaultdict(set)
        """What each column holds in those of the first rows whose cells cannot have shifted."""
        for cells, record in records[self.layout.start :]:
            if len(cells) <= self.length and not self._ends_a_phrase(record):
                for j, cell in enumerate(cells):
                    self.seen[j] |= {cell.strip()} - MISSING

    def _find_row_names(self, records: list[tuple[list[str], str]]) -> None:
        """R starts each row with its name, and leaves that column out of the header."""
        filled = [(i, cells, text) for i, (cells, text) in enumerate(records, 1) if any(cells)]
        if len(filled) < 3:
            return
        (number, names, _), *rows = filled
        longer = all(len(cells) == len(names) + 1 for _, cells, _ in rows)
        distinct = len({cells[0] for _, cells, _ in rows}) == len(rows)
        is_header = len(names) > 1 and all(names) and not any(map(is_value, names))
        # With only new words in the next row, the first may be a title over the real header.
        first, *later = (cells for _, cells, _ in rows)
        recurs = any(a and a == b for cells in later for a, b in zip(first, cells, strict=False))
        is_data = recurs or any(is_value(cell) or cell == "NA" for cell in first)
        if not (longer and distinct and is_header and is_data):
            return
        quoted = all(text[0] == '"' for _, _, text in filled)
        numbered = quoted and first[0].isdigit()
        # A last cell that is always empty comes from a separator at the end of each row.
        searched = self._records() if numbered else records
        if any(len(cells) == len(names) + 1 and cells[-1] for cells, _ in searched):
            self.short_header = number
            names.insert(0, "")
            text = f"Row {number} has one cell fewer than the others, so column 1 has no name."
            advice = " If the last column is the one without a name, give it one."
            self.notices.append(Notice(text + advice * (not quoted), warn=not quoted))
        elif numbered:
            text = (
                f"Row {number} has one cell fewer than the others, whose empty last cell is left "
                "out. If their first cell is a row name from R, give that column a name."
            )
            self.notices.append(Notice(text, warn=True))

    def _records(self) -> Iterator[tuple[list[str], str]]:
        """Each row's cells, and the text that they were read from."""
        dialect, lines = self.dialect, self.file.lines()
        quote, separator, spaced = dialect.quote, dialect.separator, dialect.separator + " "
        simple = not (dialect.aligned or dialect.escaped)
        first: list[str] = []
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            while line := first.pop() if first else next(lines, ""):
                taken.append(line)
                yield line

        reader = dialect.read(remembered())
        for number, record in enumerate(lines, 1):
            # Most lines need no parser, and splitting them takes half of the time.
            if simple and quote not in record and spaced not in record and record[0] > " ":
                cells = record.rstrip("\r\n").split(separator)
            else:
                first.append(record)
                try:
                    cells = next(reader)
                except csv.Error:
                    raise limits.cell_too_long(f"row {number}") from None
                record = "".join(taken)
                if len(taken) > 1 and not dialect.is_well_quoted(record.rstrip("\r\n")):
                    raise InputError(f"A quote in row {number} is never closed.")
                taken.clear()
                cells = dialect.as_written(cells, record, padding=False)
            if len(cells) > limits.MAX_COLUMNS:
                limits.check_columns(len(cells))
            yield ["", *cells] if number == self.short_header else cells, record

    def _stretches(self, *, padding: bool = False) -> Iterator[Stretch]:
        records, ahead = tee(self._records())
        judged = roles((cells for cells, _ in ahead), self.layout)
        numbered = enumerate(zip(records, judged, strict=True), 1)
        width, quote = len(self.names), self.dialect.quote
        while True:
            rows, lines, remarks, texts, kinds = [], [], [], [], []
            for line, ((cells, record), role) in islice(numbered, limits.block_rows(width)):
                texts.append(record)
                kinds.append(role)
                if role is DATA:
                    if len(cells) > width and self._may_be_shifted(cells, record, line):
                        remarks.append((_LONG, line))
                    elif self.stops_short and len(cells) == width and self._is_split(cells, record):
                        remarks.append((_SPLIT, line))
                    if padding and " " in record:
                        cells = self.dialect.as_written(cells, record, padding=True)
                    if len(cells) < width - 1:
                        remarks.append((_SHORT, line))
                    if quote in record and self._joins_rows(record, line):
                        remarks.append((_JOINED, line))
                    rows += cells if len(cells) == width else (cells + [""] * width)[:width]
                    lines.append(line)
                elif role is not HEADER:
                    remarks.append((role, line))
            if not texts:
                return
            flat = pa.array(rows, pa.string())
            starts = np.arange(len(lines)) * width
            columns = {name: flat.take(starts + j) for j, name in enumerate(self.names)}
            yield Stretch(Block(columns, np.array(lines, int), remarks), texts, kinds)

    def _ends_a_phrase(self, record: str) -> bool:
        """Whether the last filled field follows a space, as in ``Paris, TX``, unlike the others."""
        if self.spaced or self.dialect.separator + " " not in record:
            return False
        fields = [field for field in self.dialect.split(record) if field.strip()]
        return len(fields) > 1 and fields[-1][0] == " " != fields[1 if len(fields) > 2 else 0][0]

    def _is_split(self, cells: list[str], record: str) -> bool:
        """Whether the last cell is new to its column, and reads as the end of the one before."""
        last = cells[-1].strip()
        return bool(last) and self._ends_a_phrase(record) and last not in self.seen[len(cells) - 1]

    def _may_be_shifted(self, cells: list[str], record: str, line: int) -> bool:
        """Whether a row's extra cells may come from a separator inside a cell. Refuses if they do.

        Any such separator moves the last filled cell, so that one is compared with its column.
        """
        width = len(self.names)
        if not "".join(cells[width:]).strip():
            if len(cells) <= self.length:
                return False
            j = max((j for j, cell in enumerate(cells) if cell.strip()), default=0)
            last, own, left = cells[j].strip(), self.seen[j], self.seen[j - 1]
            if last in own:
                return last in left
            from_the_left = last in left and left.isdisjoint(own)
            if is_value(last) or not (from_the_left or self._ends_a_phrase(record)):
                return True
        raise InputError(
            f"Row {line} has {len(cells)} cells, but the table has {width} columns. Name every "
            "column, and put quotes around a cell that holds the separator."
        )

    def _joins_rows(self, record: str, line: int) -> bool:
        """Whether two stray quotes may have made one cell of the rows between them."""
        lines = record.splitlines()
        if len(lines) < 2:
            return False
        rows = [text.split(self.dialect.separator) for text in lines if text.strip()]
        whole = [row for row in rows if len(row) == self.length > 1]
        if len(rows[0]) != self.length or len(whole) <= max(len(rows) / 2, 1):
            return False
        cells = [row[j].strip(" '\"") for row in whole for j in self.layout.valued if j < len(row)]
        values = [is_value(cell) for cell in cells if cell not in MISSING]
        if not all(values):
            return False
        # Lists of numbers also split into rows, but put numbers among the words.
        words = (c for row in whole for j, c in enumerate(row) if j not in self.layout.valued)
        fit = len(values) >= len(whole) and not any(is_value(c.strip()) for c in words)
        if fit and not self.quotes_separators:
            raise InputError(
                f"A quote in row {line} joins {len(lines)} lines that each look like a row. Remove "
                "it and the closing one, or write each as two inside quotes."
            )
        return True

    def blocks(self) -> Iterator[Block]:
        return (stretch.block for stretch in self._stretches())

    def originals(self) -> Iterator[tuple[Block, dict[str, Cells]]]:
        for block, _, _ in self._stretches(padding=not self.spaced):
            yield block, {name: without_empty(column) for name, column in block.columns.items()}

    def writes(self, suffix: str) -> bool:
        return super().writes(suffix) or self.dialect.separator in _SEPARATORS.get(suffix, "")

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        dialect, named = self.dialect, self.layout.header is not None
        with writing_text(out, self.file.encoding, self.file.bom) as file:
            for block, records, kinds in self._stretches():
                added = annotate(block)
                positions = self.positions(list(added))
                names = [KEEP if x in self.names else dialect.field(defuse(x)) for x in added]
                rows = zip(*(self._fields(c, decimal) for c in added.values()), strict=True)
                for record, role in zip(records, kinds, strict=True):
                    text = record.rstrip("\r\n")
                    end = record[len(text) :]
                    if role is DATA and not named:
                        # Without names, a later run could not tell added columns from the user's.
                        numbers = [dialect.field(name) for name in self.names]
                        file.write(self._joined(numbers, positions, names) + (end or "\n"))
                        named = True
                    if role is DATA:
                        file.write(self._joined(dialect.split(text), positions, next(rows)) + end)
                    elif role is HEADER:
                        file.write(self._header(text, positions, names) + end)
                    else:
                        file.write(record)
        return []

    def _fields(self, column: pa.Array | Patch, decimal: str) -> list[str]:
        if isinstance(column, Patch):
            return column.or_else(self.dialect.fields(column.values, decimal))
        return self.dialect.fields(column, decimal)

    def _header(self, text: str, positions: list[int], names: list[str]) -> str:
        fields = self.dialect.split(text)
        if self.short_header and self.dialect.aligned:
            return self._joined(fields, [position - 1 for position in positions], names)
        # Rows that end in an empty note would hide that the first column is the unnamed one.
        return self._joined([""] * bool(self.short_header) + fields, positions, names)

    def _joined(self, fields: list[str], positions: list[int], new: Sequence[str]) -> str:
        if short := max(max(positions) + 1 - len(fields), 0):
            fields += ["NA" * self.dialect.aligned] * short
        for position, field in zip(positions, new, strict=True):
            if field is not KEEP:
                fields[position] = field
        return self.dialect.separator.join(fields)
