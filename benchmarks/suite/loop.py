"""The analyst's loop: do suggested rows beat random ones, and does the interval stay honest?"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.fits import fit, measure, partly_labeled
from benchmarks.suite.protocol import covered, split, tables

FIRST, ROUNDS, EACH, DRAWS = 20, 4, 10, 1


def one_loop(name: str, seed: int) -> dict[str, Any]:
    """Both strategies from the same first labels, drawn until they hold two classes."""
    data, rng = split(name), np.random.default_rng(seed)
    order = rng.permutation(len(data.pool))
    while len(set(data.pool_y[order[:FIRST]])) < 2:
        order = rng.permutation(len(data.pool))
    rows, representative = order[:FIRST], np.isin(np.arange(len(order)), order[:FIRST])
    model, rounds = fit(name, rows), []
    for _ in range(ROUNDS):
        for position, reason in model.explain_suggestions(
            data.pool, partly_labeled(name, rows), EACH
        ):
            rows, representative[position] = np.append(rows, position), reason == "random"
        model = fit(name, rows, representative=representative)
        rounds.append(measure(name, model))
    return {
        "rounds": rounds,
        "unmarked": measure(name, fit(name, rows)),
        "random": measure(name, fit(name, order[: len(rows)])),
    }


def main() -> None:
    store = Store("loop")
    for seed in range(DRAWS):
        for name in tables():
            store.run(partial(one_loop, name, seed), table=name, draw=seed)
    write_table(store)


def write_table(store: Store) -> None:
    runs = {
        "random rows": [run["random"] for run in store.rows],
        "suggested rows": [run["rounds"][-1] for run in store.rows],
        "the same, fitted without `representative`": [run["unmarked"] for run in store.rows],
        "suggested rows, all four rounds": [each for run in store.rows for each in run["rounds"]],
    }
    lines = []
    for title, results in runs.items():
        frame = pd.DataFrame(results)
        share, width = covered(frame)
        lines.append(
            [title, len(frame), f"{frame.accuracy.mean():.1f}", f"{share:.0%}", f"{width:.1f}"]
        )
    header = ["labels added", "runs", "accuracy", "interval covers it", "median width"]
    write_section("benchmarks/accuracy.md", "loop", markdown(header, lines))
