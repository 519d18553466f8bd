"""The labels that it takes to finish a table at 95%: teaching, audit and review together."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.job.counts import score_counts
from benchmarks.job.peers import ACCURACY, peers
from benchmarks.job.tables import FRESH, GROUPS, first_rows, job, tables
from benchmarks.store import Store
from headstart import Session
from headstart.labeling.job import RankingsInMemory
from headstart.labeling.record import random_keys

# The models do not depend on the audit's random order, so one table's fits serve all of these.
AUDITS = 30


def finish(table: str, seed: int) -> dict[str, Any]:
    """From the peers' first rows on, whole jobs that differ in the audit's order alone."""
    X, truth, names = job(table)
    session = Session(X, task="classification", random_state=seed, verbose=False)
    first, y, runs = first_rows(truth, seed), names[truth], []
    session.label(first, y[first], reason="random")
    start = replace(session._job, rankings=RankingsInMemory(most=1000))
    for audit in range(AUDITS):
        order = np.argsort(random_keys(seed + audit, len(y)))
        session._job, session._asked = start.with_record(replace(start.record, order=order)), {}
        runs.append(_one_job(session, y))
    return {"rows": len(y), "jobs": runs}


def _one_job(session: Session, y: np.ndarray) -> dict[str, Any]:
    """``too_high`` tells whether the bound was above the table's accuracy at any step."""
    labels, rounds = Counter(teach=len(session._job.record.labels), audit=0, review=0), 1
    too_high = False
    while True:
        step = session.next_step(ACCURACY)
        if step.bound is not None:
            accuracy = float(np.mean(session.predict() == y))
            too_high |= accuracy < step.bound - 1e-9
        if step.action == "stop":
            found = {"rounds": rounds, "accuracy": round(100 * accuracy, 2), "too_high": too_high}
            return {**labels, **found, **score_counts(session, y)}
        session.label(step.rows, y[step.rows])
        labels[step.action] += len(step.rows)
        rounds += 1


def run(chosen: list[str] | None = None) -> None:
    ours, others = Store("job"), Store("job_peers")
    for table in chosen or tables(*FRESH, *GROUPS):
        for name, measure in peers(table).items():
            others.run(partial(measure, 0), method=name, table=table, draw=0)
        ours.run(partial(finish, table, 0), table=table, draw=0)
