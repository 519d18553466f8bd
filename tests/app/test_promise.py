"""The way to an accuracy on the page, and how the saved files agree with it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.app.search import Query
from headstart.app.views import find, label, progress, start, table
from headstart.workflows.added_columns import DRAWN
from tests.pages import wait_until

PROMISE = "The file is at least 95% accurate, with 90% confidence."


@pytest.fixture
def truth(blurred):
    return blurred["kind"]


@pytest.fixture
def tab(open_tab, blurred, truth):
    blurred.assign(kind=truth[:480:4]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.aim(0.95)
    return tab


def verdict(tab):
    return tab.asked, tab.step, tab.promise, tab.state["job"]["bound"]


def turns(saved):
    return (
        read_table(saved["files"]["out"])["kind_label_next"].dropna().sort_values().index.tolist()
    )


@pytest.mark.parametrize("action", ["audit", "stop"])
def test_another_accuracy_and_back_changes_nothing(tab, truth, action):
    tab.label_until(truth, action)
    tab.answer(truth)
    before = verdict(tab)
    tab.aim(0.99)
    assert tab.asked and tab.step["action"] != "stop"
    tab.aim(0.95)
    assert verdict(tab) == before


def test_a_wrong_key_that_is_undone_leaves_the_same_verdict(tab, truth):
    tab.label_until(truth, "audit")
    rows = tab.asked
    tab.label_each(truth[rows], "audit")
    before = verdict(tab)
    for _ in range(3):
        undone = tab.undo()["card"]
    assert (undone["row"], undone["why"], undone["guess"]) == (rows[-3], "audit", None)
    assert tab.asked == rows[-3:]
    tab.label_each(truth[rows[-3:-1]], "audit")
    tab.label(rows[-1], {"apple": "pear", "pear": "apple"}[truth[rows[-1]]], "audit")
    assert verdict(tab) != before
    tab.undo()
    assert tab.answer(truth)["position"] == rows[-1]
    assert verdict(tab) == before


@pytest.mark.parametrize(("action", "rows"), [("audit", 500), ("review", 70)])
def test_no_view_gives_away_a_guess_on_a_row_that_checks_the_model(
    open_tab, blurred, truth, action, rows
):
    blurred.assign(kind=truth[::4])[:rows].to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.aim(0.95)
    tab.label_until(truth, action)
    while any(ask.look for ask in tab.job.standing.asks.values()):
        tab.answer(truth)
    workspace, waiting = tab.workspace, tab.asked
    assert (tab.card()["why"], tab.card()["guess"]) == (action, None)
    assert label.one_card(workspace, label.Row(row=waiting[-1]))["guess"] is None
    assert label.reason(workspace, label.Guess(row=waiting[-1], label="pear")) is None
    assert tab.shown.loc[waiting, ["guess", "confidence"]].isna().all(axis=None)
    assert tab.shown["guess"].count() == rows - len(tab.labels) - len(waiting)
    for name in ("apple", "pear"):
        assert not set(waiting) & set(table.order(workspace, Query(guess=name))["rows"])
    assert table.order(workspace, Query(sort="answer"))["rows"][-len(waiting) :] == sorted(waiting)


def test_find_picks_no_row_of_the_audit(tab, truth):
    tab.label_until(truth, "audit")
    waiting = tab.asked
    find.choose(tab.workspace, find.Wanted(label="pear"))
    tab.answer(truth)
    picked = [tab.answer(truth, finding=True) for _ in range(15)]
    likely = {card["position"] for card in picked if card["why"] == "likely"}
    assert len(likely) >= 12 and not likely & set(waiting)


def test_while_a_correction_is_learned_the_audit_shows_no_guess_and_no_bound(tab, truth):
    taught = tab.label_until(truth, "audit")
    tab.answer(truth)
    waiting = tab.asked
    with tab.workspace.lock:
        tab.label(taught[-1], {"apple": "pear", "pear": "apple"}[truth[taught[-1]]])
        assert (tab.step["action"], tab.state["job"]["bound"]) == ("wait", None)
        assert tab.shown["in_audit"][waiting].all() and tab.card() is None
    assert tab.asked == waiting


def test_a_bulk_label_passes_over_the_audit_and_is_no_reason_to_stop(tab, truth):
    tab.label_until(truth, "audit")
    tab.answer(truth)
    waiting = tab.asked
    assert tab.label(list(range(500)), "pear", existing="keep")["in_audit"] == len(waiting)
    assert tab.asked == waiting and not set(waiting) & set(tab.labels)
    tab.label_each(truth[waiting], "audit")
    assert len(tab.labels) == 500 and tab.asked
    assert tab.job.standing.bound <= (pd.Series(tab.labels).sort_index() == truth).mean() < 0.9


def test_labels_given_in_bulk_are_audited_like_guesses(open_tab, blurred):
    blurred.drop(columns="kind").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    bulk = pd.Series(np.where(blurred["length"] > 1.2, "pear", "apple"))
    truth = bulk.mask(bulk.index % 7 == 0, "fig")
    for name, rows in bulk.groupby(bulk).groups.items():
        tab.label(rows.tolist(), name)
    tab.aim(0.9)
    tab.label_until(bulk, "audit")
    drawn = tab.asked
    assert (tab.card()["why"], tab.card()["label"]) == ("audit", None)
    tab.label_each(truth[drawn], "audit")
    wrong = (truth != bulk)[drawn].sum()
    assert wrong and f"wrong on {wrong} of {len(drawn)} rows" in tab.promise[1]


def test_the_last_queue_goes_on_while_the_next_model_is_fitted(open_tab, blurred, truth):
    blurred.assign(kind=truth[::6]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.aim(0.98)
    rows = tab.asked
    with tab.workspace.lock:
        tab.label_each(truth[rows], "uncertain")
        card = tab.card()
        assert (tab.step["action"], card["why"]) == ("wait", "ahead")
        tab.label(card["position"], "pear", "ahead")
        assert tab.undo()["card"]["why"] == "ahead"
        tab.undo()
        assert tab.card()["position"] == rows[-1]


def test_the_server_gets_a_ranking_after_every_kind_of_change(tab, truth):
    taught = tab.label_until(truth, "audit")
    choice = start.Choice(target="kind", task="classification", kinds={}, classes=["fig", "plum"])
    changes = [
        tab.undo,
        lambda: tab.label_until(truth, "review", "stop"),
        lambda: tab.label(taught[0], "fig"),
        lambda: tab.rename("fig", "pear"),
        lambda: tab.label(0, None),
        lambda: start.restart(tab.workspace, start.Nothing()),
        lambda: start.start(tab.workspace, choice),
        lambda: start.read_again(tab.workspace, start.Reading()),
        *[tab.undo] * 3,
    ]
    for change in changes:
        change()
        tab.settle()
        assert tab.state["job"]["ranked"] and (tab.card() or tab.step["action"] == "stop")


def test_an_audit_goes_on_at_once_after_a_restart_and_a_sort(tab, open_tab, blurred, truth):
    tab.label_until(truth, "audit")
    tab.answer(truth)
    drawn, card = blurred["length"][tab.asked].tolist(), tab.card()
    (later := read_table("fruit.csv").sort_values("weight")).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv")
    assert later["length"].iloc[tab.job.standing.step.rows].tolist() == drawn
    assert (tab.card()["why"], tab.card()["cells"]) == ("audit", card["cells"])


def test_a_skipped_row_of_the_audit_must_be_labeled_before_the_stop(tab, truth):
    tab.label_until(truth, "audit")
    tab.skip(skipped := tab.card()["position"])
    assert tab.card()["position"] != skipped
    assert skipped in tab.label_until(truth, "stop")


def test_an_audit_comes_back_with_its_rows_and_finish_follows_the_file(tab, open_tab, truth):
    tab.label_until(truth, "stop")
    before, own = verdict(tab), read_table("fruit.csv")
    assert tab.save()["verdict"] == PROMISE
    own.assign(length=own["length"] + 0.5, weight=-own["weight"]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv")
    assert (tab.state["job"]["bound"], tab.state["export"]["verdict"]) == (None, None)
    own.to_csv("fruit.csv", index=False)
    assert verdict(open_tab("fruit.csv", learn=True)) == before


def test_renames_and_merges_keep_the_promise_and_reach_the_saved_files(open_tab, blurred):
    truth = blurred["kind"].mask(blurred["weight"] > 1.5, "fig")
    blurred.assign(kind=truth[::4]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, start="auto")
    table.try_rules(tab.workspace, table.Rules(text='if weight > 1.5 then "fig"', apply=True))
    tab.aim(0.95)
    tab.label_until(truth, "stop")
    before, labels = verdict(tab), tab.labels
    tab.rename("pear", "Pear")
    assert verdict(tab) == before
    tab.rename("fig", "pear")
    assert not tab.asked and tab.promise[0] == PROMISE
    saved = tab.save()
    written = read_table(saved["files"]["out"])
    assert saved["verdict"] == PROMISE
    assert set(written["kind"].dropna()) == set(written["kind_predicted"]) == {"apple", "Pear"}
    assert Path("fruit_rules.txt").read_text().strip() == 'if weight > 1.5 then "Pear"'
    tab = open_tab("fruit.csv", learn=True, start="auto")
    tab.undo(), tab.undo()
    assert (verdict(tab), tab.labels) == (before, labels)


def test_every_save_has_what_the_page_shows_and_asks_for(open_tab, blurred, truth):
    blurred.assign(kind=truth[::6]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, classes=["apple,pear,fig"], start="auto")
    tab.label(slip := int(blurred["length"].idxmin()), "pear")
    tab.aim(0.95)
    slips = set()
    for number, action in enumerate(["teach", "audit", "stop"], 1):
        tab.label_until(truth, action)
        tab.answer(truth)
        tab.settle()
        lagging = tab.job.learner.assessment
        before, shown, saved = verdict(tab), tab.shown, tab.save()
        wait_until(lambda lagging=lagging: tab.job.learner.assessment is not lagging)
        written = read_table(saved["files"]["out"])
        assert verdict(tab) == before and tab.step["action"] == action
        assert turns(saved) == tab.asked
        answers = shown["label"].fillna(shown["guess"])
        assert written["kind_predicted"].fillna("").tolist() == answers.fillna("").tolist()
        guessed = shown["confidence"].dropna()
        assert np.allclose(written["kind_confidence"][guessed.index], guessed, atol=0.001)
        listed = sorted(x["line"] for x in progress.progress(tab.workspace)["slips"])
        doubts = [x for x in saved["warnings"] if x.startswith("Check your label")]
        assert [int(x) for x in re.findall(r"\d+", "".join(doubts))] == listed
        slips |= set(listed)
        for line in tab.promise[:1]:
            assert saved["verdict"] == line and line in Path(saved["files"]["report"]).read_text()
        ending = "" if number == 1 else f"_{number}"
        names = [f"fruit_{kind}{ending}" for kind in ("labeled", "report", "model")]
        assert [Path(path).stem for path in saved["files"].values()] == [
            *names,
            f"{names[0]}_counts",
        ]
    assert slip + 2 in slips
    assert saved["verdict"] == PROMISE and shown["guess"].count() > 100
    assert written["kind_note"][list(tab.job.record.audited)].str.contains(DRAWN).all()


def test_finish_shows_this_job_as_it_is_now_also_after_a_restart(tab, open_tab, truth):
    tab.label_until(truth, "stop")
    Path("fruit_report.html").touch()
    saved = tab.save()
    assert {Path(x).stem.removesuffix("_counts")[-2:] for x in saved["files"].values()} == {"_2"}
    assert (saved["verdict"], saved["behind"]) == (PROMISE, False)
    assert "files" not in open_tab("fruit.csv", target="ripe").state["export"]
    tab = open_tab("fruit.csv")
    assert tab.state["export"] == saved
    tab.aim(0.99)
    assert (tab.state["export"]["verdict"], tab.state["export"]["behind"]) == (None, True)
    tab.aim(0.95)
    assert tab.state["export"] == saved
    tab.undo()
    assert tab.step["action"] != "stop" and tab.state["export"]["verdict"] is None


def test_an_audit_moves_to_the_command_line_and_back(tab, open_tab, truth, headstart):
    tab.label_until(truth, "audit")
    tab.answer(truth)
    waiting = tab.asked
    result = headstart("label", "fruit.csv", "--target=kind", "--start=logistic", "--json").json
    assert (result["action"], result["label_next"]) == ("audit", [row + 2 for row in waiting])

    written = pd.read_csv(result["out"], dtype=str)
    written.loc[waiting[:5], "kind"] = truth
    written.to_csv(result["out"], index=False)
    tab = open_tab("fruit_labeled.csv", learn=True)
    assert (tab.asked, tab.step["action"]) == (waiting[5:], "audit")
    assert [cell["column"] for cell in tab.card()["cells"]] == ["length", "weight"]


def test_a_saved_file_has_the_label_of_a_row_that_is_to_be_read_again(tab, truth):
    while not any(ask.look for ask in tab.job.standing.asks.values()):
        tab.answer(truth)
    tab.settle()
    assert read_table(tab.save()["files"]["out"])["kind"].count() == len(tab.labels)
