import pickle
from dataclasses import replace

import numpy as np
import pytest

from headstart import InputError, Session
from headstart.labeling.job import RankingsInMemory
from tests.labeling.jobs import QUICK, tickets, verdict, work

pytestmark = pytest.mark.usefixtures("no_pretraining")


def refitted(session):
    """A copy that has kept no ranking."""
    copy = pickle.loads(pickle.dumps(session))
    copy._job = replace(copy._job, rankings=RankingsInMemory())
    return copy


@pytest.mark.parametrize(
    ("names", "old", "new", "shown", "options"),
    [
        (["bill", "login", "refund"], "bill", "zero", ["zero", "login", "refund"], {}),
        (["bill", "login", "refund"], "bill", "Bill", ["Bill", "login", "refund"], {}),
        (["bill", "login", "refund"], "bill", "refund", ["refund", "login", "refund"], {}),
        (["bill", "login", "refund"], "bill", 5, ["5", "login", "refund"], {}),
        ([1, 2, 10], 1, 30, [30, 2, 10], {}),
        ([1, 2, 10], 1, 10, [10, 2, 10], {}),
        ([1, 2, 10], 1, "one", ["one", "2", "10"], {}),
        ([False, True], True, "yes", ["False", "yes"], {}),
        (["a", "b", "c"], "a", "z", ["z", "b", "c"], {"classes": ["a", "b", "c"]}),
        (["a", "b", "c"], "a", "z", ["z", "b", "c"], {"class_weight": {"a": 5}}),
        (["a", "b", "c"], "a", "b", ["b", "b", "c"], {"class_weight": {"a": 5, "b": 2}}),
    ],
)
def test_a_rename_keeps_the_promise_and_the_predictions(names, old, new, shown, options):
    X, y = tickets(names, 300)
    session = Session(X, **QUICK | options)
    work(session, y, 0.9)
    bound, renamed = session.next_step(0.9).bound, dict(zip(names, shown, strict=True))
    expected = [renamed[x] for x in session.predict().tolist()]
    session.rename(old, new)
    for copy in (session, refitted(session)):
        step = copy.next_step(0.9)
        assert step.action == "stop" and step.bound >= bound
        assert step.bound == bound or len(set(shown)) < len(names)
        assert copy.predict().tolist() == expected
        assert copy.classes[copy.predict_proba().argmax(axis=1)].tolist() == expected
        assert copy.classes.tolist() == copy.counts().index.tolist() == sorted(set(shown))
    row = int(np.setdiff1d(range(300), session.labels.index)[0])
    assert session.explain(row).prediction in shown
    assert session.model().classes_.tolist() == sorted(set(shown))


@pytest.mark.parametrize("until", ["teach", "audit"])
def test_a_job_goes_on_alike_under_the_old_name_or_the_new(until):
    (X, y), found = tickets(), []
    for labels in (None, y, np.where(y == "bill", "zero", y)):
        session = Session(X, **QUICK)
        session.label(rows := session.suggest(20), y[rows])
        work(session, y, until=until)
        if labels is not None:
            session.rename("bill", "zero")
        work(session, y if labels is None else labels)
        found.append((verdict(session), session.labels.index.tolist()))
    assert found[0] == found[1] == found[2]
    assert session.classes.tolist() == ["login", "refund", "zero"]


def test_a_new_word_among_numbered_classes_keeps_the_audit():
    X, y = tickets([1, 2, 3])
    session = Session(X, second_look=False, **QUICK)
    work(session, y, until="audit")
    session.rename(1, "one")
    session.label([0, 1], ["other", 4])
    work(session, y)
    assert session.classes.tolist() == ["2", "3", "4", "one", "other"]
    assert np.mean(session.predict() == np.array(["one", "2", "3"])[y - 1]) > 0.94
    assert len(session.labels) < len(X) / 2


def test_a_search_counts_what_was_found_of_a_numbered_class_among_words():
    X, y = tickets([1, 2, 3])
    sessions = [Session(X, **QUICK) for _ in range(2)]
    for session in sessions:
        session.label(range(595), y[:595], reason="reviewed")
    sessions[1].rename(1, "one")
    assert sessions[0].next_step(find=2).action == sessions[1].next_step(find="2").action == "stop"


def test_two_classes_can_swap_their_names():
    X, y = tickets(["a", "b"], 100)
    session = Session(X, **QUICK)
    session.label(range(0, 100, 3), y[::3])
    before = session.predict()
    for old, new in (("a", "spare"), ("b", "a"), ("spare", "b")):
        session.rename(old, new)
    assert (session.predict() != before).all() and session.classes.tolist() == ["a", "b"]
    session.label(1, "a")
    assert session.predict()[1] == "a"


@pytest.mark.parametrize("new", ["invoice", "login"])
def test_rules_follow_a_class(small_committee, new):
    X, y = tickets(rows=200)
    rules = "if a > 1.2 then bill\nif b > 1.2 then login\nelse refund"
    session = Session(X, rules=rules, epochs=0, random_state=0)
    expected = np.where(session.predict() == "bill", new, session.predict())
    session.rename("bill", new)
    assert (session.predict() == expected).all()
    assert (session.model().predict(X) == expected).all()
    session.label(rows := session.next_step().rows, y[rows])
    assert "bill" not in {*session.classes, *session.predict()}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (4, 5, r"old must be one of the classes \(1, 2, 3\); got 4"),
        ([1], 5, "old must be one of the classes"),
        (1, None, "new must be a text or a whole number; got None"),
        (1, "", "new must be"),
        (1, float("nan"), "new must be"),
        (1, 0.5, "new must be"),
        (1, ["one"], "new must be"),
    ],
)
def test_a_refused_rename_leaves_the_session_as_it_was(old, new, message):
    session = Session(*tickets([1, 2, 3], 30), **QUICK)
    with pytest.raises(InputError, match=message):
        session.rename(old, new)
    assert session.classes.tolist() == [1, 2, 3]


def test_numbers_have_no_classes_to_rename():
    with pytest.raises(InputError, match="predicted as numbers"):
        Session(tickets(rows=30)[0], "a").rename(1, 2)
