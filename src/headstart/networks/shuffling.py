"""Rows whose cells are drawn from other rows: real columns, broken joint distribution."""

import torch
from torch import Tensor

# Correlation above which one column counts as a copy of another.
COPY_CORRELATION = 0.999
# Rows that are enough to tell a copy.
COPY_ROWS = 2000
# Redraws of a shuffled row that equals a real one; in some tables every possible row is real.
REDRAWS = 20


def tie_copies(features: Tensor, sources: Tensor) -> Tensor:
    """``sources`` with columns that copy each other merged, so that they are shuffled together.

    A copy that no longer matches its original gives a shuffled row away, and the network then
    learns nothing else. Two columns are copies when every feature of each has a twin in the other.
    """
    sample = features[:: max(1, len(features) // COPY_ROWS)].float()
    unit = torch.nn.functional.normalize(sample - sample.mean(dim=0), dim=0)
    twins = ((unit.T @ unit).abs() > COPY_CORRELATION).nonzero()
    varying = sources[unit.abs().amax(dim=0) > 0].bincount(minlength=int(sources.max()) + 1)
    matched = torch.stack([twins[:, 0], sources[twins[:, 1]]], dim=1).unique(dim=0)
    pairs, counts = torch.stack([sources[matched[:, 0]], matched[:, 1]]).unique(
        dim=1, return_counts=True
    )
    copy, original = pairs[:, (counts == varying[pairs[0]]) & (counts == varying[pairs[1]])]
    first = torch.arange(len(varying)).scatter_reduce(0, copy, original, "amin")
    return first[sources]


class Shuffler:
    """Draws shuffled rows from ``features`` (rows, width).

    Features with the same number in ``sources`` (width,) move together, as the one-hot parts of
    a category must. Random numbers are drawn on the processor, whatever the device.
    """

    def __init__(self, features: Tensor, sources: Tensor, generator: torch.Generator) -> None:
        self.features, self.generator = features, generator
        columns, self.sources = sources.cpu().unique(return_inverse=True)
        self.n_columns = len(columns)

    def rows(self, count: int) -> Tensor:
        """``count`` rows whose every cell comes from a row chosen at random."""
        shape = (count, self.n_columns)
        return self._gather(torch.randint(len(self.features), shape, generator=self.generator))

    def table(self) -> Tensor:
        """The whole table with each column permuted independently."""
        shape = (len(self.features), self.n_columns)
        return self._gather(torch.rand(shape, generator=self.generator).argsort(dim=0))

    def partly(self, batch: Tensor, rate: float) -> tuple[Tensor, Tensor]:
        """The rows at ``batch`` with a share of their cells shuffled, and a mask of those cells."""
        shape = (len(batch), self.n_columns)
        chosen = torch.rand(shape, generator=self.generator) < rate
        donors = torch.randint(len(self.features), shape, generator=self.generator)
        rows = self._gather(torch.where(chosen, donors, batch[:, None]))
        return rows, chosen.to(rows.device)

    def without_real(self, shuffled: Tensor) -> Tensor:
        """``shuffled`` with each row that equals a real one drawn again."""
        real = _fingerprints(self.features)
        for _ in range(REDRAWS):
            collides = torch.isin(_fingerprints(shuffled), real)
            if not collides.any():
                break
            shuffled = shuffled.index_put((collides,), self.rows(int(collides.sum())))
        return shuffled

    def _gather(self, donors: Tensor) -> Tensor:
        index = donors.gather(1, self.sources.expand(len(donors), -1))
        return self.features.gather(0, index.to(self.features.device))


def _fingerprints(rows: Tensor) -> Tensor:
    """A 64-bit hash of each row's bits."""
    keys = torch.randint(2**62, rows.shape[1:], generator=torch.Generator().manual_seed(0))
    return (rows.float().contiguous().view(torch.int32) * keys.to(rows.device)).sum(dim=1)
