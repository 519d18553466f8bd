import pytest

from headstart.app.class_keys import assign_keys
from headstart.app.class_search import matching_classes

NAMES = [
    *("card_arrival", "lost_or_stolen_card", "exchange_rate", "exchange", "topUpFailed", "e-mail"),
    *("Café", "cat", "not spam", "irrelevant", "female", "increase", "Kreditkarte", "配送遅延"),
    *("10", "level 2", "2nd hand", "A", "-1", "+++"),
]


@pytest.mark.parametrize(
    ("typed", "best"),
    {
        "exchnage": "exchange",
        "exhcnage": "exchange",
        "rate exchnage": "exchange_rate",
        "exchange-rate": "exchange_rate",
        "exchangerate": "exchange_rate",
        "lost card": "lost_or_stolen_card",
        "card_lost": "lost_or_stolen_card",
        "stloen": "lost_or_stolen_card",
        "card": "card_arrival",
        "arirv": "card_arrival",
        "failed top": "topUpFailed",
        "email": "e-mail",
        "cafe": "Café",
        "cta": "cat",
        "nto spam": "not spam",
        "karte": "Kreditkarte",
        "遅延": "配送遅延",
        "2n": "2nd hand",
        "+": "+++",
    }.items(),
)
def test_the_best_match(typed, best):
    assert matching_classes(typed, NAMES)[0][0] == best


@pytest.mark.parametrize(
    "typed", ["spam", "relevant", "male", "decrease", "cot", "1", "level 3", "A+", "no card", "_"]
)
def test_an_opposite_or_another_number_is_no_match(typed):
    assert matching_classes(typed, NAMES)[0] == []


def test_a_name_that_is_only_alike_is_still_listed():
    assert matching_classes("lost my card", NAMES)[1][0] == "lost_or_stolen_card"


def test_a_name_that_begins_with_a_free_digit_has_it_as_its_key():
    names = {x: x for x in ("other", "3 stars", "1 star")}
    assert assign_keys(names, {}) == {"3 stars": "3", "1 star": "1", "other": "2"}
