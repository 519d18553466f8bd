"""Which draws are run, and how they are scored."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.store import Store
from benchmarks.suite import protocol as suite
from benchmarks.suite.protocol import Split
from benchmarks.text.tables import split

FEW_LABELS = 50
# The number of draws at each number of labels.
DRAWS = {FEW_LABELS: 3, 500: 1}
FEW_LABEL_DRAWS = {FEW_LABELS: DRAWS[FEW_LABELS]}
FIRST_DRAW = {FEW_LABELS: 1}


def among(tables: Iterable[str], chosen: Collection[str]) -> list[str]:
    return [table for table in tables if table in chosen]


def run_draws(
    store: Store,
    methods: Mapping[str, Callable[..., dict[str, Any]]],
    tables: Iterable[str],
    draws: Mapping[int, int],
) -> None:
    """Store what each method returns for the keywords ``table``, ``labels`` and ``draw``."""
    for table in tables:
        for labels, count in draws.items():
            for draw in range(count):
                key = {"table": table, "labels": labels, "draw": draw}
                for method, measure in methods.items():
                    store.run(partial(measure, **key), method=method, **key)


def labeled_rows(table: str, labels: int, draw: int) -> np.ndarray:
    return suite.draw(split(table).pool_y, labels, draw)


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    return round(100 * float(f1_score(truth, predicted, average="macro", zero_division=0)), 3)


def scores(data: Split, classes: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """The suite's scores and macro F1, from a column for each of the numbered ``classes``."""
    predicted = np.asarray(classes)[probabilities.argmax(1)]
    return suite.scores(data, classes, probabilities) | {
        "macro_f1": macro_f1(data.test_y, predicted)
    }
