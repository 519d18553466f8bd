"""Stacking: calibrating the members and weighing them, by their scores for held-out labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import nnls
from scipy.special import softmax

from headstart.starts.auto.members.base import Member
from headstart.starts.task import Task

# Rounds of EM from the prior weights. Stopping early is what keeps the weights near the prior.
ROUNDS = 12
# What the prior counts as, in rows. For classes it only keeps every weight above zero.
PRIOR_ROWS_FOR_CLASSES, PRIOR_ROWS_FOR_NUMBERS = 0.1, 30
# With text or pictures the prior is a better guide, and must hold from the first few labels on.
PRIOR_ROWS_WITH_VECTORS = 5.0
# Logarithms of the factors that a sharpness may be corrected by.
CORRECTIONS = np.linspace(-2, 2, 17, dtype=np.float32)
# A correction c costs so many times c squared in log likelihood: a member's, then the mixture's.
MEMBER_STIFFNESS, MIXTURE_STIFFNESS = 10.0, 5.0


@dataclass(frozen=True)
class Stack:
    """How the members' scores are combined.

    Attributes
    ----------
    weights : (members,)
    sharpness : (members,) the factor on each one's scores for classes. None for numbers.
    final : the factor on the logarithm of the mixed probabilities.
    """

    weights: np.ndarray
    sharpness: np.ndarray | None = None
    final: float = 1.0

    def of(self, members: Sequence[int]) -> "Stack":
        """The same for only these members."""
        sharpness = None if self.sharpness is None else self.sharpness[list(members)]
        return replace(self, weights=self.weights[list(members)], sharpness=sharpness)

    def combine(self, scores: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """Probabilities or values (rows, outputs) from each member's scores of that shape."""
        weights = (self.weights / self.weights.sum()).tolist()
        if self.sharpness is None:
            return np.tensordot(weights, np.asarray(scores), axes=1)
        mixed = torch.zeros(scores[0].shape[::-1])
        for weight, sharpness, own in zip(weights, self.sharpness.tolist(), scores, strict=True):
            mixed.add_(_by_class(own).mul_(sharpness).softmax(dim=0), alpha=weight)
        return (self.final * (mixed + 1e-30).log()).softmax(dim=0).T.contiguous().numpy()


def fit_stack(members: Sequence[Member], scores: np.ndarray, task: Task, used: np.ndarray) -> Stack:
    """From held-out ``scores`` (members, n, outputs), of the rows ``used`` that all have one."""
    # Only the classes' names can predict the one label of a class, and that speaks for them.
    named = task.alone_in_class & ~np.isnan(scores).all(axis=(0, 2))
    scores = np.where(named[:, None], np.nan_to_num(scores), scores) if named.any() else scores
    used = used & ~np.isnan(scores).any(axis=(0, 2))
    scores, y, weights = scores[:, used], task.y[used], task.relative_weights[used]
    prior = np.array([member.prior for member in members])
    if task.regression:
        errors = (scores[:, :, 0] - y) * np.sqrt(weights)
        return Stack(_least_squares_weights(prior / prior.sum(), errors.T))
    sharpness = np.array([member.sharpness for member in members], dtype=np.float32)
    stiffness = [MEMBER_STIFFNESS] * len(members)
    pseudo = (
        PRIOR_ROWS_WITH_VECTORS if task.representation.encoder.blocks else PRIOR_ROWS_FOR_CLASSES
    )
    return fit_mixture(Stack(prior / prior.sum(), sharpness), pseudo, stiffness, scores, y, weights)


def fit_mixture(
    prior: Stack,
    pseudo: float,
    stiffness: list[float],
    scores: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
) -> Stack:
    """Temperature scaling of each member, EM on their weights, and scaling of the mixture.

    The ``prior`` weights count as ``pseudo`` rows, and ``stiffness`` is each member's.
    """
    assert prior.sharpness is not None
    sharpness = prior.sharpness * [
        _correction(own * factor, y, weights, firmness)
        for own, factor, firmness in zip(scores, prior.sharpness, stiffness, strict=True)
    ]
    likelihood = softmax(scores * sharpness[:, None, None], axis=2)[:, np.arange(len(y)), y] + 1e-9
    shares = prior.weights
    for _ in range(ROUNDS):
        explained = shares * (likelihood @ (weights / (shares @ likelihood)))
        shares = (explained + pseudo * prior.weights) / (weights.sum() + pseudo)
    mixed = np.log(Stack(shares, sharpness).combine(scores) + 1e-30)
    return Stack(shares, sharpness, _correction(mixed, y, weights, MIXTURE_STIFFNESS))


def _correction(logits: np.ndarray, y: np.ndarray, weights: np.ndarray, stiffness: float) -> float:
    """The factor on ``logits`` that the labels call for: the posterior mean of its logarithm."""
    margins = _by_class(logits - logits[np.arange(len(y)), y, None])
    losses = np.stack([(margins * c).logsumexp(dim=0).numpy() for c in np.exp(CORRECTIONS)])
    return float(np.exp(softmax(-losses @ weights - stiffness * CORRECTIONS**2) @ CORRECTIONS))


def _by_class(scores: np.ndarray) -> torch.Tensor:
    """A float32 copy of shape (classes, rows): a softmax over a short last axis is slow."""
    return torch.from_numpy(np.array(scores.T, dtype=np.float32, order="C"))


def _least_squares_weights(prior: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The convex mix with the least squared ``errors`` (rows, members), pulled toward the prior."""
    if not errors.any():
        return prior
    best = np.sqrt(np.mean(errors**2, axis=0).min()) or 1.0
    # The last row holds the weights' sum at 1.
    firm = 1000 * np.sqrt(len(errors))
    pull = np.sqrt(PRIOR_ROWS_FOR_NUMBERS)
    system = np.vstack([errors / best, pull * np.eye(len(prior)), np.full(len(prior), firm)])
    weights = nnls(system, np.concatenate([np.zeros(len(errors)), pull * prior, [firm]]))[0]
    return weights / weights.sum()
