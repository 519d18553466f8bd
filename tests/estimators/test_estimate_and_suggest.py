import numpy as np
import pytest
from sklearn.datasets import make_blobs

from headstart import HeadstartClassifier

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=1000)
X = RNG.normal(size=(1000, 2)) + 1.2 * Y[:, None]


def fit(X, y, rows, **arguments):
    model = HeadstartClassifier("logistic", epochs=0, cv=5, random_state=0)
    return model.fit(X, only(y, rows), **arguments)


def only(y, rows):
    return np.where(np.isin(np.arange(len(y)), rows), y, np.nan)


def test_the_interval_covers_the_truth_and_narrows_with_labels():
    models = [fit(X, Y, range(start, start + 40)) for start in range(0, 800, 40)]
    intervals = np.array([model.evaluation_.interval for model in models])
    truths = np.array([model.score(X, Y) for model in models])
    assert np.mean((intervals[:, 0] <= truths) & (truths <= intervals[:, 1])) >= 0.85
    assert np.ptp(fit(X, Y, range(400)).evaluation_.interval) < np.diff(intervals).mean() / 2


def test_the_estimate_rests_on_the_representative_rows():
    hard = np.argsort(np.abs(X.sum(axis=1) - 1.2))[:60]
    model = fit(X, Y, np.r_[:40, hard], representative=np.arange(1000) < 40)
    assert model.evaluation_.n_labels == 40
    low, high = model.evaluation_.interval
    assert low < model.score(X, Y) < high


def test_baseline_and_recall_show_a_model_that_never_finds_the_rare_class():
    evaluation = fit(X, np.arange(1000) % 10 == 0, range(100)).evaluation_
    assert evaluation.baseline == pytest.approx(0.9)
    assert evaluation.recall == {0: 1, 1: 0}


def test_classes_met_only_once_lower_the_estimate_for_those_not_met():
    rng, y = np.random.default_rng(0), np.arange(1000) % 4
    y[::2] = 4 + rng.integers(200, size=500)  # half of the rows are of rare classes
    rows = rng.normal(size=(204, 20))[y] + rng.normal(0, 0.05, (1000, 20))
    model = fit(rows, y, range(40))
    low, high = model.evaluation_.interval
    assert low < model.score(rows, y) < high < 0.75


def test_there_is_no_estimate_without_rows_to_hold_out():
    assert fit(X, Y, [Y.argmin(), Y.argmax()]).evaluation_ is None
    assert HeadstartClassifier("logistic", epochs=0).fit(X, Y).evaluation_ is None


def test_copies_of_a_row_do_not_straddle_folds():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(40, 3)).repeat(8, axis=0), rng.integers(2, size=40).repeat(8)
    model = HeadstartClassifier("forest", epochs=0, cv=3, random_state=0).fit(rows, y)
    assert model.evaluation_.accuracy < 0.75 < model.score(rows, y)


def test_suggestions_are_unlabeled_distinct_mostly_uncertain_and_partly_random():
    model, y = fit(X, Y, range(30)), only(Y, range(30))
    suggestions = model.explain_suggestions(X, y, n=10)
    assert model.suggest(X, y, n=10).tolist() == [row.position for row in suggestions]
    assert len({row.position for row in suggestions} - set(range(30))) == 10
    chosen = [row.position for row in suggestions if row.reason != "random"]
    confidence = model.predict_proba(X).max(axis=1)
    assert len(chosen) == 8
    assert confidence[chosen].mean() < confidence.mean() - 0.05


def test_a_cluster_without_a_label_is_suggested():
    rows, cluster = make_blobs(300, centers=[[0, 0], [8, 0], [16, 9]], random_state=0)
    known = np.flatnonzero(cluster < 2)[:20]
    with pytest.warns(UserWarning, match="shares differ"):
        model = fit(rows, cluster, known)
    assert 2 in cluster[model.suggest(rows, only(cluster, known), n=3)]


@pytest.mark.parametrize("left", [0, 1, 3])
def test_no_more_are_suggested_than_are_left(left):
    known = range(left, 1000)
    assert sorted(fit(X, Y, known).suggest(X, only(Y, known), n=10)) == list(range(left))
