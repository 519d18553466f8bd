"""Networks that are pretrained on rows alone, and the features that they give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from headstart.networks.containers import Chain, Join
from headstart.networks.dense import Dense, hidden_layers
from headstart.networks.inputs import Inputs
from headstart.networks.layer import run
from headstart.networks.pretext import restore
from headstart.networks.runtime import Runtime
from headstart.networks.shuffling import Shuffler, tie_copies
from headstart.networks.training import Schedule
from headstart.representation.axes import AXIS_ROWS, leading_axes, spread


class Pretext(NamedTuple):
    """A network's default layers and its training. A small table gets a step for every two rows."""

    sizes: tuple[int, ...]
    steps: int
    batch_size: int
    learning_rate: float
    contrastive: bool


# For a few hundred labels, wider, deeper or longer-trained layers give no better features.
FOR_FEATURES = Pretext((128, 128), 250, 128, 1e-2, contrastive=True)
# Thousands of labels can fill a larger network.
FOR_FINE_TUNING = Pretext((256, 256), 600, 192, 4e-3, contrastive=False)
# Narrower layers gain nothing from bfloat16.
WIDE_LAYER = 256
# Pretraining starts from smaller weights than He's, so that little of them outlasts it.
FAST_GAIN = 0.4
CONTRAST_WIDTH = 64
WEIGHT_DECAY = 0.2
# The principal axes kept of all layers together.
WIDTH = 128
# The features' total deviation, at which scikit-learn's default penalties suit few labels.
DEVIATION = 4.0


def pretrain(
    pretext: Pretext,
    inputs: Inputs,
    pool: np.ndarray,
    sizes: Sequence[int],
    activation: str,
    generator: torch.Generator,
    runtime: Runtime,
) -> Chain:
    """Hidden layers that have learned this pretext task, from the first layer's features on."""
    features = run(inputs, pool)
    sources = tie_copies(features, inputs.sources)
    body = hidden_layers((inputs.width, *sizes), activation, generator, FAST_GAIN)
    head = Dense.he(sizes[-1], inputs.width + len(sources.unique()), generator, FAST_GAIN)
    projection = Dense.he(sizes[-1], CONTRAST_WIDTH, generator, FAST_GAIN)
    trained = nn.ModuleList([body, head, projection])
    runtime = runtime.for_training(trained, pretext.batch_size)
    shuffler = Shuffler(features.to(runtime.device), sources, generator)
    trained.to(runtime.device)
    schedule = Schedule(
        steps=min(pretext.steps, len(features) // 2),
        batch_size=pretext.batch_size,
        learning_rate=pretext.learning_rate,
        weight_decay=WEIGHT_DECAY,
        low_precision=max(sizes) >= WIDE_LAYER,
    )
    restore(body, head, shuffler, schedule, runtime, projection if pretext.contrastive else None)
    return body.cpu()


def principal_features(
    inputs: Inputs, bodies: Sequence[Chain], sizes: Sequence[int], pool: np.ndarray
) -> Chain:
    """Raw rows to the principal axes of the inputs and of every layer of these bodies."""
    joined = Join([Chain([]), *(every_layer(list(body.layers)) for body in bodies)])
    points = run(Chain([inputs, joined]), pool[:AXIS_ROWS]).numpy()
    blocks = np.split(points, np.cumsum([inputs.width, *[*sizes] * len(bodies)])[:-1], axis=1)
    gains = np.concatenate([np.full(block.shape[1], 1 / spread(block), "f4") for block in blocks])
    mean = points.mean(axis=0)
    axes, _ = leading_axes((points - mean) * gains, WIDTH)
    weight = axes * gains[:, None]
    weight *= DEVIATION / spread(points @ weight)
    return Chain([inputs, joined, Dense(weight.T, -mean @ weight)])


def every_layer(layers: Sequence[nn.Module]) -> Chain:
    """Pairs of a dense layer and its activation, giving the output of each pair side by side."""
    if len(layers) <= 2:
        return Chain(layers)
    return Chain([*layers[:2], Join([Chain([]), every_layer(layers[2:])])])
