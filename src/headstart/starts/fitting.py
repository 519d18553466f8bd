"""Carrying out a start's plan."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from headstart.encoding.vectors.block import Block
from headstart.evaluation.held_out import HeldOut, cross_validate
from headstart.networks.containers import Chain, Sum
from headstart.networks.dense import Activation, Dense
from headstart.networks.inputs import Inputs
from headstart.networks.layer import Layer, run
from headstart.networks.supervised import train_on
from headstart.starts.base import Plan, Start
from headstart.starts.task import Task

# Folds of the guard: each costs one more construction and training.
GUARD_FOLDS = 3


@dataclass(frozen=True)
class Fitted:
    network: Layer
    loss_curve: list[float]
    held_out: HeldOut | None
    rules: Any
    blocks: tuple[Block, ...] = ()


def fit_start(start: Start, task: Task, plan: Plan | None = None) -> Fitted:
    """Construct the network and train it, unless held-out rows show that training spoils it.

    ``plan`` is the start's plan for this task, where it has been made already.
    """
    plan, settings = _with_settings(plan or start.plan(task), task), task.settings
    guarded = plan.guarded and settings.guard and not plan.schedule.is_empty
    folds = GUARD_FOLDS if settings.cv is None and guarded else settings.cv
    held_out, spoils = plan.held_out, False
    if held_out is None and folds and len(task.y):
        before, after = _cross_validate(start, task, folds, guarded)
        spoils = guarded and _errors(task, after) > _errors(task, before)
        if not start.may_know_labels():
            held_out = HeldOut(before if spoils else after)
    curve = [] if spoils else _train(plan, task)
    rules = plan.rules() if plan.rules else None
    return Fitted(plan.network.eval(), curve, held_out, rules, plan.blocks)


def predictions(network: Layer, rows: np.ndarray, *, regression: bool) -> np.ndarray:
    """Values or probabilities, of shape (rows, outputs)."""
    outputs = run(network, rows)
    return (outputs if regression else outputs.softmax(dim=1)).numpy()


def _with_settings(plan: Plan, task: Task) -> Plan:
    plan = replace(plan, schedule=task.settings.adjust(plan.schedule))
    if task.settings.spare_units and plan.student is None:
        plan = replace(plan, network=_with_spare_units(plan.network, task))
    return plan


def _with_spare_units(network: Layer, task: Task) -> Layer:
    """Add hidden units whose output weights are zero, so that they say nothing until trained."""
    layers = list(network.layers) if isinstance(network, Chain) else [network]
    inputs = layers[0] if isinstance(layers[0], Inputs) else task.inputs()
    units = task.settings.spare_units
    spare = [
        Dense.he(inputs.width, units, task.generator("spare units")),
        Activation(task.settings.activation or "tanh"),
        Dense.zeros(units, task.n_outputs),
    ]
    if inputs is layers[0]:
        return Chain([inputs, Sum([Chain(layers[1:]), Chain(spare)])])
    return Sum([network, Chain([inputs, *spare])])


def _train(plan: Plan, task: Task) -> list[float]:
    student, training_set = plan.student or plan.network, plan.training_set or task.training_set()
    generator = task.generator("training")
    return train_on(
        student, training_set, plan.schedule, generator, task.runtime, frozen=plan.frozen
    )


def _cross_validate(
    start: Start, task: Task, count: int, guarded: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Held-out predictions before and after training.

    The network is constructed again for each fold: one that had seen the held-out labels would
    always look better than its trained self.
    """

    def predict(held: np.ndarray) -> np.ndarray:
        rest = task.subset(~held)
        plan = _with_settings(start.plan(rest), rest)
        before = predictions(plan.network, task.rows[held], regression=task.regression)
        _train(plan, rest)
        if plan.rules:
            plan.rules()  # judge the thresholds as they would be delivered
        after = predictions(plan.network, task.rows[held], regression=task.regression)
        return np.stack([before, after], axis=1)

    folds = task.folds(count)
    both = cross_validate(predict, folds, (len(task.y), 2, task.n_outputs), task.enough_held_out)
    # One fold can hold very few mistakes, so training is rejected only on the other folds too.
    if guarded and _errors(task, both[:, 1]) > _errors(task, both[:, 0]):
        for held in folds:
            both[held] = predict(held)
    return both[:, 0], both[:, 1]


def _errors(task: Task, predicted: np.ndarray) -> float:
    """The weighted squared error, or count of mistakes, on the rows that were held out."""
    held = ~np.isnan(predicted[:, 0])
    if task.regression:
        return float(task.weights[held] @ (predicted[held, 0] - task.y[held]) ** 2)
    return float(task.weights[held] @ (predicted[held].argmax(axis=1) != task.y[held]))
