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
from headstart.encoding.guesses import NO_CLASS, matching, read_confidence
from headstart.encoding.markup import holds_html, visible_text
from headstart.encoding.strings import has_words, string_role
from headstart.errors import InputError, check_choice
from headstart.files.cells import MISSING

Kind = Literal["number", "date", "category", "empty", "text", "image", "guess", "confidence"]

_NUMBERS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}
_DURATIONS = {"timedelta", "timedelta64"}
_DATES = {"date", "datetime", "datetime64", "period"}
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_ISO_DATE = r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d[\d:.]* ?(?:Z|[-+][\d:]+)?)?)?"
# Among dates, so many cells may be remarks such as "pending", as in a file.
STRAY_SHARE = 0.05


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
    ``phrases`` are what rules look for in its cells. With ``html``, text is read as a browser shows
    it. ``blanks`` are the texts that stand for a missing date. ``reads_items`` is False for a model
    that knows a file's lists with their brackets.

    A guess is the position of the category that it means, and its confidence is a share of
    ``scale``. A table may lack these two columns.
    """

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    complete: bool = True
    phrases: tuple[str, ...] = ()
    html: bool = False
    blanks: tuple[str, ...] = ()
    reads_items: bool = True
    scale: float = 1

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
        if not categorical and (blanks := blanks_among_dates(present)) is not None:
            return cls(name, "date", blanks=blanks)
        codes, texts = _factorize(present)
        counts = pd.Series(np.bincount(codes), index=texts).groupby(level=0).sum()
        return cls(
            name, "category", tuple(counts.sort_values(ascending=False, kind="stable").index)
        )

    @classmethod
    def from_json(cls, column: dict[str, Any]) -> "Column":
        return cls(
            column["name"],
            column["kind"],
            tuple(column["categories"]),
            column.get("complete", True),
            tuple(column.get("phrases", ())),
            column.get("html", False),
            tuple(column.get("blanks", ())),
            column.get("reads_items", False),
            column.get("scale", 1),
        )

    @property
    def has_vectors(self) -> bool:
        return self.kind in ("text", "image")

    @property
    def has_codes(self) -> bool:
        return self.kind in ("category", "guess") or self.has_vectors

    @property
    def is_optional(self) -> bool:
        return self.kind in ("guess", "confidence")

    def read(self, values: pd.Series) -> pd.Series:
        """The cells as the model reads them."""
        return _visible(values) if self.html else values

    def contains(self, values: pd.Series) -> np.ndarray:
        """1 or 0 for each cell and each of ``phrases``, in any letter case, and NaN for a blank."""
        codes, cells = distinct_cells(self.read(values))
        phrases = [fold(normalize(phrase)) for phrase in self.phrases]
        found = [[phrase in text for phrase in phrases] for text in map(fold, cells)]
        return np.array([*found, [np.nan] * len(phrases)])[codes]

    def encode(self, values: pd.Series) -> np.ndarray:
        """The column as float64, of shape (rows,)."""
        if self.kind == "empty":
            return np.full(len(values), np.nan)
        if self.is_optional:
            codes, texts = distinct_cells(values)
            if self.kind == "guess":
                found = [np.nan if x == NO_CLASS else x for x in matching(texts, self.categories)]
            else:
                found = [read_confidence(text, self.scale) for text in texts]
            return np.array([*found, np.nan])[codes]
        if self.has_codes:
            codes, texts = _factorize(self.read(values))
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
            # As text, a number is not read as nanoseconds.
            values = _storable(values).astype("str").str.strip()
            values = values.mask(values.isin([*MISSING, *self.blanks]))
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
    columns = [replace(x, kind="text") if i in text else x for i, x in enumerate(columns)]
    return [_without_markup(x, table.iloc[:, i]) for i, x in enumerate(columns)]


def _without_markup(column: Column, values: pd.Series) -> Column:
    if column.kind != "text" or not holds_html(column.categories):
        return column
    visible = Column.infer(column.name, _visible(values), categorical=True)
    return replace(column, categories=visible.categories, html=True)


def _visible(values: pd.Series) -> pd.Series:
    codes, texts = _factorize(values)
    cells = np.array([*map(visible_text, texts), None], dtype=object)[codes]
    return pd.Series(cells, values.index, dtype=object)


def blanks_among_dates(values: pd.Series) -> tuple[str, ...] | None:
    """The stray texts among strings that are dates in ISO 8601. None for any other column."""
    if infer_dtype(values) != "string":
        return None
    texts = _storable(values.dropna()).astype("str").str.strip()
    texts = texts[~texts.isin(MISSING)]
    shaped = texts.str.fullmatch(_ISO_DATE)
    dates = pd.to_datetime(texts[shaped], errors="coerce", utc=True, format="ISO8601")
    if dates.empty or dates.count() < (1 - STRAY_SHARE) * len(texts):
        return None
    return tuple(sorted({*texts[~shaped], *texts[shaped][dates.isna().to_numpy()]}))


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


def storable_text(value: Any) -> str:
    """pandas and tokenizers refuse half of a surrogate pair, which cut text may end in."""
    return category_text(value).encode(errors="replace").decode()


def _storable(values: pd.Series) -> pd.Series:
    """Objects may be lists or dictionaries, which have no hash."""
    return values.map(storable_text, na_action="ignore") if values.dtype == object else values


def _factorize(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each cell, -1 where it is missing, and each code's text."""
    codes, distinct = pd.factorize(_storable(values))
    return codes, [category_text(value) for value in distinct]
