"""What to do next, whatever the goal."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

import numpy as np

from headstart.labeling.annotation import Ask
from headstart.labeling.job import Job
from headstart.labeling.search import Unfound

Action = Literal["teach", "find", "count", "audit", "review", "check", "stop"]

_SENTENCES = {
    "teach": "Label {} to teach the model.",
    "find": "Label {} to find more.",
    "count": "Label {}, drawn at random, to narrow the shares.",
    "audit": "Label {}, drawn at random, to check the model.",
    "review": "Label {} to finish the table.",
    "check": "Check {}: label again, whether or not you change anything.",
    "stop": "You may stop.",
}


class Step(NamedTuple):
    """The positions of the ``rows`` to label, and one of ``asks`` for each.

    Attributes
    ----------
    bound : the accuracy that can be promised now, or None before the audit has a label.
    left : except toward an accuracy, a forecast of the fewest and the most rows still to label.
    unfound : in a search, the class's unread rows. None until a random row has been read.
    """

    action: Action
    rows: np.ndarray
    asks: tuple[Ask, ...]
    bound: float | None = None
    left: tuple[int, int] | None = None
    unfound: Unfound | None = None

    @classmethod
    def of(
        cls, action: Action, asks: Iterable[tuple[int, Ask]] = (), bound: float | None = None
    ) -> "Step":
        by_row = dict(asks)
        return cls(action, np.array(list(by_row), dtype=np.int64), tuple(by_row.values()), bound)

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(ask.why for ask in self.asks)

    @property
    def by_row(self) -> dict[int, Ask]:
        return dict(zip(self.rows.tolist(), self.asks, strict=True))

    def __str__(self) -> str:
        count = len(self.rows)
        return _SENTENCES[self.action].format(f"these {count:,} rows" if count > 1 else "this row")


class Goal(Protocol):
    def step(self, job: Job, n: int | None = None) -> Step:
        """``n`` is the number of rows, where the goal leaves that open. It changes nothing."""
