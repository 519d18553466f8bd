"""The formulas of a workbook in which some cells are written over."""

import re
from html import unescape
from itertools import product
from xml.sax.saxutils import escape

from headstart.files.formats.sheet_ranges import ranges
from headstart.files.formats.sheet_xml import column_number

_FORMULA = re.compile(
    r'(?P<cell><(?P<prefix>\w+:|)c r="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*>)\s*'
    r"(?P<formula><\2f\b(?P<kind>[^>/]*)(?:/>|>(?P<text>[^<]*)</\2f>))\s*(?:<\2v>[^<]*</\2v>)?"
)
_COLUMNS = re.compile(
    r"(?:'((?:[^']|'')+)'!|([\w.]+)!)?(?<![\w.])\$?([A-Z]{1,3})(?:\$?\d+|(?=:))"
    r"(?::\$?([A-Z]{1,3})\$?\d*)?(?![\w(!])"
)


def set_free(xml: str, replaced: set[tuple[int, int]]) -> tuple[str, list[str]]:
    """The sheet in which these cells can be written over, and the array formulas that it lost.

    A formula that was filled down is stored in its first cell alone, so each cell gets its own.
    """
    from openpyxl.formula.translate import Translator

    shared, arrays = {}, []

    def freed(found: re.Match[str]) -> str:
        place, tag = found["column"] + found["row"], found["prefix"] + "f"
        if number := re.search(r"\ssi=.(\d+)", found["kind"]):
            if found["text"] and (column_number(found["column"]), int(found["row"])) in replaced:
                shared[number[1]] = Translator("=" + unescape(found["text"]), place)
            if number[1] in shared:
                own = escape(shared[number[1]].translate_formula(place)[1:])
                return found[0].replace(found["formula"], f"<{tag}>{own}</{tag}>")
        elif "array" in found["kind"] and ":" in found["kind"]:
            left, top, right, bottom = next(ranges(found["formula"], "f"))
            if not replaced.isdisjoint(product(range(left, right + 1), range(top, bottom + 1))):
                arrays.append(place)
                return re.sub(r' cm="\d+"', "", found[0].replace(found["formula"], ""), count=1)
        return found[0]

    return _FORMULA.sub(freed, xml), arrays


def without_stale_results(
    sheets: dict[str, str], workbook: str, edited: str, columns: dict[int, str]
) -> dict[str, str]:
    """The sheets, less the stored results of formulas that lead back to the edited `columns`.

    LibreOffice recalculates no others. The columns' own results are labels, so they stay.
    """
    stale, before = {(edited, column) for column in columns}, 0
    defined = re.findall(r'definedName\s[^>]*?name="([^"]+)"[^>]*>([^<]*)', workbook)

    def is_stale(text: str, sheet: str) -> bool:
        return any(name in text for name in names) or any(
            (quoted.replace("''", "'") or plain or sheet, column) in stale
            for quoted, plain, left, right in _COLUMNS.findall(unescape(text))
            for column in range(column_number(left), column_number(right or left) + 1)
        )

    def cleared(found: re.Match[str]) -> str:
        column, text = column_number(found["column"]), found["text"] or ""
        if number := re.search(r"\ssi=.(\d+)", found["kind"]):
            text = shared.setdefault((sheet, number[1]), text)
        if (sheet == edited and column in columns) or not is_stale(text, sheet):
            return found[0]
        stale.add((sheet, column))
        return re.sub(r' t="\w+"', "", found["cell"]) + found["formula"]

    # A formula over an Excel table names a column as [label].
    names = {f"[{escape(name)}]" for name in columns.values()}
    shared: dict[tuple[str, str], str] = {}
    while before < len(stale):
        before = len(stale)
        names |= {name for name, text in defined if is_stale(text, "")}
        for sheet, xml in sheets.items():
            sheets[sheet] = _FORMULA.sub(cleared, xml)
    return sheets


def recalculating(workbook: str) -> str:
    """The workbook's part with the request that Excel calculate every formula on opening it."""
    workbook = re.sub(r"\sfullCalcOnLoad=.\w+.", "", workbook)
    if not re.search(r"[<:]calcPr\b", workbook):
        before = r"(?s)^.*</(\w+:|)(?:sheets|functionGroups|externalReferences|definedNames)>"
        workbook = re.sub(before + r"(?:\s*<\1definedNames ?/>)?", r"\g<0><\1calcPr/>", workbook)
    return re.sub(r"<(?:\w+:)?calcPr\b[^>/]*?(?=\s*[>/])", r'\g<0> fullCalcOnLoad="1"', workbook)
