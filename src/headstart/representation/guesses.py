"""Someone else's guesses about a table's rows, and the student that learns to imitate them.

The student is a ridge regression on the guesses of all rows. It speaks for the rows that have no
guess, and tells where a guess differs from those of similar rows.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from headstart.encoding import Column
from headstart.encoding.guesses import NO_CLASS
from headstart.encoding.vectors.block import Block
from headstart.networks.containers import Chain
from headstart.networks.dense import Activation, Dense
from headstart.networks.inputs import Inputs
from headstart.networks.layer import Layer, run
from headstart.networks.scaling import fit_inputs, one_hot
from headstart.representation.design import Design
from headstart.representation.representation import Representation
from headstart.representation.row_cache import RowCache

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
    labels : the guesses that occur, and ``outputs`` (labels, classes) the classes or tags of each.
    codes : (rows,) each guess's position among those, or ``NO_CLASS``. With one class a row, they
        are all classes in their order.
    confidence : (rows,) from 0 to 1, or NaN.
    columns : by position, those from which a saved model reads the guesses and their confidence.
        The ``table`` holds them as empty, so that nothing else learns from them.
    spellings : the texts in that column of guesses, each with its class's position.
    block : what reads that column instead, where it lists tags.
    """

    table: Representation
    labels: list[Any]
    outputs: np.ndarray
    codes: np.ndarray
    confidence: np.ndarray
    columns: Mapping[int, Column]
    spellings: dict[str, int]
    block: Block | None = None
    _imitations: dict[float, np.ndarray] = field(default_factory=dict)

    @property
    def classes(self) -> int:
        return self.outputs.shape[1]

    def __getstate__(self) -> dict[str, object]:
        """Without the student, which holds closures and is quick to fit again."""
        return {name: x for name, x in vars(self).items() if name != "student"}

    def terms(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows' guesses one-hot, and the same times how much surer than usual each is."""
        guessed = np.pad(self.outputs, ((0, 1), (0, 0)))[self.codes[positions]].astype(np.float32)
        return guessed, guessed * run(self._ranking(), self.confidence[positions, None]).numpy()

    def layer(self) -> Layer | None:
        """From raw rows to the guess one-hot. None without such a column."""
        if (cell := self._cell("guess")) is None:
            return None
        meant = Dense(
            np.eye(self.classes)[:, list(self.spellings.values())], np.zeros(self.classes)
        )
        return Chain([one_hot(cell, len(self.spellings)), meant])

    def sureness_layer(self) -> Layer:
        """From raw rows to how much surer than usual their guess is."""
        layer, cell = self._ranking(), self._cell("confidence")
        layer.numbers += cell or 0
        layer.gain *= cell is not None
        layer.shift *= cell is not None
        return layer

    def imitation(self, penalty: float) -> np.ndarray:
        """The student for tags: slopes on the design's points, in each tag's deviations."""
        if penalty not in self._imitations:
            points, tags = Design.of(self.table).points(self.sample), self.terms(self.sample)[0]
            system = points.T @ points + penalty * np.eye(points.shape[1])
            slopes = np.linalg.solve(system, points.T @ (tags - tags.mean(axis=0)))
            self._imitations[penalty] = slopes / (tags.var(axis=0) + 1 / len(tags)) ** 0.5
        return self._imitations[penalty]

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
        table, design = self.table, Design.of(self.table)
        points, codes = design.points(self.sample), self.codes[self.sample]
        slopes, bias, left_out = _ridge(points, codes, self.classes)
        slopes, taught = design.mapping @ slopes, pd.Index(table.hashes[self.sample])

        def probabilities(positions: np.ndarray) -> np.ndarray:
            logits = design.features(positions) @ slopes + bias
            own = taught.get_indexer(table.hashes[positions])
            logits[own >= 0] = left_out[own[own >= 0]]
            return softmax(logits, axis=1).astype(np.float32)

        return Student(
            RowCache(len(self.codes), probabilities),
            lambda: Chain([design.layers(), Dense(slopes.T, bias), Activation("softmax")]),
        )

    def _cell(self, kind: str) -> int | None:
        return next((i for i, column in self.columns.items() if column.kind == kind), None)

    def _ranking(self) -> Inputs:
        """Only the order of confidences counts, since a language model's are seldom calibrated."""
        known = self.confidence[self.sample]
        known = known[~np.isnan(known)]
        return fit_inputs(known[:, None] if len(known) else np.zeros((1, 1)), [0])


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
