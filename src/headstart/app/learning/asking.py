"""A language model's part in the page. The learner picks the rows, and the server sends them, so
that a learner that is started again loses no answer that is under way.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np

from headstart.app.learning.messages import Consulting
from headstart.app.workers import Activity, Ended
from headstart.errors import InputError
from headstart.labeling.job import Job
from headstart.labeling.language_model.consultation import ASKING, Consultation
from headstart.labeling.language_model.sending import Instalment, Sent, send
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.database import Store

# One instalment at a time, whichever job it is of. Python does not exit before it is stored.
_sender = ThreadPoolExecutor(1)


class Asking:
    """The learner's side. While it `is_open`, an instalment is out and the job is provisional."""

    def __init__(self, consultation: Consultation, tell: Callable[[Consulting], None]) -> None:
        self._consultation, self._tell = consultation, tell
        self.is_open = self._has_failed = False

    def take(self, sent: Sent) -> None:
        self._consultation.take(sent)
        self.is_open, self._has_failed = False, bool(sent.trouble)

    def advance(self, job: Job) -> Job:
        """The job with the answers so far. The next instalment goes out, if one is due."""
        job = self._consultation.informed(job, latest=not self.is_open)
        if self._consultation.model and not self.is_open:
            due = None if self._has_failed else self._consultation.next_instalment(job)
            self.is_open = due is not None
            activity = due and Activity(ASKING, due.done, due.total)
            self._tell(Consulting(activity, self._consultation.trouble, self._has_failed, due))
        return job


def send_later(
    path: Path,
    target: str,
    ids: np.ndarray,
    instalment: Instalment,
    report: Callable[[Activity], bool],
    finish: Callable[[Sent], None],
) -> None:
    """The server's side. `report` tells whether the answers are still wanted."""
    done = count(instalment.done)

    def goes_on() -> bool:
        return report(Activity(ASKING, next(done), instalment.total))

    def work() -> Sent:
        with closing(Store(path)) as store:
            answers = StoredAnswers(store, target, ids, instalment.model.name)
            # An earlier learner's requests may have been answered since these rows were picked.
            if len(answers.known) != instalment.kept or not goes_on():
                return Sent()
            return send(instalment, answers.keep, goes_on)

    def run() -> None:
        try:
            finish(work())
        except InputError as error:
            finish(Sent(str(error)))
        except Exception as error:
            finish(Sent(Ended.by_bug(error).error or ""))

    _sender.submit(run)
