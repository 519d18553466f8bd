"""The page with the real learner: which rows it asks for, and what it guesses."""

import numpy as np
import pandas as pd
import pytest

from headstart.app.views import find, label, progress, table


@pytest.fixture
def tab(open_tab, blurred):
    blurred.assign(kind=blurred["kind"][:480:4]).to_csv("fruit.csv", index=False)
    return open_tab("fruit.csv", learn=True)


def test_one_row_in_five_is_random_and_only_the_others_have_a_guess(tab, blurred):
    cards = [tab.answer(blurred["kind"]) for _ in range(15)]
    assert [card["why"] == "random" for card in cards] == [True, False, False, False, False] * 3
    assert [card["guess"] is None for card in cards] == [card["why"] == "random" for card in cards]
    tab.settle()
    assert tab.job.learner.predictions.estimate["n_labels"] == 120 + 3


def test_the_row_whose_reason_was_prepared_comes_next_whatever_the_new_plan(tab, blurred):
    tab.answer(blurred["kind"])
    for _ in range(3):
        tab.settle()
        card, following = tab.card(), tab.job.announced[""][1].position
        tab.label(card["position"], blurred["kind"][card["position"]], card["why"])
        tab.settle()
        assert tab.card()["position"] == following


def test_the_model_follows_the_labels_and_their_undo(tab, blurred):
    long = np.flatnonzero(blurred["length"] > 2)
    tab.label(long[long % 2 == 0].tolist(), "quince")
    tab.settle()
    assert (tab.shown["guess"][long[long % 2 == 1]] == "quince").mean() > 0.9
    tab.undo()
    tab.settle()
    assert (tab.shown["guess"][long[long % 2 == 1]] == "pear").mean() > 0.9


def test_an_undone_label_does_not_come_back_as_the_guess(tab, blurred):
    row = int(blurred["length"][1::2].idxmin())
    tab.label(row, "pear")
    tab.settle()
    with tab.workspace.lock:
        assert tab.undo()["card"]["guess"] is None
    tab.settle()
    assert label.one_card(tab.workspace, label.Row(row=row))["guess"] == "apple"


def test_find_asks_for_the_likeliest_rows_and_forecasts_the_reading(open_tab, blurred):
    truth = pd.Series(np.where(blurred["length"] > 3.6, "giant", "usual"))
    blurred.assign(kind=truth[:450:3]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, start="auto")
    find.choose(tab.workspace, find.Wanted(label="Giant"))
    cards = [tab.answer(truth, finding=True) for _ in range(10)]
    likely = [card["position"] for card in cards if card["why"] == "likely"]
    assert len(likely) == 10 and (truth[likely] == "giant").mean() > 10 * (truth == "giant").mean()
    tab.settle()
    lines = find.search(tab.workspace)["lines"]
    assert lines[0].startswith(f"You have found {tab.job.record.counts['giant']} rows of 'giant'")
    assert lines[1].startswith("Expect to read") and tab.step["action"] == "find"


def test_progress_names_a_slip_until_she_mends_it(open_tab, whole):
    whole.assign(kind=whole["kind"][::3]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, start="auto")
    tab.label(100, "pear")
    tab.settle()
    found = progress.progress(tab.workspace)
    assert [(x["line"], x["likelier"]) for x in found["slips"]] == [(102, "apple")]
    assert found["confused"] == [("pear", "apple", 1)]
    assert sum(line["count"][0] for line in found["classes"]) == 160
    tab.label(100, "apple")
    assert progress.progress(tab.workspace)["slips"] == []


def use_rules(tab, text):
    return table.try_rules(tab.workspace, table.Rules(text=text, apply=True))


def test_rules_guess_before_there_is_a_label_and_leave_the_keys_alone(open_tab, whole):
    whole.drop(columns="kind").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, start="auto")
    tab.label(0, "apple")
    found = use_rules(tab, 'if length > 8.75 then "pear" else "Apple"')["coverage"]
    long = whole["length"] > 8.75
    assert [line.covers for line in found] == [long.sum(), (~long).sum()]
    tab.settle()
    assert tab.state["job"]["keys"] == {"apple": "1", "pear": "2"}
    assert (tab.shown["guess"] == whole["kind"])[1:].mean() > 0.97


def test_a_rule_leads_on_its_rows_until_progress_says_that_labels_contradict_it(open_tab, whole):
    north = whole["farm"] == "north"
    whole.assign(kind=whole["kind"][~north][::4]).to_csv("fruit.csv", index=False)
    tab, rule = open_tab("fruit.csv", learn=True, start="auto"), 'if farm == "north" then "pear"'
    assert [line.rule for line in use_rules(tab, rule)["coverage"]] == [rule]
    assert table.stored_rules(tab.workspace)["text"] == rule
    tab.settle()
    assert set(tab.shown["guess"][north]) == {"pear"}
    assert not any("contradict" in x for x in progress.progress(tab.workspace)["warnings"])
    tab.label_each(whole["kind"][north][:16])
    tab.settle()
    [warning] = [x for x in progress.progress(tab.workspace)["warnings"] if "contradict" in x]
    assert warning.endswith(rule)
    assert (tab.shown["guess"] == whole["kind"])[north][16:].mean() > 0.9


@pytest.mark.parametrize("names", [{"farm": "grower"}, {"farm": "gone"}], ids=["renamed", "gone"])
def test_rules_whose_column_is_lacking_lock_no_view_and_can_be_edited(open_tab, fruit, names):
    fruit.to_csv("fruit.csv", index=False)
    use_rules(open_tab("fruit.csv", start="auto"), rule := 'if farm == "north" then "pear"')
    later = fruit.rename(columns=names).drop(columns="gone", errors="ignore")
    later.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", target="", learn=True, start="auto")
    tab.settle()
    assert any("rules are not in use" in x and "farm" in x for x in tab.state["job"]["changes"])
    assert tab.card() and len(tab.shown) == 160 and progress.progress(tab.workspace)["classes"]
    assert table.stored_rules(tab.workspace)["text"] == rule
    assert use_rules(tab, 'if length > 9 then "pear"')["state"]["job"]["changes"] == []
    assert len(tab.job.rules.rules) == 1 and len(tab.labels) == 30


def test_a_rule_goes_back_to_its_class_when_a_merge_is_undone_after_a_restart(open_tab, fruit):
    heavy = fruit["weight"] > 180
    fruit.assign(kind=fruit["kind"].mask(heavy)).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", start="auto")
    use_rules(tab, rule := 'if weight > 180 then "giant"')
    tab.rename("giant", "pear")
    assert table.stored_rules(tab.workspace)["text"].strip() == rule.replace("giant", "pear")
    tab = open_tab("fruit.csv", learn=True, start="auto")
    assert tab.undo()["restored"] == ["giant"]
    tab.settle()
    assert table.stored_rules(tab.workspace)["text"] == rule
    assert set(tab.shown["guess"][heavy]) == {"giant"}


@pytest.mark.parametrize("decimals", [0, 2])
def test_numbers_in_a_new_column_get_guesses_and_an_expected_error(open_tab, whole, decimals):
    whole.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", "price", learn=True, start="auto", task="regression")
    price = 10 * whole["length"]
    tab.label_each(price[:25].round(decimals), "random")
    tab.settle()
    found = tab.job.learner.predictions
    assert found.estimate["error"] < found.estimate["baseline"] / 3
    errors = np.abs(tab.shown["guess"] - price)[~tab.job.unseen][25:]
    assert len(errors) >= len(price) - 27 and errors.mean(skipna=False) < 3
    assert progress.progress(tab.workspace)["curve"][-1][:2] == (25, found.estimate["r2"])
