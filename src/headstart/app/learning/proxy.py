"""The server's side of the learner: the latest that it has said, which may be behind her labels."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from headstart.app.learning.asking import send_later
from headstart.app.learning.backlog import READING, read
from headstart.app.learning.learner import learn
from headstart.app.learning.messages import (
    Assessment,
    Consulting,
    Instalment,
    Plan,
    Predictions,
    Question,
    Ranked,
    ReadingOver,
    Reassess,
    Reply,
    Update,
)
from headstart.app.workers import Activity, Ended, Warned, Worker
from headstart.errors import InputError
from headstart.files import Notice
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.sending import Sent
from headstart.labeling.record import Record
from headstart.workflows.opening import JobPlan

# Answers are kept only for as long as the page may ask again.
KEPT_ANSWERS = 12


class LearnerProxy:
    """No method waits for the learner.

    `keep` is given each ranking and each set of predictions before anything else can see them, with
    `lock` held. If it raises `InputError`, the learner is stopped.
    """

    def __init__(self, lock: RLock, keep: Callable[[Ranked | Predictions], None]) -> None:
        self._lock, self._keep = lock, keep
        self._worker: Worker | None = None
        self._reader: Worker | None = None
        self._latest: Update | None = None
        self._answers: dict[Question, Future] = {}
        self.serial = 0
        self.plan: Plan | None = None
        self.predictions: Predictions | None = None
        self.assessment = Assessment()
        self.activity = Activity("Starting")
        self.reading: Activity | None = None
        self.consulting = Consulting()
        self.notices: list[Notice] = []
        self.error: str | None = None

    def start(
        self,
        plan: JobPlan,
        record: Record,
        llm: LanguageModel | None,
        stored: tuple[Path, str, np.ndarray],
    ) -> None:
        """`stored` are the store's path, the target and the rows' ids."""
        self._stored = stored
        self._worker = Worker(self._receive, learn, plan, record, llm, *stored)

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.stop()
        self._stop_reading()
        self.consulting = Consulting()

    @property
    def preparing(self) -> Activity | None:
        """What keeps the job provisional."""
        return self.consulting.activity or self.reading

    @property
    def is_behind(self) -> bool:
        return not self.error and (not self.predictions or self.predictions.serial < self.serial)

    def update(self, update: Update) -> None:
        self.serial += 1
        self._latest = update._replace(serial=self.serial)
        self._send(self._latest)

    def reassess(self) -> None:
        self._send(Reassess())

    def ask(self, question: Question) -> Future:
        if self.error:
            raise InputError(f"The model has stopped. {self.error}")
        if question not in self._answers:
            self._answers = dict(list(self._answers.items())[-KEPT_ANSWERS:])
            self._answers[question] = Future()
            self._send(question)
        return self._answers[question]

    def _send(
        self, message: Update | Question | Reassess | Instalment | ReadingOver | Sent
    ) -> None:
        if self._worker:
            self._worker.send(message)

    def _report_asking(self, activity: Activity) -> bool:
        with self._lock:
            if self._worker:
                self.consulting = Consulting(activity)
            return self._worker is not None

    def _hear_sent(self, sent: Sent) -> None:
        with self._lock:
            if self._worker and self._latest:
                self._send(sent)
                self.update(self._latest._replace(annotations=[]))

    def _stop_reading(self) -> None:
        reader, self._reader, self.reading = self._reader, None, None
        if reader:
            reader.stop()

    def _hear_reader(self, message: Any) -> None:
        """If it fails, the learner does the reading, and tells the cause or does without."""
        with self._lock:
            if self._reader is None or self._latest is None:
                return
            if isinstance(message, Activity):
                self.reading = message
            elif isinstance(message, Instalment | Ended):
                self._send(message if isinstance(message, Instalment) else ReadingOver())
                self.update(self._latest._replace(annotations=[]))  # for the new model's guesses

    def _receive(self, message: Any) -> None:
        with self._lock:
            if self._worker is None:
                return
            try:
                self._take(message)
            except InputError as error:
                self._take(Ended(str(error)))
            except Exception as error:  # or the page would wait for this thread without end
                self._take(Ended.by_bug(error))

    def _take(self, message: Any) -> None:
        match message:
            case Ranked():
                self._keep(message)
            case Plan():
                self.plan = message
            case Predictions():
                self._keep(message)
                self.predictions, self.activity = message, Activity("Learning")
            case Assessment():
                self.assessment = message
            case Activity():
                self.activity = message
            case Instalment():
                self._reader = self._reader or Worker(self._hear_reader, read, all_cores=True)
                self._reader.send(message)
                self.reading = Activity(READING, message.done, message.total)
            case Consulting():
                self.consulting = message
                if message.due:
                    send_later(*self._stored, message.due, self._report_asking, self._hear_sent)
            case ReadingOver():
                self._stop_reading()
            case Reply(question, answer):
                if (future := self._answers.get(question)) and not future.done():
                    future.set_result(answer)
                if answer is None:
                    self._answers.pop(question, None)
            case Ended(error):
                self.error = error
                self.stop()
            case Warned(text):
                self.notices = list(dict.fromkeys([*self.notices, Notice(text, warn=True)]))
            case Notice():
                self.notices = [*self.notices, message]
