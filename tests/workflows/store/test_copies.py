"""Every copy of a table leads to all its labels, and none takes back or overrules a later one."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.workflows.store import database

LABEL = ("--target", "kind", "--start", "logistic")


def save(table, path):
    writers = {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}
    writers[Path(path).suffix](path, index=False)
    return path


def labels(table, target="kind"):
    return table[target].dropna().to_dict()


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.fixture
def answer(whole):
    """Types the true labels into the rows that a copy asks for."""

    def answer(path, truth=whole["kind"]):
        table = read_table(path)
        kind = table["kind"].astype(object).mask(table["kind_label_next"].notna(), truth)
        return save(table.assign(kind=kind), path)

    return answer


@pytest.fixture
def rounds(label, scattered, answer):
    """The labels after two rounds, from in.csv to 1.csv, 2.csv and 3.csv."""
    label(scattered, out="1.csv")
    label(answer("1.csv"), out="2.csv")
    found = labels(label(answer("2.csv"), out="3.csv")[1])
    assert len(found) == 52
    return found


@pytest.mark.parametrize("path", ["in.csv", "1.csv", "2.csv"])
def test_every_copy_leads_to_all_labels(label, rounds, path):
    summary, out = label(path)
    assert labels(out) == rounds and not summary["warnings"]
    assert Path("out.csv").read_bytes() == Path("3.csv").read_bytes()
    assert ("brought up to date" in str(summary["notices"])) == (path != "2.csv")
    assert [name for name in files() if name.endswith(".db")] == ["in.csv.headstart.db"]


@pytest.mark.parametrize(
    ("name", "dropped"),
    [
        ("1.csv", []),
        ("backup.xlsx", []),
        ("backup.parquet", []),
        ("backup.csv", ["confidence", "label_next"]),
        ("backup.csv", ["predicted", "confidence", "note"]),
        ("in_labeled.csv", ["predicted", "confidence", "label_next", "note"]),
    ],
)
def test_an_old_copy_under_any_name_overrules_nothing(label, rounds, name, dropped):
    old, latest = read_table("1.csv"), read_table("3.csv")
    mended, emptied = old.index[old["kind_label_next"].notna()][:2]
    latest.loc[[0, mended, emptied], "kind"] = ["quince", "quince", None]
    expected = labels(label(save(latest, "3.csv"))[1])
    assert expected == labels(latest)
    save(old.drop(columns=[f"kind_{ending}" for ending in dropped]), name)
    assert labels(label(name)[1]) == expected


def test_two_people_s_halves_of_one_copy_add_up(label, scattered, whole):
    _, out = label(scattered)
    for name, rows in (("ann.csv", [1, 2]), ("bo.csv", [3, 4])):
        half = out.assign(kind=out["kind"].fillna(whole["kind"][rows]))
        summary, _ = label(save(half, name))
    assert summary["labeled"] == 36


def test_an_emptied_cell_takes_its_label_back_and_says_so(label, rounds):
    table = read_table("3.csv")
    table.loc[5, "kind"] = None
    summary, out = label(save(table, "3.csv"))
    assert labels(out) == labels(table) == labels(label("in.csv")[1])
    assert "An emptied cell took your label back, in row 7." in summary["notices"]


@pytest.mark.parametrize("path", ["in.csv", "3.csv"])
@pytest.mark.parametrize("cleared", [True, False], ids=["cleared", "deleted"])
def test_a_file_without_any_label_takes_none_back(label, rounds, path, cleared):
    table = read_table(path)
    save(table.assign(kind=None) if cleared else table.drop(columns="kind"), path)
    assert labels(label(path)[1]) == rounds


def test_placeholders_that_are_declared_later_are_no_labels(label, whole, no_pretraining):
    table = whole.assign(kind="todo")
    assert label(table)[0]["labeled"] == 160
    assert label(table, "--missing-label", "todo")[0]["labeled"] == 0


def test_a_copy_with_the_original_s_name_in_another_folder(label, scattered, answer):
    Path("done").mkdir()
    label(scattered, out="done/in.csv")
    expected = labels(label(answer("done/in.csv"), out="done/next.csv")[1])
    assert len(expected) == 42 and labels(label("in.csv")[1]) == expected


def test_the_original_is_overwritten_by_its_copy_and_then_exported_again(label, rounds, scattered):
    shutil.copy("3.csv", "in.csv")
    assert labels(label("in.csv")[1]) == rounds
    assert labels(label(scattered)[1]) == rounds


def test_one_out_for_two_tables_leads_to_the_last_one_s_store(label, scattered, whole, answer):
    Path("done").mkdir()
    label(scattered, out="done/out.csv")
    other = save(
        scattered.assign(weight=scattered["weight"] + 100, length=whole.index), "done/b.csv"
    )
    label(other, "--suggest", 10, out="done/out.csv")
    label(answer("done/out.csv"))
    assert (label(other)[0]["labeled"], label("in.csv")[0]["labeled"]) == (42, 32)


def test_the_store_of_a_read_only_folder_lies_beside_the_copies(
    label, scattered, answer, monkeypatch
):
    Path("shared").mkdir()
    path, mkdir = save(scattered, "shared/in.csv"), os.mkdir

    def refusing(new, *arguments):  # no mode stops an administrator
        if Path(new).parent.name == "shared":
            raise PermissionError(13, "Permission denied")
        mkdir(new, *arguments)

    monkeypatch.setattr(os, "mkdir", refusing)
    label(path, out="1.csv")
    label(answer("1.csv"), out="2.csv")
    assert label(path, out="3.csv")[0]["labeled"] == 42 and os.listdir("shared") == ["in.csv"]  # noqa: PTH208


def test_identical_rows_keep_their_own_labels_through_sorts(label):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(3, size=(200, 2)), columns=["size", "shade"])
    table["kind"] = pd.Series(np.where(table["size"] + rng.random(200) > 1.5, "a", "b"))[::7]

    def tally(table):
        return table[["size", "shade", "kind"]].value_counts().to_dict()

    for column in ("kind_label_next", "kind", "kind_confidence"):
        summary, out = label(table)
        assert tally(out) == tally(table) and "typed" not in str(summary["notices"])
        assert "emptied" not in str(summary["notices"]) and "matched" not in str(summary)
        table = out.sort_values(column, kind="stable")
        table.loc[table["kind_label_next"].notna(), "kind"] = "a"
    assert tally(label(table)[1]) == tally(table)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
@pytest.mark.parametrize("classes", [(1, 2), (False, True)])
def test_classes_keep_their_type_when_the_store_fills_them_in(
    label, scattered, whole, answer, classes, suffix
):
    truth = whole["kind"].map(dict(zip(("apple", "pear"), classes, strict=True))).convert_dtypes()
    path = save(scattered.assign(kind=truth[::5]), f"in.{suffix}")
    label(path, out=f"1.{suffix}")
    label(answer(f"1.{suffix}", truth), out=f"2.{suffix}")
    summary, _ = label(path, "--find", classes[1], out=f"3.{suffix}")
    assert summary["labeled"] == 42 and len(summary["classes"]) == 2
    stored = (
        pd.read_parquet("3.parquet", dtype_backend="pyarrow")
        if suffix == "parquet"
        else pd.read_excel("3.xlsx", dtype=object, engine="openpyxl")
    )
    for column in ("kind", "kind_predicted"):
        cells = stored[column].dropna()
        assert {type(x) for x in cells.tolist()} == {type(classes[0])}
        assert cells.tolist() == truth[cells.index].tolist()


def test_two_targets_in_one_file_keep_apart(label, scattered, whole, answer):
    label(scattered.assign(farm=whole["farm"][1::5]), out="1.csv")
    _, both = label(answer("1.csv"), target="farm", out="2.csv")
    both.loc[[2, 3], "farm"] = ["north", "south"]
    expected = {name: labels(both, name) for name in ("kind", "farm")}
    for name in expected:
        label(save(both, "2.csv"), target=name)
    for name, own in expected.items():
        assert labels(label("in.csv", target=name)[1], name) == own


def test_two_sheets_keep_apart(headstart, untrained, scattered, whole):
    with pd.ExcelWriter("in.xlsx") as book:
        scattered[:80].to_excel(book, sheet_name="May", index=False)
        scattered[80:].to_excel(book, sheet_name="June", index=False)

    def run(path, sheet):
        return headstart("label", path, *LABEL, "--sheet", sheet, "--json").json

    for sheet, typed in (("May", 1), ("June", 2)):
        sheets = pd.read_excel(
            path := run("in.xlsx", sheet)["out"], sheet_name=None, engine="openpyxl"
        )
        sheets[sheet].loc[1:typed, "kind"] = "pear"
        with pd.ExcelWriter(path) as book:
            for name, table in sheets.items():
                table.to_excel(book, sheet_name=name, index=False)
        run(path, sheet)
    assert [run("in.xlsx", sheet)["labeled"] for sheet in ("May", "June")] == [17, 18]


def test_a_class_that_was_replaced_in_one_copy_is_renamed_in_all(label, rounds):
    summary, _ = label(save(read_table("3.csv").replace("pear", "quince"), "3.csv"))
    assert "Every 'pear' has become 'quince', so the class was renamed." in summary["notices"]
    assert labels(label("1.csv")[1]) == {
        row: x.replace("pear", "quince") for row, x in rounds.items()
    }


def test_a_class_that_was_merged_away_can_be_typed_again(label, scattered):
    scattered.loc[[1, 2, 3, 4, 6], "kind"] = "plum"
    _, out = label(label(scattered)[1].replace("plum", "pear"))
    out.loc[[1, 7], "kind"] = "plum"
    summary, again = label(out)
    assert labels(again) == labels(out) and len(summary["classes"]) == 3
    assert labels(label("in.csv")[1]) == labels(out)


def test_mending_all_that_one_copy_has_of_a_class_leaves_its_other_labels(label, rounds):
    _, out = label(save(read_table("in.csv").replace("pear", "apple"), "in.csv"))
    assert labels(out) == rounds | dict.fromkeys(range(0, 160, 5), "apple")


@pytest.mark.parametrize("keep_at_once", [False, True])
def test_next_month_s_export_inherits_labels_only_when_told_to(
    label, scattered, answer, no_pretraining, keep_at_once
):
    table = scattered.assign(
        id=[f"T{7 * row}" for row in scattered.index], shelf=scattered.index % 40
    )
    label(table, out="1.csv")
    expected = labels(label(answer("1.csv"))[1])
    export = table.assign(kind=None, weight=table["weight"] + 0.05)
    for _ in range(0 if keep_at_once else 2):
        summary, _ = label(export)
        assert summary["labeled"] == 0
        assert "--keep-changed keeps the 42 whose rows have only changed" in summary["warnings"][0]
    for options in (["--keep-changed"], []):
        summary, out = label(export, *options)
        assert labels(out) == expected and not summary["warnings"]


def test_a_copy_without_its_store_keeps_its_labels_and_says_what_it_lacks(label, rounds):
    before = label("3.csv")[0]
    Path("sent").mkdir()
    summary, out = label(shutil.copy("3.csv", "sent"), out="sent/out.csv")
    assert labels(out) == rounds and summary["estimate"] == before["estimate"]
    assert "was not found" in summary["notices"][0] and "the audit, later" in summary["notices"][0]


@pytest.mark.parametrize("path", ["in.csv", "3.csv"])
def test_a_damaged_store_gives_a_message_and_is_left_as_it_is(headstart, rounds, path):
    store, before = Path("in.csv.headstart.db"), files()
    whole, page = store.read_bytes(), 4096
    with closing(sqlite3.connect(store)) as db:
        roots = [root - 1 for (root,) in db.execute("SELECT rootpage FROM sqlite_master")]
    zeroed = [whole[: n * page] + bytes(512) + whole[n * page + 512 :] for n in (0, *roots)]
    for damaged in (b"", whole[: len(whole) // 2], *zeroed):
        store.write_bytes(damaged)
        assert "It was left as it is" in headstart("label", path, *LABEL).error
        assert store.read_bytes() == damaged and files() == before


def test_a_refused_run_does_not_settle_the_task(headstart, label, scattered):
    label(scattered.assign(kind=scattered["kind"].map({"apple": 1, "pear": 2})))
    run = headstart("label", "in.csv", *LABEL, "--task", "regression", "--accuracy", "0.9")
    assert "--accuracy is for classes" in run.error
    assert label("in.csv")[0]["task"] == "classification"


def test_a_store_that_another_run_is_writing_is_not_called_damaged(headstart, rounds, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0)
    with closing(database.Store(Path("in.csv.headstart.db"))) as store, store.transaction():
        assert "Another run is using" in headstart("label", "3.csv", *LABEL).error


def test_a_store_that_another_run_has_just_made_is_not_replaced(tmp_path):
    path = tmp_path / "store"
    with closing(database.Store(path, like=tmp_path)) as first:
        database._create(path, tmp_path)
        first.put("", target="kind")
    with closing(database.Store(path)) as second:
        assert second.get("", "target") == "kind"


def test_a_run_on_the_original_tells_of_labels_that_wait_in_the_copy(headstart, answer, whole):
    path = save(whole.assign(kind=None), "in.csv")
    headstart("label", path, *LABEL, "--json")
    summary = headstart("label", path, *LABEL, "--json").json
    assert summary["warnings"] == []
    copy = answer(summary["out"])
    [warning] = headstart("label", path, *LABEL, "--json").json["warnings"]
    assert warning.startswith(f"{Path(copy).name} has changed too")
    assert headstart("label", copy, *LABEL, "--json").json["labeled"] == len(summary["label_next"])
