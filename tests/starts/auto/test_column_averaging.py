"""The Gaussian process that is averaged over which columns matter."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import multivariate_normal

from headstart.encoding import Encoder
from headstart.estimators.targets import class_targets
from headstart.representation import Representation
from headstart.starts.auto.members import column_averaging as process
from headstart.starts.auto.members.registry import active_members
from headstart.starts.task import Settings, Task

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(500, 12))).assign(shop=RNG.choice(list("abcd"), 500))
REST = np.arange(100, 500)


def task_of(frame, y, count=50, weights=None, groups=None):
    encoder, rows = Encoder.fit(frame), np.arange(count)
    table = Representation(encoder, encoder.transform(frame), 0)
    weights = np.ones(count) if weights is None else weights
    groups = rows if groups is None else groups
    return Task.of(table, rows, class_targets(y[rows], weights, groups, (), None), Settings())


def test_the_kernel_is_the_sum_of_its_terms():
    rows = torch.tensor([[0.5, 2.0], [-1.0, 2.0], [0.5, 0.0]])  # a number and a category
    values = [[0.25, 0.75]], [[2.0]], [[3.0]], [[5.0]], [[7.0]], [[0.5]], [[9.0]]
    matrix = process._cross(process.Kernels(*map(torch.tensor, values)), rows, rows, 1)[0]
    itself = 2 * (0.25 * 0.25 + 0.75) + 3 + 5 + 7
    other_number = 2 * (0.25 * -0.5 + 0.75) + 3 * (0.25 * np.exp(-1.5) + 0.75) + 5 * np.exp(-0.1875)
    other_level = 2 * 0.25**2 + 3 * (0.25 + 0.75 * np.exp(-1.3)) + 5 * np.exp(-0.4875)
    np.testing.assert_allclose(matrix[0], [itself, other_number, other_level], rtol=1e-6)


def test_the_chains_sample_the_posterior(monkeypatch):
    """Against prior draws that are weighted by their likelihood, on the rows that a chain sees."""
    monkeypatch.setattr(process, "CHAINS", 1500)
    columns = task_of(X[[0, 1]], np.arange(500) % 2).representation.geometry.columns
    values = torch.from_numpy(columns.values(np.arange(14)))
    y = torch.cat([values[:10, 0].sign(), 3 * values[10:, 1]])
    labels, generator = process._Labels(values, y[:, None], torch.ones(14), 1), torch.Generator()
    seen = np.arange(14) < np.array([[10], [14]])
    sampled = process._sample(labels, columns, seen, generator.manual_seed(0)).weights[:1500, 0]
    prior = process.Kernels.of(
        torch.randn(3000, 8, generator=generator), torch.from_numpy(columns.log_prior)
    )
    matrices = process._cross(prior, values[:10], values[:10], 2) + 1
    matrices += torch.diag_embed(prior.noise.expand(-1, 10))
    likelihoods = [multivariate_normal(cov=matrix.double()).pdf(y[:10]) for matrix in matrices]
    expected = np.average(prior.weights[:, 0], weights=likelihoods)
    assert expected > 0.7
    assert sampled.mean().item() == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    "y", [X[3] > 0.3, X[3].abs() > 0.7, X.shop.isin(["a", "c"])], ids=["step", "band", "levels"]
)
def test_it_finds_the_one_column_that_matters(y):
    y = y.to_numpy()
    scores = process.column_averaging(task_of(X, y)).of(REST)
    assert np.mean(scores.argmax(axis=1) == y[REST]) > 0.9


def test_choosing_columns_does_not_flatter_its_held_out_accuracy():
    rng, accuracies = np.random.default_rng(1), []
    wide = pd.DataFrame(rng.normal(size=(100, 40)))
    for _ in range(12):
        task = task_of(wide, rng.permutation(np.arange(100) % 2), 30)
        held_out = process.column_averaging(task).held_out
        accuracies.append(np.mean(held_out.argmax(axis=1) == task.y))
    assert np.mean(accuracies) < 0.54


def test_a_group_is_held_out_whole():
    rng, groups = np.random.default_rng(2), np.arange(100) // 4
    twins = pd.DataFrame(rng.normal(size=(25, 6))[groups] + rng.normal(0, 0.01, (100, 6)))
    y = rng.integers(2, size=25)[groups]
    apart, whole = (
        np.mean(process.column_averaging(task_of(twins, y, 100, None, x)).held_out.argmax(1) == y)
        for x in (None, groups)
    )
    assert apart > 0.95 and whole < 0.7


def test_a_label_with_hardly_any_weight_has_hardly_any_say():
    y = (X[0] > 0).to_numpy()
    wrong = np.arange(500) % 3 > 0
    task = task_of(X, y ^ wrong, 90, np.where(wrong[:90], 1e-6, 1))
    assert np.mean(process.column_averaging(task).of(REST).argmax(axis=1) == y[REST]) > 0.85


def test_where_no_column_varies_it_gives_the_commonest_class():
    y = np.arange(500) % 4 == 0
    scores = process.column_averaging(task_of(X[[0]] * 0, y)).of(REST)
    assert np.isfinite(scores).all() and not scores.argmax(axis=1).any()


@pytest.mark.parametrize(
    ("columns", "labels", "active"), [(5, 300, True), (5, 301, False), (301, 20, False)]
)
def test_large_tasks_have_only_the_cheaper_kernel(columns, labels, active):
    task = task_of(pd.DataFrame(RNG.normal(size=(400, columns))), np.arange(400) % 2, labels)
    members = {member.name: member.prior for member in active_members(task)}
    assert ("Gaussian process" in members) == active and "relevant columns" in members
    assert sum(members.values()) == pytest.approx(1)
