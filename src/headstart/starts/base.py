"""What a start is, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from torch import nn

from headstart.encoding.vectors.block import Block
from headstart.evaluation.held_out import HeldOut
from headstart.networks.layer import Layer
from headstart.networks.supervised import TrainingSet
from headstart.networks.training import Schedule
from headstart.starts.task import Task


@dataclass
class Plan:
    """A network from raw rows to logits or standardized values, and how to train it.

    Attributes
    ----------
    guarded : the network already works, so training must show on held-out rows that it helps.
    student : the part of the network to train; by default all of it.
    training_set : what to train it on; by default the labeled rows.
    frozen : parameters held still for the schedule's ``frozen_epochs``.
    held_out : the start's own cross-validation, where it has one.
    rules : rounds the network's thresholds as they stand, in place, and returns them as rules.
    blocks : vectors that the network reads after the task's own cells. Training leaves them out.
    """

    network: Layer
    schedule: Schedule
    guarded: bool = True
    student: Layer | None = None
    training_set: TrainingSet | None = None
    frozen: Sequence[nn.Parameter] = ()
    held_out: HeldOut | None = None
    rules: Callable[[], Any] | None = None
    blocks: tuple[Block, ...] = ()


class Start(BaseEstimator):
    """A way to make a network before it is trained. Constructors only store their options."""

    #: Whether the start has a meaning for a numeric target.
    regresses: ClassVar[bool] = False

    def plan(self, task: Task) -> Plan:
        raise NotImplementedError

    def own_classes(self) -> Sequence[Any]:
        """Classes that the start brings with it. A start that has some needs no labels."""
        return ()

    def phrases(self) -> Sequence[tuple[str, str]]:
        """The pairs of a column's name and a text that the start will look for in it."""
        return ()

    def reads_vectors(self) -> bool:
        """Whether it has a use for text columns' vectors, which are dear to compute."""
        return not self.may_know_labels()

    def may_know_labels(self) -> bool:
        """Whether it was fitted elsewhere, so that holding rows out here proves nothing."""
        return False
