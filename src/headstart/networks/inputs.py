"""A network's first layer: raw float64 columns to scaled float32 features."""

import torch
from torch import Tensor
from torch.nn import functional

from headstart.networks.layer import Layer

# Far beyond any real z-score, and small enough that its square still fits float32.
Z_LIMIT = 1e6
# Where the soft clip z / sqrt(1 + (z / SQUASH)^2) levels off.
SQUASH = 3.0


class Inputs(Layer):
    """Features in three blocks: numbers, one-hot levels and flags for missing values.

    Parameters
    ----------
    numbers : (n,) positions of the numeric columns. A missing value becomes ``center``.
    center, scale : (n,) give z = (x - center) / scale.
    knots, ranks : (n, k) a rising piecewise-linear map from z to a standardized rank. With
        k > 0 a number's feature is the mean of that rank and the softly clipped z; else z.
    levels : (m,) the column of each one-hot feature, which is 1 for codes ``low`` to ``high``.
    flags : (f,) the columns that get a flag.
    gain, shift : (n + m + f,) applied last.
    """

    numbers: Tensor
    center: Tensor
    scale: Tensor
    knots: Tensor
    ranks: Tensor
    levels: Tensor
    low: Tensor
    high: Tensor
    flags: Tensor
    gain: Tensor
    shift: Tensor

    def __init__(
        self,
        numbers: Tensor,
        center: Tensor,
        scale: Tensor,
        knots: Tensor,
        ranks: Tensor,
        levels: Tensor,
        low: Tensor,
        high: Tensor,
        flags: Tensor,
        gain: Tensor,
        shift: Tensor,
    ) -> None:
        super().__init__()
        self.keep(numbers=numbers, center=center, scale=scale, knots=knots, ranks=ranks)
        self.keep(levels=levels, low=low, high=high, flags=flags, gain=gain, shift=shift)

    @property
    def sources(self) -> Tensor:
        """The column that each feature comes from."""
        return torch.cat([self.numbers, self.levels, self.flags])

    @property
    def width(self) -> int:
        return len(self.gain)

    def forward(self, x: Tensor) -> Tensor:
        blocks = [block.float() for block in self._blocks(x)]
        return torch.cat(blocks, dim=1) * self.gain + self.shift

    def _blocks(self, x: Tensor) -> list[Tensor]:
        z = (_columns(x, self.numbers) - self.center) / self.scale
        z = z.nan_to_num(0).clamp(-Z_LIMIT, Z_LIMIT)
        if self.knots.numel():
            z = (self._rank(z) + z * torch.rsqrt(1 + (z / SQUASH) ** 2)) / 2
        codes = _columns(x, self.levels)
        return [z, (codes >= self.low) & (codes <= self.high), _columns(x, self.flags).isnan()]

    def _rank(self, z: Tensor) -> Tensor:
        z = z.T.contiguous()
        above = _count_below(self.knots, z).clamp(1, self.knots.shape[1] - 1)
        left, right = self.knots.gather(1, above - 1), self.knots.gather(1, above)
        along = ((z - left) / (right - left)).nan_to_num(0).clamp(0, 1)
        return torch.lerp(self.ranks.gather(1, above - 1), self.ranks.gather(1, above), along).T

    def extra_repr(self) -> str:
        return f"{self.width} features"


class VectorInputs(Inputs):
    """The same, and then the cells of text and image columns' vectors, with 0 for a missing one.

    Parameters
    ----------
    vectors : (v,) the positions of those cells.
    owners : (n + m + f + v,) the source column of each feature.
    """

    vectors: Tensor
    owners: Tensor

    def __init__(
        self,
        numbers: Tensor,
        center: Tensor,
        scale: Tensor,
        knots: Tensor,
        ranks: Tensor,
        levels: Tensor,
        low: Tensor,
        high: Tensor,
        flags: Tensor,
        gain: Tensor,
        shift: Tensor,
        vectors: Tensor,
        owners: Tensor,
    ) -> None:
        super().__init__(
            numbers, center, scale, knots, ranks, levels, low, high, flags, gain, shift
        )
        self.keep(vectors=vectors, owners=owners)

    @property
    def sources(self) -> Tensor:
        return self.owners

    def _blocks(self, x: Tensor) -> list[Tensor]:
        return [*super()._blocks(x), x.index_select(1, self.vectors).nan_to_num_(0)]


def _columns(x: Tensor, positions: Tensor) -> Tensor:
    """``x[:, positions]``, several times sooner."""
    return x.gather(1, positions.expand(len(x), -1))


def _count_below(knots: Tensor, z: Tensor) -> Tensor:
    """``torch.searchsorted`` without branches, which a processor cannot predict."""
    bits = knots.shape[1].bit_length()
    padded = functional.pad(knots, (0, 2**bits - knots.shape[1]), value=torch.inf)
    count = torch.zeros(z.shape, dtype=torch.int64, device=z.device)
    for step in (2**bit for bit in reversed(range(bits))):
        count.add_(padded[:, step - 1 :].gather(1, count) < z, alpha=step)
    return count
