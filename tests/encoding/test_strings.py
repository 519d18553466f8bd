import uuid
from itertools import product

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.encoding import Encoder
from headstart.encoding.columns import infer_columns
from headstart.encoding.strings import string_role
from headstart.encoding.vectors.fitting import VectorOptions
from headstart.encoding.vectors.language import needs_multilingual
from headstart.errors import InputError

RNG = np.random.default_rng(0)
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty"]
PAIRS = [f"{a} {b}" for a, b in product(WORDS, WORDS)]
GIVEN = ["Maria", "John", "Aiko", "Olga", "Kwame"]
PEOPLE = [f"{given} {a.title()}{b}" for given, a, b in product(GIVEN, WORDS, WORDS[:2])]


def text_columns(table):
    return [x.name for x in infer_columns(table, {}, find_text=True) if x.kind == "text"]


@pytest.mark.parametrize(
    ("name", "strings", "role"),
    [
        ("a", [f"the parcel from {pair} came late" for pair in PAIRS], "text"),
        ("a", [f"the parcel from {pair} came late" for pair in PAIRS[:5]], "text"),
        ("a", [f"{pair} ltd 0{i}".upper() for i, pair in enumerate(PAIRS)] * 30, "text"),
        ("a", ["送餐太慢了" + chr(0x4E00 + i) + "不好吃" for i in range(50)], "text"),
        ("a", ["อาหารอร่อยมากแต่ส่งช้า" + str(i) for i in range(50)], "text"),
        ("a", [f"खाना बहुत देर से आया {i}" for i in range(50)], "text"),
        ("product_name", [pair.title() for pair in PAIRS], "text"),
        ("Name", PAIRS, "text"),
        ("a", [f"{WORDS[i % 10].upper()} {48213 + i}" for i in range(400)], "text"),
        ("a", [f"{PAIRS[i % 30].upper()} {48213 + i}" for i in range(400)], "text"),
        ("a", [pair.title() for pair in PAIRS], "name"),
        ("Sales Rep", [pair.title().replace(" ", ", Van ") for pair in PAIRS], "name"),
        ("氏名", ["山田 太" + chr(0x4E00 + i) for i in range(50)], "name"),
        ("a", [f"{pair.title()} <{pair[:3]}@example.com>" for pair in PAIRS], "identifier"),
        (
            "a",
            [f"https://example.com/all/{pair.replace(' ', '/')}" for pair in PAIRS],
            "identifier",
        ),
        ("a", [f"C:\\My Files\\{pair}.pdf" for pair in PAIRS], "identifier"),
        ("a", [f"INC-EU-WEB-{WORDS[i % 10].upper()}-{i}" for i in range(100)], "identifier"),
        ("a", list(pd.date_range("2020", periods=400).strftime("%a %b %d UTC %Y")), "identifier"),
        ("a", ["I agree with most of it", "I do not agree at all"] * 50, "category"),
        ("a", PAIRS[:30] * 30, "category"),
        ("a", [pair.replace(" ", "") for pair in PAIRS] * 30, "category"),
        ("a", ["北京", "上海", "広島"] * 30, "category"),
        ("a", PEOPLE * 30, "category"),
        ("a", PEOPLE, "name"),
        ("Customer Name", [pair.title() for pair in PAIRS], "name"),
        ("a", [f"Order no {i}" for i in range(100)], "identifier"),
        ("a", [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(100)], "identifier"),
        ("a", [pair.replace(" ", ".") + "@example.com" for pair in PAIRS], "identifier"),
        ("a", list(pd.date_range("2020", periods=99).strftime("%Y-%m-%dT%H:%M")), "identifier"),
        ("a", [f"photos/{pair}.JPG" for pair in PAIRS], "picture"),
    ],
)
def test_what_a_column_of_strings_holds(name, strings, role):
    assert string_role(name, pd.Series(strings)) == role


def test_single_words_are_text_only_where_there_is_nothing_else():
    words = pd.DataFrame({"word": [pair.replace(" ", "") for pair in PAIRS]})
    assert text_columns(words) == ["word"]
    assert text_columns(words.assign(size=range(100))) == []
    assert text_columns(pd.DataFrame({"code": [f"code {i}" for i in range(100)]})) == []


def test_options_overrule_what_is_found(tickets):
    def kinds(table=tickets, categorical=None, text="auto"):
        encoder = Encoder.fit(table, categorical, VectorOptions(text, "ngrams"))
        return [column.kind for column in encoder.columns]

    assert kinds() == ["text", "category"]
    assert kinds(text=["topic"]) == ["category", "text"]
    assert kinds(text=None) == kinds(categorical=["message"]) == ["category", "category"]
    assert kinds(tickets.astype("category")) == ["category", "category"]
    with pytest.raises(InputError, match="'topic' is in both categorical_features and text_"):
        kinds(categorical=["topic"], text=[1])


def test_the_public_tables_have_just_the_text_columns_that_their_sources_name(data):
    expected = {
        "ag_news": ["title", "description"],
        "airbnb_room_type": ["listing_title"],
        "airline_tweets": ["text"],
        "banking_intents": ["text"],
        "chinese_takeaway_reviews": ["review"],
        "employee_titles": ["employee_position_title"],
        "financial_phrasebank": ["sentence"],
        "purchase_card": ["merchant"],
        "screening_depression": ["title", "abstract"],
        "sms_spam": ["message"],
    }
    for folder in ("text", "suite", "business"):
        for path in (data / folder).iterdir():
            table, name = pd.read_csv(path, nrows=3000).drop(columns="class"), path.name[:-7]
            assert text_columns(table) == expected.get(name, []), name
            for column in expected.get(name, []):
                texts = table[column].dropna().tolist()
                assert needs_multilingual(texts) == name.startswith("chinese"), name
    assert text_columns(read_table(data / "wild" / "penguins_raw.csv")) == []


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("The café sent me the wrong crème brûlée again", False),
        ("TESCO STORES 2041", False),
        ("NETFLIX.COM Los Gatos", False),
        ("Café Nero", False),
        ("Ich habe mein Passwort vergessen", True),
        ("No puedo entrar en mi cuenta", True),
        ("Mijn pakket is niet aangekomen", True),
        ("Saya tidak bisa masuk", True),
        ("Не могу войти", True),  # noqa: RUF001
        ("荷物が届きません", True),
    ],
)
def test_which_texts_need_the_multilingual_encoder(text, foreign):
    english = ["I cannot get into my account"]
    assert needs_multilingual([text] * 30 + english * 70) == foreign
    assert not needs_multilingual([text] * 5 + english * 95)
