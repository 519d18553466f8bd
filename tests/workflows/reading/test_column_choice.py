import numpy as np
import pandas as pd
import pytest

from headstart.labeling.screening import reason_to_leave_out
from headstart.workflows.options import Columns, File
from headstart.workflows.reading.table import open_file, prepare_table

RNG = np.random.default_rng(0)
ROWS = np.arange(300)
LABELED = ROWS % 10 == 0


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("a", ROWS + 1, "a row number"),
        ("a", ROWS % 100, "a row number"),
        ("a", RNG.permutation(300) + 5000, "an ID"),
        ("PatientID", RNG.integers(10**9, size=300), "an ID"),
        ("order no.", RNG.integers(10**9, size=300), "an ID"),
        ("a", [f"C-{row}" for row in ROWS], "an ID or a name"),
        ("a", [f"called back on day {row}" for row in ROWS], None),
        ("a", [f"photos/{row}.JPG" for row in ROWS], "paths of pictures"),
        ("Comments", ["nest was never seen full", None, None] * 100, None),
        ("a", ["same"] * 300, "constant"),
        ("a", [np.nan] * 300, "empty"),
        ("a", np.where(LABELED, "checked", None), "filled on labeled rows only"),
        ("a", np.where(LABELED | (ROWS == 1), ROWS, np.nan), "filled on labeled rows only"),
        ("a", ROWS % 20 == 0, "varies on labeled rows only, as if computed from the target"),
        ("area", RNG.choice(100_000, 300, replace=False), None),
        ("area", np.sort(RNG.choice(100_000, 300, replace=False)), None),
        ("width", RNG.normal(size=300), None),
        ("lipid", RNG.integers(100, 400, size=300), None),
        ("day", ROWS % 31 + 1, None),
        ("year", ROWS % 100 + 1920, None),
        ("store_id", ROWS % 7, None),
        ("flag", ["x", None, None] * 100, None),
        ("rare", ROWS == 0, None),
        ("job", ["worker in a small firm", "head of a large firm"] * 150, None),
        ("when", pd.date_range("2020", periods=300), None),
    ],
)
def test_which_columns_are_left_out(name, values, reason):
    assert reason_to_leave_out(pd.Series(values, name=name), LABELED) == reason


def test_options_overrule_the_guesses(tmp_path, fruit):
    path = tmp_path / "in.csv"
    fruit.assign(id=fruit.index, zip=[10115, 80331] * 80).to_csv(path, index=False)
    choice = Columns("Kind", ignore=["farm, weight"], use=["id"], categorical=["zip"])
    table = prepare_table(open_file(File(path)), choice, 0)
    assert list(table.X) == ["length", "id", "zip"]
    assert set(table.X["zip"]) == {"10115", "80331"}


@pytest.mark.parametrize(
    ("name", "target", "left_out"),
    [
        ("breast-cancer-wisconsin.data", "11", {"1"}),
        ("raisin_semicolon_decimal_comma.csv", "Class", set()),
        ("algerian_fires_title_row.xlsx", "Classes", {"year"}),
        ("chocolat_cp1252.csv", "Produit", set()),
        ("soybean.arff", "class", set()),
        (
            "penguins_raw.csv",
            "Species",
            {"Sample Number", "Region", "Stage", "Individual ID"},
        ),
    ],
)
def test_real_files(data, name, target, left_out):
    table = prepare_table(open_file(File(data / "wild" / name)), Columns(target), 0)
    assert set(table.left_out) == left_out


def test_an_infinite_cell_is_named_as_in_her_sheet(headstart, fruit):
    fruit.loc[40, "weight"] = np.inf
    fruit.to_parquet("in.parquet")
    assert "row 41, column 'weight'" in headstart("label", "in.parquet", "--target", "kind").error


def test_her_own_column_is_never_written_over(headstart, fruit):
    fruit.assign(kind_note="ask Ann").to_csv("in.csv", index=False)
    assert "'kind_note'" in headstart("label", "in.csv", "--target", "kind").error


def test_a_few_stray_remarks_are_left_out(label, fruit):
    summary, _ = label(fruit.assign(mine=pd.Series({40: "ask Bo", 90: "odd"})))
    assert summary["left_out"] == {"mine": "nearly empty"}


def test_names_are_found_in_full_width_letters(label, fruit):
    typed = "kind \uff08ripe\uff09"
    summary, _ = label(fruit.rename(columns={"kind": typed}), target="KIND (ripe)")
    assert (summary["target"], summary["labeled"]) == (typed, 30)


def test_too_many_columns_are_refused_before_they_are_surveyed(headstart, monkeypatch):
    monkeypatch.delattr("headstart.files.inference.survey.Evidence.add")
    table = pd.DataFrame(RNG.integers(10**6, size=(3, 10_001))).add_prefix("x")
    table.assign(kind=["a", "b", None]).to_csv("in.csv", index=False)
    error = headstart("label", "in.csv", "--target", "kind").error
    assert "10,001 columns to predict from; the limit is 10,000" in error
