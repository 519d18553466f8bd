"""The share of a table that is read until a recall of 95% may be claimed, and whether it holds."""

import math
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.goals.sessions import redrawn
from benchmarks.store import Store, read_data
from headstart import Session

TABLES = ("antipsychotics", "proton_pump_inhibitors", "software_reviews")
FIRST_FOUND, FIRST_OTHERS, ROUND, RECALL = 2, 18, 20, 0.95
DRAWS = {"as it is": 40, "hidden cluster": 20, "hidden strays": 20}
# Rows that are made relevant, as a share of those that are. A cluster begins at one of the share
# of all rows that look least relevant.
HIDDEN_SHARE, UNLIKELY_SHARE = 0.1, 0.2


@cache
def table(name: str) -> pd.DataFrame:
    return read_data(f"screening/{name}")


@cache
def tfidf(name: str) -> sparse.csr_matrix:
    texts = table(name)["title"] + " " + table(name)["abstract"].fillna("")
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    return vectorizer.fit_transform(texts)


@cache
def unlabeled(name: str) -> Session:
    return Session(table(name).drop(columns="class"), random_state=0, verbose=False)


def search_of(name: str, kind: str, draw: int) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the relevant rows, and the first rows, of which none is a hidden one."""
    wanted, rng = table(name)["class"].to_numpy() == 1, np.random.default_rng(draw)
    order, hidden = rng.permutation(len(wanted)), np.zeros(len(wanted), dtype=bool)
    others, count, X = order[~wanted[order]], math.ceil(HIDDEN_SHARE * wanted.sum()), tfidf(name)
    if kind == "hidden strays":
        hidden[others[-count:]] = True
    elif kind == "hidden cluster":
        scores = LinearSVC(class_weight="balanced", random_state=0).fit(X, wanted)
        center = rng.choice(
            np.argsort(scores.decision_function(X))[: int(UNLIKELY_SHARE * len(order))]
        )
        likeness = (X[others] @ X[center].T).toarray().ravel()
        hidden[others[np.argsort(-likeness)[:count]]] = True
    first = order[wanted[order]][:FIRST_FOUND], others[~hidden[others]][:FIRST_OTHERS]
    return wanted | hidden, np.concatenate(first)


def ours(name: str, kind: str, draw: int) -> dict[str, Any]:
    """The copies of a record that was read count as read."""
    (wanted, read), session = search_of(name, kind, draw), redrawn(unlabeled(name), draw)
    session.label(read, wanted[read].astype(int))
    steps = []
    while True:
        step = session.next_step(find=1, recall=RECALL, n=ROUND)
        steps.append((len(read), step, int(wanted.sum() - wanted[read].sum())))
        if step.action == "stop":
            break
        session.label(step.rows, wanted[step.rows].astype(int))
        read = np.r_[read, step.rows]
    forecasts = [x.left[0] <= len(read) - done <= x.left[1] for done, x, _ in steps[:-1] if x.left]
    bounds = [left <= x.unfound.high for _, x, left in steps if x.unfound]
    read = np.flatnonzero(np.isin(session._job.originals, read))
    held = {"forecast_holds": forecasts, "bound_holds": bounds or [True]}
    return scored(wanted, read) | {key: round(float(np.mean(x)), 3) for key, x in held.items()}


def peer(name: str, kind: str, draw: int) -> dict[str, Any]:
    """A balanced linear SVM on TF-IDF, stopped by the test of Callaghan and Müller-Hansen."""
    from buscarpy import calculate_h0

    (wanted, read), X = search_of(name, kind, draw), tfidf(name)
    while len(read) < len(wanted) and not calculate_h0(1 * wanted[read], len(wanted), RECALL) < 0.1:
        model = LinearSVC(class_weight="balanced", random_state=draw).fit(X[read], wanted[read])
        rest = np.setdiff1d(np.arange(len(wanted)), read)
        read = np.r_[read, rest[np.argsort(-model.decision_function(X[rest]))[:ROUND]]]
    return scored(wanted, read)


def scored(wanted: np.ndarray, read: np.ndarray) -> dict[str, Any]:
    found = {"read": len(read) / len(wanted), "recall": wanted[read].sum() / wanted.sum()}
    return {key: round(100 * float(share), 2) for key, share in found.items()}


def run() -> None:
    store = Store("recall")
    for kind, draws in DRAWS.items():
        for draw in range(draws):
            for name in TABLES:
                for method, measure in {"headstart": ours, "peer": peer}.items():
                    key = {"method": method, "table": name, "kind": kind, "draw": draw}
                    store.run(partial(measure, name, kind, draw), **key)
