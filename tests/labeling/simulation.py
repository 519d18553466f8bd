"""Whole jobs against made-up models, with the real record, audit and goal. Every label is 1."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.audit import Audit
from headstart.labeling.goals import Accuracy, Step
from headstart.labeling.ranking import Ranking
from headstart.labeling.record import Record

ROWS, ACCURACY, ALLOWED, FIRST_LESSONS = 600, 0.9, 60, 20
# A simulated user gives up after so many steps.
MOST_STEPS = 9

Model = Callable[[int, np.ndarray], Ranking]
"""The ranking of a round, from its number and the rows that are no lessons yet."""


def ranking(queue, wrong, first_round=1):
    """So confident that the audit is drawn at once."""
    codes = np.ones(ROWS, np.int16)
    codes[wrong] = 0
    confidence = np.full(ROWS, 0.97, np.float32)
    queue = queue.astype(np.int32)
    return Ranking(queue, (), (0, 1), codes, confidence, False, first_round, first_round - 1)


def nearly_good_enough(number, rows):
    """Wrong where it is surest: about once too often, after the audit has mended a few rows."""
    return ranking(rows, np.arange(ROWS - ALLOWED - 9, ROWS))


def taking_over(number, rows):
    """Each round's model replaces the answers, and has fresh mistakes among its surest rows."""
    queue = np.random.default_rng(number).permutation(rows)
    found = ranking(queue, queue[-ALLOWED - 9 :], first_round=number)
    # Later ones expect to be wrong, so that the audit is not lengthened for them.
    return found if number == 1 else replace(found, confidence=found.confidence / 2)


def rotating(number, rows):
    """The answers stay, and each round is surest of other mistakes and doubts the rest."""
    wrong = np.arange(ROWS - 6 * ALLOWED, ROWS)
    mistakes = np.random.default_rng(number).permutation(rows[np.isin(rows, wrong)])
    hidden, doubted = np.split(mistakes, [ALLOWED + 9])
    return ranking(np.r_[doubted, np.setdiff1d(rows, wrong), hidden], wrong)


def calibrated(number, rows):
    """Its mistakes thin out along the queue, so that a few rounds leave few enough."""
    chances = np.linspace(0.7, 0, ROWS) ** 2
    return ranking(rows, np.flatnonzero(np.random.default_rng(0).random(ROWS) < chances))


@dataclass
class SimulatedJob:
    """``too_high`` tells whether any bound so far was above the table's accuracy."""

    model: Model
    seed: int
    too_high: bool = False
    steps: int = 0
    record: Record = field(init=False)

    def __post_init__(self):
        lessons = [Annotation(row, 1, Ask("random")) for row in range(FIRST_LESSONS)]
        self.record = Record(np.random.default_rng(self.seed).permutation(ROWS)).adding(lessons)

    @property
    def audit(self) -> Audit:
        number = self.record.round
        waiting = np.flatnonzero(~self.record.mask(self.record.taught(number)))
        return Audit(self.record, self.model(number, waiting))

    @property
    def goes_on(self) -> bool:
        return not self.too_high and self.steps < MOST_STEPS

    def step(self, accuracy=ACCURACY) -> Step:
        step = Accuracy(accuracy).step_of(audit := self.audit)
        self.steps += 1
        self.wrong = audit.unread & (audit.ranking.codes == 0)
        if step.bound is not None:
            self.too_high |= step.bound > 1 - self.wrong.mean() + 1e-9
        return step

    def label(self, asks, skipped=()):
        annotations = [
            Annotation(row, None, ask, skipped=True) if row in skipped else Annotation(row, 1, ask)
            for row, ask in asks.items()
        ]
        self.record = self.record.adding([self.record.placed(x) for x in annotations])

    def undo(self, rows):
        self.record = self.record.adding(Annotation(row, None) for row in rows)


def follows_the_steps(job):
    while (step := job.step()).action != "stop" and job.goes_on:
        job.label(step.by_row)


def changes_the_goal(job):
    """Labels a few rows for one goal, and then turns to another."""
    rng = np.random.default_rng(job.seed)
    job.label(dict(list(job.step().by_row.items())[:10]))
    for accuracy in rng.choice([0.85, 0.88, 0.9, 0.9, 0.92, 0.95], 6):
        if job.goes_on:
            job.label(job.step(float(accuracy)).by_row)


def undoes(job):
    """Takes back the audit's labels from a mistake on, and then gives them again."""
    while (step := job.step()).action != "stop" and job.goes_on:
        mistakes = np.flatnonzero(job.wrong[step.rows])
        job.label(step.by_row)
        if step.action == "audit" and mistakes.any():
            for rows in (step.rows[mistakes[-1] :], step.rows[mistakes[mistakes > 0]]):
                job.undo(rows.tolist())
                job.step()
                job.label({row: step.by_row[row] for row in rows.tolist()})


def skips_mistakes(job):
    """Labels a mistake of the audit only when it is asked for again."""
    while (step := job.step()).action != "stop" and job.goes_on:
        is_new = step.action == "audit"
        job.label(step.by_row, skipped=set(step.rows[job.wrong[step.rows] & is_new].tolist()))


def share_too_high(model, user, jobs):
    """The user knows every label, and stops the moment that a bound is too high."""
    found = [SimulatedJob(model, seed) for seed in range(jobs)]
    for job in found:
        user(job)
    return np.mean([job.too_high for job in found])
