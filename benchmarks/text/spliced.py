"""Any number of distinct texts, for measuring time and memory."""

import numpy as np
import pandas as pd

from benchmarks.text.tables import joined_text, read_table


def spliced_texts(rows: int, name: str = "airline_tweets") -> tuple[pd.DataFrame, np.ndarray]:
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
