"""The page with the real learner: which rows it asks for, what it hides, and the promise."""

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.app.search import Query
from headstart.app.views import find, finish, label, progress, table
from headstart.workflows.added_columns import DRAWN


@pytest.fixture
def blurred():
    """Two kinds that overlap, so that a promise takes an audit and a review."""
    rng = np.random.default_rng(0)
    pear = rng.random(500) < 0.5
    columns = {"length": rng.normal(2.4 * pear).round(4), "weight": rng.normal(size=500).round(4)}
    return pd.DataFrame(columns | {"kind": np.where(pear, "pear", "apple")})


@pytest.fixture
def tab(open_tab, blurred):
    blurred.assign(kind=blurred["kind"][:120]).to_csv("fruit.csv", index=False)
    return open_tab("fruit.csv", learn=True)


def aim(tab, accuracy):
    finish.choose(tab.workspace, finish.Goal(accuracy=accuracy))
    tab.settle()


def label_until(tab, truth, *actions):
    """A round at a time, which is quicker than a row at a time."""
    while tab.settle() or tab.step["action"] not in actions:
        rows, why = tab.job.plan.step.rows, tab.card()["why"]
        for name, own in truth[rows[~tab.job.log.labeled[rows]]].groupby(truth):
            tab.label(own.index.tolist(), name, why)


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
        card, following = tab.card(), tab.job.announced[1].position
        tab.label(card["position"], blurred["kind"][card["position"]], card["why"])
        tab.settle()
        assert tab.card()["position"] == following


def test_the_model_follows_her_labels_and_her_undo(tab, blurred):
    long = np.flatnonzero(blurred["length"] > 2).tolist()
    tab.label(long[1::2], "quince")
    tab.label([row for row in long if row < 120], "quince")
    tab.settle()
    assert (tab.job.learner.predictions.values[long] == "quince").mean() > 0.9
    tab.undo(), tab.undo()
    tab.settle()
    assert (tab.job.learner.predictions.values[long] == "pear").mean() > 0.9


def test_a_round_of_teaching_that_is_done_counts_no_more_rows(open_tab, blurred, monkeypatch):
    blurred.assign(kind=blurred["kind"][:12]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    aim(tab, 0.95)
    left = tab.step["left"]
    assert tab.step["text"].startswith(f"Teach: label {left} more rows.")
    monkeypatch.setattr(tab.job.learner, "update", lambda *labels: None)  # as if it were busy
    tab.label(list(range(12, 12 + left)), "pear")
    assert tab.step["text"] == "Teach: go on labeling while the next step is worked out."


def test_no_view_gives_away_a_guess_that_the_audit_checks(tab, blurred):
    aim(tab, 0.95)
    label_until(tab, blurred["kind"], "audit")
    waiting = [tab.job.file.id(row) for row in tab.job.plan.step.rows]
    workspace, row = tab.workspace, waiting[1]
    assert (tab.card()["why"], tab.card()["guess"]) == ("audit", None)
    assert label.one_card(workspace, label.Row(row=row))["guess"] is None
    assert label.reason(workspace, label.Guess(row=row, label="pear")) is None
    assert {x["guess"] for x in table.rows(workspace, table.Rows(rows=waiting))} == {None}
    find.choose(workspace, find.Wanted(label="pear"))
    tab.settle()
    picked = [card for _ in range(12) if (card := tab.answer(blurred["kind"], finding=True))]
    assert sum(card["why"] == "likely" for card in picked) >= 9
    waiting = [row for row in waiting if not tab.job.log.labeled[row]]
    for name in ("apple", "pear"):
        assert not set(waiting) & set(table.order(workspace, Query(label=name))["rows"])
    assert table.order(workspace, Query(sort="answer"))["rows"][-len(waiting) :] == sorted(waiting)


def test_labeling_many_rows_passes_over_the_audit_and_new_rows_are_announced(tab, blurred):
    aim(tab, 0.95)
    label_until(tab, blurred["kind"], "audit")
    waiting = tab.job.plan.step.rows
    assert tab.label(list(range(500)), "pear")["in_audit"] == len(waiting)
    assert not tab.job.log.labeled[waiting].any()
    pd.concat([read_table("fruit.csv"), blurred[:7].assign(weight=9, kind=None)]).to_csv(
        "fruit.csv", index=False
    )
    tab.workspace.read_again()
    assert [text[:44] for text in tab.job.changes] == [
        "Rows that are new since the audit began: 7. "
    ]


def test_an_audit_goes_on_at_once_after_a_restart_and_a_sort(tab, open_tab, blurred):
    aim(tab, 0.95)
    label_until(tab, blurred["kind"], "audit")
    tab.answer(blurred["kind"])
    drawn, card = blurred["length"][tab.job.audit.drawn].tolist(), tab.card()
    (later := read_table("fruit.csv").sort_values("weight")).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv")
    assert later["length"].iloc[tab.job.audit.drawn].tolist() == drawn
    assert (tab.card()["why"], tab.card()["cells"]) == ("audit", card["cells"])


def test_a_skipped_row_of_the_audit_must_be_labeled_before_she_may_stop(tab, blurred):
    aim(tab, 0.85)
    label_until(tab, blurred["kind"], "audit")
    tab.skip(skipped := tab.card()["position"])
    assert tab.card()["position"] != skipped
    others = np.setdiff1d(tab.job.plan.step.rows, skipped)
    for name, own in blurred["kind"][others].groupby(blurred["kind"]):
        tab.label(own.index.tolist(), name, "audit")
    tab.settle()
    assert tab.step["action"] != "stop" and skipped in tab.job.plan.step.rows
    label_until(tab, blurred["kind"], "stop")
    assert skipped in tab.labels


def test_label_writes_the_very_answers_that_the_page_promised(tab, blurred, headstart):
    aim(tab, 0.95)
    label_until(tab, blurred["kind"], "stop")
    assert tab.step["promise"][0] == "The file is at least 95% accurate, with 90% confidence."
    shown, decision = tab.job.learner.predictions.values.tolist(), tab.job.plan.decision
    assert len(decision.accepted) > 100 and decision.audited > 20

    result = headstart("label", "fruit.csv", "--target", "kind", "--accuracy", 0.95, "--json").json
    written = read_table(result["out"])
    assert (result["action"], result["promise"]["accepted"]) == ("stop", len(decision.accepted))
    assert written["kind"].dropna().to_dict() == tab.labels
    assert written["kind_predicted"].tolist() == shown
    assert written["kind_note"][tab.job.audit.drawn].str.contains(DRAWN).all()

    tab.undo()
    assert tab.step["action"] != "stop"


def test_an_audit_moves_to_the_command_line_and_back(tab, open_tab, blurred, headstart):
    aim(tab, 0.95)
    label_until(tab, blurred["kind"], "audit")
    tab.answer(blurred["kind"])
    drawn = tab.job.audit.drawn.tolist()
    tab.settle()
    waiting = tab.job.plan.step.rows.tolist()
    result = headstart("label", "fruit.csv", "--target", "kind", "--accuracy", 0.95, "--json").json
    assert (result["action"], result["label_next"]) == ("audit", [row + 2 for row in waiting])

    written = pd.read_csv(result["out"], dtype=str)
    written.loc[waiting[:5], "kind"] = blurred["kind"]
    written.to_csv(result["out"], index=False)
    tab = open_tab("fruit_labeled.csv", learn=True)
    tab.settle()
    assert tab.job.audit.drawn.tolist() == drawn
    assert (tab.step["action"], tab.card()["position"]) == ("audit", waiting[5])
    assert tab.job.log.entries[waiting[0]].reason == "random"
    assert [cell["column"] for cell in tab.card()["cells"]] == ["length", "weight"]


def test_find_asks_for_the_likeliest_rows_and_tells_how_many_are_left(open_tab, blurred):
    truth = pd.Series(np.where(blurred["length"] > 3.6, "giant", "usual"))
    blurred.assign(kind=truth[:150]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    find.choose(tab.workspace, find.Wanted(label="Giant"))
    cards = [tab.answer(truth, finding=True) for _ in range(10)]
    likely = [card["position"] for card in cards if card["why"] == "likely"]
    assert len(likely) == 8 and (truth[likely] == "giant").mean() > 10 * (truth == "giant").mean()
    tab.settle()
    found = find.search(tab.workspace)
    assert found["unfound"][1] <= (truth == "giant").sum() - found["found"] <= found["unfound"][2]


def test_progress_names_a_slip_until_she_mends_it(open_tab, whole):
    whole.assign(kind=whole["kind"][:60]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.label(100, "pear")
    tab.settle()
    found = progress.progress(tab.workspace)
    assert [(x["line"], x["likelier"]) for x in found["slips"]] == [(102, "apple")]
    assert found["confused"] == [("pear", "apple", 1)]
    assert sum(line["count"][0] for line in found["classes"]) == 160
    tab.label(100, "apple")
    assert progress.progress(tab.workspace)["slips"] == []


def test_rules_guess_before_there_is_a_label_and_leave_the_keys_alone(open_tab, whole):
    whole.drop(columns="kind").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.label(0, "apple")
    rules = table.Rules(text='if length > 8.75 then "pear" else "Apple"', apply=True)
    covered = [line.covers for line in table.try_rules(tab.workspace, rules)["coverage"]]
    assert covered == [(whole["length"] > 8.75).sum(), (whole["length"] <= 8.75).sum()]
    tab.settle()
    assert tab.job.log.classes == ["apple", "pear"]
    assert (tab.job.learner.predictions.values == whole["kind"]).mean() > 0.97


@pytest.mark.parametrize("decimals", [0, 2])
def test_numbers_in_a_new_column_get_guesses_and_an_expected_error(open_tab, whole, decimals):
    whole.to_csv("fruit.csv", index=False)
    tab, price = open_tab("fruit.csv", "price", learn=True, task="regression"), 10 * whole["length"]
    for row in range(25):
        tab.label(row, str(round(price[row], decimals)), "random")
    tab.settle()
    found = tab.job.learner.predictions
    assert found.estimate["error"] < found.estimate["baseline"] / 3
    assert np.abs(found.values - price).mean() < 3
    assert progress.progress(tab.workspace)["curve"][-1][:2] == (25, found.estimate["r2"])


def test_page_and_file_agree_on_a_named_class_that_she_has_merged(open_tab, blurred, headstart):
    truth = blurred["kind"].mask(blurred["weight"] > 1, "fig")
    blurred.drop(columns="kind").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, classes=["apple,pear,fig"])
    for name, own in truth[:150].groupby(truth):
        tab.label(own.index.tolist(), name, "random")
    aim(tab, 0.85)
    label_until(tab, truth, "stop")
    tab.label([row for row, name in tab.labels.items() if name == "fig"], "pear")
    tab.settle()
    assert tab.step["action"] != "stop"
    label_until(tab, truth.replace("fig", "pear"), "stop")
    result = headstart("label", "fruit.csv", "--target", "kind", "--accuracy", 0.85, "--json").json
    assert result["action"] == "stop"


def test_an_audit_comes_back_with_its_rows(tab, open_tab, blurred):
    aim(tab, 0.95)
    label_until(tab, blurred["kind"], "audit")
    drawn, own = tab.job.audit.drawn.tolist(), read_table("fruit.csv")
    own.assign(length=own["length"] + 0.00005, weight=-own["weight"]).to_csv(
        "fruit.csv", index=False
    )
    tab = open_tab("fruit.csv", learn=True)
    assert tab.job.audit is None
    label_until(tab, blurred["kind"], "audit")
    own.to_csv("fruit.csv", index=False)
    assert open_tab("fruit.csv").job.audit.drawn.tolist() == drawn
