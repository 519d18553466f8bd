"""The learner's answers for the Discover view."""

from typing import Any

from headstart.labeling.job import Job
from headstart.labeling.language_model.client import LanguageModel


def find_groups(job: Job, llm: LanguageModel | None, *arguments: Any) -> Any:
    raise NotImplementedError
