"""The rows of the Table view: searching, filtering and sorting."""

from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_string_dtype
from pydantic import BaseModel

from headstart.app.open_file import OpenFile
from headstart.errors import InputError
from headstart.files.cells import contains, holds, tidy
from headstart.rules.syntax import Condition, Value


class Filter(BaseModel):
    column: str
    operator: Literal["==", "!=", "contains", "not contains", ">=", "<="]
    value: str


class Query(BaseModel):
    """`label` is her label or else the guess. With `like`, rows near that one come first."""

    search: str = ""
    status: Literal["all", "unlabeled", "labeled", "skipped", "unfamiliar", "accepted"] = "all"
    label: str | None = None
    filters: list[Filter] = []
    sort: Literal["line", "answer", "confidence", "column"] = "line"
    column: str | None = None
    descending: bool = False
    like: int | None = None


def matching_rows(
    query: Query, file: OpenFile, answers: pd.DataFrame, distances: np.ndarray | None
) -> np.ndarray:
    """Positions. `answers` has each row's "answer" and "confidence", and a mask for each status."""
    mask = np.ones(len(file), dtype=bool)
    for word in _lower(query.search).split():
        mask &= contains(file.searchable, word)
    for condition in query.filters:
        mask &= _passes(condition, file)
    if query.status != "all":
        mask &= answers[query.status].to_numpy()
    if query.label is not None:
        mask &= (answers["answer"] == query.label).to_numpy()
    if distances is not None:
        keys = pd.Series(distances)
    elif query.sort == "column":
        keys = _values(file, query.column or "")
    else:
        keys = pd.Series(np.arange(len(file))) if query.sort == "line" else answers[query.sort]
    keys = keys[mask].dropna()
    keys = keys.str.casefold() if is_string_dtype(keys) else keys
    ascending = distances is not None or not query.descending
    order = keys.sort_values(ascending=ascending, kind="stable").index.to_numpy()
    mask[order] = False
    return np.r_[order, np.flatnonzero(mask)]  # empty cells come last either way


def as_condition(condition: Filter, file: OpenFile) -> Condition:
    """The filter as part of a rule."""
    value: Value = condition.value.strip()
    if "contains" not in condition.operator and condition.column in file.numbers:
        value = float(_bound(condition, _values(file, condition.column)))
    elif condition.operator in ("==", "!="):  # a rule minds letter case, and a filter does not
        cells = file.texts[condition.column]
        alike = pc.unique(cells.filter(pc.equal(pc.utf8_lower(cells), _lower(condition.value))))
        if len(alike) > 1:
            operator = "in" if condition.operator == "==" else "not in"
            return Condition(condition.column, operator, tuple(alike.to_pylist()))
        value = alike[0].as_py() if len(alike) else value
    return Condition(condition.column, condition.operator, (value,))


def _passes(condition: Filter, file: OpenFile) -> np.ndarray:
    values, operator, text = _values(file, condition.column), condition.operator, condition.value
    if operator in (">=", "<="):
        bound = _bound(condition, values)
        passing = values >= bound if operator == ">=" else values <= bound
        return passing.to_numpy(bool, na_value=False)
    cells = pc.utf8_lower(file.texts[condition.column])
    if "contains" in operator:
        found = contains(cells, _lower(text))
    else:
        found = holds(pc.equal(cells, _lower(text)))
        if is_numeric_dtype(values):
            found = found | (values == _number(text)).to_numpy(bool, na_value=False)
    return found if operator in ("==", "contains") else ~found


def _values(file: OpenFile, column: str) -> pd.Series:
    if column not in file.columns:
        raise InputError(f"{file.name} has no column {column!r}.")
    values = file.rows.frame[column]
    return values if values.dtype.kind in "biufmM" else file.rows.cells(column)


def _bound(condition: Filter, values: pd.Series) -> float | pd.Timestamp:
    if is_datetime64_any_dtype(values):
        moment = pd.to_datetime(condition.value, format="ISO8601", errors="coerce")
        if pd.isna(moment):
            raise InputError(f"Write the date as 2024-01-31; got {condition.value!r}.")
        return moment.tz_localize(None).tz_localize(values.dt.tz)
    if not is_numeric_dtype(values):
        raise InputError(
            f"{condition.column!r} holds neither numbers nor dates, so it has no order."
        )
    if np.isnan(number := _number(condition.value)):
        raise InputError(f"{condition.column!r} holds numbers, and {condition.value!r} is not one.")
    return number


def _number(text: str) -> float:
    return float(pd.to_numeric(text.strip(), errors="coerce"))


def _lower(text: str) -> str:
    """As the cells are, which Python would do otherwise for a few letters."""
    return pc.utf8_lower(tidy(text)).as_py()
