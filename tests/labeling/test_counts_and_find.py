import numpy as np
import pandas as pd
import pytest

from headstart import Session

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}


@pytest.fixture
def payments(no_pretraining):
    """About 100 frauds among 2,000 rows."""
    rng = np.random.default_rng(0)
    fraud = rng.random(2000) < 0.05
    X = pd.DataFrame({"amount": rng.normal(3 * fraud), "hour": rng.normal(size=2000)})
    return X, np.where(fraud, "fraud", "fine")


def first(y, count):
    return pd.Series(y).where(np.arange(len(y)) < count)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_counts_add_up_and_hold_the_truth(payments, class_weight):
    X, y = payments
    session = Session(X, pd.Series(y).where(X.index % 7 == 0), class_weight=class_weight, **QUICK)
    counts, true = session.counts(), pd.Series(y).value_counts()
    assert list(counts) == ["count", "low", "high"] and counts["count"].sum() == len(X)
    assert true.between(counts["low"], counts["high"]).all()
    assert counts.loc["fraud", "high"] < 2 * true["fraud"]
    labeled = counts - session.counts(unlabeled=True)
    assert set(labeled.loc["fraud"]) == {np.sum(y[::7] == "fraud")}


def test_without_representative_labels_any_count_is_possible(payments):
    X, y = payments
    session = Session(X, classes=["fine", "fraud", "refund"], **QUICK)
    assert session.counts()[["low", "high"]].to_numpy().tolist() == [[0, 2000]] * 3
    session.label(range(100), y[:100], reason="reviewed")
    counts = session.counts()
    assert ((counts["high"] - counts["low"]) == 1900).all() and counts["count"]["refund"] == 0
    assert Session(X, **QUICK).counts().empty


def test_with_every_label_the_counts_are_exact(payments):
    counts = Session(*payments, **QUICK).counts()
    assert counts.eq(pd.Series(payments[1]).value_counts(), axis=0).all(axis=None)


def test_find_gives_the_likeliest_rows_first(payments):
    X, y = payments
    session = Session(X, first(y, 100), **QUICK)
    rows, probability = session.suggest(30, find="fraud"), session.predict_proba()[:, 1]
    np.testing.assert_array_equal(probability[rows], np.sort(probability[100:])[::-1][:30])
    assert np.mean(y[rows] == "fraud") > 0.8
    session.label(rows, y[rows])
    assert not session.labels["representative"][rows].any()


@pytest.mark.parametrize("label", [0, False])
def test_a_class_that_python_takes_for_false_can_be_found(payments, label):
    X, y = payments
    session = Session(X, **QUICK)
    session.label(range(100), (y[:100] != "fraud").astype(type(label)))
    assert np.mean(y[session.suggest(20, find=label)] == "fraud") > 0.8


def test_with_examples_of_that_class_alone_find_gives_their_neighbors(payments):
    X, y = payments
    session = Session(X, **QUICK)
    session.label(X["amount"].nlargest(3).index, "fraud")
    assert np.mean(y[session.suggest(10, find="fraud")] == "fraud") > 0.8
