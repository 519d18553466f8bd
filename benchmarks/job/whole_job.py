"""The labels that it takes to finish a table at 95%: teaching, audit and review together."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from benchmarks.job.peers import ACCURACY, peers
from benchmarks.job.tables import first_rows, job, tables
from benchmarks.store import Store
from headstart import Session


def finish(table: str, seed: int) -> dict[str, Any]:
    """From the peers' first rows on, she does what ``next_step`` says."""
    X, truth, names = job(table)
    session = Session(X, task="classification", random_state=seed, verbose=False)
    first = first_rows(truth, seed)
    session.label(first, names[truth[first]], reason="random")
    labels, rounds = Counter(teach=len(first), audit=0, review=0), 1
    while (step := session.next_step(ACCURACY)).action != "stop":
        session.label(step.rows, names[truth[step.rows]])
        labels[step.action] += len(step.rows)
        rounds += 1
    accuracy = round(100 * float(np.mean(session.predict() == names[truth])), 2)
    return {"rows": len(truth), **labels, "rounds": rounds, "accuracy": accuracy}


def run(chosen: list[str] | None = None) -> None:
    ours, others = Store("job"), Store("job_peers")
    for table in chosen or tables():
        for name, measure in peers(table).items():
            others.run(partial(measure, 0), method=name, table=table, draw=0)
        ours.run(partial(finish, table, 0), table=table, draw=0)
