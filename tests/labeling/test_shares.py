from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.errors import InputError
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.record import random_keys

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}
# What a plain random sample of 2,000 rows takes for a share of 30% to within 3 points.
PLAIN_LABELS = 480


@pytest.fixture
def complaints(no_pretraining):
    """Billing has 15% of January's rows, and 45% of February's."""
    rng, late = np.random.default_rng(0), np.arange(2000) >= 1000
    billing = rng.random(2000) < np.where(late, 0.45, 0.15)
    days = pd.to_datetime(np.where(late, "2026-02-01", "2026-01-01"))
    X = pd.DataFrame({"size": rng.normal(2.8 * billing), "date": days})
    return X, np.where(billing, "billing", "other")


def finish(session, y, margin=0.03):
    while (step := session.next_step(margin=margin)).action != "stop":
        assert step.action == "count" and set(step.reasons) == {"random"}
        session.label(step.rows, y[step.rows])
    return session.counts()


def holds(counts, y):
    true = pd.Series(y).value_counts()
    return true.between(counts["low"][true.index], counts["high"][true.index]).all()


def test_the_intervals_hold_at_the_stop_with_fewer_labels_than_a_plain_sample(complaints):
    X, y = complaints
    covered, labels = [], []
    for draw in range(30):
        session = Session(X, **QUICK)
        record = replace(session._job.record, order=np.argsort(random_keys(draw, len(y))))
        session._job = session._job.with_record(record)
        counts = finish(session, y)
        assert counts.sub(counts["count"], axis=0).abs().max(axis=None) <= 0.03 * len(y)
        covered.append(holds(counts, y))
        labels.append(len(session.labels))
    assert np.mean(covered) >= 0.8 and np.mean(labels) < 0.6 * PLAIN_LABELS


def test_labels_that_were_picked_or_given_in_bulk_do_not_stand_for_the_rest(complaints):
    X, y = complaints
    session = Session(X, pd.Series(y).where(X.index % 2 == 0), **QUICK)
    assert session.next_step(margin=0.03).action == "count"
    wrong = [Annotation(row, "billing", Ask("review"), "bulk") for row in range(1, 2000, 4)]
    session._job = session._job.adding(wrong)
    assert holds(finish(session, y), y)


def test_a_drawn_row_without_a_label_is_asked_for_again(complaints):
    X, y = complaints
    session = Session(X, **QUICK)
    rows = session.next_step(margin=0.1, n=300).rows
    session.label(rows[1:], y[rows[1:]])
    assert session.next_step(margin=0.1).rows[0] == rows[0]
    session.label(rows[0], y[rows[0]])
    assert session.next_step(margin=0.1).action == "stop"


def test_one_class_alone_ends_once_no_other_can_be_above_the_margin(complaints):
    session = Session(complaints[0], **QUICK)
    counts = finish(session, np.full(2000, "other"))
    assert 70 <= len(session.labels) < 120 and counts.loc["other", "count"] == 2000


def test_dates_are_counted_by_month(complaints):
    X, y = complaints
    finish(session := Session(X, **QUICK), y)
    counts = session.counts(by="date")
    assert counts.index.names == ["date", "class"] and set(counts["rows"]) == {1000}
    for month, own in (("2026-01", y[:1000]), ("2026-02", y[1000:])):
        assert abs(counts.loc[(month, "billing"), "count"] - np.sum(own == "billing")) < 50
    halves = session.counts(by=np.where(X.index < 1000, "north", None))
    assert halves["count"].sum() == 2000 and len(halves) == 4
    with pytest.raises(InputError, match="'size' has 2,000 different values"):
        session.counts(by="size")


def test_tags_have_shares_too():
    rng = np.random.default_rng(0)
    marked = rng.random((600, 2)) < (0.5, 0.2)
    y = pd.Series([[x for x, own in zip("ab", row, strict=True) if own] for row in marked])
    session = Session(rng.normal(3 * marked), task="tags", random_state=0)
    while (step := session.next_step(margin=0.05)).action != "stop":
        session.label(step.rows, y[step.rows].tolist())
    assert np.abs(session.counts()["count"] - marked.sum(axis=0)).max() <= 0.05 * 600
    assert len(session.labels) < 200
