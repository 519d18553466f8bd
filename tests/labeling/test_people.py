import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.errors import InputError
from tests.labeling.jobs import QUICK, tickets

pytestmark = pytest.mark.usefixtures("no_pretraining")


@pytest.fixture
def session():
    """Ana and Ben share 20 rows, and differ on the rows 10 and 11."""
    X, y = tickets()
    session = Session(X, **QUICK)
    session.label(range(30), y[:30], by="Ana")
    assert session.agreement() is None
    session.label(range(10, 40), ["other", "other", *y[12:40]], by="Ben")
    return session


def test_everyones_answers_are_kept_and_compared(session):
    found = session.agreement()
    assert found.disputed.tolist() == [10, 11] and found.rows == 20 and len(session.labels) == 40
    assert found.interval[0] < found.alpha < found.interval[1] and 0.8 < found.alpha < 0.9
    assert found.people.loc["Ben"].tolist() == [30, 20, 0.9]


def test_a_decision_settles_a_row_and_leaves_the_agreement_as_it_was(session):
    before, step = session.agreement().alpha, session.next_step(clean=True)
    assert step.rows[:2].tolist() == [10, 11] and step.reasons[:2] == ("dispute", "dispute")
    session.label(10, "other")
    assert session.labels["label"][10] == "other" and session.agreement().disputed.tolist() == [11]
    assert session.agreement().alpha == before


def test_a_person_mends_or_takes_back_only_their_own_answer(session):
    y = tickets()[1]
    session.label(10, y[10], by="Ben")
    session.label(11, None, by="Ana")
    session.label([12, 35], None, by="Ben")
    session.label(0, None, by="Ben")
    labels = session.labels["label"]
    assert labels[[0, 10, 11, 12]].tolist() == [y[0], y[10], "other", y[12]] and 35 not in labels
    assert session.agreement().alpha == 1 and session.agreement().rows == 18
    session.label(11, y[11], by="Ben")
    session.label(13, None)
    assert session.labels["label"][11] == y[11] and 13 not in session.labels.index


def test_a_third_person_breaks_a_tie_and_a_merge_ends_a_dispute(session):
    session.label(10, "other", by="Cy")
    assert session.labels["label"][10] == "other"
    assert session.agreement().disputed.tolist() == [11, 10]
    session.rename("other", tickets()[1][11])
    assert 11 not in session.agreement().disputed


def test_a_name_must_be_one(session):
    with pytest.raises(InputError, match="person's name"):
        session.label(0, "bill", by=" ")


def test_a_line_for_each_answer_is_not_taken_for_independent_rows():
    X, rng = tickets(rows=60)[0], np.random.default_rng(0)
    lines = X.loc[X.index.repeat(4)].assign(worker=np.tile(list("ABCD"), 60))
    unrelated = np.repeat(rng.choice(["yes", "no"], 60), 4)
    with pytest.warns(UserWarning, match="a line for each answer"):
        session = Session(lines, unrelated, start="forest", epochs=0, random_state=0)
    assert "worker" in session.left_out and session.evaluation.accuracy < 0.7
    plain = pd.concat([X] * 4).add(rng.normal(size=(240, 4))).assign(worker=lines["worker"].values)
    assert Session(plain, unrelated, **QUICK).left_out == {}


def test_a_decision_outlasts_the_answer_that_came_first(session):
    session.label(10, "refund")
    session.label(10, "login", by="Cy")
    session.label(10, None, by="Ana")
    session.label(10, None, by="Ben")
    assert session.labels["label"][10] == "refund"
