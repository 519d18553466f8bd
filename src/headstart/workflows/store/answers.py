"""A language model's answers in the store."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from headstart.labeling.job import Job
from headstart.labeling.language_model.answers import GROUPS
from headstart.labeling.language_model.client import Answer
from headstart.workflows.store.database import Store


class StoredAnswers:
    """Those of one `model`, or else of the one that last named a class, by position in the file."""

    def __init__(
        self, store: Store, target: str, ids: np.ndarray, model: str | None = None
    ) -> None:
        self._store, self._target, self._ids, self._model = store, target, ids, model

    @property
    def known(self) -> dict[int, Answer]:
        """As the store has them now, since another process may be adding to them."""
        query = (
            "SELECT row, label, confidence FROM guesses WHERE target = ? AND model = ? ORDER BY row"
        )
        stored = self._store.run(query, self._target, self._name)
        rows = pd.Index(self._ids).get_indexer([x[0] for x in stored]).tolist() if stored else []
        return {
            row: Answer(label, math.nan if confidence is None else confidence)
            for row, (_, label, confidence) in zip(rows, stored, strict=True)
            if row >= 0
        }

    @property
    def are_groups(self) -> bool:
        return self._name == GROUPS

    @property
    def _name(self) -> str | None:
        query = """SELECT model FROM guesses WHERE target = ? AND label NOT NULL
            ORDER BY rowid DESC LIMIT 1"""
        return self._model or next((x for (x,) in self._store.run(query, self._target)), None)

    def recall(self, job: Job) -> Mapping[int, Answer]:
        return self.known

    def keep(self, row: int, answer: Answer) -> None:
        values = self._target, self._model, int(self._ids[row]), *answer
        with self._store.transaction():
            self._store.run("REPLACE INTO guesses VALUES (?, ?, ?, ?, ?)", *values)
