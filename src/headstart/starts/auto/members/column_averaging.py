"""A Gaussian process that is averaged over which columns matter.

Its kernel has a linear, an additive and a Laplace term, in which each column counts by its weight,
and a term that only exact copies of a row share. Few labels cannot settle the weights, so
Metropolis chains sample them from their posterior, and the samples' predictions are averaged.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headstart.networks.layer import as_float32
from headstart.representation.columns import KernelColumns
from headstart.starts.auto.members.base import FEW_FOLDS, MemberScores
from headstart.starts.auto.members.ridge import leave_one_out
from headstart.starts.task import Task

# Priors are normal on the log scale. These are the means and deviations for the four terms'
# amplitudes, the Laplace term's decay and the noise's variance, given targets of unit variance.
LOG_MEANS = torch.tensor([-1.5, -1.5, -1.0, -1.8, 0.0, -1.8], dtype=torch.float32)
LOG_DEVIATIONS = torch.tensor([1.0, 1.0, 1.0, 1.2, 0.5, 1.2], dtype=torch.float32)
# The deviation for a column's weight: a few columns are expected to matter far more than the rest.
COLUMN_DEVIATION = 2.0
# Two levels of a category are as far apart as numbers that differ by so many deviations.
LEVEL_DISTANCE = 1.3
# Rows that are closer than this differ only by rounding.
SAME = 1e-5
# Chains for each fold, their steps, and the share of parameters that a step draws again.
CHAINS, STEPS, REDRAWN = 6, 100, 1 / 8
# A chain sees at most so many labels, since a step takes the cube of their number.
CHAIN_ROWS = 64
# Spread over the classes before a logarithm is taken.
FLOOR = 0.3
# Keeps the kernel matrix positive definite in float32.
JITTER = 1e-3
# The weight of a row that only fills a batch.
NO_WEIGHT = 1e-8
# Pairs of rows times columns that are compared at once, so that they stay in the cache.
CELLS_AT_ONCE = 500_000


class Kernels(NamedTuple):
    """Sampled kernels. ``weights`` are (..., samples, columns), the others (..., samples, 1)."""

    weights: Tensor
    linear: Tensor
    additive: Tensor
    laplace: Tensor
    copies: Tensor
    decay: Tensor
    noise: Tensor

    @classmethod
    def of(cls, draws: Tensor, log_prior: Tensor) -> "Kernels":
        """From ``draws`` (..., samples, parameters), which are standard normal under the prior."""
        scales, columns = draws.tensor_split([len(LOG_MEANS)], dim=-1)
        scales = (LOG_MEANS + LOG_DEVIATIONS * scales).exp()
        return cls((log_prior + COLUMN_DEVIATION * columns).softmax(dim=-1), *scales.split(1, -1))

    def between(self, pairs: "Pairs") -> Tensor:
        """Of shape (..., samples, pairs), without the noise and the constant term."""
        total = ((-self.decay * self.weights) @ pairs.distances).exp_().mul_(self.laplace)
        total += (self.linear * self.weights) @ pairs.products
        total += (self.additive * self.weights) @ pairs.closeness
        return total.addcmul_(self.copies, pairs.same)


class Pairs(NamedTuple):
    """How two rows compare in each column (..., columns, pairs), and in all (..., 1, pairs)."""

    distances: Tensor
    products: Tensor
    closeness: Tensor
    same: Tensor

    @classmethod
    def of(cls, rows: Tensor, others: Tensor, n_numbers: int) -> "Pairs":
        """Of each of ``rows`` (..., n, columns) with each of ``others``."""
        first, second = rows.mT.contiguous()[..., None], others.mT.contiguous()[..., None, :]
        distances, products = (first - second).abs_().flatten(-2), (first * second).flatten(-2)
        differ = distances[..., n_numbers:, :].clamp_(max=1)
        products[..., n_numbers:, :] = 1 - differ
        differ *= LEVEL_DISTANCE
        same = distances.sum(dim=-2, keepdim=True) < SAME
        return cls(distances, products, distances.neg().exp_(), same.float())


@dataclass(frozen=True)
class _Labels:
    """``targets`` (n, outputs) are centered, with a variance of 1 for each of ``free`` outputs."""

    values: Tensor
    targets: Tensor
    weights: Tensor
    free: int


def column_averaging(task: Task) -> MemberScores:
    """Each chain leaves out one fold, and alone judges that fold's rows. All of them predict."""
    columns, n = task.representation.geometry.columns, len(task.y)
    mean = np.average(task.outputs, axis=0, weights=task.weights)
    free = len(np.unique(task.y)) - 1
    deviation = np.sqrt(np.square(task.outputs - mean).sum() / n / free) or 1.0
    parts = columns.values(task.labeled), (task.outputs - mean) / deviation, task.relative_weights
    values, targets, weights = map(as_float32, parts)
    labels = _Labels(values, targets, weights, free)
    folds = list(task.folds(FEW_FOLDS)) or [np.zeros(n, dtype=bool)]
    kernels = _sample(labels, columns, ~np.array(folds), task.generator("column weights"))
    matrices = 1 + _cross(kernels, labels.values, labels.values, columns.n_numbers).double()
    noise = torch.diag_embed(kernels.noise / labels.weights.clamp(min=NO_WEIGHT) + JITTER)
    solvers = torch.cholesky_inverse(torch.linalg.cholesky(matrices + noise))
    held_out = np.full(task.outputs.shape, np.nan)
    for held, own, inverses in zip(
        folds, matrices.split(CHAINS), solvers.split(CHAINS), strict=True
    ):
        each = zip(own.numpy(), inverses.numpy(), strict=True)
        held_out[held] = np.mean([leave_one_out(*pair, task, mean) for pair in each], axis=0)[held]
    coefficients = (solvers @ labels.targets.double()).float() * (deviation / len(solvers))
    bias = mean + coefficients.sum(dim=(0, 1)).numpy()

    def estimates(positions: np.ndarray) -> np.ndarray:
        size = max(CELLS_AT_ONCE // n // max(labels.values.shape[1], len(solvers)), 1)
        sums = [
            (_cross(kernels, part, labels.values, columns.n_numbers) @ coefficients).sum(dim=0)
            for part in torch.from_numpy(columns.values(positions)).split(size)
        ]
        return torch.cat(sums).numpy() + bias

    return MemberScores(_as_scores(held_out), lambda at: _as_scores(estimates(at)))


def _as_scores(estimates: np.ndarray) -> np.ndarray:
    """Estimates of one-hot labels are nearly probabilities, but may be negative."""
    return np.log(estimates.clip(0) + FLOOR / estimates.shape[1])


def _cross(kernels: Kernels, rows: Tensor, others: Tensor, n_numbers: int) -> Tensor:
    """The kernels' matrices (samples, rows, others)."""
    flat = kernels.between(Pairs.of(rows, others, n_numbers))
    return flat.view(len(flat), len(rows), len(others))


def _sample(
    labels: _Labels, columns: KernelColumns, used: np.ndarray, generator: torch.Generator
) -> Kernels:
    """The last states of ``CHAINS`` chains for each mask of ``used`` (folds, n), run as one batch.

    Proposals come from the prior, so a step is accepted by the ratio of marginal likelihoods.
    """
    uniform = partial(torch.rand, generator=generator, dtype=torch.float32)
    seen, size = torch.from_numpy(used), min(int(used.sum(axis=1).max()), CHAIN_ROWS)
    rows = (seen + uniform(seen.shape)).topk(size).indices
    pairs = Pairs.of(labels.values[rows], labels.values[rows], columns.n_numbers)
    weights = (labels.weights[rows] * seen.gather(1, rows)).clamp(min=NO_WEIGHT)[:, None]
    targets, log_prior = labels.targets[rows][:, None], torch.from_numpy(columns.log_prior)

    def log_likelihood(draws: Tensor) -> Tensor:
        kernels = Kernels.of(draws, log_prior)
        matrices = kernels.between(pairs).add_(1).unflatten(-1, (size, size))
        # Noise on the rows that fill the batch is constant, so that they count for nothing.
        noise = torch.where(weights > NO_WEIGHT, kernels.noise, 1) / weights
        matrices.diagonal(dim1=-2, dim2=-1).add_(noise + JITTER)
        factors, failed = torch.linalg.cholesky_ex(matrices)
        misfit = torch.linalg.solve_triangular(factors, targets, upper=False).square().sum((-2, -1))
        volume = factors.diagonal(dim1=-2, dim2=-1).log().sum(dim=-1)
        return torch.where(failed > 0, -torch.inf, -misfit / 2 - labels.free * volume)

    shape = len(used), CHAINS, len(LOG_MEANS) + len(log_prior)
    normal = partial(torch.randn, shape, generator=generator, dtype=torch.float32)
    state = normal()
    current = log_likelihood(state)
    for _ in range(STEPS):
        redrawn = uniform(shape) < REDRAWN
        proposal = torch.where(redrawn, normal(), state)
        proposed = log_likelihood(proposal)
        accepted = uniform(shape[:2]).log() < proposed - current
        state = torch.where(accepted[..., None], proposal, state)
        current = torch.where(accepted, proposed, current)
    return Kernels.of(state.flatten(0, 1), log_prior)
