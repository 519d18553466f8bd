"""Layers that are made of other layers."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn

from headstart.networks.layer import Layer, as_float32


class Chain(Layer):
    """Layers one after another. With none, it passes its input on."""

    def __init__(self, layers: Iterable[nn.Module]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x)
        return x

    def split_fixed(self) -> tuple["Chain", "Chain"]:
        """The leading layers that have nothing to train, and the rest."""
        layers = list(self.layers)
        trained = (i for i, layer in enumerate(layers) if list(layer.parameters()))
        cut = next(trained, len(layers))
        return Chain(layers[:cut]), Chain(layers[cut:])


class Join(Layer):
    """The outputs of several branches, side by side."""

    def __init__(self, branches: Iterable[nn.Module]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], dim=1)


class Sum(Layer):
    """The outputs of several branches, added up."""

    def __init__(self, branches: Iterable[nn.Module]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([branch(x) for branch in self.branches]).sum(dim=0)


class Product(Layer):
    """The outputs of several branches, multiplied. One with a single output scales the others."""

    def __init__(self, branches: Iterable[nn.Module]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, x: Tensor) -> Tensor:
        return reduce(torch.mul, (branch(x) for branch in self.branches))


class Mixture(Layer):
    """The logarithm of a weighted mean of the branches' probabilities. Branches give logits."""

    weights: Tensor

    def __init__(self, branches: Iterable[nn.Module], weights: Any) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        self.keep(weights=as_float32(weights))

    def forward(self, x: Tensor) -> Tensor:
        members = torch.stack([branch(x).log_softmax(dim=1) for branch in self.branches])
        return (members + self.weights.log()[:, None, None]).logsumexp(dim=0)
