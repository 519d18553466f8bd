"""JSON Lines: one object a row."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import IO, Any

import numpy as np

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import fits_float, from_values, holds_exactly, show, tidy
from headstart.files.inference.layout import unique_names
from headstart.files.patch import KEEP, values_of
from headstart.files.source import Annotate, Block, Cells, Notice, Source
from headstart.files.text import TextFile, writing_text

_DECODER = json.JSONDecoder()
_EXACT = json.JSONDecoder(parse_float=lambda n: float(n) if fits_float(n) else Decimal(n))
_LONG_NUMBER = re.compile(r"[0-9](?:[0-9.]{15}|[eE])")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=show)
_NO_JSON_NUMBER = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
_TOKEN = re.compile(r"[^\s,:]")


class JsonLines(Source):
    def __init__(self, file: TextFile) -> None:
        super().__init__(file.path)
        self.file = file
        self.lines = file.all_lines()
        self.objects = {i: _parse(line, i + 1) for i, line in enumerate(self.lines) if line.strip()}
        self.keys = list(dict.fromkeys(key for row in self.objects.values() for key in row))
        limits.check_columns(len(self.keys))
        limits.check_held(file.path.name, cells=len(self.keys) * len(self.objects))
        self.notices = list(file.notices)
        self.names = unique_names([tidy(key) for key in self.keys], self.notices)
        try:
            columns = {name: from_values(v) for name, v in self._values(self.objects).items()}
        except UnicodeError as error:
            raise InputError(
                f"{file.path.name} holds an escape that is no letter: {error}"
            ) from None
        self.block = Block(columns, np.array(list(self.objects), int) + 1)

    def _values(self, objects: Mapping[int, dict[str, Any]]) -> dict[str, Cells]:
        keys = zip(self.names, self.keys, strict=True)
        return {name: [row.get(key) for row in objects.values()] for name, key in keys}

    def blocks(self) -> list[Block]:
        return [self.block]

    def originals(self) -> list[tuple[Block, dict[str, Cells]]]:
        long = (i for i in self.objects if _LONG_NUMBER.search(self.lines[i]))
        columns = self._values(self.objects | {i: _EXACT.decode(self.lines[i]) for i in long})
        simple = {n: c for n, c in self.block.columns.items() if holds_exactly(c, columns[n])}
        return [(self.block, columns | simple)]

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        columns = {name: values_of(column) for name, column in annotate(self.block).items()}
        rows = zip(*columns.values(), strict=True)
        with writing_text(out, self.file.encoding, self.file.bom) as file:
            for i, line in enumerate(self.lines):
                if i in self.objects:
                    cells = zip(columns, next(rows), strict=True)
                    row = {name: value for name, value in cells if value is not KEEP}
                    names, new, text = set(row), _encoded(row), line.rstrip()
                    # The original text keeps the spelling of its numbers.
                    kept = _without(text, names) if self.objects[i].keys() & names else text[:-1]
                    line = kept + ", " * (kept.strip() != "{") + new[1:] + line[len(text) :]
                file.write(line)
        return []


def _parse(line: str, number: int) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InputError(f"Row {number} is not a JSON object; JSON Lines has one on every line.")
    return row


def _without(text: str, keys: set[str]) -> str:
    """An object's text less these keys and its closing brace."""
    kept, end = [], text.index("{") + 1
    while text[start := _skip(text, end)] != "}":
        key, end = _DECODER.raw_decode(text, start)
        _, end = _DECODER.raw_decode(text, _skip(text, end))
        kept += [text[start:end]] * (key not in keys)
    return "{" + ", ".join(kept)


def _skip(text: str, position: int) -> int:
    found = _TOKEN.search(text, position)
    return found.start() if found else position


def json_lines(columns: Mapping[str, list[Any]]) -> Iterator[str]:
    """One object for each row."""
    for values in zip(*columns.values(), strict=True):
        yield _encoded(dict(zip(columns, values, strict=True)))


def _encoded(row: dict[str, Any]) -> str:
    try:
        return _ENCODER.encode(row)
    except ValueError:
        finite = json.loads(json.dumps(row, default=show), parse_constant=_NO_JSON_NUMBER.get)
        return _ENCODER.encode(finite)
