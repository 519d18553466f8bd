from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from tests.texts import citations

pytestmark = pytest.mark.usefixtures("no_pretraining")


@pytest.fixture
def truth():
    """A tenth are pears in the north, and half in the south."""
    rng, south = np.random.default_rng(0), np.arange(600) % 2 == 0
    pear = rng.random(600) < np.where(south, 0.5, 0.1)
    return pd.DataFrame(
        {
            "length": rng.normal(4 * pear).round(4),
            "farm": np.where(south, "south", "north"),
            "kind": np.where(pear, "pear", "apple"),
        }
    )


def rounds(label, table, truth, *options, target="kind"):
    """Answers each copy until the run says stop. Gives every summary, and the last copy."""
    summaries = []
    while True:
        summary, table = label(table, *options, target=target)
        summaries.append(summary)
        if summary["action"] == "stop":
            return summaries, table
        asked = table[f"{target}_label_next"].notna()
        table[target] = table[target].astype(object).mask(asked, truth)


def test_a_search_never_leads_with_an_estimate_and_ends_with_its_guarantee(label, truth):
    begun = truth.assign(kind=truth["kind"][::20])
    options = "--find", "PEAR", "--recall", "0.9", "--suggest", "80", "--report", "report.html"
    (first, *_, last), table = rounds(label, begun, truth["kind"], *options[:-2])
    assert first["find"]["unfound"] is None and first["classes"][0]["count"] is None
    assert first["verdict"][0].endswith("A random sample will tell what is left.")
    assert first["verdict"][1].startswith(f"Expect to read {first['left'][0]} to")
    assert last["verdict"][0] == (
        "You have found at least 90% of the rows of 'pear', with 90% confidence."
    )
    found = np.sum(table["kind"] == "pear")
    assert last["find"]["found"] == found >= 0.9 * np.sum(truth["kind"] == "pear")
    assert last["labeled"] < 400 and last["counts"] is None
    again, _ = label(table, *options)
    assert again["action"] == "stop" and "Cormack and Grossman" in again["methods"]
    assert f"The other {last['unlabeled']} labels are a model's" in again["methods"]
    assert "whatever the ranking" in Path("report.html").read_text()


def test_shares_come_in_a_table_beside_the_file_and_by_a_column(label, truth):
    options = "--margin", "0.04", "--by", "Farm"
    (first, *_, last), table = rounds(label, truth.drop(columns="kind"), truth["kind"], *options)
    assert first["action"] == "count" and last["labeled"] < 150
    assert last["verdict"][0].startswith("Each class's share is known to within 4 percentage")
    counts = pd.read_csv(last["counts"]).set_index(["group", "class"])
    pears = truth["kind"] == "pear"
    for group, rows in {"(all rows)": pears, **dict(list(pears.groupby(truth["farm"])))}.items():
        line = counts.loc[(group, "pear")]
        assert line["share_low"] <= rows.mean() <= line["share_high"] and line["rows"] == len(rows)
    report, _ = label(table, "--margin", "0.04", "--group", "farm", "--report", "report.html")
    assert {x["group"] for x in report["groups"]} == {"(all rows)", "north", "south"}
    assert "The shares by group" in Path("report.html").read_text()


def test_a_finished_file_gets_its_corrected_counts_and_a_paragraph_on_the_audit(label, truth):
    begun = truth.assign(kind=truth["kind"][::10])
    (first, *_, last), _ = rounds(label, begun, truth["kind"], "--accuracy", "0.9")
    assert first["counts"] is None and "carry no guarantee" in first["methods"]
    assert pd.read_csv(last["counts"])["count"].sum() == 600
    assert "at least 90% of all labels are right, with 90% confidence" in last["methods"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--recall", "0.9"), "--find names it"),
        (("--find", "plum", "--recall", "0.9"), "no class 'plum' to find"),
        (("--find", "pear", "--recall", "95"), "0.95 for 95%"),
        (("--margin", "3"), "0.03 for 3 percentage points"),
        (("--margin", "0.03", "--accuracy", "0.9"), "two goals"),
        (("--by", "length"), "different values"),
        (("--by", "firm"), "Did you mean 'farm'"),
        (("--margin", "0.03", "--task", "regression"), "--margin is for classes"),
    ],
)
def test_a_goal_that_cannot_apply_is_refused_with_the_cause(headstart, truth, options, cause):
    truth.assign(kind=truth["length"] if "regression" in options else truth["kind"]).to_csv(
        "in.csv", index=False
    )
    assert cause in headstart("label", "in.csv", "--target", "kind", *options).error
    assert [x.name for x in Path().iterdir()] == ["in.csv"]


def test_a_duplicate_record_is_not_asked_for_and_gets_the_decision_of_the_first(label, headstart):
    truth = citations("search.ris", 60, copies=6)
    options = "--classes", "include,exclude", "--find", "include", "--encoder", "ngrams"
    summary, _ = label("search.ris", *options, target="decision", out="search_labeled.ris")
    assert "headstart open" in summary["next_step"] and summary["verdict"][-1].endswith(": 6.")
    _, table = label("search.ris", *options, target="decision", out="search_labeled.csv")
    while (asked := table["decision_label_next"].notna()).any():
        assert not asked[60:].any()
        table["decision"] = table["decision"].astype(object).mask(asked, truth)
        table.to_csv("search_labeled.csv", index=False)
        _, table = label("search_labeled.csv", *options, target="decision")
    label("search.ris", *options, target="decision", out="done.ris")
    done = read_table("done.ris")
    assert done["decision_predicted"][60:].tolist() == truth[:6].tolist()
    assert done["decision_note"][60].startswith("Duplicate of row 1.")


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "in.csv"])
def test_dates_are_counted_by_month_in_every_format(label, truth, name):
    table = truth.assign(day=pd.date_range("2025-01-01", periods=600), kind=truth["kind"][::7])
    getattr(table, {"x": "to_excel", "t": "to_parquet", "v": "to_csv"}[name[-1]])(name, index=False)
    groups = {x["group"] for x in label(name, "--by", "day")[0]["groups"]}
    assert len(groups) == 21 and "2026-08" in groups
