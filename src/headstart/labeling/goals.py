"""What "done" means, and which rows lead there."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np

from headstart.evaluation.promise import allowed_mistakes
from headstart.labeling.annotation import Ask
from headstart.labeling.audit import Audit
from headstart.labeling.counts import unlabeled_counts
from headstart.labeling.record import LEAST_ROUND
from headstart.labeling.suggesting import likeliest, random_rows, suggestions

if TYPE_CHECKING:
    from headstart.labeling.job import Job

# A search is over once at least this share of the class is likely to have been found.
RECALL = 0.95
# Rows to suggest without a goal, once there is an estimate.
USUAL_ROWS = 10
# The audit is drawn once the mistakes expected after this round are within so many times those
# allowed. A model with few lessons improves quickly, so the factor rises until it has so many.
NEAR_AT_FIRST, NEAR_LATER, LATER_LESSONS = 0.63, 1.4, 500
# It is lengthened only if the review would then end within so many rounds.
ROUNDS_AHEAD = 2
# A round that is partly done is filled up to so many rows, since some may never get a label.
LEAST_STEP = 10

Action = Literal["teach", "find", "audit", "review", "stop"]

_SENTENCES = {
    "teach": "Label {} to teach the model.",
    "find": "Label {} to find more.",
    "audit": "Label {}, drawn at random, to check the model.",
    "review": "Label {} to finish the table.",
    "stop": "You may stop.",
}


class Step(NamedTuple):
    """What to do next: the positions of the ``rows`` to label, and one of ``asks`` for each.

    ``bound`` is the accuracy that can be promised now, or None before the audit has a label.
    """

    action: Action
    rows: np.ndarray
    asks: tuple[Ask, ...]
    bound: float | None = None

    @classmethod
    def of(
        cls, action: Action, asks: Iterable[tuple[int, Ask]] = (), bound: float | None = None
    ) -> "Step":
        by_row = dict(asks)
        return cls(action, np.array(list(by_row), dtype=np.int64), tuple(by_row.values()), bound)

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(ask.why for ask in self.asks)

    @property
    def by_row(self) -> dict[int, Ask]:
        return dict(zip(self.rows.tolist(), self.asks, strict=True))

    def __str__(self) -> str:
        count = len(self.rows)
        return _SENTENCES[self.action].format(f"these {count:,} rows" if count > 1 else "this row")


class Goal(Protocol):
    def step(self, job: "Job", n: int | None = None) -> Step:
        """``n`` is the number of rows for a step of teaching or finding. It changes nothing."""


@dataclass(frozen=True)
class BetterModel:
    """The goal of someone who has named none. It is done only when every row has a label."""

    def step(self, job: "Job", n: int | None = None) -> Step:
        if len(job.record.labels) == len(job.record):
            return Step.of("stop")
        if n is None:
            n = USUAL_ROWS if job.state.evaluation else LEAST_ROUND
        if job.record.terms:  # only the rows of its own queue teach a model that is being checked
            return teaching_step(job.audit, n)
        rows = suggestions(job.state, n)
        return Step.of("teach", ((int(job.held[row]), Ask(why)) for row, why in rows))


@dataclass(frozen=True)
class Find:
    """To have labeled nearly all rows of the class with this name."""

    name: Any
    with_random_rows: bool = True

    def step(self, job: "Job", n: int | None = None) -> Step:
        state = job.state
        found = state.outputs(state.values)[:, state.classes.tolist().index(self.name)].sum()
        if self.with_random_rows and found >= RECALL * (found + self.unfound(job)[2]):
            return Step.of("stop", bound=job.bound)
        n = LEAST_ROUND if n is None else n
        rows = likeliest(state, n, self.name, random_rows(state, n) * self.with_random_rows)
        return Step.of("find", ((int(job.held[row]), Ask(why)) for row, why in rows), job.bound)

    def unfound(self, job: "Job") -> list[int]:
        """The likely number of its unlabeled rows, and the ends of the interval."""
        counts = unlabeled_counts(job.state, rows=len(job.record) - len(job.record.labels))
        return counts.iloc[counts.index.get_loc(self.name)].tolist()


@dataclass(frozen=True)
class Accuracy:
    """To promise that this share of all rows is right."""

    accuracy: float

    def step(self, job: "Job", n: int | None = None) -> Step:
        if len(job.record.read) == len(job.record):
            return Step.of("stop", bound=1.0)
        return self.step_of(job.audit, n)

    def step_of(self, audit: Audit, n: int | None = None) -> Step:
        """Asked again after some of its rows are labeled, it gives the others."""
        record, review = audit.record, audit.review(self.accuracy)
        if not len(review) and (audit.ranking.classes or not audit.unread.any()):
            return Step.of("stop", bound=audit.bound or len(record.read) / len(record))
        if drawn := self._unfinished_draw(audit) or self._new_draw(audit):
            return Step.of("audit", drawn, audit.bound)
        if not audit.ranking.classes or not _ends_in_this_round(audit, review):
            return teaching_step(audit, n)
        ask, asks = Ask("review", "aside", record.round), self._draws(audit)
        rows = _skipped_last(audit, review).tolist()
        return Step.of("review", ((row, asks.get(row, ask)) for row in rows), audit.bound)

    def _draws(self, audit: Audit) -> dict[int, Ask]:
        """The drawn rows that have no label: all that were passed over, and this goal's others."""
        if (terms := audit.record.terms) is None:
            return {}
        asks = [x.ask for x in audit.record.audited.values()]
        furthest = audit.record.furthest_draw._replace(round=audit.record.round)
        reach = max((ask.reach for ask in asks if ask.accuracy == self.accuracy), default=0)
        rows = max(audit.sample, audit.rows_within(reach), key=len)
        first = audit.record.mask(audit.rows_within(terms.reach))
        return {row: terms if first[row] else furthest for row in rows[audit.unread[rows]].tolist()}

    def _unfinished_draw(self, audit: Audit) -> list[tuple[int, Ask]]:
        skipped = set(audit.record.skipped)
        return [pair for pair in self._draws(audit).items() if pair[0] not in skipped]

    def _new_draw(self, audit: Audit) -> list[tuple[int, Ask]]:
        """The rows that lengthen the audit, where that is likely to spare more than it takes."""
        record, queue = audit.record, audit.ranking.queue
        if audit.ranking.exploring and not record.terms:
            return []
        size = record.round_size(record.round)
        if not record.terms and not self._is_near(audit, size):
            return []
        if (option := audit.lengthening(self.accuracy)) is None:
            return []
        cost, enough = option
        is_early = record.terms and len(queue) - cost.cut > ROUNDS_AHEAD * size
        if is_early or cost.total >= audit.likely_review(self.accuracy):
            return []
        planned = audit.checks(self.accuracy)[0].planned
        for drawn in (enough, cost.size):
            reach = audit.reach_of(drawn)
            rows = audit.rows_within(reach)[len(audit.sample) :]
            if len(rows := rows[audit.unread[rows]]):
                ask = Ask("random", "audit", record.round, (), self.accuracy, planned, reach, True)
                return [(row, ask) for row in rows.tolist()]
        return []

    def _is_near(self, audit: Audit, round_size: int) -> bool:
        lessons = len(audit.record) - len(audit.ranking.queue)
        factor = np.interp(lessons, [0, LATER_LESSONS], [NEAR_AT_FIRST, NEAR_LATER])
        allowed = allowed_mistakes(self.accuracy, len(audit.record))
        return bool(audit.chances[:-round_size].sum() <= factor * allowed)


def teaching_step(audit: Audit, n: int | None) -> Step:
    """The next rows of the queue. One that has a held-out label is passed, and costs nothing."""
    record, ranking = audit.record, audit.ranking
    left = record.left_in(record.round)
    if n is None:
        n = LEAST_STEP if left < record.round_size(record.round) else 1
        n = max(n, int(audit.unread[_untaught(audit)[:left]].sum()))
    queue = _untaught(audit)
    rows = queue[audit.unread[queue]][:n].tolist()
    passes: dict[int, list[int]] = {row: [] for row in rows}
    latest = rows[0] if rows else None
    for row in queue[:left].tolist():
        if audit.unread[row]:
            latest = row
        elif latest in passes:
            passes[latest].append(row)
    whys = dict(zip(ranking.queue[: len(ranking.whys)].tolist(), ranking.whys, strict=True))
    # Were they lessons, the next model would depend on which rows the audit has taken.
    extra = ~record.mask(queue[:left])
    asks = {}
    for row, passed in passes.items():
        ask = Ask(whys.get(row, "uncertain"), "lesson", record.round, tuple(passed))
        asks[row] = ask._replace(role="extra") if record.terms and extra[row] else ask
    return Step.of("teach", asks.items(), audit.bound)


def _untaught(audit: Audit) -> np.ndarray:
    """The queue without this round's lessons so far."""
    record, queue = audit.record, audit.ranking.queue
    return _skipped_last(audit, queue[~record.mask(record.taught(record.round + 1))[queue]])


def _ends_in_this_round(audit: Audit, review: np.ndarray) -> bool:
    """Whether these rows are all among those that the round would ask for anyway."""
    record = audit.record
    within = record.mask(_untaught(audit)[: record.left_in(record.round)])
    within[audit.owed] = True
    within[[row for row, x in record.bulk.items() if x.ask.role == "aside"]] = True
    return bool(within[review].all())


def _skipped_last(audit: Audit, rows: np.ndarray) -> np.ndarray:
    """The longest ago first, so that skipping one again moves on."""
    if not (skipped := audit.record.skipped):
        return rows
    among = np.array(skipped, dtype=rows.dtype)[audit.record.mask(rows)[skipped]]
    return np.concatenate([rows[~audit.record.mask(skipped)[rows]], among])
