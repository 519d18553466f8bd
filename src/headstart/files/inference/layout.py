"""Finding the header among the first rows of a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median_high
from unicodedata import east_asian_width

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import MISSING, tidy
from headstart.files.inference.dates import iso_date
from headstart.files.inference.numbers import is_number
from headstart.files.inference.questions import Cells, survey_names
from headstart.files.source import Notice

# Room for a long preamble, with enough rows below it to show what each column holds.
HEAD_ROWS = 120
_PREAMBLE_ROWS = 30
# A column's name has at most so many words, and a sentence more.
NAME_WORDS = 3
_STOPS = (".", "!")
_REMARK = re.compile(r"# |sep=.?$|```")
# Enough columns to tell a header by; a wide table is judged on its first and last ones.
_JUDGED_COLUMNS = 60
# A header may leave a few names blank or repeat them; a row of group names leaves most.
_NEARLY_AS_FULL = 0.75
# Orange writes two rows under the names, and a data logger may add a third.
_MOST_SUBHEADERS = 3
# The types and roles in the second and third rows of Orange's tables.
_DECLARATIONS = {"continuous", "discrete", "string", "time", "class", "meta", "ignore", "weight"}


@dataclass(frozen=True)
class Layout:
    """Where a table starts in its sheet. Rows are counted from 0."""

    header: int | None
    start: int
    """The first row after a header, which in a survey may have several."""
    names: list[str]
    written: list[str]
    """The header's own cells: blank where a column has no name."""
    unnamed: set[str]
    """The columns that are no part of the table unless they have cells."""
    valued: frozenset[int]
    """The columns that hold numbers or dates."""
    typical: int
    """How many cells a row of data usually fills."""
    subheaders: list[int]
    """The rows under the header that describe its columns, such as units or types."""
    notices: list[Notice]


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(iso_date(cell)) or cell.lower() in ("true", "false")


class _Head:
    """The first rows that are not blank, each as its filled cells by column."""

    def __init__(self, grid: Sequence[Sequence[str]]) -> None:
        cells = ({j: tidy(cell) for j, cell in enumerate(row) if cell} for row in grid)
        rows = {i: {j: cell for j, cell in row.items() if cell} for i, row in enumerate(cells)}
        self.rows = {i: row for i, row in rows.items() if row}
        if not self.rows:
            raise InputError("The file holds no table: it is empty.")
        below = list(self.rows)[len(self.rows) // 2 :]
        self.lengths = list(map(len, grid))
        self.width = max(len(grid[i]) for i in below)
        limits.check_columns(self.width)
        self.last_column = max(max(self.rows[i]) for i in below)
        self.typical = median_high(len(self.rows[i]) for i in below)
        # Without copies of a row, a header that is repeated does not look like common values.
        self.seen = Counter(chain(*{tuple(row.items()) for row in self.rows.values()}))
        # A survey marks a ticked box with the column's own name, and leaves the others blank.
        distinct = Counter(j for j, _ in self.seen)
        filled = Counter(j for row in self.rows.values() for j in row)
        self.ticks = {j for j in distinct if distinct[j] == 1 and filled[j] < len(self.rows)}
        self.valued: set[int] = set()
        self.levels: set[int] = set()
        half = _JUDGED_COLUMNS // 2
        for j in {*range(self.width)[:half], *range(self.width)[-half:]}:
            column = [c for i in below if (c := self.rows[i].get(j, "")) not in MISSING]
            if 2 * sum(map(is_value, column)) > len(column):
                self.valued.add(j)
            elif 5 * len(set(column)) <= len(column) > 0:
                self.levels.add(j)

    def wide(self) -> list[int]:
        """The rows that have too many cells for a title."""
        least = max(self.typical // 2 + 1, min(2, max(map(len, self.rows.values()))))
        wide = [i for i, row in self.rows.items() if len(row) >= least]
        if self.typical == 1:
            wide = wide[self._titles_above_text(wide) :]
        # Export details such as "Rows,120" can pass for data, but a fuller row of words follows.
        fullest = max(wide[:_PREAMBLE_ROWS], key=lambda i: len(self.rows[i]))
        values = self.values(fullest)
        if values and not any(values) and fullest - 1 not in self.rows:
            return wide[wide.index(fullest) :]
        return wide

    def _titles_above_text(self, rows: list[int]) -> int:
        """How many rows precede the name of a single column of sentences, which is no wider.

        They are set apart from it by an empty row, or are remarks such as ``# Source: ...``.
        """
        texts = [" ".join(self.rows[i].values()) for i in rows]
        if median_high(len(text.split()) for text in texts) <= NAME_WORDS:
            return 0
        for count, text in enumerate(texts[:_PREAMBLE_ROWS]):
            remarks = all(map(_REMARK.match, texts[:count]))
            apart = rows[count] - 1 not in self.rows and len(texts[0].split()) > 1
            named = len(text.split()) <= NAME_WORDS and not _REMARK.match(text)
            if named and count and (remarks or apart):
                return count
            if len(text.split()) > NAME_WORDS and count and not _REMARK.match(text):
                break
        return 0

    def values(self, i: int) -> list[bool]:
        """For each cell of the row in a column of values, whether it is one."""
        cells = (self.rows.get(i, {}).get(j, "") for j in self.valued)
        return [is_value(cell.lstrip("~= ")) for cell in cells if cell not in MISSING]

    def recurring(self, i: int) -> int:
        """How many cells of the row are found again in their column."""
        return sum(self.seen[j, c] > 1 and j not in self.ticks for j, c in self.rows[i].items())

    def is_data(self, i: int) -> bool:
        if values := self.values(i):
            return all(values) or (any(values) and not self._numbered(i) and self.recurring(i) > 0)
        if self._names_all_but_index(i):
            return False
        return 2 * self.recurring(i) >= len(self.rows[i]) or bool(self.valued)

    def _names_all_but_index(self, i: int) -> bool:
        """Whether the row is a header that leaves a column of row numbers unnamed."""
        named = {j for j, cell in self.rows[i].items() if len(cell.split()) <= NAME_WORDS}
        unnamed = set(range(self.last_column + 1)) - named
        if len(unnamed) != 1 or (j := unnamed.pop()) not in self.valued or self.recurring(i):
            return False
        index = [row[j] for k, row in self.rows.items() if k > i and j in row]
        return len(set(index)) == len(index)

    def _numbered(self, i: int) -> bool:
        """Whether the row counts its columns: 0, 1, 2 or 2019, 2020."""
        run = [int(cell) for cell in self.rows[i].values() if re.fullmatch("[0-9]{1,9}", cell)]
        steps = {b - a for a, b in pairwise(run)}
        years = len(run) > 1 and all(1900 <= number <= 2100 for number in run)
        enough = (len(run) > 2 or years) and len(run) >= sum(self.values(i))
        return enough and len(steps) == 1 and min(steps) > 0

    def names_in_numbers(self, i: int) -> bool:
        """Whether a row that looks like data is a header, such as ``country,2019,2020``."""
        row = self.rows[i]
        if len(set(row.values())) < max(len(row), self.typical - 1):
            return False
        unseen = [j in row and self.seen[j, row[j]] == 1 for j in self.levels]
        if unseen and not all(unseen):
            return False
        return bool(unseen) or (self._numbered(i) and self.recurring(i) < len(row) / 2)

    def half_named(self, i: int, *, declared: bool) -> bool:
        """Whether a row with few cells, right above the data, is a header and no title."""
        cells = self.rows.get(i, {})
        if not cells or any(self.values(i)) or self.lengths[i] < (2 if declared else self.width):
            return False
        # A title may start in any column, but hardly in the last, where the labels go.
        return declared or len(cells) > 1 or max(cells) >= self.last_column

    def subheaders(self, top: int) -> list[int]:
        """The rows under the header with only words over the numbers, as ``kg`` and ``cm``."""
        found: list[int] = []
        for i in range(top + 1, top + 1 + _MOST_SUBHEADERS):
            if i not in self.rows or any(values := self.values(i)):
                break
            cells, rows_follow = self.rows[i], i < max(self.rows)
            only_those = cells.keys() <= self.valued
            words = len(values) >= 2 - only_those or (found and self.valued and rows_follow)
            declared = rows_follow and set(cells.values()) <= _DECLARATIONS
            if self.recurring(i) or not (words or declared):
                break
            found.append(i)
        return found

    def survey_header(self) -> tuple[int, Cells, int] | None:
        """The first row, the names and the number of rows of a header that has several."""
        widest = self.wide()[0]
        for top in (i for i in self.rows if i <= widest):
            names, count = survey_names(self.rows, top, self.valued)
            if count > 1 and not any(self.values(top) + self.values(top + 1)):
                return top, names, count
        return None

    def sentence(self, i: int) -> str:
        """Any cell of the row that reads like the sentences below it, in a table of words alone."""
        for j, cell in self.rows[i].items() if not self.valued else ():
            usual = median_high(_words(row[j]) for row in self.rows.values() if j in row)
            phrase = _words(cell) > (1 if len(self.rows[i]) == 1 else NAME_WORDS)
            if usual > NAME_WORDS and ((phrase and not cell.istitle()) or cell.endswith(_STOPS)):
                return cell
        return ""

    def best_header(self, rows: list[int]) -> int:
        """The fullest of these rows; of equally full ones, the first after the last blank row."""

        def names(i: int) -> float:
            return len(set(self.rows[i].values())) + (0 not in self.rows[i]) / 2

        rows = [i for i in rows if max(self.rows[i]) < self.width] or rows
        # A line that ends before the names under it do is a title.
        rows = [i for i in rows if i == rows[-1] or self.lengths[i] > max(self.rows[rows[-1]])]
        full = [i for i in rows if names(i) >= _NEARLY_AS_FULL * max(map(names, rows))]
        # Data with a slip among its numbers is no header, where a row of words is as full.
        full = [i for i in full if not any(self.values(i)) or self._numbered(i)] or full
        return max(i for i in full if i - 1 not in full)


def _words(text: str) -> int:
    """Where a script has no spaces, a word has about two characters."""
    return len(text.split()) + sum(east_asian_width(x) == "W" for x in text[:20]) // 2


def find_layout(grid: Sequence[Sequence[str]], header: bool | None, *, ragged: bool) -> Layout:
    """The layout of a sheet from its first rows.

    With `ragged`, the header's length is the table's width; otherwise all rows are equally long.
    """
    head = _Head(grid)
    notices: list[Notice] = []
    if header is not False and (survey := head.survey_header()):
        named, (top, cells, count) = True, survey
    else:
        named, top, doubt = _find_header(head, header)
        cells, count = head.rows[top] if named else {}, int(named)
        notices = [Notice(doubt, warn=True)] if doubt else []
    if not named:
        notices.append(Notice("The table has no header, so its columns are named 1, 2, 3, ..."))
    width = max(map(len, grid[top : top + count])) if named and ragged else head.width
    if ragged and not named:
        # One row with a separator too many does not make a column.
        usual = median_high(len(grid[i]) for i in head.rows)
        width = min(width, max(usual, *(max(row) + 1 for row in head.rows.values())))
    limits.check_columns(width)
    written = [" ".join(cells.get(j, "").split()) for j in range(width)]
    subheaders = head.subheaders(top) if count == 1 else []
    names = unique_names(written, notices)
    used = Counter(j for row in head.rows.values() for j in row)
    # One stray cell does not make columns of all that lies between it and the table.
    last = max((j for j in used if used[j] > 1), default=0)
    inside = range(0) if named else range(min(used), last)
    unnamed = {name for j, name in enumerate(names) if not written[j] and j not in inside}
    valued, row = frozenset(head.valued), top if named else None
    return Layout(
        row, top + count, names, written, unnamed, valued, head.typical, subheaders, notices
    )


def _find_header(head: _Head, header: bool | None) -> tuple[bool, int, str]:
    """Whether the table has a row of names, its first row, and any doubt about the two."""
    wide = head.wide()
    solid = (i for i in wide if len(head.rows[i]) >= _NEARLY_AS_FULL * head.typical)
    data = next((i for i in solid if head.is_data(i)), None)
    above = [i for i in wide if data is not None and i < data and not head.is_data(i)]
    if above and not head.valued and len(head.rows[above[0]]) >= head.typical:
        # Among words alone, a row of data differs from a header only by its common values.
        after_blank = [i for i in above[1:] if head.levels and i - 1 not in head.rows]
        above = after_blank[:1] or above[:2]
    top = head.best_header(above) if above else wide[0] if data is None else data
    taken = f"Row {top + 1} is taken for the header"
    doubt = f"{taken}. If it is data, give --no-header."
    first = min(i for i in head.rows if i == wide[0] or (i < wide[0] and any(head.values(i))))
    if header is False:
        return _is_our_header(list(head.rows[wide[0]].values())), first, ""
    if above or data is None:
        cell = "" if header else head.sentence(top)
        told = cell.endswith(_STOPS) or (_words(cell) > NAME_WORDS and cell[-1] not in "?:")
        if told and len(head.rows[top]) == 1:
            return False, first, f"Row {top + 1} reads like data. If it is a name, give --header."
        return True, top, doubt if cell else ""
    if head.names_in_numbers(top):
        return True, top, "" if header else doubt
    if head.half_named(wide[0] - 1, declared=bool(header)):
        lone = f"Row {wide[0]} is taken for the header, though it names only one column."
        return True, wide[0] - 1, lone if len(head.rows[wide[0] - 1]) == 1 else ""
    if header:
        return True, top, f"{taken}, though it looks like data." if top > min(head.rows) else ""
    return False, first, ""


def _is_our_header(cells: list[str]) -> bool:
    """Whether this is the header that a file without one gains when columns are added."""
    count = next((j for j, cell in enumerate(cells) if cell != str(j + 1)), len(cells))
    return 0 < count < len(cells) - 1 and all("_" in cell for cell in cells[count + 1 :])


def unique_names(written: Sequence[str], notices: list[Notice]) -> list[str]:
    """A column without a name gets its number, and a repeated name a suffix."""
    names: dict[str, None] = {}
    taken, copies = set(written), Counter[str]()
    for number, cell in enumerate(written, 1):
        name = cell or str(number)
        while name in names or (name != cell and name in taken):
            copies[cell or str(number)] += 1
            name = f"{cell or number}_{copies[cell or str(number)] + 1}"
        if cell and name != cell:
            notices.append(Notice(f"Column {number} repeats the name {cell!r}: it is {name!r}."))
        names[name] = None
    return list(names)
