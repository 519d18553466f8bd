"""Dates, emoji and lists of options that reach a model as strings."""

import numpy as np
import pandas as pd
import pytest

from headstart import HeadstartClassifier, InputError, Session, load
from headstart.labeling.screening import screen

DAYS = pd.date_range("2025-01-01", periods=90)


@pytest.mark.parametrize("dtype", [object, "str"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ"])
def test_iso_dates_as_strings_are_dates(dtype, spelling):
    cells = [*DAYS.strftime(spelling), "", "n/a", None, "pending"]
    session = Session(pd.DataFrame({"day": cells}, dtype=dtype), start="logistic", epochs=0)
    session.label([0, 10, 20, 70, 80, 89], ["early"] * 3 + ["late"] * 3)
    assert not session.left_out
    assert session.predict()[[5, 25, 65, 85]].tolist() == ["early", "early", "late", "late"]


def test_a_saved_model_reads_such_dates_as_it_did(tmp_path):
    X = pd.DataFrame({"day": [*DAYS.strftime("%Y-%m-%d"), "pending"]})
    model = HeadstartClassifier("logistic", epochs=0).fit(X, np.arange(91) > 45)
    model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.predict(pd.DataFrame({"day": ["2024-12-01", "2025-06-01"]})).tolist() == [0, 1]
    assert np.isfinite(model.predict_proba(X)).all()
    with pytest.raises(InputError, match=r"'01/06/2025'.*not a date"):
        model.predict(pd.DataFrame({"day": ["01/06/2025"]}))


@pytest.mark.parametrize(
    ("items", "separator"),
    [
        (["😀", "❤️", "👍🏽", "🇳🇴", "⭐", "😡"], ""),
        (["ok", "😀", "🎉", "😢", "🔥"], " "),
        ([str(i) for i in range(1, 11)], ","),
        (["Phone", "Mail", "Chat", "Shop", "App", "Fax"], ";"),
    ],
    ids=["emoji", "with a word", "codes", "options"],
)
def test_emoji_and_ticked_options_are_text_and_no_id(items, separator):
    rng = np.random.default_rng(0)
    cells = [separator.join(rng.choice(items, rng.integers(2, 5))) for _ in range(100)]
    found = screen(pd.DataFrame({"cells": cells, "x": rng.random(100)}), np.zeros(100, bool))
    assert found == ({}, ["cells"])


@pytest.mark.parametrize("holder", [list, np.array])
def test_half_an_emoji_in_an_array(holder):
    X = holder([["sad \ud83d", "a"], ["fine", "b"]] * 5)
    model = HeadstartClassifier("logistic", epochs=0).fit(X, [0, 1] * 5)
    assert model.predict(X).tolist() == [0, 1] * 5


def test_half_an_emoji_in_a_session():
    texts = [f"the {['parcel', 'bill'][i % 2]} is wrong again {i} \ud83d" for i in range(40)]
    X = pd.DataFrame({"text": texts, "mood": ["\ud83d", "ok"] * 20}, dtype=object)
    session = Session(X, start="logistic", epochs=0, text_encoder="ngrams")
    session.label([0, 1, 2, 3], ["post", "pay"] * 2)
    assert session.predict().tolist() == ["post", "pay"] * 20
