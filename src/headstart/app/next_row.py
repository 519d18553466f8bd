"""The row to show next. It never waits for a fit."""

import time
from collections.abc import Sequence

from headstart.app.learning.messages import OtherGoal
from headstart.app.open_job import Asked, OpenJob
from headstart.app.team import HOST, Team
from headstart.estimators.suggestions import RANDOM_SHARE
from headstart.labeling.annotation import Ask
from headstart.labeling.goals import Cleaning, Margin, Step

# A step begins with no more second looks than this, as a rule.
MOST_LOOKS = 40
# How long a row that was shown is kept from the others, and from one who has no other row.
HELD_SECONDS = 300, 20
AHEAD_ASK = Ask("uncertain", "aside")
# Why a row that no step has asked for was shown, by what the page calls it.
_ASKS = {
    "audit": Ask("random"),
    "ahead": AHEAD_ASK,
    "skipped": Ask("review"),
    "opened": Ask("review"),
}


def ask_for(job: OpenJob, position: int, why: str, person: str = HOST) -> Ask:
    own = job.asks.get((person, position))
    if own and why in (own.why, "opened") and position not in job.standing.skipped_audit:
        return own
    known = job.standing.asks.get(position) or job.standing.skipped_audit.get(position)
    return known or _ASKS.get(why, Ask(why))


def next_rows(job: OpenJob, team: Team, person: str, n: int, *, finding: bool) -> list[Asked]:
    """For one person, without the rows that the others have before them."""
    for seconds in HELD_SECONDS:
        since = time.monotonic() - seconds
        others = (name for name, at in job.shown_at.items() if name != person and at > since)
        taken = {x.position for name in others for x in job.announced.get(name, [])[:1]}
        if (rows := _free_rows(job, team, person, n, taken, finding=finding)) or not taken:
            break
    return rows


def _free_rows(
    job: OpenJob, team: Team, person: str, n: int, taken: set[int], *, finding: bool
) -> list[Asked]:
    if team.names and not job.settings.numeric and not (job.settings.clean and person == HOST):
        for row, ask in job.standing.slips.overlap(person):
            if row not in taken:
                job.asks[person, row] = ask
                return [Asked(row, ask.why)]
    goal = job.search if finding else job.goal if person == HOST else job.labeling_goal
    if goal:
        return _toward(job, goal, person, taken)[:n]
    if job.accuracy:
        return _toward_accuracy(job, person, taken, n, in_team=bool(team.names))
    step = job.learner.plan.step if job.learner.plan else None
    if step is None and job.learner.predictions and job.learner.is_behind:
        return []  # the goal has just been dropped, and the first plan is moments away
    if step and step.action == "stop" and job.learner.error:
        step = None
    return _upcoming(step, job, n, taken, job.announced.get(person, ()))


def _toward_accuracy(
    job: OpenJob, person: str, taken: set[int], n: int, *, in_team: bool
) -> list[Asked]:
    """The step's rows. While the next round's model is fitted, the last round's queue goes on.

    Those rows are labeled aside, and cost nothing once the model comes to them. A skipped row of
    the audit makes the job longer, so it is shown once more when its draw is over.
    """
    record, audit, step = job.record, job.standing.audit, job.standing.step
    if step:
        is_drawing = step.action == "audit" and step.asks[-1].role == "audit"
        reach = step.asks[-1].reach if is_drawing else len(record) + 1
        again = [
            Asked(row, "audit")
            for row, ask in job.standing.skipped_audit.items()
            if ask.reach < reach and row not in job.put_off and step.action != "stop"
        ]
        asks = list(job.standing.asks.items())[: n + 2 * len(taken) + MOST_LOOKS]
        if in_team:  # a further reading is better given by someone else
            asks.sort(key=lambda x: x[0] in record.read and record.read[x[0]].by == person)
        own = (Asked(row, "audit" if ask.role == "audit" else ask.why) for row, ask in asks)
        rows = [x for x in (*again, *own) if x.position not in taken][:n]
        if rows or step.action != "teach":
            return rows
    if audit and not (audit.ranking.exploring and step is None):
        queue = audit.ranking.queue
        free = audit.unread & ~record.mask([*record.skipped, *taken]) & ~job.standing.hidden
        return [Asked(row, "ahead") for row in queue[free[queue]][:n].tolist()]
    if job.learner.preparing and job.learner.plan:
        return _upcoming(job.learner.plan.step, job, n, taken, job.announced.get(person, ()))
    is_starting = job.learner.predictions is None and not record.terms
    return _upcoming(None, job, n, taken) if is_starting or job.learner.error else []


def _toward(job: OpenJob, goal: OtherGoal, person: str, taken: set[int]) -> list[Asked]:
    """The rows of the goal's latest step in their order, which its guarantee relies on."""
    record, is_cleaning = job.record, isinstance(goal, Cleaning)
    if advice := job.advice(goal):
        step = advice.step
    elif is_cleaning or not (job.learner.predictions is None or job.learner.error):
        return []
    elif isinstance(goal, Margin):
        step = goal.draw(record, len(taken) + 1)
    else:
        return _upcoming(None, job, 1, taken)
    asks, done = step.by_row, record.checked if is_cleaning else record.read
    rows = [row for row in asks if row not in done and row not in taken]
    turns = {row: i for i, row in enumerate([*record.skipped, *job.put_off], 1)}
    rows.sort(key=lambda row: turns.get(row, 0))
    if advice and rows and rows[0] in turns and job.learner.is_behind:
        return []  # the next plan may have rows that were not skipped
    job.asks |= {(person, row): asks[row] for row in rows[:1]}
    return [Asked(row, asks[row].why) for row in rows]


def _upcoming(
    step: Step | None, job: OpenJob, n: int, taken: set[int], announced: Sequence[Asked] = ()
) -> list[Asked]:
    """The next row of a plan that may be some labels behind, and then those likely to follow it.

    A plan is made anew after each label, so the random rows at its end would never have their
    turn. They are drawn here, as often as the plan has them, and whenever it has run out. The
    first row that was `announced` and is still free keeps its turn, so that its reason is ready.
    """
    if step is not None and step.action == "stop":
        return []
    record, random_order = job.record, job.file.random_order
    free = ~record.mask([*record.labels, *record.skipped, *taken])
    drawn = [Asked(row, "random") for row in random_order[free[random_order]][:n].tolist()]
    if not drawn:  # the longest ago first, so that skipping one again moves on
        rows = [row for row in record.skipped if row not in record.labels and row not in taken]
        return [Asked(row, "skipped") for row in rows[:n]]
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
