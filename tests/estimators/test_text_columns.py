import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from safetensors import safe_open

from headstart import Embedder, HeadstartClassifier, HeadstartRegressor, InputError, load, starts
from headstart.encoding.vectors.ngrams import occurrences
from headstart.estimators import tables
from headstart.starts.registry import STARTS
from tests.texts import ticket_table, write_pictures

FIXTURES = Path(__file__).parent.parent / "fixtures"
NGRAMS = {"text_encoder": "ngrams", "hidden_layer_sizes": (16,), "random_state": 0}
NEW = ticket_table(60, seed=1)


def few(y, count=12):
    return y.astype(object).where(np.arange(len(y)) < count)


def header(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["headstart"])


@pytest.mark.parametrize("start", sorted(set(STARTS) - {"rules"}))
def test_every_start_learns_from_text(tickets, start):
    # LSUV gives faint axes as much weight as strong ones, so one seed says little of it.
    # So short a pretext task scores 0.7 to 1, by the seed and the BLAS kernel. Chance is a third.
    least = 0.7 if start == "shuffle" else 0.8
    scores, seeds = [], range(3 if start in ("lsuv", "shuffle") else 1)
    start = starts.Shuffle(steps=20) if start == "shuffle" else start
    for seed in seeds:
        model = HeadstartClassifier(start, guard=False, **NGRAMS | {"random_state": seed})
        model.fit(tickets[["message"]], tickets["topic"])
        scores.append(model.score(NEW[["message"]], NEW["topic"]))
    assert np.mean(scores) > least


def test_the_labels_decide_whether_the_text_or_the_columns_count(tickets):
    rng = np.random.default_rng(0)
    X, new = (
        table[["message"]].assign(size=rng.normal(size=len(table))) for table in (tickets, NEW)
    )
    by_text = HeadstartClassifier(**NGRAMS).fit(X, few(tickets["topic"], 30))
    assert by_text.score(new, NEW["topic"]) == 1
    by_size = HeadstartClassifier(**NGRAMS).fit(X, few(X["size"] > 0, 30))
    assert by_size.score(new, new["size"] > 0) > 0.9


def test_of_several_text_columns_one_may_be_noise_or_mostly_empty(tickets):
    def table(source, seed):
        other = source["message"].sample(frac=1, random_state=seed).to_numpy()
        sparse = np.where(np.arange(len(source)) % 4, None, other[::-1])
        return source[["message"]].assign(other=other, sparse=sparse)

    model = HeadstartClassifier(**NGRAMS).fit(table(tickets, 0), few(tickets["topic"], 30))
    assert [block.column for block in model._encoder.blocks] == [0, 1, 2]
    weights = model.evaluation_.member_weights
    assert weights["weighted blocks of message"] > 2 * weights["weighted blocks of other"]
    assert model.score(table(NEW, 1), NEW["topic"]) > 0.95


def test_an_empty_cell_can_be_what_decides(tickets):
    blank = np.arange(90) % 2 == 0
    X = tickets[["message"]].mask(blank[:, None])
    model = HeadstartClassifier(**NGRAMS).fit(X, few(pd.Series(blank), 20))
    assert model.predict(pd.DataFrame({"message": [" ", "no signal"]})).tolist() == [True, False]


@pytest.mark.parametrize("options", [{}, {"epochs": 2}])
def test_numbers_are_predicted_from_text_and_columns_together(tickets, options):
    def table(source):
        X = source[["message"]].assign(size=np.arange(len(source)) % 7)
        return X, X["size"] + 10.0 * (source["topic"] == "outage")

    X, y = table(tickets)
    assert (
        HeadstartRegressor(**NGRAMS, **options).fit(X, y[:45].reindex(y.index)).score(*table(NEW))
        > 0.9
    )


def test_embedded_rows_of_one_topic_are_neighbors(tickets):
    points = Embedder(**NGRAMS).fit(tickets[["message"]]).transform(NEW[["message"]])
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    same = NEW["topic"].to_numpy()[:, None] == NEW["topic"].to_numpy()
    assert distances[same].mean() < 0.9 * distances[~same].mean()


def test_predictions_do_not_depend_on_chunks_containers_or_storage(tickets, tmp_path, monkeypatch):
    X, new = tickets[["message"]], NEW[["message"]]
    model = HeadstartClassifier(**NGRAMS).fit(X, few(tickets["topic"]))
    expected = model.predict_proba(new)
    model.save(tmp_path / "model")
    again = HeadstartClassifier(**NGRAMS).fit(pl.from_pandas(X), few(tickets["topic"]))
    monkeypatch.setattr(tables, "CELLS_AT_ONCE", 7 * len(model._encoder.owners))
    for same in (model, again, load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(same.predict_proba(new), expected, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(new[5:6]), expected[5:6], atol=1e-6)


@pytest.mark.parametrize(
    "cells",
    [
        ["one text", "another"],
        ["same"] * 2,
        ["!", "?"],
        ["a" * 50_000, None],
        [None, None],
        [1, 2],
    ],
)
def test_two_rows_of_any_text_fit(cells):
    X = pd.DataFrame({"note": cells})
    model = HeadstartClassifier(text_features=["note"], **NGRAMS).fit(X, ["yes", "no"])
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1, atol=1e-6)


def test_a_bare_column_of_text_is_refused_with_the_remedy(tickets):
    for X in (tickets["message"], tickets["message"].tolist()):
        with pytest.raises(InputError, match=r"frame\[\['message'\]\]"):
            HeadstartClassifier(**NGRAMS).fit(X, tickets["topic"])


def test_a_warm_start_keeps_what_the_ordinary_columns_taught(tickets, monkeypatch):
    X = tickets[["message"]].assign(size=np.arange(90.0))
    model = HeadstartClassifier(warm_start=True, **NGRAMS).fit(X, few(tickets["topic"]))
    monkeypatch.setattr("headstart.representation.pretraining.pretrain", None)
    assert model.fit(X, few(tickets["topic"], 30)).score(X, tickets["topic"]) == 1


def test_a_file_holds_no_text_and_no_n_gram_of_a_single_row(tickets, tmp_path):
    X, path = tickets[["message"]].copy(), tmp_path / "model"
    X.iloc[5] = "Zbigniew Kowalczyk: HIV 5550123"
    HeadstartClassifier("logistic", epochs=0, **NGRAMS).fit(X, few(tickets["topic"])).save(path)
    assert b"password" not in path.read_bytes()
    stored = load(path)._encoder.blocks[0].vectorizer
    found = occurrences(X["message"].tolist())
    for vocabulary, (rows, hashes) in zip((stored.words, stored.characters), found, strict=True):
        rows_with = pd.Series(rows).groupby(hashes).nunique()
        assert (rows_with == 1).any() and rows_with[vocabulary].min() >= 2


def test_texts_that_share_no_n_gram_leave_the_other_columns_to_decide(tmp_path):
    X = pd.DataFrame({"message": ["abc", "def", "ghi", "jkl"], "size": [1.0, 2, 8, 9]})
    model = HeadstartClassifier("logistic", epochs=0, text_features=["message"], **NGRAMS)
    model.fit(X, list("aabb")).save(tmp_path / "model")
    assert load(tmp_path / "model").predict(X).tolist() == list("aabb")


@pytest.mark.parametrize(
    ("version", "name"),
    [
        (2, "ngrams"),
        (2, "sentences"),
        (2, "pictures"),
        (3, "ngrams"),
        (3, "sentences"),
        (3, "guesses"),
        (3, "tags"),
    ],
)
def test_models_of_each_format_still_predict_the_same(version, name, tmp_path):
    """These files are never written again: a new format adds files of its own."""
    path = FIXTURES / f"format-{version}-{name}.headstart"
    expected = json.loads((FIXTURES / f"format-{version}-predictions.json").read_text())[name]
    table = pd.DataFrame(expected["rows"])
    if name == "pictures":
        write_pictures(tmp_path, 4)
        table["photo"] = [tmp_path / cell for cell in table["photo"]]
    if name in ("sentences", "pictures"):
        encoder = header(path)["blocks"][0]["arguments"]
        assert "/" in encoder["name"] and len(encoder["revision"]) == 40
    np.testing.assert_allclose(
        load(path).predict_proba(table), expected["probabilities"], atol=1e-4
    )


def test_a_model_of_the_second_format_reads_no_further_than_it_did_even_when_saved_again(tmp_path):
    load(FIXTURES / "format-2-ngrams.headstart").save(tmp_path / "model")
    opening = "hello " * 900
    table = pd.DataFrame({"message": [opening + "invoice", opening + "network"], "size": 1.0})
    first, second = load(tmp_path / "model").predict_proba(table)
    np.testing.assert_array_equal(first, second)
