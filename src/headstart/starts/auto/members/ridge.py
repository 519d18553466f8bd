"""Members that are ridge regressions on the labels, with leave-one-out in closed form.

The fitted values are H y for a hat matrix H. Leaving out a group g of rows turns their residuals
e into (I - H_gg)^-1 e, so no fold has to be fitted (Allen, 1974).
"""

import numpy as np
import pandas as pd

from headstart.networks.containers import Chain
from headstart.networks.dense import Dense
from headstart.starts.auto.members.base import MemberScores
from headstart.starts.task import Task

# The ridge penalty for features with a total variance of 1.
LINEAR_PENALTY = 0.3


def pretrained_features(task: Task) -> MemberScores:
    """A linear head on the pretrained features, for a numeric target."""
    geometry = task.representation.geometry
    points = geometry.features
    design, solver = linear_solver(points[task.labeled], task.relative_weights)
    weights = (solver @ task.outputs).astype(np.float32)
    return MemberScores(
        leave_one_out(design, solver, task),
        lambda at: points[at] @ weights[:-1] + weights[-1],
        lambda: Chain([geometry.feature_layers(), Dense(weights[:-1].T, weights[-1])]),
    )


def linear_solver(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The design matrix (n, width + 1), and the map (width + 1, n) from targets to weights."""
    design = np.pad(points.astype(np.float64), ((0, 0), (0, 1)), constant_values=1)
    weighted = design.T * weights
    system = weighted @ design + LINEAR_PENALTY * np.eye(len(weighted))
    return design, np.linalg.solve(system, weighted)


def kernel_system(kernel: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """The matrix that maps coefficients to targets. The constant 1 stands for a bias."""
    return kernel.astype(np.float64) + 1 + np.diag(penalty / weights.clip(1e-6))


def ridge_solver(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The map (width, n) from targets to coefficients, by the smaller of the two systems."""
    if len(design) < design.shape[1]:
        return np.linalg.solve(design @ design.T + np.diag(1 / weights.clip(1e-6)), design).T
    weighted = design.T * weights
    return np.linalg.solve(weighted @ design + np.eye(len(weighted)), weighted)


def leave_one_out(
    design: np.ndarray, solver: np.ndarray, task: Task, prior_mean: np.ndarray | float = 0
) -> np.ndarray:
    """Each labeled row's prediction without its group, for the hat matrix ``design @ solver``."""
    left_out = left_out_residuals(design, solver, task.outputs - prior_mean, task.groups)
    left_out[task.alone_in_class | (len(np.unique(task.groups)) < 2)] = np.nan
    return task.outputs - left_out


def left_out_residuals(
    design: np.ndarray, solver: np.ndarray, targets: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    residuals = targets - design @ (solver @ targets)
    left_out = residuals / (1 - np.einsum("ij,ji->i", design, solver))[:, None]
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    for group in pd.Series(shared).groupby(groups[shared]).indices.values():
        rows = shared[group]
        hat = design[rows] @ solver[:, rows]
        left_out[rows] = np.linalg.solve(np.eye(len(rows)) - hat, residuals[rows])
    return left_out
