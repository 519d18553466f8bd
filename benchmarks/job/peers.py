"""The whole job with a peer: uncertainty sampling, the plain audit, and a review of the rest."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from benchmarks.job.plain_audit import plain_accepted
from benchmarks.job.tables import first_rows, job
from benchmarks.suite.peers import PEERS, standard_inputs
from benchmarks.text.peers import TEXT_PEERS

ACCURACY = 0.95
# A round adds this share to the labels, or so many rows if that is more.
GROWTH, LEAST_ROUND = 0.25, 20
AUDIT_SIZES = (50, 100, 200, 300, 400, 600)
# An audit costs nothing to simulate, so each size is drawn many times.
AUDITS = 50

FOR_ORDINARY = ("extra trees", "random forest", "logistic regression")
FOR_TEXT = ("MiniLM and the other columns", "TF-IDF and the other columns")


def peers(table: str) -> dict[str, Callable[[int], dict[str, Any]]]:
    """Each peer that suits this table, as a function of the seed."""
    names = FOR_TEXT if "text/" in table else FOR_ORDINARY
    return {name: partial(rounds, name, table) for name in names}


def rounds(name: str, table: str, seed: int) -> dict[str, Any]:
    """After each round of teaching, the labels in all had she audited and reviewed then."""
    truth, (model, inputs) = job(table).truth, _model_and_inputs(name, table, seed)
    labeled, rng = np.zeros(len(truth), dtype=bool), np.random.default_rng(seed)
    labeled[first_rows(truth, seed)] = True
    allowed, found = int((1 - ACCURACY) * len(truth) + 1e-9), []
    while (~labeled).sum() > allowed:
        fitted, rest = clone(model).fit(inputs[labeled], truth[labeled]), np.flatnonzero(~labeled)
        probabilities = fitted.predict_proba(inputs[rest])
        ranked = np.sort(probabilities, axis=1)
        surest = np.argsort(-ranked[:, -1], kind="stable")
        wrong = (fitted.classes_[probabilities.argmax(axis=1)] != truth[rest])[surest]
        totals = {n: len(truth) - _mean_accepted(wrong, n, allowed, rng) for n in AUDIT_SIZES}
        doubt = float((1 - ranked[:, -1]).sum() / allowed)
        found.append({"taught": int(labeled.sum()), "doubt": round(doubt, 3), "totals": totals})
        if wrong.sum() < allowed / 10:  # no audit could be cheaper than it now is
            break
        count = max(LEAST_ROUND, round(GROWTH * labeled.sum()))
        labeled[rest[np.argsort(ranked[:, -1] - ranked[:, -2], kind="stable")[:count]]] = True
    return {"rows": len(truth), "rounds": found}


def _mean_accepted(wrong: np.ndarray, size: int, allowed: int, rng: np.random.Generator) -> int:
    draws = (rng.permutation(len(wrong))[:size] for _ in range(AUDITS))
    return round(np.mean([plain_accepted(wrong, drawn, allowed).sum() for drawn in draws]))


def _model_and_inputs(name: str, table: str, seed: int) -> tuple[BaseEstimator, Any]:
    X = job(table).X
    if name in TEXT_PEERS:
        peer = TEXT_PEERS[name]
        return peer.model, peer.inputs(table.split("/")[1])[: len(X)]
    return PEERS[name](seed), standard_inputs().fit_transform(X)
