"""CSV and its relatives, read and written in blocks.

Records are kept as they are written, so the user's quoting, padding and line ends survive.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile, tee
from statistics import mode
from typing import IO

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import HALF_CHARACTERS, MISSING, defuse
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
_SPLIT = Notice(
    "The last cell may be the end of the one before it; if so, put quotes around both", warn=True
)
_KEY = re.compile(r"(?i:.*(\b|_)(id|key|code|name|no|nr|number))|.*I[dD]")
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
        self.dialect = detect_dialect(head, file.lines())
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
        rows = [cells for cells in grid[self.layout.start :] if any(cells)]
        self.length = max(mode(map(len, rows or [[]])), len(self.names))
        # Where rows leave off an empty last cell, a separator too many makes none too long.
        self.stops_short = len(self.names) - 1 in map(len, rows)
        # Where cells of one line hold the separator, quotes are likely to be meant.
        cells_of_one_line = (cell for row in grid for cell in row if cell.splitlines() == [cell])
        self.quotes_separators = any(self.separator in cell for cell in cells_of_one_line)
        self.seen: defaultdict[int, set[str]] = defaultdict(set)
        """What each column holds in those of the first rows whose cells cannot have shifted."""
        for cells in (row for row in rows if len(row) <= self.length and not _ends_a_phrase(row)):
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
                    if len(cells) != width or self.stops_short:
                        remarks += [(doubt, line) for doubt in self._doubts(cells, line)]
                    if quote in record and self._joins_rows(record, line):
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

    def _doubts(self, cells: list[str], line: int) -> Iterator[Notice]:
        """Whether cells may have shifted, as from a separator inside one. Refuses if they have.

        Any such separator moves the last filled cell, so that one is compared with its column.
        """
        width, spare = len(self.names), len(cells) > self.length
        j = next((j for j in reversed(range(len(cells))) if cells[j].strip()), 0)
        last, own, left = cells[j].strip(), self.seen[j], self.seen[j - 1]
        new_word = spare and last not in own and not is_value(last)
        from_the_left = new_word and last in left and left.isdisjoint(own)
        if j >= width or from_the_left or (new_word and _ends_a_phrase(cells)):
            raise InputError(
                f"Row {line} has {len(cells)} cells, but the table has {width} columns. Name every "
                "column, and put quotes around a cell that holds the separator."
            )
        if spare and (last not in own or last in left):
            yield _LONG
        elif len(cells) < width - 1:
            yield _SHORT
        elif self.stops_short and j == width - 1 and last not in own and _ends_a_phrase(cells):
            yield _SPLIT

    def _joins_rows(self, record: str, line: int) -> bool:
        """Whether two stray quotes may have made one cell of several rows. Refuses if they have."""
        if len(lines := record.splitlines()) < 2:
            return False
        rows = [text.split(self.dialect.separator) for text in lines if text.strip()]
        whole, valued = [row for row in rows if len(row) == self.length > 1], self.layout.valued
        if len(rows[0]) != self.length or len(whole) <= max(len(rows) / 2, 1):
            return False
        cells = [(j, cell.strip(" '\"")) for row in whole for j, cell in enumerate(row)]
        values = [is_value(cell) for j, cell in cells if j in valued and cell not in MISSING]
        # Lists of numbers also split into rows, but put numbers among the words.
        listed = any(is_value(x.strip()) for r in whole for j, x in enumerate(r) if j not in valued)
        if all(values) and len(values) >= len(whole) and not (listed or self.quotes_separators):
            raise InputError(
                f"A quote in row {line} joins {len(lines)} lines that each look like a row. Remove "
                "it and the closing one, or write each as two inside quotes."
            )
        return all(values)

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
        fields += ["NA" * self.dialect.aligned] * (max(positions) + 1 - len(fields))
        for position, field in zip(positions, new, strict=True):
            if field is not KEEP:
                fields[position] = field
        return self.dialect.separator.join(fields)


def _ends_a_phrase(cells: list[str]) -> bool:
    """Whether the last filled cell follows a space, as in ``Paris, TX``, unlike the others."""
    starts = [cell[0] for cell in cells if cell.strip()]
    return len(starts) > 1 and starts[-1] == " " != starts[1 if len(starts) > 2 else 0]
