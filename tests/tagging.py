"""A made-up table in which a message is about any number of topics."""

import numpy as np
import pandas as pd
import pytest

from tests.texts import ENDINGS, OPENINGS, PHRASES

TAGS = list(PHRASES)


def tagged_table(count=240, seed=0, clear=1.0):
    """So large a share of the topics is `clear` from the message. Cells are as headstart's own."""
    rng = np.random.default_rng(seed)
    marked = rng.random((count, len(TAGS))) < 0.4
    worded = marked ^ (rng.random(marked.shape) > clear)
    messages = []
    for i, row in enumerate(worded):
        phrases = [rng.choice(PHRASES[tag]) for tag in np.array(TAGS)[row]]
        messages.append(f"{rng.choice(OPENINGS)} {' and '.join(phrases)} {rng.choice(ENDINGS)} {i}")
    cells = ["; ".join(np.array(TAGS)[row]) or "none" for row in marked]
    return pd.DataFrame({"message": messages, "topic": cells})


def as_list(cell):
    return [] if cell == "none" else cell.split("; ")


def as_matrix(cells):
    return np.array([[tag in as_list(cell) for tag in TAGS] for cell in cells], dtype=int)


def mean_f1(truth, cells):
    pairs = [(set(as_list(x)), set(as_list(y))) for x, y in zip(truth, cells, strict=True)]
    return np.mean([2 * len(x & y) / (len(x) + len(y)) if x or y else 1 for x, y in pairs])


@pytest.fixture
def tagged():
    return tagged_table()
