"""What one more label costs in a Session, beside fitting 200 extra trees again.

python -m benchmarks.latency
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from benchmarks.processes import in_a_new_process, peak_mb, timed
from benchmarks.store import Store, markdown, read_data, write_section
from benchmarks.suite.peers import standard_inputs
from headstart import Session

# Two classes and mixed columns; 26 classes; a numeric target.
TARGETS = (("adult", "class"), ("letter", "class"), ("adult", "age"))
# Rows and labels.
SIZES = ((5000, 50), (5000, 2000), (50_000, 500))
# Steps at each number of labels: enough for the dearest members to be fitted again on the way.
STEPS = {50: 30, 500: 105, 2000: 105}
# Noise, in deviations, that keeps the repeated rows of a lengthened table from being copies.
JITTER = 0.05
HEADER = ("median", "longest", "extra trees", "first call", "peak memory, MB")


def lengthened(name: str, target: str, rows: int) -> tuple[pd.DataFrame, pd.Series]:
    table, rng = read_data(f"suite/{name}"), np.random.default_rng(0)
    X = table.iloc[np.resize(rng.permutation(len(table)), rows)].reset_index(drop=True)
    y, numbers = X.pop(target), X.select_dtypes("number")
    noise = rng.normal(0, JITTER, numbers.shape) * (np.arange(rows) >= len(table))[:, None]
    return X.assign(**numbers + noise * numbers.std().to_numpy()), y


def seconds(work: Callable[[], object]) -> float:
    return timed(work)[1]


def measure(table: str, target: str, rows: int, labels: int) -> dict[str, float]:
    X, y = lengthened(table, target, rows)
    task = "classification" if target == "class" else "regression"
    return time_steps(X, y, standard_inputs().fit_transform(X), labels, task)


def time_steps(
    X: pd.DataFrame, y: pd.Series, inputs: np.ndarray, labels: int, task: str
) -> dict[str, float]:
    """A session on ``X`` that starts with the first ``labels`` of ``y``; trees on ``inputs``."""
    session = Session(X, y[:labels].reindex(y.index), task=task, random_state=0, verbose=False)
    numeric, asked = task == "regression", []

    def step() -> None:
        session.label(asked[:1], y[asked[:1]])
        asked[:] = session.suggest(10)
        session.predict() if numeric else session.predict_proba()

    def extra_trees() -> None:
        known = session.labels.index
        model = (ExtraTreesRegressor if numeric else ExtraTreesClassifier)(200, random_state=0)
        model.fit(inputs[known], y[known])
        model.predict(inputs) if numeric else model.predict_proba(inputs)

    first, ours, theirs = seconds(step), [], []
    for turn in range(STEPS[labels]):
        ours.append(seconds(step))
        if turn % (STEPS[labels] // 5) == 0:
            theirs.append(seconds(extra_trees))
    times = {"first": first, "median": np.median(ours), "mean": np.mean(ours), "longest": max(ours)}
    return {name: round(float(value), 3) for name, value in times.items()} | {
        "extra_trees": round(float(np.mean(theirs)), 3),
        "share_longer": round(float(np.mean(np.array(ours) > np.mean(theirs))), 3),
        "peak_mb": peak_mb(),
    }


def cells(run: dict[str, Any]) -> list[str]:
    """A run's figures, in the order of ``HEADER``."""
    times = (f"{run[name]:.2f}" for name in ("median", "longest", "extra_trees"))
    return [*times, f"{run['first']:.0f}", f"{run['peak_mb']:,}"]


def main() -> None:
    store, lines = Store("latency"), []
    for (table, target), (rows, labels) in product(TARGETS, SIZES):
        case = {"table": table, "target": target, "rows": rows, "labels": labels}
        run = store.run(partial(in_a_new_process, measure, **case), **case)
        name = table if target == "class" else f"{table}, {target}"
        lines.append([name, f"{rows:,}", f"{labels:,}", *cells(run)])
    write_section(
        "benchmarks/speed.md", "latency", markdown(["table", "rows", "labels", *HEADER], lines)
    )


if __name__ == "__main__":
    main()
