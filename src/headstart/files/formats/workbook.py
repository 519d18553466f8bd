"""One sheet of a workbook."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from string import digits
from typing import IO, Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import from_values, show
from headstart.files.formats.sheet_edit import SheetEdit
from headstart.files.formats.sheet_xml import SheetXml, column_number
from headstart.files.formats.xlsx import Package, unreadable
from headstart.files.inference.layout import HEAD_ROWS, find_layout
from headstart.files.inference.roles import DATA, HEADER, roles
from headstart.files.patch import values_of
from headstart.files.source import Annotate, Block, Cells, Notice, Source, listing

# Floats above this cannot tell one whole number from the next.
_LARGEST_WHOLE = 2**53
# A sheet of this many rows and columns is a table, and no cover page or list of notes.
_TABLE_ROWS, _TABLE_COLUMNS = 20, 3
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Workbook(Source):
    def __init__(self, path: Path, sheet: str | int | None, header: bool | None) -> None:
        super().__init__(path)
        limits.check_held(path.name, size=path.stat().st_size)
        content = path.read_bytes()
        self.package: Package | None = None
        """Only an xlsx has one, and only that can be written again."""
        try:
            package = Package(path.name, content) if content.startswith(b"PK") else None
            if package and package.sheets:
                self.package, self.grid = package, self._read_xlsx(package, sheet)
            else:
                limits.check_held(path.name, size=sum(package.sizes.values()) if package else 0)
                self.grid = self._read_other(content, sheet)
        except CalamineError as error:
            if _ENCRYPTED in content:
                raise InputError(f"{path.name} has a password. Save a copy without one.") from None
            raise unreadable(path.name, error) from None
        grid = self.grid
        first = next((i for i, row in enumerate(grid) if row.count("") < len(row)), 0)
        head = [list(map(show, row)) for row in grid[first : first + HEAD_ROWS]]
        self.layout = find_layout([*[()] * first, *head], header, ragged=False)
        self.names = self.layout.names
        self.unnamed = self.layout.unnamed
        self.notices += self.layout.notices
        judged = list(enumerate(roles(grid, self.layout), 1))
        self.lines = [line for line, role in judged if role is DATA]
        self._unmerge()
        columns = {name: from_values(cells) for name, cells in self._exact().items()}
        remarks = [(role, line) for line, role in judged if role not in (DATA, HEADER)]
        self.block = Block(columns, np.array(self.lines, int), remarks, self._exact)

    def _read_xlsx(self, package: Package, wanted: str | int | None) -> list[list[Any]]:
        sheet = cache(lambda name: SheetXml(package.text(package.sheets[name])))
        self._choose(list(package.sheets), package.hidden, wanted, lambda name: sheet(name).shape)
        cells = sheet(self.sheet)
        cells.check_span(self.sheet)
        with CalamineWorkbook.from_filelike(package.with_one_sheet(self.sheet, cells.xml)) as book:
            grid = self._grid(_sheet(book, self.sheet))
        errors = cells.errors()
        # This one means missing, so it needs no warning, and is kept as text for converting.
        for cell in [cell for cell, text in errors.items() if text == "#N/A"]:
            name = cell.rstrip(digits)
            with suppress(IndexError, ValueError):
                grid[int(cell[len(name) :]) - 1][column_number(name)] = errors.pop(cell)
        unsaved = "Formulas without a stored result (open the workbook and save it)"
        unread = {"Cells with an error": list(errors), unsaved: cells.formulas_without_results()}
        for reason, found in unread.items():
            text = f"{reason} count as missing: {listing(found, len(found))}."
            self.notices += [Notice(text, warn=True)] * bool(found)
        return grid

    def _read_other(self, content: bytes, wanted: str | int | None) -> list[list[Any]]:
        with CalamineWorkbook.from_filelike(BytesIO(content)) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            hidden = {s.name for s in sheets if s.visible != SheetVisibleEnum.Visible}
            sheet = cache(partial(_sheet, book))
            names = [s.name for s in sheets]
            self._choose(names, hidden, wanted, lambda n: (sheet(n).height, sheet(n).width))
            return self._grid(sheet(self.sheet))

    def _grid(self, sheet: CalamineSheet) -> list[list[Any]]:
        """All cells from A1 on."""
        bottom, right = sheet.end or (0, 0)
        limits.check_held(f"The sheet {self.sheet!r}", cells=(bottom + 1) * (right + 1))
        self.merged: list[tuple[tuple[int, int], tuple[int, int]]] = []
        with suppress(MergedCellsNotSupported):
            self.merged = sheet.merged_cell_ranges
        return sheet.to_python(skip_empty_area=False)

    def _unmerge(self) -> None:
        """Only the first cell of a merged range has its value. Titles are left as they are.

        It is given to each row, but not to each column: a heading or a remark that is merged
        across the table would become a label.
        """
        for (top, left), (bottom, _) in self.merged:
            lines = self.lines[bisect_right(self.lines, top) : bisect_right(self.lines, bottom + 1)]
            for row in (self.grid[line - 1] for line in lines if top >= self.layout.start):
                row[left : left + 1] = self.grid[top][left : left + 1]

    def _choose(
        self,
        names: Sequence[str],
        hidden: set[str],
        wanted: str | int | None,
        shape: Callable[[str], tuple[int, int]],
    ) -> None:
        if wanted is None:
            sizes = {}
            for name in (name for name in names if name not in hidden):
                height, width = shape(name)
                sizes[name] = height * width
                if height >= _TABLE_ROWS and width >= _TABLE_COLUMNS:
                    break
            if not sizes:
                raise InputError(
                    f"{self.path.name} shows no sheet of cells. Name one with --sheet."
                )
            self.sheet = max(sizes, key=sizes.__getitem__)
            text = f"Read the sheet {self.sheet!r}, one of {len(names)}; --sheet picks another."
            self.notices += [Notice(text, warn=self.sheet != names[0])] * (len(names) > 1)
        else:
            known = {str(number): name for number, name in enumerate(names, 1)}
            known |= {name.strip().casefold(): name for name in names}
            if (found := known.get(str(wanted).strip().casefold())) is None:
                raise InputError(
                    f"{self.path.name} has no sheet {wanted!r}. --sheet takes a number from 1 or "
                    f"one of {', '.join(map(repr, names))}."
                )
            self.sheet = found
        self.sheets = list(names)
        self.extras = [f"the sheet {name!r}" for name in names if name != self.sheet]

    def _exact(self) -> dict[str, Cells]:
        rows = [self.grid[line - 1] for line in self.lines]
        return {name: [_as_shown(row[j]) for row in rows] for j, name in enumerate(self.names)}

    def writes(self, suffix: str) -> bool:
        return self.package is not None and super().writes(suffix)

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        assert self.package
        added = {name: values_of(column) for name, column in annotate(self.block).items()}
        return SheetEdit(self.package, self.sheet, self.layout, self.lines).write(out, added)


def _as_shown(value: Any) -> Any:
    """A workbook stores every number as a float."""
    if type(value) is float and value.is_integer() and abs(value) < _LARGEST_WHOLE:
        return int(value)
    return None if value == "" else value


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    """With its merged ranges, which calamine reads from every format but OpenDocument."""
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)
