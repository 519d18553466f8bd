"""Predictions in float64. In float32 a row's last digits depend on its batch."""

from copy import deepcopy
from functools import partial
from weakref import WeakKeyDictionary, ref

import numpy as np
import torch
from torch import Tensor, nn

from headstart.networks.containers import Chain
from headstart.networks.fusion import run_fused
from headstart.networks.inputs import Inputs
from headstart.networks.layer import run

# Kept beside the networks and not in them, so that predicting changes no estimator.
_copies: WeakKeyDictionary[nn.Module, nn.Module] = WeakKeyDictionary()


class _Shared:
    """The forward pass of several equal first layers, which is made once for a batch."""

    def __init__(self, layer: Inputs) -> None:
        self._layer = layer
        self._last: tuple[ref[Tensor], Tensor] | None = None

    def __call__(self, x: Tensor) -> Tensor:
        last = self._last  # read once, since another thread may replace it
        if last is None or last[0]() is not x:
            last = self._last = ref(x, self._forget), Inputs.forward(self._layer, x)
        return last[1]

    def _forget(self, _: ref[Tensor]) -> None:
        self._last = None


def run_in_float64(network: nn.Module, rows: np.ndarray) -> Tensor:
    """:func:`run` on a float64 copy, which is made again only when the network has changed."""
    copy = _copies.get(network)
    if copy is None or not _same_tensors(network, copy):
        copy = deepcopy(network).double()
        _share_first_layers(copy)
        _fuse_chains(copy)
        _copies[network] = copy
    return run(copy, rows)


def _share_first_layers(network: nn.Module) -> None:
    """Each member of a committee begins with its own copy of the first layer."""
    distinct: list[Inputs] = []
    for layer in network.modules():
        if isinstance(layer, Inputs):
            twin = next((other for other in distinct if _same_tensors(layer, other)), None)
            if twin is None:
                distinct.append(layer)
            layer.forward = twin.forward if twin else _Shared(layer)  # type: ignore[method-assign]


def _fuse_chains(network: nn.Module) -> None:
    for chain in network.modules():
        if isinstance(chain, Chain):
            chain.forward = partial(run_fused, list(chain.layers))  # type: ignore[method-assign]


def _same_tensors(network: nn.Module, copy: nn.Module) -> bool:
    ours, theirs = network.state_dict(), copy.state_dict()
    return ours.keys() == theirs.keys() and all(
        torch.equal(ours[name].to(tensor), tensor) for name, tensor in theirs.items()
    )
