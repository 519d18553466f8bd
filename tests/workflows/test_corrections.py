"""What is typed over the predictions becomes a label, and nothing else does."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import load, read_table

FIXTURES = Path(__file__).parent.parent / "fixtures"
OTHER = {"apple": "pear", "pear": "apple"}
NUMBERS = {"target": "length", "start": "least_squares"}


@pytest.fixture
def taken(label):
    """Labels a table again, and gives the labels that its own cells lacked, by its index."""

    def taken(table, target="kind", **options):
        before = table if isinstance(table, pd.DataFrame) else read_table(table)
        summary, out = label(table, target=target, out="again.csv", **options)
        found = out[target].set_axis(before.index).astype(object)
        assert summary["labeled"] == found.count() >= before[target].count()
        new = found[found.notna() & (found != before[target].astype(object).fillna(""))]
        assert ("What you typed" in str(summary["notices"])) == bool(len(new))
        return new.to_dict()

    return taken


def as_saved(table, style):
    """The file as a spreadsheet program writes it again."""
    if style == "xlsx":
        table.to_excel(path := "saved.xlsx", index=False)
    else:
        marks = {"sep": ";", "decimal": ","} if style == "commas" else {}
        table.to_csv(path := "saved.csv", index=False, float_format="%.10g", **marks)
    return path


@pytest.mark.parametrize("style", ["xlsx", "points", "commas"])
def test_corrections_become_labels_beside_new_labels_in_a_sorted_file(
    label, taken, fruit, whole, style
):
    _, out = label(fruit)
    out.loc[100:109, "kind"] = whole["kind"]
    out.loc[[3, 50, 51, 100], "kind_predicted"] = whole["kind"].map(OTHER)
    out = out.sort_values("weight")
    found = taken(as_saved(out, style))
    # Row 100 has a new label too, which goes first.
    assert {out.index[row]: x for row, x in found.items()} == {3: "apple", 50: "pear", 51: "apple"}


def test_a_correction_stays_a_label_and_is_not_taken_twice(label, taken, fruit):
    _, out = label(fruit)
    out.loc[50, "kind_predicted"] = "quince"
    assert taken(out) == {50: "quince"}
    later = read_table("again.csv")
    assert later.loc[50, ["kind_predicted", "kind_confidence"]].tolist() == ["quince", 1]
    later.loc[50, "kind"] = "pear"
    label(later)
    assert label(out)[1].loc[50, "kind"] == "pear"


def test_a_correction_whose_confidence_was_set_to_one_is_taken(label, taken, fruit):
    _, out = label(fruit)
    out.loc[50, ["kind_predicted", "kind_confidence"]] = ["pear", 1]
    assert taken(out) == {50: "pear"}


def test_first_labels_typed_into_the_wrong_column_are_taken(label, taken, whole, no_pretraining):
    _, out = label(whole.assign(kind=None), "--suggest", 60)
    typed = whole["kind"][out["kind_label_next"].notna()]
    assert taken(out.assign(kind_predicted=typed)) == typed.to_dict()


def test_changing_or_taking_back_a_label_is_no_correction(label, taken, fruit):
    _, out = label(fruit)
    out.loc[[2, 5, 60], "kind"] = ["pear", None, "pear"]
    assert taken(out) == {}
    assert taken(out.assign(kind=out["kind"].replace("pear", "quince"))) == {}


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        (("01", "02"), (1, 2)),
        (("true", "false"), ("TRUE", "FALSE")),
        (("1-2", "3-4"), ("2-Jan", "4-Mar")),
        (("apple", "pear"), ("apple", "quince")),
    ],
)
def test_classes_that_a_spreadsheet_respells_are_no_corrections(label, fruit, written, saved):
    label(fruit.replace(["apple", "pear"], written))
    out = pd.read_csv("out.csv", dtype=object).replace(list(written), list(saved))
    out.loc[50, "kind_predicted"] = saved[1]
    summary, _ = label(out)
    assert [(line["label"], line["labeled"]) for line in summary["classes"]] == [
        (str(saved[1]), 16),
        (str(saved[0]), 15),
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(("target", "start"), [("kind", "logistic"), ("length", "least_squares")])
def test_libreoffice_keeps_what_tells_a_correction(label, taken, whole, tmp_path, target, start):
    table = whole.assign(**{target: whole[target][::5]})
    _, out = label(table, target=target, start=start)
    out.loc[52, f"{target}_predicted"] = whole.loc[1, target]
    out.to_csv(path := "edited.csv", index=False)
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"]
    for suffix in ("xlsx", "csv"):
        subprocess.run([*office, "--convert-to", suffix, path], check=True)
        path = f"edited.{suffix}"
    assert taken(path, target=target, start=start) == {52: whole.loc[1, target]}


@pytest.mark.parametrize(
    "columns", [["kind_predicted"], ["kind_predicted", "kind_confidence", "kind_label_next"]]
)
def test_results_that_were_sorted_apart_give_no_label(label, fruit, columns):
    _, out = label(fruit)
    out[columns] = out[columns].sample(frac=1, random_state=0).set_axis(out.index)
    out.to_csv("out.csv", index=False)
    summary, _ = label("out.csv", out="again.csv")
    assert summary["labeled"] == 30 and "none of it was taken" in summary["warnings"][0]


def test_a_few_results_that_have_slipped_onto_unlabeled_rows_give_no_label(label, taken, fruit):
    _, out = label(fruit)
    results = ["kind_predicted", "kind_confidence"]
    out.loc[26:33, results] = out.loc[26:33, results][::-1].to_numpy()
    assert taken(out) == {}


@pytest.mark.parametrize("options", [{}, NUMBERS], ids=["classes", "numbers"])
def test_what_predict_writes_into_a_copy_gives_no_label(headstart, label, taken, whole, options):
    target = options.get("target", "kind")
    other = whole.assign(**{target: whole[target].shift(1)[1::7]})
    other.to_csv("other.csv", index=False)
    label("other.csv", "--save-model", "model", out="other_out.csv", **options)
    label(whole.assign(**{target: whole[target][::5]}), **options)
    assert headstart("predict", "model", "out.csv", "--out", "predicted.csv").status == 0
    assert taken("predicted.csv", **options) == {}


def test_another_program_s_predictions_give_no_label(taken, fruit, whole):
    confidence = np.random.default_rng(0).uniform(0.5, 1, len(fruit)).round(9)
    assert taken(fruit.assign(kind_predicted=whole["kind"], kind_confidence=confidence)) == {}


@pytest.mark.parametrize("shown", ["{:.2f}", "{:.6f}", "{:.0%}", ""])
def test_rounded_or_cleared_confidences_still_show_a_correction(label, taken, fruit, shown):
    _, out = label(fruit)
    out.loc[[50, 51], "kind_predicted"] = ["pear", "quince"]
    out["kind_confidence"] = out["kind_confidence"].map(shown.format)
    assert taken(out) == {50: "pear", 51: "quince"}


@pytest.mark.parametrize("style", ["xlsx", "points", "commas"])
@pytest.mark.parametrize("every", [5, 40], ids=["with an interval", "without"])
def test_corrections_of_numbers_become_labels(label, taken, whole, every, style):
    _, out = label(whole.assign(length=whole["length"][::every]), **NUMBERS)
    assert out["length_low"].notna().all() == (every == 5)
    out.loc[101:104, "length"] = whole["length"]
    assert taken(as_saved(out, style), **NUMBERS) == {}
    typed = {0: 12, 51: 7.25, 52: out.loc[52, "length_predicted"] // 1}
    out.loc[list(typed), "length_predicted"] = list(typed.values())
    assert taken(as_saved(out, style), **NUMBERS) == typed


@pytest.mark.parametrize("shown", ["{:.0f}", "{:,.1f}", "${:,.2f}"])
def test_a_number_format_is_no_correction(label, taken, whole, shown):
    _, out = label(whole.assign(length=(111 * whole["length"][::5]).round(2)), **NUMBERS)
    out.loc[51, "length_predicted"] += 20
    added = ["length_predicted", "length_low", "length_high"]
    out[added] = out[added].map(shown.format)
    assert list(taken(out, **NUMBERS)) == [51]


@pytest.mark.parametrize(
    ("name", "noticed"), [("0.1", {}), ("check-digits", {10: "pear", 11: "quince"})]
)
def test_files_of_earlier_releases_are_read_as_they_were_written(taken, name, noticed):
    """These files are never written again. Only the second has check digits."""
    path = shutil.copy(FIXTURES / f"labeled-{name}.csv", "unedited.csv")
    table = read_table(path)
    table.loc[[10, 11], "kind_predicted"] = ["pear", "quince"]
    table.loc[12, "kind"] = "apple"
    assert taken(table) == noticed
    for made in [*Path().glob("*.db"), Path("again.csv")]:
        made.unlink()
    assert taken(path) == {}


def test_the_confidence_is_the_probability_to_three_places(label, fruit):
    _, out = label(fruit, "--save-model", "model")
    probability = load("model").predict_proba(fruit.drop(columns="kind")).max(axis=1)
    assert (out["kind_confidence"][:30] == 1).all()
    assert out["kind_confidence"].equals(out["kind_confidence"].round(3))
    np.testing.assert_allclose(out["kind_confidence"][30:], probability[30:], atol=1.01e-3)
