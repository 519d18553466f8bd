"""Distillation: one network that learns what the members without a network say of every row.

Those members need the graph or the labeled rows; the student needs neither, so none are saved.
They all read the ordinary columns only, and so does the student.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from headstart.networks.containers import Chain, Join
from headstart.networks.dense import Dense
from headstart.networks.layer import run
from headstart.networks.supervised import TrainingSet
from headstart.networks.training import Schedule
from headstart.representation.axes import AXIS_ROWS, spread
from headstart.representation.pretraining import WIDE_LAYER, every_layer
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.members.commonest_class import copy_trust
from headstart.starts.task import Task

# More labels give a finer boundary, which takes more steps to learn.
STEPS, STEPS_A_LABEL, MOST_STEPS = 120, 0.6, 600
# A small table gets no more steps than it has rows, down to so many.
LEAST_STEPS = 40
LEARNING_RATE, WEIGHT_DECAY = 2e-2, 0.05
# On a labeled row, how much of the target is its label if copies agree, and the row's weight.
LABEL_SHARE, LABEL_WEIGHT = 0.5, 2.0
# The ridge penalty of the constructed head, for features with a total variance of 1.
HEAD_PENALTY = 1.0


def soft_targets(committee: Committee, members: Sequence[int]) -> TrainingSet:
    """These members' probabilities for the labeled rows and the landmarks, with the labels."""
    task, count = committee.task.ordinary, len(committee.task.y)
    positions = np.r_[task.labeled, task.representation.geometry.landmarks_without(task.labeled)]
    stack = replace(committee.stack.of(members), final=1.0)
    targets = stack.combine([committee.scores(member, positions) for member in members])
    share = LABEL_SHARE * copy_trust(committee.task)
    targets[:count] = (1 - share) * targets[:count] + share * task.outputs
    weights = np.where(np.arange(len(positions)) < count, LABEL_WEIGHT, 1.0)
    return TrainingSet(task.representation.rows[positions], targets, weights)


def student(task: Task, training_set: TrainingSet) -> tuple[Chain, Schedule]:
    """The pretrained network under a head that is constructed to imitate the targets."""
    hidden = every_layer(list(task.representation.pretrained().layers))
    body = [task.inputs(), Join([Chain([]), hidden])]
    features = run(Chain(body), training_set.rows[:AXIS_ROWS]).numpy()
    logits = np.log(training_set.targets[:AXIS_ROWS] + 1e-3)
    head = Ridge(HEAD_PENALTY * spread(features) ** 2).fit(features.astype(np.float64), logits)
    steps = min(STEPS + STEPS_A_LABEL * len(task.y), MOST_STEPS)
    schedule = Schedule(
        steps=int(np.clip(len(training_set.rows), LEAST_STEPS, steps)),
        batch_size=192,
        learning_rate=LEARNING_RATE,
        weight_decay=WEIGHT_DECAY,
        low_precision=max(task.settings.hidden_layer_sizes or [0]) >= WIDE_LAYER,
    )
    return Chain([*body, Dense(head.coef_, head.intercept_)]), schedule
