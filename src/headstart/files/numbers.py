"""Numbers as people write them."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headstart.files.cells import map_where, matches

_EXPONENT = r"(?:[eE][-+]?\d+)?"
# Groups of two as well as three, as in the Indian 12,34,567.
_WITH_POINT = (
    rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}})(?:\.\d*)?|\.\d+){_EXPONENT}"
    r"|[-+]?(?i:inf|infinity)"
)
_WITH_COMMA = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
_SPELLING = {".": _WITH_POINT, ",": _WITH_COMMA}
_BARE = rf"[-+]?[\d.,]+{_EXPONENT}"
_UNIT = r"(?:(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺₪฿¢%]|USD|EUR|GBP|CHF|JPY|INR|kr\.?|zł|Kč)"
_DECORATED = re.compile(
    rf"(?P<before>[-+(]? ?{_UNIT}? ?[-+(]?) ?"
    r"(?P<digits>\d{1,3}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?|[\d.,]+)"
    rf"(?P<exponent>{_EXPONENT})(?P<after>[-)]? ?{_UNIT}? ?[-)]?)",
    re.ASCII,
)
_TYPOGRAPHIC = {0x2212: "-", 0x2013: "-"} | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# A cheap test that spares most text the slower one above.
_MAY_BE_DECORATED = r"\PN{0,7}\pN[\PL]*(?:[eE][-+]?\d+)?\PN{0,6}"
_ANY_SPELLING = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}", re.ASCII)


def _undecorate(cell: str) -> str | None:
    """``($1 234.5)`` as ``-1234.5`` and ``5%`` as ``5e-2``; None for other text."""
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
    others = ~matches(text, _BARE)
    others[others] = matches(text.filter(others), _MAY_BE_DECORATED)
    return map_where(text, others, _undecorate)


def is_number(cell: str) -> bool:
    return bool(_ANY_SPELLING.fullmatch(_undecorate(cell) or cell))


def tally_numbers(text: pa.Array, counts: np.ndarray) -> tuple[np.ndarray, Counter[str]]:
    """Which of the distinct cells `text` are numbers, and how many cells are spelled each way.

    The keys ``.`` and ``,`` count cells that only this decimal mark explains; ``1.234`` and
    ``1,234`` count those of that shape, which both marks explain.
    """
    bare = _bare(text)
    point, comma = matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA)
    number = point | comma

    def count(among: np.ndarray, pattern: str, cells: pa.Array = bare) -> int:
        return int(counts[among][matches(cells.filter(among), pattern)].sum())

    both = point & comma
    return number, Counter(
        {
            "number": int(counts[number].sum()),
            ".": int(counts[point & ~comma].sum()),
            ",": int(counts[comma & ~point].sum()),
            "1.234": count(both, r".*\..*"),
            "1,234": count(both, ".*,.*"),
            "whole.": count(point, r"[-+]?[\d,]{1,18}|[-+]?[1-8]\d{18}"),
            "whole,": count(comma, r"[-+]?[\d.]{1,18}|[-+]?[1-8]\d{18}"),
            "digits": count(both, r"\d+", text),
            "code": count(both, r"0\d+|9\d{18}|\d{20,}", text),
            "percent": int(counts[number & pc.match_substring(text, "%").to_numpy(False)].sum()),
        }
    )


def parse_numbers(text: pa.Array, decimal: str, *, whole: bool = False) -> pa.Array:
    """Numbers from tidy text, null where a cell is none.

    A cell that only the other decimal mark explains is read with that mark.
    """
    bare = _bare(text)
    result = pa.nulls(len(text), pa.string())
    left = bare.is_valid().to_numpy(zero_copy_only=False)
    for mark in (decimal, ".,".replace(decimal, "")):
        fits = left & matches(bare, _SPELLING[mark])
        plain = pc.replace_substring(bare, ".,".replace(mark, ""), "")
        if mark == ",":
            plain = pc.replace_substring(plain, ",", ".")
        result = pc.if_else(fits, plain, result)
        left = left & ~fits
        if not left.any():
            break
    return pc.ascii_ltrim(result, "+").cast(pa.int64() if whole else pa.float64())
