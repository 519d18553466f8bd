import math

import pytest

from headstart.encoding.guesses import (
    NO_CLASS,
    confidence_scale,
    matching,
    meanings,
    named_classes,
    read_confidence,
)


@pytest.mark.parametrize(
    "text",
    [
        "Lost Card",
        "lost_card",
        "LOST-CARD",
        "LostCard",
        ' "lost card." ',
        "'lost card'.",
        "**Lost card**",
        "Label: lost card",
        '{"label": "lost card"}',
        "['lost card']",
        "lost cards",
        "Topic: lost card",
        "lost card!",
        '<think>hm</think>\n```json\n{"topic": "lost card"}\n```',
        "\u200elost\xa0card",
    ],
)
def test_a_guess_means_its_class_however_it_is_spelled(text):
    assert matching([text], ["refund", "lost card"]) == [1]


@pytest.mark.parametrize(
    ("text", "name"),
    [("type b", "type a"), ("A-", "A+"), ("-1", "1"), ("1-2", "12"), ("car", "cat"), ("**", "*")],
)
def test_what_tells_classes_apart_is_no_slip(text, name):
    assert matching([text], [name]) == [NO_CLASS]
    assert matching([text], [name, text]) == [1]


def test_only_a_rare_spelling_is_a_slip_and_only_of_one_class():
    counts = {"black": 50, "blank": 50, "blanck": 1, "blakc": 2, "block": 9, "slack": 1}
    assert meanings(counts, ["black", "blank"]) == [0, 1, NO_CLASS, 0, NO_CLASS, NO_CLASS]
    assert named_classes(counts) == ["black", "blank", "block"]
    assert len(named_classes({"symptomatic": 185, "asymptomatic": 5, "severe": 65})) == 3


def test_yes_and_no_may_be_written_in_any_way_where_they_are_the_classes():
    assert matching(["1", "No", "TRUE"], ["False", "True"]) == [1, 0, 1]
    assert matching(["yes"], ["0", "1", "2"]) == [NO_CLASS]


def test_guesses_name_the_classes_that_recur():
    counts = {
        "billing": 40,
        "Billing.": 9,
        '"login"': 30,
        "logins": 3,
        "other": 20,
        "I'm sorry, I cannot tell": 5,
        "The row is about an invoice.": 4,
        "billing; login": 3,
        "shipping": 1,
        "Cannot determine": 3,
        "Error: rate limit": 3,
        "Das kann ich nicht sagen": 3,
        "Topic: login": 2,
    }
    assert named_classes(counts) == ["billing", "login"]


def test_other_is_a_class_beside_a_single_one():
    assert named_classes({"spam": 30, "other": 60, "unknown": 3}) == ["spam", "other"]


def test_sentences_are_names_where_all_are():
    names = ["I agree with all of it.", "I do not agree at all."]
    assert len(named_classes(dict.fromkeys(names, 30))) == 2


@pytest.mark.parametrize(
    "texts",
    [
        ["0.2", "0,6", "1"],
        ["20%", "60 %", "100"],
        ["0.2", "60", "100%"],
        ["1", "3", "5"],
        ["2", "6", "10"],
        ["1/5", "6/10", "5/5"],
        [str(math.log(0.2)), str(math.log(0.6)), "0"],
    ],
)
def test_confidences_are_read_on_any_scale(texts):
    scale = confidence_scale(texts)
    assert [read_confidence(text, scale) for text in texts] == pytest.approx([0.2, 0.6, 1])


def test_words_of_confidence_keep_their_order_and_others_mean_nothing():
    words = ["very_low", "Low", "medium confidence", "HIGH", "very-high"]
    found = [read_confidence(word, 1) for word in words]
    assert found == sorted(set(found))
    assert all(math.isnan(read_confidence(text, 1)) for text in ("see note", "250", "1e999"))
