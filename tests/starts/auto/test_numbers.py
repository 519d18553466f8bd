import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.gaussian_process.kernels import Matern

from headstart import HeadstartRegressor
from headstart.networks.containers import Chain
from headstart.networks.layer import as_float32, run
from headstart.starts.auto.members.gaussian_process import WAVES, _waves
from headstart.starts.auto.members.marginal_likelihood import (
    Term,
    _matern,
    _negative_log_likelihood,
    most_probable_kernel,
)

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(400, 6)), RNG.normal(size=400)
COLUMNS = np.arange(6)


def fit(rows, y, **options):
    return HeadstartRegressor(hidden_layer_sizes=(16,), random_state=0, **options).fit(rows, y)


def test_the_gradient_of_the_evidence_is_its_slope():
    x = X[:15] / 3
    terms = [Term(x, COLUMNS, False), Term(x, COLUMNS // 2, True), Term(x**2, None, False)]
    arguments = terms, NOISE[:15], np.linspace(0.5, 2, 15)
    value, gradient = (
        lambda logs, i=i: _negative_log_likelihood(logs, *arguments)[i] for i in (0, 1)
    )
    assert check_grad(value, gradient, NOISE[:11] / 2) < 1e-4


def test_the_evidence_finds_the_column_that_matters_and_the_noise():
    y = np.sin(2 * X[:80, 2]) + 0.1 * NOISE[:80]
    kernel = most_probable_kernel([Term(X[:80] / 6**0.5, COLUMNS, True)], y, np.ones(80), 6, 1.5)
    assert kernel.factors[0][2] > 5 * np.delete(kernel.factors[0], 2).max()
    assert kernel.noise == pytest.approx(0.01, abs=0.01)


def test_the_waves_span_the_matern_kernel():
    x = X[:20] / 3
    exact = Matern(nu=1.5)(x)
    features = run(Chain(_waves(np.ones(6), np.random.default_rng(0))), as_float32(x)).numpy()
    np.testing.assert_allclose(_matern(x)[0], exact, atol=1e-6)
    assert np.abs(2 / WAVES * features @ features.T - exact).mean() < 0.04


def test_a_straight_line_is_learned_exactly_and_an_outlier_stays_bounded():
    y = X[:, 0] - 2 * X[:, 1]
    model = fit(X[:40], y[:40])
    assert model.score(X[40:], y[40:]) > 0.99
    assert model.evaluation_.member_weights["linear"] > 0.5
    assert abs(model.predict(np.full((1, 6), 1e12))[0]) < 3 * np.ptp(y)


@pytest.mark.parametrize("labels", [50, 300])
def test_trees_take_over_where_a_threshold_decides(labels):
    y = (X[:, 0] > 0.3) + NOISE / 50
    model = fit(X[:labels], y[:labels], cv=2)
    weights = model.evaluation_.member_weights
    assert weights["extra trees"] + weights["boosted trees"] > 0.5
    assert model.score(X[300:], y[300:]) > 0.8


def test_noise_is_not_reported_as_learned_even_from_copied_rows():
    estimate = fit(X[:30].repeat(2, axis=0), NOISE[:30].repeat(2)).evaluation_
    assert estimate.interval[0] < 0 and estimate.r2 < 0.2


@pytest.mark.parametrize("y", [[7.0, None, None], [7.0, 7.0, 7.0]])
def test_a_single_value_is_predicted_everywhere_without_an_estimate(y):
    model = fit(X[:3], y)
    assert set(model.predict(X)) == {7.0} and model.evaluation_ is None


def test_a_sum_in_which_large_terms_cancel_is_learned():
    mixed = np.c_[X[:, :5], X[:, :5].sum(axis=1) + X[:, 5] / 4]
    y = X[:, 5] + NOISE / 3
    assert fit(mixed[:50], y[:50]).score(mixed[50:], y[50:]) > 0.8


def test_the_small_difference_of_two_columns_is_learned():
    ordered, days = 30 * X[:, 0], X[:, 1]
    table, y = np.c_[ordered, ordered + days, X[:, 2:]], days + NOISE / 2
    assert fit(table[:50], y[:50]).score(table[50:], y[50:]) > 0.6
