"""The finished file, the report and the model: a run of `label`, which shares the page's store."""

import zlib
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headstart.app.open_job import OpenJob
from headstart.app.rules import present_text
from headstart.app.workers import Activity, Channel, Ended, Warned, Worker
from headstart.files import numbered_names, private_as, replacing
from headstart.labeling.goals import Margin, Recall
from headstart.workflows.label import label
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Outputs, Wishes
from headstart.workflows.shell import shell_words
from headstart.workflows.summary import Summary

SAVED = ("out", "report", "model", "codebook", "counts")


class Export:
    """One run, in a process of its own. `done` is given what the page shows of the saved files."""

    def __init__(
        self,
        file: File,
        job: OpenJob,
        fitting: Fitting,
        tag_columns: bool,
        done: Callable[[dict[str, Any]], None],
    ) -> None:
        self.target, self._done, self._state = job.target, done, self.state_of(job)
        outputs, rules = _free_names(job)
        names = list(dict.fromkeys(map(job.record.codebook.name_of, job.settings.classes)))
        # They go with text or guesses, and one alone would be split at its commas. A codebook and
        # tags are read from the store.
        is_stored = job.settings.definitions or job.table.labels.tags
        is_of_use = (job.table.kinds["text"] or job.has_given_guesses) and not is_stored
        names = names if len(names) > 1 and is_of_use else []
        if job.rules:
            with private_as(job.file.document.path), replacing(rules) as temporary:
                temporary.write_text(present_text(job.settings.rules, job.journal), "utf-8")
        knowledge = Knowledge(names, rules if job.rules else None)
        wishes = Wishes(
            accuracy=job.accuracy, by=job.settings.by, second_look=job.settings.second_look
        )
        if isinstance(goal := job.labeling_goal, Margin):
            wishes = replace(wishes, accuracy=None, margin=goal.margin)
        elif goal:
            wishes = replace(wishes, accuracy=None, find=goal.name, recall=goal.recall)
        elif not job.accuracy:
            wishes = replace(wishes, clean=job.settings.clean)
        self._options = label_options(file, job.columns, fitting, wishes, knowledge)
        self.activity: Activity | None = Activity("Starting")
        self.warnings: list[str] = []
        self.error: str | None = None
        values, confidence = job.guesses(np.arange(len(job.file)))
        shown = pd.DataFrame({"value": values, "confidence": confidence}, job.file.ids.ids)
        wishes = replace(wishes, tag_columns=tag_columns)
        shown = shown.dropna(subset="value")
        arguments = job.file.pinned(file), job.columns, fitting, outputs, wishes
        self._worker = Worker(self._receive, _run, *arguments, None, knowledge, shown)

    @staticmethod
    def state_of(job: OpenJob) -> list[Any]:
        """Files that were saved in another state are behind."""
        latest = job.journal.store.run("SELECT max(id) FROM actions WHERE target = ?", job.target)
        rows = zlib.crc32(np.sort(job.file.ids.ids).astype("<i8").tobytes())
        aside = set() if isinstance(job.labeling_goal, Recall) else {"find"}
        return [latest[0][0], rows, job.settings.model_dump(exclude=aside)]

    def stop(self) -> None:
        self._worker.stop()

    def _receive(self, message: Activity | Warned | Summary | Ended) -> None:
        if isinstance(message, Activity):
            self.activity = message
        elif isinstance(message, Warned):
            self.warnings = [*self.warnings, message.text]
        elif isinstance(message, Summary):
            saved = {
                "state": self._state,
                "files": {name: path for name in SAVED if (path := getattr(message, name))},
                "command": shell_words("headstart", "label", message.out, *self._options),
                "verdict": message.verdict[0],
                "warnings": [*message.warnings, *self.warnings],
            }
            self._done(saved)
        else:
            self.error, self.activity = message.error, None


def _run(channel: Channel, *arguments: Any) -> None:
    channel.send(Activity("Reading your file"))
    channel.send(label(*arguments))


def _free_names(job: OpenJob) -> tuple[Outputs, Path]:
    """The table, the model, the report and the rules, all with one number."""
    path = job.file.document.path.absolute()
    table = job.file.document.output(None).absolute()  # refuses at once what cannot be written
    kinds = ("model", ".headstart"), ("report", ".html"), ("rules", ".txt")
    others = (numbered_names(path, *kind) for kind in kinds)
    names = zip(numbered_names(table, "labeled"), *others, strict=True)
    *outputs, rules = next(paths for paths in names if not any(x.exists() for x in paths))
    return Outputs(*outputs), rules


def label_options(
    file: File, columns: Columns, fitting: Fitting, wishes: Wishes, knowledge: Knowledge
) -> list[str]:
    """As the user would type them. Each field bears the name of its flag."""
    words = []
    for group in (wishes, columns, file, fitting, knowledge):
        for field in fields(group):
            name, value = field.name.replace("_", "-"), getattr(group, field.name)
            if field.name in ("path", "verbose") or value == field.default:
                continue
            if isinstance(value, bool):
                words.append(f"--{name}" if value else f"--no-{name}")
            else:
                words += [f"--{name}={x}" for x in (value if isinstance(value, list) else [value])]
    return words
