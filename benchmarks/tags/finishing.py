"""Whole jobs with tags: their labels, and whether the promise and the counts' intervals hold."""

from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.store import Store
from benchmarks.tags.tables import TABLES, matrix, scores, session, table
from headstart.labeling.job import RankingsInMemory
from headstart.labeling.record import Record, random_keys

ACCURACIES = (0.8, 0.9)
# The models do not depend on the audit's random order, so their fits serve all of these.
AUDITS = 25


def jobs(name: str, accuracy: float) -> dict[str, Any]:
    """From no label on, jobs that differ in the audit's order and its lots alone."""
    y, true, ours, found = table(name)["class"], matrix(name), session(name), []
    start = replace(ours._job, rankings=RankingsInMemory(most=1000))
    for audit in range(AUDITS):
        record = Record.drawn(random_keys(audit, len(y)), start.record.codebook)
        ours._job, ours._asked = start.with_record(record), {}
        while (step := ours.next_step(accuracy)).action != "stop":
            ours.label(step.rows, y[step.rows].tolist())
        counts, sums = ours.counts(), true.sum(axis=0)
        covered = ((counts["low"] <= sums) & (sums <= counts["high"])).mean()
        right = scores(true, matrix(name, ours.predict()))["samples"]
        found.append({"labels": len(ours.labels), "right": right, "covered": round(covered, 3)})
    return {"rows": len(y), "jobs": found}


def run() -> None:
    store = Store("tags_finishing")
    for accuracy in ACCURACIES:
        for name in TABLES:
            store.run(partial(jobs, name, accuracy), table=name, accuracy=accuracy)
