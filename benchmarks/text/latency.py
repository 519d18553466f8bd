"""What one more label costs in a Session on a table with text, beside 200 extra trees."""

from collections.abc import Collection
from functools import partial
from itertools import product

import numpy as np
from sklearn.decomposition import TruncatedSVD

from benchmarks.latency import HEADER, cells, time_steps
from benchmarks.store import Store, markdown, write_section
from benchmarks.text.features import other_columns, tfidf
from benchmarks.text.protocol import among
from benchmarks.text.tables import read_table
from benchmarks.text.vector_cache import cold

STORE = "text_latency"
TABLES = ("airline_tweets", "purchase_card")
LABELS = (50, 500)
SVD_AXES = 128


def tree_inputs(table: str) -> np.ndarray:
    X = read_table(table).drop(columns="class")
    axes = TruncatedSVD(SVD_AXES, random_state=0).fit_transform(tfidf(table, X, X))
    return np.hstack([axes, other_columns(table, X, X)])


def measure(table: str, labels: int) -> dict[str, float]:
    """The trees' inputs are made outside the measured process, so as not to raise its peak."""
    X = read_table(table)
    y, inputs = X.pop("class"), tree_inputs(table)
    return cold(time_steps, X=X, y=y, inputs=inputs, labels=labels, task="classification")


def run(chosen: Collection[str]) -> None:
    store = Store(STORE)
    for table, labels in product(among(TABLES, chosen), LABELS):
        store.run(partial(measure, table, labels), table=table, labels=labels)


def write() -> None:
    lines = [[run["table"], run["labels"], *cells(run)] for run in Store(STORE).rows]
    table = markdown(["table", "labels", *HEADER], lines)
    write_section("benchmarks/speed.md", "text latency", table)
