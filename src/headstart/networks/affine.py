"""A fixed change of units."""

import numpy as np
import torch
from torch import Tensor

from headstart.networks.layer import Layer


class Affine(Layer):
    """``x * gain + shift``, column by column, in the precision that those two are given in."""

    gain: Tensor
    shift: Tensor

    def __init__(self, gain: Tensor | np.ndarray, shift: Tensor | np.ndarray) -> None:
        super().__init__()
        self.keep(gain=torch.as_tensor(gain), shift=torch.as_tensor(shift))

    def forward(self, x: Tensor) -> Tensor:
        return x.to(self.gain.dtype) * self.gain + self.shift
