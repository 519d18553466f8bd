"""Rows lifted onto a sphere, where a plane cuts off a neighborhood."""

import torch
from torch import Tensor

from headstart.networks.layer import Layer


class Sphere(Layer):
    """Appends sqrt(radius^2 - |x|^2) to each row, or 0 to a row beyond the radius."""

    def __init__(self, radius: float) -> None:
        super().__init__()
        self.radius = radius

    def forward(self, x: Tensor) -> Tensor:
        height = (self.radius**2 - x.square().sum(dim=1, keepdim=True)).clamp(min=0).sqrt()
        return torch.cat([x, height], dim=1)

    def extra_repr(self) -> str:
        return f"radius {self.radius:.3g}"
