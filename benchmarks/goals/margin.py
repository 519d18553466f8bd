"""The labels that it takes to know every class's share to within 3 points, with 90% confidence."""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from benchmarks.goals.sessions import redrawn
from benchmarks.guesses import tables as guesses
from benchmarks.store import Store, read_data
from benchmarks.text.tables import TEXT_TABLES
from headstart import Session

MARGIN, ROWS, DRAWS = 0.03, 2000, 20
# ppi_py begins at our own least sample, and is stopped by the classes with the largest errors.
LEAST_LABELS, WIDEST_CLASSES = 75, 5
TABLES = (*(f"text/{x}" for x in TEXT_TABLES), *(f"guesses/{x}" for x in guesses.TABLES))


@cache
def unlabeled(name: str) -> tuple[Session, np.ndarray]:
    folder, own = name.split("/")
    if folder == "guesses":
        return guesses.session(own), guesses.truth(own)
    table = read_data(name)
    table = table.sample(min(len(table), ROWS), random_state=0).reset_index(drop=True)
    session = Session(table.drop(columns="class"), random_state=0, verbose=False)
    return session, table["class"].to_numpy(object)


def ours(name: str, draw: int) -> dict[str, Any]:
    start, y = unlabeled(name)
    session = redrawn(start, draw)
    while (step := session.next_step(margin=MARGIN)).action != "stop":
        session.label(step.rows, y[step.rows])
    true = pd.Series(y).value_counts()
    counts = session.counts().reindex(true.index, fill_value=0)
    covered = true.between(counts["low"], counts["high"])
    return {
        "labels": len(session.labels),
        "plain": plain_sample(true.to_numpy() / len(y), len(y)),
        **ppi(session, y),
        "classes": len(true),
        "covered": int(covered.sum()),
        "largest_covered": bool(covered.iloc[0]),
        "within": int(((counts["count"] - true).abs() <= MARGIN * len(y)).sum()),
    }


def plain_sample(shares: np.ndarray, rows: int) -> int:
    """The size that someone who knew the shares would plan, with the correction for so few rows."""
    unlimited = (norm.ppf(0.95) / MARGIN) ** 2 * np.max(shares * (1 - shares))
    return int(np.ceil(unlimited / (1 + (unlimited - 1) / rows)))


def ppi(session: Session, y: np.ndarray) -> dict[str, int]:
    """With our last model's predictions, made without a row's own label, and the same random order.

    It is given every row's prediction many times, so that it takes their mean to be known.
    """
    from ppi_py import ppi_mean_ci

    job = session._job
    found, order = job.state.unseen_probabilities.astype(float), job.record.order
    outputs, pool = 1.0 * (y[:, None] == session.classes), np.tile(found, (10, 1))

    def intervals(count: int, classes: np.ndarray) -> np.ndarray:
        rows = order[:count]
        ends = [ppi_mean_ci(outputs[rows, i], found[rows, i], pool[:, i], 0.1) for i in classes]
        return np.array(ends)[..., 0]

    widest = np.argsort(-(outputs - found).var(axis=0))[:WIDEST_CLASSES]
    sizes = range(LEAST_LABELS, len(y), 10)
    count = next((n for n in sizes if np.diff(intervals(n, widest)).max() <= 2 * MARGIN), len(y))
    low, high = intervals(count, np.arange(outputs.shape[1])).T
    true = outputs.mean(axis=0)
    return {"ppi": count, "ppi_covered": int(np.sum((low <= true) & (true <= high)))}


def run() -> None:
    store = Store("margin")
    for name in TABLES:
        for draw in range(DRAWS):
            store.run(partial(ours, name, draw), table=name, draw=draw)
        unlabeled.cache_clear()
