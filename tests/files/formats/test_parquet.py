"""Parquet's own types, and its folders."""

import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headstart import read_table
from headstart.files import open_table


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        ([datetime.time(8, 30)], pd.Timedelta("8h30min")),
        (pd.PeriodIndex(["2024Q2"], freq="Q"), pd.Timestamp("2024-04-01")),
        ([Decimal("19.99")], 19.99),
        ([Decimal("12345678901234567")], 12345678901234567),
    ],
    ids=["time", "period", "decimal", "whole decimal"],
)
def test_stored_types_are_read_as_values_and_written_unchanged(tmp_path, add, stored, read):
    pd.DataFrame({"x": stored}).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path)["x"].tolist() == [read]
    open_table(path).write(out := tmp_path / "out.parquet", add)
    assert pd.read_parquet(out)["x"].equals(pd.read_parquet(path)["x"])


def test_pandas_reads_a_replaced_column_with_its_new_type(tmp_path, add):
    table = pd.DataFrame({"x": [1, None], "y_score": ["a", "b"]}).convert_dtypes()
    table.to_parquet(path := tmp_path / "t.parquet")
    open_table(path).write(out := tmp_path / "out.parquet", add)
    written = pd.read_parquet(out)
    assert written["y_score"].tolist() == [0.5, 1.5] and written["x"].dtype == "Int64"


def test_a_period_is_converted_by_its_name(tmp_path, add):
    pd.DataFrame({"x": pd.PeriodIndex(["2024Q2"], freq="Q")}).to_parquet(tmp_path / "t.parquet")
    open_table(tmp_path / "t.parquet").write(out := tmp_path / "out.csv", add)
    assert pd.read_csv(out)["x"].tolist() == ["2024Q2"]


@pytest.mark.parametrize("name", ["patient", None])
def test_a_named_index_that_is_no_column_is_warned_of_in_converting(tmp_path, add, name):
    table = pd.DataFrame({"x": [1, 2, 3]}, pd.RangeIndex(100, 106, 2, name=name))
    table.to_parquet(path := tmp_path / "t.parquet")
    notices = open_table(path).write(tmp_path / "t.csv", add).notices
    assert any("index" in notice.text for notice in notices) == bool(name)


def test_the_names_of_partitions_are_decoded(tmp_path):
    cities = ["A/B=50%", "New York", "Zürich+"]
    pq.write_to_dataset(pa.table({"city": cities, "x": [1, 2, 3]}), tmp_path, ["city"])
    assert read_table(tmp_path)["city"].tolist() == cities


@pytest.mark.parametrize("inside", ["", "year=2024"])
@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_a_table_with_a_log_of_changes_is_refused_by_name(tmp_path, log, name, inside):
    pq.write_to_dataset(pa.table({"year": [2024], "x": [1]}), tmp_path, ["year"])
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    with pytest.raises(ValueError, match=name):
        read_table(tmp_path / inside)
