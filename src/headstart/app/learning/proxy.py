"""The server's side of the learner: the latest that it has said, which may be behind her labels."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import RLock
from typing import Any

from headstart.app.learning.learner import learn
from headstart.app.learning.messages import (
    Assessment,
    Plan,
    Predictions,
    Question,
    Ranked,
    Reply,
    Update,
)
from headstart.app.workers import Activity, Ended, Warned, Worker
from headstart.errors import InputError
from headstart.files import Notice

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
        self._answers: dict[Question, Future] = {}
        self.serial = 0
        self.plan: Plan | None = None
        self.predictions: Predictions | None = None
        self.assessment = Assessment()
        self.activity = Activity("Starting")
        self.notices: list[Notice] = []
        self.error: str | None = None

    def start(self, *arguments: Any) -> None:
        """With those of `learn`."""
        self._worker = Worker(self._receive, learn, *arguments)

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.stop()

    @property
    def is_behind(self) -> bool:
        return not self.error and (not self.predictions or self.predictions.serial < self.serial)

    def update(self, update: Update) -> None:
        self.serial += 1
        self._send(update._replace(serial=self.serial))

    def ask(self, question: Question) -> Future:
        if self.error:
            raise InputError(f"The model has stopped. {self.error}")
        if question not in self._answers:
            self._answers = dict(list(self._answers.items())[-KEPT_ANSWERS:])
            self._answers[question] = Future()
            self._send(question)
        return self._answers[question]

    def _send(self, message: Update | Question) -> None:
        if self._worker:
            self._worker.send(message)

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
