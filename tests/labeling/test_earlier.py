import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.errors import InputError
from headstart.findings import MovedShare, NewClasses, NewKindsOfRows
from tests.texts import ticket_table

CENTERS = {"apple": (0, 0), "pear": (4, 0), "plum": (0, 4), "fig": (12, 12)}
pytestmark = pytest.mark.usefixtures("no_pretraining", "small_committee")


def month(seed, **counts):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(list(counts), list(counts.values()))).astype(object)
    X = rng.normal([CENTERS[name] for name in y])
    return pd.DataFrame(X, columns=["length", "weight"]), y


@pytest.fixture
def january():
    return month(0, apple=100, pear=100, plum=100)


def test_earlier_rows_predict_at_once_and_are_no_rows_of_the_session(january):
    X, y = month(1, apple=50, pear=50, plum=50)
    session = Session(X, earlier=january, random_state=0)
    assert np.mean(session.predict() == y) > 0.9 and session.predict_proba().shape == (150, 3)
    assert session.labels.empty and session.evaluation is None
    assert not any(isinstance(x, NewKindsOfRows | NewClasses) for x in session.findings())
    session.label(rows := session.suggest(30), y[rows])
    assert np.sum(session.evaluation.confusion) == 30
    assert session.evaluation.n_labels == 30 and session.counts()["count"].sum() == 150
    assert {row for row, _ in session.explain(149).neighbors} <= set(rows.tolist())
    assert sum(len(group.rows) for group in session.discover(3)) == 120
    assert np.mean(session.model().predict(january[0]) == january[1]) > 0.9


def test_the_promise_is_about_the_new_rows_although_the_earlier_ones_mislead(january):
    reached = []
    for seed in range(3):
        X, y = month(seed + 1, apple=100, pear=100, plum=100)
        y[(y == "plum") & (X["length"] > 0)] = "apple"
        session = Session(X, earlier=january, random_state=seed)
        assert np.mean(session.predict() == y) < 0.9
        while (step := session.next_step(0.95)).action != "stop":
            session.label(step.rows, y[step.rows])
        reached.append(np.mean(session.predict() == y))
    assert np.mean(reached) >= 0.95


def test_what_has_changed_is_found(january):
    X, y = month(1, apple=190, pear=20, plum=100, fig=25)
    session = Session(X, earlier=january, random_state=0)
    [kinds] = [x for x in session.findings() if isinstance(x, NewKindsOfRows)]
    assert np.mean(y[list(kinds.rows)] == "fig") > 0.9 and len(kinds.rows) >= 20
    session.label(rows := session.next_step(margin=0.03, n=100).rows, y[rows])
    assert NewClasses(("fig",)) in session.findings()
    moved = {x.label: x.now > x.earlier for x in session.findings() if isinstance(x, MovedShare)}
    assert moved == {"apple": True, "pear": False}


def test_picked_labels_of_an_earlier_table_tell_no_shares(january):
    X, y = month(1, apple=100, pear=100, plum=100)
    picked = np.where((january[1] == "apple") | (np.arange(300) % 5 == 0), january[1], None)
    session = Session(X, earlier=(january[0], picked), random_state=0)
    session.label(rows := session.next_step(margin=0.03, n=100).rows, y[rows])
    assert not any(isinstance(x, MovedShare) for x in session.findings())


def test_a_label_outweighs_an_accepted_prediction():
    X = pd.DataFrame({"side": np.repeat([0.0, 1.0], 60)}) + np.arange(120)[:, None] / 1e4
    y = np.resize(["apple", "pear", "pear"], 120)
    for weight, answer in ((1, "pear"), (0.1, "apple")):
        earlier = X, y, np.where(y == "pear", weight, 1)
        found = Session(X[::7] + 5e-5, earlier=earlier, start="logistic", epochs=0, random_state=0)
        assert set(found.predict()) == {answer}


def test_columns_are_matched_by_name_and_a_missing_one_is_named(january):
    X, y = month(1, apple=50, pear=50)
    before = january[0].assign(kind=january[1], other=1)[["kind", "other", "weight", "length"]]
    session = Session(X, earlier=[(before.rename(columns=str.title), "Kind")], random_state=0)
    assert np.mean(session.predict() == y) > 0.9
    with pytest.warns(UserWarning, match="lacks 'weight'"):
        Session(X, earlier=(january[0][["length"]], january[1]))


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        (lambda X, y: X, r"a tuple \(X, y\)"),
        (lambda X, y: (X, y[1:]), "300 rows, and 299 labels"),
        (lambda X, y: (X, [None] * 300), "no labels"),
        (lambda X, y: (X, "kind"), "no column 'kind'"),
        (lambda X, y: (X.add_prefix("old "), y), "lacks 'length', 'weight', so nothing"),
        (lambda X, y: (X.assign(length="long"), y), "'length' holds numbers, but not in"),
    ],
)
def test_an_earlier_table_that_cannot_teach_is_refused(january, earlier, cause):
    with pytest.raises(InputError, match=cause):
        Session(january[0], earlier=earlier(*january))


def test_a_rename_reaches_the_earlier_labels(january):
    session = Session(january[0][:50] + 0.01, earlier=january, random_state=0)
    session.rename("plum", "pear")
    assert session.classes.tolist() == ["apple", "pear"]
    assert np.mean(session.predict() == np.where(january[1] == "apple", "apple", "pear")[:50]) > 0.9


def test_numbers_tags_and_guesses_learn_from_earlier_rows_too(january):
    X = january[0]
    amounts = Session(X[:40] + 0.01, earlier=(X, 3 * X["length"]), random_state=0).predict()
    assert np.abs(amounts - 3 * X["length"][:40]).mean() < 0.5
    old, new, text = ticket_table(90), ticket_table(30, 1), {"text_encoder": "ngrams"}
    tags = Session(new[["message"]], task="tags", earlier=(old, "topic"), random_state=0, **text)
    assert tags.predict().tolist() == [[x] for x in new["topic"]]
    tags.label([0, 1], [["billing", "urgent"], ["login"]])
    assert tags.predict_proba().shape == (30, 4) and NewClasses(("urgent",)) in tags.findings()
    guessed = Session(new, guesses="topic", earlier=(old, "topic"), random_state=0, **text)
    guessed.label(range(6), new["topic"][:6])
    assert (guessed.predict() == new["topic"]).all() and guessed.guess_quality().guessed == 30
