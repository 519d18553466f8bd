import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from headstart import HeadstartClassifier, starts

X, Y = make_blobs(60, centers=[[-6, -6, 0], [6, 6, 0]], random_state=0)
FEW = np.arange(60) < 12


def quick(**options):
    return HeadstartClassifier(**{"start": "logistic", "epochs": 0, "random_state": 0} | options)


@parametrize_with_checks(
    [HeadstartClassifier(hidden_layer_sizes=(16,))],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "a row of weight 0 is an unlabeled row"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check, small_committee):
    check(estimator)


@pytest.mark.parametrize(
    ("names", "container"),
    [
        (["no", "yes"], lambda y: y),
        (["no", "yes"], lambda y: [np.nan if v is None else v for v in y]),
        (["no", "yes"], lambda y: ["" if v is None else v for v in y]),
        (["no", "yes"], lambda y: pd.Series(y, dtype="string")),
        (["no", "yes"], lambda y: pd.Series(y, dtype="category")),
        (["no", "yes"], pl.Series),
        ([False, True], lambda y: pd.Series(y, dtype="boolean")),
        ([False, True], lambda y: np.array(y, dtype=object)),
        ([3, 7], lambda y: pd.Series(y, dtype="Int64")),
        ([3, 7], pd.Categorical),
        ([3, 7], lambda y: np.ma.masked_equal([v or 0 for v in y], 0)),
        ([3, 7], pl.Series),
        ([-1, 1], lambda y: y),
        ([1.0, 2.0], lambda y: np.array(y, dtype=float)),
    ],
)
def test_missing_labels_mark_unlabeled_rows_and_predictions_keep_the_type(names, container):
    y = container([names[label] if few else None for label, few in zip(Y, FEW, strict=True)])
    model = quick().fit(X, y)
    predicted = model.predict(X).tolist()
    assert predicted == [names[label] for label in Y]
    assert {type(label) for label in predicted} == {type(names[0])}
    assert model.score(X, y) == 1


@pytest.mark.parametrize("names", [np.array([0, 1]), np.array(["a", "b"], dtype=object)])
def test_a_declared_marker_is_unlabeled(names):
    model = quick(missing_label=-1).fit(X, np.where(FEW, names[Y], -1))
    assert model.classes_.tolist() == names.tolist()


def test_an_undeclared_minus_one_is_a_class_with_a_warning():
    with pytest.warns(UserWarning, match="missing_label=-1"):
        assert quick().fit(X, np.where(FEW, Y, -1)).classes_.tolist() == [-1, 0, 1]


def test_three_ways_to_give_unlabeled_rows_agree():
    expected = quick().fit(X, np.where(FEW, Y, np.nan)).predict_proba(X)
    apart = quick().fit(X[FEW], Y[FEW], X_unlabeled=X[~FEW])
    weightless = quick().fit(X, np.where(FEW, Y, 5), sample_weight=FEW)
    np.testing.assert_array_equal(apart.predict_proba(X), expected)
    np.testing.assert_array_equal(weightless.predict_proba(X), expected)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([None] * 60, "no labels"),
        (["a"] * 59 + [None], "one class"),
        (X[:, 0], "continuous"),
        (np.where(FEW, Y, np.inf), "infinite"),
        (Y[:5], "60 rows, but y has 5"),
        (["a", 1] * 30, "mixes text with numbers"),
    ],
)
def test_an_unusable_target_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, y)


@pytest.mark.parametrize(
    "option",
    [
        {"start": "fischer"},
        {"epochs": -1},
        {"hidden_layer_sizes": (0,)},
        {"learning_rate": 0},
        {"device": "tpu"},
        {"class_weight": {"zero": 2}},
        {"categorical_features": ["nowhere"]},
        {"cv": 1},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        quick(**option).fit(X, Y)


def test_a_seed_gives_one_model_and_touches_no_global_state():
    def state():
        numpy = np.random.get_state()[1].tolist()  # noqa: NPY002
        seeds = random.getstate(), numpy, torch.get_rng_state().tolist()
        return seeds, torch.get_num_threads(), torch.get_default_dtype()

    before, y = state(), np.where(FEW, Y, np.nan)
    first, again, other = (
        HeadstartClassifier(random_state=seed).fit(X, y).predict_proba(X) for seed in (1, 1, 2)
    )
    assert state() == before
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_it_fits_under_a_default_dtype_of_float64_and_without_gradients():
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            model = HeadstartClassifier(random_state=0).fit(X, np.where(FEW, Y, np.nan))
        assert model.predict_proba(X).dtype == np.float32
        assert model.score(X, Y) == 1
    finally:
        torch.set_default_dtype(torch.float32)


def test_divergence_names_the_learning_rate():
    with pytest.raises(ValueError, match=r"diverged at a learning rate of 1e\+12"):
        HeadstartClassifier("he", solver="sgd", learning_rate=1e12, random_state=0).fit(X, Y)


def test_fit_leaves_the_start_alone_and_copies_predict_the_same():
    start = starts.Shuffle(steps=5)
    before = dict(vars(start))
    model = HeadstartClassifier(start, hidden_layer_sizes=(8,), random_state=0).fit(X, Y)
    assert vars(start) == before
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, Y)):
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


def test_a_warm_start_pretrains_once_and_forgets_the_old_labels(monkeypatch):
    options = {"hidden_layer_sizes": (16,), "random_state": 0}
    flipped = np.where(FEW, 1 - Y, np.nan)
    cold = HeadstartClassifier(**options).fit(X, flipped)
    warm = HeadstartClassifier(warm_start=True, **options).fit(X, Y)
    monkeypatch.setattr("headstart.representation.pretraining.pretrain", None)
    np.testing.assert_array_equal(warm.fit(X, flipped).predict_proba(X), cold.predict_proba(X))


def test_a_warm_start_on_other_rows_learns_their_scaling_anew():
    other = 1000 * X + 5000
    warm = quick(warm_start=True).fit(X, Y).fit(other, Y)
    np.testing.assert_array_equal(
        warm.predict_proba(other), quick().fit(other, Y).predict_proba(other)
    )


def test_index_labels_in_another_order_are_paired_by_position_with_a_warning():
    frame, y = pd.DataFrame(X), pd.Series(Y)[::-1]
    with pytest.warns(UserWarning, match=r"paired by position.*y\.loc\[X\.index\]"):
        model = quick().fit(frame, y)
    by_position = quick().fit(frame, y.to_numpy())
    np.testing.assert_array_equal(model.predict_proba(frame), by_position.predict_proba(frame))
    with pytest.warns(UserWarning, match="paired by position"):
        model.score(frame, y)


def test_a_failed_fit_leaves_no_model_behind():
    model = quick().fit(X, Y)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :2], np.zeros(60))
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X[:, :2])
