from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from benchmarks.guesses.replay import completion
from headstart import HeadstartClassifier, InputError, Session, load
from headstart.encoding.tags import joined
from headstart.labeling.record import Record, random_keys
from headstart.starts.auto.members.blocks import weighted_blocks
from headstart.starts.auto.tagging import _mode
from tests.tagging import TAGS, as_list, as_matrix, mean_f1, tagged_table

OPTIONS = {"text_encoder": "ngrams", "text_features": ["message"], "random_state": 0}


def session_of(table, labels=0, **options):
    X = table.drop(columns="topic")
    session = Session(X, task="tags", **OPTIONS | options)
    if labels:
        session.label(range(labels), table["topic"][:labels].map(as_list), reason="random")
    return session


def test_a_session_predicts_counts_explains_and_finds_tags(tagged):
    session, truth = session_of(tagged, 60), as_matrix(tagged["topic"])
    assert session.classes.tolist() == TAGS and session.task == "tags"
    assert mean_f1(tagged["topic"], map(joined, session.predict())) > 0.9
    assert session.labels["label"].tolist() == tagged["topic"][:60].map(as_list).tolist()
    assert np.mean((session.predict_proba() > 0.5) == truth) > 0.9
    counts = session.counts()
    assert (counts["low"] <= truth.sum(axis=0)).all() and (
        truth.sum(axis=0) <= counts["high"]
    ).all()
    assert truth[session.suggest(10, find="login"), 1].sum() >= 8
    row = 60 + tagged["topic"][60:].tolist().index("login")
    explanation = session.explain(row)
    assert explanation.prediction == ["login"] and "password" in explanation.reason()


def test_an_empty_list_is_a_label_and_none_takes_one_back(tagged):
    session = session_of(tagged)
    session.label([0, 1, 2], [[], ["b", "a", "b"], "b | a"])
    session.label(3, ["a", "c"])
    assert session.labels["label"].tolist() == [[], ["a", "b"], ["a", "b"], ["a", "c"]]
    session.label(0, None)
    session.rename("c", "b")
    session.rename("a", "z")
    assert session.labels["label"].to_dict() == {1: ["b", "z"], 2: ["b", "z"], 3: ["b", "z"]}


def test_names_and_definitions_tag_before_any_label(tagged):
    classes = {"A": "invoice", "B": "password", "C": "network"}
    found = session_of(tagged, classes=classes).predict_proba()
    for scores, true in zip(found.T, as_matrix(tagged["topic"]).T, strict=True):
        assert scores[true == 1].mean() > 1.5 * scores[true == 0].mean()


def test_the_shared_weights_settle_where_one_term_is_far_off():
    rng = np.random.default_rng(0)
    terms = np.stack([8 * rng.normal(size=(80, 6)), np.ones((80, 6))], axis=2)
    tags, mean = rng.random((80, 6)) < 0.2, np.array([1.0, 0])
    found = _mode(terms, tags, np.ones(80), mean, mean)
    assert found == pytest.approx([0, np.log(tags.mean() / (1 - tags.mean()))], abs=0.1)


def test_guessed_tags_predict_and_are_judged():
    table = tagged_table(clear=0.6)
    guesses = table["topic"].mask(table.index % 10 == 0, "login").str.replace("; ", ",")
    session = session_of(table.assign(gpt=guesses), guesses="gpt")
    assert mean_f1(table["topic"], map(joined, session.predict())) > 0.85
    session.label(range(80), table["topic"][:80], reason="random")
    low, high = session.guess_quality().interval
    assert 0.75 < low <= mean_f1(table["topic"], guesses.str.replace(",", "; ")) <= high


def test_a_language_model_is_asked_for_a_list_of_tags(llm):
    table = tagged_table(clear=0.6)
    answers = dict(zip(table["message"], table["topic"].map(as_list), strict=True))
    llm.answer = lambda request: completion(answers[request.row["message"]], 0.9)
    classes = dict(zip(TAGS, ["an invoice", None, None], strict=True))
    session = session_of(table, classes=classes, llm="m", llm_url=llm.url, llm_limit=len(table))
    assert mean_f1(table["topic"], map(joined, session.predict())) > 0.95
    assert session.guesses.tolist() == list(answers.values())


def test_the_promise_is_of_the_mean_f1_and_holds():
    table = tagged_table(400, clear=0.88)
    session, truth, runs = session_of(table, classes=TAGS), table["topic"], []
    start = session._job
    start = replace(start, rankings=replace(start.rankings, most=1000))
    for seed in range(20):
        record = Record.drawn(random_keys(seed, len(table)), start.record.codebook)
        session._job, session._asked = start.with_record(record), {}
        while (step := session.next_step(0.88)).action != "stop":
            session.label(step.rows, truth[step.rows].tolist())
        runs.append([mean_f1(truth, map(joined, session.predict())), len(session.labels)])
    scores, labels = np.array(runs).T
    assert np.mean(scores < 0.88) <= 0.1 and labels.mean() < 0.75 * len(table)


def test_parents_count_a_row_once(tagged):
    names = {"billing": "Money > billing", "login": "Tech > login", "outage": "Tech > outage"}
    session = session_of(tagged.assign(topic=tagged["topic"].replace(names, regex=True)), 240)
    true = as_matrix(tagged["topic"])
    expected = {"Money": true[:, 0].sum(), "Tech": true[:, 1:].any(axis=1).sum()}
    assert session.counts(parents=True)["count"].to_dict() == expected


def test_a_childs_labels_count_for_its_siblings(tickets):
    def spare_on_outages(mark):
        names = {"billing": f"a{mark}x", "login": f"a{mark}y", "outage": f"b{mark}x"}
        y = tickets["topic"].map(names)[:30].reindex(tickets.index)
        session = Session(
            tickets[["message"]], y, classes=[*names.values(), f"b{mark}z thank"], **OPTIONS
        )
        scores = weighted_blocks(session._job.state.task).of(np.arange(len(tickets)))[:, -1]
        is_outage = tickets["topic"] == "outage"
        return scores[is_outage].mean() - scores[~is_outage].mean()

    assert spare_on_outages(" > ") > spare_on_outages(" ") + 0.2


def test_labels_that_look_like_tags_are_not_silently_classes(tagged):
    with pytest.warns(UserWarning, match="looks like several tags"):
        Session(tagged, "topic", **OPTIONS)


@pytest.mark.parametrize(
    ("options", "label", "message"),
    [
        ({"start": "logistic"}, None, "Tags go with the start 'auto'"),
        ({}, ["a;b"], "cannot be a tag"),
        ({}, [f"tag {i}" for i in range(301)], "the limit is 300 tags"),
    ],
)
def test_what_tags_cannot_do_is_refused(tagged, options, label, message):
    with pytest.raises(InputError, match=message):
        session_of(tagged, **options).label(0, label)


def test_the_estimator_takes_and_gives_an_indicator_matrix(tagged, tmp_path):
    X, true = tagged[["message"]], as_matrix(tagged["topic"])
    y = pd.DataFrame(true, columns=TAGS).astype(float)
    y[80:] = np.nan
    model = HeadstartClassifier(**OPTIONS).fit(X, y)
    found = model.predict(X)
    assert model.classes_.tolist() == TAGS and f1_score(true, found, average="micro") > 0.9
    np.testing.assert_array_equal(found, model.predict_proba(X) > model.thresholds_)
    model.save(tmp_path / "tags.headstart")
    np.testing.assert_array_equal(load(tmp_path / "tags.headstart").predict(X), found)


@pytest.mark.parametrize("guessing", [False, True])
def test_onnx_gives_the_models_tags(tagged, tmp_path, guessing):
    table = (
        tagged.assign(gpt=tagged["topic"].where(tagged.index % 5 > 0, "")) if guessing else tagged
    )
    model = session_of(table, 60, guesses="gpt" if guessing else None).model()
    model.to_onnx(tmp_path / "tags.onnx")
    X, runtime = table.drop(columns="topic"), onnxruntime.InferenceSession(tmp_path / "tags.onnx")
    feed = {x.name: X[x.name].to_numpy() for x in runtime.get_inputs() if x.name in X}
    if guessing:
        guessed = np.c_[as_matrix(X["gpt"]), X["gpt"] != ""].astype(np.float32)
        feed |= {runtime.get_inputs()[-1].name: guessed}
    tags, probabilities = runtime.run(["label", "probabilities"], feed)
    assert probabilities == pytest.approx(model.predict_proba(X), abs=1e-3)
    assert np.mean(tags == model.predict(X)) > 0.99


def test_a_sessions_model_gives_its_probabilities_on_numbers_too():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=TAGS)
    session = Session(X, (X > 0.3).astype(float).where(X.index.to_series() < 80), task="tags")
    model = session.model()
    np.testing.assert_allclose(model.predict_proba(X)[80:], session.predict_proba()[80:], atol=1e-3)
    assert f1_score(X > 0.3, model.predict(X), average="micro") > 0.85
