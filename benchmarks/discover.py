"""Finding the classes without a label, against k-means and BERTopic on MiniLM.

python -m benchmarks.discover
"""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score, silhouette_score
from sklearn.preprocessing import normalize

from benchmarks.store import CACHE, Store, markdown, write_csv, write_section
from benchmarks.text.embeddings import MINILM, MULTILINGUAL_MINILM, embed_texts
from benchmarks.text.tables import (
    CHINESE,
    OFFICE_TABLES,
    TEXT_COLUMNS,
    TEXT_TABLES,
    joined_text,
    read_table,
)
from benchmarks.text.vector_cache import warm
from headstart import Session

TABLES, ROWS = (*OFFICE_TABLES, *TEXT_TABLES), 2000
TIMED_TABLE, TIMED_ROWS, TIMED_METHODS = "assistant_commands", 5000, ("headstart", "BERTopic")
# k-means takes the one of these with the best silhouette.
TRIED_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
Groupings = dict[str, np.ndarray]
"""Each row's group: with the "true" number of classes, and with the method's "own" choice."""


def cut(table: str, rows: int = ROWS) -> pd.DataFrame:
    whole = read_table(table)
    return whole.sample(min(len(whole), rows), random_state=0).reset_index(drop=True)


def minilm(table: str, rows: int = ROWS) -> np.ndarray:
    path = CACHE / "peer_vectors" / f"{table}_{rows}.npy"
    if not path.exists():
        encoder = MULTILINGUAL_MINILM if table == CHINESE else MINILM
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, embed_texts(joined_text(table, cut(table, rows)), encoder))
    return np.load(path)


def headstart(table: str, classes: int) -> Groupings:
    """It is given the text columns alone, as the peers are."""
    session = _session(table, ROWS)
    found = {}
    for choice, n in (("true", classes), ("own", None)):
        found[choice] = np.full(len(cut(table)), -1)
        for number, group in enumerate(session.discover(n)):
            found[choice][group.rows] = number
    return found


def k_means(table: str, classes: int) -> Groupings:
    vectors = minilm(table)
    points = normalize(vectors - vectors.mean(axis=0))
    tried = [KMeans(n, n_init=1, random_state=0).fit_predict(points) for n in TRIED_COUNTS]
    count = len(set(max(tried, key=partial(silhouette_score, points))))
    return {
        choice: KMeans(n, n_init=10, random_state=0).fit_predict(points)
        for choice, n in (("true", classes), ("own", count))
    }


def bertopic(table: str, classes: int) -> Groupings:
    """Its topics are merged down to the true number, and outliers join the nearest topic."""
    model, texts = _fitted_bertopic(table, ROWS)
    own = _without_outliers(model, texts, minilm(table))
    model.reduce_topics(texts, nr_topics=classes + (-1 in model.topics_))
    return {"true": _without_outliers(model, texts, minilm(table)), "own": own}


def bertopic_with_k_means(table: str, classes: int) -> Groupings:
    """The other way to give it a number: k-means in place of HDBSCAN, on the same UMAP."""
    points = _fitted_bertopic(table, ROWS)[0].umap_model.embedding_
    return {"true": KMeans(classes, n_init=10, random_state=0).fit_predict(np.nan_to_num(points))}


METHODS: dict[str, Callable[[str, int], Groupings]] = {
    "headstart": headstart,
    "k-means": k_means,
    "BERTopic": bertopic,
    "BERTopic with k-means": bertopic_with_k_means,
}


def _session(table: str, rows: int) -> Session:
    columns = TEXT_COLUMNS[table]
    return warm(Session, X=cut(table, rows)[columns], text_features=columns, random_state=0)


@cache
def _fitted_bertopic(table: str, rows: int) -> tuple[Any, list[str]]:
    """With its defaults and a seed. Without a language it would delete all Chinese letters."""
    from bertopic import BERTopic
    from umap import UMAP

    umap = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    model = BERTopic(language="multilingual" if table == CHINESE else "english", umap_model=umap)
    texts = joined_text(table, cut(table, rows))
    return model.fit(texts, minilm(table, rows)), texts


def _without_outliers(model: Any, texts: list[str], vectors: np.ndarray) -> np.ndarray:
    topics = list(model.topics_)
    if -1 in topics:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    return np.array(topics)


def measure(method: str, table: str) -> dict[str, Any]:
    truth = cut(table)["class"].astype(str)
    found: dict[str, Any] = {"classes": truth.nunique()}
    for choice, groups in METHODS[method](table, truth.nunique()).items():
        found[choice] = round(normalized_mutual_info_score(truth, groups), 4)
        found[f"{choice}_groups"] = len(set(groups))
    return found


def seconds(method: str) -> dict[str, Any]:
    """Processor time from encoded rows to named groups. BERTopic's second run has no compiling."""
    if method == "headstart":
        work = _session(TIMED_TABLE, TIMED_ROWS).discover
    else:
        work = partial(_fitted_bertopic.__wrapped__, TIMED_TABLE, TIMED_ROWS)
        work()
    start = time.process_time()
    work()
    return {"seconds": round(time.process_time() - start, 1)}


def write_tables(scores: pd.DataFrame, times: dict[str, float]) -> None:
    found = scores.pivot(index="table", columns="method").loc[list(TABLES)]
    columns = [(choice, method) for choice in ("true", "own") for method in METHODS]
    columns = [column for column in columns if found[column].notna().all()]

    def cell(table: str, choice: str, method: str) -> str:
        groups = f" ({found.loc[table, ('own_groups', method)]:.0f})" if choice == "own" else ""
        return f"{found.loc[table, (choice, method)]:.3f}{groups}"

    header = ["table", "classes", *(f"{choice} number: {method}" for choice, method in columns)]
    rows = [
        [table, found.loc[table, ("classes", "headstart")], *(cell(table, *x) for x in columns)]
        for table in TABLES
    ]
    write_csv("benchmarks/groups.csv", header, rows)
    means = [
        [title, f"{found[x].mean():.3f}"] for title, x in zip(header[2:], columns, strict=True)
    ]
    timing = (
        f"From {TIMED_ROWS:,} encoded rows of {TIMED_TABLE} to named groups, headstart takes "
        f"{times['headstart']:.1f} seconds of one core, and BERTopic {times['BERTopic']:.1f} once "
        "its code has been compiled."
    )
    text = f"{markdown(['', 'mean'], means)}\n\n{timing}"
    write_section("benchmarks/codebook.md", "discover", text)


def main() -> None:
    store, timings = Store("discover"), Store("discover_time")
    for table in TABLES:
        for method in METHODS:
            store.run(partial(measure, method, table), method=method, table=table)
    times = {x: timings.run(partial(seconds, x), method=x)["seconds"] for x in TIMED_METHODS}
    write_tables(store.frame(), times)


if __name__ == "__main__":
    main()
