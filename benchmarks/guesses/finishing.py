"""The labels that it takes to finish a table that has guesses, beside BARGAIN's."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.guesses.tables import DRAWS, TABLES, percent, score_quality, session, table, truth
from benchmarks.store import Store
from headstart import Session
from headstart.labeling.job import RankingsInMemory
from headstart.labeling.record import random_keys

ACCURACIES = (0.9, 0.95)
# The models do not depend on the audit's random order, so one seed's fits serve all of these.
AUDITS = 20
BARGAIN_RUNS = 10


def ours(name: str, accuracy: float, seed: int) -> dict[str, Any]:
    """From no label on, whole jobs that differ in the audit's order alone."""
    y, found, jobs = truth(name), session(name, seed), []
    start = replace(found._job, rankings=RankingsInMemory(most=1000))
    for audit in range(AUDITS):
        order = np.argsort(random_keys(AUDITS * seed + audit, len(y)))
        found._job, found._asked = start.with_record(replace(start.record, order=order)), {}
        jobs.append(finish(found, y, accuracy))
    return {"jobs": jobs}


def finish(found: Session, y: np.ndarray, accuracy: float) -> dict[str, Any]:
    while (step := found.next_step(accuracy)).action != "stop":
        found.label(step.rows, y[step.rows])
    own = {"labels": len(found._job.record.labels), "right": percent(found.predict() == y)}
    return own | score_quality(found, y)


def bargain(name: str, accuracy: float) -> dict[str, Any]:
    """The guesses are its proxy, and the truth its oracle. Ties in confidence fall at random."""
    from BARGAIN import BARGAIN_A, Oracle, Proxy

    rows, y, jobs = table(name), truth(name), []
    guesses = rows["guess"].to_numpy(object)

    class Guesses(Proxy):
        def proxy_func(self, input: str) -> tuple[str, float]:
            return guesses[int(input)], confidence[int(input)]

    class Truth(Oracle):
        def oracle_func(self, input: str, proxy_output: str) -> tuple[bool, str]:
            return y[int(input)] == proxy_output, y[int(input)]

    for seed in range(BARGAIN_RUNS):
        ties = 1e-6 * np.random.default_rng(seed).random(len(y))
        confidence = np.asarray(rows.get("confidence", 0)) + ties
        oracle = Truth(verbose=False, max_workers=1)
        proxy = Guesses(verbose=False, max_workers=1)
        peer = BARGAIN_A(proxy, oracle, accuracy, delta=0.1, verbose=False, seed=seed)
        answers = np.array(peer.process(list(map(str, range(len(y))))), dtype=object)
        jobs.append({"labels": oracle.get_number_preds(), "right": percent(answers == y)})
    return {"jobs": jobs}


def run() -> None:
    store = Store("guesses_finishing")
    for accuracy in ACCURACIES:
        for name in TABLES:
            key = {"table": name, "accuracy": accuracy}
            store.run(partial(bargain, name, accuracy), method="BARGAIN", **key)
            for seed in range(DRAWS):
                store.run(partial(ours, name, accuracy, seed), method="headstart", seed=seed, **key)
