"""Whether the counts' intervals cover, before there is an audit."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.job.tables import first_rows, job, tables
from benchmarks.store import Store
from headstart import Session

FEW_LABELS, DRAWS = 50, 3
# The last draw goes on through so many rounds of so many suggestions.
ROUNDS, EACH = 5, 30


def one_table(table: str) -> dict[str, Any]:
    X, truth, names = job(table)
    session, y = Session(X, task="classification", random_state=0, verbose=False), names[truth]
    models = []
    for draw in range(DRAWS):
        session.label(session.labels.index, None)
        rows = first_rows(truth, draw, FEW_LABELS)
        session.label(rows, y[rows], reason="random")
        models.append({"labels": "random", **score_counts(session, y)})
    for _ in range(ROUNDS):
        rows = session.suggest(EACH)
        session.label(rows, y[rows])
    models.append({"labels": "taught", **score_counts(session, y)})
    return {"models": models}


def score_counts(session: Session, y: np.ndarray) -> dict[str, float]:
    """Means over the true classes. One that has no label has no interval, and is a miss."""
    true = pd.Series(y).value_counts()
    counts = session.counts().reindex(true.index, fill_value=0)
    predicted = pd.Series(session.predict()).value_counts().reindex(true.index, fill_value=0)
    found = {
        "covers": true.between(counts["low"], counts["high"]),
        "covers_known": true.between(counts["low"], counts["high"])[counts["high"] > 0],
        "width": (counts["high"] - counts["low"]) / len(y),
        "error": (counts["count"] - true).abs() / len(y),
        "uncorrected": (predicted - true).abs() / len(y),
    }
    return {name: round(float(values.mean()), 4) for name, values in found.items()}


def run() -> None:
    store = Store("counts")
    for table in tables():
        store.run(partial(one_table, table), table=table)
