"""What a model gains from knowing the classes' parents."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.guesses.tables import DRAWS, ROWS, percent, split
from benchmarks.store import Store, read_data
from headstart import Session

TABLES = ("assistant_commands", "mine_injuries")


def measure(name: str, labels: int) -> dict[str, Any]:
    """Without its mark, a name has the same words and no parent."""
    rows = read_data(f"office/{name}").sample(ROWS, random_state=0).reset_index(drop=True)
    found = {}
    for kind, mark in (("with", " > "), ("without", " ")):
        y = rows["class"].str.replace(" > ", mark).to_numpy(object)
        parents = dict(zip(y, rows["class"].str.partition(" > ")[0], strict=True))
        session = Session(rows[["text"]], classes=sorted(parents), random_state=0, verbose=False)
        right, right_parent = [], []
        for draw in range(DRAWS):
            labeled, others = split(len(y), draw, labels)
            session.label(session.labels.index, None)
            session.label(labeled, y[labeled], reason="random")
            pairs = list(zip(session.predict()[others], y[others], strict=True))
            right += [a == b for a, b in pairs]
            right_parent += [parents[a] == parents[b] for a, b in pairs]
        found |= {kind: percent(np.array(right)), f"{kind}_parent": percent(np.array(right_parent))}
    return found


def run() -> None:
    store = Store("tags_parents")
    for name in TABLES:
        for labels in (50, 200):
            store.run(partial(measure, name, labels), table=name, labels=labels)
