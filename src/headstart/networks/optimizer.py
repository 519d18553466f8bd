"""A step of AdamW or of plain gradient descent.

PyTorch's optimizer classes import its compiler, which takes about as long as a whole
pretraining. The functions that they call do not.
"""

from collections.abc import Sequence

import torch
from torch import nn
from torch.optim.adamw import adamw


class Optimizer:
    def __init__(
        self, parameters: Sequence[nn.Parameter], solver: str, weight_decay: float
    ) -> None:
        self.parameters, self.solver, self.weight_decay = parameters, solver, weight_decay
        self.moments = {
            p: (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros((), dtype=torch.float32))
            for p in (parameters if solver == "adam" else ())
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move the parameters that have a gradient, and clear it."""
        gradients = {p: p.grad for p in self.parameters if p.grad is not None}
        if self.solver == "sgd":
            for parameter, gradient in gradients.items():
                parameter.sub_(gradient, alpha=rate)
        elif gradients:
            means, squares, counts = map(list, zip(*map(self.moments.get, gradients), strict=True))
            adamw(
                [*gradients],
                [*gradients.values()],
                means,
                squares,
                [],
                counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.weight_decay,
                eps=1e-8,
                maximize=False,
            )
        for parameter in gradients:
            parameter.grad = None
