from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from headstart import HeadstartClassifier, InputError, Session, load, starts
from headstart.encoding.vectors import tuning
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.encoding.vectors.tuning import Tuner
from headstart.networks.runtime import Runtime
from headstart.starts.auto import tuned_encoder
from headstart.starts.auto.members import blocks
from tests.texts import ticket_table

NGRAMS = {"text_encoder": "ngrams", "random_state": 0}
WORDS = {"billing": "invoice", "login": "password", "outage": "network"}


def task_of(X, y, **options):
    return Session(X, y, **NGRAMS | options)._job.state.task


@pytest.mark.parametrize("labels", [20, 300])  # fewer than the features, and more
def test_held_out_scores_are_those_of_a_fit_without_the_row(labels, monkeypatch):
    table = ticket_table(300)
    task = task_of(table[["message"]], table["topic"][:labels].reindex(table.index))
    monkeypatch.setattr(blocks, "_posterior_weighting", lambda *_: blocks.Weighting([2, 1], 0.2))
    held_out = blocks.weighted_blocks(task).held_out
    for row in (0, 7):
        without = blocks.weighted_blocks(task.subset(task.groups != task.groups[row]))
        np.testing.assert_allclose(without.of(task.labeled[[row]])[0], held_out[row], atol=1e-4)


def test_labels_past_the_bound_on_memory_are_held_out(tickets, monkeypatch):
    monkeypatch.setattr(blocks, "DESIGN_CELLS", 3000)
    task = task_of(tickets[["message"]], tickets["topic"])
    assert np.mean(blocks.weighted_blocks(task).held_out.argmax(axis=1) == task.y) > 0.95


def test_the_model_says_what_the_session_says(tickets):
    session = Session(tickets[["message"]], tickets["topic"][:9].reindex(tickets.index), **NGRAMS)
    found = session.model().predict_proba(tickets[["message"]])
    np.testing.assert_allclose(found[9:], session.predict_proba()[9:], atol=1e-3)


def test_an_encoder_matches_names_that_the_text_never_uses(tickets):
    session = Session(tickets[["message"]], classes=["billing", "login", "outage"], random_state=0)
    assert np.mean(session.predict() == tickets["topic"]) > 0.95
    assert session.evaluation is None
    assert session.model().predict(pd.DataFrame({"message": ["my bill is too high"]})) == "billing"


def test_a_named_class_keeps_its_rows_while_others_get_labels(tickets):
    truth = tickets["topic"].map(WORDS)
    session = Session(tickets[["message"]], classes=list(WORDS.values()), **NGRAMS)
    for rows in ([0], [3, 6, 9, 12], [1, 4]):
        session.label(rows, truth[rows])
        assert session.predict().tolist() == truth.tolist()


def test_misleading_names_give_way_to_labels(tickets):
    truth = tickets["topic"].map({"billing": "network", "login": "invoice", "outage": "password"})
    session = Session(tickets[["message"]], classes=list(WORDS.values()), **NGRAMS)
    assert np.mean(session.predict() == truth) < 0.1
    session.label(range(15), truth[:15])
    assert np.mean(session.predict() == truth) > 0.95


def test_labels_of_one_class_overrule_names_that_miss_them(tickets):
    session = Session(tickets[["message"]], classes=["invoice", "other"], **NGRAMS)
    session.label(range(12), "other")
    assert np.mean(session.predict() == "other") > 0.95


def test_n_grams_do_not_guess_from_names_that_no_text_has(tickets):
    session = Session(tickets[["message"]], classes=["billing", "outage"], **NGRAMS)
    assert set(session.predict()) == {None}
    session = Session(tickets[["message"]], classes=["invoices", "outage"], **NGRAMS)
    assert ((session.predict() == "invoices") == (tickets["topic"] == "billing")).all()


def test_names_decide_the_rows_that_no_rule_matches(tickets):
    rules = 'if message contains "refund" then password else network'
    session = Session(tickets[["message"]], classes=list(WORDS.values()), rules=rules, **NGRAMS)
    expected = (
        tickets["topic"].map(WORDS).mask(tickets["message"].str.contains("refund"), "password")
    )
    assert session.predict().tolist() == expected.tolist()


def test_a_name_that_is_nearly_a_label_gets_a_warning(tickets):
    y = tickets["topic"].map(WORDS)[:9].reindex(tickets.index)
    with pytest.warns(UserWarning, match="'pasword'.*labeled 'password'"):
        Session(tickets[["message"]], y, classes=["invoice", "pasword"], **NGRAMS).predict()


def test_names_need_words_and_a_text_column(tickets):
    assert set(Session(tickets[["message"]], classes=[1, 2], **NGRAMS).predict()) == {None}
    with pytest.raises(InputError, match="text column"):
        HeadstartClassifier(starts.Auto(classes=["big", "small"])).fit([[1.0], [2.0]])


def test_tuning_parts_the_classes_and_the_saved_weights_give_the_same_vectors(
    tickets, encoder_folder, monkeypatch
):
    # Random weights have further to go than pretrained ones.
    monkeypatch.setattr(tuning, "SCHEDULE", replace(tuning.SCHEDULE, learning_rate=0.02))
    texts, y = tickets["message"].tolist()[:40], np.arange(40) % 3
    encoder, generator = (
        SentenceEncoder.named(str(encoder_folder)),
        torch.Generator().manual_seed(0),
    )
    tuned, vectors = Tuner(encoder, texts, Runtime()).tune(y, np.ones(40, bool), generator)
    np.testing.assert_allclose(tuned.vectors(texts, Runtime()), vectors, atol=5e-3)
    assert all(name.startswith("encoder.layer.1.") for name in tuned.tuned)

    def between_classes(points):
        return (
            np.var([points[y == c].mean(axis=0) for c in range(3)], axis=0).sum()
            / points.var(axis=0).sum()
        )

    assert between_classes(vectors) > 2 * between_classes(encoder.vectors(texts, Runtime()))


@pytest.mark.parametrize("learns", [True, False])
def test_a_tuned_encoder_must_gain_on_labels_that_it_has_not_seen(tickets, learns):
    rng = np.random.default_rng(0)
    table = (tickets["message"] + [f" {i}" for i in range(90)]).to_frame()
    task = task_of(table, rng.integers(2, size=90))

    class Pretender:
        def tune(self, y, used, generator):
            shown = y if learns else np.where(used, y, rng.integers(2, size=len(y)))
            return None, np.eye(2)[shown] + rng.normal(0, 0.1, (len(y), 2))

    assert (tuned_encoder._trial(Pretender(), task) is not None) == learns


def test_a_model_with_a_tuned_encoder_is_whole(tickets, encoder_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(tuned_encoder, "GOOD_ENOUGH", 1)
    monkeypatch.setattr(tuned_encoder, "EVIDENCE", -np.inf)
    X, y = tickets[["message"]], tickets["topic"][:45].reindex(tickets.index)
    tuning = starts.Auto(tune_encoder=True)
    session = Session(X, start=tuning, text_encoder=encoder_folder, random_state=0)
    session.label(np.arange(45), y[:45], reason="random")
    assert "tuned encoder" not in session.evaluation.member_weights
    model = session.model()
    weights = model.evaluation_.member_weights
    assert weights["tuned encoder"] > 0.1 and sum(weights.values()) == pytest.approx(1)
    assert model.score(X, tickets["topic"]) > 0.95
    assert np.abs(model.predict_proba(X) - session.predict_proba())[45:].max() > 0.01
    model.save(tmp_path / "model")
    np.testing.assert_allclose(
        load(tmp_path / "model").predict_proba(X), model.predict_proba(X), atol=1e-6
    )
    assert len(model.suggest(X, y, n=3)) == 3
    untuned = HeadstartClassifier(text_encoder=encoder_folder)
    assert "tuned encoder" not in untuned.fit(X, y).evaluation_.member_weights
