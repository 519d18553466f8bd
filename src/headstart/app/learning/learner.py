"""Drives a session: takes her labels as they come, and says what follows from them."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from headstart.app.learning.assessment import assess
from headstart.app.learning.messages import Plan, Predictions, Question, Reply, Stage, Update
from headstart.app.learning.rounds import progress_with, toward_promise
from headstart.app.workers import Activity, Channel
from headstart.labeling import insight
from headstart.labeling.audit import Audit
from headstart.labeling.session import Session
from headstart.labeling.steps import Step
from headstart.workflows.summary import estimate_of, reading_notices

# Rows in a plan: enough for a quick hand while a dear member is fitted again.
QUEUE_ROWS = 25
# A session asks for skipped rows again, so it is asked for up to so many more.
MOST_SKIPPED = 1000
# While labels come without a pause, the findings are brought up to date only so often.
ASSESS_SECONDS = 5
# Of the reasons that were asked for meanwhile, only the row on the screen and the next matter.
EXPLANATIONS_AT_ONCE = 2
# So many words are marked at most, each with at least this share of the largest effect.
MARKED_WORDS, MARKED_SHARE = 4, 0.35


class Learner:
    """`stage` and `audit` are where she was when the page was last open."""

    def __init__(self, session: Session, stage: Stage | None, audit: Audit | None) -> None:
        self.session, self._stage, self._audit = session, stage, audit
        self._update = Update(0, {}, frozenset(), None, None)
        self._accepted = np.zeros(0, dtype=np.int64)

    def update(self, updates: list[Update]) -> None:
        labels = {row: pair for update in updates for row, pair in update.labels.items()}
        if labels:
            values, reasons = zip(*labels.values(), strict=True)
            self.session.label(np.array(list(labels)), values, reason=reasons)
        self._update = updates[-1]

    def plan(self) -> Plan:
        session, update = self.session, self._update
        n = QUEUE_ROWS + min(len(update.skipped), MOST_SKIPPED)
        if update.accuracy is None:
            rows = session.explain_suggestions(n)
            plan = Plan(update.serial, Step.of("teach" if rows else "stop", rows))
        else:
            plan = toward_promise(session, update, self._stage, self._audit, n)
        self._stage, self._audit = plan.stage, plan.audit or self._audit
        self._accepted = plan.accepted
        if update.find is None or update.find not in session.classes.tolist():
            return plan
        search, unfound = insight.finding_step(session, update.find, n, 1), None
        if insight.can_count(session):
            unfound = session.counts(unlabeled=True).loc[update.find].tolist()
        return replace(plan, find=update.find, search=search, unfound=unfound)

    def predictions(self) -> Predictions:
        session, progress = self.session, insight.progress(self.session)
        values, confidence = None, np.full(progress.labels.n_rows, np.nan, dtype=np.float32)
        if insight.has_model(session) and session.task == "regression":
            values = pd.Series(session.predict())
        elif insight.has_model(session):
            classes, confidence = (np.array(answers) for answers in progress.answers())
            if self._audit is not None:
                ranks = np.isin(self._audit.positions, self._accepted)
                rows = self._audit.positions[ranks]
                classes[rows] = self._audit.predictions[ranks]
                confidence[rows] = self._audit.confidence[ranks]
            values = pd.Series(classes, dtype="category")
        estimate, count = estimate_of(session.evaluation), len(progress.labels.values)
        return Predictions(self._update.serial, count, values, confidence, estimate)

    def answer(self, question: Question) -> Any:
        if question.kind != "distances" and not insight.has_model(self.session):
            return None
        return getattr(self, question.kind)(*question.arguments)

    def explanation(self, row: int, label: str | None) -> dict[str, Any] | None:
        """Of the guess that she sees, which may be an earlier model's."""
        [found] = insight.explanations(self.session, [row], [label])
        if label is not None and found.prediction != label:
            return None
        effects = {word: abs(x) if label is None else x for word, x in found.words.items()}
        least = MARKED_SHARE * max([0, *effects.values()])
        words = [word for word, effect in effects.items() if effect > least]
        # The second choice gets no figure, which would not add up with a later model's confidence.
        reason = (found if label is None else replace(found, confidence=0.0)).reason()
        return {"reason": reason, "words": words[:MARKED_WORDS]}

    def distances(self, row: int) -> np.ndarray:
        return insight.similar_rows(self.session, row)

    def costs(self, accuracies: tuple[float, ...], serial: int) -> list[dict[str, float]]:
        """`serial` only keeps the question apart from the same one about earlier labels."""
        progress = progress_with(self.session, self._audit)
        return progress.costs(accuracies).reset_index().to_dict("records")

    def curve(self) -> list[insight.CurvePoint]:
        return insight.learning_curve(self.session)


def learn(
    channel: Channel,
    X: pd.DataFrame,
    options: dict[str, Any],
    stage: Stage | None,
    audit: Audit | None,
) -> None:
    """Runs until it is stopped. Labels that came during a fit are all learned in the next one."""
    channel.send(Activity("Reading the columns"))
    learner = Learner(Session(X, **options), stage, audit)
    for notice in reading_notices(insight.encoder(learner.session)):
        channel.send(notice)
    serial, assessed, due = 0, 0, 0.0
    while True:
        messages = [channel.receive()]
        while channel.has_messages:
            messages.append(channel.receive())
        questions = [message for message in messages if isinstance(message, Question)]
        # Reasons go first: she is waiting for them, and they are of guesses from before the labels.
        reasons = [question for question in questions if question.kind == "explanation"]
        for i, question in enumerate(reasons):
            stale = i < len(reasons) - EXPLANATIONS_AT_ONCE
            channel.send(Reply(question, None if stale else learner.answer(question)))
        if updates := [message for message in messages if isinstance(message, Update)]:
            learner.update(updates)
            serial = updates[-1].serial
            channel.send(learner.plan())
            channel.send(learner.predictions())
        for question in (question for question in questions if question not in reasons):
            channel.send(Reply(question, learner.answer(question)))
        if assessed < serial and (not channel.has_messages or time.monotonic() > due):
            channel.send(assess(learner.session, serial))
            assessed, due = serial, time.monotonic() + ASSESS_SECONDS
