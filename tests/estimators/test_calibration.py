"""Class weights move the prediction, and the confidence stays the chance that it is right."""

import json

import numpy as np
import pandas as pd
import pytest
from safetensors.torch import save_file

from headstart import HeadstartClassifier, load, predict_file
from tests.estimators.test_saving import contents

RNG = np.random.default_rng(0)
RARE = RNG.random(2000) < 0.1
X = pd.DataFrame(RNG.normal(size=(2000, 2)) + 1.1 * RARE[:, None], columns=["a", "b"]).round(3)
Y = pd.Series(np.where(RARE, "sick", "well"), name="state")
FIRST = Y.index < 300


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr("headstart.starts.auto.members.forests.TREES", 30)
    monkeypatch.setattr("headstart.starts.auto.members.forests.FOLD_TREES", 8)


def fit(start, weight, labeled=FIRST, **options):
    options |= {"class_weight": weight, "hidden_layer_sizes": (16,), "random_state": 0}
    return HeadstartClassifier(start, **options).fit(X, Y.where(labeled))


def gap(answers):
    """The mean confidence less the share that is right, of the unlabeled rows called sick."""
    called = answers[(answers["state_predicted"] == "sick") & ~FIRST]
    assert len(called) > 300
    return called["state_confidence"].mean() - RARE[called.index].mean()


@pytest.mark.parametrize(
    ("start", "weight", "options"),
    [
        ("auto", "balanced", {}),
        ("logistic", {"sick": 12}, {"epochs": 0}),
        ("logistic", "balanced", {"cv": 3}),
        ("he", "balanced", {"cv": 3}),
    ],
)
def test_the_confidence_is_the_chance_of_being_right(start, weight, options, tmp_path):
    model = fit(start, weight, **options)
    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "rows.csv", index=False)
    answers = predict_file(load(tmp_path / "model"), tmp_path / "rows.csv")
    assert answers["state_predicted"].tolist() == model.predict(X).tolist()
    assert abs(gap(answers)) < 0.08
    assert gap(answers.assign(state_confidence=model.predict_proba(X).max(axis=1))) > 0.25
    probabilities = model._decide(model._encode(X))[2]
    own = np.where(answers["state_predicted"] == "sick", *probabilities.T)
    np.testing.assert_allclose(answers["state_confidence"], own, atol=2e-3)


def test_labels_chosen_by_class_do_not_make_a_rare_class_likely():
    even = Y.groupby(Y).cumcount() < 30
    model, plain = fit("auto", "balanced", even), fit("auto", None, even).predict_proba(X)
    assert model.predict_proba(X)[:, 0].mean() > plain[:, 0].mean() + 0.1
    np.testing.assert_allclose(model._decide(model._encode(X))[2], plain, atol=1e-4)


def test_label_writes_that_confidence(label):
    table = X.assign(state=Y.where(FIRST))
    assert abs(gap(label(table, "--class-weight", "balanced", target="state")[1])) < 0.08


def test_without_class_weights_nothing_is_changed():
    model = fit("logistic", "balanced", epochs=0).set_params(class_weight=None).fit(X, Y)
    np.testing.assert_array_equal(model._decide(model._encode(X))[2], model.predict_proba(X))


@pytest.mark.parametrize(("start", "options"), [("auto", {}), ("logistic", {"cv": 3})])
def test_the_weights_are_undone_in_a_file_of_an_earlier_release(start, options, tmp_path):
    fit(start, "balanced", **options).save(path := tmp_path / "model")
    header, tensors = contents(path)
    old = {key: x for key, x in header.items() if key not in ("profile", "calibration", "checksum")}
    save_file(tensors, path, {"headstart": json.dumps(old)})
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert abs(gap(predict_file(load(path), tmp_path / "rows.csv"))) < 0.08
