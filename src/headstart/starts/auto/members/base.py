"""What a member of the committee is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np

from headstart.evaluation.folds import stable_folds
from headstart.evaluation.held_out import cross_validate
from headstart.networks.affine import Affine
from headstart.networks.containers import Chain
from headstart.networks.dense import Activation
from headstart.networks.layer import Layer, run
from headstart.starts.task import Task

# Spread over the classes before a logarithm is taken, so that no member has a veto.
FLOOR = 0.1
# A member gets the fewer folds, the more it costs to fit again.
MANY_FOLDS, FEW_FOLDS, FEWEST_FOLDS = 10, 5, 3
# With more labels than this, the first of a few folds hold out enough rows.
FEW_LABELS = 2000


@dataclass(frozen=True)
class MemberScores:
    """Standardized values, or scores that become probabilities through a scaled softmax.

    Attributes
    ----------
    held_out : (n, outputs) for the labeled rows, each made without the labels of its group. A
        row that cannot be held out has NaN.
    of : gives the scores, from all labels, of the table's rows at some positions.
    network : constructs a network from raw rows to the same scores. A member that has none, since
        it needs a graph or the labeled rows, is distilled into one.
    """

    held_out: np.ndarray
    of: Callable[[np.ndarray], np.ndarray]
    network: Callable[[], Layer] | None = None


class Member(Protocol):
    """One method on the committee."""

    @property
    def name(self) -> str: ...

    @property
    def prior(self) -> float:
        """Its weight before any label is counted."""

    @property
    def sharpness(self) -> float:
        """The factor on its scores for classes, before the labels correct it."""

    @property
    def lag(self) -> float:
        """By what share the labels may grow before it is fitted again; 0 follows every label."""

    @property
    def cued_by(self) -> str | None:
        """Another member, which must have won much of the weight for this one to be fitted."""

    def fit(self, task: Task) -> MemberScores: ...


def cross_validated(
    task: Task, folds: int, scores_of: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Held-out scores, from ``scores_of(mask of held-out rows)``."""
    shape = len(task.y), task.n_outputs
    if len(task.y) <= FEW_LABELS:
        count = (task.regression and task.settings.cv) or folds
        return cross_validate(scores_of, task.folds(count), shape, enough=np.inf)
    masks = stable_folds(task, FEW_FOLDS, task.hashes)
    return cross_validate(scores_of, masks, shape, task.enough_held_out)


def constructed(task: Task, build: Callable[[Task], Layer], folds: int) -> MemberScores:
    """The scores of ``build(task)``, a network from raw rows to logits or standardized values."""

    def scoring(part: Task) -> Layer:
        return as_scores(build(part), task)

    final = cache(lambda: scoring(task))
    held_out = cross_validated(
        task, folds, lambda held: run(scoring(task.subset(~held)), task.rows[held]).numpy()
    )
    return MemberScores(
        held_out, lambda at: run(final(), task.representation.rows[at]).numpy(), final
    )


def as_scores(network: Layer, task: Task) -> Layer:
    """The network with :func:`log_floored` after it, unless it gives values."""
    if task.regression:
        return network
    classes = task.n_outputs
    floored = [Activation("softmax"), scaled(classes, 1, FLOOR / classes), Activation("log")]
    return Chain([network, *floored, scaled(classes, _softening(classes))])


def log_floored(probabilities: np.ndarray) -> np.ndarray:
    """Probabilities (rows, classes) as scores."""
    classes = probabilities.shape[1]
    return np.log(probabilities + FLOOR / classes) * _softening(classes)


def scaled(classes: int, gain: float, shift: float | np.ndarray = 0) -> Affine:
    """A layer that multiplies every class's score by ``gain``, and adds ``shift``."""
    return Affine(np.full(classes, gain, np.float32), np.full(classes, shift, np.float32))


def _softening(classes: int) -> float:
    """With more classes the floor is lower, and log probabilities span more than they should."""
    return float(2 / min(classes, 10)) ** 0.5
