"""Operator fusion for prediction, where copying wide rows takes as long as multiplying them."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn

from headstart.networks.containers import Chain, Join
from headstart.networks.dense import Activation, Dense


def run_fused(layers: Sequence[nn.Module], x: Tensor) -> Tensor:
    """These layers in turn, without the copies that a join and a ReLU would make."""
    while layers:
        match layers:
            case [Join() as join, Dense() as dense, *layers]:
                x = _dense_on_blocks(dense, _blocks(join, x))
            case [Dense() as dense, Activation(function="relu"), *layers]:
                x = dense(x).relu_()
            case [first, *layers]:
                x = first(x)
    return x


def _dense_on_blocks(dense: Dense, blocks: Iterable[Tensor]) -> Tensor:
    total: Tensor = dense.bias
    weight: Tensor = dense.weight
    for block in blocks:
        own, weight = weight.tensor_split([block.shape[1]], dim=1)
        total = torch.addmm(total, block.to(own.dtype), own.T)
    return total


def _blocks(layer: nn.Module, x: Tensor) -> Iterator[Tensor]:
    """The layer's output, as the blocks that its last joins would put side by side."""
    if isinstance(layer, Join):
        for branch in layer.branches:
            yield from _blocks(branch, x)
    elif isinstance(layer, Chain) and layer.layers and isinstance(layer.layers[-1], Join):
        *leading, last = layer.layers
        yield from _blocks(last, run_fused(leading, x))
    else:
        yield layer(x)
