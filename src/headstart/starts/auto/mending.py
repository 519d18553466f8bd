"""Someone else's guesses in front of the committee, trusted until the labels say otherwise.

As an ordinary column, a guess would have to be learned class by class. Here a class's logit is a
weighted sum of five terms, whose weights all classes share (a conditional logit, McFadden, 1974):

1. whether it is the row's guess,
2. the same, times how much surer than usual that guess is,
3. the student's log probability,
4. the committee's log probability,
5. a correction for the classes that the guesses confuse, which is a ridge regression of the
   labels' residuals on the guess and the student.

Rows without a guess have weights of their own, which all labels teach with their guess withheld.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax
from scipy.stats import binom

from headstart.evaluation.held_out import HeldOut
from headstart.networks.containers import Chain, Join, Product, Sum
from headstart.networks.dense import Activation, Dense
from headstart.networks.layer import Layer, run
from headstart.starts.auto.members.base import FEW_FOLDS, FLOOR, scaled
from headstart.starts.auto.members.ridge import left_out_residuals, ridge_solver
from headstart.starts.task import Task

# The normal priors of the five weights, with a guess and without.
# docs/methods/other-models.md has their source.
MEANS = np.array([[2.4, 0.5, 0.5, 0, 3.5], [0, 0, 1.0, 0, 3.0]])
DEVIATIONS = np.array([[1.2, 0.35, 0.35, 0.3, 2.0], [1, 1, 0.4, 0.25, 3.0]])
# The means move with Cohen's kappa: a committee that agrees with the guesses is likely to be good.
AGREEING = np.array([[0, 0, -0.5, 1.4, 0], [0, 0, -0.8, 1.3, 0]])
# Until there are about so many labels, guesses that the student cannot imitate get so much more.
FIRST_LABELS, FIRST_TRUST = 10, 3.0
# The correction's penalty, and the size of the feature that stands for its bias.
PENALTY, BIAS = 8.0, 0.5
# Rows that are enough to measure an agreement, and random labels that are enough to judge guesses.
AGREEMENT_ROWS, JUDGING_LABELS = 6000, 10
# How unlikely the labels that the user picked must be, to be taken for corrections alone.
CORRECTIONS_CHANCE = 0.05
# Corrections are seldom of right guesses, and a model seldom foresees most of them.
SELDOM_RIGHT, FORESEEN = 0.1, 0.8
NEWTON_STEPS, SETTLED = 30, 1e-3


class Terms(NamedTuple):
    """Each is of shape (rows, classes). ``student`` are its probabilities."""

    guess: np.ndarray
    sureness: np.ndarray
    log_student: np.ndarray
    log_committee: np.ndarray
    student: np.ndarray

    def of(self, rows: np.ndarray) -> "Terms":
        return Terms(*(x[rows] for x in self))


class Mending:
    """It takes and gives probabilities that have the user's class weights in them.

    Parameters
    ----------
    held_out : the committee's probabilities for the labeled rows.
    sampled : its probabilities for the rows of :func:`agreement_rows`.

    Attributes
    ----------
    corrections : marks the labels that the user seems to have given because the guess is wrong.
        They teach the committee, but are not held against the other guesses.
    """

    def __init__(self, task: Task, held_out: HeldOut, sampled: np.ndarray) -> None:
        assert task.guesses is not None
        self._task, self._guesses, self._before = task, task.guesses, held_out
        self._factors = (
            np.ones(task.n_outputs) if task.class_weights is None else task.class_weights
        )
        self._labeled = self._terms(held_out.predictions, task.labeled)
        rows, sampled = agreement_rows(task), sampled / self._factors
        imitated = self._guesses.agreement(rows, self._guesses.student.probabilities[rows])
        agreeing = self._guesses.agreement(rows, sampled)
        self._known = ~np.isnan(held_out.predictions[:, 0])
        self._guessed = self._labeled.guess.any(axis=1)
        self.corrections = self._corrections(agreeing)
        judging = self._known & ~self.corrections

        means = MEANS + AGREEING * agreeing
        means[0, 0] += FIRST_TRUST * (1 - imitated) / (1 + (judging.sum() / FIRST_LABELS) ** 2)
        withheld = self._labeled._replace(
            guess=0 * self._labeled.guess, sureness=0 * self._labeled.guess
        )
        weights = task.weights / self._factors[task.y]
        own = replace(task, weights=weights)
        self._heads = (
            _Head(own, self._labeled, judging & self._guessed, means[0], DEVIATIONS[0]),
            _Head(own, withheld, judging, means[1], DEVIATIONS[1]),
        )

    def apply(self, probabilities: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """From the committee's probabilities for the table's rows at these positions."""
        joined = np.hstack(self._terms(probabilities, positions)).astype(np.float32)
        return run(self._head_layer(), joined).softmax(dim=1).numpy()

    @cached_property
    def held_out(self) -> HeldOut:
        found = np.full(self._before.predictions.shape, np.nan)
        found[self._known] = self.apply(
            self._before.predictions[self._known], self._task.labeled[self._known]
        )
        for head, own in zip(self._heads, (self._guessed, ~self._guessed), strict=True):
            if (rows := own & head.taught).any():
                logits = head.held_out_logits()[rows[head.taught]]
                found[rows] = softmax(logits + np.log(self._factors), axis=1)
        return replace(self._before, predictions=found)

    def around(self, network: Layer) -> Layer:
        """The same from raw rows to logits, where ``network`` gives the committee's."""
        classes, student = self._task.n_outputs, self._guesses.student.network
        floored = [scaled(classes, 1, FLOOR / classes), Activation("log")]
        unweighted = [scaled(classes, 1, -np.log(self._factors)), Activation("softmax")]
        if layer := self._guesses.layer():
            guess: list[Layer] = [layer, Product([layer, self._guesses.sureness_layer()])]
        else:
            guess = [Chain([student(), Dense.zeros(classes, 2 * classes)])]
        logs = [Chain([student(), *floored]), Chain([network, *unweighted, *floored])]
        return Chain([Join([*guess, *logs, student()]), self._head_layer()])

    def _terms(self, probabilities: np.ndarray, positions: np.ndarray) -> Terms:
        committee, floor = probabilities / self._factors, FLOOR / self._task.n_outputs
        committee /= committee.sum(axis=1, keepdims=True)
        student = self._guesses.student.probabilities[positions]
        logs = np.log(student + floor), np.log(committee + floor)
        return Terms(*self._guesses.terms(positions), *logs, student)

    def _head_layer(self) -> Layer:
        """From the terms side by side to logits, by the head that goes with each row."""
        classes = self._task.n_outputs
        has_guess = np.pad(np.ones((1, classes)), ((0, 0), (0, 4 * classes)))
        gates = Dense(has_guess, [0]), Dense(-has_guess, [1])
        pairs = zip(gates, self._heads, strict=True)
        mixed = Sum([Product([gate, head.layer]) for gate, head in pairs])
        return Chain([mixed, scaled(classes, 1, np.log(self._factors))])

    def _corrections(self, agreeing: float) -> np.ndarray:
        """Random rows tell whether the guesses are really as bad as on the rows that were picked.

        Until there are enough, guesses are taken to be as good as their agreement with the
        committee, and no worse than chance unless the committee has good reason to differ.
        """
        task, codes = self._task, self._guesses.codes
        right, drawn = (
            codes[task.labeled] == task.y,
            self._guessed & np.isin(task.labeled, task.drawn),
        )
        picked = self._guessed & np.isin(task.labeled, task.chosen)

        def is_below(accuracy: float) -> bool:
            return bool(binom.cdf(right[picked].sum(), picked.sum(), accuracy) < CORRECTIONS_CHANCE)

        if drawn.sum() >= JUDGING_LABELS:
            return picked & is_below(right[drawn].mean() / 2)
        picked |= drawn  # the user may have answered only some of those
        if not picked.any():
            return picked
        shares = np.bincount(codes[self._guesses.sample], minlength=task.n_outputs)
        chance = max(shares[task.y[picked]].mean() / shares.sum(), (task.n_outputs == 2) / 2)
        foreseen = np.mean(self._before.predictions[picked].argmax(axis=1) == task.y[picked])
        is_odd = task.n_outputs == 2 or (
            right[picked].mean() < SELDOM_RIGHT and foreseen < FORESEEN
        )
        return picked & (is_below(agreeing / 2) or (is_odd and is_below(chance)))


class _Head:
    """One set of weights and its correction, from the labels in the mask ``taught``."""

    def __init__(
        self, task: Task, terms: Terms, taught: np.ndarray, mean: np.ndarray, deviation: np.ndarray
    ) -> None:
        self.taught, self._task, self._prior = taught, task.subset(taught), (mean, deviation)
        task, terms, classes = self._task, terms.of(taught), task.n_outputs
        shared = np.stack(terms[:4], axis=2).astype(np.float64)
        residuals = task.outputs - softmax(shared @ mean[:4], axis=1)
        design = np.c_[terms.guess, terms.student, np.full(len(task.y), BIAS)] / PENALTY**0.5
        solver = ridge_solver(design, task.relative_weights)
        left_out = residuals - left_out_residuals(design, solver, residuals, task.groups)
        self._terms = np.concatenate([shared, left_out[:, :, None]], axis=2)
        self._weights = weights = self._fit(np.ones(len(task.y), dtype=bool), mean)
        correction = weights[4] * (solver @ residuals).T / PENALTY**0.5
        on_guess, on_student, bias = np.hsplit(correction, [classes, 2 * classes])
        slopes = [weight * np.eye(classes) for weight in weights[:4]]
        self.layer = Dense(
            np.hstack([slopes[0] + on_guess, *slopes[1:], on_student]), BIAS * bias[:, 0]
        )

    def held_out_logits(self) -> np.ndarray:
        """Each fold's rows get the weights that the other folds' labels give."""
        logits, folds = np.empty(self._terms.shape[:2]), self._task.groups % FEW_FOLDS
        for fold in np.unique(folds):
            logits[folds == fold] = self._terms[folds == fold] @ self._fit(
                folds != fold, self._weights
            )
        return logits

    def _fit(self, rows: np.ndarray, start: np.ndarray) -> np.ndarray:
        task = self._task
        return _mode(
            self._terms[rows], task.y[rows], task.relative_weights[rows], *self._prior, start
        )


def agreement_rows(task: Task) -> np.ndarray:
    return task.unlabeled[:AGREEMENT_ROWS]


def _mode(
    terms: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    mean: np.ndarray,
    deviation: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """The likeliest weights of ``terms`` (rows, classes, weights), by Newton's method."""
    rows, flat, precision = np.arange(len(y)), terms.reshape(-1, len(mean)), deviation**-2

    def loss(found: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(terms @ found, axis=1)
        return precision @ np.square(found - mean) / 2 - weights @ logs[rows, y], np.exp(logs)

    found, (least, probabilities) = start, loss(start)
    for _ in range(NEWTON_STEPS):
        expected = np.einsum("nk,nkd->nd", probabilities, terms)
        gradient = weights @ (expected - terms[rows, y]) + precision * (found - mean)
        moments = (flat * (probabilities * weights[:, None]).reshape(-1, 1)).T @ flat
        curvature = moments - (expected.T * weights) @ expected + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        while np.abs(step).max() > SETTLED and loss(found - step)[0] > least:
            step /= 2
        found = found - step
        least, probabilities = loss(found)
        if np.abs(step).max() <= SETTLED:
            break
    return found
