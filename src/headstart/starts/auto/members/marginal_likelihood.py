"""Choosing a Gaussian process's kernel by how probable it makes the labels.

That probability, the evidence or marginal likelihood, and its gradient are standard; see
Rasmussen and Williams (2006).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

# Priors are normal on the log scale. These are their means, for a standardized target.
LOG_AMPLITUDE, LOG_NOISE, LOG_CURVATURE = -1.5, -2.0, -0.75
# The prior's deviation for amplitudes and noise: wide, since some targets are nearly exact.
LOG_DEVIATION = 2.0
# No parameter goes further from its prior's mean than so many deviations.
LIMIT = 4.0
# Keeps the kernel matrix positive definite, as a share of its largest entry.
JITTER = 1e-9
# Later iterations only fit the labels' noise into the columns' relevance.
ITERATIONS = 25


@dataclass(frozen=True)
class Term:
    """A term of the kernel, on ``features`` (rows, width) whose variances add up to about 1.

    It is linear, or with ``curved`` the Matern kernel of order 3/2. Where ``sources`` (width,)
    gives each feature's column, the feature counts by that column's relevance.
    """

    features: np.ndarray
    sources: np.ndarray | None
    curved: bool


@dataclass(frozen=True)
class Kernel:
    """Each term's amplitude, the factors (width,) on its features, and the noise's variance."""

    amplitudes: np.ndarray
    factors: list[np.ndarray]
    noise: float


def most_probable_kernel(
    terms: Sequence[Term], y: np.ndarray, weights: np.ndarray, columns: int, selectivity: float
) -> Kernel:
    """``selectivity`` is the prior's deviation for the log of each column's relevance.

    A row's noise is the kernel's divided by its weight.
    """
    counts = [len(terms), 1, 1, columns]
    means = np.repeat([LOG_AMPLITUDE, LOG_NOISE, LOG_CURVATURE, 0], counts)
    deviations = np.repeat([LOG_DEVIATION, LOG_DEVIATION, 1, selectivity], counts)

    def objective(z: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = _negative_log_likelihood(means + deviations * z, terms, y, weights)
        return value + z @ z / 2, deviations * gradient + z

    best = minimize(
        objective,
        np.zeros(len(means)),
        jac=True,
        bounds=[(-LIMIT, LIMIT)] * len(means),
        options={"maxiter": ITERATIONS, "ftol": 1e-4},
    )
    return _kernel(means + deviations * best.x, terms)


def _kernel(logs: np.ndarray, terms: Sequence[Term]) -> Kernel:
    """From the logs of the amplitudes, the noise, the curvature and each column's relevance."""
    amplitudes, (noise, curvature), relevance = np.split(np.exp(logs), [len(terms), len(terms) + 2])
    factors = [
        np.sqrt(curvature if term.curved else 1)
        * (
            np.ones(term.features.shape[1])
            if term.sources is None
            else relevance[term.sources] ** 0.5
        )
        for term in terms
    ]
    return Kernel(amplitudes, factors, float(noise))


def _negative_log_likelihood(
    logs: np.ndarray, terms: Sequence[Term], y: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log evidence, up to a constant, and its gradient in ``logs``."""
    kernel = _kernel(logs, terms)
    scaled = [term.features * factor for term, factor in zip(terms, kernel.factors, strict=True)]
    grams: list[tuple[np.ndarray, ...]] = [
        _matern(x) if t.curved else (x @ x.T,) for t, x in zip(terms, scaled, strict=True)
    ]
    # The 1 is the prior variance of the target's mean.
    matrix = 1 + sum(a * gram[0] for a, gram in zip(kernel.amplitudes, grams, strict=True))
    factor = cho_factor(matrix + np.diag(kernel.noise / weights + JITTER * np.max(matrix)))
    inverse = cho_solve(factor, np.eye(len(y)))
    alpha = inverse @ y
    pull = (inverse - np.outer(alpha, alpha)) / 2  # the derivative in each entry of the matrix
    gradient = np.zeros(len(logs))
    of_amplitudes, of_noise, of_curvature, of_relevance = np.split(
        gradient, len(terms) + np.arange(3)
    )
    of_noise += kernel.noise * np.sum(pull.diagonal() / weights)
    for i, (term, x, gram) in enumerate(zip(terms, scaled, grams, strict=True)):
        entries = kernel.amplitudes[i] * pull
        of_amplitudes[i] = np.vdot(entries, gram[0])
        if term.curved:
            entries = entries * gram[1]
            entries -= np.diag(entries.sum(axis=1))
            of_curvature += np.vdot(entries @ x, x)
        if term.sources is not None:
            by_feature = (entries @ x * x).sum(axis=0)
            of_relevance += np.bincount(term.sources, by_feature, len(of_relevance))
    return y @ alpha / 2 + np.log(factor[0].diagonal()).sum(), gradient


def _matern(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel between all rows, and -2 times its derivative in their squared distance."""
    products = x @ x.T
    lengths = products.diagonal()
    r = np.sqrt(3 * (lengths[:, None] + lengths - 2 * products).clip(0))
    decay = np.exp(-r)
    return (1 + r) * decay, 3 * decay
