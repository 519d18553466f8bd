"""Cells as text: padding, missing markers, and text that a spreadsheet would run."""

import datetime
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# "None" can be a class and "Na" is sodium, so neither is here.
MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "N/a", "n/a", "#N/A", "<NA>", r"\N"}
    | {"null", "Null", "NULL", "NaN", "nan", "NAN", "NaT"}
)
_INVISIBLE = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u2009\u202f", " ") | dict.fromkeys("\u200b\ufeff", "")
)
# Text that was cut inside an emoji ends in one of these, which Arrow cannot hold.
HALF_CHARACTERS = re.compile("[\ud800-\udfff]")
_ITEM = re.compile(r""""(?:[^"\\]|\\["\\/nrt]|\\u[0-9a-fA-F]{4})*"|'[^']*'|-?\d+\b""")
_LIST = re.compile(rf"\[\s*(?>(?:(?:{_ITEM.pattern}),?\s*)*)\]")
_FORMULA = re.compile(r"'*\s*[=+@-]")
_HARMLESS = re.compile(
    r"'*\s*([=+@/\s-]*|[+-]([\d\s.,'\u2019%$€£¥₹]*(e[+-]?\d+)?|inf|infinity)\s*)", re.IGNORECASE
)
_READS_AS_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def would_run(cell: str) -> bool:
    """Whether a spreadsheet takes this CSV cell, less any leading apostrophes, for a formula."""
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)


def defuse(cell: str) -> str:
    """The cell as it is written to CSV. `rearm` undoes this."""
    return "'" + cell if would_run(cell) else cell


def rearm(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and would_run(cell) else cell


def tidy(cell: str) -> str:
    """The cell without padding, invisible characters or a protective apostrophe."""
    if not cell.isascii():
        cell = HALF_CHARACTERS.sub("\ufffd", cell.translate(_INVISIBLE))
        cell = unicodedata.normalize("NFC", cell)
    return rearm(cell.strip("\0").strip()).strip()


def list_items(cell: str) -> list[str] | None:
    """The texts or whole numbers in a list as JSON or Python writes it. None for any other cell."""
    if not _LIST.fullmatch(cell):
        return None
    items = _ITEM.findall(cell)
    return [tidy(json.loads(x, strict=False) if x[0] == '"' else x.strip("'")) for x in items]


def unlisted(text: pa.Array) -> pa.Array:
    """Lists as their items, so that ``["a"]`` is ``a`` and ``[]`` is missing."""

    def items(cell: str) -> str | None:
        found = list_items(cell)
        return cell if found is None else ", ".join(filter(None, found)) or None

    return map_where(text, holds(pc.starts_with(text, "[")), items)


def holds(mask: pa.Array) -> np.ndarray:
    """A boolean array for NumPy, false where `mask` is null."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
    """Which cells match the whole pattern. Only the cells in the mask `among` are tried."""
    found = np.ones(len(text), bool) if among is None else among.copy()
    # Compiling the pattern is most of the cost on a short column.
    if found.any():
        found[found] = holds(pc.match_substring_regex(text.filter(found), f"^(?:{pattern})$"))
    return found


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


def is_numeric(column: pa.Array) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def is_period(column: pa.Array) -> bool:
    return getattr(column.type, "extension_name", "") == "pandas.period"


def to_text(column: pa.Array) -> pa.Array:
    """Any column as the text that a sheet would show, with 1 and not 1.0."""
    kind = column.type
    if pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), None, column)
    if is_numeric(column) or is_text(column) or pa.types.is_date(kind):
        return column.cast(pa.string())
    if pa.types.is_time(kind) or (pa.types.is_timestamp(kind) and not kind.tz):
        return pc.replace_substring_regex(column.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    return pa.array([None if v is None else show(v) for v in to_values(column)], pa.string())


def spelled(column: pa.Array, decimal: str) -> pa.Array:
    text = to_text(column)
    return pc.replace_substring(text, ".", decimal) if pa.types.is_floating(column.type) else text


def to_values(column: pa.Array) -> list[Any]:
    """Any column as Python values, or as text where Python's types cannot hold them."""
    if is_period(column):
        return pa.array(column.to_pandas().astype(str)).to_pylist()
    if column.type == pa.float32():
        # Widening its bits would turn 0.1 into 0.10000000149.
        return to_text(column).cast(pa.float64()).to_pylist()
    try:
        return (column.cast("time64[us]") if column.type == "time64[ns]" else column).to_pylist()
    except (OverflowError, ValueError):
        return column.cast(pa.string()).to_pylist()


def trimmed(column: pa.Array) -> pa.Array:
    """The column as tidy text."""
    text = pc.ascii_trim(to_text(column), " \t\r\n\0")
    unusual = pc.or_(pc.invert(pc.string_is_ascii(text)), pc.starts_with(text, "'"))
    return map_where(text, holds(unusual), tidy)


def is_among(text: pa.Array, cells: Collection[str]) -> np.ndarray:
    return holds(pc.is_in(text, pa.array(cells, pa.string())))


def masked(column: pa.Array, missing: Collection[str]) -> pa.Array:
    """A column of stored values, null where one is the user's own marker, such as -1."""
    if missing == MISSING or not is_numeric(column):
        return column
    return pc.if_else(is_among(to_text(column), missing), None, column)


def fits_float(number: str) -> bool:
    """Whether a float holds every digit of this number, or is what a program printed it from."""
    value = float(number)
    if repr(value) == number:
        return True
    with suppress(ArithmeticError):
        return Decimal(number) in map(Decimal, (repr(value), f"{value:.17g}"))
    return False


def show(value: object) -> str:
    """A stored value as text."""
    match value:
        case None:
            return ""
        case str():
            return value
        case float():
            return repr(value).removesuffix(".0")
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=show)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case datetime.timedelta():
            seconds, rest = divmod(abs(value), datetime.timedelta(seconds=1))
            fraction = f".{rest.microseconds:06}{getattr(rest, 'nanoseconds', 0):03}".rstrip("0")
            clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            return "-" * (value.days < 0) + clock + fraction.rstrip(".")
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)


def from_values(values: Sequence[Any]) -> pa.Array:
    """A column from Python values: in their own type if they share one, otherwise as text."""
    present, types = values, set(map(type, values)) - {NoneType}
    if types <= {str}:
        return pa.array(values, pa.string())
    if str in types:
        present = [None if isinstance(v, str) and v.strip() in MISSING else v for v in values]
        types = set(map(type, present)) - {NoneType}
    if bool in types and types <= {bool, int, float} and set(present) <= {0, 1, None}:
        return pa.array([None if v is None else bool(v) for v in present])
    if types <= {datetime.date, datetime.datetime}:
        return pa.array(np.array(present, "datetime64[us]"))
    if types <= {datetime.time, datetime.timedelta}:
        return pa.array(map(_as_duration, present), pa.duration("us"))
    if types <= {int, float}:
        # Arrow refuses a whole number that 64 bits, or a float, cannot hold exactly.
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(present, pa.float64() if float in types else pa.int64())
    return pa.array(map(_unmistakable, values), pa.string())


def _as_duration(value: datetime.time | datetime.timedelta | None) -> datetime.timedelta | None:
    if isinstance(value, datetime.time):
        return datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    return value


def _unmistakable(value: object) -> str:
    """A stored number among text keeps its value whatever decimal mark the text uses."""
    text = show(value)
    return text + "0" if isinstance(value, float) and _READS_AS_THOUSANDS.fullmatch(text) else text
