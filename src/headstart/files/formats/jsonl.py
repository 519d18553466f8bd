"""JSON with one object a row: in an array, or one after another as in JSON Lines."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import IO, Any, NamedTuple

import numpy as np

from headstart.errors import InputError
from headstart.files import limits
from headstart.files.cells import HALF_CHARACTERS, fits_float, from_values, show, tidy
from headstart.files.inference.layout import unique_names
from headstart.files.patch import KEEP, values_of
from headstart.files.source import Annotate, Block, Cells, Notice, Source, format_suffix
from headstart.files.text import TextFile, writing_text

_DECODER = json.JSONDecoder()
_EXACT = json.JSONDecoder(parse_float=lambda n: float(n) if fits_float(n) else Decimal(n))
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=show)
_NO_JSON_NUMBER = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
_TOKEN = re.compile(r"[^\s,:]")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)
_HALVED = Notice("Halves of characters, such as an emoji that was cut, are read as \ufffd.")


class _Item(NamedTuple):
    value: Any
    start: int
    end: int


class Json(Source):
    def __init__(self, file: TextFile) -> None:
        super().__init__(file.path)
        self.file, self.notices = file, list(file.notices)
        self.text = "".join(file.all_lines())
        # It is as long as the text, so that a place in one is the same place in the other.
        readable = _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], self.text)
        self.readable = HALF_CHARACTERS.sub("\ufffd", readable)
        if self.readable != self.text:
            self.notices.append(_HALVED)
        self.rows, lines = self._find_rows()
        for row, line in zip(self.rows, lines, strict=True):
            if not isinstance(row.value, dict):
                raise InputError(f"Row {line} is not a JSON object, as every row must be.")
        keys = list(dict.fromkeys(key for row in self.rows for key in row.value))
        limits.check_columns(len(keys))
        limits.check_held(file.path.name, cells=len(keys) * len(self.rows))
        self.names = unique_names([tidy(key) for key in keys], self.notices)
        self.keys = dict(zip(self.names, keys, strict=True))
        columns = {
            n: from_values(v) for n, v in self._columns([x.value for x in self.rows]).items()
        }
        self.block = Block(columns, np.array(lines, int), exact=self._exact)

    def _find_rows(self) -> tuple[list[_Item], list[int]]:
        """With their numbers, which in JSON Lines are those of their lines."""
        text = self.readable
        items = list(_items(text, 0, len(text)))
        holder = items[0] if len(items) == 1 else _Item(None, 0, 0)
        if isinstance(holder.value, dict) and format_suffix(self.path) == ".json":
            members = _items(text, holder.start + 1, holder.end - 1)
            arrays = [x for x in members if isinstance(x.value, list) and x.value]
            arrays = [x for x in arrays if isinstance(x.value[0], dict)]
            if len(arrays) != 1:
                raise InputError(f"{self.path.name} must hold one array, with an object a row.")
            holder = arrays[0]
        if isinstance(holder.value, list):
            rows = list(_items(text, holder.start + 1, holder.end - 1))
            return rows, list(range(1, len(rows) + 1))
        newline, starts = "\n" if "\n" in text else "\r", [0, *(item.start for item in items)]
        between = (text.count(newline, start, end) for start, end in pairwise(starts))
        return items, [count + 1 for count in accumulate(between)]

    def _columns(self, objects: Collection[dict[str, Any]]) -> dict[str, Cells]:
        return {name: [row.get(key) for row in objects] for name, key in self.keys.items()}

    def _exact(self) -> dict[str, Cells]:
        return self._columns([_EXACT.raw_decode(self.readable, row.start)[0] for row in self.rows])

    def rewrite(self, out: IO[bytes], annotate: Annotate, decimal: str) -> list[Notice]:
        added = {self.keys.get(n, n): values_of(c) for n, c in annotate(self.block).items()}
        written = 0
        with writing_text(out, self.file.encoding, self.file.bom) as file:
            for row, *cells in zip(self.rows, *added.values(), strict=True):
                new = {key: x for key, x in zip(added, cells, strict=True) if x is not KEEP}
                appended = encoded({key: x for key, x in new.items() if key not in row.value})[1:-1]
                members = filter(None, [*self._members(row, new), appended])
                file.write(self.text[written : row.start] + "{" + ", ".join(members) + "}")
                written = row.end
            file.write(self.text[written:])
        return []

    def _members(self, row: _Item, new: dict[str, Any]) -> Iterable[str]:
        """In their order. Those that stay keep their text, and so the spelling of their numbers."""
        if row.value.keys().isdisjoint(new):
            return [self.text[row.start + 1 : row.end - 1].rstrip()]
        items = _items(self.readable, row.start + 1, row.end - 1)
        pairs = zip(items, items, strict=True)
        texts = ((key.value, self.text[key.start : x.end]) for key, x in pairs)
        return (encoded({key: new[key]})[1:-1] if key in new else text for key, text in texts)


def _items(text: str, start: int, stop: int) -> Iterator[_Item]:
    """The values in a part of the text, which are keys and values in turn inside an object."""
    while found := _TOKEN.search(text, start, stop):
        try:
            value, start = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"Row {line} begins a value that is not JSON: {error}.") from None
        yield _Item(value, found.start(), start)


def encoded(row: dict[str, Any]) -> str:
    try:
        return _ENCODER.encode(row)
    except ValueError:
        finite = json.loads(json.dumps(row, default=show), parse_constant=_NO_JSON_NUMBER.get)
        return _ENCODER.encode(finite)
