"""The goal of having found nearly all rows of one class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from headstart.labeling.annotation import Ask
from headstart.labeling.goals.step import Step
from headstart.labeling.job import Job
from headstart.labeling.record import LEAST_ROUND
from headstart.labeling.relevance import relevance
from headstart.labeling.search import Search
from headstart.labeling.suggesting import suggestions

RECALL = 0.95
# A step of the ranking adds this share to the rows that were read for their rank.
STEP_GROWTH = 0.1
# Until the sample is read, the forecast's high end is so many times all reading at its low end.
EARLY_SPREAD = 2
# After that, the last target may rise or fall in the ranking by this factor.
LATE_SPREAD = 2


@dataclass(frozen=True)
class Recall:
    """To have read this share of the rows of the class with this name."""

    name: Any
    recall: float = RECALL

    def search(self, job: Job) -> Search:
        originals = np.arange(len(job.record)) if job.originals is None else job.originals
        return Search(job.record, job.record.codebook.id_of(self.name), self.recall, originals)

    def step(self, job: Job, n: int | None = None) -> Step:
        search = self.search(job)
        step, passed = Step.of("stop"), search.sample[:0]
        if not search.is_certain:
            if search.is_due and search.unread[search.sample].any():
                step = _sample_step(search, n)
            else:
                step, passed = self._ranking_step(job, search, n)
        left = (0, 0) if step.action == "stop" else step.left
        return step._replace(bound=job.bound, left=left, unfound=search.unfound(passed))

    def likeliest(self, job: Job, n: int) -> Step:
        """The ranking's next rows, whether or not a sample is due."""
        search = self.search(job)
        queue = self._queue(job, search, n)
        return Step.of("find", _asks(search, queue[: _end_after(search, queue, n)]))

    def _ranking_step(self, job: Job, search: Search, n: int | None) -> tuple[Step, np.ndarray]:
        """With the hidden rows that come before any unread one."""
        n = max(LEAST_ROUND, round(STEP_GROWTH * len(search.ranked))) if n is None else n
        owed = len(search.targets) - search.spared
        queue = search.sample[:0] if search.is_due and owed <= 0 else self._queue(job, search, n)
        passed, end = queue[: _end_after(search, queue, 0)], _end_after(search, queue, n)
        left, ahead = _early_forecast(search), int(search.unread[queue].sum())
        if search.is_due:
            last = np.flatnonzero(np.isin(queue, search.targets))[owed - 1] if owed > 0 else -1
            ahead, end = int(search.unread[queue[: last + 1]].sum()), min(end, last + 1)
            left = ahead // LATE_SPREAD, ahead * LATE_SPREAD
        asks = _asks(search, queue[:end])
        if not ahead:
            asks = [(row, Ask("likely", sought=search.class_id)) for row in search.skipped]
        step = Step.of("find" if ahead or asks else "stop", asks)
        return step._replace(left=_within(search, step, *left)), passed

    def _queue(self, job: Job, search: Search, n: int) -> np.ndarray:
        """The unread and the hidden rows, the likeliest first, without those that were skipped."""
        state, scores = job.state_of(search.lessons), np.zeros(len(job.record))
        is_known = self.name in state.classes.tolist()  # its only labels may be hidden
        if is_known and len(job.held) < len(job.record) and state.task is not None:
            column = state.classes.tolist().index(self.name)
            for rows, _, probabilities in job.scores(state, job.held):
                scores[rows] = probabilities[:, column]
        elif is_known and (found := relevance(state, self.name)) is not None:
            scores[:] = found.min() - 1
            scores[job.held] = found
        else:
            picks = job.held[[row for row, _ in suggestions(state, n)]]
            scores[picks] = np.arange(len(picks), 0, -1)
        # Ties fall at random, but not in the order of the sample, nor in that of the file.
        rows = job.held if len(job.held) == len(job.record) else np.arange(len(job.record))
        rows = np.random.default_rng(state.setup.table.seed).permutation(rows)
        waiting = (search.unread | search.hidden) & ~job.record.mask(search.skipped)
        rows = rows[waiting[rows]]
        return rows[np.argsort(-scores[rows], kind="stable")]


def _sample_step(search: Search, n: int | None) -> Step:
    rows = search.record.skipped_last(search.sample[search.unread[search.sample]])[:n].tolist()
    ask = Ask("random", sought=search.class_id, after=(search.class_id,))
    step = Step.of("find", ((row, ask) for row in rows))
    return step._replace(left=_within(search, step, *_early_forecast(search)))


def _end_after(search: Search, queue: np.ndarray, n: int) -> int:
    """Of the first ``n`` rows, one of which is unread, and the hidden rows that follow them."""
    unread = np.append(np.flatnonzero(search.unread[queue]), len(queue))
    count = max(int(np.searchsorted(unread, n)), min(n, 1))
    return int(unread[min(count, len(unread) - 1)])


def _asks(search: Search, rows: np.ndarray) -> list[tuple[int, Ask]]:
    """A hidden row is found again along with the unread one before it."""
    places = np.flatnonzero(search.unread[rows])
    parts = np.split(rows, places[1:]) if len(places) else []
    return [
        (row, Ask("likely", sought=search.class_id, refound=tuple(x[search.hidden[x]].tolist())))
        for row, x in zip(rows[places].tolist(), parts, strict=True)
    ]


def _early_forecast(search: Search) -> tuple[int, int]:
    """The sample may be smaller than it would be now, since more finds allow more misses."""
    waiting = int(search.unread[search.sample].sum())
    if search.is_due:
        return waiting, EARLY_SPREAD * (len(search.read) + waiting) - len(search.read)
    return search.until_dry + waiting // 2, len(search.read) + EARLY_SPREAD * waiting


def _within(search: Search, step: Step, fewest: int, most: int) -> tuple[int, int]:
    unread = int(search.unread.sum())
    fewest = min(max(fewest, len(step.rows) if search.is_due else 0, 1), unread)
    return fewest, min(max(most, fewest), unread)
