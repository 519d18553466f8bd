import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.workflows.options import Columns, File
from headstart.workflows.reading.table import open_file, prepare_table


@pytest.fixture
def labels_of(tmp_path):
    def read(cells, task=None):
        path = tmp_path / "labels.csv"
        path.write_text("x,kind\n" + "".join(f"{i}.5,{cell}\n" for i, cell in enumerate(cells)))
        return prepare_table(open_file(File(path)), Columns("kind", task=task), 0).labels

    return read


def test_case_and_padding_make_one_class(labels_of):
    labels = labels_of(["fire", "fire", " Fire ", "not  fire", "not fire", "not fire", "None", "?"])
    assert labels.values.tolist() == ["fire"] * 3 + ["not fire"] * 3 + ["None"]
    assert "'fire', 'Fire' are read as one class" in labels.notices[0].text


@pytest.mark.parametrize("rare", ["fier", "fire?", "fir", "firre", "fure"])
def test_a_likely_typo_is_named_with_its_cell(labels_of, rare):
    (notice,) = labels_of(["fire"] * 4 + [rare]).notices
    assert notice.warn
    assert f"{rare!r} (row 6, column 'kind') may be a typo for 'fire'" in notice.text


@pytest.mark.parametrize(
    "pair",
    [("class1", "class2"), ("type A", "type B"), ("A", "B"), ("male", "female"), ("1", "10")],
)
def test_classes_that_differ_on_purpose_are_no_typos(labels_of, pair):
    assert not labels_of([pair[0]] * 9 + [pair[1]]).notices


@pytest.mark.parametrize(
    ("cells", "task", "numeric"),
    [
        (range(20), None, False),
        (range(21), None, True),
        ([1, 2.5], None, True),
        ([1.0, 2.0], None, False),
        ([1, 2.5], "classification", False),
        ([1, 2], "regression", True),
    ],
)
def test_numbers_are_classes_or_amounts(labels_of, cells, task, numeric):
    assert labels_of(cells, task).numeric == numeric


def test_too_many_classes_are_refused_with_the_limit(labels_of):
    with pytest.raises(ValueError, match=r"'kind' has 1,001 .* limit is 1,000"):
        labels_of([f"c{number}" for number in range(1001)])


@pytest.mark.parametrize("names", [("01", "02"), ("0", "1"), ("TRUE", "FALSE")])
def test_labels_are_written_back_as_typed(label, fruit, whole, names):
    spelled = dict(zip(("apple", "pear"), names, strict=True))
    label(fruit.assign(kind=fruit["kind"].map(spelled)))
    written = pd.read_csv("out.csv", dtype=str)["kind_predicted"]
    assert written.tolist() == whole["kind"].map(spelled).tolist()


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "float64"])
def test_stored_labels_keep_their_type(label, fruit, whole, dtype):
    fruit["kind"] = fruit["kind"].map({"apple": 0, "pear": 1}).astype(dtype)
    fruit.to_parquet("in.parquet")
    _, out = label("in.parquet", out="out.parquet")
    assert out["kind_predicted"].dtype.kind == out["kind"].dtype.kind
    assert (out["kind_predicted"] == (whole["kind"] == "pear")).all()


def test_a_slip_is_noted_and_her_label_stands(label, fruit):
    fruit.loc[4, "kind"] = "pear"
    summary, out = label(fruit)
    assert summary["doubted"] == [6]
    assert "point to apple" in out.loc[4, "kind_note"]
    assert out.loc[4, ["kind_predicted", "kind_confidence"]].tolist() == ["pear", 1]


def test_without_a_target_column_she_gets_one_and_varied_rows(label, whole):
    summary, out = label(whole.drop(columns="kind"), "--suggest", 4)
    assert out["kind"].isna().all()
    assert out["kind_predicted"].isna().all()
    assert set(whole["kind"][out["kind_label_next"].notna()]) == {"apple", "pear"}
    assert summary["estimate"] is None


def test_first_labels_all_count_whichever_rows_were_chosen(label, whole, no_pretraining):
    _, out = label(whole.assign(kind=None))
    assert sorted(out["kind_label_next"].dropna()) == list(range(1, 21))
    summary, _ = label(out.assign(kind=whole["kind"][::5]))
    assert summary["estimate"]["n_labels"] == 32


def test_with_one_class_she_learns_that_blank_is_not_no(label, fruit, no_pretraining):
    summary, out = label(fruit.replace({"apple": None}), "--save-model", "model")
    assert 'blank does not mean "no"' in " ".join(summary["verdict"])
    assert summary["model"] is None
    assert "no model to save" in summary["warnings"][-1]
    assert out["kind_predicted"].equals(out["kind"].rename("kind_predicted"))
    assert out["kind"][out["kind_label_next"].notna()].isna().sum() == 20


@pytest.mark.parametrize("goal", [(), ("--accuracy", "0.95")])
def test_a_fully_labeled_column_gets_no_verdict_on_its_labels(headstart, label, whole, goal):
    summary, out = label(whole, *goal)
    assert (summary["unlabeled"], summary["label_next"]) == (0, [])
    assert (summary["promise"], summary["bound"]) == (None, None)
    assert (out["kind_predicted"] == whole["kind"]).all()
    printed = headstart("label", "in.csv", "--target", "kind", "--start", "logistic", *goal).out
    assert "nothing is left to predict, and nothing was checked" in printed
    assert "Expected accuracy" not in printed and "You may stop" not in printed


def test_a_model_that_is_saved_from_a_fully_labeled_table_gets_an_estimate(label, blurred):
    summary, _ = label(blurred, "--save-model", "kind.headstart")
    low, high = summary["estimate"]["interval"]
    assert f"the saved model should be {low:.0%} to {high:.0%} right" in summary["verdict"][1]


def test_the_21st_integer_code_is_one_more_class(label):
    rng = np.random.default_rng(0)
    codes = pd.Series(100 + 10 * (np.arange(420) % 21))
    table = pd.DataFrame({"x": codes + rng.normal(size=420), "z": rng.normal(size=420)})
    given = codes.sample(200, random_state=0)
    summary, out = label(table.assign(kind=given[given < 300]))
    assert (summary["task"], len(summary["classes"])) == ("classification", 20)
    summary, out = label(out.assign(kind=given))
    assert (summary["task"], len(summary["classes"])) == ("classification", 21)
    assert {line["label"] for line in summary["classes"]} == set(codes.astype(str))
    assert out["kind_predicted"].isin(codes).all()
    assert any("still classes" in text for text in summary["notices"])


def test_a_missed_rare_class_points_to_class_weight(label):
    rng = np.random.default_rng(0)
    sick = np.arange(400) % 10 == 0
    table = pd.DataFrame({"x": rng.normal(size=400) + sick, "z": rng.normal(size=400)})
    table["kind"] = pd.Series(np.where(sick, "sick", "well"))[::3]
    plain, _ = label(table)
    weighted, _ = label(table, "--class-weight", "balanced")
    assert plain["estimate"]["baseline"] == pytest.approx(0.9, abs=0.02)
    assert any("'sick'" in text and "--class-weight" in text for text in plain["warnings"])
    assert weighted["classes"][1]["predicted"] > plain["classes"][1]["predicted"] + 20
    assert weighted["classes"][1]["recall"] > plain["classes"][1]["recall"]


def test_a_numeric_target_gets_an_interval(headstart, label, whole):
    truth = whole["length"]
    options = {"target": "length", "start": "least_squares"}
    summary, out = label(whole.assign(length=truth[::3]), "--save-model", "model", **options)
    assert "--task classification" in summary["notices"][0]
    assert list(out)[4:7] == ["length_predicted", "length_low", "length_high"]
    assert (out["length_predicted"][::3] == truth[::3]).all()
    unlabeled = out["length"].isna()
    assert 0.75 < truth.between(out["length_low"], out["length_high"])[unlabeled].mean() < 1
    assert (out["length_high"] - out["length_low"]).max() < truth.std() * 2
    headstart("predict", "model", "in.csv", "--out", "again.csv")
    again = read_table("again.csv")
    pd.testing.assert_frame_equal(again[unlabeled], out[list(again)][unlabeled], atol=0.01)


@pytest.mark.parametrize("name", ["in.xlsx", "in.csv"])
def test_one_and_zero_among_true_and_false_are_those_classes(label, fruit, whole, name):
    table = fruit.assign(kind=pd.Series([False, True, 0, 1, False, True] * 5, dtype=object))
    (table.to_excel if name.endswith("xlsx") else table.to_csv)(name, index=False)
    summary, out = label(name, out=name.replace("in", "out"))
    assert [line["labeled"] for line in summary["classes"]] == [15, 15]
    assert (out["kind_predicted"] == (whole["kind"] == "pear")).all()


def test_one_and_zero_are_true_and_false_beside_another_class_too(label, fruit):
    summary, _ = label(fruit.assign(kind=pd.Series(["FALSE", "TRUE", "0", "1", "maybe"] * 6)))
    assert [line["labeled"] for line in summary["classes"]] == [12, 12, 6]
