"""A step with 40 tags, beside one with a single class a row on the same texts."""

import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.guesses.tables import split
from benchmarks.store import Store
from benchmarks.tags.tables import table
from headstart import Session

TABLE, TAGS, STEPS = "bank_requests", 40, 30


def steps(labels: int) -> dict[str, Any]:
    """Seconds to take a label, suggest rows and predict all. The two kinds take turns."""
    rows = table(TABLE)
    kept = set(rows["class"].explode().value_counts().index[:TAGS])
    tags = pd.Series([[x for x in own if x in kept] for own in rows["class"]])
    truths = {"tags": tags, "classification": tags.map(lambda own: own[0] if own else "other")}
    sessions, seconds = {}, {task: [] for task in truths}
    first = split(len(rows), 0, labels)[0]
    for task, y in truths.items():
        sessions[task] = Session(rows[["text"]], task=task, classes=sorted(kept), verbose=False)
        sessions[task].label(first, y[first].tolist(), reason="random")
    for _ in range(STEPS):
        for task, session in sessions.items():
            asked, began = session.suggest(1), time.perf_counter()
            session.label(asked, truths[task][asked].tolist())
            session.suggest(10)
            session.predict()
            seconds[task].append(time.perf_counter() - began)
    return {task: np.round(x, 3).tolist() for task, x in seconds.items()}


def run() -> None:
    store = Store("tags_speed")
    for labels in (100, 300, 1000):
        store.run(partial(steps, labels), labels=labels)
