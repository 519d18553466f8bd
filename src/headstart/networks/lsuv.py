"""Layer-sequential unit-variance initialization, after Mishkin and Matas (2016)."""

from typing import Any

import torch
from torch import Tensor, nn

from headstart.networks.dense import Dense

WEIGHTED = (Dense, nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)
# Outputs that vary less are rounding noise, which scaling would only magnify.
LEAST_DEVIATION = 1e-12


def weighted_layers(module: nn.Module) -> list[Any]:
    """The module's fully connected and convolutional layers."""
    return [layer for layer in module.modules() if isinstance(layer, WEIGHTED)]


@torch.no_grad()
def orthogonal_(module: nn.Module, generator: torch.Generator, gain: float = 1.0) -> None:
    """Give every weighted layer orthonormal weights times ``gain``, and zero biases."""
    for layer in weighted_layers(module):
        drawn = torch.empty(layer.weight.shape, dtype=torch.float32, device=generator.device)
        layer.weight.copy_(nn.init.orthogonal_(drawn, gain, generator=generator))
        if layer.bias is not None:
            layer.bias.zero_()


@torch.no_grad()
def lsuv_(module: nn.Module, batch: Tensor, generator: torch.Generator) -> None:
    """Draw orthonormal weights, then scale each layer's output on ``batch`` to variance 1.

    With zero biases an output is proportional to its weights, so one forward pass that scales
    each layer as it is reached is exact. A layer that runs twice is scaled for its first use.
    """
    orthogonal_(module, generator)
    pending = set(weighted_layers(module))

    def scale(layer: Any, _: Any, output: Tensor) -> Tensor:
        if layer not in pending:
            return output
        pending.remove(layer)
        deviation = float(output.float().std(correction=0))
        if not deviation > LEAST_DEVIATION:
            return output
        layer.weight /= deviation
        return output / deviation

    modes = {part: part.training for part in module.modules()}
    hooks = [layer.register_forward_hook(scale) for layer in pending]
    try:
        module.eval()(batch)
    finally:
        for hook in hooks:
            hook.remove()
        for part, training in modes.items():
            part.training = training
