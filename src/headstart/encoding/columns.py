"""One source column: what kind it is, and its values as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from headstart.encoding.characters import fold, normalize
from headstart.encoding.strings import has_words, string_role
from headstart.errors import InputError, check_choice

Kind = Literal["number", "date", "category", "empty", "text", "image"]

_NUMBERS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}
_DURATIONS = {"timedelta", "timedelta64"}
_DATES = {"date", "datetime", "datetime64", "period"}
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")


def category_text(value: Any) -> str:
    """The text that stands for a category or a class. 1 and 1.0 are the same one."""
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Column:
    """Numbers keep their units, booleans are 0 and 1, durations are seconds, dates are days
    since 1970, and a category is its position in ``categories``, the most frequent first.
    Missing values, unknown categories and every cell of an empty column are NaN.

    ``complete`` is False where ``categories`` lacks rare ones that the fit saw, as in a file.
    Text and the paths of pictures are coded as categories too, so that exact repeats match.
    ``phrases`` are what rules look for in its cells.
    """

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    complete: bool = True
    phrases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("A column's kind", self.kind, get_args(Kind))
        if not all(isinstance(text, str) for text in (self.name, *self.categories, *self.phrases)):
            raise InputError(f"The name and categories of column {self.name!r} must be text")

    @classmethod
    def infer(cls, name: str, values: pd.Series, *, categorical: bool = False) -> "Column":
        present = values.dropna()
        if present.empty:
            return cls(name, "empty")
        found = infer_dtype(present)
        if found == "complex":
            raise InputError(f"Complex data not supported, as in column {name!r}")
        if not categorical and found in _NUMBERS | _DURATIONS:
            return cls(name, "number")
        if not categorical and found in _DATES:
            return cls(name, "date")
        codes, texts = _factorize(present)
        counts = pd.Series(np.bincount(codes), index=texts).groupby(level=0).sum()
        return cls(
            name, "category", tuple(counts.sort_values(ascending=False, kind="stable").index)
        )

    @classmethod
    def from_json(cls, column: dict[str, Any]) -> "Column":
        categories, phrases = tuple(column["categories"]), tuple(column.get("phrases", ()))
        return cls(
            column["name"], column["kind"], categories, column.get("complete", True), phrases
        )

    @property
    def has_vectors(self) -> bool:
        return self.kind in ("text", "image")

    @property
    def has_codes(self) -> bool:
        return self.kind == "category" or self.has_vectors

    def contains(self, values: pd.Series) -> np.ndarray:
        """1 or 0 for each cell and each of ``phrases``, in any letter case, and NaN for a blank."""
        codes, cells = distinct_cells(values)
        phrases = [fold(normalize(phrase)) for phrase in self.phrases]
        found = [[phrase in text for phrase in phrases] for text in map(fold, cells)]
        return np.array([*found, [np.nan] * len(phrases)])[codes]

    def encode(self, values: pd.Series) -> np.ndarray:
        """The column as float64, of shape (rows,)."""
        if self.kind == "empty":
            return np.full(len(values), np.nan)
        if self.has_codes:
            codes, texts = _factorize(values)
            return np.array([*(self._codes.get(text, np.nan) for text in texts), np.nan])[codes]
        numbers = self._days(values) if self.kind == "date" else self._numbers(values)
        self._refuse(values, np.isinf(numbers), "is infinite")
        return numbers

    @cached_property
    def _codes(self) -> dict[str, float]:
        return {text: float(code) for code, text in enumerate(self.categories)}

    def _numbers(self, values: pd.Series) -> np.ndarray:
        if values.dtype.kind not in "biuf":
            if infer_dtype(values.dropna()) in _DURATIONS:
                return pd.to_timedelta(values).dt.total_seconds().to_numpy(np.float64)
            numbers = pd.to_numeric(values.astype(object), errors="coerce")
            self._refuse(values, (numbers.isna() & values.notna()).to_numpy(), "is not a number")
            values = numbers
        return values.to_numpy(np.float64, na_value=np.nan)

    def _days(self, values: pd.Series) -> np.ndarray:
        if isinstance(values.dtype, pd.PeriodDtype):
            values = values.dt.to_timestamp()
        if values.dtype.kind != "M":
            values = values.astype("str")  # so that a number is not read as nanoseconds
        dates = pd.to_datetime(values, errors="coerce", utc=True, format="ISO8601")
        self._refuse(values, (dates.isna() & values.notna()).to_numpy(), "is not a date")
        return ((dates - _EPOCH) / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan)

    def _refuse(self, values: pd.Series, wrong: np.ndarray, why: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"Column {self.name!r} holds '{values.iloc[row]}' at position {row}, which {why}"
            )


def infer_columns(
    table: pd.DataFrame, forced: Mapping[int, Kind], *, find_text: bool
) -> list[Column]:
    """``forced`` gives some positions their kind. Other strings may be text, or are categories."""
    columns, roles = [], {}
    for i, (name, values) in enumerate(table.items()):
        column = Column.infer(name, values, categorical=i in forced)
        if column.kind == "category" and i in forced:
            column = replace(column, kind=forced[i])
        elif column.kind == "category" and find_text and values.dtype != "category":
            roles[i] = string_role(name, strings_of(values))
        columns.append(column)
    text = [i for i, role in roles.items() if role == "text"]
    # Single words and names say more than nothing, where a table has nothing else.
    unique = [i for i, role in roles.items() if role in ("identifier", "name")]
    if all(
        len(x.categories) == 1 or x.kind == "empty" or i in unique for i, x in enumerate(columns)
    ):
        text = [i for i in unique if has_words(strings_of(table.iloc[:, i]))]
    return [replace(x, kind="text") if i in text else x for i, x in enumerate(columns)]


def strings_of(values: pd.Series) -> pd.Series:
    """The filled cells, as text."""
    codes, texts = _factorize(values)
    return pd.Series(np.array(texts, dtype=object)[codes[codes >= 0]], dtype=object)


def distinct_cells(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each cell, -1 where it is missing or blank, and each code's trimmed text."""
    codes, texts = _factorize(values)
    trimmed = np.array([normalize(text).strip() or None for text in texts], dtype=object)
    merged, distinct = pd.factorize(trimmed)
    return np.append(merged, -1)[codes], list(distinct)


def _storable_text(value: Any) -> str:
    """pandas and tokenizers refuse half of a surrogate pair, which cut text may end in."""
    return category_text(value).encode(errors="replace").decode()


def _factorize(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each cell, -1 where it is missing, and each code's text."""
    if values.dtype == object:  # may hold lists or dictionaries, which have no hash
        values = values.map(_storable_text, na_action="ignore")
    codes, distinct = pd.factorize(values)
    return codes, [category_text(value) for value in distinct]
