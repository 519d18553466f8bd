"""Weka's ARFF, in its dense form."""

import re
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import is_numeric, to_text
from headstart.files.inference.dates import parse_dates
from headstart.files.inference.layout import unique_names
from headstart.files.patch import KEEP, Patch, values_of
from headstart.files.source import Annotate, Block, Notice, Source
from headstart.files.text import TextFile, writing_text

_QUOTED = re.compile(r"""'(?>(?:\\.|[^'\\]++)*)'|"(?>(?:\\.|[^"\\]++)*)\"""")
# As in Weka, commas and blanks separate alike, and % outside quotes starts a comment.
_TOKEN = re.compile(rf"""{_QUOTED.pattern}|['"%].*|\{{[^{{}}%'"]*+\}}|[^\s,%{{]+|\{{""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Arff(Source):
    def __init__(self, file: TextFile) -> None:
        super().__init__(file.path)
        self.file = file
        self.lines = file.all_lines()
        marks = (i for i, line in enumerate(self.lines) if line.strip().lower().startswith("@data"))
        data_mark = next(marks, 0)
        if not data_mark:
            raise InputError(f"{file.path.name} has no @data line.")
        header = {i: _tokens(line) for i, line in enumerate(self.lines[:data_mark])}
        attributes = {i: t[1:] for i, t in header.items() if t[1:] and t[0].lower() == "@attribute"}
        limits.check_columns(len(attributes))
        self.declarations = list(attributes)
        self.notices = list(file.notices)
        self.names = unique_names([_unquote(t[0]) for t in attributes.values()], self.notices)
        self.untyped = set(self.names)
        below = range(data_mark + 1, len(self.lines))
        self.rows = [i for i in below if self.lines[i].lstrip()[:1] not in ("", "%")]
        self.spans = [self._spans(i) for i in self.rows]
        self.types = dict(zip(self.names, (t[1:] for t in attributes.values()), strict=True))
        columns = {name: self._column(j, name) for j, name in enumerate(self.names)}
        self.block = Block(columns, np.array(self.rows, int) + 1)

    def _column(self, j: int, name: str) -> pa.Array:
        kind, form = "".join(self.types[name][:1]).lower(), _unquote("".join(self.types[name][1:2]))
        fields = (self.lines[i][slice(*x[j])] for i, x in zip(self.rows, self.spans, strict=True))
        cells = pa.array([None if x == "?" else _unquote(x) for x in fields], pa.string())
        if kind == "string" or kind.startswith("{"):
            self.categories.add(name)
        if kind != "date" or not form:
            return cells
        dates = parse_dates(cells, day_first=form.find("d") < form.find("M"))
        # These would pass for other dates: 24-01-31, and 2024-31-01.
        if dates.null_count > cells.null_count or re.match(r"yy?[^y]|y+\W*d", form):
            raise InputError(f"{name!r} has dates that cannot be read as {form!r}. Use yyyy-MM-dd.")
        return dates

    def _spans(self, i: int) -> list[tuple[int, int]]:
        """Where the values of a row stand in its line, before any weight or comment."""
        tokens = islice(_TOKEN.finditer(self.lines[i].rstrip("\r\n")), limits.MAX_COLUMNS + 2)
        found = [token for token in tokens if token[0][0] not in "%{"]
        if found and found[-1][0][0] in "'\"" and not _QUOTED.fullmatch(found[-1][0]):
            raise InputError(f"A quote in row {i + 1} is never closed.")
        if len(found) != len(self.names) or self.lines[i].lstrip()[0] == "{":
            raise InputError(
                f"Row {i + 1} has {len(found)} values for {len(self.names)} attributes. Write ? for"
                " a missing one, and put quotes around a blank or a comma. No row may be sparse."
            )
        return [token.span() for token in found]

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        added = annotate(self.block)
        positions, width = self.positions(list(added)), len(self.names)
        lines = list(self.lines)
        cells = zip(*(values_of(column, _written) for column in added.values()), strict=True)
        for i, spans, new in zip(self.rows, self.spans, cells, strict=True):
            # From the right, so that the spans further left stay true.
            for position, field in sorted(zip(positions, new, strict=True), reverse=True):
                start, end = spans[position] if position < width else (spans[-1][1],) * 2
                if field is not KEEP:
                    lines[i] = lines[i][:start] + "," * (position >= width) + field + lines[i][end:]
        last = self.declarations[-1]
        ending, more = lines[last][len(lines[last].rstrip("\r\n")) :], ""
        for position, (name, column) in zip(positions, added.items(), strict=True):
            declaration = f"@attribute {_quote(name)} {self._type(name, column)}{ending}"
            if position < width:
                lines[self.declarations[position]] = declaration
            else:
                more += declaration
        lines[last] += more
        with writing_text(out, self.file.encoding, self.file.bom) as file:
            file.writelines(lines)
        return []

    def _type(self, name: str, column: pa.Array | Patch) -> str:
        """A patched column's classes keep their order, which Weka goes by."""
        declared = " ".join(self.types[name]) if isinstance(column, Patch) else ""
        values = column.values if isinstance(column, Patch) else column
        if declared.lower() == "string" or (is_numeric(values) and declared[:1] != "{"):
            return declared if declared.lower() == "string" else "numeric"
        levels = _tokens(declared.strip("{}")) if declared[:1] == "{" else []
        cells = column.over(self.block.columns[name]) if isinstance(column, Patch) else column
        new = set(to_text(cells).to_pylist()) - {None, "", *map(_unquote, levels)}
        levels += sorted(map(_quote, new))
        return "{" + ",".join(levels) + "}" if levels else "string"


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line.rstrip("\r\n")) if token[0] != "%"]


def _written(column: pa.Array) -> list[str]:
    return [_quote(cell) if cell else "?" for cell in to_text(column).to_pylist()]


def _quote(cell: str) -> str:
    if re.fullmatch(r"[\w.+-]+", cell):
        return cell
    escaped = re.sub(r"['\\%]", r"\\\g<0>", cell)
    return "'" + escaped.replace("\n", r"\n").replace("\r", r"\r") + "'"


def _unquote(field: str) -> str:
    if field[:1] not in ("'", '"') or not _QUOTED.fullmatch(field):
        return field
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), field[1:-1])
