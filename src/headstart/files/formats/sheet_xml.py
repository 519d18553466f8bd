"""The cells in the XML of a worksheet: finding them, and setting some while all else stays.

Loading and saving a workbook with openpyxl would erase the stored results of its formulas.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from xml.sax.saxutils import escape

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import show
from headstart.files.patch import KEEP

# A cell of nothing but white space is among them, since readers of XML drop it.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)|\A[ \t\n](?=\s*\Z)")
_REFERENCE = re.compile(r"""\sr\s*=\s*["']([A-Z]*)(\d+)["']""")
_SHEET_COLUMNS = 16_384
# The reader fills all between a table and a far cell. These many cost it a second or two.
_EMPTY_CELLS, _EMPTY_COLUMNS = 2_000_000, 500


@cache
def letters(column: int) -> str:
    """``A`` for 0 and ``AA`` for 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


@cache
def column_number(name: str) -> int:
    return sum(26**i * (ord(letter) - 64) for i, letter in enumerate(reversed(name))) - 1


def check_width(columns: int) -> None:
    if columns > _SHEET_COLUMNS:
        raise InputError(f"A sheet has room for {_SHEET_COLUMNS:,} columns. Give an --out in CSV.")


def storable(text: str) -> str:
    """Text with the characters that XML forbids or changes in a workbook's own escapes."""
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


class SheetXml:
    """A worksheet in which every row and cell starts with its reference. Rows count from 1."""

    def __init__(self, xml: str) -> None:
        root = re.search(r"<(\w+:)?worksheet\b", xml)
        # Some writers put a namespace prefix on every tag.
        self.prefix = p = (root and root[1]) or ""
        self.xml = xml
        if re.search(f'<{p}c(?! r=")[\\s/>]', xml) or re.search(f'<{p}row(?! r=")[\\s/>]', xml):
            self.xml = self._with_references()
        self._filled = re.compile(rf'<{p}c r="([A-Z]+)\d+"[^>/]*>(?!\s*</|<{p}v ?/></)')

    def _with_references(self) -> str:
        row, column = 0, -1

        def referenced(tag: re.Match[str]) -> str:
            nonlocal row, column
            own, rest = _REFERENCE.search(tag[2]), _REFERENCE.sub("", tag[2])
            if tag[1] == "row":
                row, column = int(own[2]) if own else row + 1, -1
                return f'<{self.prefix}row r="{row}"{rest}>'
            column = column_number(own[1]) if own else column + 1
            return f'<{self.prefix}c r="{letters(column)}{row}"{rest}>'

        return re.sub(f"<{self.prefix}(row|c)(?=[\\s/>])([^>]*)>", referenced, self.xml)

    def filled_columns(self, first_row: int = 1, last_row: int | None = None) -> set[int]:
        """The columns with a value or a formula in these rows, or from the first one on."""
        end = len(self.xml) if last_row is None else self._start_of(last_row + 1)
        found = self._filled.findall(self.xml, self._start_of(first_row), end)
        return set(map(column_number, set(found)))

    def _start_of(self, number: int) -> int:
        rows = re.finditer(f'<{self.prefix}row r="(\\d+)"', self.xml)
        return next((row.start() for row in rows if int(row[1]) >= number), len(self.xml))

    @cached_property
    def _columns(self) -> set[int]:
        return self.filled_columns()

    @cached_property
    def shape(self) -> tuple[int, int]:
        """How many rows and columns are in use."""
        return self.xml.count(f"</{self.prefix}row>"), len(self._columns)

    def check_span(self, sheet: str) -> None:
        """Refuse before reading a sheet that is too large, or that a far cell makes so."""
        if not (last := re.match(f"(?s:.*)({self._filled.pattern})", self.xml)):
            return
        height, width = int(last[1].split('"')[1].lstrip(last[2])), max(self._columns) + 1
        used, empty_columns = math.prod(self.shape), width - len(self._columns)
        if empty_columns > _EMPTY_COLUMNS or height * width - used > max(_EMPTY_CELLS, 10 * used):
            raise InputError(
                f"The sheet {sheet!r} has a cell far from the others, in column "
                f"{letters(width - 1)} or row {height}. Delete it, or move it beside the table."
            )
        limits.check_held(f"The sheet {sheet!r}", cells=height * width)

    def errors(self) -> dict[str, str]:
        """The text of each cell with an error, by its reference."""
        p = self.prefix
        cell = (
            rf'<{p}c r="(\w+)"[^>]*\st="e"[^>/]*>\s*(?:<{p}f\b[^<]*(?:</{p}f>)?)?\s*<{p}v>([^<]*)'
        )
        return dict(re.findall(cell, self.xml)) if ' t="e"' in self.xml else {}

    def formulas_without_results(self) -> list[str]:
        p = self.prefix
        cell = (
            rf'<{p}c r="(\w+)"(?![^>]*t="str")[^>]*><{p}f\b[^<]*(?:</{p}f>)?'
            rf"(?:<{p}v ?/>|<{p}v></{p}v>)?</{p}c>"
        )
        return re.findall(cell, self.xml) if re.search(f"<{p}f[\\s>/]", self.xml) else []

    def with_cells(
        self, rows: Mapping[int, Sequence[object]], columns: Sequence[int], header: int
    ) -> str:
        """The XML with these values in `columns`, each in the style of the cell it replaces."""
        p, first = self.prefix, min(columns)
        cell_pattern = re.compile(rf'<{p}c r="([A-Z]+)\d+"([^>]*?)(?:/>|>.*?</{p}c>)', re.DOTALL)
        places = sorted(enumerate(columns), key=lambda place: place[1])

        def edited(row: re.Match[str]) -> str:
            number, content = int(row[1]), row[3] or ""
            if number not in rows:
                return row[0]
            # Most rows end before the new columns, and need no parsing.
            last = cell_pattern.match(content, max(content.rfind(f'<{p}c r="'), 0))
            ends_before = number != header and last and column_number(last[1]) < first
            found = () if ends_before else cell_pattern.finditer(content)
            old = {column_number(cell[1]): cell for cell in found}
            cells = {-1: content} if ends_before else {j: cell[0] for j, cell in old.items()}
            for i, column in places:
                if rows[number][i] is KEEP:
                    continue
                # A new header cell looks like the one before the new columns.
                model = (old.get(first - 1) if number == header else None) or old.get(column)
                style = model and re.search(r'\ss="\d+"', model[2])
                start = f'<{p}c r="{letters(column)}{number}"{style[0] if style else ""}'
                cells[column] = start + _value(p, rows[number][i])
            attributes = re.sub(r"""\sspans=["'][^"']*["']""", "", row[2]) if row[2] else ""
            body = "".join(cells[column] for column in sorted(cells))
            return f'<{p}row r="{number}"{attributes}>{body}</{p}row>'

        row_pattern = rf'<{p}row r="(\d+)"([^>]*?)(?:/>|>((?>(?:[^<]++|<(?!/{p}row>))*))</{p}row>)'
        # The size is optional, and a wrong one hides cells from some readers.
        xml = re.sub(rf"<{p}dimension\b[^>]*?(?:/>|></{p}dimension>)", "", self.xml, count=1)
        return re.sub(row_pattern, edited, xml)


def _value(p: str, value: object) -> str:
    """The rest of a cell after its reference. Text is stored as text, never as a formula."""
    if value is None or value == "" or (isinstance(value, float) and not math.isfinite(value)):
        return "/>"
    if isinstance(value, bool):
        return f' t="b"><{p}v>{value:d}</{p}v></{p}c>'
    if isinstance(value, int | float):
        return f"><{p}v>{value}</{p}v></{p}c>"
    text = escape(storable(show(value)))
    return f' t="inlineStr"><{p}is><{p}t xml:space="preserve">{text}</{p}t></{p}is></{p}c>'
