"""CSV and its relatives, read and written in blocks.

Records are kept as they are written, so the user's quoting, padding and line ends survive.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile, tee
from statistics import mode
from typing import IO

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import HALF_CHARACTERS, defuse
from headstart.files.formats.dialect import detect_dialect
from headstart.files.inference.layout import HEAD_ROWS, find_layout, is_value
from headstart.files.inference.roles import DATA, HEADER, roles
from headstart.files.patch import KEEP
from headstart.files.source import Annotate, Block, Notice, Source, checksum
from headstart.files.text import TextFile, writing_text

_SHORT = Notice("Fewer cells than the header has, so the last ones count as missing", warn=True)
_JOINED = Notice("Quotes join several lines into one row, though each could be a row", warn=True)
_LONG = Notice(
    "More cells than the header has; if a cell holds the separator, put quotes around it", warn=True
)
_KEY = re.compile(r"(?i:.*(\b|_)(id|key|code|name|no|nr|number))|.*I[dD]")
# Where quotes are doubled, one that follows a backslash ends its cell or has another after it.
_ESCAPED_QUOTE = re.compile(rb'\\"[^",;|\t\r\n]')
_SEPARATORS = {".csv": ",;", ".tsv": "\t", ".txt": ",;\t| "}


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
        self.dialect = detect_dialect(head, escaped=file.holds(_ESCAPED_QUOTE))
        self.separator = self.dialect.separator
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
        searched = self._records() if quoted else records
        last_filled = any(len(cells) == len(names) + 1 and cells[-1] for cells, _ in searched)
        text = f"Row {number} has one cell fewer than the others"
        # A last cell that is always empty may also come from a separator at the end of each row.
        if last_filled or (quoted and not _KEY.fullmatch(names[0])):
            self.short_header = number
            names.insert(0, "")
            text += ", so column 1 has no name. If it is the last one that has none, name it."
            self.notices.append(Notice(text, warn=not (quoted and last_filled)))
        elif not any("." in cells[0] and is_value(cells[0]) for _, cells, _ in rows):
            text += ", whose empty last cell is left out. If their first cell is a row name from R"
            self.notices.append(Notice(text + ", give that column a name.", warn=True))

    def _records(self) -> Iterator[tuple[list[str], str]]:
        """Each row's cells, and the text that they were read from."""
        dialect, lines = self.dialect, self.file.lines()
        quote, separator = dialect.quote, dialect.separator
        simple = not (dialect.spaced or dialect.escaped)
        first: list[str] = []
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            while line := first.pop() if first else next(lines, ""):
                taken.append(line)
                yield line

        reader = dialect.read(remembered())
        for number, record in enumerate(lines, 1):
            # Most lines need no parser, and splitting them takes half of the time.
            if simple and quote not in record:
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
                cells = dialect.as_written(cells, record)
            if len(cells) > limits.MAX_COLUMNS:
                limits.check_columns(len(cells))
            yield ["", *cells] if number == self.short_header else cells, record

    def _stretches(self) -> Iterator[tuple[Block, list[tuple[str, Notice]]]]:
        """Each block with the records that it came from, data or not, and their roles."""
        records, ahead = tee(self._records())
        judged = roles((cells for cells, _ in ahead), self.layout)
        numbered = enumerate(zip(records, judged, strict=True), 1)
        width, quote = len(self.names), self.dialect.quote
        while True:
            rows, lines, remarks, texts = [], [], [], []
            for line, ((cells, record), role) in islice(numbered, limits.block_rows(width)):
                texts.append((record, role))
                if role is DATA:
                    if len(cells) > width and self._has_spare_cells(cells, line):
                        remarks.append((_LONG, line))
                    if len(cells) < width - 1:
                        remarks.append((_SHORT, line))
                    if quote in record and self._joins_rows(record):
                        remarks.append((_JOINED, line))
                    rows += cells if len(cells) == width else (cells + [""] * width)[:width]
                    lines.append(line)
                elif role is not HEADER:
                    remarks.append((role, line))
            if not texts:
                return
            try:
                flat = pa.array(rows, pa.string())
            except UnicodeError:
                flat = pa.array([HALF_CHARACTERS.sub("\ufffd", cell) for cell in rows], pa.string())
            starts = np.arange(len(lines)) * width
            columns = {name: flat.take(starts + j) for j, name in enumerate(self.names)}
            yield Block(columns, np.array(lines, int), remarks), texts

    def _has_spare_cells(self, cells: list[str], line: int) -> bool:
        """Whether a row ends in more empty cells than the others. Refuses any that are filled."""
        width = len(self.names)
        # The space after a comma shows that it was meant as part of a cell, as in "Paris, TX".
        shifted = len(cells) > self.length and any(x[:1] == " " and x.strip() for x in cells)
        if not (shifted or "".join(cells[width:]).strip()):
            return len(cells) > self.length
        raise InputError(
            f"Row {line} has {len(cells)} cells, but the table has {width} columns. Name every "
            "column, and put quotes around a cell that holds the separator."
        )

    def _joins_rows(self, record: str) -> bool:
        """Whether two stray quotes may have made one cell of the rows between them."""
        cuts = [line.count(self.dialect.separator) for line in record.splitlines() if line.strip()]
        whole = cuts.count(self.length - 1)
        return whole > max(len(cuts) / 2, 1) and cuts[0] == self.length - 1 > 0

    def blocks(self) -> Iterator[Block]:
        return (block for block, _ in self._stretches())

    def writes(self, suffix: str) -> bool:
        return super().writes(suffix) or self.dialect.separator in _SEPARATORS.get(suffix, "")

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        dialect, named = self.dialect, self.layout.header is not None
        with writing_text(out, self.file.encoding, self.file.bom) as file:
            for block, records in self._stretches():
                added = annotate(block)
                positions = self.positions(list(added))
                names = [KEEP if x in self.names else dialect.field(defuse(x)) for x in added]
                rows = zip(*(dialect.fields(c, decimal) for c in added.values()), strict=True)
                for record, role in records:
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
