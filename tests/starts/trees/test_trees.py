"""A tree network makes the predictions of its source."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from headstart import HeadstartClassifier, HeadstartRegressor, InputError, Session, load
from headstart.networks.layer import run
from headstart.starts import Forest, Tree
from headstart.starts.trees.grown import ForestGrower

MODELS = [
    DecisionTreeClassifier(),
    DecisionTreeRegressor(),
    ensemble.RandomForestClassifier(4),
    ensemble.RandomForestRegressor(4),
    ensemble.ExtraTreesClassifier(4),
    ensemble.ExtraTreesRegressor(4),
    ensemble.GradientBoostingClassifier(n_estimators=3),
    ensemble.GradientBoostingRegressor(n_estimators=3),
    ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3),
    ensemble.HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=3),
]


def constructed(source, X, y):
    start = Tree if type(source).__name__.startswith("Decision") else Forest
    estimator = HeadstartClassifier if is_classifier(source) else HeadstartRegressor
    return estimator(start(source), epochs=0, random_state=0).fit(X, y)


def assert_same(model, source, X):
    if is_classifier(source):
        np.testing.assert_allclose(model.predict_proba(X), source.predict_proba(X), atol=1e-5)
        assert (model.predict(X) == source.predict(X)).all()
    else:
        np.testing.assert_allclose(model.predict(X), source.predict(X), atol=1e-4)


def on_thresholds(source, X):
    """Rows on each threshold, and a hair to either side of it in float64 and in float32."""
    if hasattr(source, "_predictors"):
        nodes = np.concatenate([tree.nodes for step in source._predictors for tree in step])
        splits = nodes[["feature_idx", "num_threshold"]][nodes["is_leaf"] == 0].tolist()
    else:
        members = np.array(getattr(source, "estimators_", [source]), dtype=object).ravel()
        trees = [member.tree_ for member in members]
        splits = [s for t in trees for s in zip(t.feature, t.threshold, strict=True) if s[0] >= 0]
    rows = []
    for i, (column, cut) in enumerate(split for split in splits if abs(split[1]) < 1e30):
        for value in cut * (1 + np.array([0, 3e-16, -3e-16, 3e-8, -3e-8, 1e-7, -1e-7])):
            rows.append(X[i % len(X)].copy())
            rows[-1][column] = value
    return np.vstack([X, *rows])


@pytest.mark.parametrize("source", MODELS, ids=lambda model: type(model).__name__)
@settings(max_examples=3)
@given(seed=st.integers(0, 1000), classes=st.integers(2, 4))
def test_a_supplied_model_keeps_its_predictions_even_on_thresholds(source, seed, classes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 3)).round(2) * [1, 1000, 0.001]
    y = rng.permutation(60) % classes if is_classifier(source) else 100 + rng.normal(size=60)
    new = X.copy()
    if source.__sklearn_tags__().input_tags.allow_nan:
        X[rng.random(60) < 0.2, 0] = np.nan
        new[rng.random(X.shape) < 0.2] = np.nan
    source = clone(source).set_params(random_state=seed).fit(X, y)
    assert_same(constructed(source, X, y), source, on_thresholds(source, new))


@pytest.fixture
def wards():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=200), "ward": rng.choice(list("abcdef"), 200)})
    X["floor"] = rng.integers(5, 10, 200)
    y = np.where(X.ward.isin(["b", "e", "f"]) ^ (X.floor > 7), "ill", "well")
    return X, np.where(X.age > 1, "old", y)


def test_histogram_boosting_keeps_its_sets_of_categories(wards):
    X, y = wards
    X.loc[::9, "ward"] = None
    source = ensemble.HistGradientBoostingClassifier(
        max_iter=4, min_samples_leaf=3, categorical_features=["ward", "floor"]
    ).fit(X[X.ward != "c"], y[X.ward != "c"])
    assert_same(constructed(source, X, y), source, X)


@pytest.mark.parametrize("column", ["ward", "floor"])
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_histogram_boosting_keeps_none_as_a_category(wards, column, kind):
    X, y = wards
    X[column] = X[column].astype(object).where(X.index % 4 > 0, None)
    y = np.where(X[column].isna(), "ill", y)
    y = y if kind == "Classifier" else 1.0 * (y == "ill")
    source = getattr(ensemble, f"HistGradientBoosting{kind}")(
        max_iter=6, min_samples_leaf=3, categorical_features=["ward", "floor"]
    ).fit(X[X.ward != "c"], y[X.ward != "c"])
    assert_same(constructed(source, X, y), source, X)


def test_a_model_that_tells_none_from_nan_is_refused(wards):
    X, y = wards
    X["ward"] = pd.Series([None, np.nan, "a", "b"] * 50, dtype=object)
    source = ensemble.HistGradientBoostingClassifier(max_iter=1, categorical_features=["ward"])
    with pytest.raises(InputError, match="None from NaN in column 'ward'"):
        constructed(source.fit(X, y), X, y)


@pytest.mark.parametrize("source", MODELS[-4:], ids=lambda model: type(model).__name__)
def test_a_copy_that_differs_from_its_model_is_refused(source, wards, monkeypatch):
    X, y = wards[0][["age", "floor"]], 1.0 * (wards[1] == "old")
    source = clone(source).fit(X, y)
    for method in ("predict", "predict_proba")[: 1 + is_classifier(source)]:
        answer = getattr(source, method)
        monkeypatch.setattr(source, method, lambda X, answer=answer: 1 - answer(X))
    with pytest.raises(InputError, match=r"differs from it on \d+ of 200 rows"):
        constructed(source, X, y)


def test_a_supplied_tree_finds_its_columns_by_name_and_numbers_behind_categories(wards):
    X, y = wards
    source = DecisionTreeClassifier(random_state=0).fit(X[["floor", "age"]], y)
    table = X.astype({"floor": str})
    model = constructed(source, table, None)
    assert (model.predict(table) == source.predict(X[["floor", "age"]])).all()


def test_a_supplied_model_survives_clone_and_leaves_only_its_network_in_a_file(wards, tmp_path):
    X, y = wards[0][["age", "floor"]], wards[1]
    source = ensemble.RandomForestClassifier(4, random_state=0).fit(X, y)
    model = clone(HeadstartClassifier(Forest(source), epochs=0, cv=3)).fit(X, y)
    assert model.evaluation_ is None  # the forest has seen these labels
    model.save(tmp_path / "m.headstart")
    loaded = load(tmp_path / "m.headstart")
    assert loaded.start.model is None
    assert_same(loaded, source, X)


def test_a_model_that_does_not_fit_the_table_is_refused(wards):
    X, y = wards[0][["age", "floor"]], wards[1]
    source = DecisionTreeClassifier(random_state=0).fit(X, y)
    for start, table, labels, message in [
        (Tree(source), X[["age"]], y, "column 'floor'"),
        (Tree(source), np.ones((200, 3)), y, "2 columns, but X has 3"),
        (Tree(source), X.assign(floor="top"), y, "'floor' as numbers"),
        (Tree(source), X, np.where(y == "old", "aged", y), "class 'aged'"),
        (Tree(DecisionTreeRegressor()), X, y, "start for HeadstartRegressor"),
        (Forest(LogisticRegression()), X, y, "got LogisticRegression"),
    ]:
        with pytest.raises(ValueError, match=message):
            HeadstartClassifier(start).fit(table, labels)


def test_a_tree_grown_here_is_the_one_that_scikit_learn_grows():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 200, 1))
    y = rng.integers(3, size=200)
    source = DecisionTreeClassifier(random_state=0)
    assert_same(constructed(source, X, y), clone(source).fit(X, y), new)


@pytest.mark.parametrize("source", MODELS[::2], ids=lambda model: type(model).__name__)
def test_grown_trees_see_huge_values_tiny_differences_categories_and_gaps(source):
    y = np.arange(80) % 2
    for column in (
        np.where(y, 1e300, -1e300),
        np.r_[1e300, 1e9 + y[1:] / 1000],
        np.where(y, "a", "b"),
        np.where(y, np.nan, 1.0),
    ):
        X = pd.DataFrame({"x": column})
        assert (constructed(source, X, y).predict(X) == y)[1:].all()


def test_steep_gates_in_training_agree_with_evaluation(wards):
    X, y = wards
    X.loc[::7, "age"] = np.nan
    source = ensemble.GradientBoostingClassifier(n_estimators=3)
    model = constructed(source, X, y)
    rows, network = torch.tensor(model._encode(X)), model.network_
    exact = network(rows)
    network.gates.anneal(1e8)
    torch.testing.assert_close(network.train()(rows), exact)


def test_training_moves_a_wrong_threshold_and_the_file_keeps_it(tmp_path):
    X = np.linspace(0, 1, 200)[:, None]
    stale = DecisionTreeClassifier().fit(X, X[:, 0] > 0.4)
    y = X[:, 0] > 0.5
    model = HeadstartClassifier(Tree(stale), random_state=0).fit(X, y)
    assert stale.score(X, y) == 0.9
    assert model.score(X, y) >= 0.98
    model.save(tmp_path / "m.headstart")
    assert (load(tmp_path / "m.headstart").predict_proba(X) == model.predict_proba(X)).all()


def test_a_grown_tree_gains_from_unlabeled_rows_on_average():
    gains = []
    for seed in range(4):
        X, y = make_classification(2000, 8, n_informative=5, n_classes=3, random_state=seed)
        model = HeadstartClassifier("tree", guard=False, random_state=0)
        scores = [
            model.set_params(epochs=epochs)
            .fit(X[:200], y[:200], X_unlabeled=X[200:1000])
            .score(X[1000:], y[1000:])
            for epochs in (0, None)
        ]
        gains.append(scores[1] - scores[0])
    assert np.mean(gains) > 0


def test_a_forest_takes_memory_in_proportion_to_its_nodes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 3)), rng.integers(2, size=1000)
    source = ensemble.ExtraTreesClassifier(20, random_state=0).fit(X, y)
    nodes = sum(tree.tree_.node_count for tree in source.estimators_)
    network = constructed(source, X, y).network_
    assert sum(tensor.nbytes for tensor in network.state_dict().values()) < 32 * nodes
    assert network(torch.tensor(X)).isfinite().all()


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_forest_for_many_classes_has_each_leaf_s_true_shares_and_so_has_its_layer(bootstrap):
    rng, y = np.random.default_rng(0), np.arange(400) % 40
    X = rng.normal(scale=5, size=(40, 4))[y] + rng.normal(scale=0.3, size=(400, 4))
    task = Session(
        X, np.where(np.arange(400) < 240, y, np.nan), task="classification"
    )._job.state.task
    tree = partial(DecisionTreeRegressor, max_features=2)
    forest = ForestGrower(task, tree, bootstrap=bootstrap).grow(20, np.ones(240, bool))
    shares = forest.predict(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-6)
    assert np.mean(shares[240:].argmax(axis=1) == y[240:]) > 0.95
    np.testing.assert_allclose(run(forest.layer(), X).softmax(dim=1), shares, atol=2e-3)
