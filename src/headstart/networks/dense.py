"""Fully connected layers and their activations."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from headstart.networks.containers import Chain
from headstart.networks.layer import Layer, as_float32

FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "logistic": torch.sigmoid,
    "square": torch.square,
    "cosine": torch.cos,
    "log": torch.log,
    "softmax": lambda x: torch.softmax(x, dim=-1),
}


class Dense(Layer):
    """``x @ weight.T + bias``, with ``weight`` of shape (outputs, inputs)."""

    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        self.weight = nn.Parameter(as_float32(weight))
        self.bias = nn.Parameter(as_float32(bias))

    @classmethod
    def zeros(cls, inputs: int, outputs: int) -> "Dense":
        return cls(torch.zeros(outputs, inputs), torch.zeros(outputs))

    @classmethod
    def he(cls, inputs: int, outputs: int, generator: torch.Generator, gain: float = 1) -> "Dense":
        """Normal weights of deviation sqrt(2 / inputs), after He and co-authors (2015)."""
        weight = torch.randn(outputs, inputs, generator=generator, dtype=torch.float32)
        return cls(weight * gain * math.sqrt(2 / inputs), torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{self.weight.shape[1]} -> {self.weight.shape[0]}"


class Activation(Layer):
    """One of ``FUNCTIONS``."""

    def __init__(self, function: str) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return FUNCTIONS[self.function](x)

    def extra_repr(self) -> str:
        return self.function


def hidden_layers(
    sizes: Sequence[int], activation: str, generator: torch.Generator, gain: float = 1
) -> Chain:
    """He-initialized layers from ``sizes[0]`` inputs, each followed by the activation."""
    layers: list[Layer] = []
    for inputs, outputs in pairwise(sizes):
        layers += [Dense.he(inputs, outputs, generator, gain), Activation(activation)]
    return Chain(layers)
