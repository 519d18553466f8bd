"""The suite's splits, label draws and scores."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.store import data_folder, read_data

MAX_ROWS = 10_000
POOL_SHARE = 0.7
LABELS_PER_CLASS = 5
LOG_LOSS_CLIP = 1e-4
ROBOT = "wall_robot"


def tables(folder: str = "suite") -> list[str]:
    return sorted(p.name.removesuffix(".csv.gz") for p in (data_folder() / folder).iterdir())


@dataclass(frozen=True)
class Split:
    """Classes are numbered from 0, in the order of their names."""

    pool: pd.DataFrame
    pool_y: np.ndarray
    test: pd.DataFrame
    test_y: np.ndarray
    class_names: np.ndarray

    @property
    def n_classes(self) -> int:
        return len(self.class_names)


@cache
def split(name: str) -> Split:
    folder = next(folder for folder in ("suite", "business", "extra") if name in tables(folder))
    return split_table(read_data(f"{folder}/{name}"))


def split_table(table: pd.DataFrame) -> Split:
    table = table.sample(min(len(table), MAX_ROWS), random_state=0).reset_index(drop=True)
    classes, y = np.unique(table.pop("class").astype(str), return_inverse=True)
    cut = int(POOL_SHARE * len(table))
    return Split(table[:cut], y[:cut], table[cut:], y[cut:], classes)


def draw(y: np.ndarray, labels: int | str, seed: int, how: str = "stratified") -> np.ndarray:
    """Positions of the pool rows that keep their label.

    ``labels`` is a count or ``"all"``. ``how`` is ``"stratified"`` (in proportion to the
    classes, at least one of each), ``"random"`` or ``"balanced"`` (as many in each class).
    """
    if isinstance(labels, str):
        return np.arange(len(y))
    classes, counts = np.unique(y, return_counts=True)
    count = max(labels, LABELS_PER_CLASS * len(classes))
    order = np.random.default_rng(seed).permutation(len(y))
    if how == "random":
        return order[:count]
    shares = counts / len(y) if how == "stratified" else np.full(len(classes), 1 / len(classes))
    return np.concatenate(
        [
            order[y[order] == c][: max(1, round(count * share))]
            for c, share in zip(classes, shares, strict=True)
        ]
    )


def scores(data: Split, classes: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Accuracy in percent and log loss on the test rows, from a column for each of ``classes``."""
    full = np.zeros((len(data.test_y), data.n_classes))
    full[:, np.asarray(classes, dtype=int)] = np.nan_to_num(probabilities, nan=1 / len(classes))
    truth = full[np.arange(len(full)), data.test_y]
    return {
        "accuracy": round(100 * float(np.mean(full.argmax(1) == data.test_y)), 3),
        "log_loss": round(float(-np.log(truth.clip(LOG_LOSS_CLIP)).mean()), 4),
    }


def covered(runs: pd.DataFrame) -> tuple[float, float]:
    """The share of runs whose interval holds the test accuracy, and the median width."""
    return runs.accuracy.between(runs.low, runs.high).mean(), (runs.high - runs.low).median()
