"""Where a language model's answers are kept, so that none is paid for twice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from headstart.encoding import category_text
from headstart.encoding.vectors.cache import VectorCache, digest
from headstart.labeling.guesses import GivenGuesses
from headstart.labeling.job import Job
from headstart.labeling.language_model.client import Answer, LanguageModel
from headstart.labeling.language_model.prompt import row_texts
from headstart.starts import Auto


class Answers(Protocol):
    """Rows are those of a job's record."""

    def recall(self, job: Job) -> Mapping[int, Answer]: ...

    def keep(self, row: int, answer: Answer) -> None:
        """It returns once the disk has the answer."""


class CachedAnswers:
    """For a session, which has no store. The cache knows a row by a hash of what is sent."""

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._known = model, dict[int, Answer]()
        self._classes: list[str] = []
        self._keys: list[bytes] = []
        self._cache = VectorCache(None)

    def recall(self, job: Job) -> Mapping[int, Answer]:
        state = job.unscreened
        if (classes := list(map(category_text, state.classes.tolist()))) != self._classes:
            asked = repr([classes, state.setup.definitions, state.setup.target_name])
            self._cache = VectorCache(["answers", self._model.name, self._model.url, asked])
            self._classes = classes
            self._keys = self._keys or [digest(x.encode()) for x in row_texts(job.setup, job.held)]
            first = np.flatnonzero(~pd.Index(self._keys).duplicated()).tolist()
            for row, found in zip(
                first, self._cache.read([self._keys[x] for x in first]), strict=True
            ):
                if found is not None:
                    label = [*classes, None][int(found[0])]
                    self._known.setdefault(row, Answer(label, float(found[1])))
        return self._known

    def keep(self, row: int, answer: Answer) -> None:
        code = [*self._classes, None].index(answer.label)
        self._cache.write([(self._keys[row], np.array([code, answer.confidence]))])
        self._known[row] = answer._replace(confidence=float(np.float32(answer.confidence)))


def with_answers(job: Job, answers: Mapping[int, Answer]) -> Job:
    """The job with these answers as its guesses. A row's copies share its answer."""
    setup = job.setup
    is_supplied = setup.guesses is not None and setup.guesses.is_supplied
    if is_supplied or job.unscreened.numeric or not isinstance(setup.start, Auto):
        return job
    rows = job.in_memory(list(answers))
    found = pd.DataFrame(list(answers.values()), columns=Answer._fields)[rows >= 0]
    hashes = job.setup.table.hashes
    found = found.set_axis(hashes[rows[rows >= 0]]).dropna(subset="label")
    if found.empty:
        return job
    found = found[~found.index.duplicated()].reindex(hashes)
    codes, texts = pd.factorize(found["label"], sort=True)
    guesses = GivenGuesses(codes, list(texts), found["confidence"].to_numpy(np.float64))
    return replace(
        job, setup=setup.with_guesses(guesses), earlier=job.latest_scorer(), _round_states={}
    )
