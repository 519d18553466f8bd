"""Labeling, undoing and resuming, all while the first fit has not ended."""

import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from headstart import InputError
from headstart.app.views import start
from headstart.app.views.routing import Conflict, WouldReplace
from headstart.app.workspace import Workspace
from headstart.workflows.options import Columns, File, Fitting, Knowledge
from tests.pages import Tab
from tests.texts import write_pictures


@pytest.fixture
def tab(open_tab, fruit):
    fruit.to_csv("fruit.csv", index=False)
    return open_tab("fruit.csv")


def own(tab):
    """The labels beyond the 30 that her file has."""
    return {row: label for row, label in tab.labels.items() if row >= 30}


def test_she_can_label_every_row_without_a_model_and_each_is_drawn_at_random(tab):
    asked = []
    while card := tab.card():
        assert (card["why"], card["guess"]) == ("random", None)
        tab.label(card["position"], "pear", card["why"])
        asked.append(card["position"])
    assert asked != sorted(asked) == list(range(30, 160))
    assert tab.step["action"] == "stop"


def test_a_restart_has_her_labels_skips_keys_and_next_row(tab, open_tab):
    for label in ["quince", "fig", "quince"]:
        tab.label(tab.card()["position"], label, "random")
    tab.label(next(iter(own(tab))), "fig")
    tab.skip(tab.card()["position"])
    before = tab.labels, tab.card()["row"], tab.job.record.skipped
    tab = open_tab("fruit.csv", target="")
    assert (tab.labels, tab.card()["row"], tab.job.record.skipped) == before
    assert tab.job.classes == ["apple", "pear", "quince", "fig"]
    assert {tab.job.record.labels[row].ask.reason for row in own(tab)} == {"random"}


def test_a_skipped_row_comes_back_only_when_no_other_is_left(tab):
    tab.skip(first := tab.card()["position"])
    tab.skip(second := tab.card()["position"])
    assert tab.card()["position"] not in (first, second)
    tab.label([row for row in range(30, 160) if row not in (first, second)], "pear")
    assert tab.card()["position"] == first
    tab.skip(first)
    assert tab.card()["position"] == second


def test_undo_goes_back_action_by_action_also_after_a_restart(tab, open_tab):
    states = [tab.labels]
    for rows, label in [(40, "fig"), ([0, 40, 41], "plum"), (1, None), (41, "pear")]:
        tab.label(rows, label)
        states.append(tab.labels)
    assert tab.undo()["card"]["label"] == "plum"
    tab = open_tab("fruit.csv")
    for expected in reversed(states[:-2]):
        tab.undo()
        assert tab.labels == expected
    assert tab.job.classes == ["apple", "pear"]
    with pytest.raises(InputError, match="nothing to undo"):
        tab.undo()


def test_labeling_many_rows_replaces_labels_only_if_she_says_so(tab):
    with pytest.raises(WouldReplace, match="1 of these"):
        tab.label([0, 1, 40], "pear", existing="ask")
    assert tab.label([0, 1, 40], "pear", existing="keep")["changed"] == 1
    assert [tab.labels[row] for row in (0, 1, 40)] == ["apple", "pear", "pear"]


def test_a_tab_overwrites_no_label_that_it_has_not_seen(tab):
    other, seen = Tab(tab.workspace, "second"), tab.job.journal.revision
    other.label(40, "fig")
    for rows in (40, [40, 41]):
        with pytest.raises(Conflict, match=r"row 42 as .fig"):
            tab.label(rows, "pear", seen=seen)
    tab.label(40, "Fig", seen=seen)
    tab.skip(40)
    assert own(tab) == {40: "fig"}
    tab.label(40, "pear")
    assert own(tab) == {40: "pear"}


def test_undo_leaves_another_tab_s_work_alone(tab):
    other = Tab(tab.workspace, "second")
    tab.label([40, 41], "pear")
    other.label([41, 42], "fig")
    tab.undo()
    assert own(tab) == {41: "fig", 42: "fig"}


def test_a_tab_for_another_target_saves_nothing(tab):
    key = tab.job.key
    choice = start.Choice(target="ripe", task="classification", kinds={}, classes=[])
    start.start(tab.workspace, choice)
    with pytest.raises(InputError, match="Nothing was saved"):
        tab.workspace.required_job(key)
    tab.label(0, "yes")
    start.start(tab.workspace, choice.model_copy(update={"target": "kind"}))
    assert tab.labels[0] == "apple"


def test_a_label_that_the_disk_refuses_is_not_held_either(tab):
    database = tab.workspace.store._db
    database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(InputError, match="full"):
        tab.label(list(range(30, 160)), "pear")
    assert own(tab) == {}
    database.execute("PRAGMA max_page_count = 1000")
    tab.label(40, "fig")
    assert [x.label for x in tab.workspace.store.annotations("kind") if x.row >= 30] == ["fig"]


def test_spellings_of_one_class_are_one_and_no_class_reads_as_blank(tab):
    assert tab.label(40, "  PEAR ")["label"] == "pear"
    for text in ("", "NA", "?", "x" * 201):
        with pytest.raises(InputError, match=r"no label|at most"):
            tab.label(41, text)


def test_labels_that_are_numbers_must_be_numbers(open_tab, fruit):
    fruit.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", target="price", task="regression")
    for typed, kept in {"2.50": "2.5", "10,5": "10.5", "1.234": "1.234", "-15%": "-0.15"}.items():
        assert tab.label(0, typed)["label"] == kept
    with pytest.raises(InputError, match="thousands or decimals"):
        tab.label(1, "1,234")
    for text in ("cheap", "nan", "1e999", ""):
        with pytest.raises(InputError, match="not a number"):
            tab.label(1, text)


def test_zero_replaces_other_numbers_only_if_the_user_says_so(open_tab, fruit):
    fruit.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", target="price", task="regression")
    tab.label(0, "2.5")
    with pytest.raises(WouldReplace):
        tab.label([0, 1], "0", existing="ask")


def test_a_class_keeps_its_key_through_start_renames_merges_and_restarts(open_tab, whole):
    whole.drop(columns="kind").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", classes=["pear,apple"])
    tab.label_each({0: "fig", 1: "plum"})
    keys = {"pear": "1", "apple": "2", "fig": "3", "plum": "4"}
    assert tab.state["job"]["keys"] == keys
    tab.rename("pear", "Pear")
    tab.rename("apple", "fig")
    names = [x["name"] for x in start.preview(tab.workspace, start.Target())["classes"]]
    assert names == ["Pear", "fig", "plum"]
    assert open_tab("fruit.csv").state["job"]["keys"] == {"Pear": "1", "fig": "3", "plum": "4"}
    tab = open_tab("fruit.csv")
    assert (tab.undo()["restored"], tab.undo()["restored"]) == (["apple"], ["pear"])
    assert tab.state["job"]["keys"] == keys
    names = ["quince", "pear", "apple"]
    choice = start.Choice(target="kind", task="classification", kinds={}, classes=names)
    assert start.start(tab.workspace, choice)["job"]["keys"] == keys | {"quince": "5"}


def test_classes_cannot_be_turned_into_numbers(open_tab, fruit):
    fruit.to_csv("fruit.csv", index=False)
    open_tab("fruit.csv", target="size").label(0, "large")
    with pytest.raises(InputError, match="'large' is not a number"):
        open_tab("fruit.csv", target="size", task="regression")
    assert open_tab("fruit.csv", target="size").labels == {0: "large"}


def test_labels_follow_their_rows_and_the_lost_ones_are_named(tab, open_tab, fruit):
    tab.label([40, 41, 42], "fig")
    later = pd.concat([fruit.drop(index=41), fruit[:3].assign(length=1.0, weight=2.0, kind=None)])
    later = later.sort_values("weight", ignore_index=True)
    later.to_csv("fruit.csv", index=False)
    assert tab.workspace.is_outdated
    tab.workspace.read_again()
    figs = [row for row, label in tab.labels.items() if label == "fig"]
    assert sorted(later["weight"][figs]) == sorted(fruit["weight"][[40, 42]])
    [lost] = start.unmatched(tab.workspace)["rows"]
    assert (lost["line"], lost["label"]) == (43, "fig")
    assert str(fruit["weight"][41]) in lost["excerpt"]

    fruit.to_csv("fruit.csv", index=False)
    assert own(open_tab("fruit.csv")) == dict.fromkeys([40, 41, 42], "fig")


def test_the_later_of_her_file_s_label_and_the_page_s_counts(tab, open_tab, fruit):
    tab.label([0, 1, 40, 41], "fig")
    tab.label(2, None)
    fruit.loc[[1, 41], "kind"] = "plum"
    fruit.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv")
    assert [tab.labels.get(row) for row in (0, 1, 2, 40, 41)] == [
        "fig",
        "plum",
        None,
        "fig",
        "plum",
    ]


def test_each_sheet_has_its_own_labels_under_any_name(open_tab, whole):
    with pd.ExcelWriter("book.xlsx") as book:
        for name in ("May", "June"):
            whole.drop(columns="kind").to_excel(book, sheet_name=name, index=False)
    open_tab("book.xlsx").label(0, "may")
    open_tab("book.xlsx", sheet="2").label(1, "june")
    book = openpyxl.load_workbook("book.xlsx")
    book["May"].title = "Spring"
    book.save("book.xlsx")
    assert open_tab("book.xlsx", sheet="june").labels == {1: "june"}
    assert open_tab("book.xlsx", sheet="Spring").labels == {0: "may"}


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows has no such modes")
def test_a_private_file_has_a_private_store(open_tab, fruit, tmp_path):
    fruit.to_csv(path := tmp_path / "fruit.csv", index=False)
    path.chmod(0o600)
    assert open_tab("fruit.csv").workspace.store.path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 5", "has format 5"),
        ("PRAGMA application_id = 7", "not a store"),
        (lambda whole: b"something else" * 99, "cannot be used"),
        (lambda whole: b"", "it is empty"),
        (lambda whole: whole[:-4096] + bytes(4096), "cannot be used"),
    ],
)
def test_a_store_that_cannot_be_read_is_left_as_it_is(tab, open_tab, damage, message):
    path = tab.workspace.store.path
    tab.label(40, "fig")
    tab.workspace.close()
    if isinstance(damage, str):
        database = sqlite3.connect(path)
        database.execute(damage)
        database.close()
    else:
        path.write_bytes(damage(path.read_bytes()))
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        open_tab("fruit.csv")
    assert path.read_bytes() == before


def test_a_label_that_two_tabs_gave_outlasts_the_undo_of_either(tab):
    other = Tab(tab.workspace, "second")
    tab.label(40, "fig")
    other.label(41, "fig")
    other.label(40, "fig")
    other.undo()
    assert own(tab) == {40: "fig", 41: "fig"}
    other.label(40, "fig")
    tab.undo()
    assert own(tab) == {40: "fig", 41: "fig"}


def test_next_month_s_export_gets_the_labels_only_if_the_user_keeps_them(open_tab, whole):
    may = whole.drop(columns="kind").assign(id=[f"T-{i}" for i in range(160)])
    may.to_csv("export.csv", index=False)
    open_tab("export.csv").label_each({40: "fig", 41: "fig", 42: "plum"})
    may.assign(weight=may["weight"] + 50 * (may.index > 40)).to_csv("export.csv", index=False)
    for _ in range(2):
        tab = open_tab("export.csv")
        [warning] = tab.state["job"]["changes"]
        assert "2 of your labels" in warning and "rows 43, 44" in warning
        assert (tab.labels, tab.state["job"]["changed"]) == ({40: "fig"}, 2)
    start.read_again(tab.workspace, start.Reading(keep_changed=True))
    assert tab.labels == {40: "fig", 41: "fig", 42: "plum"}
    assert tab.state["job"]["changes"] == []
    assert open_tab("export.csv").labels == {40: "fig", 41: "fig", 42: "plum"}


def test_no_sheet_takes_another_s_store(open_tab, whole):
    def save(**sheets):
        with pd.ExcelWriter("book.xlsx") as book:
            for name, rows in sheets.items():
                whole[rows].drop(columns="kind").to_excel(book, sheet_name=name, index=False)

    save(Jan=slice(0, 15), Feb=slice(20, 25))
    (tab := open_tab("book.xlsx")).label(0, "first")
    save(Jan=slice(0, 15), Feb=slice(20, 90))
    tab.workspace.read_again()
    assert tab.labels == {0: "first"}
    save(January=slice(0, 15), Feb=slice(20, 90))
    assert open_tab("book.xlsx", sheet="Feb").labels == {}
    assert open_tab("book.xlsx", sheet="January").labels == {0: "first"}


def test_labels_under_a_former_name_are_pointed_out(tab, open_tab, fruit, label):
    tab.label(40, "fig")
    fruit.rename(columns={"kind": "sort"}).to_csv("fruit.csv", index=False)
    hint = "labels under the name 'kind'"
    assert any(hint in text for text in label("fruit.csv", target="sort")[0]["warnings"])
    assert any(hint in notice.text for notice in open_tab("fruit.csv", "sort").job.notices)
    assert open_tab("fruit.csv", "kind").labels == fruit["kind"].dropna().to_dict() | {40: "fig"}


@pytest.mark.parametrize(("others", "kinds"), [({}, ["photo"]), ({"size": [1.5, 2.5] * 15}, [])])
def test_pictures_are_shown_without_their_extra(open_tab, tmp_path, plain_install, others, kinds):
    pd.DataFrame({"photo": write_pictures(tmp_path, 30)[0]} | others).to_csv("in.csv", index=False)
    tab = open_tab("in.csv")
    assert tab.card()["cells"][0]["kind"] == "picture"
    assert tab.job.table.kinds["images"] == kinds


def test_rows_that_are_labeled_before_the_first_fit_count_toward_a_margin(open_tab, blurred):
    blurred.drop(columns="kind").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv")
    tab.job.aim(margin=0.05)
    tab.skip(tab.card()["position"])
    for _ in range(8):
        card = tab.card()
        tab.label(card["position"], blurred["kind"][card["position"]], card["why"])
    assert tab.job.record.share_sample == sorted(tab.job.record.order[1:9])


def test_classes_get_the_keys_that_they_had_in_an_earlier_file(open_tab, whole):
    for name in ("jan.csv", "feb.csv"):
        whole.drop(columns="kind").to_csv(name, index=False)
    tab = open_tab("jan.csv", classes=["pear", "apple"])
    tab.label_each(whole["kind"][:6])
    keys, earlier = tab.job.keys, Knowledge(learn_from=["jan.csv"])
    arguments = File(Path("feb.csv")), Columns("kind"), Fitting("logistic"), earlier
    with closing(Workspace(*arguments)) as february:
        assert february.job.keys == keys == {"pear": "1", "apple": "2"}
