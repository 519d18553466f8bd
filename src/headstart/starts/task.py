"""What a start is given."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from headstart.encoding import Column
from headstart.evaluation.copies import groups_like_unlabeled, straddling
from headstart.evaluation.folds import stratified_folds
from headstart.evaluation.held_out import ENOUGH_HELD_OUT
from headstart.evaluation.targets import Targets
from headstart.networks.inputs import Inputs
from headstart.networks.runtime import Runtime
from headstart.networks.supervised import TrainingSet
from headstart.networks.training import Schedule
from headstart.representation import Architecture, Representation
from headstart.representation.guesses import Guesses
from headstart.representation.representation import seed_for


@dataclass(frozen=True)
class Settings:
    """The estimator's options for the network and its training. None lets the start choose."""

    hidden_layer_sizes: tuple[int, ...] | None = None
    activation: str | None = None
    scaling: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    solver: str | None = None
    spare_units: int = 0
    guard: bool = True
    cv: int | None = None

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.hidden_layer_sizes, self.activation, self.scaling)

    def adjust(self, schedule: Schedule) -> Schedule:
        """A start's schedule with the user's choices in it."""
        names = ("epochs", "learning_rate", "batch_size", "solver")
        chosen = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        if self.solver == "sgd":
            chosen |= {"decay": "constant", "weight_decay": 0.0}
        return replace(schedule, **chosen)


@dataclass(frozen=True, kw_only=True)
class Task(Targets):
    """A table, and the targets of its labeled rows.

    Attributes
    ----------
    representation : what has been learned without labels, shared by folds and by later rounds.
    labeled : (n,) the positions of the labeled rows.
    unlabeled : the positions of a uniform sample of the others, in random order.
    checked : whether the labels that an estimate is to rest on are known to stand for the rest.
    definitions : of some of the classes.
    guesses : someone else's, about any of the table's rows.
    chosen, drawn : the positions of the labeled rows that the user picked, and of the random ones.
    enough_held_out : of very many labels, so many are held out.
    """

    representation: Representation
    labeled: np.ndarray
    unlabeled: np.ndarray
    seed: int
    settings: Settings = field(default_factory=Settings)
    checked: bool = False
    definitions: Mapping[Any, str] = field(default_factory=dict)
    guesses: Guesses | None = None
    chosen: Sequence[int] = ()
    drawn: Sequence[int] = ()
    enough_held_out: float = ENOUGH_HELD_OUT

    @classmethod
    def of(
        cls, table: Representation, labeled: np.ndarray, targets: Targets, settings: Settings
    ) -> "Task":
        """The groups of ``targets`` are those of :func:`fold_groups`."""
        unlabeled = table.pool_positions[~np.isin(table.pool_positions, labeled)]
        groups = groups_like_unlabeled(targets, table.hashes[labeled], table.hashes[unlabeled])
        targets = replace(targets, groups=groups)
        return cls(
            **{item.name: getattr(targets, item.name) for item in fields(Targets)},
            representation=table,
            labeled=labeled,
            unlabeled=unlabeled,
            seed=table.seed,
            settings=settings,
        )

    @cached_property
    def rows(self) -> np.ndarray:
        """The labeled rows (n, columns): float64 in the table's units, with NaN for missing."""
        return self.representation.rows[self.labeled]

    @property
    def hashes(self) -> np.ndarray:
        """(n,) equal for labeled rows that are exact copies."""
        return self.representation.hashes[self.labeled]

    @cached_property
    def straddling(self) -> np.ndarray:
        """Marks the labeled rows that are held out without one of their copies."""
        return straddling(self.groups, self.hashes)

    @property
    def unlabeled_rows(self) -> np.ndarray:
        return self.representation.rows[self.unlabeled]

    @property
    def pool(self) -> np.ndarray:
        """A uniform sample of all rows, the same whichever of them are labeled."""
        return self.representation.pool

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.representation.encoder.columns

    @property
    def ordinary(self) -> "Task":
        """The same labels on the table without its text and image columns."""
        table = self.representation.ordinary
        return self if table is self.representation else replace(self, representation=table)

    @property
    def runtime(self) -> Runtime:
        return self.representation.runtime

    def seed_for(self, purpose: str) -> int:
        return seed_for(purpose, self.seed)

    def generator(self, purpose: str) -> torch.Generator:
        return torch.Generator().manual_seed(self.seed_for(purpose))

    def inputs(self, scaling: str = "robust") -> Inputs:
        """The first layer, with this scaling unless the user chose another."""
        return self.representation.inputs(self.settings.scaling or scaling)

    def training_set(self) -> TrainingSet:
        """The labeled rows as something to train on."""
        return TrainingSet(self.rows, self.outputs, self.weights, self.regression)

    def subset(self, keep: np.ndarray) -> "Task":
        """The task with only these labeled rows."""
        names = ("labeled", "y", "weights", "groups")
        tags = None if self.tags is None else self.tags[keep]
        return replace(self, tags=tags, **{name: getattr(self, name)[keep] for name in names})

    def folds(self, count: int, repeat: int = 0) -> Iterator[np.ndarray]:
        """Masks of held-out rows, stratified, with groups kept whole."""
        return stratified_folds(self, count, self.seed_for(f"folds {repeat}"), self.hashes)
