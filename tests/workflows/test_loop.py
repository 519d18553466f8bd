"""Round after round, with labels typed into the output."""

import csv
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from headstart import load, read_table
from headstart.workflows.added_columns import COUNTED, DRAWN

ADDED = ["kind_predicted", "kind_confidence", "kind_label_next", "kind_note"]


class Workbook:
    suffix = ".xlsx"

    @staticmethod
    def create(path, grid):
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append(row)
        book.create_sheet("notes")["A1"] = "=1+1"
        book.save(path)

    @staticmethod
    def read(path):
        book = openpyxl.load_workbook(path)
        assert book["notes"]["A1"].value == "=1+1"
        return [list(row) for row in book.active.iter_rows(values_only=True)]

    @staticmethod
    def type_in(path, column, cells):
        book = openpyxl.load_workbook(path)
        for row, text in cells.items():
            book.active.cell(row + 1, column + 1, text)
        book.save(path)


class Semicolons:
    suffix = ".csv"

    @staticmethod
    def create(path, grid):
        with path.open("w", newline="", encoding="cp1252") as file:
            csv.writer(file, delimiter=";").writerows(
                [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row]
                for row in grid
            )

    @staticmethod
    def read(path):
        with path.open(newline="", encoding="cp1252") as file:
            return [[cell or None for cell in row] for row in csv.reader(file, delimiter=";")]

    @classmethod
    def type_in(cls, path, column, cells):
        grid = cls.read(path)
        for row, text in cells.items():
            grid[row][column] = text
        cls.create(path, grid)


@pytest.mark.parametrize("sheet", [Workbook, Semicolons])
def test_three_times_around(headstart, untrained, scattered, whole, sheet):
    scattered.insert(0, "code", [f"{row:04}" for row in scattered.index])
    rows = scattered.astype(object).where(scattered.notna(), None).to_numpy().tolist()
    path = Path("fruit").with_suffix(sheet.suffix)
    sheet.create(path, [["Harvest", None, None, None, None], list(scattered), *rows])
    counted = 32
    for turn in range(3):
        before = sheet.read(path)
        options = ["--target", "kind", "--start", "logistic", "--save-model", "model", "--json"]
        summary = headstart("label", path, *options).json
        assert sheet.read(path) == before
        path = Path(summary["out"])
        grid = sheet.read(path)
        assert [row[:5] for row in grid] == [row[:5] for row in before]
        assert grid[1][5:] == ADDED
        assert [row[5] for row in grid[2:]] == whole["kind"].tolist()
        assert list(load("model").feature_names_in_) == ["length", "weight", "farm"]
        assert (summary["labeled"], summary["estimate"]["n_labels"]) == (32 + 10 * turn, counted)

        asked = [i for i, row in enumerate(grid) if i > 1 and row[7]]
        assert [i + 1 for i in asked] == sorted(summary["label_next"])
        counted += sum(DRAWN in grid[i][8] for i in asked)
        sheet.type_in(path, 4, {i: whole["kind"][i - 2] for i in asked})
    assert 32 < counted < 62


def test_a_rerun_gives_the_same_file_and_never_learns_from_predictions(label, fruit):
    _, out = label(fruit)
    summary, _ = label("out.csv", out="again.csv")
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert not summary["warnings"]
    _, again = label(out.assign(kind_predicted="apple", kind_confidence=0.5))
    pd.testing.assert_frame_equal(again, out)


def test_only_the_marks_outlive_a_run(label, scattered, whole):
    _, out = label(scattered)
    drawn = out["kind_note"].str.contains(DRAWN)
    out["kind"] = whole["kind"]
    summary, out = label(out)
    assert summary["estimate"]["n_labels"] == 32 + drawn.sum()
    expected = pd.Series(COUNTED, out.index[::5]).reindex(out.index).mask(drawn, DRAWN)
    assert out["kind_note"].fillna("").tolist() == expected.fillna("").tolist()


def test_columns_of_the_other_task_do_not_go_stale(label, scattered):
    _, out = label(scattered.assign(kind=scattered["kind"].map({"apple": 1, "pear": 2})))
    summary, out = label(out, "--task", "regression", start="least_squares")
    assert out["kind_confidence"].isna().all() and out["kind_low"].notna().all()
    assert summary["labeled"] == 32
    summary, out = label(out, "--task", "classification")
    assert out["kind_confidence"].notna().all() and out["kind_low"].isna().all()
    assert summary["labeled"] == 32 and set(out["kind_predicted"]) == {1, 2}


def test_a_workbook_that_version_0_1_wrote_carries_on(headstart, untrained):
    """It is the output of a second round: 20 first labels, 8 suggested ones and 2 random ones."""
    path = shutil.copy(Path(__file__).parent.parent / "fixtures" / "labeled-0.1.xlsx", ".")
    before, truth = read_table(path), np.tile(["apple", "pear"], 40)
    for labeled in (40, 60):  # its first labels lie in one block, which random rows must check
        asked = read_table(path)["kind_label_next"].dropna().index
        Workbook.type_in(path, 2, {row + 1: truth[row] for row in asked})
        options = ["--target", "kind", "--start", "logistic", "--json"]
        summary = headstart("label", path, *options).json
        assert summary["labeled"] == labeled
        path = summary["out"]
    assert summary["estimate"]["n_labels"] == 44
    assert not summary["warnings"]
    after = read_table(summary["out"])
    assert list(after) == list(before) and (after["kind_predicted"] == truth).all()
    for mark in (COUNTED, DRAWN):
        marked = before["kind_note"].str.contains(mark)
        assert marked.any() and after["kind_note"][marked].str.contains(mark).all()


def test_three_rounds_on_a_real_workbook_from_no_labels(headstart, data):
    book = openpyxl.load_workbook(data / "wild" / "algerian_fires_title_row.xlsx")
    book.active.delete_rows(125, 200)  # a second table under the first
    truth = {cell.row: cell.value.strip() for cell in book.active["N"][2:]}
    for row in truth:
        book.active.cell(row, 14).value = None
    path = "fires.xlsx"
    for labeled in (0, 20, 30):
        book.save(path)
        summary = headstart("label", path, "--target", "Classes", "--json").json
        assert summary["labeled"] == labeled
        path = summary["out"]
        book = openpyxl.load_workbook(path)
        for row in summary["label_next"]:
            book.active.cell(row, 14, truth[row])
    assert summary["estimate"]["n_labels"] == 22
    assert np.mean([book.active.cell(row, 15).value == truth[row] for row in truth]) > 0.9
