"""A session's model as a function of encoded rows, which need not be rows of its table."""

from collections.abc import Callable
from functools import partial

import numpy as np

from headstart.networks.layer import Layer, run
from headstart.networks.supervised import train_on
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.compilation import compile_committee
from headstart.starts.auto.tagging import Tagger
from headstart.starts.fitting import predictions
from headstart.starts.scoring import NetworkScorer, Scorer

Predict = Callable[[np.ndarray], np.ndarray]
"""From encoded rows to probabilities (rows, classes), or to values (rows, 1) in her units."""


def surrogate(scorer: Scorer) -> Predict:
    """It is exact, except for a committee's members that score only the table's own rows.

    Those are distilled into a student network. No member is fitted again, and no encoder is tuned.
    """
    if isinstance(scorer, Tagger):
        tagging = scorer.network(guessing=False)[0]
        return lambda rows: run(tagging, rows).sigmoid().numpy()
    if scorer.task.regression:
        return _values(scorer)
    network = _compiled(scorer) if isinstance(scorer, Committee) else scorer.fitted.network
    return partial(predictions, network, regression=False)


def _compiled(committee: Committee) -> Layer:
    plan, task = compile_committee(committee), committee.task
    if plan.student is not None and plan.training_set is not None:
        generator = task.generator("training")
        train_on(plan.student, plan.training_set, plan.schedule, generator, task.runtime)
    return plan.network


def _values(scorer: Committee | NetworkScorer) -> Predict:
    if isinstance(scorer, Committee):
        fits = [scorer.fits[scorer.members[i].name] for i in scorer.counted]
        weights = scorer.stack.weights[scorer.counted]
        networks = [fit.scores.network() for fit in fits if fit.scores.network]
        # A member that lags behind the labels has standardized them in its own way.
        units = [fit.task.target_units for fit in fits]
    else:
        weights, networks, units = np.ones(1), [scorer.fitted.network], [scorer.task.target_units]

    def values(rows: np.ndarray) -> np.ndarray:
        each = [
            run(network, rows).double().numpy() * deviation + mean
            for network, (mean, deviation) in zip(networks, units, strict=True)
        ]
        return np.average(each, axis=0, weights=weights)

    return values
