"""Dates as people write them."""

import datetime
import re
from collections import Counter
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headstart.files.cells import holds, map_where, matches

# English, then German, French, Spanish, Italian, Portuguese and Dutch where they differ.
_MONTH_NAMES = (
    "january januar janvier janv enero ene gennaio gen janeiro januari",
    "february februar février févr febrero febbraio fevereiro fev februari",
    "march märz mär mrz mars marzo março maart mrt",
    "april avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "june juni juin junio giugno giu junho",
    "july juli juillet juil julio luglio lug julho",
    "august août agosto ago augustus",
    "september sept septembre septiembre settembre setembro set",
    "october oktober okt octobre octubre ottobre ott outubro out",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {
    name: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
_NAME = r"(?P<month>[^\W\d]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:[t_:-]|,? +| at | - )(?P<hour>\d\d?)[:.h](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling + _TIME)
    for spelling in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        rf"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        r"(?P<first>\d\d?)\. ?(?P<other>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d)\.(?P<other>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}(?: of | de |[-/ ])?{_NAME}(?: de |, |[-/ ])?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<year>(?:19|20)\d\d)-?q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])[-/ ](?P<year>(?:19|20)\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    )
]
# ISO 8601 without its separators.
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)")
# A cheap test that spares most text the slower ones above.
_MAY_BE_DATE = r"\D{0,22}\d.{3,45}"
# POSIX's rule for years of two digits: 68 is 2068 and 69 is 1969.
_LAST_SHORT_YEAR = 68
# A time of day, or a duration as sheets, Python and ISO 8601 write it.
DURATION = (
    r"(?:-?\d{1,5} days?,? \+?|-)?\d{1,5}:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?"
    r"|[01]?\d:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)? ?[aApP][mM]"
    r"|-?P(?:-?\d{1,5}D)?T\d{1,5}H\d\d?M\d\d?(?:\.\d{1,9})?S"
)


def parse_date(cell: str, day_first: bool) -> datetime.datetime | None:
    """The moment that `cell` names, in UTC if it names a zone; None if it names none."""
    cell = _COMPACT.sub(r"\1-\2-\3t\4:\5:\6", cell.lower())
    found = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if not found:
        return None
    part = found.groupdict()
    day, month = part.get("day", "1"), part.get("month", "")
    if "quarter" in part:
        month = str(3 * int(part["quarter"]) - 2)
    if "first" in part:
        day, month = (part["first"], part["other"])[:: 1 if day_first else -1]
    year, hour = int(part["year"]), int(part["hour"] or 0)
    if len(part["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if part["half"]:
        hour = hour % 12 + 12 * (part["half"] == "p")
    zone = (part["zone"] or "+00").replace(":", "")
    offset = datetime.timedelta(hours=int(zone[:3]), minutes=int(zone[0] + (zone[3:] or "0")))
    seconds = datetime.timedelta(seconds=float((part["second"] or "0").replace(",", ".")))
    try:
        month_number = _MONTHS.get(month) or int(month)
        moment = datetime.datetime(year, month_number, int(day), hour, int(part["minute"] or 0))
        return moment + seconds - offset
    except (ValueError, OverflowError):
        return None


def iso_date(cell: str, day_first: bool = True) -> str | None:
    moment = parse_date(cell, day_first) or parse_date(cell, not day_first)
    return moment.isoformat() if moment else None


def _from_iso(text: pa.Array) -> pa.Array | None:
    """The quick way, for a column written wholly in ISO 8601."""
    if matches(text.drop_null(), r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?").all():
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.timestamp("us"))
    return None


def tally_dates(text: pa.Array, counts: np.ndarray) -> tuple[np.ndarray, Counter[str]]:
    """Which of the distinct cells `text` are dates, and how many cells show the order of a date."""
    if _from_iso(text) is not None:
        return np.ones(len(text), bool), Counter(date=int(counts.sum()), iso=int(counts.sum()))
    date = matches(text, _MAY_BE_DATE)
    tally: Counter[str] = Counter()
    for index, cell in zip(np.flatnonzero(date), text.filter(date).to_pylist(), strict=True):
        by_day, by_month = parse_date(cell, True), parse_date(cell, False)
        date[index] = bool(by_day or by_month)
        if by_day != by_month:
            order = "day first" if not by_month else "month first" if not by_day else "either order"
            # No country writes the month first with dots.
            dotted = order == "either order" and "." in cell[:3]
            tally["day first" if dotted else order] += int(counts[index])
    tally["date"] = int(counts[date].sum())
    return date, tally


def parse_dates(text: pa.Array, day_first: bool) -> pa.Array:
    """Timestamps from tidy text, null where a cell is no date."""
    dates = _from_iso(text)
    if dates is not None:
        return dates
    iso = map_where(text, holds(text.is_valid()), partial(iso_date, day_first=day_first))
    return iso.cast(pa.timestamp("us"))


def parse_times(text: pa.Array) -> pa.Array:
    """Durations from tidy text, null where a cell is none. A time of day counts from midnight."""
    text = pc.if_else(matches(text, DURATION), text, None)
    counts = map_where(text, holds(text.is_valid()), _microseconds)
    return counts.cast(pa.int64()).cast("duration[us]")


def _microseconds(cell: str) -> str:
    clock = re.sub(r"(?<![:\d])\d+:\d\d(?!:)", r"\g<0>:00", cell)
    if clock[-1] in "mM":
        hours, rest = clock[:-2].split(":", 1)
        clock = f"{int(hours) % 12 + 12 * (clock[-2] in 'pP')}:{rest}"
    return str(pd.Timedelta(clock) // pd.Timedelta(microseconds=1))
