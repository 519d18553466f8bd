"""The rows of the Table view: searching, filtering and sorting."""

from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_string_dtype
from pydantic import BaseModel

from headstart.app.class_keys import by_number
from headstart.app.open_file import OpenFile
from headstart.app.typed_labels import read_number
from headstart.encoding.tags import indicators
from headstart.errors import InputError
from headstart.files.cells import contains, holds, tidy


class Filter(BaseModel):
    """An empty cell passes only "empty", since it meets no condition of a rule either."""

    column: str
    operator: Literal["==", "!=", "contains", "not contains", ">=", "<=", "empty"]
    value: str


class Query(BaseModel):
    """A row has a `label` or a `guess`, never both. With `like`, rows near that one come first."""

    search: str = ""
    status: Literal[
        "all", "unlabeled", "labeled", "skipped", "unfamiliar", "differing", "accepted"
    ] = "all"
    label: str | None = None
    guess: str | None = None
    filters: list[Filter] = []
    sort: Literal["line", "answer", "confidence", "column"] = "line"
    column: str | None = None
    descending: bool = False
    like: int | None = None

    @property
    def words(self) -> list[str]:
        return lower(self.search).split()


def matching_rows(
    query: Query,
    file: OpenFile,
    target: str,
    answers: pd.DataFrame,
    distances: np.ndarray | None,
    *,
    tags: bool = False,
) -> np.ndarray:
    """Positions. `answers` has each row's "answer" and "confidence", and a mask for each status."""
    mask = matching_cells(query, file, target)
    if query.status != "all":
        mask &= answers[query.status].to_numpy()
    for name, status in ((query.label, "labeled"), (query.guess, "unlabeled")):
        if name is not None:
            found = answers["answer"] == name
            found |= tags and indicators(answers["answer"].to_numpy(), [name])[:, 0]
            mask &= (found & answers[status]).to_numpy()
    if distances is not None:
        keys = pd.Series(distances)
    elif query.sort == "column":
        keys = values_of(file, query.column or "")
    else:
        keys = pd.Series(np.arange(len(file))) if query.sort == "line" else answers[query.sort]
    keys = keys[mask].dropna()
    keys = keys.str.casefold() if is_string_dtype(keys) else keys
    if query.sort == "answer" and is_string_dtype(keys):
        names = sorted(sorted(keys.unique()), key=by_number)
        keys = keys.astype(pd.CategoricalDtype(names, ordered=True))
    ascending = distances is not None or not query.descending
    order = keys.sort_values(ascending=ascending, kind="stable").index.to_numpy()
    mask[order] = False
    return np.r_[order, np.flatnonzero(mask)]  # empty cells come last either way


def matching_cells(query: Query, file: OpenFile, target: str) -> np.ndarray:
    """Marks the rows that pass the search and the filters."""
    mask = np.ones(len(file), dtype=bool)
    for word in query.words:
        mask &= contains(file.searchable(target), word)
    for condition in query.filters:
        mask &= passes(condition, file)
    return mask


def passes(condition: Filter, file: OpenFile) -> np.ndarray:
    values, operator = values_of(file, condition.column), condition.operator
    if operator in (">=", "<="):
        low, high = bounds(condition, values)
        is_span = operator == "<=" and low != high
        passing = values >= low if operator == ">=" else values < high if is_span else values <= low
        return passing.to_numpy(bool, na_value=False)
    if operator == "empty":
        return values.isna().to_numpy()
    found = named_cells(condition, file)
    return found if operator in ("==", "contains") else ~found & values.notna().to_numpy()


def named_cells(condition: Filter, file: OpenFile) -> np.ndarray:
    """Marks those that contain the filter's value, or that are it."""
    values, text = values_of(file, condition.column), lower(condition.value)
    cells = pc.utf8_lower(file.texts[condition.column])
    if "contains" in condition.operator:
        return contains(cells, text)
    found = holds(pc.equal(cells, text))
    try:
        low, high = bounds(condition, values)
    except InputError:
        return found
    within = values.between(low, high, inclusive="both" if low == high else "left")
    return found | within.to_numpy(bool, na_value=False)


def values_of(file: OpenFile, column: str) -> pd.Series:
    if column not in file.columns:
        raise InputError(f"{file.name} has no column {column!r}.")
    values = file.rows.frame[column]
    return values if values.dtype.kind in "biufmM" else file.rows.cells(column)


def bounds(condition: Filter, values: pd.Series) -> list[float] | list[pd.Timestamp]:
    """A number twice, or where the day, month or minute that is named begins and the next does."""
    text = condition.value.strip()
    if is_datetime64_any_dtype(values):
        moment = pd.to_datetime(text, format="ISO8601", errors="coerce")
        if pd.isna(moment):
            raise InputError(f"Write the date as 2024-01-31; got {text!r}.")
        period = pd.Period(text)
        return [x.start_time.tz_localize(values.dt.tz) for x in (period, period + 1)]
    if not is_numeric_dtype(values):
        raise InputError(
            f"{condition.column!r} holds neither numbers nor dates, so it has no order."
        )
    if (number := read_number(text)) is None:
        raise InputError(f"{condition.column!r} holds numbers, and {text!r} is not one.")
    return [number, number]


def lower(text: str) -> str:
    """As the cells are, which Python would do otherwise for a few letters."""
    return pc.utf8_lower(tidy(text)).as_py()
