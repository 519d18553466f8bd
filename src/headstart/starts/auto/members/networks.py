"""Members that are networks of their own."""

from dataclasses import replace
from functools import partial

from headstart.networks.containers import Chain
from headstart.networks.dense import Dense
from headstart.networks.layer import Layer, run
from headstart.networks.supervised import train_on
from headstart.representation.pretraining import FOR_FINE_TUNING
from headstart.rules.syntax import RuleSet
from headstart.starts.auto.members.base import (
    FEW_FOLDS,
    FEWEST_FOLDS,
    MANY_FOLDS,
    MemberScores,
    constructed,
)
from headstart.starts.random_weights.he import label_schedule
from headstart.starts.rules import rule_layer
from headstart.starts.shuffle import Shuffle
from headstart.starts.task import Task

# Higher than a random start's: one short cycle has to move the pretrained weights far.
LEARNING_RATE = 6e-3


def real_or_shuffled(task: Task) -> MemberScores:
    """The ``shuffle`` start."""
    return constructed(task, lambda part: Shuffle().plan(part).network, MANY_FOLDS)


def fine_tuned(task: Task) -> MemberScores:
    """A wider pretrained network, trained further on the labels alone."""
    return constructed(task, _fine_tune, FEWEST_FOLDS)


def written_rules(rules: RuleSet, silent_else: bool, task: Task) -> MemberScores:
    """An expert's rules as they stand. The labels only tell how often each one is right."""
    return constructed(task, partial(rule_layer, rules, silent_else=silent_else), FEW_FOLDS)


def _fine_tune(task: Task) -> Layer:
    body = Chain([task.inputs(), *task.representation.pretrained(FOR_FINE_TUNING).layers])
    width = run(body, task.rows[:1]).shape[1]
    network = Chain([*body.layers, Dense.zeros(width, task.n_outputs)])
    schedule = task.settings.adjust(replace(label_schedule(task), learning_rate=LEARNING_RATE))
    train_on(network, task.training_set(), schedule, task.generator("fine-tuning"), task.runtime)
    return network
