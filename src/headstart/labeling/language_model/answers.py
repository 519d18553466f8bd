"""Where a language model's answers are kept, so that none is paid for twice."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from headstart.encoding import category_text
from headstart.encoding.vectors.cache import VectorCache, digest
from headstart.labeling.codebook import Codebook
from headstart.labeling.guesses import GivenGuesses
from headstart.labeling.job import Job
from headstart.labeling.language_model.client import Answer, LanguageModel
from headstart.labeling.language_model.prompt import row_texts
from headstart.starts import Auto

# The groups that became classes are kept as if a language model of this name had answered.
GROUPS = "headstart's groups"


class Answers(Protocol):
    """Rows are those of a job's record."""

    @property
    def are_groups(self) -> bool: ...

    def recall(self, job: Job) -> Mapping[int, Answer]: ...

    def keep(self, row: int, answer: Answer) -> None:
        """It returns once the disk has the answer."""


class CachedAnswers:
    """For a session, which has no store. The cache knows a row by a hash of what is sent, and holds
    its confidence and the code points of its class.
    """

    are_groups = False

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._known = model, dict[int, Answer]()
        self._keys: list[bytes] = []
        self._question, self._cache = "", VectorCache(None)

    def recall(self, job: Job) -> Mapping[int, Answer]:
        setup = job.setup
        classes = setup.classes if len(setup.classes) > 1 else job.unscreened.classes.tolist()
        names = sorted(map(category_text, classes))
        if (question := repr([names, setup.definitions, setup.target_name])) != self._question:
            self._question = question
            self._cache = VectorCache(["answers", self._model.name, self._model.url, question])
            self._keys = self._keys or [digest(x.encode()) for x in row_texts(setup, job.held)]
            rows = np.flatnonzero(~pd.Index(self._keys).duplicated()).tolist()
            for row, found in zip(
                rows, self._cache.read([self._keys[x] for x in rows]), strict=True
            ):
                if found is not None and row not in self._known:
                    self._known[row] = _unpacked(found)
        return self._known

    def keep(self, row: int, answer: Answer) -> None:
        packed = np.array([answer.confidence, *map(ord, answer.label or "")], dtype=np.float32)
        self._cache.write([(self._keys[row], packed)])
        self._known[row] = _unpacked(packed)


def _unpacked(packed: np.ndarray) -> Answer:
    return Answer("".join(map(chr, packed[1:].astype(int))) or None, float(packed[0]))


def still_valid(
    answers: Mapping[int, Answer], codebook: Codebook, classes: Iterable[Any]
) -> dict[int, Answer]:
    """Without those of a class that is no longer among the ``classes``. Those are asked again."""
    present = set(map(category_text, classes))
    earlier = (
        x
        for x, own in codebook.ids_by_name.items()
        if category_text(codebook.name_of(own)) in present
    )
    valid = {*present, *map(category_text, earlier)}
    return {
        row: answer
        for row, answer in answers.items()
        if not answer.label or valid.issuperset(codebook.parts(answer.label))
    }


def with_answers(job: Job, answers: Mapping[int, Answer], *, are_groups: bool = False) -> Job:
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
    guesses = GivenGuesses(
        codes, list(texts), found["confidence"].to_numpy(np.float64), are_groups=are_groups
    )
    return job.with_setup(setup.with_guesses(guesses))
