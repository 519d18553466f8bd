"""The steps toward an accuracy: they end, and they follow from the labels alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.goals import Accuracy
from headstart.labeling.record import random_keys
from tests.labeling.jobs import QUICK, tickets, verdict, work

pytestmark = pytest.mark.usefixtures("no_pretraining")
X, Y = tickets()


@pytest.fixture
def session():
    return Session(X, **QUICK)


def with_order(session, seed):
    order = np.argsort(random_keys(seed, len(session._job.record)))
    session._job = session._job.with_record(replace(session._job.record, order=order))
    return session


@pytest.mark.parametrize(
    ("table", "accuracy", "options"),
    [
        (tickets(rows=1), 0.95, {}),
        (tickets(rows=2), 0.5, {}),
        (tickets(rows=25), 0.95, {}),
        (tickets(["only"], 70), 0.9, {}),
        (tickets(rows=150), 1, {}),
        (tickets(rows=300), 0.3, {}),
        (tickets([3, 10, 7], 300), 0.9, {}),
        (tickets([False, True], 300), 0.9, {}),
        (tickets(rows=300), 0.9, {"classes": ["bill", "spam"]}),
        (tickets(rows=300), 0.9, {"class_weight": {"bill": 20}}),
        (tickets(rows=300), 0.9, {"groups": np.arange(300) // 5}),
        (tickets(rows=200), 0.9, {"rules": "if a > 1 then bill\nif d > 2 then x", "start": "auto"}),
    ],
)
def test_every_job_ends_with_its_accuracy(table, accuracy, options, small_committee):
    (X, y), session = table, Session(table[0], **QUICK | options)
    work(session, y, accuracy)
    assert np.mean(session.predict() == y) >= session.next_step(accuracy).bound >= accuracy
    assert accuracy == 1 or len(X) < 200 or len(session.labels) < 0.75 * len(X)


def test_a_table_that_is_all_labeled_has_no_step():
    assert verdict(Session(X, Y, **QUICK)) == ("stop", [], 1.0)


def test_one_row_at_a_time_asks_for_the_same_rows_as_whole_steps(session):
    whole = np.concatenate([step.rows for step in work(Session(X, **QUICK), Y)])
    single = []
    while len(rows := session.next_step(0.95).rows):
        session.label(rows[0], Y[rows[0]])
        single.append(rows[0])
    assert single == whole.tolist()


@pytest.mark.parametrize("n", [None, 7, 50])
def test_the_lessons_do_not_depend_on_the_audits_order_or_on_the_size_of_a_step(n):
    def lessons(seed, n):
        session = with_order(Session(X, **QUICK), seed)
        work(session, Y, until="audit")
        session.label(rows := session.next_step().rows, Y[rows])
        begun = session._job.record.round
        while session._job.record.round < begun + 3:
            step = Accuracy(1).step_of(session._job.audit, n)
            session._asked |= step.by_row
            session.label(step.rows, Y[step.rows])
        return [sorted(session._job.record.taught(begun + i)) for i in range(4)]

    assert lessons(1, n) == lessons(2, None)


def test_no_held_out_label_changes_the_answers_or_the_rows_to_teach(session):
    work(session, Y, until="audit")
    rows = session.next_step().rows
    session.label(rows, Y[rows])
    before, suggested = np.delete(session.predict(), rows), session.suggest(10)
    session.label(rows, "refund")
    assert (np.delete(session.predict(), rows) == before).all()
    assert session.suggest(10).tolist() == suggested.tolist()


def test_rows_that_are_left_out_of_each_step_do_not_stop_the_learning(session):
    work(session, Y, until="audit")
    session.label(rows := session.next_step().rows, Y[rows])
    begun, omitted = session._job.record.round, session.suggest(2)
    for _ in range(8):
        rows = np.setdiff1d(session.suggest(10), omitted)
        session.label(rows, Y[rows])
    assert session._job.record.round >= begun + 2


def test_a_reason_of_ones_own_does_not_change_the_job(session):
    expected = work(Session(X, **QUICK), Y)
    work(session, Y, until="audit")
    while len(rows := session.next_step().rows):
        session.label(rows, Y[rows], reason="reviewed")
    assert set(session.labels.index) == {row for step in expected for row in step.rows}


@pytest.mark.parametrize("until", ["audit", "stop"])
def test_looking_at_another_goal_changes_nothing(session, until):
    work(session, Y, until=until)
    before = verdict(session)
    assert verdict(session, 0.99) != before == verdict(session)
    session.label(before[1], Y[before[1]])
    other = Session(X, **QUICK)
    work(other, Y, until=until)
    other.label(rows := other.next_step().rows, Y[rows])
    assert verdict(session) == verdict(other)


def test_a_goal_that_follows_an_outcome_does_not_get_the_first_goals_risk(session):
    work(session, Y, until="audit")
    session.label(rows := session.audit(200, accuracy=0.99)[:10], Y[rows])
    first = session._job.audit.checks(0.99)[0]
    session.label(rows := session.audit(50, accuracy=0.9), Y[rows])
    work(session, Y, 0.9)
    assert session._job.audit.checks(0.9)[0] == first and first.allowed == 6


def test_a_changed_goal_stops_exactly_when_the_bound_reaches_it(session):
    work(session, Y)
    bound = session.next_step().bound
    assert verdict(session, 0.9) == verdict(session, bound) == ("stop", [], bound)
    assert verdict(session, bound + 1 / len(X))[0] != "stop"
    work(session, Y, 0.98)
    assert np.mean(session.predict() == Y) >= session.next_step(0.98).bound >= 0.98


@pytest.mark.parametrize("action", ["teach", "audit"])
def test_a_wrong_label_that_is_undone_and_corrected_gives_the_same_verdict(session, action):
    row = [step for step in work(session, Y) if step.action == action][-1].rows[-1]
    finished, predicted = verdict(session), session.predict()
    for label in ("typo", None, Y[row]):
        session.label(row, label)
        session.next_step()
    assert verdict(session) == finished and (session.predict() == predicted).all()


def test_rows_of_the_audit_that_are_undone_are_asked_for_first(session):
    drawn = next(step for step in work(session, Y) if step.action == "audit").rows
    finished, undone = verdict(session), drawn[[0, 1, 2, 3, 4, 5, 9, -1]]
    session.label(undone, None)
    assert verdict(session)[:2] == ("audit", undone.tolist())
    session.label(undone, Y[undone])
    assert verdict(session) == finished


def finished(job, y, skipped=()):
    """Each of the ``skipped`` rows gets its label only when nothing else is asked for."""
    while (step := Accuracy(0.95).step(job)).action != "stop":
        assert len(step.rows)
        is_last = set(step.rows) <= set(job.record.skipped)
        answers = [
            Annotation(row, y[row], ask)
            if is_last or row not in skipped
            else Annotation(row, None, ask, skipped=True)
            for row, ask in step.by_row.items()
        ]
        job = job.adding([job.record.placed(x) for x in answers])
    return job


def test_a_job_ends_although_a_fifth_of_its_rows_are_skipped(session):
    job = finished(session._job, Y, skipped=range(0, len(X), 5))
    assert np.mean(job.answers(job.held)[0] == Y) >= 0.95


def test_more_skipped_lessons_than_a_round_holds_do_not_hide_the_end(session):
    work(session, Y, until="audit")
    session.label(rows := session.next_step().rows, Y[rows])
    job = session._job
    doubtful = [row for row in job.audit.ranking.queue[:40].tolist() if row not in rows]
    assert len(finished(job, Y, doubtful).record.read) < len(X) / 2


@pytest.mark.parametrize("until", ["teach", "audit", "stop"])
def test_bulk_labels_are_audited_like_predictions(session, until):
    work(session, Y, until=until)
    job, rows = session._job, np.setdiff1d(np.flatnonzero(X["d"] > 0), session.labels.index)
    bulk = [
        job.record.placed(Annotation(row, "bill", Ask("review"), "bulk")) for row in rows.tolist()
    ]
    job = job.adding(bulk)
    assert Accuracy(0.95).step(job).action != "stop"
    job = finished(job, Y)
    assert np.mean(job.answers(job.held)[0] == Y) >= 0.95


def test_bulk_labels_that_are_right_need_not_be_read(session):
    job = session._job.adding(Annotation(row, y, source="bulk") for row, y in enumerate(Y.tolist()))
    assert Accuracy(0.95).step(job).action != "stop"
    assert len(finished(job, Y).record.read) < len(X) / 2


def test_the_counts_cover_at_the_stop():
    (X, y), covered = tickets(["no", "yes"], 800), []
    first, true = Session(X, **QUICK), pd.Series(y).value_counts()
    work(first, y, until="audit")
    start = first._job
    for seed in range(40):
        first._job, first._asked = start, {}
        work(with_order(first, seed), y)
        low, high = first.counts().loc["yes", ["low", "high"]]
        covered.append(low <= true["yes"] <= high)
        assert high - low < 0.15 * len(X)
    assert np.mean(covered) >= 0.85


def test_a_row_that_a_round_asked_for_in_vain_is_never_accepted(session):
    work(session, Y, until="audit")
    session.label(rows := session.next_step().rows, Y[rows])
    step = Accuracy(1, second_look=False).step_of(session._job.audit, 100)
    session._asked |= step.by_row
    left_out, others = step.rows[:3], step.rows[3:]
    session.label(others, Y[others])
    audit = session._job.audit
    # The next model may be surest of just these.
    queue = np.r_[np.setdiff1d(audit.ranking.queue, left_out, assume_unique=True), left_out]
    audit = replace(audit, ranking=replace(audit.ranking, queue=queue))
    assert audit.ranking.first_round < audit.record.round
    assert audit.review(0.95)[:3].tolist() == sorted(left_out)


@pytest.mark.parametrize("part", [slice(-1, None), slice(10, None), slice(None, None, 2)])
def test_an_unfinished_longer_audit_takes_nothing_from_a_finished_job(session, part):
    work(session, Y, 0.9)
    record = session._job.record
    drawn = session.audit(n=60)[part]
    session.label(drawn, Y[drawn])
    assert len(session._job.record.audited) == len(record.audited) + len(drawn)
    assert session.next_step(0.9).action == "stop"


def test_one_far_row_of_a_longer_audit_does_not_make_the_others_due(session):
    work(session, Y, until="audit")
    session.label(rows := session.next_step().rows, Y[rows])
    sample, far = session._job.audit.sample, session.audit(n=60)[-1]
    session.label(far, Y[far])
    assert session._job.audit.sample.tolist() == sample.tolist()
