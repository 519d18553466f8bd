"""The mathematics of the default start."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from headstart.encoding import Encoder
from headstart.estimators.targets import class_targets, number_targets
from headstart.representation import Architecture, Representation
from headstart.starts import Auto
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.members import graphs, ridge
from headstart.starts.auto.members.base import MemberScores
from headstart.starts.auto.members.registry import Method
from headstart.starts.fitting import predictions
from headstart.starts.scoring import compile_scorer
from headstart.starts.task import Settings, Task

X, CLASSES = make_classification(
    500, 8, n_informative=5, n_classes=3, n_clusters_per_class=1, random_state=0
)
NUMBERS = 100 + 10 * np.sin(X[:, 0]) + 5 * X[:, 1]
EVERY_ROW = np.arange(len(X))
TARGETS = pytest.mark.parametrize("y", [CLASSES, NUMBERS], ids=["classes", "numbers"])


@pytest.fixture(scope="module")
def table():
    return Representation(Encoder.fit(pd.DataFrame(X)), X, 0, Architecture((64, 64)))


def task_of(table, y, count, groups=None):
    rows, weights = np.arange(count), np.ones(count)
    groups = rows if groups is None else groups
    if y.dtype.kind == "f":
        return Task.of(table, rows, number_targets(y[rows], weights, groups), Settings())
    return Task.of(table, rows, class_targets(y[rows], weights, groups, (), None), Settings())


@pytest.mark.parametrize(
    "groups", [np.arange(30), np.arange(30) ** 2 // 70], ids=["rows", "groups"]
)
@pytest.mark.parametrize(
    ("fit", "y"),
    [
        (ridge.pretrained_features, CLASSES),
        (ridge.pretrained_features, NUMBERS),
        (graphs.whitened_graph, CLASSES),
        (graphs.label_spreading, CLASSES),
    ],
)
def test_leave_one_out_in_closed_form_equals_refitting(table, fit, y, groups):
    task = task_of(table, y, 30, groups)
    held_out = fit(task).held_out
    for group in np.unique(groups):
        held = groups == group
        refitted = fit(task.subset(~held)).of(task.labeled[held])
        np.testing.assert_allclose(held_out[held], refitted, atol=2e-4)


def planted(name, scores, prior, lag=0.0):
    """A member that gives these scores for the table's rows, whatever is labeled."""
    return Method(
        name, lambda task: MemberScores(scores[task.labeled], scores.__getitem__), lag, prior
    )


@TARGETS
def test_the_weights_find_a_planted_member_against_the_prior(table, y):
    task, rng = task_of(table, y, 60), np.random.default_rng(0)
    mean, deviation = task.target_units
    truth = (y[:, None] - mean) / deviation if task.regression else 3 * np.eye(3)[y]
    members = [planted(f"noise {i}", rng.normal(size=truth.shape), 0.24) for i in range(4)]
    members.append(planted("good", truth + rng.normal(0, 0.2, truth.shape), 0.04))
    committee = Committee(task, members)
    assert committee.weights["good"] > 0.9
    assert sum(committee.weights.values()) == pytest.approx(1)


def test_choosing_among_many_members_does_not_flatter_the_held_out_accuracy(table):
    rng, accuracies = np.random.default_rng(0), []
    task = task_of(table, CLASSES, 30)
    for _ in range(10):
        members = [planted(str(i), 3 * rng.normal(size=(500, 3)), 1) for i in range(30)]
        held_out = Committee(task, members).held_out.predictions
        accuracies.append(np.mean(held_out.argmax(axis=1) == task.y))
    assert np.mean(accuracies) == pytest.approx(1 / 3, abs=0.07)


def test_the_compiled_network_agrees_with_the_committee_on_classes(table):
    committee = Auto().committee(task_of(table, CLASSES, 50))
    rest = EVERY_ROW[50:]
    ours = committee.predictions(rest)
    compiled = predictions(compile_scorer(Auto(), committee).network, X[rest], regression=False)
    assert np.mean(ours.argmax(axis=1) == compiled.argmax(axis=1)) > 0.96
    assert np.abs(ours - compiled).sum(axis=1).mean() / 2 < 0.04


@pytest.mark.parametrize(
    ("y", "names"),
    [
        (CLASSES, {"random forest", "quadratic discriminant"}),
        (NUMBERS, {"pretrained features", "linear", "few columns", "extra trees", "boosted trees"}),
    ],
    ids=["classes", "numbers"],
)
def test_members_that_are_constructed_compile_exactly(table, y, names):
    task = task_of(table, y, 50)
    members = [member for member in Auto().committee(task).members if member.name in names]
    committee = Committee(task, members)
    network = compile_scorer(Auto(), committee).network
    compiled = predictions(network, X, regression=task.regression)
    np.testing.assert_allclose(compiled, committee.predictions(EVERY_ROW), atol=1e-3)


@TARGETS
def test_a_member_that_lags_holds_new_labels_out_and_catches_up(table, y):
    members = [Method("ridge", ridge.pretrained_features, 0.1, 1.0)]
    first, task = Committee(task_of(table, y, 40), members), task_of(table, y, 43)
    lagging, fresh = Committee(task, members, first), Committee(task, members)

    def in_units(committee, scores):
        return scores * committee.task.target_units[1] + committee.task.target_units[0]

    before = in_units(first, first.scores(0, EVERY_ROW))
    np.testing.assert_allclose(in_units(lagging, lagging.scores(0, EVERY_ROW)), before, atol=1e-4)
    held_out = in_units(lagging, lagging.held_out_scores[0])
    np.testing.assert_allclose(held_out[40:], before[40:43], atol=1e-4)
    assert not np.allclose(lagging.scores(0, EVERY_ROW), fresh.scores(0, EVERY_ROW), atol=1e-3)
    np.testing.assert_array_equal(
        lagging.up_to_date().predictions(EVERY_ROW), fresh.predictions(EVERY_ROW)
    )


@TARGETS
def test_no_member_keeps_a_label_that_was_changed_or_taken_back(table, y):
    members = [Method("ridge", ridge.pretrained_features, 0.5, 1.0)]
    task = task_of(table, y, 40)
    first = Committee(task, members)
    for changed in (task.subset(np.arange(40) > 0), replace(task, y=np.roll(task.y, 1))):
        np.testing.assert_array_equal(
            Committee(changed, members, first).predictions(EVERY_ROW),
            Committee(changed, members).predictions(EVERY_ROW),
        )
