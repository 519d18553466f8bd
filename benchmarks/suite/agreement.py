"""A session's own predictions, beside those of the network that it compiles."""

from functools import cache, partial

import numpy as np

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.protocol import draw, split, tables
from headstart import Session

LABELS, DRAWS = 50, 3
# So many of the labels arrive one at a time, which leaves the dearer members behind.
ONE_AT_A_TIME = 15


@cache
def _session(name: str) -> Session:
    """One for each table, since its pretraining does not depend on the labels."""
    return Session(split(name).pool, task="classification", random_state=0, verbose=False)


def measure(name: str, seed: int) -> dict[str, float]:
    """In percent of the pool's unlabeled rows."""
    data, session = split(name), _session(name)
    rows = np.random.default_rng(seed).permutation(draw(data.pool_y, LABELS, seed))
    session.label(session.labels.index, None)
    for batch in np.split(rows, range(len(rows) - ONE_AT_A_TIME, len(rows))):
        session.label(batch, data.pool_y[batch])
        own = session.predict()
    compiled, rest = session.model().predict(data.pool), np.delete(np.arange(len(own)), rows)
    pairs = {
        "session": (own, data.pool_y),
        "model": (compiled, data.pool_y),
        "same": (own, compiled),
    }
    return {key: round(100 * float(np.mean((a == b)[rest])), 3) for key, (a, b) in pairs.items()}


def main() -> None:
    store = Store("agreement")
    for name in tables():
        for seed in range(DRAWS):
            store.run(partial(measure, name, seed), table=name, draw=seed)
        _session.cache_clear()
    runs = store.frame()
    figures = [runs.session, runs.model, (runs.session - runs.model).abs(), runs.same]
    header = ["runs", "`predict()`", "`model().predict`", "mean absolute difference", "same answer"]
    line = [len(runs), *(f"{column.mean():.2f}" for column in figures)]
    write_section("benchmarks/accuracy.md", "agreement", markdown(header, [line]))
