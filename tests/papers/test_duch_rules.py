"""Small versions of the experiments on logical rules, which assert what the full ones found."""

import numpy as np
import pytest

from benchmarks.papers import soft_rules, thyroid


@pytest.fixture
def errors(data):
    return lambda name, seed=0: thyroid.errors(thyroid.MODELS[name](seed))


def test_the_printed_rules_make_32_errors_and_fewer_once_trained(errors):
    assert errors("printed rules, untrained") == {
        "train": 8,
        "test": 32,
        "rules": 3,
        "conditions": 12,
    }
    assert errors("printed rules, trained")["test"] <= 24


def test_training_mends_rough_rules(errors):
    assert errors("rough rules, untrained")["test"] > 50
    assert errors("rough rules, trained")["test"] <= 27


def test_learned_rules_and_a_tree_match_the_papers_best_and_neighbors_do_not(errors):
    learned = errors("learned rules")
    assert learned["test"] <= 25
    assert learned["rules"] <= 5
    assert learned["conditions"] <= 15
    assert errors("tree")["test"] <= 25
    assert errors("nearest neighbor")["test"] > 200


def test_softening_the_thyroid_rules_far_hurts(data):
    softened = thyroid.SLOPE_MODELS["printed, trained from 3,000"](10, 0)
    assert thyroid.errors(softened.set_params(epochs=100))["test"] > 2 * 32


def test_soft_gates_round_the_corners_of_a_rule():
    axis, output = soft_rules.borders(5, points=61)
    inside = output > 0.5
    at = np.searchsorted(axis, [-0.95, -0.05])  # the grid's points at -0.9 and 0
    assert inside[at[0], at[1]]
    assert inside[at[1], at[0]]
    assert not inside[at[0], at[0]]


def test_softening_helps_only_where_the_target_is_graded(monkeypatch):
    monkeypatch.setattr("headstart.starts.rules.STEPS", 50)
    for graded in (True, False):
        hard, soft = (soft_rules.graded_errors(graded, slope, 0)["degree"] for slope in (3000, 20))
        assert (soft < hard) == graded
