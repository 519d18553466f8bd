import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.encoding import Column, Encoder, as_frame


def test_each_column_becomes_one_column_in_its_own_units():
    table = pd.DataFrame(
        {
            "number": [1.5, None, 1e300],
            "flag": [True, False, None],
            "day": pd.to_datetime(["1970-01-02", None, "1970-01-11"]),
            "wait": pd.to_timedelta(["1min", "2s", None]),
            "ward": ["b", "a", "b"],
        }
    )
    expected = [[1.5, 1, 1, 60, 0], [np.nan, 0, np.nan, 2, 1], [1e300, np.nan, 10, np.nan, 0]]
    np.testing.assert_array_equal(Encoder.fit(table).transform(table), expected)


@pytest.mark.parametrize("chosen", [["b"], [1], [False, True]])
def test_numbers_can_be_declared_categories(chosen):
    encoder = Encoder.fit(pd.DataFrame({"a": [1, 2, 2], "b": [10, 20, 20]}), chosen)
    later = pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": [10.0, 20.0, 30.0]})
    np.testing.assert_array_equal(encoder.transform(later), [[1, 1], [2, 0], [3, np.nan]])


def test_numbers_in_an_array_of_text_are_numbers():
    kinds = [c.kind for c in Encoder.fit(as_frame(np.array([[1.5, "a"], [2, "b"]]))).columns]
    assert kinds == ["number", "category"]


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(ValueError, match="named 'a'"):
        Encoder.fit(pd.DataFrame([[1, 2]], columns=["a", "a"]))


@given(st.lists(st.none() | st.text("abé 1", max_size=3), min_size=1))
def test_codes_lead_back_to_the_text_also_through_json(cells):
    table = pd.DataFrame({"text": pd.Series(cells, dtype=object)})
    encoder = Encoder(
        tuple(
            Column.from_json(json.loads(json.dumps(asdict(column))))
            for column in Encoder.fit(table).columns
        )
    )
    categories = encoder.columns[0].categories
    codes = encoder.transform(table)[:, 0]
    assert [None if np.isnan(code) else categories[int(code)] for code in codes] == cells


def test_periods_are_the_dates_on_which_they_begin():
    table = pd.DataFrame({"month": pd.PeriodIndex(["1970-01", "1970-02", None], freq="M")})
    np.testing.assert_array_equal(Encoder.fit(table).transform(table)[:, 0], [0, 31, np.nan])
