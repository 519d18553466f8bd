"""The ranges in a workbook's XML that must follow added columns and rows."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from headstart.files.formats.sheet_xml import column_number, letters, storable

_TAG = r"<(?:\w+:)?"
_CELLS = r"[$A-Z\d:]+"
_CELL = r"(\$?[A-Z]*\$?)(\d+)"
# Wide enough for a name such as diagnosis_confidence.
_COLUMN_WIDTH = 20


class Range(NamedTuple):
    """Columns count from 0 and rows from 1, and both ends are included."""

    left: int
    top: int
    right: int
    bottom: int


def ranges(xml: str, tag: str) -> Iterator[Range]:
    """The range of each such element."""
    for reference in re.findall(rf"""{_TAG}{tag}\b[^>]*?\sref=["']({_CELLS})""", xml):
        first, *_, last = re.findall(r"([A-Z]+)\$?(\d*)", reference) * 2 or [("A", "")] * 2
        left, right = column_number(first[0]), column_number(last[0])
        yield Range(left, int(first[1] or 1), right, int(last[1] or 2**20))


def widened(xml: str, before: str, right: int) -> str:
    """The range that follows the pattern `before`, ending in the column `right`."""
    return re.sub(rf"({before}[$A-Z\d]+:\$?)[A-Z]+", rf"\g<1>{letters(right)}", xml, count=1)


def widened_element(xml: str, tag: str, right: int) -> str:
    return widened(xml, rf"""{_TAG}{tag}\b[^>]*?\sref=["']""", right)


def widened_table(xml: str, names: Sequence[str], right: int) -> str:
    """An Excel table with more columns, so that sorting it moves them too."""
    xml = widened_element(widened_element(xml, "table", right), "autoFilter", right)
    ids = [int(found) for found in re.findall(rf"""{_TAG}tableColumn\b[^>]*?\sid=["'](\d+)""", xml)]
    xml = re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(ids) + len(names)}", xml)
    numbered = enumerate(names, max(ids, default=0) + 1)
    new = [f'tableColumn id="{n}" name={quoteattr(storable(name))}/>' for n, name in numbered]
    return re.sub(r"</(\w+:|)tableColumns>", lambda x: f"<{x[1]}".join(["", *new]) + x[0], xml)


def sheet_reference(sheet: str) -> str:
    """A pattern for the start of a reference to this sheet, such as ``'My data'!``."""
    name = re.escape(escape(sheet.replace("'", "''")))
    quote = "(?:'|&apos;)"
    return rf"(?<![\w.])(?:{quote}{name.replace(chr(39), quote)}{quote}|{name})!"


def unhidden(xml: str, prefix: str, columns: range) -> str:
    """The sheet with a width of their own for these columns, which may have been hidden."""
    first, last = columns.start + 1, columns.stop
    spans = [(first, last, f' width="{_COLUMN_WIDTH}" customWidth="1"')]
    found = re.search(
        rf"<{prefix}cols\s*(?:/>|>.*?</{prefix}cols>)|(?=<{prefix}sheetData)", xml, re.S
    )
    if not (found and columns):
        return xml
    for attributes in re.findall(rf"<{prefix}col(\s[^>]*?)/?>", found[0]):
        ends = dict(re.findall(r"""\s(min|max)=["'](\d+)""", attributes))
        rest = re.sub(r"""\s(min|max)=["']\d+.""", "", attributes)
        low, high = int(ends.get("min", 1)), int(ends.get("max", 1))
        spans += [(low, min(high, first - 1), rest), (max(low, last + 1), high, rest)]
    body = (f'<{prefix}col min="{a}" max="{b}"{rest}/>' for a, b, rest in sorted(spans) if a <= b)
    return f"{xml[: found.start()]}<{prefix}cols>{''.join(body)}</{prefix}cols>{xml[found.end() :]}"


def moved_down(xml: str, row: int, sheet: str) -> str:
    """Any part with its cells, ranges, anchors and references to `sheet` lower from `row` on."""

    def moved(found: re.Match[str], first: int = 1) -> str:
        return f"{found[1]}{min(int(found[2]) + (int(found[2]) - first >= row - 1), 2**20)}"

    def all_moved(found: re.Match[str]) -> str:
        return found[1] + re.sub(_CELL, moved, found[2])

    # Only names and links are searched for the sheet, since a cell's text may read Sheet1!A1.
    named = rf"({sheet_reference(sheet)})([$A-Z\d:]+)(?![\w.])"
    pointer = r"""definedName\s[^<]*|<[^<>]*\slocation=[^>]*"""
    xml = re.sub(pointer, lambda found: re.sub(named, all_moved, found[0]), xml)
    placed = rf"""({_TAG}(?:(?:row|c) r=.|sqref>|[^<>]*?\s(?:sq)?ref=.))([$A-Z\d: ]+)"""
    # Pictures and the boxes of comments count their rows from 0.
    return re.sub(rf"({_TAG}[Rr]ow>)(\d+)", partial(moved, first=0), re.sub(placed, all_moved, xml))
