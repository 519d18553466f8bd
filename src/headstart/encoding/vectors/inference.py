"""Running a pretrained encoder as fast as the processor allows, with its usual results.

Lower precision would be faster still, but a cell's vector would then depend on its batch.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)
Batch = TypeVar("Batch")
Result = TypeVar("Result")

# Tokens in a batch. A processor is fastest while they stay in its cache, and a GPU with many.
CPU_TOKENS, GPU_TOKENS = 384, 32_768
# The modules of the default encoders in which a layer is followed by its activation and no more.
ACTIVATIONS = {
    ("BertIntermediate", "dense"): "intermediate_act_fn",
    ("Dinov2MLP", "fc1"): "activation_fn",
}


def for_inference(model: Model, device: torch.device) -> Model:
    """The model on that device. On a processor its products go through oneDNN, which in float32 is
    up to twice as fast as PyTorch's default.
    """
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        for parent in list(model.modules()):
            for name, layer in list(parent.named_children()):
                if type(layer) is nn.Linear:
                    setattr(parent, name, _OneDnnLinear(layer, gelu=_took_gelu(parent, name)))
    return model.to(device)


def _took_gelu(parent: nn.Module, linear: str) -> bool:
    """Removes the GELU that follows this layer, if one does, for the product to apply it."""
    name = ACTIVATIONS.get((type(parent).__name__, linear), "")
    if type(getattr(parent, name, None)).__name__ != "GELUActivation":
        return False
    setattr(parent, name, nn.Identity())
    return True


class _OneDnnLinear(nn.Module):
    def __init__(self, linear: nn.Linear, *, gelu: bool) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), CPU_TOKENS)
        self.bias, self.after = linear.bias, ("gelu", "none") if gelu else ("none", "")

    def forward(self, x: Tensor) -> Tensor:
        kind, algorithm = self.after
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, kind, [], algorithm)


def by_tokens(tokens: np.ndarray, device: torch.device) -> Iterator[np.ndarray]:
    """Batches of positions, the longest first, in which little has to be padded."""
    order = np.argsort(-tokens, kind="stable")
    room = CPU_TOKENS if device.type == "cpu" else GPU_TOKENS
    while len(order):
        size = max(room // tokens[order[0]], 1)
        yield order[:size]
        order = order[size:]


def on_all_cores(
    work: Callable[[Batch], Result], batches: Sequence[Batch], device: torch.device
) -> list[Result]:
    """Each core takes whole batches. Sharing one, they would wait for each other at every layer."""
    cores = torch.get_num_threads()
    if device.type != "cpu" or min(cores, len(batches)) == 1:
        return [work(batch) for batch in batches]
    try:
        with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, batches))
    finally:
        torch.set_num_threads(cores)
