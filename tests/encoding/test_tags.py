import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.encoding.tags import cells_with_several, indicators, joined, labels_of, read_cells


@pytest.mark.parametrize(
    "cell", ["a; b c", "b c;a", "a, b c", " b  c | a |", '["b c", "a"]', "['a', 'b c']", "a\nb c"]
)
def test_tags_are_read_however_they_are_kept(cell):
    assert joined(read_cells([cell, "a", "b c"])[cell]) == "a; b c"


def test_a_comma_inside_a_name_parts_nothing():
    assert read_cells(["Food, drink"], ["food, drink"]) == {"Food, drink": ["Food, drink"]}
    assert read_cells(["Food, drink; Staff"])["Food, drink; Staff"] == ["Food, drink", "Staff"]
    assert read_cells(['["Food, drink"]', "Food, drink"])["Food, drink"] == ["Food, drink"]
    assert read_cells(["a; b", "b, c"])["b, c"] == ["b", "c"]


def test_a_name_with_a_comma_stays_whole_among_others():
    cell = "Staff, Food, drink"
    assert read_cells([cell], ["Food, drink", "Staff"])[cell] == ["Staff", "Food, drink"]


@pytest.mark.parametrize(
    ("cells", "several"),
    [
        (["a", "b", "a; b"], ["a; b"]),
        (["a", "b", "b, a"], ["b, a"]),
        (["a|b", "b|c"], ["a|b", "b|c"]),
        (["Paris, France", "Lyon, France", "Bonn, Germany"], []),
        (["Yes, often", "Yes, rarely", "No"], []),
        (["Fees; charges", "Login"], []),
    ],
)
def test_lists_of_tags_are_told_from_names(cells, several):
    assert cells_with_several(cells) == several


@given(st.lists(st.lists(st.booleans(), min_size=10, max_size=10), min_size=1))
def test_indicators_and_labels_are_each_others_reverse(rows):
    tags = [f"tag {i}" for i in range(10)]
    np.testing.assert_array_equal(indicators(labels_of(np.array(rows), tags), tags), rows)
