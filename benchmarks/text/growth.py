"""Time and memory of a fit and a prediction as the number of distinct texts grows tenfold."""

from collections.abc import Collection
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.processes import peak_mb, timed
from benchmarks.store import Store
from benchmarks.text.fits import VARIANTS
from benchmarks.text.protocol import FEW_LABELS
from benchmarks.text.tables import joined_text, read_table
from benchmarks.text.vector_cache import cold
from headstart import HeadstartClassifier

STORE = "text_growth"
TABLE = "airline_tweets"
ROWS = (4000, 40_000)


def spliced_texts(rows: int, name: str = TABLE) -> tuple[pd.DataFrame, np.ndarray]:
    """Distinct texts: the first half of one real text and the second half of another of its class.

    Their lengths do not depend on ``rows``, and a smaller table is the start of a larger one.
    """
    table, rng = read_table(name), np.random.default_rng(0)
    words, y = [text.split() for text in joined_text(name, table)], table["class"].to_numpy()
    members, texts = table.groupby("class").indices, {}
    while len(texts) < rows:
        first = rng.integers(len(y))
        second = rng.choice(members[y[first]])
        if first != second:
            head, tail = words[first], words[second]
            texts.setdefault(" ".join(head[: len(head) // 2] + tail[len(tail) // 2 :]), y[first])
    return pd.DataFrame({"text": list(texts)}), np.array(list(texts.values()), dtype=object)


def measure(method: str, rows: int) -> dict[str, float]:
    X, y = spliced_texts(rows)
    labeled = np.arange(rows) < FEW_LABELS
    model = HeadstartClassifier(random_state=0, verbose=False, **VARIANTS[method])
    predicted, seconds = timed(lambda: model.fit(X, np.where(labeled, y, None)).predict(X))
    return {
        "seconds": round(seconds, 1),
        "peak_mb": peak_mb(),
        "accuracy": round(100 * float(np.mean(predicted[~labeled] == y[~labeled])), 1),
    }


def run(chosen: Collection[str]) -> None:
    if TABLE in chosen:
        store = Store(STORE)
        for method, rows in product(VARIANTS, ROWS):
            key = {"method": method, "rows": rows}
            store.run(partial(cold, measure, **key), **key)
