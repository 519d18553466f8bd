from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("no_pretraining")


def test_a_labeled_table_is_cleaned_in_rounds(label, whole):
    truth, wrong = whole["kind"].copy(), [4, 15, 40, 77, 101, 150]
    whole.loc[wrong, "kind"] = truth[wrong].map({"apple": "pear", "pear": "apple"})
    summary, table = label(whole)
    assert "kind_doubt" not in table and "--clean" in summary["next_step"]
    summary, table = label(whole, "--clean")
    assert summary["action"] == "check" and summary["wrong"][1] <= 6 <= summary["wrong"][2]
    assert set(table["kind_doubt"].nlargest(6).index) == set(wrong)
    assert (table["kind_suggested"][wrong] == truth[wrong]).all() and table["kind"].notna().all()
    kept, *mended = table["kind_label_next"].dropna().sort_values().index[:3]
    table.loc[mended, "kind"], table.loc[kept, "kind_label_next"] = truth[mended], None
    summary, table = label(table, "--clean")
    assert table["kind_doubt"].isna().tolist() == [x in (kept, *mended) for x in table.index]
    assert table["kind"][kept] != truth[kept] and summary["columns"] == ["length", "weight", "farm"]
    corrected = table["kind_note"].str.extract(r"Corrected from (\w+)")[0].dropna()
    assert corrected.to_dict() == whole["kind"][mended].to_dict()
    assert "3 doubted or disputed labels were checked" in summary["methods"]
    assert label(table)[1]["kind_doubt"].isna().all()


def test_a_row_comes_back_blank_and_keeps_its_label_if_it_is_left_so(label, blurred):
    truth, table = blurred.pop("kind"), blurred
    options, given = ("--accuracy", "0.95"), pd.Series(False, truth.index)
    while True:
        summary, table = label(table, *options)
        asked = table["kind_label_next"].notna()
        if (again := asked & given).any():
            break
        table["kind"], given = table["kind"].astype(object).mask(asked, truth), given | asked
    assert table.loc[again, ["kind", "kind_predicted", "kind_confidence"]].isna().all(axis=None)
    assert set(table["kind_note"][again]) == {"Drawn at random for the estimate."}
    assert label(table, *options)[0]["labeled"] == summary["labeled"] == given.sum()
    assert label(table, *options, "--no-second-look")[1]["kind"][again].notna().all()
    table.loc[again, "kind"] = truth[again].map({"apple": "pear", "pear": "apple"})
    after = label(table, *options)[1]
    assert after["kind_label_next"][again].notna().all() and after["kind"][again].isna().all()


@pytest.fixture
def rated(whole):
    """Cy is wrong on every fourth row, and Ben on two. Nobody has answered the last 40."""
    truth = whole.pop("kind")
    other = truth.map({"apple": "pear", "pear": "apple"})
    answers = {"Ana": truth, "Ben": truth.mask(truth.index.isin([1, 2]), other).str.upper()}
    answers["Cy"] = truth.mask(truth.index % 4 == 0, other)
    return whole.join(pd.DataFrame(answers)[:120]), truth


def test_a_column_for_each_person_gives_their_agreement_and_a_joined_label(label, rated):
    table, truth = rated
    summary, table = label(table, "--raters", "ana,Ben,Cy", "--report", "report.html")
    found = summary["agreement"]
    assert (found["rows"], found["disputed"]) == (120, 32) and 0.6 < found["alpha"] < 0.7
    assert min(found["people"], key=lambda x: x["agreement"])["person"] == "Cy"
    assert (table["kind"][:120].str.lower() == truth[:120]).all() and summary["labeled"] == 120
    assert "Krippendorff" in summary["methods"] and "The people" in Path("report.html").read_text()
    table.loc[0, "Cy"], table.loc[1, "Ben"], table.loc[2, "kind"] = "apple", None, "pear"
    summary, table = label(table)
    assert summary["agreement"]["disputed"] == 29 and table["kind"][2].lower() == "pear"
    assert summary["columns"] == ["length", "weight", "farm"]


def test_an_old_copy_takes_no_answers_back(headstart, rated):
    table, truth = rated
    table.to_csv("in.csv", index=False)
    options = "--target", "kind", "--raters", "Ana,Ben,Cy", "--start", "logistic"
    headstart("label", "in.csv", *options)
    pd.read_csv("in_labeled.csv").assign(Ana=truth).to_csv("in_labeled.csv", index=False)
    for name in "in_labeled.csv", "in.csv", "in_labeled.csv":
        assert headstart("label", name, *options, "--json").json["labeled"] == 160
    table.assign(Ana=None, Ben=None, Cy=None).to_csv("in.csv", index=False)
    assert headstart("label", "in.csv", *options, "--json").json["labeled"] == 160


def test_unanswered_rows_are_not_taken_for_notes(label, rated):
    table = pd.DataFrame({"text": [f"a {x} from farm {i}" for i, x in enumerate(rated[1])]})
    table.loc[150, "text"] = "* an apple or what?"
    summary, _ = label(
        table.join(rated[0][["Ana", "Ben", "Cy"]]), "--raters", "Ana,Ben,Cy", "--use=text"
    )
    assert summary["rows"] == 160


def test_the_target_cannot_be_a_rater(headstart, rated):
    rated[0].to_csv("in.csv", index=False)
    run = headstart("label", "in.csv", "--target", "Ana", "--raters", "Ana,Ben")
    assert "column for the joined label" in run.error


def test_a_line_for_each_answer_gets_a_warning(label, rated):
    lines = rated[0][:120].melt(["length", "weight", "farm"], var_name="rater", value_name="kind")
    summary, _ = label(lines.sample(frac=1, random_state=np.random.RandomState(0)))
    assert summary["left_out"] == {"rater": "who gave each answer"}
    assert any("a line for each answer" in x for x in summary["warnings"])
