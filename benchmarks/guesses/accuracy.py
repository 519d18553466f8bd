"""Accuracy after a few random labels, and whether the guesses' own interval covers by then."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.guesses.tables import (
    DRAWS,
    TABLES,
    percent,
    score_quality,
    session,
    split,
    table,
    truth,
)
from benchmarks.store import Store
from benchmarks.text.embeddings import MINILM, embed_texts
from benchmarks.text.features import centered_and_normalized

LABELS = (0, 20, 50, 200)
# Draws for the interval alone.
INTERVAL_DRAWS = 50


def one_table(name: str) -> dict[str, Any]:
    y, ours, guesses, runs = truth(name), session(name), table(name)["guess"], []
    vectors = centered_and_normalized(embed_texts(list(table(name)["text"]), MINILM), len(y))
    inputs = np.hstack([vectors, pd.get_dummies(guesses)])
    for labels in LABELS:
        for draw in range(INTERVAL_DRAWS if labels else 1):
            labeled, others = split(len(y), draw, labels)
            ours.label(ours.labels.index, None)
            ours.label(labeled, y[labeled], reason="random")
            run = {"labels": labels, "draw": draw} | (score_quality(ours, y) if labels else {})
            if estimate := ours.evaluation:
                low, high = estimate.interval
                run["estimate_covers"] = bool(low <= np.mean((ours.predict() == y)[others]) <= high)
            if draw < DRAWS:
                run["headstart"] = percent((ours.predict() == y)[others])
                run["guesses"] = percent((guesses == y)[others])
            if draw < DRAWS and labels:
                peer = LogisticRegression(C=10, max_iter=1000).fit(inputs[labeled], y[labeled])
                run["regression"] = percent(peer.predict(inputs[others]) == y[others])
            runs.append(run)
    return {"runs": runs}


def run() -> None:
    store = Store("guesses")
    for name in TABLES:
        store.run(partial(one_table, name), table=name)
