from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart.workflows.earlier_files import read_earlier_files
from headstart.workflows.store.database import Store

pytestmark = pytest.mark.usefixtures("no_pretraining", "small_committee")


def month(seed, pears=0.5):
    rng = np.random.default_rng(seed)
    pear = rng.random(300) < pears
    return pd.DataFrame(
        {
            "length": rng.normal(4 * pear).round(4),
            "crate": rng.integers(1, 5, 300),
            "noise": rng.normal(size=300).round(4),
            "kind": np.where(pear, "pear", "apple"),
        }
    )


def finish(label, name, truth, *options, start="logistic"):
    """Gives the last summary and copy."""
    source, out = f"{name}.csv", f"{name}_labeled.csv"
    while True:
        summary, table = label(source, *options, out="next.csv", start=start)
        if summary["action"] == "stop":
            return summary, label(source, *options, out=out, start=start)[1]
        table["kind"] = table["kind"].astype(object).mask(table["kind_label_next"].notna(), truth)
        table.to_csv(source := "answered_labeled.csv", index=False)


@pytest.fixture
def january(label):
    truth = month(0)
    truth.assign(kind=truth["kind"][::5]).to_csv("jan.csv", index=False)
    options = "--accuracy", "0.9", "--ignore", "noise", "--categorical", "crate"
    return finish(label, "jan", truth["kind"], *options)[1]


@pytest.fixture
def february(headstart):
    (truth := month(1, pears=0.15)).drop(columns="kind").to_csv("feb.csv", index=False)
    return truth["kind"]


def test_the_next_file_starts_with_the_last_ones_model_settings_and_goal(label, january, february):
    before = {x: x.read_bytes() for x in Path().glob("jan*")}
    summary, table = label("feb.csv", "--learn-from", "jan_labeled.csv", out="feb_labeled.csv")
    shown = table["kind_predicted"].notna()
    assert summary["labeled"] == 0 and (table["kind_predicted"] == february)[shown].mean() > 0.93
    assert summary["left_out"] == {"noise": "--ignore"} and summary["action"] == "audit"
    last, table = finish(label, "feb", february)
    assert last["promise"]["accuracy"] == 0.9 and (table["kind_predicted"] == february).mean() > 0.9
    assert last["rows"] == 300 and last["labeled"] < january["kind"].count()
    assert any("'pear' has fallen from" in x for x in last["changes"])
    assert f"earlier files with {january['kind'].count()} labels of people" in last["methods"]
    assert before == {x: x.read_bytes() for x in Path().glob("jan*")}


def test_only_predictions_that_an_audit_has_checked_count_as_accepted(label, january, february):
    month(2).assign(kind=month(2)["kind"][::5]).to_csv("dec.csv", index=False)
    label("dec.csv", out="dec_labeled.csv")
    label("feb.csv")
    store = Store(Path("feb.csv.headstart.db").resolve())
    names = "jan_labeled.csv", "dec_labeled.csv"
    checked, unchecked = read_earlier_files(names, store, "kind", None)
    store.close()
    assert len(checked.labels) == 300 and len(checked.accepted) == january["kind"].isna().sum()
    assert len(unchecked.labels) == 60 and unchecked.accepted.empty


def test_rules_and_definitions_carry_over(label, february):
    month(0).assign(kind=month(0)["kind"][::5]).to_csv("jan.csv", index=False)
    Path("rules.txt").write_text("if noise > 2 then quince")
    Path("codes.csv").write_text("name,definition\napple,round\npear,long\nquince,hard\n")
    label("jan.csv", "--rules", "rules.txt", "--codebook", "codes.csv", start="auto")
    summary, table = label("feb.csv", "--learn-from", "jan.csv", start="auto", out="feb_2.csv")
    assert set(table.query("noise > 2")["kind_predicted"]) == {"quince"}
    assert set(pd.read_csv(summary["codebook"])["definition"]) == {"round", "long", "hard"}


def test_a_plain_labeled_file_teaches_and_a_column_that_it_lacks_is_named(label, february):
    month(0).drop(columns="noise").rename(columns=str.upper).to_excel("old.xlsx", index=False)
    summary, table = label("feb.csv", "--learn-from", "old.xlsx")
    assert "old.xlsx lacks 'noise', which only the new labels can teach." in summary["warnings"]
    assert (table["kind_predicted"] == february).mean() > 0.9
    assert not Path("old.xlsx.headstart.db").exists()


def test_an_earlier_file_is_remembered_until_none_is_named(headstart, label, february):
    month(0).to_csv("jan.csv", index=False)
    label("feb.csv", "--learn-from", "jan.csv")
    assert label("feb.csv")[1]["kind_predicted"].notna().all()
    Path("jan.csv").unlink()
    assert "jan.csv is not there" in headstart("label", "feb.csv", "--target", "kind").error
    assert label("feb.csv", "--learn-from", "")[1]["kind_predicted"].isna().all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x.rename(columns={"kind": "sort"}), "no labels under 'kind'"),
        (lambda x: x.assign(kind=None), "no labels in 'kind'"),
        (lambda x: x[["kind"]].assign(width=x["length"]), "lacks 'length', 'crate', 'noise', so"),
    ],
)
def test_a_file_that_cannot_teach_is_refused(headstart, february, change, cause):
    change(month(0)).to_csv("jan.csv", index=False)
    run = headstart("label", "feb.csv", "--target", "kind", "--learn-from", "jan.csv")
    assert cause in run.error and "jan.csv" in run.error


def test_a_copy_of_the_file_itself_is_refused_since_it_holds_the_audit(headstart, january):
    run = headstart("label", "jan.csv", "--target", "kind", "--learn-from", "jan_labeled.csv")
    assert "same rows as the file that you are labeling" in run.error


def test_a_report_on_numbers_has_only_the_new_labels(label):
    month(0).to_csv("jan.csv", index=False)
    table = month(1).assign(length=month(1)["length"][::10])
    options = "--learn-from", "jan.csv", "--report", "report.html"
    summary, _ = label(table, *options, target="length", start="auto")
    assert summary["estimate"]["n_labels"] == 30 and summary["estimate"]["r2"] > 0.6
