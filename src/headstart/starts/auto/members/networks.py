"""Members that are networks of their own."""

from dataclasses import replace

from headstart.networks.containers import Chain
from headstart.networks.dense import Dense
from headstart.networks.layer import Layer, run
from headstart.networks.supervised import train_on
from headstart.representation.pretraining import FOR_FINE_TUNING
from headstart.starts.auto.members.base import FEWEST_FOLDS, MANY_FOLDS, MemberScores, constructed
from headstart.starts.random_weights.he import label_schedule
from headstart.starts.shuffle import Shuffle
from headstart.starts.task import Task

# Higher than a random start's: one short cycle has to move the pretrained weights far.
LEARNING_RATE = 2e-2
# A step for so many labels, within these bounds. More steps, at any rate, are no more accurate.
LABELS_A_STEP, LEAST_STEPS, MOST_STEPS = 10, 100, 1500


def real_or_shuffled(task: Task) -> MemberScores:
    """The ``shuffle`` start."""
    return constructed(task, lambda part: Shuffle().plan(part).network, MANY_FOLDS)


def fine_tuned(task: Task) -> MemberScores:
    """A wider pretrained network, trained further on the labels alone."""
    return constructed(task, _fine_tune, FEWEST_FOLDS)


def _fine_tune(task: Task) -> Layer:
    body = Chain([task.inputs(), *task.representation.pretrained(FOR_FINE_TUNING).layers])
    width = run(body, task.rows[:1]).shape[1]
    network = Chain([*body.layers, Dense.zeros(width, task.n_outputs)])
    steps = min(max(len(task.y) // LABELS_A_STEP, LEAST_STEPS), MOST_STEPS)
    schedule = replace(label_schedule(task), steps=steps, learning_rate=LEARNING_RATE)
    schedule = task.settings.adjust(schedule)
    train_on(network, task.training_set(), schedule, task.generator("fine-tuning"), task.runtime)
    return network
