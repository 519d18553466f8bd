"""The tables with text, and labels that slip."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.store import read_data

ROWS = 2000


@cache
def table(name: str) -> pd.DataFrame:
    found = read_data(f"text/{name}")
    return found.sample(min(len(found), ROWS), random_state=0).reset_index(drop=True)


def slipped(
    labels: np.ndarray, classes: np.ndarray, is_slip: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """With another of the sorted ``classes``, at random, where the mask says so."""
    shifts = rng.integers(1, len(classes), len(labels)) * is_slip
    return classes[(np.searchsorted(classes, labels) + shifts) % len(classes)]
