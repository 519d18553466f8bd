"""The groups among the unlabeled rows."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.guesses.replay import Reply
from headstart import Session
from headstart.labeling.discovery import grouping
from headstart.labeling.discovery.names import plain_names
from tests.texts import ticket_table, write_pictures

QUICK = {"start": "logistic", "epochs": 0, "text_encoder": "ngrams", "random_state": 0}


def numbers_of(groups, rows):
    found = np.full(rows, -1)
    for number, group in enumerate(groups):
        assert (found[group.rows] == -1).all() and set(group.examples) <= set(group.rows)
        found[group.rows] = number
    return found


def houses(sizes=(150, 100, 50)):
    kind, rng = np.repeat([0, 1, 2], sizes), np.random.default_rng(0)
    columns = {
        "price": rng.normal(np.array([5, 1, 9])[kind], 0.3),
        "area": rng.normal(np.array([9, 5, 1])[kind], 0.3),
        "roof": np.array(["tile", "flat", "slate"])[kind],
    }
    return pd.DataFrame(columns), kind


def naming(names):
    def answer(request):
        content = json.dumps(dict(zip(request.row, names, strict=False)))
        return Reply({"choices": [{"message": {"content": content}}]})

    return answer


def test_topics_are_found_and_named_by_their_words():
    table = ticket_table(240)
    groups = Session(table[["message"]], **QUICK).discover(3)
    assert adjusted_rand_score(table["topic"], numbers_of(groups, 240)) > 0.9
    assert {group.name.split()[0] for group in groups} == {"invoice", "password", "network"}


def test_every_unlabeled_row_is_in_one_group_and_a_seed_gives_the_same_ones():
    table = ticket_table(150)
    y = table["topic"].where(table.index < 12)
    groups, again = (Session(table[["message"]], y, **QUICK).discover() for _ in range(2))
    assert np.flatnonzero(numbers_of(groups, 150) < 0).tolist() == list(range(12))
    sizes = [len(group.rows) for group in groups]
    assert sizes == sorted(sizes, reverse=True)
    assert [(x.name, x.rows.tolist()) for x in groups] == [(x.name, x.rows.tolist()) for x in again]


def test_numbers_and_categories_are_told_by_their_columns():
    X, kind = houses()
    groups = Session(X, **QUICK).discover(3)
    assert numbers_of(groups, 300).tolist() == kind.tolist()
    assert set(groups[2].words) == {"high price", "low area", "roof slate"}


def test_the_rows_tell_how_many_groups_there_are():
    rng, kind = np.random.default_rng(0), np.arange(200) % 5
    groups = Session(rng.normal(6 * np.eye(5)[kind]), **QUICK).discover()
    assert adjusted_rand_score(kind, numbers_of(groups, 200)) > 0.95


def test_there_is_room_for_a_group_beside_the_classes():
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(np.arange(200) % 2 * 50)})
    assert len(Session(X, **QUICK).discover()) == 2
    assert len(Session(X, ["a", "b", "c"] + [None] * 197, **QUICK).discover()) > 3


def test_rows_beyond_the_sample_join_the_nearest_group(monkeypatch):
    monkeypatch.setattr(grouping, "NODES", 60)
    monkeypatch.setattr(grouping, "BLOCK_CELLS", 500)
    X, kind = houses()
    assert numbers_of(Session(X, **QUICK).discover(3), 300).tolist() == kind.tolist()


def test_text_without_spaces_has_words():
    rng, topics = np.random.default_rng(0), ["快递迟到", "味道难吃"]
    texts = [
        "".join(rng.choice(list("今天我们你他的了很都也还"), 9)) + topics[i % 2] for i in range(120)
    ]
    groups = Session(pd.DataFrame({"t": texts}), text_features=["t"], **QUICK).discover(2)
    assert {group.words[0] for group in groups} == set(topics)


def test_pictures_are_grouped(tmp_path):
    names, directions = write_pictures(tmp_path, 16)
    X = pd.DataFrame({"photo": [str(tmp_path / name) for name in names]})
    groups = Session(X, image_features=["photo"], **QUICK).discover(2)
    assert adjusted_rand_score(directions, numbers_of(groups, 16)) == 1
    assert [group.name for group in groups] == ["group 1", "group 2"]


@pytest.mark.parametrize("n", [None, 1, 50])
@pytest.mark.parametrize(
    "cells", [[1.0, 2.0], [1, 1, 1, 1, 7, None], ["a b", "a b", "c", "", "?!"]]
)
def test_tiny_tables_and_copies(cells, n):
    text = {"text_features": ["x"]} if isinstance(cells[0], str) else {}
    groups = Session(pd.DataFrame({"x": cells}), **text, **QUICK).discover(n)
    found = numbers_of(groups, len(cells))
    assert (found >= 0).all() and (cells[0] != cells[1] or found[0] == found[1])
    assert len({group.name for group in groups}) == len(groups)


def test_labels_that_are_numbers_make_no_group_new():
    X = houses()[0]
    groups = Session(X, X["price"].where(X.index < 20), **QUICK | {"start": "he"}).discover(3)
    assert [(group.is_new, group.likeliest) for group in groups] == [(False, None)] * 3


def test_a_finished_table_has_no_groups():
    assert Session(*houses(), **QUICK).discover() == []


def test_a_group_that_no_class_fits_is_told_apart():
    table = ticket_table(240)
    y = table["topic"].where((table.index < 30) & (table["topic"] != "outage"))
    groups = Session(table[["message"]], y, **QUICK).discover(3)
    found = {group.words[0]: (group.is_new, group.likeliest) for group in groups}
    assert found == {
        "network": (True, None),
        "invoice": (False, "billing"),
        "password": (False, "login"),
    }
    assert not any(group.is_new for group in Session(table[["message"]], **QUICK).discover(3))


def test_names_are_distinct_and_can_be_classes():
    words = [["a", "b", "c"], ["b", "a", "d"], ["x;y", "p>q|r,s"], [], ["null"], ["group 4"]]
    assert plain_names([["a" * 40, "b" * 40]], " and ") == ["a" * 40]
    assert plain_names(words, " ") == [
        "a b",
        "b a d",
        "x y p q r s",
        "group 4",
        "group 5",
        "group 6",
    ]


def test_a_language_model_writes_the_names_and_sees_no_label(llm, capsys):
    llm.answer = naming(["Bills; refunds", "bills, refunds", " "])
    table = ticket_table(90)
    y = pd.Series(["secret-a", "secret-b"]).reindex(table.index)
    session = Session(table[["message"]], y, text_encoder="ngrams", llm="m", llm_url=llm.url)
    capsys.readouterr()
    groups = session.discover(3)
    assert groups[0].name == "Bills refunds"
    assert all(group.name.startswith(group.words[0]) for group in groups[1:])
    told = capsys.readouterr().err
    assert "1 request will go to 'm' at 127.0.0.1" in told and "'message'" in told
    [request] = llm.requests
    assert "secret" not in json.dumps(request.body)
    assert table["message"][groups[0].examples[0]] in request.row["group 1"]["rows"][0]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda request: Reply({"error": {"message": "bad sk-123"}}, 401), "refused the key"),
        (naming(["only one"]), "lacks a group's name"),
    ],
)
def test_a_failing_language_model_leaves_the_plain_names(llm, monkeypatch, answer, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-123")
    X, llm.answer = houses()[0], answer
    with pytest.warns(UserWarning, match=f"{cause}.* keep their plain names") as caught:
        groups = Session(X, llm="m", llm_url=llm.url, random_state=0).discover(3)
    assert "sk-123" not in str(caught[0].message)
    assert [x.name for x in groups] == [x.name for x in Session(X, **QUICK).discover(3)]
