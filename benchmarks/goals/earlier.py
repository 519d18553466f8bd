"""Finishing a month at 90%, with and without the labeled rows that came before it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.goals.sessions import redrawn
from benchmarks.store import Store, read_data
from headstart import Session
from headstart.labeling.job import RankingsInMemory

EARLIER_ROWS, ROWS, ACCURACY = 2000, 1000, 0.9
# Where the earlier rows begin, in the order of the dates.
STARTS = (0, 3000)
# The models hardly depend on the audit's random order, so one run's fits serve all of these.
AUDITS = 20


def finish(start: int, learning: bool) -> dict[str, Any]:
    table = read_data("office/mine_injuries").sort_values("date", kind="stable")[start:]
    before, month = table[:EARLIER_ROWS], table[EARLIER_ROWS:][:ROWS].reset_index(drop=True)
    y, earlier = month["class"].to_numpy(object), (before, "class") if learning else None
    first = Session(month.drop(columns="class"), earlier=earlier, random_state=0, verbose=False)
    first._job, jobs = replace(first._job, rankings=RankingsInMemory(most=1000)), []
    for audit in range(AUDITS):
        session = redrawn(first, audit)
        while (step := session.next_step(ACCURACY)).action != "stop":
            session.label(step.rows, y[step.rows])
        right = round(100 * float(np.mean(session.predict() == y)), 2)
        jobs.append({"labels": len(session._job.record.labels), "right": right})
    return {"jobs": jobs}


def run() -> None:
    store = Store("earlier")
    for start in STARTS:
        for learning in (True, False):
            store.run(partial(finish, start, learning), start=start, learning=learning)
