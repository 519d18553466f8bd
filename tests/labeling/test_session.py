import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from headstart import HeadstartClassifier, HeadstartRegressor, InputError, Session, load
from headstart.starts.auto.refitting import MemberFit

SMALL = {"hidden_layer_sizes": (16,), "random_state": 0}
QUICK = {"start": "logistic", "epochs": 0, **SMALL}
RULES = "if length > 8.7 then pear\nif weight < 110 then plum\nelse apple"


def first(y, count):
    return y[:count].reindex(y.index)


def spread(y, count):
    """Labels in one block would give no estimate."""
    return y[:: len(y) // count][:count].reindex(y.index)


def test_the_loop_goes_from_no_labels_to_a_labeled_table(orchard):
    X, y = orchard
    session = Session(X, **SMALL)
    assert session.evaluation is None and not len(session.classes)
    assert session.predict().tolist() == [None] * len(X)
    for _ in range(4):
        rows = session.suggest(10)
        assert not set(rows) & set(session.labels.index)
        session.label(rows, y[rows])
    assert session.classes.tolist() == ["apple", "pear", "plum"]
    accuracy, (low, high) = np.mean(session.predict() == y), session.evaluation.interval
    assert accuracy > 0.95 and low < accuracy < high + 0.02
    reasons = session.labels["reason"].value_counts().to_dict()
    assert reasons == {"typical": 10, "suggested": 24, "random": 6}
    assert session.evaluation.n_labels == 16


def test_her_label_stands_even_where_the_model_disagrees(orchard):
    X, y = orchard
    session, pear = Session(X, first(y, 60), **SMALL), 60 + int((y[60:] == "pear").argmax())
    session.label(pear, "plum")
    probabilities = session.predict_proba()
    assert session.predict()[pear] == "plum" and probabilities[pear].tolist() == [0, 0, 1]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert (session.classes[probabilities.argmax(axis=1)] == session.predict()).all()
    session.label(pear, None)
    assert session.predict()[pear] == "pear"


def test_a_class_comes_with_its_first_label_and_goes_with_its_last(orchard):
    X, y = orchard
    session, plums = Session(X, first(y, 40).mask(y == "plum"), **SMALL), y.index[y == "plum"]
    assert session.predict_proba().shape == (300, 2)
    session.label(plums[:6], "damson")
    assert session.classes.tolist() == ["apple", "damson", "pear"]
    assert np.mean(session.predict()[plums] == "damson") > 0.8
    session.label(plums[:6], None)
    assert session.classes.tolist() == ["apple", "pear"]


def test_a_class_that_is_only_named_has_a_column_and_no_probability(orchard):
    X, y = orchard
    session = Session(X, classes=["pear", "fig", "apple"], **QUICK)
    np.testing.assert_allclose(session.predict_proba(), np.full((300, 3), 1 / 3))
    session.label(range(40), y[:40])
    assert session.classes.tolist() == ["apple", "fig", "pear", "plum"]
    assert not session.predict_proba()[:, 1].any()
    assert np.mean(session.predict() == y) > 0.95


def test_labels_of_one_class_predict_nothing(orchard):
    session = Session(orchard[0], **SMALL)
    session.label([0, 1], "apple")
    assert session.predict()[:3].tolist() == ["apple", "apple", None]
    assert {reason for _, reason in session.explain_suggestions(5)} == {"typical"}
    with pytest.raises(InputError, match="two different labels"):
        session.model()


def test_rules_predict_without_labels_and_give_way_to_them(orchard):
    X, y = orchard
    right = Session(X, rules=RULES, **SMALL)
    assert np.mean(right.predict() == y) > 0.95 and right.evaluation is None
    assert (right.model().predict(X) == right.predict()).all()
    wrong = Session(X, rules='if farm == "north" then pear\nelse apple', **SMALL)
    assert np.mean(wrong.predict() == y) < 0.6
    for row in range(4):
        wrong.label(row, y[row])
        assert np.isfinite(wrong.predict_proba()).all()
    wrong.label(range(40), y[:40])
    assert np.mean(wrong.predict() == y) > 0.95


def test_a_class_stays_with_its_rule_until_labels_of_its_rows_contradict_it(orchard):
    X, y = orchard
    session, plums = Session(X, first(y, 40).mask(y == "plum"), rules=RULES, **SMALL), y == "plum"
    model = session.model()
    assert np.mean(session.predict() == y) > 0.95 and np.mean(model.predict(X) == y) > 0.95
    ours, compiled = session.predict_proba()[plums, 2], model.predict_proba(X[plums])[:, 2]
    np.testing.assert_allclose(ours, compiled, atol=0.05)
    session.label(np.flatnonzero(plums)[:4], "apple")
    assert "plum" not in session.predict()


def test_numbers_are_predicted_in_their_units(orchard):
    X, _ = orchard
    y = 1000 + 20 * X["length"] - X["weight"]
    session = Session(X, first(y, 30), **SMALL)
    for _ in range(5):
        rows = session.suggest(1)
        session.label(rows, y[rows])
        predicted = session.predict()
    assert session.task == "regression" and not len(session.classes)
    assert (predicted[:30] == y[:30]).all() and np.abs(predicted - y).mean() < 0.1 * y.std()
    assert session.evaluation.r2 > 0.9
    model = session.model()
    assert isinstance(model, HeadstartRegressor) and model.score(X, y) > 0.98
    with pytest.raises(InputError, match="task='classification'"):
        session.predict_proba()


@pytest.mark.parametrize(
    ("values", "options", "task"),
    [
        (np.arange(30) % 3, {}, "classification"),
        (np.arange(30) % 3 / 2, {}, "regression"),
        ([Decimal(i % 3) / 2 for i in range(30)], {}, "regression"),
        (np.arange(30), {}, "regression"),
        (np.arange(30) % 3, {"task": "regression"}, "regression"),
        (np.arange(30), {"task": "classification"}, "classification"),
        (np.arange(30), {"classes": range(30)}, "classification"),
        (pd.Series(np.arange(30), dtype="category"), {}, "classification"),
    ],
)
def test_the_labels_tell_classes_from_numbers_unless_she_does(orchard, values, options, task):
    assert Session(orchard[0][:30], values, **options).task == task


def test_the_21st_code_does_not_turn_classes_into_numbers(orchard):
    session, codes = Session(orchard[0], **QUICK), 100 + 7 * np.arange(25)
    session.label(range(20), codes[:20])
    session.label(range(20, 25), codes[20:])
    assert session.task == "classification" and set(session.predict()) <= set(codes)


@pytest.mark.parametrize("count", [10, 30])
def test_a_correct_rule_is_followed_on_rows_that_no_label_speaks_of(orchard, count):
    X, y = orchard
    bruised = X.index.isin(range(5, 300, 30))
    X, y = X.assign(bruised=np.where(bruised, "yes", "no")), y.mask(bruised, "plum")
    session = Session(X, spread(y, count), rules='if bruised == "yes" then plum', **SMALL)
    assert not bruised[session.labels.index].any()
    assert set(session.predict()[bruised]) == {"plum"}
    assert np.mean(session.predict() == y) > 0.8


@pytest.mark.parametrize("names", [["a", "b"], [3, 7], [False, True]])
def test_predictions_have_the_type_of_the_labels(orchard, names):
    X, y = orchard
    session = Session(X, **QUICK)
    session.label(np.arange(300) < 20, [names[kind == "pear"] for kind in y[:20]])
    assert {(type(x), x) for x in session.predict().tolist()} == {(type(x), x) for x in names}


def test_the_table_and_the_labels_may_come_in_any_form(orchard):
    X, y = orchard
    y, shuffled = first(y, 30), np.random.default_rng(0).permutation(1000)[:300]
    expected = Session(X, y, **QUICK).predict_proba()
    whole = X.assign(kind=y)
    for arguments in (
        (whole, "kind"),
        (pl.from_pandas(whole), "kind"),
        (pl.from_pandas(X), pl.from_pandas(y)),
        (X.set_axis(shuffled), y.set_axis(shuffled)),
        (X.to_numpy(), y.fillna("").tolist()),
    ):
        np.testing.assert_array_equal(Session(*arguments, **QUICK).predict_proba(), expected)
    session = Session(pl.from_pandas(X), missing_label="?", **QUICK)
    session.label(pl.Series(range(40)), pl.from_pandas(y[:40].fillna("?")))
    np.testing.assert_array_equal(session.predict_proba(), expected)


def test_the_model_is_the_estimator_that_fit_gives_however_the_labels_came(orchard, tmp_path):
    X, y = orchard
    session = Session(X, y.where(y.index % 7 == 0)[:280].reindex(y.index), **SMALL)
    for row in (280, 287, 294):
        session.predict()
        session.label(row, y[row], reason="chosen")
    before, model = session.predict_proba(), session.model()
    fitted = HeadstartClassifier(**SMALL).fit(X, y.where(y.index % 7 == 0))
    np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))
    assert model.evaluation_ == fitted.evaluation_ and model.target_name_ == "kind"
    np.testing.assert_array_equal(session.predict_proba(), before)
    model.save(tmp_path / "model")
    assert (load(tmp_path / "model").predict(X) == model.predict(X)).all()


def test_a_label_refits_the_closed_forms_and_at_most_one_dear_member(orchard, monkeypatch):
    X, y = orchard
    session, fitted, fit = Session(X, first(y, 50), **SMALL), [], MemberFit.of
    session.predict()
    monkeypatch.setattr("headstart.representation.pretraining.pretrain", None)
    monkeypatch.setattr("headstart.starts.auto.compilation.compile_committee", None)
    monkeypatch.setattr(MemberFit, "of", lambda m, task: fitted[-1].append(m) or fit(m, task))
    for row in range(50, 62):
        fitted.append([])
        session.label(row, y[row])
        session.suggest()
        session.predict_proba()
    assert all(sum(member.lag == 0 for member in members) == 2 for members in fitted)
    dear = [[member.name for member in members if member.lag] for members in fitted]
    assert max(map(len, dear)) == 1 and len({name for names in dear for name in names}) >= 5


def test_only_labels_that_no_model_picked_count_toward_the_estimate(orchard):
    X, y = orchard
    session = Session(X, spread(y, 30), **QUICK)
    for _ in range(10):
        rows = session.suggest(1)
        session.label(rows, y[rows])
    labels = session.labels
    assert labels["reason"].value_counts().to_dict() == {"chosen": 30, "suggested": 8, "random": 2}
    assert session.evaluation.n_labels == labels["representative"].sum() == 32
    session.label(labels.index, None)
    session.label(labels.index, labels["label"])
    pd.testing.assert_frame_equal(session.labels, labels)
    resumed = Session(X, **QUICK)
    resumed.label(labels.index, labels["label"], reason=labels["reason"])
    assert resumed.evaluation == session.evaluation
    session.label(range(0, 300, 30), y[::30], reason="reviewed")
    assert session.evaluation.n_labels == 22


def test_ids_and_leaks_are_left_out_unless_she_keeps_them(orchard):
    X, y = orchard
    X, y = X.assign(ticket_id=np.arange(300) + 7000, checked=first(y, 40)), first(y, 40)
    session = Session(X, y, **QUICK)
    assert session.left_out == {"ticket_id": "an ID", "checked": "filled on labeled rows only"}
    model = session.model()
    other = X.assign(ticket_id=0, checked="pear")
    np.testing.assert_array_equal(model.predict_proba(other), model.predict_proba(X))
    assert list(Session(X, y, use=["checked"]).left_out) == ["ticket_id"]
    assert list(Session(X, y, rules="if ticket_id > 5 then pear\nelse apple").left_out) == [
        "checked"
    ]
    assert not Session(X[["ticket_id"]]).left_out


def test_groups_may_name_a_column_and_are_held_out_together():
    rng, mouse = np.random.default_rng(0), np.arange(40).repeat(5)
    X = pd.DataFrame(rng.normal(size=(40, 30))[mouse] + rng.normal(0, 0.05, (200, 30)))
    X, y = X.add_prefix("x"), mouse % 2
    grouped = Session(X.assign(mouse=mouse), y, groups="mouse", **QUICK)
    assert list(grouped.left_out) == ["mouse"]
    assert grouped.evaluation.accuracy < 0.75 < 0.9 < Session(X, y, **QUICK).evaluation.accuracy


def test_class_weights_may_name_a_class_that_is_yet_to_come(orchard):
    X, y = orchard
    session = Session(X, first(y, 30).mask(y == "plum"), class_weight={"plum": 5}, **QUICK)
    assert set(session.predict()) == {"apple", "pear"}


def test_what_goes_in_or_comes_out_can_be_changed_without_harm(orchard):
    X, y = orchard
    X, y = X.copy(), first(y, 30)
    session = Session(X, y, **QUICK)
    expected = Session(X, y, **QUICK).predict_proba()
    X.iloc[:, 0], y[:] = 0.0, "apple"
    session.predict_proba()[:] = session.predict()[:] = session.classes[:] = 0
    np.testing.assert_array_equal(session.predict_proba(), expected)
    assert set(session.predict()) == {"apple", "pear", "plum"}


def test_a_pickled_session_goes_on_where_it_was(orchard):
    X, y = orchard
    session = Session(X, spread(y, 30), **SMALL)
    rows = session.suggest(5)
    copy = pickle.loads(pickle.dumps(session))
    np.testing.assert_allclose(copy.predict_proba(), session.predict_proba(), atol=1e-6)
    copy.label(rows, y[rows])
    assert copy.labels["reason"][rows].tolist() == ["suggested"] * 4 + ["random"]


def test_the_repr_tells_the_state_and_shows_her_text_as_text(orchard):
    X, y = orchard
    session = Session(X, **SMALL)
    assert "none before there are two different labels" in repr(session)
    session.label(range(0, 300, 10), y[::10].replace("pear", "<b>pear"))
    assert "not computed yet" in repr(session)
    low, high = session.evaluation.interval
    for part in ("rows: 300", "30 (30 chosen)", "'<b>pear': ", f"{low:.0%} to {high:.0%}"):
        assert part in repr(session)
    assert "&lt;b&gt;pear" in session._repr_html_() and "<b>" not in session._repr_html_()
