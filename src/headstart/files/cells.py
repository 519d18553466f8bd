"""Cells as text: padding, missing markers, and text that a spreadsheet would run."""

import datetime
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# "None" can be a class and "Na" is sodium, so neither is here.
MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "N/a", "n/a", "#N/A", "<NA>", r"\N"}
    | {"null", "Null", "NULL", "NaN", "nan", "NAN", "NaT"}
)
_MISSING, _NULL = pa.array(MISSING), pa.scalar(None, pa.string())
_INVISIBLE = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u2009\u202f", " ") | dict.fromkeys("\u200b\ufeff", "")
)
_FORMULA = re.compile(r"'*\s*[=+@-]")
_HARMLESS = re.compile(
    r"'*\s*([=+@/\s-]*|[+-]([\d\s.,'\u2019%$€£¥₹]*(e[+-]?\d+)?|inf|infinity)\s*)", re.IGNORECASE
)
_READS_AS_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def would_run(cell: str) -> bool:
    """Whether a spreadsheet takes this CSV cell, less any leading apostrophes, for a formula."""
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)


def defuse(cell: str) -> str:
    """The cell as it is written to CSV. `tidy` undoes this."""
    return "'" + cell if would_run(cell) else cell


def tidy(cell: str) -> str:
    """The cell without padding, invisible characters or a protective apostrophe."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip("\0").strip()
    return cell[1:].strip() if cell.startswith("'") and would_run(cell) else cell


def holds(mask: pa.Array) -> np.ndarray:
    """A boolean array for NumPy, false where `mask` is null."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    if not len(text):
        # Compiling the pattern is most of the cost on a short column.
        return np.zeros(0, bool)
    return holds(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def contains(text: pa.Array, part: str) -> np.ndarray:
    return holds(pc.match_substring(text, part))


def map_where(text: pa.Array, mask: np.ndarray, function: Callable[[str], str | None]) -> pa.Array:
    """Apply `function` to the cells in `mask`, once for each distinct one."""
    if not mask.any():
        return text
    coded = text.filter(mask).dictionary_encode()
    results = pa.array(map(function, coded.dictionary.to_pylist()), text.type)
    return pc.replace_with_mask(text, pa.array(mask), results.take(coded.indices))


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type))


def to_text(column: pa.Array) -> pa.Array:
    """Any column as the text that a sheet would show, with 1 and not 1.0."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or is_text(column):
        return column.cast(pa.string())
    values = column.to_pylist()
    return pa.array([None if value is None else show(value) for value in values], pa.string())


def clean(column: pa.Array) -> pa.Array:
    """The column as tidy text, null where a cell is missing."""
    text = pc.ascii_trim(to_text(column), " \t\r\n\0")
    unusual = pc.or_(pc.invert(pc.string_is_ascii(text)), pc.starts_with(text, "'"))
    text = map_where(text, holds(unusual), tidy)
    return pc.if_else(pc.is_in(text, _MISSING), _NULL, text)


def show(value: object) -> str:
    """A stored value as text."""
    match value:
        case None:
            return ""
        case float():
            return repr(value).removesuffix(".0")
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)


def from_values(values: Sequence[Any]) -> pa.Array:
    """A column from Python values: in their own type if they share one, otherwise as text."""
    present = [None if isinstance(v, str) and v.strip() in MISSING else v for v in values]
    types = set(map(type, present)) - {type(None)}
    if types == {bool}:
        return pa.array(present)
    if types and types <= {datetime.date, datetime.datetime}:
        return pa.array(np.array(present, "datetime64[us]"))
    if types == {int} and all(abs(v or 0) < 2**63 for v in present):
        return pa.array(present)
    if float in types and types <= {int, float}:
        return pa.array([None if v is None else float(v) for v in present])
    return pa.array(map(_unmistakable, values), pa.string())


def _unmistakable(value: object) -> str:
    """A stored number among text keeps its value whatever decimal mark the text uses."""
    text = show(value)
    return text + "0" if isinstance(value, float) and _READS_AS_THOUSANDS.fullmatch(text) else text
