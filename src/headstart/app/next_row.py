"""The row to show next. It never waits for a fit."""

from collections.abc import Sequence

from headstart.app.open_job import Asked, OpenJob
from headstart.estimators.suggestions import RANDOM_SHARE
from headstart.labeling.annotation import Ask
from headstart.labeling.goals import Margin, Recall, Step

AHEAD_ASK = Ask("uncertain", "aside")
# Why a row that no step has asked for was shown, by what the page calls it.
_ASKS = {
    "audit": Ask("random"),
    "ahead": AHEAD_ASK,
    "skipped": Ask("review"),
    "opened": Ask("review"),
}


def ask_for(job: OpenJob, position: int, why: str) -> Ask:
    own = job.asks.get(position)
    if own and why in (own.why, "opened") and position not in job.standing.skipped_audit:
        return own
    known = job.standing.asks.get(position) or job.standing.skipped_audit.get(position)
    return known or _ASKS.get(why, Ask(why))


def toward_accuracy(job: OpenJob, n: int) -> list[Asked]:
    """The step's rows. While the next round's model is fitted, the last round's queue goes on.

    Those rows are labeled aside, and cost nothing once the model comes to them. A skipped row of
    the audit makes the job longer, so it is shown once more when its draw is over.
    """
    record, audit, step = job.record, job.standing.audit, job.standing.step
    if step:
        whys = ("audit" if ask.role == "audit" else ask.why for ask in step.asks[:n])
        reach = step.asks[0].reach if step.action == "audit" else len(record) + 1
        again = [
            Asked(row, "audit")
            for row, ask in job.standing.skipped_audit.items()
            if ask.reach < reach and row not in job.put_off and step.action != "stop"
        ]
        return [*again, *map(Asked, step.rows[:n].tolist(), whys)][:n]
    if audit and not audit.ranking.exploring:
        queue = audit.ranking.queue
        free = audit.unread & ~record.mask(record.skipped) & ~job.standing.hidden
        return [Asked(row, "ahead") for row in queue[free[queue]][:n].tolist()]
    if job.learner.preparing and job.learner.plan:
        return upcoming(job.learner.plan.step, job, n, job.announced)
    is_starting = job.learner.predictions is None and not record.terms
    return upcoming(None, job, n) if is_starting or job.learner.error else []


def toward(job: OpenJob, goal: Recall | Margin, n: int) -> list[Asked]:
    """The rows of the goal's latest step in their order, which its guarantee relies on."""
    if (advice := job.advice(goal)) is None:
        is_starting = job.learner.predictions is None or job.learner.error
        return upcoming(None, job, n) if is_starting else []
    record, asks = job.record, advice.step.by_row
    rows = [row for row in asks if row not in record.read]
    turns = {row: i for i, row in enumerate(record.skipped, 1)}
    rows = sorted(rows, key=lambda row: turns.get(row, 0))[:n]
    if rows and rows[0] in turns and job.learner.is_behind:
        return []  # the next plan may have rows that were not skipped
    job.asks |= {row: asks[row] for row in rows[:1]}
    return [Asked(row, asks[row].why) for row in rows]


def upcoming(
    step: Step | None, job: OpenJob, n: int, announced: Sequence[Asked] = ()
) -> list[Asked]:
    """The next row of a plan that may be some labels behind, and then those likely to follow it.

    A plan is made anew after each label, so the random rows at its end would never have their
    turn. They are drawn here, as often as the plan has them, and whenever it has run out. The
    first row that was `announced` and is still free keeps its turn, so that its reason is ready.
    """
    if step is not None and step.action == "stop":
        return []
    record, random_order = job.record, job.file.random_order
    free = ~record.mask([*record.labels, *record.skipped])
    drawn = [Asked(row, "random") for row in random_order[free[random_order]][:n].tolist()]
    if not drawn:  # the longest ago first, so that skipping one again moves on
        return [Asked(row, "skipped") for row in record.skipped if row not in record.labels][:n]
    if step is None:
        return drawn
    free &= ~job.standing.hidden  # to be picked for a class would give the guess away
    kept = [
        x for x in announced if x.why in step.reasons and x.why != "random" and free[x.position]
    ]
    whys = dict(kept[:1])
    for row, why in zip(step.rows.tolist(), step.reasons, strict=True):
        if why != "random" and free[row]:
            whys.setdefault(row, why)
    picked = [Asked(*pair) for pair in whys.items()][:n]
    between = list(record.read.values())[1 - round(1 / RANDOM_SHARE) :]
    if "random" in step.reasons and all(x.ask.why != "random" for x in between):
        return [drawn[0], *picked]
    return [*picked, drawn[0]]
