import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_classification, make_moons

from headstart import HeadstartClassifier
from headstart.starts.auto.class_shares import estimate_shares


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr("headstart.starts.auto.members.forests.TREES", 30)
    monkeypatch.setattr("headstart.starts.auto.members.forests.FOLD_TREES", 8)


def fit(X, y, labeled, groups=None, **options):
    model = HeadstartClassifier(hidden_layer_sizes=(64, 64), random_state=0, **options)
    return model.fit(X, np.where(labeled, y, np.nan), groups=groups)


def first(count, y):
    return np.arange(len(y)) < count


def first_of_each(count, y):
    return np.where(y, y.cumsum(), (1 - y).cumsum()) <= count


def overlapping(rare, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(1000) < rare).astype(int)
    return rng.normal(size=(len(y), 2)) + 1.5 * y[:, None], y


def test_unlabeled_rows_carry_labels_along_a_shape():
    X, y = make_moons(800, noise=0.05, random_state=0)
    few = first_of_each(10, y)
    linear = HeadstartClassifier("logistic", epochs=0).fit(X[few], y[few])
    assert fit(X, y, few).score(X, y) > 0.97 > linear.score(X, y)


def test_trees_keep_a_threshold_sharp():
    X = np.random.default_rng(0).normal(size=(600, 15))
    y = X[:, 3] > 0.3
    model = fit(X, y, first(50, y))
    assert model.score(X, y) > 0.95
    weights = model.evaluation_.member_weights
    assert weights["random forest"] + weights["Gaussian process"] > 0.6
    assert sum(weights.values()) == pytest.approx(1)


@pytest.mark.parametrize(("labels", "least"), [(10, 0.9), (50, 0.97)])
def test_classes_that_differ_only_in_covariance_call_the_shuffle_start(labels, least):
    X, y = make_classification(
        1500, 10, n_informative=10, n_redundant=0, n_clusters_per_class=1, flip_y=0,
        class_sep=0.01, random_state=0,
    )  # fmt: skip
    model = fit(X, y, first(labels, y))
    assert model.score(X, y) > least
    assert "real or shuffled" in model.evaluation_.member_weights


def test_ten_labels_call_the_shuffle_start_even_where_a_line_suits_them():
    X, y = make_blobs(200, centers=[[0, 0], [9, 9]], random_state=0)
    called = [
        "real or shuffled" in fit(X, y, first(n, y)).evaluation_.member_weights for n in (10, 40)
    ]
    assert called == [True, False]


def test_many_labels_bring_in_boosting_and_a_fine_tuned_network():
    X, y = make_classification(1600, 6, n_informative=4, flip_y=0, random_state=0)
    model = fit(X, y, first(1000, y), epochs=20)
    assert {"boosted trees", "fine-tuned network"} < set(model.evaluation_.member_weights)
    assert model.score(X[1000:], y[1000:]) == pytest.approx(model.evaluation_.accuracy, abs=0.04)


def test_the_network_holds_no_rows():
    X, y = overlapping(0.4)
    model = fit(X, y, first(41, y))
    shapes = [tensor.shape for tensor in model.network_.state_dict().values()]
    assert not any(size in (41, len(y), len(y) - 41) for shape in shapes for size in shape)


def test_probabilities_are_calibrated_and_class_weights_find_the_rare_class():
    X, y = overlapping(0.1)
    plain = fit(X, y, first(150, y))
    assert plain.predict_proba(X).max(axis=1).mean() == pytest.approx(plain.score(X, y), abs=0.03)
    balanced = fit(X, y, first(150, y), class_weight="balanced")
    assert balanced.predict(X[y == 1]).mean() > plain.predict(X[y == 1]).mean() + 0.15


def test_the_same_number_of_labels_in_each_class_does_not_make_the_classes_equal():
    shares = []
    for seed in range(3):
        X, y = overlapping(0.1, seed)
        model = fit(X, y, first_of_each(25, y))
        shares.append(model.predict(X).mean())
        assert model.evaluation_.baseline > 0.75
    # Bayes' rule for classes of equal size would give the rare one to 21.5% of the rows.
    assert np.mean(shares) < 0.16


def test_random_labels_are_not_estimated_above_chance():
    rng = np.random.default_rng(0)
    X, estimates = rng.normal(size=(200, 5)), []
    for _ in range(4):
        estimates.append(fit(X, rng.integers(2, size=200), first(40, X)).evaluation_.accuracy)
    assert np.mean(estimates) < 0.6


def test_groups_expose_a_model_that_only_recognizes_subjects():
    rng = np.random.default_rng(0)
    subject = np.arange(20).repeat(5)
    X, y = rng.normal(size=(20, 30))[subject] + rng.normal(0, 0.01, (100, 30)), subject % 2
    assert fit(X, y, True).evaluation_.interval[0] > 0.9
    assert fit(X, y, True, groups=subject).evaluation_.interval[0] < 0.6


def test_shares_are_recovered_from_exact_posteriors():
    X, _ = overlapping(0.2)
    second = 1 / (1 + np.exp(-1.5 * (X.sum(axis=1) - 1.5)))
    shares = estimate_shares(np.c_[1 - second, second], np.array([0.5, 0.5]))
    assert shares[1] == pytest.approx(0.2, abs=0.05)
