"""Any number of tags a row. One ridge regression fits them all, with leave-one-out scores.

A logistic regression joins its scores with what else is known of a row and a tag. All tags share
its weights, which is what helps a tag with two examples. Every term is a layer over a few linear
maps of the row's features, so the scorer is its own network.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from headstart.encoding.vectors.block import Block
from headstart.evaluation.held_out import HeldOut
from headstart.evaluation.tags import thresholds
from headstart.networks.containers import Chain, Join, Product, Sum
from headstart.networks.dense import Activation, Dense
from headstart.networks.layer import Layer, run
from headstart.networks.scaling import selecting
from headstart.representation.design import Design
from headstart.representation.row_cache import RowCache
from headstart.starts.auto.members.base import FEW_FOLDS, scaled
from headstart.starts.auto.members.class_names import name_maps
from headstart.starts.auto.members.ridge import left_out_residuals, ridge_solver
from headstart.starts.task import Task

# The ridge penalty on the labels, and on guesses, for features with a total variance of 1.
PENALTY, GUESS_PENALTY = 0.4, 3.0
# Factors on a row's scores and on its similarities, before they are compared across its tags.
SCORE_SHARPNESS, NAME_SHARPNESS = 5.0, 2.0
# Without a label, a row is taken to have so many tags.
USUAL_TAGS = 1.3
# The terms, with the means of their weights' priors on a row without a guess and with one.
PRIORS = {
    "score": (0.6, 0.3),
    "name": (0.6, 0.2),
    "rate": (0.3, 0.3),
    "student": (0.8, 0.2),
    "correction": (0.0, 2.0),
    "guess": (0.0, 5.0),
    "sureness": (0.0, 0.4),
    "score in its row": (1.0, 0.3),
    "name in its row": (0.3, 0.1),
    "usual rate": (1.0, 1.0),
    "bias": (-1.0, -2.0),
}
DEVIATION = 0.7
# The most pairs of a label and a tag that weigh the terms, and rows that set the thresholds.
MOST_PAIRS, THRESHOLD_ROWS = 200_000, 2000
NEWTON_STEPS, SETTLED = 30, 1e-3


class Tagger:
    """Scores a table's rows for a task with tags. It never changes once it is made."""

    def __init__(self, task: Task) -> None:
        assert task.tags is not None
        self.task, self._design = task, Design.of(task.representation)
        count, tags = task.tags.shape
        self._usual = (task.tags.sum() + min(USUAL_TAGS, tags / 2)) / (count + 1) / tags
        self._rates = (task.relative_weights @ task.tags + self._usual) / (count + 1)
        self._maps, left_out = self._linear_maps()
        self._cache = RowCache(len(task.representation.rows), self._probabilities)
        joined = np.hstack([left_out, *self._guess_terms(task.labeled)])
        self._labeled = self._terms(joined)
        # A row's own label has no part in its tag's rate either.
        others = (self._rates * (count + 1) - task.tags * task.relative_weights[:, None]) / max(
            count, 1
        )
        self._labeled[:, :, list(PRIORS).index("rate")] = self._odds(others)
        self._guessed = joined[:, -1] > 0
        self._weights = self._fit(np.ones(count, dtype=bool))

    def predictions(self, positions: np.ndarray) -> np.ndarray:
        """Each tag's probability (rows, tags)."""
        return self._cache[positions]

    def up_to_date(self) -> "Tagger":
        return self

    @cached_property
    def thresholds(self) -> np.ndarray:
        """(tags,) A row gets the tags whose probability is above these."""
        return thresholds(
            self.predictions(self.task.representation.pool_positions[:THRESHOLD_ROWS])
        )

    @cached_property
    def held_out(self) -> HeldOut:
        """Each fold's rows get the weights that the other folds' labels give."""
        found, folds = np.empty(self._labeled.shape[:2]), self.task.groups % FEW_FOLDS
        for held in (folds == fold for fold in np.unique(folds)):
            weights = self._fit(~held, self._weights)[self._guessed[held].astype(int)]
            found[held] = expit(np.einsum("ntw,nw->nt", self._labeled[held], weights))
        return HeldOut(found)

    def network(self, *, guessing: bool = True) -> tuple[Layer, tuple[Block, ...]]:
        """From raw rows to logits, and the blocks that it reads after the table's own cells."""
        task, tags = self.task, self.task.n_outputs
        linear = Chain([self._design.layers(), Dense(self._maps[:-1].T, self._maps[-1])])
        block = task.guesses.block if task.guesses and guessing else None
        if block is None or task.guesses is None:
            padded = Dense(np.eye(6 * tags + 1, 4 * tags), np.zeros(6 * tags + 1))
            return Chain([linear, padded, self._head()]), ()
        cells = len(task.representation.encoder.owners) + np.arange(tags + 1)
        guess, sureness = selecting(cells[:-1]), task.guesses.sureness_layer()
        joined = Join([linear, guess, Product([guess, sureness]), selecting(cells[-1:])])
        return Chain([joined, self._head()]), (block,)

    def _linear_maps(self) -> tuple[np.ndarray, np.ndarray]:
        """The map (features + 1, 4 tags) to the scores, the similarities to the names, the student
        and the corrections. And those for the labeled rows, each made without its label.
        """
        task, design = self.task, self._design
        points, guessed = design.points(task.labeled), self._guess_terms(task.labeled)
        own = np.hstack([task.outputs - self._rates, (task.outputs - guessed[0]) * guessed[2]])
        solver = ridge_solver(points / PENALTY**0.5, task.relative_weights) / PENALTY**0.5
        scores, corrections = np.hsplit(design.mapping @ (solver @ own), 2)
        parts = [_with_bias(scores), self._names(), self._student(), _with_bias(corrections)]
        maps = np.hstack(parts)
        left_out = design.features(task.labeled) @ maps[:-1] + maps[-1]
        held = np.hsplit(own - left_out_residuals(points, solver, own, task.groups), 2)
        left_out[:, : task.n_outputs], left_out[:, -task.n_outputs :] = held
        return maps.astype(np.float32), left_out

    def _names(self) -> np.ndarray:
        """To each tag's similarity, with a variance of 1."""
        design, maps = self._design, name_maps(self.task)
        if maps is None:
            return np.zeros((len(design.mapping) + 1, self.task.n_outputs))
        found = design.features(self.task.representation.geometry.landmarks) @ maps.similarity
        return _with_bias(maps.similarity, -found.mean(axis=0)) / (found.std(axis=0) + 1e-6)

    def _student(self) -> np.ndarray:
        """To how much likelier than usual a tag is to be guessed, in its standard deviations."""
        design, guesses = self._design, self.task.guesses
        if guesses is None:
            return np.zeros((len(design.mapping) + 1, self.task.n_outputs))
        return _with_bias(design.mapping @ guesses.imitation(GUESS_PENALTY))

    def _guess_terms(self, positions: np.ndarray) -> list[np.ndarray]:
        """The guessed tags, the same times their sureness, and whether there is a guess."""
        if (guesses := self.task.guesses) is None:
            tags = self.task.n_outputs
            return [np.zeros((len(positions), width), np.float32) for width in (tags, tags, 1)]
        return [*guesses.terms(positions), (guesses.codes[positions, None] >= 0).astype(np.float32)]

    def _probabilities(self, positions: np.ndarray) -> np.ndarray:
        linear = self._design.features(positions) @ self._maps[:-1] + self._maps[-1]
        joined = np.hstack([linear, *self._guess_terms(positions)]).astype(np.float32)
        return run(self._head(), joined).sigmoid().numpy()

    def _odds(self, rates: np.ndarray) -> np.ndarray:
        return logit(rates.clip(1e-6, 1 - 1e-6)) - logit(self._usual)

    def _term_layers(self) -> list[Layer]:
        """Each from the linear maps' outputs and the guesses' terms to its own (rows, tags)."""
        tags, rates = self.task.n_outputs, self._rates

        def part(i: int, gain: float | np.ndarray = 1, shift: float | np.ndarray = 0) -> Dense:
            chosen = np.eye(tags, 6 * tags + 1, i * tags) * np.reshape(gain, (-1, 1))
            return Dense(chosen, np.broadcast_to(shift, tags))

        def in_row(layer: Dense) -> Layer:
            floored = scaled(tags, tags, 1e-6)
            return Chain([layer, Activation("softmax"), floored, Activation("log")])

        return [
            part(0, rates**-0.5),
            part(1),
            part(0, 0, self._odds(rates)),
            *(part(i) for i in range(2, 6)),
            in_row(part(0, SCORE_SHARPNESS, SCORE_SHARPNESS * rates)),
            in_row(part(1, NAME_SHARPNESS)),
            part(0, 0, logit(self._usual)),
            part(0, 0, 1),
        ]

    def _terms(self, joined: np.ndarray) -> np.ndarray:
        """(rows, tags, terms)"""
        found = [run(layer, joined.astype(np.float32)).numpy() for layer in self._term_layers()]
        return np.stack(found, axis=2).astype(np.float64)

    def _head(self) -> Layer:
        """The weighted sum of the terms, by the weights that go with each row."""
        tags, layers = self.task.n_outputs, self._term_layers()
        has_guess = np.eye(1, 6 * tags + 1, 6 * tags)
        gates, heads = (Dense(-has_guess, [1]), Dense(has_guess, [0])), []
        for gate, weights in zip(gates, self._weights[: 1 + bool(self.task.guesses)], strict=False):
            pairs = list(zip(layers, weights.tolist(), strict=True))
            linear = [(x, weight) for x, weight in pairs if isinstance(x, Dense)]
            summed = Dense(
                *(sum(w * getattr(x, name) for x, w in linear) for name in ("weight", "bias"))
            )
            others = [Chain([x, scaled(tags, w)]) for x, w in pairs if not isinstance(x, Dense)]
            heads.append(Product([gate, Sum([summed, *others])]))
        return Sum(heads)

    def _fit(self, rows: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """Weights (2, terms): from these labels with their guesses withheld, and with them."""
        task, means = self.task, np.array(list(PRIORS.values())).T
        start = means if start is None else start
        rows = rows & (np.argsort(np.argsort(task.hashes)) < MOST_PAIRS // task.n_outputs)
        withheld = self._labeled * ~np.isin(list(PRIORS), ["correction", "guess", "sureness"])
        cases = (withheld, rows), (self._labeled, rows & self._guessed)
        return np.array(
            [
                _mode(terms[used], task.outputs[used], task.relative_weights[used], mean, first)
                for (terms, used), mean, first in zip(cases, means, start, strict=True)
            ]
        )


def _with_bias(slopes: np.ndarray, bias: np.ndarray | float = 0) -> np.ndarray:
    return np.vstack([slopes, np.broadcast_to(bias, slopes.shape[1])])


def _mode(
    terms: np.ndarray, tags: np.ndarray, weights: np.ndarray, mean: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The likeliest weights of ``terms`` (rows, tags, weights), by Newton's method."""
    flat, found = terms.reshape(-1, len(mean)), start
    weights, precision = np.repeat(weights, tags.shape[1]), DEVIATION**-2

    def loss(at: np.ndarray) -> float:
        logits = flat @ at
        misfit = weights @ (np.logaddexp(0, logits) - logits * tags.ravel())
        return misfit + precision / 2 * np.square(at - mean).sum()

    for _ in range(NEWTON_STEPS):
        chances = expit(flat @ found)
        gradient = (weights * (chances - tags.ravel())) @ flat + precision * (found - mean)
        curvature = (flat.T * (weights * chances * (1 - chances))) @ flat
        step = np.linalg.solve(curvature + precision * np.eye(len(mean)), gradient)
        before = loss(found)
        while np.abs(step).max() >= SETTLED and loss(found - step) > before:
            step /= 2
        found = found - step
        if np.abs(step).max() < SETTLED:
            break
    return found
