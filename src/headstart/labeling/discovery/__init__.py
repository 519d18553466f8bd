"""The groups among a table's unlabeled rows, from which classes can be made."""

from typing import Any

from headstart.labeling.job import Job
from headstart.labeling.language_model.client import LanguageModel

Group = Any


def discover(job: Job, n: int | None = None, llm: LanguageModel | None = None) -> list[Group]:
    raise NotImplementedError
