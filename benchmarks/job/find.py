"""Finding a rare class: the share of the table that is read until 95% of its rows are found."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.svm import LinearSVC

from benchmarks.job.tables import job
from benchmarks.store import Store
from benchmarks.suite.peers import PEERS, standard_inputs
from benchmarks.text.features import tfidf
from headstart import Session

TABLES = ("text/screening_depression", "text/sms_spam", "suite/sick", "suite/htru2")
FIRST_FOUND, FIRST_OTHERS, ROUND, RECALL, DRAWS = 2, 18, 20, 0.95, 10

# From the rows that were just labeled to those that come next.
Search = Callable[[np.ndarray], np.ndarray]


def wanted_rows(table: str) -> np.ndarray:
    truth = job(table, None).truth
    return truth == np.bincount(truth).argmin()


def first_rows(table: str, seed: int) -> np.ndarray:
    wanted = wanted_rows(table)
    order = np.random.default_rng(seed).permutation(len(wanted))
    return np.r_[order[wanted[order]][:FIRST_FOUND], order[~wanted[order]][:FIRST_OTHERS]]


def measure(searcher: Callable[[str, int], Search], table: str, seed: int) -> dict[str, Any]:
    wanted, read, search = wanted_rows(table), first_rows(table, seed), searcher(table, seed)
    enough, rows = math.ceil(RECALL * wanted.sum()), read
    while wanted[read].sum() < enough:
        rows = search(rows)
        read = np.r_[read, rows]
    needed = int(np.searchsorted(wanted[read].cumsum(), enough)) + 1
    return {"read": round(100 * needed / len(wanted), 2), "wanted": round(100 * wanted.mean(), 2)}


def headstart(table: str, seed: int) -> Search:
    session, wanted = Session(job(table, None).X, random_state=seed), wanted_rows(table)

    def search(rows: np.ndarray) -> np.ndarray:
        session.label(rows, wanted[rows].astype(int))
        return session.suggest(ROUND, find=1)

    return search


def peer(table: str, seed: int) -> Search:
    """A balanced linear SVM on TF-IDF for text, and a random forest otherwise."""
    X, wanted = job(table, None).X, wanted_rows(table)
    labeled, text = np.zeros(len(X), dtype=bool), table.startswith("text/")
    if text:
        inputs = tfidf(table.removeprefix("text/"), X, X)
        model = LinearSVC(class_weight="balanced", random_state=seed)
    else:
        inputs, model = standard_inputs().fit_transform(X), PEERS["random forest"](seed)

    def search(rows: np.ndarray) -> np.ndarray:
        labeled[rows] = True
        fitted, rest = clone(model).fit(inputs[labeled], wanted[labeled]), np.flatnonzero(~labeled)
        score = fitted.decision_function if text else lambda x: fitted.predict_proba(x)[:, 1]
        return rest[np.argsort(-score(inputs[rest]), kind="stable")[:ROUND]]

    return search


def run() -> None:
    store = Store("find")
    for seed in range(DRAWS):
        for table in TABLES:
            for name, searcher in {"peer": peer, "headstart": headstart}.items():
                store.run(
                    partial(measure, searcher, table, seed), method=name, table=table, draw=seed
                )
