"""What she types over the predictions is noticed, and nothing else is."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart import load, read_table
from headstart.workflows.writing import check_digits

FIXTURES = Path(__file__).parent.parent / "fixtures"
OTHER = {"apple": "pear", "pear": "apple"}


@pytest.fixture
def typed(label):
    """Labels a table again, and gives what its notes say was typed, by the table's index."""

    def typed(table, target="kind", **options):
        summary, out = label(table, target=target, out="again.csv", **options)
        found = out[f"{target}_note"].astype(str).str.extract("You typed (.*?) over")[0]
        if isinstance(table, pd.DataFrame):
            found.index = table.index
        counts = re.findall(rf"into '{target}' to keep.* (\d+)", "\n".join(summary["warnings"]))
        assert list(map(int, counts)) == [found.count()] * bool(found.count())
        return found.dropna().to_dict()

    return typed


def as_saved(table, style):
    """The file as a spreadsheet program writes it again."""
    if style == "xlsx":
        table.to_excel(path := "saved.xlsx", index=False)
    else:
        marks = {"sep": ";", "decimal": ","} if style == "commas" else {}
        table.to_csv(path := "saved.csv", index=False, float_format="%.10g", **marks)
    return path


@pytest.mark.parametrize("style", ["xlsx", "points", "commas"])
def test_corrections_are_noticed_beside_new_labels_in_a_sorted_file(
    label, typed, fruit, whole, style
):
    _, out = label(fruit)
    out.loc[100:109, "kind"] = whole["kind"]
    out.loc[[3, 50, 51, 100, 101], "kind_predicted"] = whole["kind"].map(OTHER)
    out.loc[101, "kind"] = "apple"  # typed into both columns, so not lost
    out = out.sort_values("weight")
    found = typed(as_saved(out, style))
    expected = {3: "apple", 50: "pear", 51: "apple", 100: "pear"}
    assert {out.index[row]: text for row, text in found.items()} == expected


def test_changing_or_taking_back_her_own_labels_is_no_correction(label, typed, fruit):
    _, out = label(fruit)
    out.loc[[2, 5, 60], "kind"] = ["pear", None, "pear"]
    assert typed(out) == {}
    assert typed(out.assign(kind=out["kind"].replace("pear", "quince"))) == {}


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        (("01", "02"), (1, 2)),
        (("true", "false"), ("TRUE", "FALSE")),
        (("1-2", "3-4"), ("2-Jan", "4-Mar")),
        (("apple", "pear"), ("apple", "quince")),
    ],
)
def test_classes_that_a_spreadsheet_respells_are_no_corrections(
    label, typed, fruit, written, saved
):
    label(fruit.replace(["apple", "pear"], written))
    out = pd.read_csv("out.csv", dtype=object).replace(list(written), list(saved))
    out.loc[50, "kind_predicted"] = saved[1]
    assert typed(out) == {50: str(saved[1])}


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(("target", "start"), [("kind", "logistic"), ("length", "least_squares")])
def test_libreoffice_keeps_what_tells_a_correction(label, typed, whole, tmp_path, target, start):
    table = whole.assign(**{target: whole[target][:30]})
    _, out = label(table, target=target, start=start)
    out.loc[50, f"{target}_predicted"] = table.loc[1, target]
    out.to_csv(path := "edited.csv", index=False)
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"]
    for suffix in ("xlsx", "csv"):
        subprocess.run([*office, "--convert-to", suffix, "--outdir", "saved", path], check=True)
        path = f"saved/edited.{suffix}"
        assert list(typed(path, target=target, start=start)) == [50]


def test_many_edits_may_be_a_column_that_has_slipped(label, fruit):
    _, out = label(fruit)
    for rows, said in ((slice(60, 62), False), (slice(None), True)):
        edited = out.copy()
        edited.loc[rows, "kind_predicted"] = out["kind_predicted"].map(OTHER)
        [warning] = [text for text in label(edited)[0]["warnings"] if "was edited" in text]
        assert ("sorted or shifted without the rest" in warning) == said


def test_a_file_that_cannot_show_corrections_is_said_to_be_one(label, fruit, whole):
    def said(table):
        return any("cannot show" in text for text in label(table, out="again.csv")[0]["notices"])

    (_, out), (_, full) = label(fruit), label(whole)
    assert [said(fruit), said(out), said(full)] == [False] * 3
    full.loc[0, "kind_predicted"] = "pear"
    lossy = [out.round(2), out.drop(columns="kind_confidence"), full, FIXTURES / "labeled-0.1.csv"]
    assert list(map(said, lossy)) == [True] * 4


@pytest.mark.parametrize("shown", ["{:.2f}", "{:.6f}", "{:.0%}"])
def test_rounded_confidences_still_show_a_new_class_and_raise_no_alarm(label, typed, fruit, shown):
    _, out = label(fruit)
    out.loc[51, "kind_predicted"] = "quince"
    out["kind_confidence"] = out["kind_confidence"].map(shown.format)
    assert typed(out) == {51: "quince"}


def test_corrections_outside_the_sample_of_a_long_file_are_noticed(
    label, typed, fruit, whole, monkeypatch
):
    monkeypatch.setattr("headstart.workflows.reading.table.SAMPLE_ROWS", 40)
    _, out = label(fruit)
    out.loc[60:89, "kind_predicted"] = whole["kind"].map(OTHER)
    assert list(typed(out)) == list(range(60, 90))


@pytest.mark.parametrize("style", ["xlsx", "points", "commas"])
@pytest.mark.parametrize("labels", [30, 4], ids=["with an interval", "without"])
def test_corrections_of_numbers_are_noticed(label, typed, whole, labels, style):
    options = {"target": "length", "start": "least_squares"}
    _, out = label(whole.assign(length=whole["length"][:labels]), **options)
    assert out["length_low"].notna().all() == (labels == 30)
    out.loc[100:104, "length"] = whole["length"]
    assert typed(as_saved(out, style), **options) == {}
    out.loc[[2, 50, 51], "length_predicted"] = [12, 7.25, out.loc[51, "length_predicted"] // 1]
    assert list(typed(as_saved(out, style), **options)) == [2, 50, 51]


@pytest.mark.parametrize("shown", ["{:.0f}", "{:,.1f}", "${:,.2f}"])
def test_a_number_format_is_no_correction(label, typed, whole, shown):
    options = {"target": "length", "start": "least_squares"}
    _, out = label(whole.assign(length=111.1 * whole["length"][:30]), **options)
    out.loc[50, "length_predicted"] += 20
    added = ["length_predicted", "length_low", "length_high"]
    out[added] = out[added].map(shown.format)
    assert list(typed(out, **options)) == [50]


def test_files_of_earlier_runs_are_read_as_they_were_written(typed):
    """These files are never written again. Only the second has check digits."""
    for name, noticed in [("0.1", {11: "quince"}), ("check-digits", {10: "pear", 11: "quince"})]:
        path = FIXTURES / f"labeled-{name}.csv"
        assert typed(path) == {}
        table = read_table(path)
        table.loc[[10, 11], "kind_predicted"] = ["pear", "quince"]
        table.loc[12, "kind"] = "apple"
        assert typed(table) == noticed


def test_the_confidence_is_the_probability_to_three_places(label, fruit):
    _, out = label(fruit, "--save-model", "model")
    probability = load("model").predict_proba(fruit.drop(columns="kind")).max(axis=1)
    assert (out["kind_confidence"][:30] == 1).all()
    np.testing.assert_allclose(out["kind_confidence"][30:], probability[30:], atol=5.01e-4)


@given(st.floats(0.001, 1), st.text(), st.lists(st.text(), max_size=3))
def test_check_digits_come_back_from_nine_decimals(probability, name, labels):
    classes = pd.Series([name])
    [confidence] = check_digits.with_check_digits(np.array([probability]), classes, labels)
    assert 0 < confidence < 0.999
    assert min(probability - 5.01e-4, 0.998) <= confidence <= probability + 5.01e-4
    read = check_digits.read_check_digits(pd.Series([float(f"{confidence:.9f}")]))
    expected = [*check_digits.class_digits(classes), check_digits.label_digits(labels)]
    assert read.iloc[0].tolist() == expected
