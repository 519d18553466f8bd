"""The way to a promise that is likely to be cheapest: teach more, audit, or review."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from headstart.evaluation.audit_cost import (
    Forecast,
    cheapest_audit,
    largest_useful_audit,
    mistake_log_odds,
)
from headstart.evaluation.promise import (
    PLANNED_SHARE,
    allowed_mistakes,
    efficient_sizes,
    looks,
)
from headstart.labeling.audit import Audit, TableLabels

# The accuracies whose cost is shown before she has chosen one.
ACCURACIES = (0.9, 0.95, 0.99)
# A round of teaching adds this share to the labels, or so many rows if that is more.
ROUND_GROWTH, LEAST_ROUND = 0.25, 20
# Where the review would be long, a round takes this share of it, but at most doubles the labels.
REVIEW_SHARE = 0.25
# The numbers of rounds that are looked ahead, since one alone may not pay for a new audit.
ROUNDS_AHEAD = (1, 2, 4, 8)
# The odds of a mistake are taken to fall as this power of the number of labels.
LEARNING_EXPONENT = 0.35
# A committee is too sure of itself while it has few labels: its log odds are too large by the
# share of so many among them. Labels picked for being hard make them too small, by up to so much.
OVERCONFIDENCE_LABELS, MODESTY = 6, 0.35
# An audit is lengthened or given up only for so much less work, since forecasts are rough.
WORTHWHILE = 0.9

Action = Literal["teach", "audit", "review", "stop"]


class Plan(NamedTuple):
    """The rows that each stage is likely to take. With ``restart`` the audit is a new one."""

    teach: int
    audit: int
    review: int
    restart: bool = False

    @property
    def total(self) -> int:
        return self.teach + self.audit + self.review


@dataclass(frozen=True)
class Progress:
    """Where the job stands.

    Attributes
    ----------
    answers : gives each row's prediction and confidence, from the model that has all the labels.
        It is called only where a choice depends on them.
    picked : the share of the labels that a model picked, or she after seeing its answers.
    audit : the latest, if there is one.
    """

    labels: TableLabels
    answers: Callable[[], tuple[np.ndarray, np.ndarray]]
    picked: float
    audit: Audit | None

    @cached_property
    def new_audit(self) -> Audit:
        """Of that model, with no row drawn yet. One that got no label has spent no risk."""
        earlier = self.audit.earlier + self.audit.is_begun(self.labels) if self.audit else 0
        return Audit.begin(self.labels, *self.answers(), earlier)

    def advance(self, accuracy: float, seed: int) -> tuple[Action, Audit | None]:
        """What she should do next, and the audit with any rows that are drawn for it."""
        labels, audit = self.labels, self.audit
        if audit is not None and not len(audit.decide(labels, accuracy).review):
            return "stop", audit
        if audit is not None and self._waits_for_labels(audit, accuracy):
            return "audit", audit
        plan = self.cheapest(accuracy)
        if plan.teach:
            return "teach", audit
        audit = self.new_audit if plan.restart or audit is None else audit
        if more := plan.audit - int(audit.pending(labels).sum()):
            return "audit", audit.extended(more, labels, seed)
        return "review" if len(audit.decide(labels, accuracy).review) else "stop", audit

    def round_size(self, accuracy: float) -> int:
        """The rows to teach next."""
        count, review = len(self.labels.values), self.without_teaching(accuracy).review
        return max(_least_round(count), 10 * round(min(REVIEW_SHARE * review, count) / 10))

    def costs(self, accuracies: Sequence[float], scale: float = 1) -> pd.DataFrame:
        """For each accuracy, the rows to label from here: without teaching, and with it.

        Where these rows are a sample, each one to review stands for ``scale`` of her file.
        """
        lines = []
        for accuracy in accuracies:
            plans = self.without_teaching(accuracy), self.cheapest(accuracy)
            now, best = (plan._replace(review=round(scale * plan.review)) for plan in plans)
            lines.append((now.audit, now.review, now.total, best.teach, best.total))
        columns = ["audit", "review", "total", "teach", "total_with_teaching"]
        return pd.DataFrame(lines, pd.Index(accuracies, name="accuracy"), columns)

    def without_teaching(self, accuracy: float) -> Plan:
        fresh = self._after_teaching(accuracy, 0)
        return _preferred(self._going_on(self.audit, accuracy), fresh) if self.audit else fresh

    def cheapest(self, accuracy: float) -> Plan:
        now, taught, plans = self.without_teaching(accuracy), 0, []
        for rounds in range(1, max(ROUNDS_AHEAD) + 1):
            taught += _least_round(len(self.labels.values) + taught)
            if rounds in ROUNDS_AHEAD and taught < now.total:
                plans.append(self._after_teaching(accuracy, taught))
        best = min(plans, key=lambda plan: plan.total, default=now)
        return _preferred(now, best, 1 if now.restart else WORTHWHILE)

    def _waits_for_labels(self, audit: Audit, accuracy: float) -> bool:
        """Whether rows that count as mistakes for want of a label hold others back."""
        allowed = allowed_mistakes(accuracy, self.labels.n_rows)
        wrong, pending = audit.wrong(self.labels), audit.pending(self.labels)
        return audit.cut(wrong & ~pending, allowed) > audit.cut(wrong, allowed)

    def _after_teaching(self, accuracy: float, taught: int) -> Plan:
        """The rows that are taught are the least sure, which a review would have taken too."""
        audit, count = self.new_audit, max(len(self.labels.values), 1)
        rows, allowed = (
            len(audit.positions) - taught,
            allowed_mistakes(accuracy, self.labels.n_rows),
        )
        learned = LEARNING_EXPONENT * math.log((count + taught) / count)
        forecast = Forecast(self._log_odds(audit)[:rows] - learned, np.ones(rows, dtype=bool))
        most = largest_useful_audit(rows, allowed)
        # A lengthened audit has about half of the risk that is not spent on the planned size.
        planned, further = (
            [(size, i) for i, size in enumerate(efficient_sizes(rows, allowed, risk, most))]
            for risk in (audit.risk, audit.risk * (1 - PLANNED_SHARE) / 2)
        )
        cost = cheapest_audit(forecast, allowed, min(allowed, rows), planned, further)
        return Plan(taught, *cost, restart=True)

    def _going_on(self, audit: Audit, accuracy: float) -> Plan:
        """The audit's rows that wait for a label are expected to be right."""
        labels, rows = self.labels, len(audit.positions)
        allowed, pending = allowed_mistakes(accuracy, labels.n_rows), audit.pending(labels)
        acceptable, wrong = audit.acceptable(labels), audit.wrong(labels) & ~pending
        outside = labels.n_rows - len(labels.values) - int(acceptable.sum() + pending.sum())
        forecast = Forecast(self._log_odds(audit), acceptable, audit.draws, wrong)
        most = len(audit.draws) + largest_useful_audit(rows, allowed)
        boundary = looks(rows, allowed, audit.planned, audit.risk, most)
        costs = (
            cheapest_audit(forecast, allowed, audit.cut(wrong, allowed), x) for x in ((), boundary)
        )
        stop, more = (Plan(0, x.audit + int(pending.sum()), x.review + outside) for x in costs)
        return _preferred(stop, more)

    def _log_odds(self, audit: Audit) -> np.ndarray:
        few = OVERCONFIDENCE_LABELS / max(len(self.labels.values), LEAST_ROUND)
        return mistake_log_odds(audit.confidence) * math.exp(MODESTY * self.picked - few)


def _least_round(labels: int) -> int:
    return max(LEAST_ROUND, 10 * round(ROUND_GROWTH * labels / 10))


def _preferred(usual: Plan, other: Plan, share: float = WORTHWHILE) -> Plan:
    return other if other.total < share * usual.total else usual
