import pickle

import numpy as np
import pandas as pd
import pytest

from headstart import InputError, Session

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}
ROWS = 2000


@pytest.fixture
def session(payments):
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
    # The first round's rows are varied, and the others come by their confidence.
    assert confidence[decision.accepted].min() >= confidence[decision.review[20:]].max()
    session.label(decision.review, y[decision.review])
    assert np.mean(session.predict() == y) >= 0.95
    assert session.next_step(0.95).action == "stop"
    reasons = session.labels["reason"]
    assert set(reasons[rows]) == {"random"} and set(reasons[decision.review]) == {"reviewed"}


def test_a_higher_accuracy_accepts_fewer_rows(session, payments):
    audited(session, payments[1], 300)
    low, middle, high = (set(session.accept(x).accepted) for x in (0.8, 0.95, 0.99))
    assert high < middle < low


def test_an_audit_is_sharpest_for_the_accuracy_that_it_was_begun_for(payments):
    (X, y), reviews = payments, []
    for accuracy in (0.8, 0.95):
        session = Session(X, pd.Series(y).where(X.index < 60), **QUICK)
        session.label(rows := session.audit(300, accuracy=accuracy), y[rows])
        reviews.append([len(session.accept(x).review) for x in (0.8, 0.95)])
    assert reviews[0][0] == 0 < reviews[1][0] and reviews[1][1] < reviews[0][1]


def test_the_audited_answers_stay_whatever_else_is_labeled(session, payments):
    y, before = payments[1], session.predict_proba()
    audited(session, y)
    accepted = session.accept().accepted
    session.label(accepted[:30], "typo")
    for _ in range(3):
        session.label(rows := session.suggest(20), y[rows])
    kept = accepted[30:]
    np.testing.assert_array_equal(session.predict_proba()[kept, :2], before[kept])
    assert (session.predict()[kept] == session.classes[before[kept].argmax(axis=1)]).all()
    assert session.explain(kept[0]).confidence == pytest.approx(before[kept[0]].max())


def test_teaching_after_an_audit_of_ones_own_keeps_what_it_accepted(session, payments):
    y = payments[1]
    audited(session, y)
    before = session.accept()
    for _ in range(3):
        session.label(rows := session.suggest(20), y[rows])
    after = session.accept()
    assert after.accepted.tolist() == before.accepted.tolist()
    assert after.review.tolist() == before.review[60:].tolist()


def test_a_restart_goes_on_with_the_same_sample(session, payments):
    audited(session, payments[1], 60)
    assert session.audit(50, restart=True).tolist() == session.audit(50).tolist()


def test_a_much_better_model_takes_over_and_is_checked_by_the_same_sample(payments):
    X, y = payments
    first = np.r_[np.flatnonzero(X["hour"] > 2)[:5], np.flatnonzero(X["hour"] < -2)[:5]]
    X.loc[first, "amount"] = 0.3
    session = Session(X, **QUICK)
    session.label(first, np.repeat(["fraud", "fine"], 5))
    audited(session, y, 300)
    poor, before = np.mean(session.predict() == y), session.accept()
    for _ in range(3):
        session.label(rows := session.suggest(20), y[rows])
    after = session.accept()
    assert poor < 0.7 < 0.8 < np.mean(session.predict() == y)
    assert after.audited <= 300 and len(after.accepted) > 2 * len(before.accepted)


def test_an_audit_that_is_passed_over_does_not_stop_the_learning(session, payments):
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


def test_a_class_whose_labels_are_all_replaced_leaves_the_predictions(session, payments):
    audited(session, payments[1])
    before, predicted = session.accept(), session.predict()
    session.label(session.labels.query("label == 'fraud'").index, "theft")
    assert (session.predict() == np.where(predicted == "fraud", "theft", "fine")).all()
    assert set(session.accept().accepted) == set(before.accepted)
    np.testing.assert_allclose(session.predict_proba().sum(axis=1), 1, rtol=1e-5)


def test_a_lesson_that_is_taken_back_and_given_again_restores_the_decision(session, payments):
    audited(session, payments[1])
    before, probabilities = session.accept(), session.predict_proba()
    session.label(range(10), None)
    assert set(range(10)) <= {*(decision := session.accept()).accepted, *decision.review}
    for row in range(10):
        session.label(row, payments[1][row])
    assert session.accept().review.tolist() == before.review.tolist()
    np.testing.assert_array_equal(session.predict_proba(), probabilities)


def test_auditing_more_goes_on_with_the_same_audit(session, payments):
    y = payments[1]
    assert session.audit(50).tolist() == session.audit(100)[:50].tolist()
    first, before = audited(session, y, 100), session.accept()
    session.label(before.review[:100], y[before.review[:100]])
    more, after = audited(session, y, 400), session.accept()
    assert len(more) == 400 and not set(more) & {*first, *before.review[:100]}
    assert after.audited > 500  # the reviewed rows that the lot fell on are free
    assert set(before.accepted) - set(more) <= set(after.accepted)


def test_an_audit_survives_pickling(session, payments):
    audited(session, payments[1])
    copy = pickle.loads(pickle.dumps(session))
    assert copy.accept().accepted.tolist() == session.accept().accepted.tolist()
    assert (copy.predict() == session.predict()).all()
    assert copy.audit(50).tolist() == session.audit(50).tolist()


def test_the_steps_lead_from_no_labels_to_a_finished_table(payments):
    (X, y), actions = payments, []
    session = Session(X, **QUICK)
    while (step := session.next_step(0.95)).action != "stop":
        assert f"these {len(step.rows)} rows" in str(step) and len(step.reasons) == len(step.rows)
        session.label(step.rows, y[step.rows])
        actions.append(step.action)
    assert actions[0] == "teach" and "audit" in actions and len(actions) < 20
    assert np.mean(session.predict() == y) >= 0.95 and len(session.labels) < ROWS / 2
    assert str(step) == "You may stop."


def test_the_expected_cost_has_the_lessons_that_even_an_easy_table_is_given(no_pretraining):
    y = np.arange(1000) % 2
    X = np.random.default_rng(0).normal(20 * y[:, None], size=(1000, 2))
    session = Session(X, start="logistic", epochs=0, second_look=False, random_state=0)
    session.label(range(20), y[:20], reason="random")
    expected = session.costs(0.9)["expected"].item()
    while (step := session.next_step(0.9)).action != "stop":
        session.label(step.rows, y[step.rows])
    assert expected == pytest.approx(len(session.labels) - 20, rel=0.2)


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
def test_a_small_table_is_finished_too(payments, rows, accuracy):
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
