"""The goal of knowing every class's share of the table."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.intervals import COVERAGE
from headstart.evaluation.recall import sample_size
from headstart.labeling.annotation import Ask
from headstart.labeling.goals.step import Step
from headstart.labeling.job import Job
from headstart.labeling.record import Record

# The model gets better meanwhile, so a step takes only this share of what seems to be left, and at
# most doubles the sample.
STEP_SHARE, LEAST_STEP = 0.6, 10
# The forecast runs from this share of the rows that the present model would take to that one.
FORECAST = (0.5, 1.5)


@dataclass(frozen=True)
class Margin:
    """To have each class's 90% interval within this share of all rows, on either side."""

    margin: float

    def step(self, job: Job, n: int | None = None) -> Step:
        """Its rows follow the random order, so one that was left without a label comes again."""
        record = job.record
        unread = ~record.mask(record.read)
        waiting = int(unread.sum())
        owed = int(unread[record.order[: record.share_reach]].sum())
        needed = max(self._needed(job, waiting), owed)
        if not needed:
            return Step.of("stop", bound=job.bound)._replace(left=(0, 0))
        if n is None:
            drawn = len(record.share_sample)
            most = max(drawn, self._least(job, waiting) - drawn)
            n = max(min(round(STEP_SHARE * needed), most), LEAST_STEP, owed)
        step = self.draw(record, n, owed if needed == owed and record.skipped else None)
        fewest, most = (min(max(round(x * needed), 1), waiting) for x in FORECAST)
        return step._replace(bound=job.bound, left=(fewest, most))

    def draw(self, record: Record, n: int, reach: int | None = None) -> Step:
        """The next rows, of the first ``reach`` that are waiting. They take no model."""
        waiting = record.order[~record.mask(record.read)[record.order]]
        rows = record.skipped_last(waiting[: reach or n + len(record.skipped)])[:n].tolist()
        return Step.of("count", ((row, Ask("random", margin=self.margin)) for row in rows))

    def _needed(self, job: Job, unread: int) -> int:
        """More labels, by the law that the variance is that of 1 / drawn - 1 / rows."""
        allowed = self.margin * len(job.record)
        if unread <= allowed and not job.record.bulk:
            return 0
        # Labels that the user picked may look representative and not be.
        drawn = job.tally.drawn if job.is_audit_counted else len(job.record.share_sample)
        least = max(self._least(job, unread), MIN_HELD_OUT)
        if drawn < least:
            return min(max(least, self._first_guess(job)) - drawn, unread)
        if (width := widest(job)) <= allowed and (width := widest(job.up_to_date)) <= allowed:
            return 0
        rows = drawn + unread
        variance = (1 / drawn - 1 / rows) * (allowed / width) ** 2
        return min(max(math.ceil(1 / (variance + 1 / rows)) - drawn, 1), unread)

    def _first_guess(self, job: Job) -> int:
        """Before the labels can tell: for two even classes, and a model that spares half."""
        plain = (norm.ppf((1 + COVERAGE) / 2) / self.margin) ** 2 / 4
        return round(1 / (2 / plain + 1 / len(job.record)))

    def _least(self, job: Job, unread: int) -> int:
        """With fewer random labels, a class that none of them has may be above the margin."""
        rows = unread + len(job.record.share_sample)
        return sample_size(rows, math.floor(self.margin * len(job.record)) + 1)


def widest(job: Job) -> int:
    """The furthest that the end of any class's interval is from its count."""
    counts = job.counts().to_numpy()
    return int(np.abs(counts - counts[:, :1]).max(initial=0))
