"""What passes between the server and the learner. Rows are positions, and classes are text."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from headstart.labeling.audit import Audit, Decision
from headstart.labeling.steps import Step


class Update(NamedTuple):
    """The labels that have changed, each with its reason, and her goals. `serial` counts these."""

    serial: int
    labels: dict[int, tuple[Any, str]]
    skipped: frozenset[int]
    accuracy: float | None
    find: str | None


class Question(NamedTuple):
    """`kind` is a method of the learner."""

    kind: Literal["explanation", "distances", "costs", "curve"]
    arguments: tuple[Any, ...]


class Reply(NamedTuple):
    """`answer` is None where there is no model to ask, or a later question has taken its place."""

    question: Question
    answer: Any


class Stage(NamedTuple):
    """The round that she is in on the way to `accuracy`. Teaching lasts `until` so many labels."""

    accuracy: float
    action: str
    until: int = 0


@dataclass(frozen=True)
class Plan:
    """The rows to ask for, as of the update `serial`.

    Attributes
    ----------
    audit : one that has just been drawn or lengthened, which the server must store.
    search : the rows to ask for in finding the class `find`.
    unfound : that class's count among the unlabeled rows, and the ends of its interval.
    """

    serial: int
    step: Step
    stage: Stage | None = None
    audit: Audit | None = None
    decision: Decision | None = None
    find: str | None = None
    search: Step | None = None
    unfound: list[int] | None = None

    @property
    def accepted(self) -> np.ndarray:
        """The rows that need no label, once the audit is over."""
        if self.decision is None or self.step.action == "audit":
            return np.zeros(0, dtype=np.int64)
        return self.decision.accepted


@dataclass(frozen=True)
class Predictions:
    """For every row. An accepted one has the answer that was audited.

    Attributes
    ----------
    values : classes or numbers. None while there is no model.
    confidence : NaN for numbers.
    estimate : as ``--json`` has it, from so many `labels`.
    """

    serial: int
    labels: int
    values: pd.Series | None
    confidence: np.ndarray
    estimate: dict[str, Any] | None


@dataclass(frozen=True)
class Assessment:
    """What the Progress view shows besides the estimate.

    Attributes
    ----------
    counts : by class, the likely rows and the ends of the interval. Empty without random labels.
    confused : her label, the model's other answer, and how often; the commonest first.
    slips : rows, each with the class that her other labels point to.
    """

    serial: int = 0
    counts: dict[str, list[int]] = field(default_factory=dict)
    recall: dict[str, float] = field(default_factory=dict)
    confused: list[tuple[str, str, int]] = field(default_factory=list)
    slips: dict[int, str] = field(default_factory=dict)
    unfamiliar: tuple[int, ...] = ()
    warnings: list[str] = field(default_factory=list)
