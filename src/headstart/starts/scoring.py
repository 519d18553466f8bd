"""Any start as a scorer of the rows at hand, and from there as a network."""

import warnings
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from headstart.evaluation.accuracy import Unlabeled
from headstart.evaluation.bias import Bias, describe_bias
from headstart.evaluation.classification import Evaluation, evaluate_classes
from headstart.evaluation.held_out import HeldOut
from headstart.evaluation.label_shift import detect_label_shift
from headstart.evaluation.leaks import detect_leak
from headstart.evaluation.regression import RegressionEvaluation, evaluate_numbers
from headstart.evaluation.tags import evaluate_tags
from headstart.findings import PossibleLeak
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.start import Auto
from headstart.starts.auto.tagging import Tagger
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


Scorer = Committee | NetworkScorer | Tagger


def fit_scorer(start: Start, task: Task, previous: Scorer | None = None) -> Scorer:
    """``previous`` is the scorer of earlier labels on the same table, which may save work."""
    if task.tags is not None:
        return Tagger(task)
    # A network for numbers that is then trained no longer says what its committee does.
    if isinstance(start, Auto) and not (task.regression and task.settings.epochs):
        return start.committee(task, previous if isinstance(previous, Committee) else None)
    return NetworkScorer(task, fit_start(start, task))


def compile_scorer(start: Start, scorer: Scorer) -> Fitted:
    """A network of its own, from a scorer that is up to date."""
    if isinstance(scorer, Committee):
        assert isinstance(start, Auto)
        return fit_start(start, scorer.task, start.compile(scorer))
    if isinstance(scorer, Tagger):
        network, blocks = scorer.network()
        return Fitted(network.eval(), [], scorer.held_out, None, blocks)
    return deepcopy(scorer.fitted)


def evaluate(
    scorer: Scorer, eligible: np.ndarray, compiled: Fitted | None = None
) -> Evaluation | RegressionEvaluation | None:
    """An estimate that rests on the labeled rows of the mask ``eligible``, if they allow one.

    It is that of the ``compiled`` network, where that has a member which the scorer lacks.
    Labels beyond the end of the mask are another table's, and have no part in it.
    """
    task, tuned = scorer.task, compiled.held_out if compiled and compiled.blocks else None
    if (held_out := tuned or scorer.held_out) is None:
        return None
    if len(eligible) < len(task.y):
        if not eligible.any():
            return None
        task = task.subset(np.arange(len(task.y)) < len(eligible))
        held_out = replace(held_out, predictions=held_out.predictions[: len(eligible)])
    if isinstance(scorer, Tagger):
        sampled = scorer.predictions(task.unlabeled[:CONFIDENCE_ROWS])
        return evaluate_tags(held_out, task, eligible, scorer.thresholds, sampled)
    if task.regression:
        return evaluate_numbers(held_out, task, eligible)
    # Whoever marks only some labels as eligible has said why those rows were labeled.
    if not task.checked and eligible.all() and (bias := _bias(task, held_out)):
        # Skew is found in a few percent of random draws too, so the estimate stays.
        leak = isinstance(bias, PossibleLeak)
        warnings.warn(
            f"{'There is no evaluation_' if leak else 'evaluation_ may be far off'}, since "
            f"{describe_bias(bias)}. Label some rows drawn at random, and mark them in "
            "representative",
            stacklevel=5,
        )
        if leak:
            return None
    sample = task.unlabeled[:CONFIDENCE_ROWS]
    copied = np.isin(task.representation.hashes[sample], task.hashes)
    confidence = None if tuned else scorer.predictions(sample).max(axis=1)
    unlabeled = Unlabeled(len(task.unlabeled), copied, confidence)
    return evaluate_classes(held_out, task, eligible, task.straddling, unlabeled)


def _bias(task: Task, held_out: HeldOut) -> Bias | None:
    """A leak, or classes' shares that differ from the table's and have not been corrected."""
    table, everyone = task.representation, np.ones(len(task.y), dtype=bool)
    leak = detect_leak(table, task.labeled, task, everyone, ~everyone)
    if leak or held_out.shares is not None:
        return leak
    return detect_label_shift(table, task.labeled, task, task.y[:0])
