"""What passes between the server and the learner. Rows are positions, and classes are text."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from headstart.app.workers import Activity
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.findings import Finding
from headstart.labeling.annotation import Annotation
from headstart.labeling.codebook import Codebook
from headstart.labeling.goals import Cleaning, Margin, Recall, Step
from headstart.labeling.language_model import sending
from headstart.labeling.ranking import Ranking
from headstart.networks.runtime import Runtime

OtherGoal = Cleaning | Margin | Recall
"""One whose steps take a model, so that the learner works them out."""


class Update(NamedTuple):
    """The annotations since the last one, and the goals. `serial` counts these.

    With an accuracy, `key` is that under which the server looks for the round's ranking.
    `goals` get a step each, and `goal` is the one among them for which the file is labeled.
    """

    serial: int
    annotations: list[Annotation]
    codebook: Codebook
    key: str | None
    goals: tuple[OtherGoal, ...] = ()
    goal: Margin | Recall | None = None


class Question(NamedTuple):
    """`kind` is a method of the learner."""

    kind: Literal["explanation", "distances", "costs", "curve", "groups"]
    arguments: tuple[Any, ...]


class Reply(NamedTuple):
    """`answer` is None where there is no model to ask, or a later question has taken its place."""

    question: Question
    answer: Any


class Reassess(NamedTuple):
    """Asks for the findings of the model that is saved, in which no member lags."""


class Instalment(NamedTuple):
    """Pieces of text for each encoder to read, after so many are `done` of the `total`.

    The server passes it from the learner to the reader, and back when it has been read.
    """

    parts: list[tuple[SentenceEncoder, list[str]]]
    runtime: Runtime
    done: int
    total: int


class ReadingOver(NamedTuple):
    """From the learner that needs the reader no more, or to the one whose reader has failed."""


class Consulting(NamedTuple):
    """How far the language model is, or else the `trouble` that keeps it from being asked.

    The server sends the instalment that is `due`, and passes the outcome back.
    """

    activity: Activity | None = None
    trouble: str = ""
    has_failed: bool = False
    due: sending.Instalment | None = None


class Ranked(NamedTuple):
    """A round's ranking, with the key of the update that asked for it."""

    key: str
    ranking: Ranking


@dataclass(frozen=True)
class Plan:
    """The rows to ask for, as of the update `serial`.

    Attributes
    ----------
    step : while no accuracy is chosen, or the job is still provisional.
    goals : for each other goal that is wanted.
    """

    serial: int
    step: Step | None
    goals: dict[OtherGoal, "Advice"] = field(default_factory=dict)


class Advice(NamedTuple):
    """A goal's step, what is said of it, and by row the class that a doubt points to."""

    step: Step
    lines: list[str]
    suggested: dict[int, str] | None = None


@dataclass(frozen=True)
class Predictions:
    """For every row.

    Attributes
    ----------
    values : classes' ids or numbers, missing on labeled rows. None while there is no model.
    confidence : NaN for numbers.
    estimate : as ``--json`` has it, from so many `labels`.
    given : the ids of someone else's guesses. None if there are none.
    """

    serial: int
    labels: int
    values: pd.Series | None
    confidence: np.ndarray
    estimate: dict[str, Any] | None
    given: pd.Series | None = None


@dataclass(frozen=True)
class Assessment:
    """What the Progress view shows besides the estimate.

    Attributes
    ----------
    counts : by class, the likely rows and the ends of the interval. Empty without random labels.
    parents : by parent its labels, and such counts or None.
    confused : her label, the model's other answer, and how often; the commonest first.
    slips : rows, each with the class that her other labels point to.
    wrong : what is said of the number of wrong labels.
    changes : how the file differs from the earlier ones.
    given : the "quality" of someone else's guesses, and what is said of the "unusable" ones.
    """

    serial: int = 0
    counts: dict[str, list[int]] = field(default_factory=dict)
    parents: dict[str, tuple[int, list[int] | None]] = field(default_factory=dict)
    recall: dict[str, float] = field(default_factory=dict)
    confused: list[tuple[str, str, int]] = field(default_factory=list)
    slips: dict[int, str] = field(default_factory=dict)
    unfamiliar: tuple[int, ...] = ()
    warnings: list[str] = field(default_factory=list)
    given: dict[str, Any] | None = None
    wrong: list[str] = field(default_factory=list)
    changes: list[Finding] = field(default_factory=list)
