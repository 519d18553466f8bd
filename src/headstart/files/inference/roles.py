"""Telling rows of data from the titles, totals and repeated headers among them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

from headstart.files.cells import MISSING, show, tidy
from headstart.files.inference.layout import Layout, is_value
from headstart.files.source import Notice

DATA = Notice("Data")
HEADER = Notice("Header")
BLANK = Notice("Skipped as empty")
TITLE = Notice("Skipped as a title")
REPEAT = Notice("Skipped as a repeated header")
NOTE = Notice("Skipped as a note", warn=True)
UNITS = Notice("Skipped as types or units", warn=True)
TOTAL = Notice("Skipped as a total", warn=True)
QUESTIONS = Notice("Read as part of the header")
ASIDES = (TITLE, NOTE, UNITS, TOTAL)

_TOTALS = frozenset(
    word + end
    for word in ("total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "average")
    for end in ("", ":")
)
_COMMENT = re.compile(r"#\s|```")
_REMARK = re.compile(r"[*†]|[(\[]?\d[)\]] |(source|notes?)\s?:", re.IGNORECASE)
_FOOTNOTE = re.compile(
    r"©|.{1,30}:$|(sources?|notes?|copyright|generated|exported|printed|downloaded|updated)\b"
    r"|\w+ (by|on|at)\b",
    re.IGNORECASE,
)
# In a narrower table, a row with one filled cell is ordinary data.
_COLUMNS_FOR_NOTES = 3
# More rows than this are no notes under a table, however they begin.
_NOTE_ROWS = 5
_PERHAPS_NOTE = Notice("A note, unless data follows")
_MAYBE_DATA = DATA, _PERHAPS_NOTE
# A repeated header may spell a few names differently.
_ALIKE = 0.75


def roles(rows: Iterable[Sequence[Any]], layout: Layout) -> Iterator[Notice]:
    """What each row of the sheet is. It reads ahead, as only the table's end tells its notes."""
    held: list[Notice] = []
    doubted = 0
    for role in _first_look(rows, layout):
        doubted += role is _PERHAPS_NOTE
        if role is DATA or not 0 < doubted <= _NOTE_ROWS:
            if held:
                yield from (DATA if x is _PERHAPS_NOTE else x for x in held)
            held, doubted = [], doubted * (role is not DATA)
            yield DATA if role is _PERHAPS_NOTE else role
        else:
            held.append(role)
    yield from (NOTE if role is _PERHAPS_NOTE else role for role in held)


def _first_look(rows: Iterable[Sequence[Any]], layout: Layout) -> Iterator[Notice]:
    judge = _Judge(layout)
    first, second = judge.first, judge.first + 1
    unusual = {"", layout.written[first].lower(), *_TOTALS}
    role, bare = BLANK, None
    for index, (row, following) in enumerate(pairwise(chain(rows, [()]))):
        if (
            role is DATA
            and len(row) > second
            and str(row[second]).strip()
            and (lead := str(row[first]).strip().lower()) not in unusual
            and (lead[0].isdigit() or lead[0] == "-" or first not in layout.valued)
            and not lead.startswith(("note", "source", "*"))
        ):
            role = DATA
        elif index < layout.start:
            role = TITLE if _filled(row) else BLANK
            if layout.header is not None and index >= layout.header:
                role = HEADER if index == layout.header else QUESTIONS
        elif index in layout.subheaders:
            role = UNITS
        elif row.count("") == len(row):
            role = BLANK
        else:
            cells, judge.was_bare = _filled(row), bare == index - 1
            role = judge.role(cells, role, following)
            bare = index if len(cells) == 1 and role in _MAYBE_DATA else None
        yield role


def _filled(row: Sequence[Any]) -> dict[int, str]:
    return {j: text for j, cell in enumerate(row) if cell != "" and (text := tidy(show(cell)))}


class _Judge:
    """The slow look at a row that may not be data."""

    def __init__(self, layout: Layout) -> None:
        self.valued, self.typical = layout.valued, layout.typical
        self.header = {j: name.lower() for j, name in enumerate(layout.written) if name}
        self.first = min(self.header, default=0)
        self.last = max(self.header, default=len(layout.names))
        self.width = len(self.header or set(layout.names) - layout.unnamed) or len(layout.names)
        # Among rows of data, a word such as "average" is a category, and stays one in the last row.
        self.levels: set[tuple[int, str]] = set()
        self.noting = False
        # After a row of data with only its first cell filled, another is nothing unusual.
        self.was_bare = False

    def role(self, cells: dict[int, str], previous: Notice, following: Sequence[Any]) -> Notice:
        if not cells:
            return BLANK
        if self._repeats_header(cells):
            return REPEAT
        column, lead = next(iter(cells.items()))
        if lead.lower() in _TOTALS and (column, lead) not in self.levels:
            after = _filled(following)
            at_the_end = len(after) < 2 or (self._sums(after) and after.get(column) != lead)
            if self._sums(cells) and (column in self.valued or at_the_end):
                return TOTAL
            if column not in self.valued:
                self.levels.add((column, lead))
        if len(cells) == 1 and column > self.last + 1:
            return NOTE
        if len(cells) == 1 and not is_value(lead):
            if self._repeats_header(_filled(following)):
                return TITLE
            apart = previous in (BLANK, NOTE, TOTAL) or column in self.valued or _REMARK.match(lead)
            unusual = self.typical > 1 and not self.was_bare
            wide = self.width >= _COLUMNS_FOR_NOTES and (unusual or previous not in _MAYBE_DATA)
            comment = _COMMENT.match(lead) and (unusual or previous is BLANK)
            if column <= self.first and self.width > 1 and (comment or (apart and wide)):
                return NOTE
        self.noting = self.width > 1 and self._is_footnote(cells, previous)
        return _PERHAPS_NOTE if self.noting else DATA

    def _is_footnote(self, cells: dict[int, str], previous: Notice) -> bool:
        """Whether a row such as ``Prepared by,the lab`` may be a remark under the table.

        It takes two signs: words where numbers belong, standing apart, and a remark's wording.
        """
        lead = next(iter(cells.values()))
        values = [is_value(c) for j, c in cells.items() if j in self.valued and c not in MISSING]
        apart = previous in (BLANK, NOTE, _PERHAPS_NOTE, TOTAL)
        remark = bool(_REMARK.match(lead) or _COMMENT.match(lead))
        goes_on = previous is NOTE or (apart and self.noting)
        worded = remark or bool(_FOOTNOTE.match(lead)) or (goes_on and not any(values))
        if lead in MISSING or previous in (HEADER, QUESTIONS, UNITS, REPEAT):
            return False
        if len(cells) >= max(self.typical, 2):
            return apart and worded and bool(values) and not any(values)
        return (remark and len(cells) == 1) or (not all(values)) + apart + worded >= 2

    def _repeats_header(self, cells: dict[int, str]) -> bool:
        # Added columns are named in the first header only, so a repeat may be shorter.
        last = max(cells, default=-1)
        names = {j: name for j, name in self.header.items() if j <= last}
        same = [c for j, c in cells.items() if names.get(j) == " ".join(c.lower().split())]
        if all(map(is_value, same)):
            return len(same) == len(self.header) > 0
        return len(same) >= max(min(2, self.width), _ALIKE * len(names))

    def _sums(self, cells: dict[int, str]) -> bool:
        lead, *rest = cells.values()
        # The word stands alone where a script has saved the workbook without its formulas' results.
        enough = bool(rest) or self.width >= _COLUMNS_FOR_NOTES
        return lead.lower() in _TOTALS and enough and all(map(is_value, rest))
