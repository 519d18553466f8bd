import pickle

import numpy as np
import pandas as pd
import pytest

from headstart import InputError, Session

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}
ROWS = 2000


@pytest.fixture
def payments():
    """Labels that a line gets right on about 88% of the rows."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["amount", "age", "hour"])
    return X, np.where(X["amount"] + rng.logistic(0, 0.25, ROWS) > 0.3, "fraud", "fine")


@pytest.fixture
def session(payments, no_pretraining):
    X, y = payments
    return Session(X, pd.Series(y).where(X.index < 60), **QUICK)


def audited(session, y, n=200):
    rows = session.audit(n)
    session.label(rows, y[rows])
    return rows


def test_the_finished_table_is_as_accurate_as_promised(session, payments):
    y = payments[1]
    assert np.mean(session.predict() == y) < 0.92
    rows, decision = audited(session, y), session.accept(accuracy=0.95)
    assert len(set(rows)) == decision.audited == 200 and min(rows) >= 60
    assert sorted([*decision.accepted, *decision.review, *session.labels.index]) == [*range(ROWS)]
    assert len(decision.accepted) > ROWS / 2
    confidence = session.predict_proba().max(axis=1)
    assert confidence[decision.accepted].min() >= confidence[decision.review].max()
    session.label(decision.review, y[decision.review])
    assert np.mean(session.predict() == y) >= 0.95
    assert session.next_step(0.95).action == "stop"
    reasons = session.labels["reason"]
    assert set(reasons[rows]) == {"random"} and set(reasons[decision.review]) == {"reviewed"}


def test_a_higher_accuracy_accepts_fewer_rows(session, payments):
    audited(session, payments[1], 300)
    low, middle, high = (set(session.accept(x).accepted) for x in (0.8, 0.95, 0.99))
    assert high < middle < low and len(low) == ROWS - 360


def test_the_audited_answers_stay_whatever_she_labels(session, payments):
    y, before = payments[1], session.predict_proba()
    audited(session, y)
    accepted = session.accept().accepted
    session.label(range(60), np.where(y[:60] == "fine", "fraud", "fine"))
    session.label(rows := session.suggest(5), "typo")
    kept = np.setdiff1d(accepted, rows)
    np.testing.assert_array_equal(session.predict_proba()[kept, :2], before[kept])
    assert (session.predict()[kept] == session.classes[before[kept].argmax(axis=1)]).all()
    assert session.explain(kept[0]).confidence == pytest.approx(before[kept[0]].max())
    assert set(session.accept().accepted) == set(kept)


def test_teaching_again_shows_in_the_rows_that_are_not_accepted(session, payments):
    y = payments[1]
    audited(session, y)
    review, before = session.accept().review, session.predict_proba()
    session.label(review[0], y[review[0]])
    np.testing.assert_array_equal(session.predict_proba()[review[1:]], before[review[1:]])
    session.label(rows := session.suggest(10), y[rows])
    assert (session.predict_proba()[review[1:]] != before[review[1:]]).any(axis=1).all()


def test_an_audit_that_she_passes_over_does_not_stop_the_learning(session, payments):
    before, others = session.predict_proba(), np.setdiff1d(range(60, 200), session.audit(10))
    session.label(others, payments[1][others])
    assert (session.predict_proba()[200:] != before[200:]).any(axis=1).mean() > 0.9


def test_a_skipped_row_counts_as_a_mistake_and_is_reviewed(session, payments):
    y, predicted, rows = payments[1], session.predict(), session.audit(200)
    wrong = rows[predicted[rows] != y[rows]]
    session.label(rows, y[rows])
    whole = session.accept()
    session.label(wrong, None)
    hiding = session.accept()
    assert (hiding.mistakes, whole.mistakes) == (0, len(wrong))
    assert hiding.accepted.tolist() == whole.accepted.tolist()
    assert hiding.review[: len(wrong)].tolist() == hiding.skipped.tolist() == wrong.tolist()
    session.label(rows[::2], None)
    assert len(session.accept().accepted) < len(whole.accepted) / 4
    step = session.next_step()
    assert step.action == "audit" and set(step.rows) == {*wrong, *rows[::2]}


def test_a_changed_audit_label_changes_the_decision(session, payments):
    rows, before = audited(session, payments[1]), session.accept()
    session.label(rows[:60], "refund")
    assert len(session.accept().accepted) < len(before.accepted) / 2


def test_rows_of_a_class_that_is_gone_are_not_accepted(session, payments):
    y, predicted = payments[1], session.predict()
    audited(session, y)
    session.label(session.labels.query("label == 'fraud'").index, "theft")
    assert set(predicted[session.accept(0.5).accepted]) == {"fine"}
    assert set(session.predict()) == {"fine", "theft"}
    np.testing.assert_allclose(session.predict_proba().sum(axis=1), 1, rtol=1e-5)


def test_a_label_that_is_taken_back_is_reviewed(session, payments):
    audited(session, payments[1])
    session.label(3, None)
    assert 3 in session.accept(0.5).review


def test_auditing_more_goes_on_with_the_same_audit(session, payments):
    y = payments[1]
    assert session.audit(50).tolist() == session.audit(100)[:50].tolist()
    first, before = audited(session, y, 100), session.accept()
    session.label(before.review[:100], y[before.review[:100]])
    more, after = audited(session, y, 400), session.accept()
    assert len(more) == 400 and not set(more) & {*first, *before.review[:100]}
    assert after.audited > 500  # the reviewed rows that the lot fell on are free
    assert set(before.accepted) - set(more) <= set(after.accepted)


def test_a_second_audit_must_show_more_than_the_first(payments, no_pretraining):
    X = payments[0].assign(amount=lambda X: X["amount"] + np.sign(X["amount"]))
    y = np.where(X["amount"] > 0, "fraud", "fine")
    session = Session(X, pd.Series(y).where(X.index < 60), **QUICK)
    audited(session, y, 60)
    assert not len(session.accept().review)
    session.label(rows := session.audit(60, restart=True), y[rows])
    assert len(session.accept().accepted) <= 100  # as many as may all be wrong
    audited(session, y, 150)
    assert not len(session.accept().review)


def test_an_audit_survives_pickling(session, payments):
    audited(session, payments[1])
    copy = pickle.loads(pickle.dumps(session))
    assert copy.accept().accepted.tolist() == session.accept().accepted.tolist()
    assert (copy.predict() == session.predict()).all()
    assert copy.audit(50).tolist() == session.audit(50).tolist()


def test_the_steps_lead_from_no_labels_to_a_finished_table(payments, no_pretraining):
    (X, y), actions = payments, []
    session = Session(X, **QUICK)
    while (step := session.next_step(0.95)).action != "stop":
        assert f"these {len(step.rows)} rows" in str(step) and len(step.reasons) == len(step.rows)
        session.label(step.rows, y[step.rows])
        actions.append(step.action)
    assert actions[0] == "teach" and "audit" in actions and len(actions) < 15
    assert np.mean(session.predict() == y) >= 0.95 and len(session.labels) < ROWS / 2
    assert str(step) == "You may stop."


def test_the_costs_rise_with_the_accuracy_and_foretell_the_work(session, payments):
    costs = session.costs()
    assert costs.index.tolist() == [0.9, 0.95, 0.99] and costs["total"].is_monotonic_increasing
    assert (costs["total"] == costs["audit"] + costs["review"]).all()
    assert ((costs["total_with_teaching"] < costs["total"]) == (costs["teach"] > 0)).all()
    rows = audited(session, payments[1], costs["audit"][0.95])
    review = len(session.accept(0.95).review)
    assert 0.5 < (len(rows) + review) / costs["total"][0.95] < 2
    assert session.costs(0.95)["total"].item() <= review


@pytest.mark.parametrize(("rows", "accuracy"), [(12, 0.5), (12, 0.95), (70, 0.9)])
def test_a_small_table_is_finished_too(payments, no_pretraining, rows, accuracy):
    X, y = payments[0][:rows], payments[1][:rows]
    session = Session(X, pd.Series(y).where(X.index < 8), **QUICK)
    while (step := session.next_step(accuracy)).action != "stop":
        assert len(step.rows)
        session.label(step.rows, y[step.rows])
    assert np.mean(session.predict() == y) >= accuracy


def test_an_accuracy_of_1_accepts_nothing_after_a_partial_audit(session, payments):
    audited(session, payments[1])
    assert not len(session.accept(1).accepted)


def test_an_audit_larger_than_the_table_takes_every_row(session, payments):
    assert len(audited(session, payments[1], 5000)) == ROWS - 60
    decision = session.accept()
    assert not len(decision.accepted) and not len(decision.review) and not len(session.audit())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.accept(), r"label the rows that audit\(\) draws"),
        (lambda s: (s.audit(9), s.accept()), "None of the audit's rows has a label"),
        (lambda s: s.accept(95), "between 0 and 1, such as 0.95 for 95%"),
        (lambda s: s.costs([0.9, 0]), "between 0 and 1"),
        (lambda s: s.next_step(float("nan")), "between 0 and 1"),
        (lambda s: s.accept("high"), "between 0 and 1"),
        (lambda s: s.audit(0), "at least 1"),
        (lambda s: s.suggest(find="Fraud"), r"classes \('fine', 'fraud'\); got 'Fraud'"),
        (lambda s: s.explain([1, 2]), "one row"),
        (lambda s: (s.label(range(60), None), s.audit()), "no model to check"),
    ],
)
def test_a_wrong_call_says_what_to_do(session, call, message):
    with pytest.raises(InputError, match=message):
        call(session)


@pytest.mark.parametrize("method", ["audit", "accept", "costs", "counts", "next_step"])
def test_numbers_have_no_promise_and_no_counts(payments, method):
    session = Session(payments[0], "amount", random_state=0)
    with pytest.raises(InputError, match="task='classification'"):
        getattr(session, method)()
