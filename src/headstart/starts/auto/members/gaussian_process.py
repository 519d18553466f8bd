"""Members that are Gaussian processes: features that span a kernel, and a ridge head on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headstart.networks.affine import Affine
from headstart.networks.containers import Chain, Join
from headstart.networks.dense import Activation, Dense
from headstart.networks.inputs import Inputs
from headstart.networks.layer import Layer, as_float32, run
from headstart.representation.axes import AXIS_ROWS, leading_axes
from headstart.starts.auto.members.base import FEW_FOLDS, MemberScores, constructed
from headstart.starts.auto.members.marginal_likelihood import Term, most_probable_kernel
from headstart.starts.task import Task

# The prior deviations of log relevance, from a bet on a few columns to one on all of them.
SELECTIVE, HEDGING, INCLUSIVE = 1.5, 1.0, 0.5
# How far past the labels a straight line may go, in units of their range: outliers stay harmless.
REACH = 1.0
# Cosine units that stand for a curved term, so that the network needs no training rows.
WAVES = 1024
# The kernel is chosen on at most so many rows, since that takes the cube of their number.
KERNEL_ROWS = 300
# The head is fitted on at most so many rows, and on at most so many cells of features.
HEAD_ROWS, HEAD_CELLS = 8000, 15_000_000
# Enough rows to measure a block's variance.
SPREAD_ROWS = 1000
# Principal axes that are whitened, and the share of their mean variance that is added to each.
WHITENED_AXES, VARIANCE_FLOOR = 64, 0.003
# Soft steps at about the lower sixth, the middle and the upper sixth of a standardized column.
STEP_PLACES, STEP_SLOPE = (-1.0, 0.0, 1.0), 2.0


@dataclass(frozen=True)
class Block:
    """A layer from raw rows to the features of one :class:`Term`, and their total deviation."""

    layer: Layer
    spread: float
    sources: np.ndarray | None
    curved: bool

    @classmethod
    def of(cls, layer: Layer, task: Task, sources: np.ndarray | None = None) -> "Block":
        variance = run(layer, task.pool[:SPREAD_ROWS]).var(dim=0, correction=0).sum()
        return cls(layer, float(variance.sqrt()) or 1.0, sources, curved=False)

    @classmethod
    def linear(cls, inputs: Inputs, task: Task) -> "Block":
        return cls.of(inputs, task, inputs.sources.numpy())

    @classmethod
    def whitened(cls, inputs: Inputs, task: Task) -> "Block":
        """Zellner's g-prior from all rows: the difference of two like columns counts as either."""
        points = run(inputs, task.pool[:AXIS_ROWS]).numpy()
        axes, variances = leading_axes(points - points.mean(axis=0), WHITENED_AXES)
        gains = (variances + (VARIANCE_FLOOR * variances.mean() or 1)) ** -0.5
        return cls.of(Chain([inputs, Dense((axes * gains).T, np.zeros(len(gains)))]), task)

    @classmethod
    def additive(cls, inputs: Inputs, task: Task) -> "Block":
        """A few soft steps on each feature, whose sum can bend a column on its own."""
        ones = as_float32(np.ones(inputs.width))
        steps = [Affine(STEP_SLOPE * ones, -STEP_SLOPE * place * ones) for place in STEP_PLACES]
        layer = Chain([inputs, Join(steps), Activation("tanh")])
        return cls.of(layer, task, inputs.sources.repeat(len(steps)).numpy())

    def term(self, rows: np.ndarray) -> Term:
        features = run(self.layer, rows).double().numpy() / self.spread
        return Term(features - features.mean(axis=0), self.sources, self.curved)


def few_columns(task: Task) -> MemberScores:
    """A process on the columns themselves, which expects few of them to matter."""
    blocks = [Block.linear(task.inputs("standard"), task), *_nonlinear_blocks(task)]
    return constructed(
        task, lambda part: _bounded(process_mean(blocks, SELECTIVE, part), part), FEW_FOLDS
    )


def linear(task: Task) -> MemberScores:
    """Bayesian ridge regression. Given few labels, curved terms can hide a sum of many columns."""
    inputs = task.inputs("standard")
    blocks = [Block.linear(inputs, task), Block.whitened(inputs, task)]
    return constructed(
        task, lambda part: _bounded(process_mean(blocks, INCLUSIVE, part), part), FEW_FOLDS
    )


def pretrained(task: Task) -> MemberScores:
    """A process that also has the pretrained features."""
    features = Block.of(task.representation.feature_network(), task)
    blocks = [Block.linear(task.inputs(), task), features, *_nonlinear_blocks(task)]
    return constructed(task, lambda part: process_mean(blocks, HEDGING, part), FEW_FOLDS)


def _nonlinear_blocks(task: Task) -> list[Block]:
    curved = replace(Block.linear(task.inputs(), task), curved=True)
    return [curved, Block.additive(task.inputs(), task)]


def _bounded(member: Layer, task: Task) -> Chain:
    """The member's value clamped: low + relu(x - low) - relu(x - high)."""
    low, high = task.y.min() - REACH * np.ptp(task.y), task.y.max() + REACH * np.ptp(task.y)
    hinges = [Dense([[1.0], [1.0]], [-low, -high]), Activation("relu")]
    return Chain([member, *hinges, Dense([[1.0, -1.0]], [low])])


def process_mean(blocks: Sequence[Block], selectivity: float, task: Task) -> Chain:
    """Raw rows to the posterior mean, under the most probable kernel of these blocks."""
    rng = np.random.default_rng(task.seed_for(f"process {selectivity}"))
    order, unit = rng.permutation(len(task.y)), task.weights.mean()
    few = task.subset(order[:KERNEL_ROWS])
    terms = [block.term(few.rows) for block in blocks]
    kernel = most_probable_kernel(terms, few.y, few.weights / unit, len(task.columns), selectivity)
    branches, gains = [], []
    for block, amplitude, factor in zip(blocks, kernel.amplitudes, kernel.factors, strict=True):
        if block.curved:
            branches.append(Chain([block.layer, *_waves(factor / block.spread, rng)]))
            gains.append(np.full(WAVES, np.sqrt(2 * amplitude / WAVES)))
        else:
            branches.append(Chain([block.layer]))
            gains.append(np.sqrt(amplitude) * factor / block.spread)
    body, gain = Join(branches), np.concatenate(gains)
    many = task.subset(order[: min(HEAD_ROWS, HEAD_CELLS // len(gain))])
    features = run(body, many.rows).numpy() * gain
    slopes, bias = _ridge(features, many.y, many.weights / unit, kernel.noise)
    return Chain([body, Dense([slopes * gain], [bias])])


def _waves(factors: np.ndarray, rng: np.random.Generator) -> list[Layer]:
    """Random Fourier features (Rahimi and Recht, 2007). Matern's spectrum is Student's t."""
    frequencies = rng.standard_normal((WAVES, len(factors))) / np.sqrt(
        rng.chisquare(3, (WAVES, 1)) / 3
    )
    return [Dense(frequencies * factors, rng.uniform(0, 2 * np.pi, WAVES)), Activation("cosine")]


def _ridge(
    features: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float
) -> tuple[np.ndarray, float]:
    """Slopes and bias, by the smaller of the two systems. ``features`` is overwritten."""
    center, mean = weights @ features / weights.sum(), weights @ y / weights.sum()
    features -= center
    features *= np.sqrt(weights)[:, None]
    targets, ridge = (y - mean) * np.sqrt(weights), penalty * np.eye(min(features.shape))
    if len(features) < features.shape[1]:
        slopes = features.T @ np.linalg.solve(features @ features.T + ridge, targets)
    else:
        slopes = np.linalg.solve(features.T @ features + ridge, features.T @ targets)
    return slopes, float(mean - center @ slopes)
