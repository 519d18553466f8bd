"""Which rows a language model is asked about: varied ones first, then those still in doubt.

The local model learns from each instalment of answers. The user comes last: the audit waits for the
language model, which is asked nothing once the audit has a label. So no held-out label can reach a
prompt, and the audit's outcomes have no say in the guesses.
"""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from headstart.errors import InputError
from headstart.estimators.suggestions import class_margins, least_sure_rows, typical_rows
from headstart.labeling.counts import own_confidence
from headstart.labeling.guesses import GivenGuesses
from headstart.labeling.job import Job
from headstart.labeling.language_model.answers import Answers, still_valid, with_answers
from headstart.labeling.language_model.client import Answer, LanguageModel
from headstart.labeling.language_model.prompt import Prompt, row_texts, sent_columns
from headstart.labeling.language_model.sending import Instalment, Sent, send
from headstart.labeling.record import Record
from headstart.labeling.state import LabelState

# Without a limit it is asked about this share of the rows, within these bounds, and half at most.
USUAL_SHARE, USUAL_BOUNDS = 0.25, (100, 2000)
# Shares of the limit: for varied rows, and for each later instalment, which has at least so many.
VARIED_SHARE, INSTALMENT_SHARE, LEAST_INSTALMENT = 1 / 2, 1 / 6, 20
# Without named classes it waits until no more than this share of rows is likely to be of a new one.
UNSEEN_SHARE = 1 / 6

ASKING = "Asking the language model"
WAITING = (
    "The language model is asked once it is clear what the classes are. Name them, or label more "
    "rows."
)
SPENT = (
    "{:,} of the language model's {:,} answers named no class, and its limit is spent. Raise the "
    "limit to ask about other rows."
)
TOO_LATE = "The audit has begun, so the language model is not asked any more."


class Consultation:
    """Without a ``model`` it asks nothing, and only passes on the answers that were kept.

    ``trouble`` says why the last instalment broke off, or why none can begin.
    """

    def __init__(self, model: LanguageModel | None, answers: Answers) -> None:
        self.model, self._answers, self.trouble = model, answers, ""
        self._taken: Mapping[int, Answer] = {}
        self._guesses: GivenGuesses | None = None
        self._failed: set[int] = set()
        self._kept = self._breaks = self._turns_to_wait = 0

    def announcement(self, job: Job) -> str:
        if self.model is None:
            return ""
        columns = job.setup.table.encoder.columns
        names = [columns[i].name for i in sent_columns(job.setup)]
        return announcement(self.model, job.record, names, len(self._recall(job)))

    def is_due(self) -> bool:
        """For a caller that asks at every turn. A server that keeps failing is tried ever less."""
        self._turns_to_wait -= 1
        return self._turns_to_wait < 0

    def finish(self, job: Job) -> Job:
        """Asks all that is left to ask, and gives the job with the answers."""
        job, self.trouble = self.informed(job), ""
        while not self.trouble and (instalment := self.next_instalment(job)):
            title = f"{ASKING} ({instalment.done:,} of {instalment.total:,} rows done)"
            steps = iter(job.setup.table.runtime.progress(len(instalment.rows), title))
            next(steps)
            self.take(send(instalment, self._answers.keep, partial(_advance, steps)))
            list(steps)
            job = self.informed(job)
            self._breaks = self._breaks + 1 if self.trouble else 0
            self._turns_to_wait = 2**self._breaks - 2
        return job

    def informed(self, job: Job, *, latest: bool = True) -> Job:
        """The job with the ``latest`` answers, or else with those of the last call."""
        answers = self._recall(job) if latest else self._taken
        if answers and (answers != self._taken or job.setup.guesses is not self._guesses):
            job = with_answers(job, answers, are_groups=self._answers.are_groups)
        self._taken, self._guesses = answers, job.setup.guesses
        return job

    def next_instalment(self, job: Job) -> Instalment | None:
        """For a job that has just been informed.

        Rows are picked as if none had a label, so that the labeled ones show how good all the
        answers are.
        """
        if self.model is None:
            return None
        answers, self.trouble = self._taken, ""
        limit = request_limit(self.model, len(job.record))
        if len(answers) >= limit:
            unusable = sum(answer.label is None for answer in answers.values())
            if limit and unusable > len(answers) / 2:
                self.trouble = SPENT.format(unusable, len(answers))
            return None
        if job.record.terms or not _knows_classes(job.unscreened):
            self.trouble = TOO_LATE if job.record.terms else WAITING
            return None
        state, table = job.state, job.setup.table
        prompt, asked = Prompt.of(state), job.in_memory([*answers, *self._failed])
        taken = np.isin(table.hashes, table.hashes[np.r_[asked[asked >= 0], prompt.examples]])
        taken |= pd.Index(table.hashes).duplicated()
        varied = math.ceil(VARIED_SHARE * limit) - len(answers)
        size = max(varied if varied > 0 else math.ceil(INSTALMENT_SHARE * limit), LEAST_INSTALMENT)
        size = min(size, limit - len(answers))
        if varied > 0 or state.task is None:
            picks = typical_rows(table, taken, size)
        else:
            found = state.unseen_probabilities
            margins = (
                state.margins(own_confidence(state, found))
                if state.has_tags
                else class_margins(found)
            )
            picks = least_sure_rows(table, taken, size, found, margins, state.has_tags)
        positions = np.array([pick.position for pick in picks], dtype=np.int64)
        rows = dict(
            zip(job.held[positions].tolist(), row_texts(state.setup, positions), strict=True)
        )
        return (
            Instalment(self.model, prompt, rows, len(answers), limit, self._kept) if rows else None
        )

    def take(self, sent: Sent) -> None:
        self.trouble = sent.trouble
        self._failed.update(sent.failed)

    def _recall(self, job: Job) -> dict[int, Answer]:
        classes = job.unscreened.classes.tolist()
        self._kept = len(answers := self._answers.recall(job))
        return still_valid(answers, job.record.codebook, classes)


def request_limit(model: LanguageModel, rows: int) -> int:
    usual = min(int(np.clip(USUAL_SHARE * rows, *USUAL_BOUNDS)), rows // 2)
    return usual if model.limit is None else min(model.limit, rows)


def announcement(model: LanguageModel, record: Record, columns: list[str], answered: int) -> str:
    """What the user is told before the first request. Empty if there will be none."""
    if not columns:
        raise InputError("No column can be sent to a language model, which is shown no pictures.")
    if (requests := request_limit(model, len(record)) - answered) <= 0 or record.terms:
        return ""
    return (
        f"About {requests:,} requests will go to {model.name!r} at {model.host}. Each has one "
        f"row's cells in {', '.join(map(repr, columns))}, the classes, and a few labeled rows."
    )


def _knows_classes(state: LabelState) -> bool:
    """By Good and Turing's estimate, where the user has not named them."""
    if state.numeric or len(state.classes) < 2:
        return False
    singles = int(np.sum(state.outputs(state.values).sum(axis=0) == 1))
    return len(state.setup.classes) > 1 or singles + 1 <= UNSEEN_SHARE * len(state.values)


def _advance(steps: Iterator[int]) -> bool:
    next(steps, None)
    return True
