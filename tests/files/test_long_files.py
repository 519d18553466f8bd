"""Sampling and writing block by block, from one file or a folder."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from headstart import read_table
from headstart.files import open_table

LABELED = [0, 13, 14, 59]


@pytest.fixture
def table():
    labels = pd.Series(["a", "b", "a", "b"], LABELED)
    return pd.DataFrame({"x": np.arange(60) ** 2, "y": labels.reindex(range(60))})


@pytest.fixture
def folder(table, tmp_path):
    """Parts that differ as real ones do: one is empty, and some have no type for the labels."""
    (folder := tmp_path / "parts").mkdir()
    for number, start in enumerate(range(0, 65, 5)):
        part = table[start : start + 5].astype({"y": object})
        part.where(part.notna(), None).to_parquet(folder / f"part.{number}.parquet")
    (folder / "_SUCCESS").touch()
    return folder


@pytest.mark.usefixtures("small_blocks")
def test_the_sample_has_every_labeled_row_and_is_the_same_in_any_format(table, folder, save):
    rows, again = (
        open_table(path).sample(10, np.random.default_rng(0), keep=["y"])
        for path in (save(table.to_csv(index=False)), folder)
    )
    assert len(rows) == 14
    assert set(LABELED) <= set(rows.index)
    assert_frame_equal(rows.frame, table.loc[rows.index])
    assert_frame_equal(again.frame, rows.frame)


def test_unlabeled_rows_are_sampled_uniformly(table, save):
    document, rng = open_table(save(table.to_csv(index=False))), np.random.default_rng(0)
    drawn = Counter(row for _ in range(400) for row in document.sample(14, rng, ["y"]).index)
    counts = [drawn[row] for row in range(60) if row not in LABELED]
    # Each is binomial with a mean of 100 and a deviation of 8.7.
    assert 65 < min(counts) <= max(counts) < 135


def test_a_folder_is_written_as_a_folder(table, folder, add):
    document = open_table(folder)
    out = document.output(None)
    counts = document.write(out, add, tally=lambda rows, added: Counter(added["y_guess"]))
    assert counts == {f"r{row}": 1 for row in range(60)}
    assert {file.name for file in out.iterdir()} == {file.name for file in folder.glob("part*")}
    assert_frame_equal(read_table(out), table.join(add(table)))
    assert document.place(14, "y") == "part.2.parquet, row 5, column 'y'"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_folder_is_written_as_one_file_where_the_name_is_a_file(table, folder, add, name):
    open_table(folder).write(out := folder.with_name(name), add)
    assert out.is_file()
    assert_frame_equal(read_table(out), table.join(add(table)))


def test_columns_in_the_paths_are_read(tmp_path):
    table = pd.DataFrame({"year": [2023, 2023, 2024], "x": [1.5, 2.5, 3.5]})
    table.to_parquet(tmp_path / "parts", partition_cols=["year"])
    assert_frame_equal(read_table(tmp_path / "parts"), table)


def test_a_folder_is_whole_or_absent(folder, add, tmp_path):
    document = open_table(folder)
    with pytest.raises(ZeroDivisionError):
        document.write(tmp_path / "out", lambda rows: add(rows) if rows.index[0] < 30 else 1 / 0)
    assert list(tmp_path.iterdir()) == [folder]
    for out, message in [(folder / "out", "inside the input"), (tmp_path, "exists already")]:
        with pytest.raises(ValueError, match=message):
            document.output(out)
