import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.errors import InputError
from headstart.labeling.doubts import doubts
from tests.labeling.jobs import QUICK, tickets


@pytest.fixture
def planted(no_pretraining):
    """Well-parted classes, with a tenth of the labels wrong."""
    X, truth = tickets()
    X += 2 * (truth[:, None] == np.array(["bill", "login", "refund", ""]))
    y, wrong = truth.copy(), np.arange(0, 600, 10)
    y[wrong] = np.where(truth[wrong] == "bill", "login", "bill")
    return Session(X, y, **QUICK), truth, wrong


def test_every_label_is_ranked_and_the_doubts_add_up_to_the_wrong_ones(planted):
    session, truth, wrong = planted
    found = session.doubts()
    assert list(found) == ["label", "suggested", "doubt"] and len(found) == 600
    assert found["doubt"].is_monotonic_decreasing and (found["label"] != found["suggested"]).all()
    assert len(set(found.index[:60]) & set(wrong)) >= 57
    assert (found["suggested"][wrong] == truth[wrong]).mean() > 0.9
    assert 30 < found["doubt"].sum() < 90


def test_a_label_that_the_model_agrees_with_is_no_slip_however_many_others_are(planted):
    job = planted[0]._job
    own = job.state.outputs(job.state.values)
    # A slip among the surest rows implies further ones, and the next two rows are the least sure.
    surety = np.r_[1e-6, 0.6, 0.6, np.full(len(own) - 3, 0.999)][:, None]
    probabilities = np.where(own, surety, 0.0)
    probabilities[range(len(own)), (own.argmax(axis=1) + 1) % 3] = 1 - surety[:, 0]
    held_out = pd.DataFrame(probabilities, columns=job.state.classes)
    found = doubts(job.state, job.record, job.held, held_out)
    assert (found.table["doubt"][[0, 1, 2]] > 0.7).all()
    assert found.slips().index.tolist() == [0]


def test_a_label_that_was_confirmed_is_not_doubted_again(planted):
    session = planted[0]
    row, label = next(session.doubts()["label"].items())
    session.label(row, label)
    assert row not in session.doubts().index and session.predict()[row] == label
    session.label(row, None)
    session.label(row, label)
    assert row in session.doubts().index[:10]


def test_cleaning_mends_the_table_and_ends(planted):
    session, truth, _ = planted
    checked = 0
    while (step := session.next_step(clean=True)).action != "stop":
        assert step.action == "check" and set(step.reasons) == {"doubt"}
        session.label(step.rows, truth[step.rows])
        checked += len(step.rows)
    assert np.sum(session.predict() != truth) <= 3 and checked < 130
    assert len(session.doubts()) == 600 - checked and session.doubts()["doubt"].max() < 0.1


def test_without_a_model_nothing_is_doubted_and_numbers_and_tags_are_refused(no_pretraining):
    X, y = tickets()
    assert Session(X, **QUICK).doubts().empty
    with pytest.raises(InputError, match="numbers"):
        Session(X, X["a"]).doubts()
    with pytest.raises(InputError, match="these are tags"):
        Session(X, y, task="tags").next_step(clean=True)


def test_of_thousands_of_labels_every_one_is_judged(no_pretraining):
    X, y = tickets(rows=4000)
    X += 2 * (y[:, None] == np.array(["bill", "login", "refund", ""]))
    y[::50] = np.where(y[::50] == "bill", "login", "bill")
    assert np.mean(Session(X, y, **QUICK).doubts().index[:80] % 50 == 0) > 0.9
