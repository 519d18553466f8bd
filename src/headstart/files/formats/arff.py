"""Weka's ARFF, in its dense form."""

import datetime
import re
from typing import IO

import numpy as np
import pyarrow as pa

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import is_numeric, to_text
from headstart.files.inference.layout import unique_names
from headstart.files.patch import KEEP, Patch
from headstart.files.source import Annotate, Block, Notice, Source
from headstart.files.text import TextFile, writing_text

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\"""")
# As in Weka, commas and blanks separate alike, and % outside quotes starts a comment.
_TOKEN = re.compile(rf"""{_QUOTED.pattern}|['"%].*|\{{[^{{}}%'"]*+\}}|[^\s,%{{]+|\{{""")
# Other programs write blanks inside a value without quotes, or nothing for a missing one.
_BETWEEN_COMMAS = re.compile(rf"(?:^|(?<=,))(?:\s*+(?:{_QUOTED.pattern})\s*|[^,]*)")
_PLAIN_LINE = re.compile(r"""[^\s'"%{]*+\s*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# The letters of Java's SimpleDateFormat, longest first, as strptime spells them.
_DATE_LETTERS = {
    **{"yyyy": "Y", "yyy": "Y", "yy": "y", "y": "Y", "MMMM": "B", "MMM": "b", "M": "m", "d": "d"},
    **{"EEEE": "A", "E": "a", "D": "j", "H": "H", "h": "I", "m": "M", "s": "S", "S": "f"},
    **{"a": "p", "Z": "z", "X": "z", "z": "Z"},
}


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
        cells = [None if field == "?" else _unquote(field) for field in fields]
        kind = declared[0].lower() if declared else ""
        if kind == "relational":
            raise InputError(f"The attribute {name!r} is relational, which a table cannot hold.")
        if kind == "string" or kind.startswith("{"):
            self.categories.add(name)
        if kind != "date" or not declared[1:]:
            return pa.array(cells, pa.string())
        spelling, moments = _unquote(declared[1]), []
        pattern = re.sub(r"'[^']*'|([A-Za-z])\1*|%", lambda found: _directive(found[0]), spelling)
        for i, cell in zip(self.rows, cells, strict=True):
            try:
                moments.append(datetime.datetime.strptime(cell, pattern) if cell else None)
            except (ValueError, re.error):
                raise InputError(
                    f"{cell!r} at {self.place(i + 1, name)} is no date of the form {spelling!r}."
                ) from None
        return pa.array(moments, pa.timestamp("us"))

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
        if line.count(",") > limits.MAX_COLUMNS and "'" not in line and '"' not in line:
            limits.check_columns(line.count(",") + 1)
        found = [token for token in _TOKEN.finditer(line) if token[0][0] != "%"]
        if len(found) == width + 1 and found[-1][0].startswith("{"):
            found.pop()
        if found and found[-1][0][0] in "'\"" and not _QUOTED.fullmatch(found[-1][0]):
            raise InputError(f"A quote in row {i + 1} is never closed.")
        count = len(found)
        if count != width and found:
            found = list(
                _BETWEEN_COMMAS.finditer(line.rstrip(), 0, _comment(line, found[-1].end()))
            )
        if len(found) != width or not count:
            raise InputError(f"Row {i + 1} has {count} values for {width} attributes.")
        return [token.span() for token in found]

    def blocks(self) -> list[Block]:
        return [self.block]

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        added = annotate(self.block)
        types = {name: self._declared_type(name, column) for name, column in added.items()}
        positions, width = self.positions(list(added)), len(self.names)
        lines = list(self.lines)
        cells = zip(*map(_written, added.values()), strict=True)
        appended = min(positions) == width
        for i, new in zip(self.rows, cells, strict=True):
            line = lines[i]
            if appended and _PLAIN_LINE.fullmatch(line) and line.count(",") + 1 == width:
                text = line.rstrip()
                lines[i] = ",".join([text, *new]) + line[len(text) :]
                continue
            spans = self._spans(i)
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
        if declared.startswith("{"):  # her classes keep their order, which Weka goes by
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


def _comment(line: str, after: int) -> int:
    """Where the comment starts that follows the last value, or else the end of the line."""
    return after + len(line[after:].partition("%")[0].rstrip())


def _directive(letters: str) -> str:
    if not letters.isalpha():
        return (letters.strip("'") or "'").replace("%", "%%")
    known = (code for start, code in _DATE_LETTERS.items() if letters.startswith(start))
    if (code := next(known, None)) is None:
        raise InputError(f"Dates with {letters!r} in their format are not read. Use yyyy-MM-dd.")
    return "%" + code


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
