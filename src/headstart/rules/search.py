"""Improving one crisp rule by search: moving thresholds, dropping and adding conditions."""

from typing import NamedTuple

import numpy as np

from headstart.rules.binding import holds

# A condition that the network passed over is one of many tried, so it must gain so much more.
SPARE_PRICE = 2.0


class Test(NamedTuple):
    """A condition on an encoded column."""

    column: int
    operator: str
    value: float

    def on(self, rows: np.ndarray) -> np.ndarray:
        return holds(rows[:, self.column], self.operator, self.value)


def covered(tests: list[Test], rows: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce([np.ones(len(rows), dtype=bool), *(t.on(rows) for t in tests)])


def improve(
    tests: list[Test], spare: list[Test], rows: np.ndarray, gains: np.ndarray, price: float
) -> list[Test]:
    """Tests whose rows have a higher sum of ``gains``, with those of ``spare`` that clearly pay."""
    tests = _tighten(tests, rows, gains, price)
    for _ in spare:
        inside = covered(tests, rows)
        kept, theirs = rows[inside], gains[inside]
        options = [_best_cut(test, kept[:, test.column], theirs) for test in spare]
        saved = [-theirs[~test.on(kept)].sum() for test in options]
        if max(saved) <= SPARE_PRICE * price:
            break
        tests = _tighten([*tests, options[int(np.argmax(saved))]], rows, gains, price)
    return tests


def _tighten(tests: list[Test], rows: np.ndarray, gains: np.ndarray, price: float) -> list[Test]:
    """Move each threshold to its best place, and drop the tests that gain less than ``price``."""
    tests = list(tests)
    failed = np.array([~test.on(rows) for test in tests])
    moved = False
    while tests:
        worth = -((failed & (failed.sum(axis=0) == 1)) @ gains)
        weakest = int(worth.argmin())
        if worth[weakest] <= (price if moved else 0):
            del tests[weakest]
            failed, moved = np.delete(failed, weakest, axis=0), False
        elif moved:
            break
        else:
            for i, test in enumerate(tests):
                others = failed.sum(axis=0) == failed[i]
                tests[i] = _best_cut(test, rows[others, test.column], gains[others])
                failed[i], moved = ~tests[i].on(rows), True
    return tests


def _best_cut(test: Test, cells: np.ndarray, gains: np.ndarray) -> Test:
    """The test with its threshold midway between the two values where it gains most."""
    if test.operator not in ("<", ">"):
        return test
    side, present = (1 if test.operator == "<" else -1), ~np.isnan(cells)
    values, position = np.unique(side * cells[present], return_inverse=True)
    if not len(values):
        return test
    last = int(np.bincount(position, gains[present]).cumsum().argmax())
    least = np.nextafter(values[last], np.inf)
    middle = values[last] / 2 + values[min(last + 1, len(values) - 1)] / 2
    return test._replace(value=side * float(max(middle, least)))
