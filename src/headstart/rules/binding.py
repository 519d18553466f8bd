"""Rules meet a table: names become columns, values become numbers, and the list a layer."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches

import numpy as np
import pandas as pd
import torch

from headstart.encoding import Column, category_text
from headstart.errors import InputError
from headstart.networks.decisions import DecisionList, first_match
from headstart.networks.gates import Gates
from headstart.networks.layer import ROWS_AT_ONCE
from headstart.rules.syntax import CONTAINING, Condition, RuleSet, Value, spell

# Whether an operator holds below, at and above its value.
ACCEPTS = {
    "<": (True, False, False),
    "<=": (True, True, False),
    ">": (False, False, True),
    ">=": (False, True, True),
    "==": (False, True, False),
    "in": (False, True, False),
    "!=": (True, False, True),
    "not in": (True, False, True),
    "contains": (False, True, False),
    "not contains": (True, False, True),
}
ORDERED = ("<", "<=", ">", ">=")
TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# The code of a category that the table lacks: no row equals it.
ABSENT = -1.0


def decision_list(
    rules: RuleSet, columns: Sequence[Column], maps: np.ndarray, shares: torch.Tensor
) -> DecisionList:
    """The rules as a crisp layer. ``maps`` are the columns' rank maps.

    Its gates stand in the order of the conditions, one for each of their distinct values.
    The last row of ``shares`` is for rows that match no rule, with or without an ``else``.
    """
    positions = {column.name: i for i, column in enumerate(columns)}
    sources, thresholds, accepts, owners = [], [], [], []
    needed = torch.zeros(len(rules.without_else.rules) + 1, dtype=torch.int64)
    for i, rule in enumerate(rules.rules):
        for condition in rule.conditions:
            source = _position(condition, positions)
            if condition.operator in CONTAINING:
                source, numbers = _flag(condition, columns, source), [1.0]
            else:
                numbers = sorted({encode(x, condition, columns[source]) for x in condition.values})
            sources += [source] * len(numbers)
            thresholds += numbers
            accepts += [ACCEPTS[condition.operator]] * len(numbers)
            owners += [i] * len(numbers)
            needed[i] += 1 if condition.operator == "in" else len(numbers)
    return DecisionList(
        Gates.at(sources, thresholds, maps),
        torch.tensor(accepts, dtype=torch.bool).reshape(-1, 3),
        torch.tensor(owners, dtype=torch.int64),
        needed,
        shares,
        crisp=True,
    ).eval()


def deciding_rules(rules: RuleSet, columns: Sequence[Column], rows: np.ndarray) -> np.ndarray:
    """The position of the first rule that each encoded row matches, or one past the last."""
    # Without training, neither ranks nor classes matter.
    layer = decision_list(rules, columns, np.zeros((2, rows.shape[1], 1)), torch.zeros(0))
    batches = torch.tensor(rows).split(ROWS_AT_ONCE)
    return torch.cat([first_match(layer.unmet(batch)) for batch in batches]).numpy()


def holds(cells: np.ndarray, operator: str, value: float) -> np.ndarray:
    """Where one condition holds on an encoded column. On a missing value it does not."""
    below, at, above = ACCEPTS[operator]
    return (below & (cells < value)) | (at & (cells == value)) | (above & (cells > value))


def encode(value: Value, condition: Condition, column: Column) -> float:
    """The number that a cell with this value would be encoded as."""
    if column.kind == "empty":
        return ABSENT
    where = f"Line {condition.line} of the rules: column {column.name!r} holds"
    if column.has_codes:
        if condition.operator in ORDERED:
            held = "categories, which have" if column.kind == "category" else "text, which has"
            raise InputError(f"{where} {held} no order; use ==, !=, in or contains")
        return _code(value, column)
    number = np.nan
    with suppress(ValueError):
        if column.kind == "date":
            number = column.encode(pd.Series([value]))[0] if isinstance(value, str) else np.nan
        else:
            number = float(TRUTHS.get(str(value).lower(), value))
    if not np.isfinite(number):
        kind = 'dates, such as "2024-01-31"' if column.kind == "date" else "numbers"
        raise InputError(f"{where} {kind}, and {spell(value)} is not one")
    return float(number)


def nearest(text: str, choices: Sequence[str], cutoff: float) -> list[str]:
    """Up to three of ``choices`` that are spelled most like ``text``, whatever their case."""
    folded = {choice.casefold(): choice for choice in choices}
    return [folded[match] for match in get_close_matches(text.casefold(), folded, cutoff=cutoff)]


def _position(condition: Condition, positions: dict[str, int]) -> int:
    if condition.column not in positions:
        names = ", ".join(map(repr, nearest(condition.column, list(positions), cutoff=0)))
        raise InputError(
            f"Line {condition.line} of the rules: there is no column {condition.column!r}; "
            f"the nearest names are {names}"
        )
    return positions[condition.column]


def _flag(condition: Condition, columns: Sequence[Column], position: int) -> int:
    """The cell of an encoded row that tells whether this column contains the condition's text."""
    column = columns[position]
    if column.kind in ("number", "date"):
        raise InputError(
            f"Line {condition.line} of the rules: column {column.name!r} holds {column.kind}s, "
            "and contains looks in text"
        )
    before = sum(len(other.phrases) for other in columns[:position])
    return len(columns) + before + column.phrases.index(str(condition.values[0]))


def _code(value: Value, column: Column) -> float:
    text = category_text(value)
    for spelling in (text, text.lower(), text.upper()) if isinstance(value, bool) else (text,):
        if spelling in column.categories:
            return column.categories.index(spelling)
    return ABSENT
