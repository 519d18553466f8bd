"""The learner's language model, which is asked on a thread so that no label waits for it."""

from collections.abc import Callable
from threading import Thread

from headstart.app.learning.messages import Consulting
from headstart.app.workers import Activity, Ended
from headstart.errors import InputError
from headstart.labeling.job import Job
from headstart.labeling.language_model.answers import Answers
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.consultation import ASKING, Consultation, Instalment


class Asking:
    """Without a `model`, it only gives the job the answers that are stored.

    While it `is_open`, answers are still to be taken in, and the job is provisional.
    """

    def __init__(
        self, model: LanguageModel | None, answers: Answers, send: Callable[[Consulting], None]
    ) -> None:
        self.model, self._consultation, self._send = model, Consultation(model, answers), send
        self.is_open = self._is_busy = self._has_failed = False

    def advance(self, job: Job) -> Job:
        """The job with the answers so far. The next instalment is begun, if one is due."""
        consultation, is_busy = self._consultation, self._is_busy
        self.is_open = is_busy
        job = consultation.informed(job, latest=not is_busy)
        if not (is_busy or self._has_failed):
            instalment = consultation.next_instalment(job)
            self.is_open = self._is_busy = instalment is not None
            activity = instalment and Activity(ASKING, instalment.done, instalment.total)
            self._send(Consulting(activity, consultation.trouble))
            if instalment:
                Thread(target=self._ask, args=[instalment], daemon=True).start()
        return job

    def _ask(self, instalment: Instalment) -> None:
        done = iter(range(instalment.done + 1, instalment.total + 1))

        def report() -> None:
            self._send(Consulting(Activity(ASKING, next(done), instalment.total)))

        try:
            self._consultation.send(instalment, report)
            trouble = self._consultation.trouble
        except InputError as error:  # the store cannot be written
            trouble = str(error)
        except Exception as error:
            trouble = Ended.by_bug(error).error or ""
        self._has_failed, self._is_busy = bool(trouble), False
        going_on = Activity(ASKING, instalment.done + len(instalment.rows), instalment.total)
        self._send(Consulting(None if trouble else going_on, trouble, is_over=True))
