"""Her finished file, the report and the model: a run of `label`, which reads the page's store."""

import shlex
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from headstart.app.job import Job
from headstart.app.workers import Activity, Channel, Ended, Warned, Worker
from headstart.files import free_name, replacing
from headstart.workflows.label import label
from headstart.workflows.options import Columns, File, Fitting, Goal, Knowledge, Outputs
from headstart.workflows.summary import Summary


class Export:
    """One run, in a process of its own. `state` is what it was made from.

    `wrote` is told the path of the table that was written.
    """

    def __init__(
        self, file: File, job: Job, fitting: Fitting, wrote: Callable[[Path], None]
    ) -> None:
        self._wrote = wrote
        path, self.state = job.file.document.path, self.state_of(job)
        outputs = Outputs(
            model=free_name(path, "model", ".headstart"), report=free_name(path, "report", ".html")
        )
        job.file.document.output(None)  # refuses at once what cannot be written
        names = job.settings.classes if len(job.settings.classes) > 1 else []
        names = names if job.table.kinds["text"] else []  # they predict nothing else
        knowledge = Knowledge(names, _rules_file(path, job.settings.rules))
        self._options = label_options(file, job.columns, fitting, job.settings.accuracy, knowledge)
        self.activity: Activity | None = Activity("Starting")
        self.summary: Summary | None = None
        self.warnings: list[str] = []
        self.error: str | None = None
        goal = Goal(accuracy=job.settings.accuracy)
        arguments = job.file.pinned(file), job.columns, fitting, outputs, goal, None, knowledge
        self._worker = Worker(self._receive, _run, *arguments)

    @staticmethod
    def state_of(job: Job) -> tuple[Any, ...]:
        return job.key, job.log.revision, job.settings.accuracy

    @property
    def command(self) -> str | None:
        """The one that takes the written file further."""
        if self.summary is None:
            return None
        return shlex.join(["headstart", "label", self.summary.out, *self._options])

    def stop(self) -> None:
        self._worker.stop()

    def _receive(self, message: Activity | Warned | Summary | Ended) -> None:
        if isinstance(message, Activity):
            self.activity = message
        elif isinstance(message, Warned):
            self.warnings = [*self.warnings, message.text]
        elif isinstance(message, Summary):
            self.summary, self.warnings = message, [*message.warnings, *self.warnings]
            self._wrote(Path(message.out))
        else:
            self.error, self.activity = message.error, None


def _run(channel: Channel, *arguments: Any) -> None:
    channel.send(Activity("Reading your file"))
    channel.send(label(*arguments))


def _rules_file(table: Path, text: str) -> Path | None:
    if not text.strip():
        return None
    with replacing(path := free_name(table, "rules", ".txt")) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return path


def label_options(
    file: File, columns: Columns, fitting: Fitting, accuracy: float | None, knowledge: Knowledge
) -> list[str]:
    """As she would type them. Each field bears the name of its flag."""
    words = [] if accuracy is None else [f"--accuracy={accuracy}"]
    for group in (columns, file, fitting, knowledge):
        for field in fields(group):
            name, value = field.name.replace("_", "-"), getattr(group, field.name)
            if field.name in ("path", "verbose") or value == field.default:
                continue
            if isinstance(value, bool):
                words.append(f"--{name}" if value else f"--no-{name}")
            else:
                words += [f"--{name}={x}" for x in (value if isinstance(value, list) else [value])]
    return words
