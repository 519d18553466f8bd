"""When the labeled rows stand for the others, and what happens when they do not."""

import numpy as np
import pandas as pd

from headstart import read_table


def test_the_top_of_a_sorted_file_gives_no_estimate_until_random_rows_do(data, label):
    whole = read_table(data / "wild" / "soybean.arff").rename(columns={"class": "kind"})
    summary, out = label(whole.assign(kind=whole["kind"][:30]), "--suggest", 60)
    assert summary["estimate"] is None
    assert "differ from the rest" in summary["verdict"][0]
    asked = out["kind_label_next"].notna()
    assert out["kind_note"][asked].str.contains("at random").all()

    summary, out = label(out.assign(kind=out["kind"].fillna(whole["kind"][asked])))
    low, high = summary["estimate"]["interval"]
    assert summary["estimate"]["n_labels"] <= 60
    assert not any("gives away" in text for text in summary["warnings"])
    assert low - 0.05 < (out["kind_predicted"] == whole["kind"])[out["kind"].isna()].mean() < high


def test_a_class_without_a_label_is_counted_noted_and_suggested(data, label):
    whole = read_table(data / "wild" / "penguins_raw.csv")
    unmet = whole["Species"].str.startswith("Chinstrap")
    shown = whole["Species"][~unmet].sample(40, random_state=0)
    summary, out = label(whole.assign(Species=shown), target="Species")
    noted = out["Species_note"].str.contains("Unlike any labeled")
    assert summary["unfamiliar"] == noted.sum()
    assert noted[unmet].mean() > 0.5 > 0.1 > noted[~unmet].mean()
    assert any("a class may have no label" in text for text in summary["warnings"])
    assert (noted & unmet & out["Species_label_next"].notna()).any()


def test_group_keeps_a_subject_in_one_fold(label):
    rng = np.random.default_rng(0)
    mouse = np.repeat(np.arange(40), 6)
    table = pd.DataFrame(rng.normal(size=(40, 30))[mouse] + rng.normal(0, 0.05, (240, 30)))
    table = table.add_prefix("x").assign(mouse=mouse)
    # The label tells nothing that carries over to another mouse.
    table["kind"] = pd.Series(np.where(mouse % 2, "a", "b"))[mouse % 4 < 2]
    alone, _ = label(table, "--ignore", "mouse")
    grouped, _ = label(table, "--group", "mouse")
    assert alone["estimate"] is None
    assert "--group" in alone["verdict"][1]
    assert grouped["estimate"]["accuracy"] < 0.8
    assert grouped["left_out"] == {"mouse": "--group"}


def test_a_column_that_was_corrected_along_with_the_labels_is_left_out(label, whole):
    truth, rng = whole["kind"], np.random.default_rng(0)
    status = (truth == "pear").where(truth.index < 40, rng.random(160) < 0.5).astype(int)
    summary, out = label(whole.assign(length=1, status=status, kind=truth[:40]), "--suggest", 30)
    assert summary["estimate"] is None
    assert "status" in summary["left_out"] and "status" not in summary["columns"]
    assert any("'status'" in text and "--use" in text for text in summary["warnings"])

    asked = out["kind_label_next"].notna()
    summary, _ = label(out.assign(kind=out["kind"].fillna(truth[asked])))
    assert summary["estimate"]["accuracy"] < 0.75 and "status" not in summary["columns"]
    assert any("fails on the rows drawn at random" in text for text in summary["warnings"])


def test_labels_in_one_block_give_a_figure_only_once_random_ones_have_checked_them(
    label, fruit, whole
):
    summary, out = label(fruit)
    assert summary["estimate"] is None and "one block" in summary["verdict"][0]
    asked = out["kind_label_next"].notna()
    assert asked.sum() == 20 and out["kind_note"][asked].str.contains("at random").all()
    summary, _ = label(out.assign(kind=out["kind"].fillna(whole["kind"][asked])))
    assert summary["estimate"]["n_labels"] == 50


def test_labels_with_other_shares_than_the_table_are_warned_of(label):
    rng = np.random.default_rng(0)
    fraud = np.arange(1000) % 20 == 0
    table = pd.DataFrame(rng.normal(size=(1000, 3)) + fraud[:, None]).add_prefix("x")
    kind = pd.Series(np.where(fraud, "fraud", "fine"))
    summary, _ = label(table.assign(kind=kind[fraud | (kind.index < 25)]))
    assert summary["estimate"] is None and "shares differ" in summary["verdict"][0]
    assert any("'fraud' is 68%" in text for text in summary["warnings"])


def test_a_single_label_of_a_class_is_not_rounded_away(label):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3))).add_prefix("x")
    summary, _ = label(table.assign(kind=pd.Series(["yes"] + ["no"] * 599)[::2]))
    assert "would give 99.7%" in summary["verdict"][1]
    assert any("Most rows of 'yes' are missed" in text for text in summary["warnings"])


def test_use_keeps_a_column_that_gives_the_labels_away(label, whole):
    table = whole.assign(status=whole["kind"] == "pear", kind=whole["kind"][::3], length=1)
    assert "status" in label(table)[0]["left_out"]
    summary, out = label(table, "--use", "status")
    assert summary["estimate"]["n_labels"] == 54 and "status" in summary["columns"]
    assert (out["kind_predicted"] == whole["kind"]).all()
