"""Any start as a scorer of the rows at hand, and from there as a network."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from headstart.evaluation.classification import Evaluation, evaluate_classes
from headstart.evaluation.held_out import HeldOut
from headstart.evaluation.regression import RegressionEvaluation, evaluate_numbers
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.start import Auto
from headstart.starts.base import Start
from headstart.starts.fitting import Fitted, fit_start, predictions
from headstart.starts.task import Task

# Unlabeled rows that are enough to measure a model's confidence.
CONFIDENCE_ROWS = 2000


@dataclass(frozen=True)
class NetworkScorer:
    """A start other than the committee has no cheaper way to score rows than its network."""

    task: Task
    fitted: Fitted

    @property
    def held_out(self) -> HeldOut | None:
        return self.fitted.held_out

    def predictions(self, positions: np.ndarray) -> np.ndarray:
        rows = self.task.representation.rows[positions]
        return predictions(self.fitted.network, rows, regression=self.task.regression)

    def up_to_date(self) -> "NetworkScorer":
        return self


Scorer = Committee | NetworkScorer


def fit_scorer(start: Start, task: Task, previous: Scorer | None = None) -> Scorer:
    """``previous`` is the scorer of earlier labels on the same table, which may save work."""
    # A network for numbers that is then trained no longer says what its committee does.
    if isinstance(start, Auto) and not (task.regression and task.settings.epochs):
        return start.committee(task, previous if isinstance(previous, Committee) else None)
    return NetworkScorer(task, fit_start(start, task))


def compile_scorer(start: Start, scorer: Scorer) -> Fitted:
    """A network of its own, from a scorer that is up to date."""
    if isinstance(scorer, Committee):
        assert isinstance(start, Auto)
        return fit_start(start, scorer.task, start.compile(scorer))
    return deepcopy(scorer.fitted)


def evaluate(
    scorer: Scorer, eligible: np.ndarray, compiled: Fitted | None = None
) -> Evaluation | RegressionEvaluation | None:
    """An estimate that rests on the labeled rows of the mask ``eligible``, if they allow one.

    It is that of the ``compiled`` network, where that has a member which the scorer lacks.
    """
    task, held_out = scorer.task, scorer.held_out
    if compiled and compiled.blocks and compiled.held_out:
        return evaluate_classes(compiled.held_out, task, eligible, np.zeros((0, task.n_outputs)))
    if held_out is None:
        return None
    if task.regression:
        return evaluate_numbers(held_out, task, eligible)
    unlabeled = scorer.predictions(task.unlabeled[:CONFIDENCE_ROWS])
    return evaluate_classes(held_out, task, eligible, unlabeled)
