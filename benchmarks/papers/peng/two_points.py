"""Figure 2: the function that a network draws through two points, by its initial weights."""

from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchmarks.store import Store

POINTS = (0.1, 0.5)
GRID = np.linspace(-1, 1, 41)
SIZES = (1, 128, 128, 1)
ACTIVATIONS = {"ReLU": torch.relu, "tanh": torch.tanh}
DEVIATIONS = (0.004, 0.4)
SEEDS = 10
# The paper trains "until the loss became 0" and names no optimizer; this is Adam's usual rate.
LEARNING_RATE = 1e-3
ZERO_LOSS = 1e-8
MAX_STEPS = 5000


def fit_two_points(activation: str, deviation: float, seed: int) -> dict[str, Any]:
    """The fitted function on ``GRID``, its loss, and its ``bend``: how far it is from straight.

    The bend is the root mean square distance from the straight line nearest to the function.
    """
    generator, reach = torch.Generator().manual_seed(seed), 2 * deviation
    draw = partial(torch.nn.init.trunc_normal_, std=deviation, a=-reach, b=reach)
    weights = [draw(torch.empty(after, n), generator=generator) for n, after in pairwise(SIZES)]
    biases = [torch.zeros(size) for size in SIZES[1:]]

    def network(x: torch.Tensor) -> torch.Tensor:
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            x = ACTIVATIONS[activation](functional.linear(x, weight, bias))
        return functional.linear(x, weights[-1], biases[-1])

    parameters = [tensor.requires_grad_() for tensor in weights + biases]
    optimizer = torch.optim.Adam(parameters, LEARNING_RATE, fused=True)
    points = torch.tensor(POINTS)[:, None]
    for _ in range(MAX_STEPS):
        loss = functional.mse_loss(network(points), points)
        if loss < ZERO_LOSS:
            break
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    curve = network(torch.tensor(GRID).float()[:, None]).detach().double().numpy()[:, 0]
    line = np.polynomial.Polynomial.fit(GRID, curve, 1)(GRID)
    return {
        "loss": float(f"{loss.item():.2g}"),
        "bend": round(float(np.std(curve - line)), 4),
        "curve": curve.round(3).tolist(),
    }


def run(store: Store) -> None:
    for activation, deviation, seed in product(ACTIVATIONS, DEVIATIONS, range(SEEDS)):
        key = {"activation": activation, "deviation": deviation, "seed": seed}
        store.run(partial(fit_two_points, activation, deviation, seed), **key)
