"""The members that the committee has, by the kind and the number of labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from headstart.starts.auto.members import (
    blocks,
    forests,
    gaussian_mixtures,
    gaussian_process,
    graphs,
    networks,
    ridge,
)
from headstart.starts.auto.members.base import FEW_LABELS, Member, MemberScores
from headstart.starts.auto.members.class_names import class_names, contradicted, spoken_names
from headstart.starts.auto.members.column_averaging import column_averaging
from headstart.starts.auto.members.commonest_class import commonest_class, copy_trust, equal_shares
from headstart.starts.auto.members.relevant_columns import relevant_columns
from headstart.starts.task import Task

# Lags: of members with a closed form, of those that need folds, and of those that take seconds.
CHEAP, DEAR, DEAREST = 0.0, 0.1, 0.2
# The prior of the classes' names falls by a factor of e with every so many labels a class,
# and once it is negligible the names act only through the weighted blocks.
NAMES_PRIOR, NAMES_LABELS, LEAST_NAMES_PRIOR = 2.0, 2, 1e-3
# Names alone are sure of themselves even where they are wrong.
NAMES_SHARPNESS = 0.6
# The number of labels that priors are stated for.
USUAL_LABELS = 50
# With more labels than this, solving for them all is too slow to do after each.
MANY_LABELS = 1000
# With several text or image columns, this much of a member's prior goes to its copies on each one.
SINGLE_SHARE = 2 / 3
# Where the labels of a row's copies are trusted this far, shrinking them would change no answer.
ENOUGH_TRUST = 0.8


@dataclass(frozen=True)
class Method:
    """A :class:`Member` that is active from ``fewest`` to ``most`` labels.

    With ``classes`` it takes at most so many, and each must have a label. It takes at most
    ``widest`` columns. Its prior is that for ``USUAL_LABELS``, and falls with their number to the
    power ``fading``.
    """

    name: str
    fit: Callable[[Task], MemberScores]
    lag: float
    prior: float
    sharpness: float = 1.0
    fewest: int = 0
    most: float = FEW_LABELS
    classes: float | None = None
    cued_by: str | None = None
    widest: float = math.inf
    fading: float = 0.0

    def prior_at(self, labels: int) -> float:
        return self.prior * (USUAL_LABELS / labels) ** self.fading

    def is_active(self, task: Task) -> bool:
        if len(task.columns) > self.widest:
            return False
        suited = self.classes is None or len(np.unique(task.y)) == task.n_outputs <= self.classes
        return suited and self.fewest <= len(task.y) <= self.most


# `python -m benchmarks.priors` fits the priors of those that are active below 1,000 labels. The
# bounds leave out members that cost more than they add: the graphs grow with every label.
PROCESS = Method(
    "Gaussian process", column_averaging, DEAR, 0.55, 1.5, most=300, widest=300, fading=0.8
)
SHUFFLED = Method(
    "real or shuffled", networks.real_or_shuffled, DEAREST, 0.05, 1.5, classes=math.inf
)
FOR_CLASSES = (
    PROCESS,
    # It finds a deciding column that is unrelated to the rest, which the process's prior doubts.
    Method("relevant columns", relevant_columns, DEAR, 0.07, 3.7),
    Method("label spreading", graphs.label_spreading, CHEAP, 0.04, 1.7, most=600),
    Method("whitened graph", graphs.whitened_graph, CHEAP, 0.06, 5.5, most=250),
    Method("discriminant on inputs", gaussian_mixtures.on_inputs, DEAR, 0.07, 1.5),
    Method("quadratic discriminant", gaussian_mixtures.quadratic, DEAR, 0.04, 1.4, most=10_000),
    Method("random forest", forests.random_forest, DEAR, 0.07, 1.9, most=math.inf),
    Method("boosted trees", forests.boosted_trees, DEAREST, 0.06, 1.5, 200, math.inf, classes=12),
    Method("extra trees", forests.extra_trees, DEAR, 0.03, 1.35, 1000, math.inf),
    Method("fine-tuned network", networks.fine_tuned, DEAREST, 0.04, 1.2, 1000, math.inf),
    # Its pretraining costs as much as all the rest, so it is called only where it is known to win.
    # A dozen labels cannot show that, since some linear member will suit them by chance.
    replace(SHUFFLED, fewest=8, most=20),
    replace(SHUFFLED, fewest=21, cued_by="quadratic discriminant"),
)
FOR_NUMBERS = (
    Method("pretrained features", ridge.pretrained_features, CHEAP, 0.05),
    Method("linear", gaussian_process.linear, DEAREST, 0.25, most=math.inf),
    Method("few columns", gaussian_process.few_columns, DEAREST, 0.35, most=math.inf),
    Method("pretrained", gaussian_process.pretrained, DEAREST, 0.2, most=math.inf),
    Method("extra trees", forests.extra_regression_trees, DEAR, 0.17, most=math.inf),
    Method("boosted trees", forests.boosted_regression_trees, DEAREST, 0.08, most=math.inf),
)
# For a table with text or pictures.
BLOCKS = Method("weighted blocks", blocks.weighted_blocks, CHEAP, 0.55, 6.0, most=MANY_LABELS)
_ON_BLOCKS = (BLOCKS, replace(BLOCKS, lag=DEAR, fewest=MANY_LABELS + 1, most=math.inf))
FOR_CLASSES_WITH_VECTORS = (
    *_ON_BLOCKS,
    Method("discriminant on vectors", gaussian_mixtures.on_vectors, DEAR, 0.25, 1.5, most=10_000),
    Method("forest with vectors", forests.random_forest, DEAR, 0.15, 1.9, most=math.inf),
    Method("network on vectors", networks.fine_tuned, DEAREST, 0.15, 1.2, 1000, math.inf),
)
FOR_NUMBERS_WITH_VECTORS = (
    *_ON_BLOCKS,
    Method("trees with vectors", forests.extra_regression_trees, DEAR, 0.2, most=math.inf),
)
# It stands behind rules or guesses while no other member is active.
EQUAL_SHARES = Method("equal shares", equal_shares, CHEAP, 1.0)


def active_members(task: Task) -> list[Member]:
    """Until two classes have labels, only the classes' names have anything to say."""
    members: list[Member] = []
    if task.regression or len(np.unique(task.y)) > 1:
        members += [method for method in _methods(task) if method.is_active(task)]
        if not task.regression and (trust := copy_trust(task)) < ENOUGH_TRUST:
            prior = sum(member.prior for member in members) * (1 - trust) / trust
            members.append(Method("commonest class", commonest_class, CHEAP, prior))
    if spoken_names(task):
        # Labels of one class would make every row that class, so they count only against bad names.
        if not members and contradicted(task):
            members += [method for method in _ON_BLOCKS if method.is_active(task)]
        prior = NAMES_PRIOR * math.exp(-len(task.y) / task.n_outputs / NAMES_LABELS)
        if prior > LEAST_NAMES_PRIOR or not members:
            prior = max(prior, LEAST_NAMES_PRIOR)
            members.append(Method("class names", class_names, CHEAP, prior, NAMES_SHARPNESS))
    return members


def _methods(task: Task) -> Sequence[Method]:
    ordinary = _ordinary_methods(task)
    if not task.representation.encoder.blocks:
        return ordinary
    with_vectors = FOR_NUMBERS_WITH_VECTORS if task.regression else FOR_CLASSES_WITH_VECTORS
    methods = [copy for method in with_vectors for copy in _with_single_columns(method, task)]
    # Beside text that says nothing, these members are what the table would have had without it.
    if task.representation.ordinary.geometry.deviations.any():
        methods += [replace(x, fit=partial(_on_ordinary_columns, x.fit)) for x in ordinary]
    return methods


def _ordinary_methods(task: Task) -> list[Method]:
    """Those that are active, with priors that add up to 1."""
    active = [x for x in (FOR_NUMBERS if task.regression else FOR_CLASSES) if x.is_active(task)]
    priors = np.array([method.prior_at(len(task.y)) for method in active])
    return [replace(x, prior=p) for x, p in zip(active, priors / priors.sum(), strict=True)]


def _with_single_columns(method: Method, task: Task) -> list[Method]:
    """One of several text or image columns may say nothing, and would spoil the others' graph."""
    owners = sorted({block.column for block in task.representation.encoder.blocks})
    fit: Callable[..., MemberScores] = method.fit
    if len(owners) == 1 or fit not in (blocks.weighted_blocks, gaussian_mixtures.on_vectors):
        return [method]
    single = replace(method, lag=DEAR, prior=SINGLE_SHARE * method.prior / len(owners))
    return [replace(method, prior=(1 - SINGLE_SHARE) * method.prior)] + [
        replace(single, name=f"{method.name} of {task.columns[i].name}", fit=partial(fit, column=i))
        for i in owners
    ]


def _on_ordinary_columns(fit: Callable[[Task], MemberScores], task: Task) -> MemberScores:
    return fit(task.ordinary)
