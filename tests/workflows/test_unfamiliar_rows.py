"""`predict` counts and notes the rows that are unlike the training rows, and hardly any others."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open

from headstart import HeadstartClassifier, HeadstartRegressor, load, predict_file, read_table
from headstart.workflows.added_columns import COUNTED, DRAWN
from tests.texts import ticket_table

FIXTURES = Path(__file__).parent.parent / "fixtures"


def orders(count, seed):
    rng = np.random.default_rng(seed)
    length = rng.normal(40, 5, count)
    return pd.DataFrame(
        {
            "amount": rng.lognormal(4, 1, count).round(2),
            "discount": rng.uniform(0, 500, count).round(2),
            "balance": rng.normal(0, 300, count).round(2),
            "length": length.round(1),
            "width": (length / 2 + rng.normal(0, 0.3, count)).round(1),
            "month": rng.integers(1, 13, count),
            "year": rng.integers(2019, 2022, count),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 90, count), "D"),
            "shop": rng.choice(["north", "south", "east"], count),
            "customer": [f"c{number}" for number in rng.zipf(1.5, count)],
            "rating": np.where(rng.random(count) < 0.3, np.nan, rng.normal(3, 1, count).round(2)),
            "voucher": np.where(rng.random(count) < 0.7, None, "spring"),
        }
    )


TRAINING, FRESH = orders(800, 0), orders(300, 1)
LATE = pd.Series(np.where(TRAINING["length"] > 40, "yes", "no"), name="late")


@pytest.fixture(scope="module")
def model():
    return HeadstartClassifier("logistic", epochs=0, random_state=0).fit(TRAINING, LATE)


@pytest.fixture
def predict(headstart, model):
    """Gives the JSON result and the output, with a note for each row."""
    model.save("model")

    def predict(table, model="model", out="answers.csv"):
        if isinstance(table, pd.DataFrame):
            table.to_csv("new.csv", index=False)
            table = "new.csv"
        result = headstart("predict", model, table, "--out", out, "--json").json
        answers = read_table(out)
        notes = answers.filter(like="_note").fillna("").sum(axis=1).replace(0, "").astype(str)
        assert notes.str.contains("Unlike the training rows").sum() == (result["unfamiliar"] or 0)
        return result, notes

    return predict


def test_fresh_rows_are_seldom_noted(predict):
    result, _ = predict(orders(3000, 2).assign(customer="c1"))
    assert result["unfamiliar"] < 30 and not result["warnings"]


SHIFTS = {
    "cents": ("amount", lambda x: x * 100, 0.95),
    "hundreds": ("amount", lambda x: x / 100, 0.95),
    "hundreds, inside the range": ("discount", lambda x: x / 100, 0.95),
    "hundreds, around zero": ("balance", lambda x: x / 100, 0.95),
    "an offset": ("balance", lambda x: x + 900, 0.8),
    "the other sign": ("discount", lambda x: -x, 0.95),
    "zeros": ("balance", lambda x: 0 * x, 1),
    "blank": ("length", lambda x: np.nan * x, 1),
    "blank, as some always were": ("rating", lambda x: np.nan * x, 1),
    "blank categories": ("shop", lambda x: None, 1),
    "new categories": ("shop", lambda x: x.str.upper(), 1),
    "new categories, as some always were": ("customer", lambda x: "new " + x, 1),
    "another century": ("day", lambda x: x + pd.DateOffset(years=100), 1),
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_shift_is_counted_noted_and_blamed_on_its_column(predict, shift):
    name, change, share = SHIFTS[shift]
    result, notes = predict(FRESH.assign(**{name: change(FRESH[name])}))
    assert notes.str.contains(repr(name)).mean() >= share
    [warning] = [text for text in result["warnings"] if "unlike the training rows" in text]
    assert [x for x in FRESH if repr(x) in warning.partition("unlike")[2]] == [name]


def test_a_column_that_was_mostly_blank_and_is_now_empty_is_named_without_noting_rows(predict):
    result, _ = predict(FRESH.assign(voucher=None))
    assert result["unfamiliar"] < 5 and any("'voucher' (blank)" in x for x in result["warnings"])


def test_ordinary_cells_that_do_not_go_together_are_noted(predict):
    result, notes = predict(FRESH.assign(width=40 - FRESH["width"]))
    apart = (FRESH["length"] - 40).abs() > 5
    assert notes[apart].str.contains(r"'(?:width|length)' \(does not go with").mean() > 0.9
    assert any("does not go with" in text for text in result["warnings"])


def test_time_may_go_on_and_a_file_may_cover_one_month_or_shop(predict):
    later = FRESH.assign(day=FRESH["day"] + pd.DateOffset(years=3), year=2024, month=12)
    result, _ = predict(later.assign(shop="east", customer="c1"))
    assert result["unfamiliar"] < 5 and not result["warnings"]


def test_one_row_is_judged_by_itself(predict, headstart):
    row = TRAINING[:1]
    result, _ = predict(row)
    assert result["unfamiliar"] == 0 and "late_note" not in read_table("answers.csv")
    result, notes = predict(row.assign(length=row["length"] / 100))
    assert notes.tolist() == ["Unlike the training rows in 'length' (near zero)."]
    assert "1 of 1 row is unlike" in result["warnings"][0]
    assert "unlike the training rows: 1" in headstart("predict", "model", "new.csv").out


def test_one_slip_among_many_rows_is_noted_without_a_warning(predict):
    result, notes = predict(TRAINING.assign(width=TRAINING["width"].mask(TRAINING.index == 7, 999)))
    assert "'width' (high)" in notes[7] and not result["warnings"]


def test_a_slip_in_the_training_rows_does_not_hide_a_shift(predict):
    X = pd.DataFrame({"length": orders(2000, 3)["length"].mask(np.arange(2000) == 5, 1e6)})
    HeadstartRegressor("least_squares", epochs=0).fit(X, X["length"]).save("regressor")
    assert predict(pd.DataFrame({"length": [4000.0]}), "regressor")[0]["unfamiliar"] == 1


@pytest.mark.parametrize("first", [0, 140, 299])
def test_blocks_and_parts_give_what_the_whole_file_does(predict, model, monkeypatch, first):
    """The preview sees a drift that the file lacks, misses one, or misses the only odd row."""
    table = TRAINING[:300].copy()
    if first == 299:
        table.loc[first, "amount"] *= 1000
    else:
        table.loc[first : 2 * first + 19, "discount"] /= 100
    whole, notes = predict(table)
    assert notes[first:].str.contains("discount|amount").all() == (first > 0)
    monkeypatch.setattr("headstart.files.limits.block_rows", lambda columns: 110)
    monkeypatch.setattr("headstart.workflows.predict.PREVIEW_ROWS", 20)
    Path("parts").mkdir()
    for number, part in table.groupby(table.index // 160):
        part.to_parquet(f"parts/{number}.parquet")
    for source, out in (("new.csv", "blocks.csv"), ("parts", "answers")):
        result, found = predict(source, out=out)
        assert result | {"out": None} == whole | {"out": None}
        assert found.equals(notes) and list(read_table(out)) == list(read_table("answers.csv"))
    with warnings.catch_warnings(action="ignore"):
        frame = predict_file(model, "new.csv")
    pd.testing.assert_frame_equal(frame, read_table("answers.csv").filter(like="late_"))


def test_text_that_is_blank_or_in_other_words_is_noted(predict):
    table = ticket_table(150)
    model = HeadstartClassifier("logistic", epochs=0, text_encoder="ngrams")
    model.fit(table[["message"]], table["topic"]).save("text")
    fresh = ticket_table(40, seed=1)
    assert predict(fresh, "text")[0]["unfamiliar"] == 0
    others = [
        "Die Rechnung für März ist zu hoch",
        "我的密码不能用了请帮我重新设置",
        "Bake the plums slowly",
    ]
    fresh.loc[:3, "message"] = [*others, None]
    _, notes = predict(fresh, "text")
    assert notes[:3].str.contains("'message' (unknown words)", regex=False).all()
    assert "'message' (blank)" in notes[3]
    assert predict(fresh.assign(message=None), "text")[0]["unfamiliar"] == 40


def test_the_notes_of_label_stay_and_those_of_an_earlier_predict_do_not(predict, label, scattered):
    _, out = label(scattered, "--save-model", "fruit")
    before = out["kind_note"].fillna("")
    assert before.str.contains(COUNTED).any() and before.str.contains(DRAWN).any()
    result, notes = predict(out.assign(weight=out["weight"] * 100), "fruit")
    assert result["unfamiliar"] == len(out)
    assert all(note.startswith(old) for note, old in zip(notes, before, strict=True))
    mended = read_table("answers.csv").assign(weight=out["weight"])
    assert predict(mended, "fruit")[1].tolist() == before.tolist()


def test_a_file_of_an_earlier_release_is_checked_by_its_quantiles(predict):
    old, table = FIXTURES / "format-1-auto.headstart", pd.read_csv(FIXTURES / "format-1-rows.csv")
    result, _ = predict(table, old)
    assert result["unfamiliar"] == 0 and any("earlier version" in x for x in result["notices"])
    _, notes = predict(table.assign(count=table["count"] * 100), old)
    assert notes[table["count"] > 0].str.contains("'count'").all()
    assert predict(table, FIXTURES / "format-1-forest.headstart")[0]["unfamiliar"] is None


def test_the_profile_holds_no_rows(model, tmp_path):
    model.save(tmp_path / "model")
    with safe_open(tmp_path / "model", "np") as file:
        sizes = [max(file.get_tensor(key).shape, default=0) for key in file.keys()]  # noqa: SIM118
    assert max(sizes) < len(TRAINING) / 5
    shifted = FRESH.assign(amount=FRESH["amount"] * 10)
    masks = [
        each._profile.inspect(each._encoder, shifted, each._encode(shifted))
        for each in (model, load(tmp_path / "model"))
    ]
    np.testing.assert_array_equal(*masks)
