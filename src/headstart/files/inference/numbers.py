"""Numbers as people write them."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headstart.files.cells import contains, holds, map_where, matches

_EXPONENT = r"(?:[eE][-+]?\d+)?"
# Groups of two as well as three, as in the Indian 12,34,567.
_WITH_POINT = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}})(?:\.\d*)?|\.\d+){_EXPONENT}"
_WITH_COMMA = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
_INFINITY = r"[-+]?(?i:inf|infinity)"
_SPELLING = {".": f"{_WITH_POINT}|{_INFINITY}", ",": f"{_WITH_COMMA}|{_INFINITY}"}
_BARE = rf"[-+]?[\d.,]+{_EXPONENT}"
_UNIT = r"(?:(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺₪฿¢%]|USD|EUR|GBP|CHF|JPY|INR|kr\.?|zł|Kč)"
BOUND = "(?:[<>≤≥⩽⩾≦≧\uff1c\uff1e]=?|=[<>])"
_DECORATED = re.compile(
    rf"(?:{BOUND} *)?(?P<before>[-+(]? ?{_UNIT}? ?[-+(]?) ?"
    r"(?P<digits>\d{1,3}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?|[\d.,]+)"
    rf"(?P<exponent>{_EXPONENT})(?P<after>[-)]? ?{_UNIT}? ?[-)]?)",
    re.ASCII,
)
_TYPOGRAPHIC = {0x2212: "-", 0x2013: "-"} | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# Copied numbers come with marks of direction.
_TYPOGRAPHIC |= dict.fromkeys([0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F)], "")
# A cheap test that spares most text the slower one above.
_MAY_BE_DECORATED = r"\D{0,7}[\d\x{FF10}-\x{FF19}][^A-Za-z]*(?:[eE][-+]?\d+)?\D{0,6}"
# A number as a program prints it, so that nothing but its value is in the spelling. Not "+49",
# "007", "1.10" or "2E2", and not more digits than a float has.
_PLAIN = (
    r"0|-?[1-9]\d*|-?(?:0|[1-9]\d{0,14})MARK(?:0|\d{0,20}[1-9])"
    r"|-?[1-9](?:MARK\d{1,16})?[eE][-+]\d{1,3}|-?inf"
)
PLAIN = {mark: _PLAIN.replace("MARK", re.escape(mark)) for mark in ".,"}
# An amount without its sign of currency or percent. A float holds 15 digits of any number.
_AMOUNT = r"-?(?:0|0[.,]\d{1,14}|[1-9][\d.,]{0,15})(?:e-2)?"
TICKS = r"-?(?:0|[1-9]\d?)(?:(?:[,;|] ?| )[1-9]\d?)*"
_ANY_SPELLING = re.compile("|".join(_SPELLING.values()), re.ASCII)


def _undecorate(cell: str) -> str | None:
    """``($1 234.5)`` as ``-1234.5`` and ``5%`` as ``5e-2``, without a bound's sign, or None."""
    found = _DECORATED.fullmatch(cell.translate(_TYPOGRAPHIC))
    if not found:
        return None
    around = found["before"] + found["after"]
    minuses = around.count("-") + around.count("(")
    if minuses > 1 or around.count("(") != around.count(")"):
        return None
    digits = re.sub("[ '\u2019]", "", found["digits"])
    return "-" * minuses + digits + found["exponent"] + "e-2" * ("%" in around)


def _bare(text: pa.Array) -> pa.Array:
    others = holds(pc.greater(pc.binary_length(pc.ascii_trim(text, "0123456789.,-")), 0))
    others |= holds(pc.ends_with(text, "-"))
    others &= ~matches(text, _BARE, others)
    return map_where(text, matches(text, _MAY_BE_DECORATED, others), _undecorate)


def _is_whole(bare: pa.Array, thousands: str) -> np.ndarray:
    digits = pc.replace_substring(pc.ascii_ltrim(bare, "+-"), thousands, "")
    return holds(pc.ascii_is_decimal(digits)) & ~_too_long(digits)


def _too_long(digits: pa.Array) -> np.ndarray:
    """Whether these digits may not fit 64 bits."""
    length = pc.binary_length(digits).fill_null(0).to_numpy()
    return (length > 19) | ((length == 19) & holds(pc.starts_with(digits, "9")))


def is_number(cell: str) -> bool:
    return bool(_ANY_SPELLING.fullmatch(_undecorate(cell) or cell))


def are_ticks(cells: Collection[str]) -> bool:
    """Whether cells such as ``9,10`` list the numbers of the options that were ticked.

    Unlike decimals, such numbers rise within a cell, and the later ones also come first in others.
    """
    if not all(re.fullmatch(TICKS, cell) for cell in cells):
        return False
    lists = [list(map(int, re.findall(r"-?\d+", cell))) for cell in cells]
    first, later = {x[0] for x in lists}, {number for x in lists for number in x[1:]}
    any_order = any(len(x) > 2 for x in lists)
    rising = all(sorted(set(x)) == (sorted(x) if any_order else x) for x in lists)
    no_decimal = 10 in later and min(later) < 10  # beside 3,4 that would be written 9,1
    return rising and later != {5} and (no_decimal or 2 * len(later & first) > len(later))


def tally_numbers(text: pa.Array, counts: np.ndarray) -> tuple[np.ndarray, Counter[str]]:
    """Which of the distinct cells `text` are numbers, and how many cells are spelled each way.

    The keys ``.`` and ``,`` count cells that only this decimal mark explains; ``1.234`` and
    ``1,234`` count those of that shape, which both marks explain. ``odd`` counts those that may
    be codes, such as +49 and 2E2, and ``long`` the whole numbers that a float may not hold.
    """
    bare = _bare(text)
    length = pc.binary_length(bare).fill_null(0).to_numpy()
    at = {mark: pc.find_substring(bare, mark).fill_null(-1).to_numpy() for mark in ".,"}
    places = {mark: np.where(at[mark] < 0, 0, length - at[mark] - 1) for mark in ".,"}
    plain_point = matches(text, PLAIN["."], at[","] < 0)
    plain_comma = (plain_point & (at["."] < 0)) | matches(text, PLAIN[","], at[","] >= 0)
    # A plain number fits the other decimal mark only if it has the shape of 1.234.
    only_point, only_comma = plain_point & (places["."] != 3), plain_comma & (places[","] != 3)
    point = plain_point | matches(bare, _SPELLING["."], ~(plain_point | only_comma))
    comma = plain_comma | matches(bare, _SPELLING[","], ~(plain_comma | only_point))
    digits = holds(pc.ascii_is_decimal(text))
    padded = holds(pc.starts_with(text, "0")) & (pc.binary_length(text).to_numpy() > 1)
    unusual = (point | comma) & ~(plain_point | plain_comma)
    spellings = {
        "number": point | comma,
        ".": point & ~comma,
        ",": comma & ~point,
        "1.234": point & comma & (at["."] >= 0),
        "1,234": point & comma & (at[","] >= 0),
        "whole.": point & _is_whole(bare, ","),
        "whole,": comma & _is_whole(bare, "."),
        "plain.": plain_point,
        "plain,": plain_comma,
        "long": plain_point & plain_comma & (length > 15),
        "odd": unusual & ~(matches(bare, _AMOUNT, unusual) & ~contains(text, "+")),
        "digits": digits,
        "code": digits & (padded | _too_long(text)),
        "percent": (point | comma) & contains(text, "%"),
    }
    tally = Counter({key: int(counts[mask].sum()) for key, mask in spellings.items()})
    for mark, fits in {".": point, ",": comma}.items():
        found = np.bincount(np.minimum(places[mark][fits], 99), counts[fits])
        tally.update({f"{n} places after {mark}": int(found[n]) for n in np.flatnonzero(found)})
    return point | comma, tally


def parse_numbers(text: pa.Array, decimal: str, *, whole: bool = False) -> pa.Array:
    """Numbers from tidy text, null where a cell is none.

    A cell that only the other decimal mark explains is read with that mark.
    """
    bare = _bare(text)
    result, left = pa.nulls(len(text), pa.string()), holds(bare.is_valid())
    for mark in (decimal, ".,".replace(decimal, "")):
        if (fits := matches(bare, _SPELLING[mark], left)).any():
            plain = pc.replace_substring(bare, ".,".replace(mark, ""), "")
            result = pc.if_else(fits, pc.replace_substring(plain, ",", "."), result)
            left = left & ~fits
    return pc.ascii_ltrim(result, "+").cast(pa.int64() if whole else pa.float64())
