import numpy as np
import pytest

from headstart.evaluation.recall import fatal_misses, sample_size, unfound_range


@pytest.mark.parametrize(
    ("found", "recall", "fatal"), [(0, 0.95, 1), (18, 0.95, 1), (19, 0.95, 2), (90, 0.9, 11)]
)
def test_the_fatal_misses_are_the_fewest_that_break_the_recall(found, recall, fatal):
    assert fatal_misses(found, recall) == fatal
    assert fatal_misses(found, 1.0) == 1


@pytest.mark.parametrize(("fatal", "spared"), [(1, 0), (3, 0), (8, 2)])
def test_a_sample_is_just_large_enough_to_meet_the_last_rows_often_enough(fatal, spared):
    rows, last, rng = 400, fatal + spared, np.random.default_rng(0)
    places = np.sort(rng.random((20_000, rows)).argsort(axis=1)[:, :last], axis=1)
    others_before = places[:, spared] - spared
    size = sample_size(rows, fatal, spared)
    assert np.mean(others_before >= size) < 0.085
    assert np.mean(others_before >= size - 8) > 0.085


def test_too_few_rows_for_any_sample_are_all_read():
    assert sample_size(5, 1) == 5 and sample_size(0, 1) == 0


def test_a_full_sample_without_targets_rules_out_the_fatal_misses():
    assert unfound_range(900, sample_size(900, 4), 0) == (0, 3)
    low, high = unfound_range(900, 440, 10)
    assert 3 < low < 10 < high < 20
    assert unfound_range(900, 0, 0) == (0, 900)
