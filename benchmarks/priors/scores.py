"""Every member's calibrated probabilities on the development tables, for pool rows only."""

import pickle
import time
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from benchmarks import development
from benchmarks.store import FITS, read_data
from benchmarks.suite.protocol import draw, split_table, tables
from headstart import HeadstartClassifier, starts
from headstart.starts.auto.committee import Committee
from headstart.starts.base import Plan
from headstart.starts.task import Task

# The draws for each number of labels. The suite is measured with draws 0 to 2.
DRAWS = {10: range(10, 13), 50: range(10, 16), 200: range(10, 12), 500: range(10, 11)}
SCORED_ROWS = 600
OTHERS = ("extra/wall_robot", "papers/magic", "papers/waveform_noise", "papers/banknote")
OTHERS += ("papers/pima",)


class Run(NamedTuple):
    """``held_out`` (members, labels) is the probability of each label without it, and
    ``probabilities`` (members, rows, classes) are for unlabeled rows whose classes are ``truth``.
    So many ``labels`` were asked for, and a table of many classes gets a higher ``count``.
    """

    table: str
    labels: int
    count: int
    members: list[str]
    held_out: np.ndarray
    probabilities: np.ndarray
    truth: np.ndarray


class Probe(starts.He):
    """Keeps the committee for the task that it is given; its own network is never used."""

    def plan(self, task: Task) -> Plan:
        self.committee = starts.Auto().committee(task)
        return super().plan(task)


def table_names() -> list[str]:
    return [*(f"suite/{name}" for name in tables()), *OTHERS, *development.CLASSES]


def runs_on(name: str) -> list[Run]:
    path = FITS / "priors" / f"{name}.pickle"
    if not path.exists():
        began = time.process_time()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(_measure(name)))
        print(f"{name}: {time.process_time() - began:.0f} s", flush=True)
    return pickle.loads(path.read_bytes())


def _measure(name: str) -> list[Run]:
    columns = development.CLASSES.get(name)
    data = split_table(development.read_r_table(name, *columns) if columns else read_data(name))
    probe, runs = Probe(), []
    model = HeadstartClassifier(probe, epochs=0, warm_start=True, random_state=0, verbose=False)
    for labels, seeds in DRAWS.items():
        for seed in seeds if 2 * labels < len(data.pool) else ():
            y, rows = np.full(len(data.pool), np.nan), draw(data.pool_y, labels, seed)
            y[rows] = data.pool_y[rows]
            model.fit(data.pool, y)
            runs.append(_run(name, labels, probe.committee, data.pool_y))
    return runs


def _run(name: str, labels: int, committee: Committee, pool_y: np.ndarray) -> Run:
    task, sharpness = committee.task, committee.stack.sharpness[:, None, None]
    rows, held = task.unlabeled[:SCORED_ROWS], ~np.isnan(committee.held_out_scores).any(axis=(0, 2))
    scores = np.stack([committee.scores(i, rows) for i in range(len(committee.members))])
    held_out = softmax(sharpness * committee.held_out_scores[:, held], axis=2)
    return Run(
        name,
        labels,
        len(task.y),
        list(committee.weights),
        held_out[:, np.arange(held.sum()), task.y[held]],
        softmax(sharpness * scores, axis=2).astype(np.float32),
        np.searchsorted(task.classes, pool_y[rows]),
    )
