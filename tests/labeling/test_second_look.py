from dataclasses import replace

import numpy as np
import pytest

from headstart import Session
from headstart.labeling.record import random_keys
from headstart.labeling.slips import Slips
from tests.labeling.jobs import QUICK, tickets, work

pytestmark = pytest.mark.usefixtures("no_pretraining")


def slipping(session, y, rate, seed):
    """Gives the last step, and the number of labels that were given."""
    rng, names, given = np.random.default_rng(seed), np.unique(y), 0
    order = np.argsort(random_keys(seed, len(y)))
    session._job = session._job.with_record(replace(session._job.record, order=order))
    while (step := session.next_step(0.95)).action != "stop":
        shifts = rng.integers(1, len(names), len(step.rows)) * (rng.random(len(step.rows)) < rate)
        labels = names[(np.searchsorted(names, y[step.rows]) + shifts) % len(names)]
        session.label(step.rows, labels)
        given += len(step.rows)
    return step, given


def test_without_slips_it_adds_at_most_a_twentieth_and_changes_nothing_else():
    X, y = tickets()
    plain, looking = Session(X, second_look=False, **QUICK), Session(X, **QUICK)
    (first, alone), (last, given) = (slipping(x, y, 0, 0) for x in (plain, looking))
    assert alone < given <= 1.05 * alone and first.bound == last.bound
    assert plain.labels.equals(looking.labels) and (plain.predict() == looking.predict()).all()


def test_agreement_leaves_out_the_rows_that_were_read_again_on_suspicion():
    X, y = tickets()
    session, rng, turn = Session(X, **QUICK), np.random.default_rng(0), 0
    while (step := session.next_step(0.95)).action != "stop":
        slips = rng.random(len(step.rows)) < 0.08
        labels = np.where(slips, rng.choice(np.unique(y), len(slips)), y[step.rows])
        session.label(step.rows, labels, by=f"P{(turn := turn + 1)}")
    found, record = session.agreement(), session._job.record
    assert found.rows == Slips(record).looks < len(record.readings.by_row)


def test_a_row_comes_back_in_a_later_round_like_any_random_one():
    X, y = tickets()
    steps = work(Session(X, **QUICK), y)
    looks = [(i, x) for i, step in enumerate(steps) for x in step.by_row.items() if x[1].look]
    drawn = [(i, row) for i, (row, ask) in looks if ask.why == "random"]
    assert drawn and all(any(row in x.rows for x in steps[:i]) for i, row in drawn)
    assert all(ask.checks_model for _, (_, ask) in looks)


def test_the_bound_allows_for_slips_where_most_rows_are_labeled():
    X, y = tickets()
    X, outcomes = X + np.random.default_rng(1).normal(0, 1.2, X.shape), []
    for seed in range(8):
        step, _ = slipping(session := Session(X, **QUICK), y, 0.08, seed)
        outcomes.append((np.mean(session.predict() == y), step.bound))
    right, bounds = np.transpose(outcomes)
    assert np.mean(right < 0.95) > 0.5 and np.sum(right < bounds) <= 1 and bounds.mean() > 0.8


def test_slips_in_the_audit_of_an_easy_table_do_not_take_hundreds_of_labels():
    X, y = tickets(rows=2000)
    X += 3 * (y[:, None] == np.array(["bill", "login", "refund", ""]))
    careful = slipping(Session(X, **QUICK), y, 0, 0)[1]
    given = [slipping(Session(X, **QUICK), y, 0.05, seed)[1] for seed in range(5)]
    blind = [slipping(Session(X, second_look=False, **QUICK), y, 0.05, x)[1] for x in range(5)]
    assert np.mean(given) < 2 * careful < np.mean(blind)


def test_two_readings_that_differ_get_a_third_which_does_not_change_the_checked_answers():
    X, y = tickets()
    work(session := Session(X, **QUICK), y, until="audit")
    while not any(ask.look for ask in session.next_step().asks):
        rows = session.next_step().rows
        session.label(rows, y[rows])
    row = next(row for row, ask in session.next_step().by_row.items() if ask.look)
    record = session._job.record
    other = "bill" if y[row] != "bill" else "login"
    session.label(row, other)
    assert session.labels["label"][row] == y[row] and row in session.next_step().rows
    session.label(row, other)
    after = session._job.record
    assert session.labels["label"][row] == other and after.key(after.round) == record.key(
        after.round
    )
    assert Slips(after).have_shown and session.agreement() is None


def test_the_audit_allows_for_mistakes_that_a_slip_would_hide():
    X, y = tickets()
    slipping(session := Session(X, **QUICK), y, 0.1, 0)
    audit = session._job.audit
    check = audit.checks(0.95)[0]
    assert audit.slips.rate > 0.03 and audit._tested(check).allowed < (1 - 0.03) * check.allowed
