"""Every run of the suite, for headstart and for its peers."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from benchmarks.store import Store
from benchmarks.suite.fits import fit, measure
from benchmarks.suite.peers import PEERS, SEMI_SUPERVISED, run_peer
from benchmarks.suite.protocol import ROBOT, draw, scores, split, tables

HEADSTART = "headstart"
# Peers that are left out: with many labels they have little to add, or take hours.
NOT_RUN = {500: SEMI_SUPERVISED, "all": (*SEMI_SUPERVISED, "scikit-learn's MLP", "RealMLP-TD")}


class Case(NamedTuple):
    labels: int | str
    how: str
    draws: int


CASES = (
    Case(50, "stratified", 3),
    Case(500, "stratified", 1),
    Case("all", "stratified", 1),
    Case(50, "random", 3),
    Case(50, "balanced", 3),
)
BUSINESS_CASES = CASES[:2]


def run_cases(store: Store, methods: list[str], cases: tuple[Case, ...] = CASES) -> None:
    for case in cases:
        for key in _keys(case):
            for method in methods:
                if method not in NOT_RUN.get(case.labels, ()):
                    store.run(partial(_measure, method, **key), method=method, **key)


def run_all() -> None:
    run_cases(Store("suite_peers"), list(PEERS))
    run_cases(Store("suite"), [HEADSTART])


def _keys(case: Case) -> Iterator[dict[str, Any]]:
    business = tables("business") if case in BUSINESS_CASES else []
    for seed in range(case.draws):
        for table in tables() + [ROBOT] * (case == CASES[0]) + business:
            yield {"table": table, "labels": case.labels, "how": case.how, "draw": seed}


def _measure(method: str, **key: Any) -> dict[str, Any]:
    data = split(key["table"])
    rows = draw(data.pool_y, key["labels"], key["draw"], key["how"])
    if method == HEADSTART:
        return measure(key["table"], fit(key["table"], rows))
    return scores(data, *run_peer(method, data, rows, key["draw"]))
