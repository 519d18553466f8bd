"""Members that are discriminants fitted on all rows: a Gaussian for each class, by EM."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from headstart.networks.containers import Chain
from headstart.networks.dense import Activation, Dense
from headstart.networks.layer import Layer, run
from headstart.starts.auto.members.base import (
    FEW_FOLDS,
    MemberScores,
    as_scores,
    cross_validated,
    scaled,
)
from headstart.starts.auto.members.ridge import linear_solver
from headstart.starts.task import Task

# Rows that EM sees, labeled ones included.
EM_ROWS = 2500
# Turns the linear head's scores into EM's first guess of each row's class.
FIRST_SHARPNESS = 8.0
# Few rounds keep the Gaussians near the labels; many let them drift to any clusters there are.
ROUNDS = 5
# Added to every variance, as a share of the mean variance.
RIDGE = 0.05
# Principal axes of the quadratic member, and of the linear one on text and image vectors.
QUADRATIC_AXES, VECTOR_AXES = 24, 40
# Real classes are not Gaussian, so the log densities are overconfident.
DAMPING = 0.5
# The rows that a class counts as while it has no label, as when only rules name it.
NO_ROWS = 1e-9

Maximization = Callable[[Tensor, Tensor], tuple[Layer, Tensor]]
"""From the rows' memberships (rows, classes) and the classes' log shares to the discriminant, and
its logits for the rows."""


def on_inputs(task: Task) -> MemberScores:
    """Fisher's discriminant on the inputs."""
    geometry = task.representation.geometry
    unit = np.sqrt(geometry.input_axes[1].mean())
    return _fit(task, lambda at: geometry.principal_inputs[at] / unit, _shared_covariance)


def on_vectors(task: Task, column: int | None = None) -> MemberScores:
    """Fisher's discriminant on text and image vectors, which finds classes that are topics."""
    geometry, axes = task.representation.geometry, task.representation.vectors(column).principal
    axes = axes[:, :VECTOR_AXES]
    axes = axes / np.sqrt((geometry.scaled(geometry.landmarks) @ axes).var(axis=0).mean() + 1e-8)

    def to_points() -> Layer:
        return Chain([task.inputs(), Dense(axes.T, np.zeros(axes.shape[1]))])

    return _fit(task, lambda at: geometry.scaled(at) @ axes, _shared_covariance, to_points)


def quadratic(task: Task) -> MemberScores:
    """The quadratic discriminant on the inputs, kept as a constructed network."""
    geometry = task.representation.geometry
    axes, variances = (part[..., :QUADRATIC_AXES] for part in geometry.input_axes)
    unit = np.sqrt(variances.mean())

    def points(positions: np.ndarray) -> np.ndarray:
        return geometry.principal_inputs[positions][:, :QUADRATIC_AXES] / unit

    def to_points() -> Layer:
        return Chain([task.inputs(), Dense(axes.T / unit, np.zeros(axes.shape[1]))])

    return _fit(task, points, _separate_covariances, to_points)


def _fit(
    task: Task,
    points: Callable[[np.ndarray], np.ndarray],
    model: Callable[[Tensor], Maximization],
    to_points: Callable[[], Layer] | None = None,
) -> MemberScores:
    """``points`` gives rows' coordinates by position, and ``to_points`` does so as a layer."""
    geometry, count = task.representation.geometry, len(task.y)
    others = geometry.landmarks_without(task.labeled)
    positions = np.r_[task.labeled, others[: max(EM_ROWS - count, 0)]]
    rows, features = torch.from_numpy(points(positions)), geometry.features[positions]
    maximize, weights = model(rows), task.relative_weights

    @torch.no_grad()
    def fit(used: np.ndarray) -> Layer:
        """Alternate between fitting the Gaussians and guessing the other rows' classes."""
        known = np.flatnonzero(used)
        solver = linear_solver(features[known], weights[known])[1]
        head = (solver @ task.outputs[known]).astype(np.float32)
        guesses = torch.from_numpy(FIRST_SHARPNESS * (features @ head[:-1] + head[-1]))
        labels = torch.from_numpy(task.outputs[known] * weights[known, None]).float()
        log_shares = ((labels.sum(dim=0) + NO_ROWS) / labels.sum()).log()
        for _ in range(ROUNDS):
            memberships = guesses.softmax(dim=1)
            memberships[known] = labels
            layer, guesses = maximize(memberships, log_shares)
        return as_scores(Chain([layer, scaled(task.n_outputs, DAMPING)]), task)

    final = cache(lambda: fit(np.ones(count, dtype=bool)))
    held_out = cross_validated(
        task, FEW_FOLDS, lambda held: run(fit(~held), rows[:count][held]).numpy()
    )
    scores = MemberScores(held_out, lambda at: run(final(), points(at)).numpy())
    return replace(scores, network=lambda: Chain([to_points(), final()])) if to_points else scores


def _shared_covariance(rows: Tensor) -> Maximization:
    ridge = RIDGE * torch.eye(rows.shape[1]).to(rows)

    def maximize(memberships: Tensor, log_shares: Tensor) -> tuple[Layer, Tensor]:
        counts, means = _counts_and_means(rows, memberships)
        total = (rows.T * memberships.sum(dim=1)) @ rows
        pooled = (total - (means.T * counts) @ means) / counts.sum()
        weight = torch.linalg.solve(pooled + ridge, means.T).T
        layer = Dense(weight, log_shares - (weight * means).sum(dim=1) / 2)
        return layer, layer(rows)

    return maximize


def _separate_covariances(rows: Tensor) -> Maximization:
    """Each covariance moves toward the pooled one, which counts as a row for each axis."""
    width = rows.shape[1]
    products = (rows[:, :, None] * rows[:, None]).flatten(1)
    ridge = RIDGE * torch.eye(width).to(rows)

    def maximize(memberships: Tensor, log_shares: Tensor) -> tuple[Layer, Tensor]:
        counts, means = _counts_and_means(rows, memberships)
        squares = (memberships.T @ products).view(-1, width, width)
        scatter = squares - counts[:, None, None] * means[:, :, None] * means[:, None]
        pooled = scatter.sum(dim=0) / counts.sum()
        covariances = (scatter + width * pooled) / (counts + width)[:, None, None] + ridge
        whitening = torch.linalg.inv(torch.linalg.cholesky(covariances))
        centers = whitening @ means[:, :, None]
        units = Dense(whitening.flatten(0, 1), -centers.flatten())
        sums = -0.5 * torch.eye(len(means)).repeat_interleave(width, dim=1)
        bias = log_shares + whitening.diagonal(dim1=1, dim2=2).log().sum(dim=1)
        # The layer's sums take time in the square of the classes, and this expanded form does not.
        squared = products @ (whitening.mT @ whitening).flatten(1).T + centers.square().sum((1, 2))
        logits = bias + rows @ (whitening.mT @ centers)[:, :, 0].T - squared / 2
        return Chain([units, Activation("square"), Dense(sums, bias)]), logits

    return maximize


def _counts_and_means(rows: Tensor, memberships: Tensor) -> tuple[Tensor, Tensor]:
    counts = memberships.sum(dim=0) + NO_ROWS
    return counts, memberships.T @ rows / counts[:, None]
