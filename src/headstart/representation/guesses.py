"""Someone else's guesses about a table's rows, and the student that learns to imitate them.

The student is a ridge regression on the guesses of all rows. It speaks for the rows that have no
guess, and tells where a guess differs from those of similar rows.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from headstart.encoding import Column
from headstart.encoding.guesses import NO_CLASS
from headstart.networks.containers import Chain
from headstart.networks.dense import Activation, Dense
from headstart.networks.inputs import Inputs
from headstart.networks.layer import Layer, run
from headstart.networks.scaling import fit_inputs, one_hot
from headstart.representation.representation import Representation
from headstart.representation.row_cache import RowCache
from headstart.representation.vectors import SHARES

# The student learns from at most so many distinct rows.
STUDENT_ROWS = 10_000
# The ridge penalties that it chooses from, for features with a total variance of 1.
PENALTIES = (0.1, 0.3, 1, 3, 10, 30)
# The logarithm of the factor that turns its scores into logits lies between these.
SHARPNESS = (-2, 4)
# Of a model's confidence, in measuring its agreement with the guesses.
STRATA = 5


class Student(NamedTuple):
    """``probabilities`` of a row are made without its own guess. ``network`` takes raw rows."""

    probabilities: RowCache
    network: Callable[[], Layer]


@dataclass(frozen=True, eq=False)
class Guesses:
    """
    Attributes
    ----------
    codes : (rows,) each guess's position among so many ``classes``, or ``NO_CLASS``.
    confidence : (rows,) from 0 to 1, or NaN.
    columns : by position, those from which a saved model reads the guesses and their confidence.
        The ``table`` holds them as empty, so that nothing else learns from them.
    meanings : the class of each category of that column of guesses.
    """

    table: Representation
    classes: int
    codes: np.ndarray
    confidence: np.ndarray
    columns: Mapping[int, Column]
    meanings: np.ndarray

    def __getstate__(self) -> dict[str, object]:
        """Without the student, which holds closures and is quick to fit again."""
        return {name: x for name, x in vars(self).items() if name != "student"}

    def terms(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows' guesses one-hot, and the same times how much surer than usual each is."""
        guessed = (self.codes[positions, None] == np.arange(self.classes)).astype(np.float32)
        return guessed, guessed * run(self._ranking(), self.confidence[positions, None]).numpy()

    def layers(self) -> tuple[Layer, Layer] | None:
        """From raw rows to the guess one-hot, and to that sureness. None without such a column."""
        cells = {column.kind: position for position, column in self.columns.items()}
        if "guess" not in cells:
            return None
        meant = Dense(np.eye(self.classes)[:, self.meanings], np.zeros(self.classes))
        sureness = self._ranking()
        sureness.numbers += cells.get("confidence", cells["guess"])
        sureness.gain *= "confidence" in cells
        sureness.shift *= "confidence" in cells
        return Chain([one_hot(cells["guess"], len(self.meanings)), meant]), sureness

    def agreement(self, positions: np.ndarray, probabilities: np.ndarray) -> float:
        """Cohen's kappa between the guesses and a model's answers for these rows, but at least 0.

        The rows that have a guess may be the hard ones, so each stands for those that the model is
        about as sure of.
        """
        guessed = self.codes[positions] != NO_CLASS
        if not guessed.any():
            return 0.0
        ranks = np.argsort(np.argsort(probabilities.max(axis=1), kind="stable"))
        strata = STRATA * ranks // len(ranks)
        weights = 1 / np.bincount(strata[guessed])[strata[guessed]]
        weights /= weights.sum()
        own, other = self.codes[positions[guessed]], probabilities[guessed].argmax(axis=1)
        shares = [np.bincount(x, weights, self.classes) for x in (own, other)]
        chance, agreeing = float(shares[0] @ shares[1]), float(weights @ (own == other))
        return max(agreeing - chance, 0) / max(1 - chance, 1e-6)

    @cached_property
    def sample(self) -> np.ndarray:
        """The positions of distinct rows that have a guess, in random order."""
        rows = np.random.default_rng(self.table.seed).permutation(len(self.codes))
        rows = rows[self.codes[rows] != NO_CLASS]
        return rows[~pd.Index(self.table.hashes[rows]).duplicated()][:STUDENT_ROWS]

    @cached_property
    def student(self) -> Student:
        table, (features, body, mapping) = self.table, _features(self.table)
        points = (features(self.sample) @ mapping).astype(np.float64)
        slopes, bias, left_out = _ridge(points, self.codes[self.sample], self.classes)
        slopes, taught = mapping @ slopes, pd.Index(table.hashes[self.sample])

        def probabilities(positions: np.ndarray) -> np.ndarray:
            logits = features(positions) @ slopes + bias
            own = taught.get_indexer(table.hashes[positions])
            logits[own >= 0] = left_out[own[own >= 0]]
            return softmax(logits, axis=1).astype(np.float32)

        return Student(
            RowCache(len(self.codes), probabilities),
            lambda: Chain([body(), Dense(slopes.T, bias), Activation("softmax")]),
        )

    def _ranking(self) -> Inputs:
        """Only the order of confidences counts, since a language model's are seldom calibrated."""
        known = self.confidence[self.sample]
        known = known[~np.isnan(known)]
        return fit_inputs(known[:, None] if len(known) else np.zeros((1, 1)), [0])


def _features(
    table: Representation,
) -> tuple[Callable[[np.ndarray], np.ndarray], Callable[[], Layer], np.ndarray]:
    """Features by position and as a network, and a map that gives them a total variance of 1."""
    geometry = table.geometry
    if not table.encoder.blocks:
        width = geometry.features[geometry.landmarks[:1]].shape[1]
        return geometry.features.__getitem__, geometry.feature_layers, np.eye(width)
    vectors, every = table.vectors(), np.eye(geometry.inputs.width, dtype=np.float32)
    maps = [(x.kind, every[:, x.features] * x.gain) for x in vectors.groups]
    maps = [*maps, ("smoothed", vectors.smoothing)]  # type: ignore[list-item]
    counts = Counter(kind for kind, _ in maps)
    total = sum(SHARES[kind] for kind in counts)
    parts = [(SHARES[kind] / counts[kind] / total) ** 0.5 * own for kind, own in maps]
    return geometry.scaled, table.inputs, np.hstack(parts)


def _ridge(
    points: np.ndarray, codes: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slopes and a bias that give logits, and the logits of each row when it is left out.

    The penalty and the sharpness are those under which the left-out guesses are likeliest.
    """
    count, targets = len(codes), np.eye(classes)[codes]
    if count < 2:
        return np.zeros((points.shape[1], classes)), np.zeros(classes), 0 * targets
    center, shares = points.mean(axis=0), targets.mean(axis=0)
    variances, axes = np.linalg.eigh((points - center).T @ (points - center))
    rotated = (points - center) @ axes
    moments, fits = rotated.T @ (targets - shares), []
    for penalty in PENALTIES:
        slopes = moments / (variances + penalty)[:, None]
        leverage = np.square(rotated) @ (1 / (variances + penalty)) + 1 / count
        left_out = targets - (targets - shares - rotated @ slopes) / (1 - leverage)[:, None]
        best = minimize_scalar(
            _log_loss, bounds=SHARPNESS, args=(left_out, codes), options={"xatol": 0.02}
        )
        fits.append((best.fun, np.exp(best.x), slopes, left_out))
    _, sharpness, slopes, left_out = min(fits, key=lambda fit: fit[0])
    slopes = axes @ slopes
    return sharpness * slopes, sharpness * (shares - center @ slopes), sharpness * left_out


def _log_loss(log_sharpness: float, scores: np.ndarray, codes: np.ndarray) -> float:
    logs = log_softmax(np.exp(log_sharpness) * scores, axis=1)
    return float(-logs[np.arange(len(codes)), codes].mean())
