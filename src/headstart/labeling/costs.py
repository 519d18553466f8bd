"""About how many more labels an accuracy would take."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from headstart.evaluation.audit_cost import cheapest_audit, mistake_chances
from headstart.evaluation.promise import allowed_mistakes, looks, risks
from headstart.labeling.audit import LONGEST, Audit, planned_size
from headstart.labeling.counts import calibrated
from headstart.labeling.record import LEAST_ROUND
from headstart.labeling.suggesting import lessons_owed

if TYPE_CHECKING:
    from headstart.labeling.job import Job

# The accuracies whose cost is shown before one is chosen.
ACCURACIES = (0.9, 0.95, 0.99)
# The lessons that are tried first, as shares of those so far.
MORE_LESSONS = (0.25, 0.5, 1, 2, 4, 8)
# The chance of a mistake is taken to fall as this power of the number of lessons.
LEARNING_EXPONENT = 0.25


def costs(job: "Job", accuracies: Sequence[float]) -> pd.DataFrame:
    """By accuracy, the rows to label from here: without teaching, with it, and by the steps."""
    lines = []
    for accuracy in accuracies:
        if job.record.terms:
            owed, plans = 0, [(0, *rows_left(job.audit, accuracy))]
        else:
            lessons = max(len(job.record.labels), LEAST_ROUND)
            owed = min(lessons_owed(job.state), len(job.record) - len(job.record.read))
            more = sorted({0, owed, *(round(share * lessons) for share in MORE_LESSONS)})
            plans = [(taught, *_after_teaching(job, accuracy, taught)) for taught in more]
        (_, audit, review), best = plans[0], min(plans, key=sum)
        # Where most of a table is labeled already, it may be done before the lessons are.
        expected = min(sum(x) for x in plans if x[0] >= owed or not x[1])
        lines.append((audit, review, audit + review, best[0], sum(best), expected))
    columns = ["audit", "review", "total", "teach", "total_with_teaching", "expected"]
    return pd.DataFrame(lines, pd.Index(accuracies, name="accuracy"), columns)


def rows_left(audit: Audit, accuracy: float) -> tuple[int, int]:
    """Once the audit has begun: those that it is still to draw, and the others."""
    review, option = audit.likely_review(accuracy), audit.lengthening(accuracy)
    if option is None or option[0].total >= review:
        return 0, review
    return option[0].audit, option[0].review


def _after_teaching(job: "Job", accuracy: float, taught: int) -> tuple[int, int]:
    """The rows that are taught are the least sure, which a review would have taken too."""
    state, lessons = job.state, max(len(job.record.read), 1)
    allowed = allowed_mistakes(accuracy, len(job.record))
    untaught = len(job.record) - len(job.record.read)
    if (rows := untaught - taught) <= allowed:
        return 0, 0
    found = calibrated(state, state.probabilities)
    found = state.chances(found, state.decide(found))
    if (unread := ~np.isin(job.held[state.positions], list(job.record.read))).any():
        labels = pd.Categorical(state.values[unread])
        found[state.positions[unread]] = state.chances(state.held_out[unread], labels)
    # Of a long file, the rows in memory stand for the others.
    found = np.sort(np.delete(found, state.positions[~unread]))[::-1]
    each = np.diff(np.arange(len(found) + 1) * untaught // len(found))
    confidence = np.repeat(found.astype(np.float32), each)[:rows]
    learned = (lessons / (lessons + taught)) ** LEARNING_EXPONENT
    chances, (_, risk) = learned * mistake_chances(confidence, found[:0], 0), risks(accuracy, 0)[0]
    planned = planned_size(len(job.record), rows, allowed, risk)
    boundary = looks(rows, allowed, planned, risk, LONGEST * planned)
    cost = cheapest_audit(chances, np.ones(rows, dtype=bool), found[:0], boundary, 0, rows)
    if cost is None or cost.total >= rows - allowed:
        return 0, rows - allowed
    return cost.audit, cost.review
