from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.errors import InputError
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.goals import Recall, recall
from headstart.labeling.record import random_keys
from tests.texts import ticket_table

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}


@pytest.fixture
def payments(no_pretraining):
    """60 frauds that stand out among 600 rows."""
    rng, fraud = np.random.default_rng(0), np.arange(600) % 10 == 0
    X = pd.DataFrame({"amount": rng.normal(5 * fraud), "hour": rng.normal(size=600)})
    return X, np.where(fraud, "fraud", "fine")


def begun(X, y, **options):
    return Session(X, pd.Series(y[:12]).reindex(range(len(y))), **QUICK | options)


def search(session, y, until="stop", **goal):
    steps = []
    while (step := session.next_step(find="fraud", **goal)).action != "stop":
        if until in step.reasons:
            break
        session.label(step.rows, y[step.rows])
        steps.append(step)
    return steps, step


def test_a_search_reads_by_rank_then_a_sample_and_stops_with_the_recall(payments):
    X, y = payments
    steps, last = search(session := begun(X, y), y)
    kinds = [set(step.reasons) for step in steps]
    assert kinds[0] == {"likely"} and {"random"} in kinds and all(len(x) == 1 for x in kinds)
    assert np.sum(session.labels["label"] == "fraud") == 60 and len(session.labels) < 0.6 * len(X)
    assert steps[0].unfound is None and last.unfound == (0, 0, 3) and last.left == (0, 0)
    read = np.cumsum([len(step.rows) for step in steps[::-1]])[::-1]
    assert all(x.left[0] <= n <= x.left[1] for x, n in zip(steps[3:], read[3:], strict=True))


def test_a_lower_recall_takes_less_reading_and_a_whole_one_nearly_all(payments):
    read = []
    for goal in (0.8, 0.95, 1):
        search(session := begun(*payments), payments[1], recall=goal)
        read.append(len(session.labels))
    assert read[0] < 0.7 * read[1] and read[1] < 0.85 * 600 < read[2] < 600


def test_rows_that_the_ranking_puts_last_are_missed_at_most_once_in_ten(payments, monkeypatch):
    """The worst case: just enough of them to break the recall, with other rows between them."""
    X, y = payments
    y[X["amount"].argsort().to_numpy()[[0, 40, 80, 120]]] = "fraud"
    monkeypatch.setattr(recall, "relevance", lambda state, label: X["amount"].to_numpy())
    first, missed = begun(X, y)._job, []
    for draw in range(150):
        job = first.with_record(replace(first.record, order=np.argsort(random_keys(draw, 600))))
        while (step := Recall("fraud").step(job, 100 if job.record.sampled else 40)).rows.size:
            asks = step.by_row.items()
            job = job.adding(job.record.placed(Annotation(x, y[x], ask)) for x, ask in asks)
        missed.append(job.record.counts["fraud"] < 0.95 * np.sum(y == "fraud"))
    assert 0.03 < np.mean(missed) < 0.15


def test_the_ranking_learns_nothing_from_a_find_of_the_sample_until_it_comes_to_it(payments):
    X, y = payments
    y[X["amount"].nsmallest(12).index] = "fraud"
    _, step = search(session := begun(X, y), y, until="random")
    session.label(step.rows, y[step.rows])
    own = int(np.setdiff1d(X["amount"].nsmallest(40).index, session.labels.index)[0])
    session.label(own, y[own])
    found = Recall("fraud").search(session._job)
    targets = set(step.rows[y[step.rows] == "fraud"].tolist())
    assert targets and targets == set(found.targets.tolist())
    assert set(session.labels.index) - set(found.lessons) == {*targets, own}
    assert session.next_step(find="fraud").unfound.high >= np.sum(y == "fraud") - found.found.sum()
    search(session, y)
    assert np.sum(session.labels["label"] == "fraud") >= 0.95 * np.sum(y == "fraud")


def test_a_drawn_row_without_a_label_keeps_the_search_open(payments):
    X, y = payments
    _, step = search(session := begun(X, y), y, until="random")
    session.label(step.rows[1:], y[step.rows[1:]])
    assert session.next_step(find="fraud").rows.tolist() == [step.rows[0]]


def test_a_skipped_row_comes_last_and_must_be_read(payments):
    X, y = payments
    session = begun(X, y)
    row = int(session.next_step(find="fraud").rows[0])
    skip = Annotation(row, None, Ask("likely", sought="fraud"), skipped=True)
    session._job = session._job.adding([skip])
    steps, _ = search(session, y)
    assert [step.rows.tolist() for step in steps if row in step.rows] == [steps[-1].rows.tolist()]


def test_looking_at_the_finds_again_and_a_rename_leave_the_stop_standing(payments):
    X, y = payments
    search(session := begun(X, y), y)
    session.label(session.labels.query("label == 'fraud'").index, "fraud")
    session.rename("fraud", "theft")
    assert session.next_step(find="theft").action == "stop"
    assert session.next_step(find="theft", recall=0.99).action == "find"


def test_text_is_ranked_without_fitting_the_committee():
    table = ticket_table(300)
    y = np.where((table["topic"] == "outage"), "fraud", "fine")
    session = begun(table[["message"]], y, start="auto", text_encoder="ngrams")
    assert (y[session.suggest(40, find="fraud")] == "fraud").all()
    assert not session._job.state.is_fitted


def test_of_duplicate_records_one_is_read():
    texts = ticket_table(60)
    titles = [f"Study {i} of the trouble called {x}" for i, x in enumerate(texts["message"])]
    table = pd.DataFrame({"title": titles, "abstract": texts["message"]}).iloc[[*range(60)] * 2]
    y = np.tile(np.where(texts["topic"] == "outage", "fraud", "fine"), 2)
    search(session := begun(table, y, text_encoder="ngrams"), y, recall=1)
    assert session.labels.index.max() < 60 and np.sum(session.labels["label"] == "fraud") == 20


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({"find": "theft"}, "must be one of the classes"),
        ({"recall": 0.9}, "needs the class"),
        ({"find": "fraud", "recall": 95}, "0.95 for 95%"),
        ({"find": "fraud", "margin": 0.03}, "two goals"),
        ({"accuracy": 0.9, "margin": 0.03}, "two goals"),
        ({"margin": 3}, "0.03 for 3 percentage points"),
    ],
)
def test_a_goal_that_cannot_apply_is_refused_with_the_cause(payments, goal, cause):
    with pytest.raises(InputError, match=cause):
        begun(*payments).next_step(**goal)
