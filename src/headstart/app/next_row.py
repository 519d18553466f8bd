"""The row to show next, from a plan that may be some labels behind. It never waits for a fit."""

from collections.abc import Sequence

import numpy as np

from headstart.app.job import Asked, Job
from headstart.app.label_log import LabelLog
from headstart.estimators.suggestions import RANDOM_SHARE
from headstart.labeling.steps import Step


def upcoming(step: Step | None, job: Job, n: int, announced: Sequence[Asked] = ()) -> list[Asked]:
    """The next row, and then those that are likely to follow it. Empty once the step is done.

    A plan is made anew after each label, so the random rows at its end would never have their
    turn. They are drawn here, as often as the plan has them, and whenever it has run out. The
    first row that was `announced` and is still free keeps its turn, so that its reason is ready.
    """
    if step is not None and step.action == "stop":
        return []
    log, random_order = job.log, job.file.random_order
    free = ~log.labeled
    free[list(log.skipped)] = False
    if step is not None and step.action in ("audit", "review"):
        rows = step.rows[free[step.rows]][:n].tolist()
        rows = rows or _skipped(log, np.isin(list(log.skipped), step.rows), n)
        return [Asked(row, step.action) for row in rows]
    drawn = [Asked(row, "random") for row in random_order[free[random_order]][:n].tolist()]
    if not drawn:
        return [Asked(row, "skipped") for row in _skipped(log, True, n)]
    if step is None:
        return drawn
    free &= ~job.in_audit  # to be picked for a class would give the guess away
    kept = [
        x for x in announced if x.why in step.reasons and x.why != "random" and free[x.position]
    ]
    whys = dict(kept[:1])
    for row, why in zip(step.rows.tolist(), step.reasons, strict=True):
        if why != "random" and free[row]:
            whys.setdefault(row, why)
    picked = [Asked(*pair) for pair in whys.items()][:n]
    between = list(log.recent)[1 - round(1 / RANDOM_SHARE) :]
    if "random" in step.reasons and "random" not in between:
        return [drawn[0], *picked]
    return [*picked, drawn[0]]


def _skipped(log: LabelLog, among: np.ndarray | bool, n: int) -> list[int]:
    """The longest ago first, so that skipping one again moves on."""
    rows = np.array(list(log.skipped), dtype=np.int64)
    return rows[np.broadcast_to(among, rows.shape)][:n].tolist()
