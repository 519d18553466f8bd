"""The goals of a better model, and of a file that is right."""

from dataclasses import dataclass

import numpy as np

from headstart.evaluation.promise import allowed_mistakes
from headstart.labeling.annotation import Ask
from headstart.labeling.audit import Audit
from headstart.labeling.goals.step import Step
from headstart.labeling.job import Job
from headstart.labeling.record import LEAST_ROUND
from headstart.labeling.slips import Slips
from headstart.labeling.suggesting import suggestions

# Rows to suggest without a goal, once there is an estimate.
USUAL_ROWS = 10
# The audit is drawn once the mistakes expected after this round are within so many times those
# allowed. A model with few lessons improves quickly, so the factor rises until it has so many.
NEAR_AT_FIRST, NEAR_LATER, LATER_LESSONS = 0.63, 1.4, 500
# It is lengthened only if the review would then end within so many rounds.
ROUNDS_AHEAD = 2
# A round that is partly done is filled up to so many rows, since some may never get a label.
LEAST_STEP = 10


@dataclass(frozen=True)
class BetterModel:
    """The goal of someone who has named none. It is done only when every row has a label."""

    def step(self, job: Job, n: int | None = None) -> Step:
        if len(job.record.labels) == len(job.record):
            return Step.of("stop")
        if n is None:
            n = USUAL_ROWS if job.state.evaluation else LEAST_ROUND
        if job.record.terms:  # only the rows of its own queue teach a model that is being checked
            return teaching_step(job.audit, n)
        rows = suggestions(job.state, n)
        return Step.of("teach", ((int(job.held[row]), Ask(why)) for row, why in rows))


@dataclass(frozen=True)
class Accuracy:
    """To promise that this share of all rows is right, if the labels that stand are.

    The bound also allows for the slips that a ``second_look`` at some labels has shown.
    """

    accuracy: float
    second_look: bool = True

    def step(self, job: Job, n: int | None = None) -> Step:
        if len(job.record.read) == len(job.record):
            return Step.of("stop", bound=1 - Slips(job.record).wrong / len(job.record))
        return self.step_of(job.audit, n)

    def step_of(self, audit: Audit, n: int | None = None) -> Step:
        """Asked again after some of its rows are labeled, it gives the others."""
        step = self._first_readings(audit, n)
        if not self.second_look or audit.record.codebook.tags:
            return step
        if step.action == "audit" and self._unfinished_draw(audit):
            return step
        suspected, drawn = audit.slips.due(audit.suspects)
        if step.action in ("teach", "review"):
            return Step.of(step.action, [*drawn, *suspected, *step.by_row.items()], step.bound)
        # A slip among the audit's labels is not to lengthen it.
        if step.action == "audit" and suspected:
            return Step.of("audit", [*drawn, *suspected], step.bound)
        if step.action == "stop" and audit.slips.have_shown and (suspected or drawn):
            return Step.of("review", [*drawn, *suspected], step.bound)
        return step

    def _first_readings(self, audit: Audit, n: int | None) -> Step:
        record, review = audit.record, audit.review(self.accuracy)
        if not len(review) and (audit.ranking.classes or not audit.unread.any()):
            sure = len(record.read) - audit.slips.wrong
            return Step.of("stop", bound=audit.bound or sure / len(record))
        if drawn := self._unfinished_draw(audit) or self._new_draw(audit):
            return Step.of("audit", drawn, audit.bound)
        if not audit.ranking.classes or not _ends_in_this_round(audit, review):
            return teaching_step(audit, n)
        ask, asks = Ask("review", "aside", record.round), self._draws(audit)
        rows = record.skipped_last(review).tolist()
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
    return record.skipped_last(queue[~record.mask(record.taught(record.round + 1))[queue]])


def _ends_in_this_round(audit: Audit, review: np.ndarray) -> bool:
    """Whether these rows are all among those that the round would ask for anyway."""
    record = audit.record
    within = record.mask(_untaught(audit)[: record.left_in(record.round)])
    within[audit.owed] = True
    within[[row for row, x in record.bulk.items() if x.ask.role == "aside"]] = True
    return bool(within[review].all())
