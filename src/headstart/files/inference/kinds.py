"""Deciding each column's type from the survey, and converting its cells."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headstart.errors import InputError
from headstart.files.cells import MISSING, is_among, masked, trimmed, unlisted
from headstart.files.inference.dates import parse_dates, parse_times
from headstart.files.inference.numbers import are_ticks, parse_numbers
from headstart.files.inference.survey import MANY_VALUES, Evidence
from headstart.files.source import Notice, Source

Kind = Literal["number", "date", "time", "boolean", "text"]
Spellings = Mapping[str, Mapping[str, str]]
"""For each column, its "decimal" mark or the "order" of its dates, where its file settled that.
With "lists", its lists are read as they are written."""

# Among few distinct numbers, any more text than this is a level of its own: 0, 1, 2, "3+".
_MISFITS_AMONG_LEVELS = 0.05
# Among measurements, varied remarks may be this common, and a repeated "n.d." far more so.
_VARIED_MISFITS = 0.15
_REPEATED_MISFITS = 0.5
# With fewer cells, decimals can look like ticked options by chance.
_LEAST_TICKED = 10


@dataclass(frozen=True)
class ColumnType:
    """How the cells of one column become values. A `kind` of None keeps the stored type."""

    kind: Kind | None
    gaps: bool
    decimal: str = "."
    whole: bool = False
    day_first: bool = False
    drops_text: bool = False
    """Whether some cells are no values, or are bounds."""
    missing: frozenset[str] = MISSING
    convertible: bool = False
    """Whether a format with types may store the values in place of the text."""
    keeps_lists: bool = False

    def text(self, column: pa.Array) -> pa.Array:
        """Tidy, and null where a cell is missing."""
        text = trimmed(column)
        text = pc.if_else(is_among(text, self.missing), None, text)
        return text if self.keeps_lists else unlisted(text)

    def convert(self, column: pa.Array) -> pa.Array:
        if self.kind is None:
            return masked(column, self.missing)
        text = self.text(column)
        match self.kind:
            case "number":
                if self.decimal == "." and not self.drops_text:
                    # Arrow reads numbers without signs of currency or thousands far faster.
                    with suppress(pa.ArrowInvalid):
                        return text.cast(pa.int64() if self.whole else pa.float64())
                return parse_numbers(text, self.decimal, whole=self.whole)
            case "date":
                return parse_dates(text, self.day_first)
            case "time":
                return parse_times(text)
            case "boolean":
                true = is_among(pc.ascii_lower(text), ["true", "1"])
                return pc.if_else(text.is_valid(), true, None)
        return text

    def series(self, column: pa.Array) -> pd.Series:
        """The column for pandas, with the same dtype in every block of the file."""
        values = self.convert(column)
        if self.gaps and pa.types.is_integer(values.type):
            dtype = pd.UInt64Dtype() if values.type == pa.uint64() else pd.Int64Dtype()
            return values.to_pandas(types_mapper=lambda _: dtype)
        if self.gaps and pa.types.is_boolean(values.type):
            return values.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
        return values.to_pandas()


class Typing:
    """The type of every column, with the file's decimal mark and order of day and month."""

    def __init__(
        self,
        source: Source,
        evidence: Mapping[str, Evidence],
        fixed: Mapping[str, Kind],
        decimal: str | None,
        remembered: Spellings,
    ) -> None:
        """`remembered` is from another file, and counts only where this one leaves a doubt."""
        self._remembered = remembered
        self._source, self._evidence, self._given = source, evidence, decimal
        kinds = {name: self._kind(name, fixed.get(name)) for name in evidence}
        valued = (name for name, kind in kinds.items() if kind in ("number", "date"))
        self._whole_file = sum((evidence[name].tally for name in valued), Counter[str]())
        self._settled = decimal or _winner(self._whole_file, ".", ",")
        # Spreadsheets separate with semicolons where the decimal mark is a comma.
        guess = "," if source.separator == ";" and not self._whole_file["1.234"] else "."
        earlier = Counter(spelling.get("decimal", "") for spelling in remembered.values())
        self.decimal = self._settled or _winner(earlier, ".", ",") or guess
        self.types = {name: self._type(name, kind) for name, kind in kinds.items()}
        self.notices = [
            Notice(f"Column {name!r} {text}", warn, name)
            for name in evidence
            for text, warn in self._remarks(name)
        ]

    @property
    def spellings(self) -> dict[str, dict[str, str]]:
        """What a later file of the same columns may leave in doubt. See `Spellings`."""
        found = {}
        for name, column in self.types.items():
            if column.kind == "number" and (mark := self._decimal(name)):
                found[name] = {"decimal": mark}
            elif column.kind == "date" and (order := self._order(name)):
                found[name] = {"order": order}
        return found

    def _kind(self, name: str, fixed: Kind | None) -> Kind | None:
        evidence = self._evidence[name]
        tally = evidence.tally
        if not pa.types.is_string(evidence.stored):
            return "text" if fixed == "text" or pa.types.is_nested(evidence.stored) else None
        if fixed in ("number", "date", "time", "text"):
            return fixed
        if evidence.is_boolean:
            return "boolean"
        if self._holds_ticks(name):
            return "text"
        codes = tally["code"] and tally["digits"] == tally["number"]
        if _mostly(evidence, "number"):
            return "text" if codes or name in self._source.categories else "number"
        if _mostly(evidence, "date"):
            return "date"
        return "time" if _mostly(evidence, "time") else "text"

    def _holds_ticks(self, name: str) -> bool:
        """A decimal comma that the user has named holds, where it explains every cell."""
        tally = self._evidence[name].tally
        decimals = self._given == "," and tally["number"] == tally["filled"]
        enough = tally["filled"] >= _LEAST_TICKED
        return enough and not decimals and are_ticks(self._evidence[name].numbers)

    def _type(self, name: str, kind: Kind | None) -> ColumnType:
        tally = self._evidence[name].tally
        read = tally[kind] if kind in ("number", "date", "time") else tally["filled"]
        decimal = self._decimal(name)
        if kind == "number" and not decimal and tally["1,234"]:
            raise InputError(
                f"Column {name!r} has numbers such as 1,234, and nothing in the file tells whether "
                "the comma marks thousands or decimals. Give the decimal mark: --decimal . or "
                "--decimal , (decimal= in Python)."
            )
        order = self._order(name)
        return ColumnType(
            kind,
            gaps=read < tally["rows"],
            decimal=decimal or ".",
            whole=0 < tally["number"] == tally["whole" + (decimal or ".")],
            day_first=order == "day first" if order else self.decimal == ",",
            drops_text=read < tally["filled"] or bool(tally["bound"]),
            missing=self._evidence[name].missing,
            convertible=name in self._source.untyped and self._convertible(name, kind),
            keeps_lists="lists" in self._remembered.get(name, {}),
        )

    def _convertible(self, name: str, kind: Kind | None) -> bool:
        """Not codes such as +49 or 1.1 beside 1.10, times such as 1:20, or local dates."""
        tally, mark = self._evidence[name].tally, self._decimal(name) or "."
        if kind == "date":
            return tally["iso"] == tally["date"]
        if kind == "number":
            places = [key for key in +tally if key.endswith(f"places after {mark}")]
            amounts = len({*places} - {f"0 places after {mark}"}) <= 1 and not tally["odd"]
            fits = not tally["long"] or tally["whole" + mark] == tally["number"]
            return fits and (amounts or tally["plain" + mark] == tally["number"])
        return kind == "boolean" and not tally["bit"]

    def _decimal(self, name: str) -> str | None:
        own = self._given or _winner(self._evidence[name].tally, ".", ",") or self._settled
        return own or self._remembered.get(name, {}).get("decimal")

    def _order(self, name: str) -> str | None:
        orders = ("day first", "month first")
        own = _winner(self._evidence[name].tally, *orders) or _winner(self._whole_file, *orders)
        return own or self._remembered.get(name, {}).get("order")

    def _remarks(self, name: str) -> Iterator[tuple[str, bool]]:
        evidence, column = self._evidence[name], self.types[name]
        tally = evidence.tally
        if column.kind == "text" and self._holds_ticks(name):
            yield "lists ticked options, so it is no number. For decimals give --decimal ,", False
        if column.kind in ("number", "date", "time") and tally[column.kind] < tally["filled"]:
            named = evidence.misfits[column.kind].named(tally["filled"] - tally[column.kind])
            yield f"holds {column.kind}s, so these cells count as missing: {named}.", True
        if column.kind == "number":
            if tally["bound"]:
                named = evidence.misfits["exact"].named(tally["bound"])
                yield f"has bounds, which count as their numbers: {named}.", True
            if tally[".,".replace(self.decimal, "")]:
                yield "has numbers with another decimal mark than the rest of the file.", True
            if not self._settled and self._decimal(name) and (tally["1.234"] or tally["1,234"]):
                yield f"is read with the decimal mark {column.decimal!r}, as in fitting.", False
            if tally["1.234"] and not self._decimal(name) and self._source.separator == ";":
                yield "is read with 1.234 as a decimal; for thousands give --decimal ,", True
            if 0 < tally["percent"] < tally["number"]:
                yield "has a percent sign on some numbers only; 5% is read as 0.05.", True
        unsettled = (tally["day first"] and tally["month first"]) or not self._order(name)
        if column.kind == "date" and tally["either order"] and unsettled:
            reading = "1 February" if column.day_first else "2 January"
            text = f"does not tell day from month; 01/02/2024 is read as {reading}."
            yield f"{text} Dates such as 2024-02-01 leave no doubt.", True


def _winner(tally: Counter[str], one: str, other: str) -> str | None:
    """The more common of two spellings, or None if neither occurs."""
    return max(one, other, key=tally.__getitem__) if tally[one] or tally[other] else None


def _mostly(evidence: Evidence, kind: str) -> bool:
    """Whether the cells that are not of this kind are slips and not a sign of text."""
    filled = evidence.tally["filled"]
    misfits = filled - evidence.tally[kind]
    few = len(evidence.numbers) <= MANY_VALUES
    if kind == "number" and few and all(map(str.isdigit, evidence.numbers)):
        misfits += evidence.tally["bound"]  # it may be a level of its own: 0, 1, 2, ">2"
    if misfits <= min(max(2, _MISFITS_AMONG_LEVELS * filled), filled / 4):
        return True
    if kind == "number" and few:
        return False
    varied = evidence.misfits[kind].varied or kind != "number"
    return misfits <= (_VARIED_MISFITS if varied else _REPEATED_MISFITS) * filled
