"""Features learned from rows alone."""

from dataclasses import replace

from headstart.networks.containers import Chain, Join
from headstart.networks.dense import Dense, hidden_layers
from headstart.networks.layer import run
from headstart.networks.pretext import contrast, restore
from headstart.networks.shuffling import Shuffler, tie_copies
from headstart.networks.training import Schedule
from headstart.starts.he import hidden_sizes, label_schedule
from headstart.starts.shuffle import FAST_GAIN
from headstart.starts.task import Task

STEPS = 600
SHUFFLE_RATE = 0.3
TEMPERATURE = 0.2
PROJECTION = 64
WEIGHT_DECAY = 0.2


def pretrained_features(task: Task) -> Chain:
    """Raw rows to the joined features of the restoring and the contrastive network."""
    return Chain([task.inputs(), Join([pretrained(task, "restore"), pretrained(task, "contrast")])])


def pretrained(task: Task, pretext: str) -> Chain:
    """Hidden layers that have learned this pretext task, from the first layer's features on."""
    shape = hidden_sizes(task), task.settings.activation, task.settings.scaling
    return task.remember(f"{pretext} {shape}", lambda: _pretrain(task, pretext))


def _pretrain(task: Task, pretext: str) -> Chain:
    inputs, generator, runtime = task.inputs(), task.generator(pretext), task.runtime
    features = run(inputs, task.pool)
    shuffler = Shuffler(
        features.to(runtime.device), tie_copies(features, inputs.sources), generator
    )
    sizes = (inputs.width, *hidden_sizes(task))
    body = hidden_layers(sizes, task.settings.activation or "relu", generator, FAST_GAIN)
    body.to(runtime.device)
    schedule = Schedule(
        steps=min(STEPS, len(features)),
        weight_decay=WEIGHT_DECAY,
        low_precision=label_schedule(task).low_precision,
    )
    outputs = inputs.width + shuffler.n_columns if pretext == "restore" else PROJECTION
    head = Dense.he(sizes[-1], outputs, generator, FAST_GAIN).to(runtime.device)
    if pretext == "restore":
        restore(body, head, shuffler, SHUFFLE_RATE, schedule, runtime)
    else:
        schedule = replace(schedule, batch_size=128)
        contrast(body, head, shuffler, SHUFFLE_RATE, TEMPERATURE, schedule, runtime)
    return body.cpu()
