"""Learning rules with C-MLP2LN (Duch, Adamczak and Grabczewski, 1997), rebuilt from its outline.

A rule unit is trained until its weights are whole numbers, read as a crisp rule, improved by
search and frozen. Then another is added for the rows that are still wrong.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from headstart.encoding import Column
from headstart.networks.gates import Gates
from headstart.rules.rounding import roundings
from headstart.rules.search import Test, covered, improve
from headstart.rules.syntax import Condition, Rule, RuleSet, Value
from headstart.rules.units import Features, train_units

# Each round adds at most one rule for each of its units.
ROUNDS = 8
# Units trained in a round: a class gets several where classes are few, and waits where many.
UNITS = (6, 48)
# A longer table is sampled, since a few thresholds gain nothing from more.
MAX_ROWS, MAX_CELLS = 20_000, 2_000_000
# A condition must set log2(rows) times so many rows right.
PRICE = 1 / 8
# Only in a table of fewer rows may a condition serve a single one.
FEW_ROWS = 20


class Draft(NamedTuple):
    """A rule on encoded columns, and the tests that may yet be added to it."""

    label: int
    tests: list[Test]
    spare: list[Test]


def learn_rules(
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    columns: Sequence[Column],
    labels: Sequence[Value],
    maps: np.ndarray,
    generator: torch.Generator,
) -> RuleSet:
    """Rules for encoded ``rows`` whose classes ``y`` are positions in ``labels``.

    The heaviest class is the ``else``. The thresholds are not rounded.
    """
    sample = torch.randperm(len(y), generator=generator)[: min(MAX_ROWS, MAX_CELLS // len(columns))]
    rows, y, weights = (array[np.sort(sample.numpy())] for array in (rows, y, weights))
    weights = weights / weights.mean()
    price = max(PRICE * math.log2(len(y)), min(len(y) / FEW_ROWS, 1))
    features = Features(rows, Gates.at([], [], maps).rank(torch.tensor(rows)), columns)
    default, left = int(np.bincount(y, weights).argmax()), np.arange(len(y))
    found: list[Draft] = []
    for _ in range(ROUNDS if len(features.column) else 0):
        classes = _next_classes(y[left], weights[left], default, price)
        if not classes:
            break
        whole = [label not in classes[:i] for i, label in enumerate(classes)]
        wanted = y[left, None] == classes
        units = train_units(features, left, wanted, weights[left], whole, generator)
        drafts, count = [Draft(c, *units.read(i, maps)) for i, c in enumerate(classes)], len(found)
        while best := _take_best(drafts, rows[left], y[left], weights[left], price):
            found.append(best)
            left = left[~covered(best.tests, rows[left])]
        if len(found) == count:
            break
    rules = [
        Rule(tuple(_conditions(draft.tests, columns)), labels[draft.label])
        for draft in _worth_keeping(found, default, rows, y, weights, price)
    ]
    return RuleSet((*rules, Rule((), labels[default])))


def _next_classes(y: np.ndarray, weights: np.ndarray, default: int, price: float) -> list[int]:
    """The class of each unit of a round: those with the most rows still wrong."""
    wrong = np.bincount(y, weights * (y != default))
    classes = [int(c) for c in np.argsort(-wrong, kind="stable")[: UNITS[1]] if wrong[c] > price]
    return classes * math.ceil(UNITS[0] / max(len(classes), 1))


def _take_best(
    drafts: list[Draft], rows: np.ndarray, y: np.ndarray, weights: np.ndarray, price: float
) -> Draft | None:
    """Improve the drafts on these rows, drop those that do not pay, and take out the purest."""
    paying = []
    for label, tests, spare in drafts:
        gains = np.where(y == label, weights, -weights)
        # Once is enough to search the spare tests, which takes most of the time.
        tests = improve(tests, spare, rows, gains, price)
        inside = covered(tests, rows)
        profit = gains[inside].sum() - price * len(tests)
        if tests and profit > 0:
            paying.append((profit / weights[inside].sum(), Draft(label, tests, [])))
    drafts[:] = [draft for _, draft in sorted(paying)]
    return drafts.pop() if drafts else None


def _worth_keeping(
    rules: list[Draft],
    default: int,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    price: float,
) -> list[Draft]:
    """The rules that still pay for their conditions, given the rules that come after them."""
    inside = np.array([covered(rule.tests, rows) for rule in rules])
    answers, kept = np.full(len(y), default), []
    for i, rule in reversed(list(enumerate(rules))):
        decided = inside[i] & ~inside[:i].any(axis=0)
        gains = weights * (y == rule.label) - weights * (y == answers)
        if gains[decided].sum() > price * len(rule.tests):
            answers[inside[i]] = rule.label
            kept.append(rule)
    return kept[::-1]


def _conditions(tests: list[Test], columns: Sequence[Column]) -> Iterator[Condition]:
    """In the order of the columns, and a lower bound before an upper one."""
    for test in sorted(tests, key=lambda test: (test.column, test.operator != ">")):
        column = columns[test.column]
        if column.kind == "category":
            yield Condition(column.name, test.operator, (column.categories[int(test.value)],))
        elif test.operator == "!=":  # of a column of zeros and ones
            yield Condition(column.name, "==", (0,))
        else:
            *_, finest = roundings(test.value, column)
            yield Condition(column.name, test.operator, (finest,))
