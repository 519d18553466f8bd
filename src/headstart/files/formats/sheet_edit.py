"""Adding columns to a sheet of an xlsx, where they are seen and sort with their rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import count, pairwise
from typing import IO, Any

from headstart.errors import InputError
from headstart.files.formats import sheet_formulas, sheet_ranges
from headstart.files.formats.sheet_ranges import Range, ranges, sheet_reference
from headstart.files.formats.sheet_xml import SheetXml, check_width, letters
from headstart.files.formats.xlsx import WORKBOOK, Package
from headstart.files.inference.layout import Layout
from headstart.files.patch import KEEP
from headstart.files.source import Notice

# The parts of a sheet that are tied to its rows.
_ANCHORED = ("table", "comments", "threadedComment", "vmlDrawing", "drawing")
# A formula that names a cell, also one for formatting or validation.
_NAMES_A_CELL = re.compile(r"<(?:\w+:)?(?:f|formula\d?)\b[^>/]*>[^<]*?[A-Z]\$?\d")


def check_movable(package: Package, sheet: str) -> None:
    """Refuse to move rows under a formula, a chart or a pivot table that names them."""
    own = package.sheets[sheet]
    others = (x for x in package.sizes.keys() - {own, WORKBOOK} if x.endswith(".xml"))
    reference = re.compile(rf'{sheet_reference(sheet)}[$A-Z\d]|\ssheet="{re.escape(sheet)}"')
    named = (reference.search(package.text(part)) for part in others if "Strings" not in part)
    if _NAMES_A_CELL.search(package.text(own)) or any(named):
        raise InputError(
            f"The sheet {sheet!r} has no header, and adding one would break the workbook's "
            "formulas or charts. Insert a row of column names first."
        )


class SheetEdit:
    """The changed parts of a workbook. Rows count from 1 and columns from 0."""

    def __init__(self, package: Package, sheet: str, layout: Layout, lines: Sequence[int]) -> None:
        self.package, self.sheet, self.layout = package, sheet, layout
        self.part = package.sheets[sheet]
        self.cells = SheetXml(package.text(self.part))
        self.changed: dict[str, str] = {}
        self.header, self.lines = (layout.header or 0) + 1, list(lines)
        named = [j for j, name in enumerate(layout.names) if name not in layout.unnamed]
        self.left, self.right = min(named, default=0), max(named, default=0)
        if layout.header is None:
            self._insert_header(layout.start + 1)

    def _insert_header(self, row: int) -> None:
        """Without names, a later run could not tell added columns from the user's."""
        self.header, self.lines = row, [line + 1 for line in self.lines]
        for part in (WORKBOOK, *self.package.related(self.part, *_ANCHORED).values()):
            self.changed[part] = sheet_ranges.moved_down(self._text(part), row, self.sheet)
        xml, tag = sheet_ranges.moved_down(self.cells.xml, row, self.sheet), self.cells.prefix
        self.cells = SheetXml(re.sub(f'(?=<{tag}row r="{row + 1}")', f'<{tag}row r="{row}"/>', xml))

    def _text(self, part: str) -> str:
        return self.changed.get(part) or self.package.text(part)

    def write(self, out: IO[bytes], added: Mapping[str, list[Any]]) -> list[Notice]:
        names = self.layout.names
        new = [name for name in added if name not in names]
        filled = self.cells.filled_columns(self.header)
        free = self._free_columns(len(new), filled)
        place = {name: j for j, name in enumerate(names)} | dict(zip(new, free, strict=True))
        columns = [place[name] for name in added]
        rows = dict(zip(self.lines, zip(*added.values(), strict=True), strict=True))
        rows[self.header] = tuple(name if name in new else KEEP for name in added)
        own = [(i, place[name]) for i, name in enumerate(added) if name not in new]
        replaced = {(j, line) for line, row in rows.items() for i, j in own if row[i] is not KEEP}
        xml, arrays = sheet_formulas.set_free(self.cells.xml, replaced)
        if self.layout.header is None:
            numbers = names[: free.start]
            xml = SheetXml(xml).with_cells({self.header: numbers}, range(len(numbers)), self.header)
        xml = SheetXml(xml).with_cells(rows, columns, self.header)
        self.changed[self.part] = sheet_ranges.unhidden(xml, self.cells.prefix, free)
        sorted_ranges = self._grow(new, free)
        self._recalculate({j: names[j] for j, _ in replaced})
        self.package.write(out, self.changed)
        # A note under the table does not join two columns, as one beside it does.
        end = next((a for a, b in pairwise(self.lines) if b > a + 1), self.lines[-1])
        if free.start > self.right + 1:
            filled = self.cells.filled_columns(self.header, end)
        text = "The array formula in {} would write over your labels, so only its results are kept."
        notices = [Notice(text.format(cell), warn=True) for cell in arrays]
        return notices + self._left_behind(sorted_ranges, columns, filled | set(free))

    def _recalculate(self, columns: dict[int, str]) -> None:
        parts, book = self.package.sheets, self._text(WORKBOOK)
        self.changed[WORKBOOK] = sheet_formulas.recalculating(book)
        sheets = {name: self._text(part) for name, part in parts.items() if columns}
        sheets = sheet_formulas.without_stale_results(sheets, book, self.sheet, columns)
        self.changed |= {parts[name]: xml for name, xml in sheets.items()}

    def _free_columns(self, size: int, filled: set[int]) -> range:
        """The first run of columns after the table that holds no original cell."""
        # An array formula owns its cells even where their results are not stored.
        for span in (*ranges(self.cells.xml, "mergeCell"), *ranges(self.cells.xml, "f")):
            if span.bottom >= self.header:
                filled = filled | set(range(span.left, span.right + 1))
        runs = (range(start, start + size) for start in count(self.right + 1))
        free = next(run for run in runs if filled.isdisjoint(run))
        check_width(free.stop)
        return free

    def _grow(self, new: list[str], free: range) -> list[Range]:
        """Widen the tables and the filter that end just before the new columns; return them all."""
        found, right = [], free.stop - 1
        tables = self.package.related(self.part, "table").values()
        for part, tag in [(self.part, "autoFilter"), *((table, "table") for table in tables)]:
            xml = self._text(part)
            span = next(ranges(xml, tag), None)
            if not span or span.top > self.lines[-1] or span.bottom < self.header:
                continue
            # A table's columns must have their names in its own first row.
            fits = tag != "table" or span.top == self.header or 'headerRowCount="0"' in xml
            if new and fits and span.right == free.start - 1:
                span = span._replace(right=right)
                if tag == "table":
                    self.changed[part] = sheet_ranges.widened_table(xml, new, right)
                else:
                    self.changed[part] = sheet_ranges.widened_element(xml, tag, right)
                    name = rf"_FilterDatabase\b[^>]*>{sheet_reference(self.sheet)}"
                    self.changed[WORKBOOK] = sheet_ranges.widened(self._text(WORKBOOK), name, right)
            found.append(span)
        return found

    def _left_behind(
        self, spans: list[Range], columns: list[int], filled: set[int]
    ) -> list[Notice]:
        """A sort moves a table or a filter's range, or else all up to the first empty column."""
        first, last = min(columns), max(columns)
        spans = [span for span in spans if span.left <= first]
        covered = all(span.right >= last for span in spans)
        if covered and (spans or filled.issuperset(range(self.left, last))):
            return []
        cause = "outside the sheet's table or filter" if spans else "beyond an empty column"
        text = (
            f"The added columns, {letters(first)} to {letters(last)}, are {cause}, so a sort does "
            "not move them with their rows. Select all columns before you sort."
        )
        return [Notice(text, warn=True)]
