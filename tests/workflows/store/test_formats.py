"""Stores and files of every released format open whole. The fixtures are never written again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.encoding.tags import joined
from headstart.workflows.reading.codebook_file import read_codebook_file
from tests.tagging import as_list, tagged_table

FIXTURES = Path(__file__).parent.parent.parent / "fixtures"


def copy_fixtures(pattern):
    for path in FIXTURES.glob(pattern):
        shutil.copyfile(path, path.name)


def asked(table):
    return table["kind_label_next"].dropna().sort_values().index.tolist()


@pytest.fixture
def column_a():
    """The file with an audit column, and by row its turn in the draw and its checked answer."""
    table = read_table(FIXTURES / "labeled-audit-A.csv")
    fields = table["kind_audit"].dropna().str.split(":")
    turns = fields.str[4].astype(int)
    return table, turns[turns > 0].sort_values(), fields.str[-1]


def test_an_audit_column_gives_its_promise_and_its_answers_and_is_emptied(label, column_a):
    table, _, answers = column_a
    for _ in range(2):
        summary, table = label(table, "--accuracy", "0.9")
        figures = [summary["promise"][name] for name in ("accepted", "audited", "mistakes")]
        assert figures == [192, 39, 3] and table["kind_audit"].isna().all()
        shown = table["kind_predicted"][table["kind"].isna()].dropna()
        assert len(shown) >= 192 and (shown == answers[shown.index]).all()


def test_a_promise_that_an_audit_column_had_finished_stays_finished(label, column_a):
    table, _, answers = column_a
    ranks = table["kind_audit"][table["kind"].isna()].str.split(":").str[3].astype(int)
    table.loc[ranks.sort_values().index[192:], "kind"] = answers
    summary, out = label(table, "--accuracy", "0.9", start="forest")
    assert (summary["action"], summary["promise"]["accepted"]) == ("stop", 192)
    assert (out["kind_predicted"] == table["kind"].fillna(answers)).all()


def test_an_audit_column_goes_on_with_the_rows_that_wait(label, column_a):
    table, turns, _ = column_a
    waiting, truth = turns.index[15:].tolist(), table["kind"].copy()
    table.loc[waiting, "kind"] = None
    summary, out = label(table.sort_values("length"), "--accuracy", "0.9")
    out = out.set_index("id", drop=False).rename_axis(None)
    assert summary["action"] == "audit" and sorted(asked(out)) == sorted(waiting)
    summary, _ = label(out.assign(kind=truth), "--accuracy", "0.9")
    assert [summary["promise"][name] for name in ("accepted", "audited")] == [192, 39]


def test_an_audit_column_without_a_label_begins_with_its_rows(label, column_a):
    table, turns, answers = column_a
    table.loc[turns.index, "kind"] = None
    summary, table = label(table, "--accuracy", "0.9")
    while summary["action"] == "teach":
        table.loc[asked(table), "kind"] = answers
        summary, table = label(table, "--accuracy", "0.9")
    waiting = [row for row in turns.index if pd.isna(table["kind"][row])]
    assert summary["action"] == "audit" and asked(table)[:20] == waiting[:20]


def test_an_audit_column_that_was_sorted_apart_vouches_for_no_other_rows(label, column_a):
    table = column_a[0]
    moved = table.assign(kind_audit=np.roll(table["kind_audit"], 3))
    summary, out = label(moved, "--accuracy", "0.9")
    assert summary["promise"]["accepted"] < 100 and out["kind"].equals(table["kind"])


def test_a_store_of_format_1_gives_its_labels_and_goes_on_with_its_audit(label):
    copy_fixtures("store-1.csv*")
    expected = read_table(FIXTURES / "store-1-labels.csv").set_index("row")
    drawn = expected.dropna(subset="turn")
    for path, copy in (("store-1.csv", "1.csv"), ("1.csv", "2.csv")):
        summary, out = label(path, out=copy)
        assert out["kind"].dropna().to_dict() == expected["label"].dropna().to_dict()
        assert summary["promise"]["audited"] == drawn["label"].count() > 0
        waiting = drawn.index[drawn["label"].isna() & ~drawn["skipped"]]
        assert summary["action"] == "audit" and sorted(asked(out)) == sorted(waiting)


@pytest.mark.filterwarnings("ignore:Column .* has bounds")
def test_a_store_of_format_1_keeps_the_labels_of_rows_whose_cells_are_read_anew(label):
    copy_fixtures("store-1-bounds.csv*")
    assert label("store-1-bounds.csv")[1]["kind"].dropna().to_dict() == {5: "b", 6: "a", 25: "b"}


@pytest.mark.filterwarnings("ignore:Column .* has bounds")
def test_rows_with_such_cells_lose_their_labels_if_other_cells_have_changed(label):
    copy_fixtures("store-1-bounds.csv*")
    table = pd.read_csv("store-1-bounds.csv", dtype=str)
    table.assign(weight=table["weight"] + "7").to_csv("store-1-bounds.csv", index=False)
    assert label("store-1-bounds.csv")[1]["kind"].isna().all()


@pytest.mark.parametrize("path", ["store-2.csv", "store-2_labeled.csv"])
def test_a_store_of_format_2_opens_in_the_middle_of_its_audit(label, path):
    """A class was renamed. Another start shows that the checked answers are the stored ones."""
    copy_fixtures("store-2*")
    written = read_table("store-2_labeled.csv")
    summary, out = label(path, start="forest")
    columns = ["kind", "kind_predicted", "kind_confidence", "kind_label_next"]
    pd.testing.assert_frame_equal(out[columns], written[columns])
    assert set(out["kind"].dropna()) == {"apple", "quince"}
    assert summary["action"] == "audit"
    assert [summary["promise"][name] for name in ("accuracy", "audited")] == [0.9, 20]


def test_a_copy_of_format_2_still_shows_what_was_typed(label):
    copy_fixtures("store-2*")
    table = read_table("store-2_labeled.csv")
    row = table.index[table["kind"].isna() & (table["kind_predicted"] == "apple")][0]
    table.loc[row, "kind_predicted"] = "quince"
    assert label(table)[1].loc[row, "kind"] == "quince"


def test_a_store_of_format_3_has_its_language_models_answers(label):
    copy_fixtures("store-3*")
    summary, _ = label("store-3.csv", "--encoder", "ngrams", target="topic", start="auto")
    assert (summary["labeled"], summary["guesses"]["guessed"]) == (10, 20)


def test_a_store_of_format_3_has_its_tags_and_definitions(label):
    copy_fixtures("store-3-tags*")
    summary, out = label("store-3-tags.csv", "--encoder", "ngrams", target="topic", start="auto")
    given = tagged_table(40)["topic"][:12].str.replace("login", "Tech > Access").map(as_list)
    assert out["topic"].dropna().tolist() == given.map(joined).tolist()
    assert read_codebook_file(Path(summary["codebook"]))["billing"] == "an invoice"


def test_a_store_of_format_4_has_its_peoples_answers_and_its_finished_search(label):
    copy_fixtures("store-4*")
    summary, _ = label("store-4.csv", "--find", "pear", "--recall", "0.8")
    assert (summary["action"], summary["labeled"], summary["find"]["found"]) == ("stop", 93, 39)
    assert (summary["agreement"]["rows"], summary["agreement"]["disputed"]) == (16, 1)
