"""Ridge regression on all blocks of a table with text or pictures, which the labels weigh.

This is multiple kernel learning. Each group of features gives a linear kernel, and the classes'
names give the prior mean. Many weightings are drawn from a prior, and averaged by how well each
predicts the labels when they are left out one at a time, which has a closed form.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from headstart.encoding.tags import parent_of, siblings
from headstart.networks.containers import Chain
from headstart.networks.dense import Dense
from headstart.representation.vectors import SHARES
from headstart.starts.auto.members.base import MemberScores
from headstart.starts.auto.members.class_names import name_maps
from headstart.starts.auto.members.ridge import leave_one_out, ridge_solver
from headstart.starts.task import Task

# The prior's median penalty, and the deviation of the logarithms of it and of the shares.
PENALTY, DEVIATION = 0.4, 1.0
# What a row's similarity to a class's name may add to its score. At 0 the names mean nothing.
NAME_WEIGHTS = np.array([0, 0.1, 0.2, 0.4])
# Weightings that are drawn, and the labels that judge them: the cost is the cube of their number.
DRAWS, JUDGING_LABELS = 64, 200
# A row's errors for its classes move together, so they count as at most so many observations.
OBSERVATIONS = 3
# The most cells of the design matrix, which bounds memory. Further labels are held out.
DESIGN_CELLS = 12_000_000
# What a class gains from the scores of its parent's other children.
SIBLINGS = 0.6


class Weighting(NamedTuple):
    """Each group's kernel weight, at a penalty of 1, and the weight of the names."""

    groups: np.ndarray
    names: float


def weighted_blocks(task: Task, column: int | None = None) -> MemberScores:
    """With ``column``, that is the only text or image column that it reads."""
    geometry, vectors = task.representation.geometry, task.representation.vectors(column)
    width, smoothing = geometry.inputs.width, vectors.smoothing
    used = _whole_groups(task, DESIGN_CELLS // (width + smoothing.shape[1]))
    part = task.subset(used)
    points, maps = geometry.scaled(part.labeled), name_maps(task, column)
    parts = [points[:, group.features] * group.gain for group in vectors.groups]
    parts.append(points @ smoothing)
    similarity = np.zeros((width, task.n_outputs), np.float32) if maps is None else maps.similarity
    kinds = [*(group.kind for group in vectors.groups), "smoothed"]
    named = points @ similarity
    weighting = _posterior_weighting(part, parts, kinds, named)

    # The bias is held toward even shares as by one label a class, so a class without any has a say.
    roots, bias = np.sqrt(weighting.groups), np.sqrt(1 / task.n_outputs)
    even = 0 if task.regression else 1 / task.n_outputs
    scaled_parts = [root * x for root, x in zip(roots, parts, strict=True)]
    design = np.hstack([*scaled_parts, np.full((len(points), 1), bias)])
    solver = ridge_solver(design, part.relative_weights)
    prior_mean = even + weighting.names * named
    *by_group, smoothed, shift = np.split(
        solver @ (part.outputs - prior_mean), np.cumsum([x.shape[1] for x in parts])
    )
    slopes = weighting.names * similarity + roots[-1] * smoothing @ smoothed
    for group, root, coefficients in zip(vectors.groups, roots[:-1], by_group, strict=True):
        slopes[group.features] += root * group.gain * coefficients
    slopes, intercept = (
        _with_siblings(x, task).astype(np.float32) for x in (slopes, even + bias * shift[0])
    )

    def scores(positions: np.ndarray) -> np.ndarray:
        return geometry.scaled(positions) @ slopes + intercept

    held_out = np.empty(task.outputs.shape)
    held_out[used] = _with_siblings(leave_one_out(design, solver, part, prior_mean), task)
    held_out[~used] = scores(task.labeled[~used])
    held_out[~used & np.isin(task.groups, part.groups)] = np.nan
    return MemberScores(
        held_out, scores, lambda: Chain([task.inputs(), Dense(slopes.T, intercept)])
    )


def _with_siblings(scores: np.ndarray, task: Task) -> np.ndarray:
    """Without parents they stay as they are, which spares a matrix of classes by classes."""
    if task.classes is None or not any(map(parent_of, task.classes)):
        return scores
    return scores + SIBLINGS * scores @ siblings(task.classes)


def _whole_groups(task: Task, count: int) -> np.ndarray:
    """Marks up to so many labeled rows, taken a group at a time in random order."""
    turns = np.random.default_rng(task.seed_for("design")).permutation(task.groups.max() + 1)
    return np.isin(np.arange(len(task.y)), np.argsort(turns[task.groups])[:count])


def _posterior_weighting(
    task: Task, parts: list[np.ndarray], kinds: list[str], similarity: np.ndarray
) -> Weighting:
    """The geometric mean of the draws, each counted by its leave-one-out likelihood."""
    rng, counts = np.random.default_rng(task.seed_for("blocks")), Counter(kinds)
    noise = rng.standard_normal((DRAWS // 2, len(kinds) + 1))
    factors = np.exp(DEVIATION * np.r_[noise, -noise])  # in pairs, so that their mean is the prior
    shares = factors[:, 1:] * [SHARES[kind] / counts[kind] for kind in kinds]
    draws = shares / shares.sum(axis=1, keepdims=True) / (PENALTY * factors[:, :1])
    # One row of each group, since a copy of a row would give its label away.
    judges = np.unique(task.groups, return_index=True)[1]
    judges = judges[np.argsort(task.representation.hashes[task.labeled[judges]])[:JUDGING_LABELS]]
    kernels = np.stack([x[judges] @ x[judges].T for x in parts])
    targets = task.outputs[judges] - task.outputs[judges].mean(axis=0)
    errors = np.empty((DRAWS, len(NAME_WEIGHTS)))
    for i, draw in enumerate(draws):
        inverse = np.linalg.inv(np.tensordot(draw, kernels, axes=1) + np.eye(len(judges)))
        inverse /= inverse.diagonal()[:, None].copy()
        residuals, named = inverse @ targets, inverse @ similarity[judges]
        errors[i] = [np.square(residuals - weight * named).sum() for weight in NAME_WEIGHTS]
    observations = len(judges) * np.clip(task.n_outputs - 1, 1, OBSERVATIONS)
    posterior = softmax(-observations / 2 * np.log(errors + 1e-9))
    groups = np.exp(posterior.sum(axis=1) @ np.log(draws))
    return Weighting(groups, float(posterior.sum(axis=0) @ NAME_WEIGHTS))
