"""Whole jobs at 95% by someone whose every label is wrong with one chance."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.goals.sessions import redrawn
from benchmarks.labels.tables import slipped, table
from benchmarks.store import Store
from headstart import Session
from headstart.labeling.job import RankingsInMemory

ACCURACY, RATES = 0.95, (0.0, 0.03, 0.05)
JOBS = {"sms_spam": 30, "banking_intents": 10, "ag_news": 10, "airline_tweets": 10}


@cache
def unlabeled(name: str) -> Session:
    """Jobs without slips share their rounds' models."""
    session = Session(table(name).drop(columns="class"), random_state=0, verbose=False)
    session._job = replace(session._job, rankings=RankingsInMemory(most=200))
    return session


def finish(name: str, rate: float, draw: int) -> dict[str, Any]:
    truth, rng = table(name)["class"].to_numpy(object), np.random.default_rng(draw)
    session, classes, given = redrawn(unlabeled(name), draw), np.unique(truth), 0
    while (step := session.next_step(ACCURACY)).action != "stop":
        is_slip = rng.random(len(step.rows)) < rate
        session.label(step.rows, slipped(truth[step.rows], classes, is_slip, rng))
        given += len(step.rows)
    return {
        "given": given,
        "rows": len(session._job.record.read),
        "stated": min(step.bound, ACCURACY),
        "right": float(np.mean(session.predict() == truth)),
    }


def run() -> None:
    store = Store("slips")
    for name, jobs in JOBS.items():
        for rate in RATES:
            for draw in range(jobs):
                store.run(partial(finish, name, rate, draw), table=name, rate=rate, draw=draw)
        unlabeled.cache_clear()
