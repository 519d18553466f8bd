"""Holds the job's models: takes the labels as they come, and says what follows from them."""

import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headstart.app.learning.asking import Asking
from headstart.app.learning.assessment import assess
from headstart.app.learning.backlog import Backlog
from headstart.app.learning.groups import find_groups
from headstart.app.learning.messages import (
    Advice,
    Assessment,
    Instalment,
    OtherGoal,
    Plan,
    Predictions,
    Question,
    Ranked,
    ReadingOver,
    Reassess,
    Reply,
    Update,
)
from headstart.app.workers import Activity, Channel
from headstart.labeling import insight
from headstart.labeling.costs import costs
from headstart.labeling.explanation import explain_rows
from headstart.labeling.goals import BetterModel, Margin, Recall
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.consultation import Consultation
from headstart.labeling.language_model.sending import Sent
from headstart.labeling.record import Record
from headstart.workflows.advice import margin_lines, search_lines
from headstart.workflows.label_quality import cleaning_lines
from headstart.workflows.opening import JobPlan
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.database import Store
from headstart.workflows.store.rankings import StoredRankings
from headstart.workflows.summary import estimate_of, reading_notices

# Rows in a plan: enough for a quick hand while a dear member is fitted again.
QUEUE_ROWS = 25
# A job asks for skipped rows again, so it is asked for up to so many more.
MOST_SKIPPED = 1000
# While labels come without a pause, the findings are brought up to date only so often.
ASSESS_SECONDS = 5
# Of the reasons that were asked for meanwhile, only the row on the screen and the next matter.
EXPLANATIONS_AT_ONCE = 2
# So many words are marked at most, each with at least this share of the largest effect.
MARKED_WORDS, MARKED_SHARE = 4, 0.35


class Learner:
    def __init__(self, backlog: Backlog, asking: Asking, record: Record) -> None:
        self.backlog, self._asking, self.job = backlog, asking, backlog.first_job(record)
        self._update = Update(0, [], record.codebook, None)
        self._ranked: Ranked | None = None
        self._planned: list[int] = []

    def update(self, updates: list[Update]) -> None:
        record = self.job.record.adding(x for update in updates for x in update.annotations)
        self.job = self.job.with_record(replace(record, codebook=updates[-1].codebook))
        self._update = updates[-1]

    def instalment(self) -> Instalment | None:
        """The labeled rows and those about to be shown come first."""
        record = self.job.record
        urgent = [*record.labels, *self._planned, *record.order[:QUEUE_ROWS].tolist()]
        return self.backlog.next_instalment(self.job, urgent)

    def take_in_vectors(self) -> None:
        self.job = self.backlog.job(self.job.record)

    def take_in_answers(self, outcomes: list[Sent]) -> None:
        for sent in outcomes:
            self._asking.take(sent)
        self.job = self._asking.advance(self.job)

    @property
    def is_provisional(self) -> bool:
        return self.backlog.is_open or self._asking.is_open

    def ranked(self) -> Ranked | None:
        """Once a round. The server works out the way to an accuracy from it."""
        if self._update.key is None or self.is_provisional:
            return None
        ranked = Ranked(self._update.key, self.job.ranking(self.job.record.round))
        if ranked == self._ranked:
            return None
        self._ranked = ranked
        return ranked

    def plan(self) -> Plan:
        job, update = self.job, self._update
        n = QUEUE_ROWS + min(len(job.record.skipped), MOST_SKIPPED)
        goals = {goal: advice for goal in update.goals if (advice := self._advice(goal))}
        step = None if update.key and not self.is_provisional else BetterModel().step(job, n)
        steps = [*(x.step for x in goals.values()), *([step] if step else [])]
        self._planned = [row for x in steps for row in x.rows.tolist()]
        return Plan(update.serial, step, goals)

    def _advice(self, goal: OtherGoal) -> Advice | None:
        job = self.job
        if isinstance(goal, Recall):
            if goal.name not in job.state.classes.tolist():
                return None
            step = goal.step(job, QUEUE_ROWS)
            return Advice(step, search_lines(goal.search(job), goal.name, step))
        if (step := goal.step(job, QUEUE_ROWS)).action == "stop" and isinstance(goal, Margin):
            # The saved file is to say the same, and its model has every label.
            self.job = job = job.up_to_date
            step = goal.step(job, QUEUE_ROWS)
        if isinstance(goal, Margin):
            return Advice(step, margin_lines(job, goal.margin, step))
        suggested = job.doubts.table["suggested"].reindex(step.rows).dropna() if job.doubts else {}
        return Advice(step, cleaning_lines(job, step), dict(suggested))

    def predictions(self) -> Predictions:
        job, values, rows = self.job, None, np.arange(len(self.job.record))
        confidence = np.full(len(rows), np.nan, dtype=np.float32)
        if job.state.task is not None:
            found, confidence = job.answers(rows)
            # A row whose label is taken back must not get that label as its guess.
            values = pd.Series(found).mask(job.record.mask(job.record.labels))
            if not job.state.numeric:
                ids = {x: job.record.codebook.id_of(x) for x in values.dropna().unique()}
                values = values.map(ids).astype("category")
        estimate, count = estimate_of(job.state.evaluation), len(job.record.labels)
        given = None
        if job.setup.has_others_guesses:
            given = pd.Series(job.guesses(), job.held, dtype="category").sort_index()
            given = given.cat.rename_categories(job.record.codebook.id_of)
        return Predictions(self._update.serial, count, values, confidence, estimate, given)

    def assessment(self, *, exact: bool = False) -> Assessment:
        job = (
            replace(self.job, previous=self.job.latest_scorer(), exact=True) if exact else self.job
        )
        return assess(job, self._update.serial, self._update.goal)

    def answer(self, question: Question) -> Any:
        if question.kind not in ("distances", "groups") and self.job.state.task is None:
            return None
        return getattr(self, question.kind)(*question.arguments)

    def explanation(self, row: int, label: str | None) -> dict[str, Any] | None:
        """Of the guess that is shown, which may be an earlier model's."""
        [found] = explain_rows(self.job.state, self.job.in_memory([row]).tolist(), [label])
        if label is not None and found.prediction != label:
            return None
        effects = {word: abs(x) if label is None else x for word, x in found.words.items()}
        least = MARKED_SHARE * max([0, *effects.values()])
        words = [word for word, effect in effects.items() if effect > least]
        # The second choice gets no figure, which would not add up with a later model's confidence.
        reason = (found if label is None else replace(found, confidence=0.0)).reason()
        return {"reason": reason, "words": words[:MARKED_WORDS]}

    def distances(self, row: int) -> np.ndarray:
        positions = self.job.in_memory(np.arange(len(self.job.record)))
        return insight.similar_rows(self.job.state, positions[row])[positions]

    def costs(self, accuracies: tuple[float, ...], serial: int) -> list[dict[str, float]]:
        """`serial` only keeps the question apart from the same one about earlier labels."""
        return costs(self.job, accuracies).reset_index().to_dict("records")

    def groups(self, *arguments: Any) -> Any:
        return find_groups(self.job, *arguments)

    def curve(self) -> list[insight.CurvePoint]:
        return insight.learning_curve(self.job.state)


def learn(
    channel: Channel,
    plan: JobPlan,
    record: Record,
    llm: LanguageModel | None,
    store: Path,
    target: str,
    ids: np.ndarray,
) -> None:
    """Runs until it is stopped."""
    channel.send(Activity("Reading the columns"))
    with closing(Store(store)) as opened:
        backlog = Backlog(partial(plan.job, target), StoredRankings(opened, target, ids))
        answers = StoredAnswers(opened, target, ids, llm.name if llm else None)
        learner = Learner(backlog, Asking(Consultation(llm, answers), channel.send), record)
        for notice in reading_notices(learner.job.setup.table.encoder):
            channel.send(notice)
        _follow(channel, learner)


def _follow(channel: Channel, learner: Learner) -> None:
    """Labels that came during a fit are all learned in the next one."""
    serial, assessed, due, outcomes = 0, 0, 0.0, list[Sent]()
    while True:
        messages = [channel.receive()]
        while channel.has_messages:
            messages.append(channel.receive())
        questions = [message for message in messages if isinstance(message, Question)]
        # Reasons go first: they are waited for, and are of guesses from before the labels.
        reasons = [question for question in questions if question.kind == "explanation"]
        for i, question in enumerate(reasons):
            stale = i < len(reasons) - EXPLANATIONS_AT_ONCE
            channel.send(Reply(question, None if stale else learner.answer(question)))
        if updates := [message for message in messages if isinstance(message, Update)]:
            learner.update(updates)
            serial = updates[-1].serial
        if learner.backlog.is_open:
            _follow_reader(channel, learner, messages)
        outcomes += [message for message in messages if isinstance(message, Sent)]
        if updates:
            learner.take_in_answers(outcomes)
            outcomes.clear()
            if ranked := learner.ranked():
                channel.send(ranked)
            channel.send(learner.plan())
            channel.send(learner.predictions())
            if learner.backlog.is_untouched:
                channel.send(learner.instalment())
        for question in (question for question in questions if question not in reasons):
            channel.send(Reply(question, learner.answer(question)))
        if any(isinstance(message, Reassess) for message in messages):
            channel.send(learner.assessment(exact=True))
            assessed = serial
        if assessed < serial and (not channel.has_messages or time.monotonic() > due):
            channel.send(learner.assessment())
            assessed, due = serial, time.monotonic() + ASSESS_SECONDS


def _follow_reader(channel: Channel, learner: Learner, messages: list[Any]) -> None:
    """The reader gets its next instalment before the last one is taken in, and so never rests."""
    kinds = set(map(type, messages))
    # An audit that has begun, here or in a run of `label`, needs the final model.
    must_wait = ReadingOver in kinds or learner.job.record.terms is not None
    if must_wait or Instalment in kinds:
        instalment = None if must_wait else learner.instalment()
        if instalment is None:
            learner.backlog.close()
        channel.send(instalment or ReadingOver())
        learner.take_in_vectors()
