"""Weka's ARFF, in its dense form."""

import re
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import holds, is_numeric, to_text, without_empty
from headstart.files.inference.dates import parse_dates
from headstart.files.inference.layout import unique_names
from headstart.files.patch import KEEP, Patch
from headstart.files.source import Annotate, Block, Notice, Source
from headstart.files.text import TextFile, writing_text

_QUOTED = re.compile(r"""'(?>(?:\\.|[^'\\]++)*)'|"(?>(?:\\.|[^"\\]++)*)\"""")
# As in Weka, commas and blanks separate alike, and % outside quotes starts a comment.
_TOKEN = re.compile(rf"""{_QUOTED.pattern}|['"%].*|\{{[^{{}}%'"]*+\}}|[^\s,%{{]+|\{{""")
_PLAIN_LINE = re.compile(r"""[^\s'"%{,]++(?>(?:,[^\s'"%{,]++)*)\s*""")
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
        self.rows = [
            i
            for i in range(data_mark + 1, len(self.lines))
            if self.lines[i].lstrip()[:1] not in ("", "%")
        ]
        rows = [self._values(i) for i in self.rows]
        declared = enumerate(zip(self.names, attributes.values(), strict=True))
        columns = {n: self._column(n, t[1:], [row[j] for row in rows]) for j, (n, t) in declared}
        self.block = Block(columns, np.array(self.rows, int) + 1)

    def _column(self, name: str, declared: list[str], fields: list[str]) -> pa.Array:
        cells = pa.array([None if x == "?" else _unquote(x) for x in fields], pa.string())
        kind = declared[0].lower() if declared else ""
        if kind == "relational":
            raise InputError(f"The attribute {name!r} is relational, which a table cannot hold.")
        if kind == "string" or kind.startswith("{"):
            self.categories.add(name)
        if kind != "date" or not (declared[1:] and fields):
            return cells
        form, cells = _unquote(declared[1]), without_empty(cells)
        dates = parse_dates(cells, day_first=form.find("d") < form.find("M"))
        unread = holds(cells.is_valid()) & holds(dates.is_null())
        # These would pass for other dates: 24-01-31, and 2024-31-01.
        if unread.any() or re.match(r"yy?[^y]|y+\W*d", form):
            raise InputError(
                f"The dates of the form {form!r} cannot be read, as at "
                f"{self.place(self.rows[unread.argmax()] + 1, name)}. Write them as yyyy-MM-dd, or "
                "declare the attribute as numeric or string."
            )
        return dates

    def _values(self, i: int) -> list[str]:
        line = self.lines[i]
        if _PLAIN_LINE.fullmatch(line) and line.count(",") + 1 == len(self.names):
            return line.rstrip().split(",")
        return [line[start:end] for start, end in self._spans(i)]

    def _spans(self, i: int) -> list[tuple[int, int]]:
        """Where the values of a row stand in its line, before any weight or comment."""
        line, width = self.lines[i].rstrip("\r\n"), len(self.names)
        if line.lstrip().startswith("{"):
            raise InputError(f"Row {i + 1} is sparse ARFF, which is not read. Save it as dense.")
        tokens = islice(_TOKEN.finditer(line), limits.MAX_COLUMNS + 2)
        found = [token for token in tokens if token[0][0] != "%"]
        if len(found) == width + 1 and found[-1][0].startswith("{"):
            found.pop()
        if found and found[-1][0][0] in "'\"" and not _QUOTED.fullmatch(found[-1][0]):
            raise InputError(f"A quote in row {i + 1} is never closed.")
        if len(found) != width:
            raise InputError(
                f"Row {i + 1} has {len(found)} values for {width} attributes. Write ? for a "
                "missing one, and put quotes around one that holds a blank or a comma."
            )
        return [token.span() for token in found]

    def blocks(self) -> list[Block]:
        return [self.block]

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        added = annotate(self.block)
        types = {name: self._declared_type(name, column) for name, column in added.items()}
        positions, width = self.positions(list(added)), len(self.names)
        lines = list(self.lines)
        cells = zip(*map(_written, added.values()), strict=True)
        for i, new in zip(self.rows, cells, strict=True):
            line, spans = lines[i], self._spans(i)
            # From the right, so that the spans further left stay true.
            for position, field in sorted(zip(positions, new, strict=True), reverse=True):
                if field is KEEP:
                    continue
                start, end = spans[position] if position < width else (spans[-1][1],) * 2
                line = line[:start] + "," * (position >= width) + field + line[end:]
            lines[i] = line
        last = self.declarations[-1]
        ending, more = lines[last][len(lines[last].rstrip("\r\n")) :], ""
        for position, name in zip(positions, added, strict=True):
            declaration = f"@attribute {_quote(name)} {types[name]}{ending}"
            if position < width:
                lines[self.declarations[position]] = declaration
            else:
                more += declaration
        lines[last] += more
        with writing_text(out, self.file.encoding, self.file.bom) as file:
            file.writelines(lines)
        return []

    def _declared_type(self, name: str, column: pa.Array | Patch) -> str:
        if not isinstance(column, Patch):
            return _declared_type(column)
        declared = " ".join(_tokens(self.lines[self.declarations[self.names.index(name)]])[2:])
        if declared.startswith("{"):  # the classes keep their order, which Weka goes by
            levels = _tokens(declared.strip("{}"))
            new = {level for level in _written(column.values) if level != "?"}
            known = set(map(_unquote, levels))
            levels += sorted(level for level in new if _unquote(level) not in known)
            return "{" + ",".join(levels) + "}"
        if declared.lower() == "string":
            return declared
        if is_numeric(column.values):
            return "numeric"
        return _declared_type(column.over(self.block.columns[name]))


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line.rstrip("\r\n")) if token[0] != "%"]


def _declared_type(column: pa.Array) -> str:
    if is_numeric(column):
        return "numeric"
    levels = sorted(set(_written(column)) - {"?"})
    return "{" + ",".join(levels) + "}" if levels else "string"


def _written(column: pa.Array | Patch) -> list[str]:
    if isinstance(column, Patch):
        return column.or_else(_written(column.values))
    return [_quote(cell) if cell else "?" for cell in to_text(column).to_pylist()]


def _quote(cell: str) -> str:
    if re.fullmatch(r"[\w.+-]+", cell):
        return cell
    escaped = re.sub(r"['\\%]", r"\\\g<0>", cell)
    return "'" + escaped.replace("\n", r"\n").replace("\r", r"\r") + "'"


def _unquote(field: str) -> str:
    field = field.strip()
    if field[:1] not in ("'", '"') or not _QUOTED.fullmatch(field):
        return field
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), field[1:-1])
