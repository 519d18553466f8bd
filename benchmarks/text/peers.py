"""The peers on text and pictures: logistic regression on fixed features."""

from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.store import Store
from benchmarks.text.embeddings import vectors
from benchmarks.text.features import centered_and_normalized, other_columns, tfidf
from benchmarks.text.protocol import DRAWS, FEW_LABEL_DRAWS, among, labeled_rows, run_draws, scores
from benchmarks.text.tables import IMAGE_TABLES, TEXT_TABLES, split

STORE = "text_peers"
Inputs = np.ndarray | sparse.csr_matrix


class Peer(NamedTuple):
    """``inputs`` gives a table's pool rows and then its test rows."""

    inputs: Callable[[str], Inputs]
    model: BaseEstimator


def _rows(table: str) -> pd.DataFrame:
    return pd.concat([split(table).pool, split(table).test])


def _pretrained(table: str) -> np.ndarray:
    return centered_and_normalized(vectors(table), len(split(table).pool))


def _pretrained_and_others(table: str) -> np.ndarray:
    return np.hstack([_pretrained(table), other_columns(table, split(table).pool, _rows(table))])


@lru_cache(1)
def _tfidf_and_others(table: str) -> sparse.csr_matrix:
    blocks = [block(table, split(table).pool, _rows(table)) for block in (tfidf, other_columns)]
    return sparse.hstack(blocks, format="csr")


@lru_cache(1)
def _skrub(table: str) -> np.ndarray:
    """The steps that skrub puts before a logistic regression."""
    from skrub import tabular_pipeline

    steps = tabular_pipeline(LogisticRegression())[:-1]
    steps.set_params(tablevectorizer__high_cardinality__random_state=0)
    return np.asarray(steps.fit(split(table).pool).transform(_rows(table)))


def _nothing(table: str) -> np.ndarray:
    return np.zeros((len(_rows(table)), 1))


_logistic = partial(LogisticRegression, max_iter=500)
TEXT_PEERS = {
    "MiniLM and the other columns": Peer(_pretrained_and_others, _logistic(C=10)),
    "MiniLM alone": Peer(_pretrained, _logistic(C=10)),
    "TF-IDF and the other columns": Peer(_tfidf_and_others, _logistic(C=100)),
    "skrub": Peer(_skrub, _logistic()),
    "the commonest class": Peer(_nothing, DummyClassifier()),
}
IMAGE_PEERS = {"DINOv2": Peer(_pretrained, _logistic(C=10))}


def measure(peer: Peer, table: str, labels: int, draw: int) -> dict[str, Any]:
    data, rows, inputs = split(table), labeled_rows(table, labels, draw), peer.inputs(table)
    model = clone(peer.model).fit(inputs[rows], data.pool_y[rows])
    return scores(data, model.classes_, model.predict_proba(inputs[len(data.pool) :]))


def run(chosen: Collection[str]) -> None:
    for peers, tables, draws in (
        (TEXT_PEERS, TEXT_TABLES, DRAWS),
        (IMAGE_PEERS, IMAGE_TABLES, FEW_LABEL_DRAWS),
    ):
        methods = {name: partial(measure, peer) for name, peer in peers.items()}
        run_draws(Store(STORE), methods, among(tables, chosen), draws)
