"""Reading trained thresholds back as rules that a person would write."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from headstart.encoding import Column
from headstart.networks.decisions import DecisionList, first_match
from headstart.networks.layer import ROWS_AT_ONCE
from headstart.rules.binding import ORDERED, encode, holds
from headstart.rules.syntax import Condition, RuleSet, Value

# Seventeen significant digits tell any two float64 apart.
DIGITS = range(1, 18)
TIME_UNITS = ("D", "h", "min", "s", "ms", "us")


def read_rules(
    rules: RuleSet, layer: DecisionList, columns: Sequence[Column], rows: np.ndarray, *, keep: bool
) -> RuleSet:
    """``rules`` with their layer's thresholds, each as short as leaves all ``rows`` their class.

    With ``keep``, a threshold stays as it was written unless that changes the class of a row.
    """
    decisions, cuts = _Decisions(layer, rows), layer.cuts().tolist()
    gates = iter(layer.ordered.nonzero().flatten().tolist())

    def read(condition: Condition) -> Condition:
        if condition.operator not in ORDERED:
            return condition
        gate = next(gates)
        source, rule = int(layer.gates.column[gate]), int(layer.rule[gate])
        column, cells = columns[source], rows[:, source]
        held = holds(cells, condition.operator, cuts[gate])
        for value in (*(condition.values if keep else ()), *roundings(cuts[gate], column)):
            now = holds(cells, condition.operator, encode(value, condition, column))
            if decisions.survive(rule, held, now):
                break
        return replace(condition, values=(value,))

    return RuleSet(
        tuple(replace(rule, conditions=tuple(map(read, rule.conditions))) for rule in rules.rules)
    )


def roundings(cut: float, column: Column) -> Iterator[Value]:
    """A threshold in the column's own terms, from the coarsest to the finest."""
    if column.kind != "date":
        yield from (float(f"{cut:.{digits}g}") for digits in DIGITS)
        return
    moment = pd.Timestamp(round(cut * 86_400e6), unit="us")
    for unit in TIME_UNITS:
        yield moment.round(unit).isoformat().removesuffix("T00:00:00")


class _Decisions:
    """Each row's failed conditions, kept up to date as the thresholds change one by one."""

    def __init__(self, layer: DecisionList, rows: np.ndarray) -> None:
        batches = torch.tensor(rows).split(ROWS_AT_ONCE)
        self.unmet = torch.cat([layer.unmet(batch).short() for batch in batches])
        self.answers = layer.shares.argmax(dim=1)

    def survive(self, rule: int, held: np.ndarray, now: np.ndarray) -> bool:
        """Take on a change in one of a rule's conditions, unless some row would change class."""
        changed = np.flatnonzero(held != now)
        before, after = self.unmet[changed], self.unmet[changed]
        after[:, rule] += torch.tensor(np.where(held[changed], 1, -1))
        same = torch.equal(self.answers[first_match(before)], self.answers[first_match(after)])
        if same:
            self.unmet[changed] = after
        return same
