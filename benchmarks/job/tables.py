"""The tables that are to be finished: the fresh ones, and those used in development."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import fresh
from benchmarks.store import read_data
from benchmarks.suite.protocol import split_table
from benchmarks.suite.protocol import tables as tables_in

FRESH = {"fresh text": fresh.TEXTS, "fresh numbers": fresh.ORDINARY}
GROUPS = ("suite", "business", "text")
ROWS = 4000
FIRST_LABELS = 20


class Job(NamedTuple):
    """``truth`` numbers the classes from 0, in the order of their ``names``."""

    X: pd.DataFrame
    truth: np.ndarray
    names: np.ndarray


def tables(*groups: str) -> list[str]:
    """By folder and name, such as ``suite/adult``."""
    return [
        f"{group}/{name}"
        for group in groups or GROUPS
        for name in FRESH.get(group) or tables_in(group)
    ]


@cache
def job(table: str, rows: int | None = ROWS) -> Job:
    """The first rows of the suite's shuffled sample, with no test rows set aside."""
    group, name = table.split("/")
    data = split_table(fresh.read_fresh(name) if group in FRESH else read_data(table))
    X, truth = pd.concat([data.pool, data.test]), np.r_[data.pool_y, data.test_y]
    return Job(X[:rows], truth[:rows], data.class_names)


def first_rows(truth: np.ndarray, seed: int, count: int = FIRST_LABELS) -> np.ndarray:
    """So many random rows, and as many again for as long as they hold one class only."""
    order, size = np.random.default_rng(seed).permutation(len(truth)), count
    while len(set(truth[order[:size]])) < 2:
        size += count
    return order[:size]
