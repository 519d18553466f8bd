import gc
import json
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
import torch

from headstart import Session
from headstart.errors import InputError
from headstart.labeling.explanation import Explanation, explain_rows, words
from headstart.labeling.explanation.causes import main_causes
from headstart.labeling.explanation.columns import MOST_COLUMNS, column_effects
from headstart.labeling.explanation.segmentation import Segmenter
from headstart.labeling.explanation.surrogate import surrogate
from headstart.starts import Rules
from tests.texts import ticket_table, write_pictures


def labeled(X, y, count, **options):
    options = {"random_state": 0, "text_encoder": "ngrams"} | options
    return Session(X, pd.Series(y)[:count].reindex(range(len(X))), **options)


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("noise")


def first(effects):
    return next(iter(effects))


def with_word(texts, word, space=" "):
    """Every other text gets the word somewhere."""
    rng, found = np.random.default_rng(0), []
    for i, text in enumerate(texts):
        parts = text.split() if space else list(text)
        if i % 2:
            parts.insert(rng.integers(len(parts) + 1), word)
        found.append(space.join(parts))
    return found, np.resize(["no", "yes"], len(found))


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(1)
    X = noise(200, 8).assign(amount=rng.integers(0, 1000, 200) + 0.5)
    X = X.assign(id=[f"C-{i:05}" for i in range(200)], noise0=X["noise0"].mask(X["noise1"] > 1))
    y = np.where(X["amount"] > 700, "check", "pay")
    return X, y, labeled(X, y, 50)


def test_a_threshold_is_named_first_on_both_sides(claims):
    _, _, session = claims
    found = explain_rows(session._job.state, range(50, 110))
    assert {x.prediction for x in found} == {"check", "pay"}
    assert {first(x.columns) for x in found} == {"amount"}
    assert all(list(x.columns.values()) == sorted(x.columns.values())[::-1] for x in found)


def test_a_category_is_named_with_its_level():
    X = noise(150, 5).assign(region=np.resize(["north", "south", "east", "west"], 150))
    session = labeled(X, X["region"].map({"north": 1, "south": 2}).fillna(3), 40)
    for found in explain_rows(session._job.state, range(40, 52)):
        assert found.reason().startswith(f"Points to {found.prediction:.0f}: region ")
        assert X["region"][found.row] in found.reason()


def test_the_choices_are_those_of_the_session(orchard):
    session = labeled(*orchard, 30, classes=["cherry"])
    for found in explain_rows(session._job.state, range(30, 50)):
        chances = pd.Series(session.predict_proba()[found.row], session.classes).nlargest(2)
        assert found.prediction == session.predict()[found.row]
        assert [found.prediction, found.second_choice] == chances.index.tolist()
        assert [found.confidence, found.second_confidence] == pytest.approx(chances.tolist())


def test_the_surrogate_gives_the_probabilities_of_the_committee(orchard):
    state = labeled(*orchard, 30, class_weight="balanced")._job.state
    imitated = surrogate(state.scorer)(state.setup.table.rows[30:])
    assert np.abs(imitated - state.probabilities[30:]).mean() < 0.01


def test_effects_are_shapley_values_where_columns_interact_in_pairs(claims):
    encoder = claims[2]._job.state.setup.table.encoder

    def score(rows):
        return 3 * rows[:, 0] + rows[:, 1] * rows[:, 2]

    _, effects = column_effects(score, encoder, np.full(10, 2.0), np.zeros((1, 10)))
    assert effects[:, 0].tolist() == [6, 2, 2, 0, 0, 0, 0, 0, 0]


def test_a_column_that_is_left_out_never_appears(claims):
    X, _, session = claims
    assert list(session.left_out) == ["id"]
    assert set(session.explain(60).columns) == set(X) - {"id"}


def test_neighbors_are_near_in_the_column_that_matters(claims):
    X, y, session = claims
    amounts, gaps = X["amount"].to_numpy(), []
    for found in explain_rows(session._job.state, range(30, 70)):
        rows, labels = map(list, zip(*found.neighbors, strict=True))
        assert len(set(rows) - {found.row}) == 5
        assert max(rows) < 50
        assert labels == y[rows].tolist()
        gaps.append(np.abs(amounts[rows] - amounts[found.row]))
    nearest, *_, farthest = np.mean(gaps, axis=0)
    assert nearest < farthest < 100  # any two rows are 333 apart


def test_a_labeled_row_gets_the_answer_of_the_model():
    X = pd.DataFrame({"size": np.arange(40) + 0.5})
    y = np.where((X["size"] > 20) | (X.index == 5), "big", "small")
    found = labeled(X, y, 40, start="logistic").explain(5)
    assert (found.prediction, found.second_choice) == ("small", "big")
    assert {row for row, _ in found.neighbors[:2]} == {4, 6}


def test_a_row_has_one_explanation_in_any_batch_and_after_pickling(claims):
    session = claims[2]
    alone = session.explain(70)
    assert explain_rows(session._job.state, [3, 70, 0])[1] == alone
    copy = pickle.loads(pickle.dumps(session)).explain(70)
    assert copy.columns == pytest.approx(alone.columns, abs=1e-3)
    assert pickle.loads(pickle.dumps(alone)).reason() == alone.reason()


def test_explanations_follow_the_labels_and_keep_no_old_state():
    X = noise(60, 2)
    session = labeled(X, np.where(X["noise0"] > 0, "a", "b"), 30, start="logistic")
    assert first(session.explain(40).columns) == "noise0"
    old = weakref.ref(session._job.state)
    session.label(range(30), np.where(X["noise1"][:30] > 0, "a", "b"))
    assert first(session.explain(40).columns) == "noise1"
    gc.collect()
    assert old() is None


def test_a_number_has_effects_in_its_own_units():
    X = noise(150, 4)
    y = 5000 - 100 * X["noise2"]
    session = labeled(X, y, 40, use=["noise2"])
    session.predict()
    session.label(top := int(y[40:].idxmax()), y[top])  # most members now lag behind
    state, rows = session._job.state, np.setdiff1d(np.arange(40, 70), top)
    values = surrogate(state.scorer)(state.setup.table.rows[rows])[:, 0]
    assert values == pytest.approx(session.predict()[rows], abs=0.01)
    for found in explain_rows(state, rows):
        assert found.prediction == pytest.approx(session.predict()[found.row])
        assert found.confidence is found.second_choice is found.second_confidence is None
        assert first(found.columns) == "noise2"
    high, low = (session.explain(row) for row in (y[rows].idxmax(), y[rows].idxmin()))
    assert high.columns["noise2"] > 100 > -100 > low.columns["noise2"]
    assert high.reason().endswith("(raises it).")
    assert str(low).startswith(f"Row {low.row}: {low.prediction:.0f}\n  columns: noise2 -")


def test_a_wide_table_is_searched_for_its_cause():
    session = Session(noise(60, 700), start=Rules("if noise433 > 0 then up\nelse down"))
    for found in explain_rows(session._job.state, range(4)):
        assert first(found.columns) == "noise433"
        assert len(found.columns) <= MOST_COLUMNS


def test_a_word_is_named_as_she_spelled_it_and_its_column_leads_without_it():
    messages, y = with_word(ticket_table(160)["message"], "LAWYER")
    X = noise(160, 3).assign(message=messages)
    session = labeled(X, y, 60)
    X["message"] = "edited later"
    for found in explain_rows(session._job.state, range(60, 80)):
        assert first(found.columns) == "message"
        assert all(word in messages[found.row] for word in found.words)
        if found.row % 2:
            assert first(found.words) == "LAWYER"
            assert found.reason().startswith('Points to yes: "LAWYER"')


def test_a_word_is_found_in_a_long_text():
    rng = np.random.default_rng(0)
    vocabulary = ["".join(rng.choice(list("bcdfgaeiou"), 5)) for _ in range(150)]
    texts, y = with_word([" ".join(rng.choice(vocabulary, 200)) for _ in range(140)], "lawyer")
    session = labeled(pd.DataFrame({"letter": texts}), y, 120)
    for found in explain_rows(session._job.state, [121, 123, 125]):
        assert len(found.words) == words.MOST_WORDS
        assert max(found.words, key=lambda word: abs(found.words[word])) == "lawyer"


def test_a_chinese_word_is_named_whole():
    rng, parts = np.random.default_rng(0), ["味道", "不错", "送餐", "很快", "包装", "米饭", "太咸"]
    texts, y = with_word([" ".join(rng.choice(parts, 5)) for _ in range(120)], "优惠券")
    X = pd.DataFrame({"review": [text.replace(" ", "") for text in texts]})
    found = explain_rows(labeled(X, y, 60)._job.state, range(61, 81, 2))
    assert {first(x.words) for x in found} == {"优惠券"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't PAY, pay 'now': $5 😡", ["Don't", "PAY", "now", "$", "5", "😡"]),
        ("cafe\u0301 नमस्ते", ["cafe\u0301", "नमस्ते"]),
        ("パスワードを変更iPhone", ["パスワード", "を", "変更", "iPhone"]),
        (" ... ", []),
    ],
)
def test_words_are_told_apart(text, expected):
    assert list(Segmenter([text]).words(text)) == expected


def test_a_pretrained_encoder_reads_only_short_texts_again(encoder_folder, embedded):
    messages, y = with_word(ticket_table(80)["message"], "refund")
    messages[79] += "".join(f" item{i}" for i in range(300))
    session = labeled(pd.DataFrame({"message": messages}), y, 60, text_encoder=encoder_folder)
    assert "refund" in session.explain(61).words
    assert any("refund" not in text for text in embedded[len(set(messages)) :])
    embedded.clear()
    assert session.explain(79).words and embedded == []


def test_quick_reasons_find_the_word_without_the_encoder(encoder_folder, embedded):
    messages, y = with_word(ticket_table(80)["message"], "refund")
    session = labeled(pd.DataFrame({"message": messages}), y, 60, text_encoder=encoder_folder)
    session.predict()
    embedded.clear()
    [found] = explain_rows(session._job.state, [61], quickly=True)
    assert next(iter(found.words)) == "refund" and embedded == []


def test_names_of_classes_are_explained_without_labels(tickets):
    classes = ["invoice", "password", "network"]
    session = Session(tickets[["message"]], classes=classes, text_encoder="ngrams", random_state=0)
    found = explain_rows(session._job.state, range(30))
    assert np.mean([first(x.words) == x.prediction for x in found]) > 0.7
    assert found[0].neighbors == ()


def test_the_word_of_a_rule_is_named_and_empty_texts_have_none(tickets):
    X = tickets[["message"]].copy()
    X.loc[[0, 3, 4], "message"] = [None, " ", "password"]
    X.loc[7, "message"] = "".join(f"item{i} " for i in range(100)) + "Password"
    rules = 'if message contains "password" then login\nelse other'
    session = Session(X, rules=rules, text_encoder="ngrams", random_state=0)
    for found in explain_rows(session._job.state, [1, 4, 7]):
        assert first(found.words).lower() == "password"
    for found in explain_rows(session._job.state, [0, 3]):
        assert found.words == {}
        assert "message is empty" in found.reason()


def test_a_picture_is_a_column_without_words(tmp_path):
    from transformers import ViTConfig, ViTModel

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = ViTModel(ViTConfig(image_size=32, patch_size=8, num_hidden_layers=2, **sizes))
    model.save_pretrained(tmp_path / "encoder")
    settings = {
        "size": {"height": 32, "width": 32},
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
    }
    (tmp_path / "encoder" / "preprocessor_config.json").write_text(json.dumps(settings))
    names, y = write_pictures(tmp_path, 40)
    X = noise(40, 1).assign(photo=[str(tmp_path / name) for name in names])
    session = labeled(X, y, 30, image_features=["photo"], image_encoder=tmp_path / "encoder")
    found = session.explain(35)
    assert (first(found.columns), found.words) == ("photo", {})
    assert "the picture in photo" in found.reason()


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ([False, True], "cell True"),
        ([1.5, 1234567.0], "cell 1234567"),
        ([1.5, np.nan], "cell is empty"),
        (pd.to_datetime(["2020-01-01", "2024-03-05"]), "cell 2024-03-05"),
        (pd.to_datetime(["2020-01-01", "2024-03-05"]).tz_localize("Asia/Tokyo"), "cell 2024-03-05"),
        (pd.to_timedelta(["1s", "2min"]), "cell 120 seconds"),
    ],
)
def test_a_reason_shows_the_cell_as_she_knows_it(cells, shown):
    X = pd.DataFrame({"cell": pd.Series(cells).iloc[[0, 1] * 10].reset_index(drop=True)})
    session = labeled(X, ["a", "b"] * 10, 10, start="logistic", use=["cell"])
    assert session.explain(11).reason().startswith(f"Points to b: {shown}. Second choice: a (")


def test_the_wording():
    columns, effects = {"message": 0.5, "amount": 0.25}, {"money": 0.3, "slow": -0.1}
    facts = 7, "refund", 0.6, "outage", 0.31, ((2, "refund"),), columns, effects
    found = Explanation(*facts, ('"money" in message', "amount 412"))
    assert found.reason() == (
        'Points to refund: "money" in message; amount 412. Second choice: outage (31%).'
    )
    assert str(found).splitlines() == [
        "Row 7: refund (60%)",
        "  second choice: outage (31%)",
        "  columns: message +0.50, amount +0.25",
        "  words: money +0.30, slow -0.10",
        "  nearest labeled rows: 2 (refund)",
    ]
    for length in (30, 70, 90, 200):
        reason = Explanation(*facts, ("a" * length, "b" * length)).reason()
        assert len(reason) <= 120
        assert reason.startswith("Points to refund: aaa")


def test_a_reason_names_a_word_that_outweighs_those_for_the_prediction(tickets):
    setup = Session(tickets[["message"]], text_encoder="ngrams")._job.state.setup

    def causes(**effects):
        return main_causes(setup, setup.table.rows[0], {0: 0.4}, {0: effects}, None)

    assert causes(down=0.2, the=0.01, invoice=-0.1) == ('"down" in message',)
    assert causes(down=0.2, invoice=-0.3) == ('"down" in message, despite "invoice"',)
    assert causes(down=0.001, invoice=-0.002) == ("the wording of message",)


def test_bad_calls_say_what_to_do(claims):
    with pytest.raises(InputError, match="at least two different labels"):
        Session(noise(20, 2)).explain(0)
    for row, message in ((200, "out of range"), (-1, "out of range"), ("a", "whole numbers")):
        with pytest.raises(InputError, match=message):
            claims[2].explain(row)
