"""Where a job stands on its way to an accuracy. It takes the round's ranking, and no model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headstart.labeling.annotation import Ask
from headstart.labeling.audit import Audit
from headstart.labeling.goals import Accuracy, Step
from headstart.labeling.job import Rankings
from headstart.labeling.record import Record
from headstart.labeling.slips import Slips
from headstart.workflows.advice import promise_lines


@dataclass(frozen=True, eq=False)
class Standing:
    """There is no `step` without an accuracy, or while the round's model is being fitted.

    `audit` is then that of the last round, if there is one.
    """

    record: Record
    goal: Accuracy | None
    audit: Audit | None = None
    step: Step | None = None

    @classmethod
    def of(cls, record: Record, goal: Accuracy | None, rankings: Rankings) -> "Standing":
        if goal is None:
            return cls(record, goal)
        if ranking := rankings.find(record, record.round):
            audit = Audit(record, ranking)
            return cls(record, goal, audit, goal.step_of(audit))
        # The audit says nothing of a model from before it began.
        if record.terms is None or record.terms.round < record.round:
            ranking = rankings.find(record, record.round - 1)
        return cls(record, goal, Audit(record, ranking) if ranking else None)

    @property
    def accuracy(self) -> float | None:
        return self.goal.accuracy if self.goal else None

    @property
    def bound(self) -> float | None:
        """None also where no row is left to promise anything of."""
        if self.audit is None or len(self.record.read) == len(self.record):
            return None
        return self.step.bound if self.step else self.audit.bound

    @cached_property
    def promise(self) -> list[str]:
        if self.audit and self.step and self.accuracy:
            return promise_lines(self.audit, self.step, self.accuracy)
        return []

    @cached_property
    def slips(self) -> Slips:
        return self.audit.slips if self.audit else Slips(self.record)

    @cached_property
    def asks(self) -> dict[int, Ask]:
        return self.step.by_row if self.step else {}

    @cached_property
    def skipped_audit(self) -> dict[int, Ask]:
        return {row: x.ask for row, x in self.record.audited.items() if x.skipped}

    @cached_property
    def hidden(self) -> np.ndarray:
        """Marks the rows that wait for a label which is to check the model."""
        record = self.record
        if self.audit and self.step:
            drawn = self.audit.sample
        else:
            drawn = record.order[: record.furthest_draw.reach]
        asked = [row for row, ask in self.asks.items() if ask.checks_model]
        unread = (row for row in drawn.tolist() if row not in record.read)
        return record.mask([*asked, *unread, *self.skipped_audit])
