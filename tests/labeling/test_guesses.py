import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from headstart import InputError, Session, load
from headstart.findings import OnlyCorrections, UnusableGuesses
from tests.guessing import TOPICS, guessed_table

pytestmark = pytest.mark.usefixtures("small_committee", "no_pretraining")


def begin(table, **options):
    """A session without labels, and the truth."""
    options = {"guesses": "gpt", "guess_confidence": "p", "text_encoder": "ngrams"} | options
    return Session(table.drop(columns="topic"), random_state=0, **options), table[
        "topic"
    ].to_numpy()


def right(session, truth, start=0):
    return np.mean((session.predict() == truth)[start:])


def test_guesses_name_the_classes_and_predict_without_counting_as_labels(guessed):
    session, truth = begin(guessed)
    assert session.classes.tolist() == TOPICS
    assert right(session, truth) >= np.mean(guessed["gpt"] == truth)
    assert session.labels.empty and session.left_out == {}
    assert session.evaluation is None and session.guess_quality() is None
    step = session.next_step(0.7)
    assert (step.action, step.bound, set(step.reasons)) == ("teach", None, {"random"})


def test_guesses_that_know_more_than_the_text_are_kept():
    table = guessed_table(right=0.9, clear=0)
    session, truth = begin(table, guess_confidence=None, use="p")
    session.label(range(50), truth[:50], reason="random")
    assert right(session, truth, 50) >= np.mean((table["gpt"] == truth)[50:]) - 0.01


@pytest.mark.parametrize("reason", [None, "random"])
@pytest.mark.parametrize("kind", ["shuffled", "rotated", "other words"])
def test_guesses_give_way_to_labels_that_contradict_them(kind, reason):
    table = guessed_table(right=1, clear=0.9)
    table["gpt"] = {
        "shuffled": np.random.default_rng(0).permutation(table["gpt"]),
        "rotated": table["gpt"].map(dict(zip(TOPICS, np.roll(TOPICS, 1), strict=True))),
        "other words": table["gpt"].str[::-1],
    }[kind]
    session, truth = begin(table)
    session.label(range(0, 300, 5), truth[::5], reason=reason)
    assert right(session, truth) > 0.88


def test_a_confusion_of_two_classes_is_mended_where_the_text_says_nothing():
    table = guessed_table(right=1, clear=0)
    table["gpt"] = table["gpt"].replace({"login": "outage", "outage": "login"})
    session, truth = begin(table)
    session.label(range(60), truth[:60], reason="random")
    assert right(session, truth, 60) > 0.95
    quality = session.guess_quality()
    assert quality.confusion.loc["login", "outage"] == np.sum(truth[:60] == "login")
    assert quality.confusion.loc["login", "login"] == 0


@pytest.mark.parametrize(
    ("clear", "classes", "count", "reason"),
    [(0.9, 3, 30, None), (0, 3, 30, None), (0.5, 2, 40, None), (0.5, 2, 5, "random")],
)
def test_labels_on_wrong_guesses_alone_do_not_discredit_the_others(clear, classes, count, reason):
    table = guessed_table(clear=clear).replace({"outage": TOPICS[classes - 1]})
    session, truth = begin(table)
    wrong = np.flatnonzero(table["gpt"] != truth)[::-1][:count]
    session.label(wrong, truth[wrong], reason=reason)
    assert right(session, truth) >= np.mean(table["gpt"] == truth)
    assert OnlyCorrections() in session.findings()
    assert session.guess_quality().accuracy is None and session.evaluation is None


def test_a_label_is_never_taken_for_a_slip_of_a_guess(guessed):
    session, _ = begin(guessed)
    session.label(0, "logon")
    session.label(1, "login")
    assert session.labels["label"].tolist() == ["logon", "login"]


@pytest.mark.parametrize(
    ("guesses", "labels"),
    [([0, 1], [False, True]), ([False, True], [0, 1]), (["no", "Yes"], [0, 1])],
)
@pytest.mark.parametrize("at_once", [True, False])
def test_yes_and_no_take_the_type_of_the_labels(blurred, guesses, labels, at_once):
    is_pear = (blurred.pop("kind") == "pear").to_numpy(int)
    truth, y = np.array(labels)[is_pear], [np.array(labels)[is_pear[0]].item(), *[None] * 499]
    session = Session(
        blurred, y if at_once else None, guesses=np.array(guesses)[is_pear], random_state=0
    )
    session.label(range(20), truth[:20], reason="random")
    assert session.predict().dtype == truth.dtype and right(session, truth) > 0.95
    assert session.guess_quality().accuracy > 0.9


def test_what_cannot_be_used_is_counted_and_those_rows_are_predicted_too():
    table = guessed_table(right=1, clear=1).astype({"p": object})
    table.loc[:9, "gpt"], table.loc[10:29, "gpt"] = None, "other"
    table.loc[30, "gpt"], table.loc[31:33, "p"] = "This one is hard to say.", "see note"
    table.loc[40:, "gpt"] = table["gpt"].mask(table.index % 3 == 0, table["gpt"].str.upper() + ".")
    session, truth = begin(table)
    assert session.classes.tolist() == TOPICS
    assert session.findings() == [UnusableGuesses(10, 21, ("other", "This one is hard to say."), 3)]
    assert session.guesses.tolist() == [None] * 31 + truth[31:].tolist()
    assert right(session, truth) == 1
    session.label(10, "other")
    assert session.guesses[11] == "other"


def test_without_any_usable_guess_the_job_goes_on_as_without_them(guessed):
    session, truth = begin(guessed.assign(gpt=None))
    assert session.predict().tolist() == [None] * 300
    session.label(range(40), truth[:40])
    assert right(session, truth) > 0.6 and session.guess_quality() is None


def test_named_classes_are_all_that_guesses_can_mean(guessed):
    session, _ = begin(guessed, classes=["Billing", "Login"])
    assert set(session.predict()) == {"Billing", "Login"}
    assert pd.isna(session.guesses).tolist() == (guessed["gpt"] == "outage").tolist()


def test_a_class_takes_its_labels_spelling_and_its_guesses_follow_a_merge(guessed):
    session, _ = begin(guessed)
    session.label(0, "Log-in")
    session.rename("outage", "billing")
    assert session.classes.tolist() == ["Log-in", "billing"]
    expected = guessed["gpt"].map({"login": "Log-in", "outage": "billing", "billing": "billing"})
    assert session.guesses.tolist() == expected.tolist()


@pytest.mark.parametrize("values", [[3, 7], [False, True]])
def test_numbered_guesses_given_as_values_give_classes_of_their_type(blurred, values):
    truth = np.array(values)[(blurred.pop("kind") == "pear").astype(int)]
    session = Session(blurred, guesses=[None, *truth[1:].tolist()], random_state=0)
    assert session.predict().dtype == truth.dtype
    session.label([1, 2], truth[1:3])
    assert session.classes.tolist() == values and right(session, truth) > 0.95


def test_rules_stand_in_front_of_guesses(guessed):
    session, _ = begin(guessed, rules='if message contains "Urgent" then outage\nelse billing')
    urgent = guessed["message"].str.contains("Urgent")
    assert set(session.predict()[urgent]) == {"outage"}
    assert np.mean((session.predict() == guessed["gpt"])[~urgent]) > 0.8


def test_the_interval_holds_the_guesses_accuracy_and_the_promise_is_kept(guessed):
    session, truth = begin(guessed)
    true = np.mean(guessed["gpt"] == truth)
    covered = []
    for seed in range(20):
        rows = np.random.default_rng(seed).permutation(300)[:30]
        session.label(session.labels.index, None)
        session.label(rows, truth[rows], reason="random")
        low, high = session.guess_quality().interval
        covered.append(low <= true <= high and high - low < 0.4)
    assert np.mean(covered) >= 0.85
    while (step := session.next_step(0.9)).action != "stop":
        session.label(step.rows, truth[step.rows])
    low, high = session.guess_quality().interval
    assert low <= true <= high and right(session, truth) >= 0.9 and len(session.labels) < 200
    session.label(range(300), truth)
    quality = session.guess_quality()
    assert quality.interval == pytest.approx((true, true))
    shares = guessed[["gpt", "topic"]].apply(pd.Series.value_counts, normalize=True).sort_index()
    assert quality.shares[["guessed", "likely"]].to_numpy() == pytest.approx(shares.to_numpy())


@pytest.mark.parametrize("class_weight", [None, {"login": 4}])
def test_a_saved_model_works_with_guesses_and_without(guessed, tmp_path, class_weight):
    guessed.loc[0, "gpt"] = "Ada Lovelace wrote this one herself."
    session, truth = begin(guessed, class_weight=class_weight)
    session.label(range(60), truth[:60], reason="random")
    session.model().save(tmp_path / "model")
    assert b"Lovelace" not in (tmp_path / "model").read_bytes()
    model, new = load(tmp_path / "model"), guessed_table(seed=1)
    X, y = new.drop(columns="topic"), new["topic"]
    own = model.predict(guessed.drop(columns="topic"))
    assert np.mean(own[60:] == session.predict()[60:]) > 0.9
    without = model.score(X[["message"]], y)
    assert model.score(X, y) > without + 0.05 and without > (0.4 if class_weight else 0.65)
    respelled = X.assign(gpt=X["gpt"].str.upper(), p=(100 * X["p"]).map("{:.0f}%".format))
    assert model.predict_proba(respelled) == pytest.approx(model.predict_proba(X), abs=1e-5)
    model.to_onnx(tmp_path / "model.onnx")
    X.loc[::3, "gpt"], X.loc[::4, "p"] = "", np.nan
    runtime = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    [found] = runtime.run(["probabilities"], {name: X[name].to_numpy() for name in X})
    assert found == pytest.approx(model.predict_proba(X), abs=1e-3)


def test_a_pickled_session_keeps_its_guesses(guessed):
    session, _ = begin(guessed)
    expected = session.predict().tolist()
    assert pickle.loads(pickle.dumps(session)).predict().tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"guesses": "gtp"}, "guesses names 'gtp'"),
        ({"guesses": ["a", "b"]}, "300 rows, but guesses has 2"),
        ({"guesses": None}, "guess_confidence needs guesses"),
        ({"guess_confidence": "gpt"}, "cannot hold both"),
        ({"task": "regression"}, "cannot be used with task='regression'"),
        ({"start": "forest"}, "only with the start 'auto'"),
        ({"rules": 'if gpt == "login" then login'}, "names 'gpt', the guesses"),
        ({"llm": "m", "llm_url": "http://127.0.0.1:9/v1"}, "two sources"),
        ({"llm_limit": 5}, "need llm"),
    ],
)
def test_options_that_do_not_suit_are_refused(guessed, options, message):
    with pytest.raises(InputError, match=message):
        begin(guessed, **options)
