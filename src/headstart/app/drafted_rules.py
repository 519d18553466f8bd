"""The table's search and filters as rules that decide the very same rows."""

from typing import Any

import numpy as np
import pandas as pd

from headstart.app.open_file import OpenFile
from headstart.app.rules import deciding
from headstart.app.search import Filter, Query, bounds, matching_cells, named_cells, values_of
from headstart.errors import InputError
from headstart.rules.syntax import Condition, Rule, RuleSet, Value

# More would be no rules that anyone reads.
MOST_RULES, MOST_VALUES = 20, 200


def drafted_rules(query: Query, file: OpenFile, target: str, label: str) -> RuleSet:
    """A rule has no "or", so there is one for each way in which columns hold the searched words."""
    if not query.words and not query.filters:
        raise InputError("Search or add a filter first. The rule then says the same.")
    listed = matching_cells(query, file, target)
    if not listed.any():
        raise InputError("No row matches, so a rule would decide none.")
    ways = [([x for own in query.filters for x in _conditions(own, file)], listed)]
    for word in query.words:
        columns = (name for name in file.columns if name != target)
        filters = (Filter(column=name, operator="contains", value=word) for name in columns)
        found = [(x, cells) for x in filters if (cells := named_cells(x, file) & listed).any()]
        ways = [
            ([*conditions, *_conditions(own, file)], rows & cells)
            for conditions, rows in ways
            for own, cells in found
            if (rows & cells).any()
        ]
        if len(ways) > MOST_RULES:
            raise InputError("Those words are in too many columns. Add filters in their place.")
    rules = RuleSet(tuple(Rule(tuple(conditions), label) for conditions, _ in ways))
    if not ways or not np.array_equal(deciding(rules, file, target) < len(ways), listed):
        raise InputError("No rule would decide just these rows, since it cannot see empty cells.")
    return rules


def _conditions(own: Filter, file: OpenFile) -> list[Condition]:
    column, operator, values = own.column, own.operator, values_of(file, own.column)
    is_date = values.dtype.kind == "M"
    if operator in (">=", "<="):
        low, high = map(_value, bounds(own, values))
        if is_date and operator == "<=":
            return [Condition(column, "<", (high,))]
        return [Condition(column, operator, (low,))]
    if operator == "empty" or not own.value.strip():
        raise InputError("A rule cannot ask whether a cell is empty.")
    if "contains" in operator and values.dtype.kind not in "biufmM":
        return [Condition(column, operator, (own.value.strip(),))]
    # A rule minds letter case and looks for no text in a number, so it gets the values themselves.
    named = file.rows.frame[column][named_cells(own, file)].dropna().drop_duplicates()
    wanted = operator in ("==", "contains")
    if is_date and wanted and len(named) > 1:
        low, high = named.min(), named.max()
        if values.between(low, high).sum() == values.isin(named).sum():
            return [Condition(column, x, (_value(y),)) for x, y in ((">=", low), ("<=", high))]
    if len(named) > MOST_VALUES:
        raise InputError(f"{own.value!r} is in too many values of {column!r}. Filter by a range.")
    listed = tuple(map(_value, named.tolist())) or (own.value.strip(),)
    operators = ("in", "not in") if len(listed) > 1 else ("==", "!=")
    return [Condition(column, operators[not wanted], listed)]


def _value(value: Any) -> Value:
    if isinstance(value, pd.Timestamp):
        return value.isoformat().removesuffix("T00:00:00")
    return value.total_seconds() if isinstance(value, pd.Timedelta) else value
