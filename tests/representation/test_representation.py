import numpy as np
import pandas as pd
import pytest

from headstart.encoding import Encoder
from headstart.representation import Architecture, Representation
from headstart.representation.pretraining import FOR_FINE_TUNING
from headstart.representation.row_cache import RowCache

X = np.random.default_rng(0).normal(size=(80, 3))
SMALL = Architecture((8,))


def represent(rows=X, seed=0, architecture=SMALL, earlier=None):
    return Representation(Encoder.fit(pd.DataFrame(rows)), rows, seed, architecture, None, earlier)


def test_a_part_is_the_same_whichever_was_asked_for_first():
    direct, roundabout, rows = represent(), represent(), np.arange(80)
    roundabout.pretrained(FOR_FINE_TUNING)
    roundabout.geometry.features[rows[::-7]]
    np.testing.assert_allclose(
        roundabout.geometry.features[rows], direct.geometry.features[rows], atol=1e-6
    )


def test_training_a_part_does_not_change_what_the_next_caller_gets():
    table = represent()
    for parameter in table.pretrained().parameters():
        parameter.data.zero_()
    assert all(parameter.any() for parameter in table.pretrained().parameters())


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({}, True),
        ({"rows": X[::-1]}, True),
        ({"rows": X + 1}, False),
        ({"rows": X[1:]}, False),
        ({"seed": 1}, False),
        ({"architecture": Architecture((9,))}, False),
    ],
)
def test_what_was_learned_is_reused_only_for_the_same_rows_seed_and_options(change, reused):
    learned = represent().learned
    assert (represent(**change, earlier=learned).learned is learned) == reused


def test_copies_do_not_fill_a_rows_neighbors():
    geometry = represent(X.repeat(30, axis=0)).geometry
    assert sorted(geometry.landmarks // 30) == list(range(80))
    assert not geometry.whitened_graph.walk.diagonal().any()
    assert len(geometry.landmarks_without(np.array([0, 1, 30]))) == 78


def test_a_cache_computes_each_row_once():
    asked = []
    cache = RowCache(10, lambda positions: asked.extend(positions) or 10 * positions)
    assert cache[np.array([7, 2])].tolist() == [70, 20]
    assert cache[np.array([2, 3, 7, 2])].tolist() == [20, 30, 70, 20]
    assert cache[np.array([9, 0, 9, 1, 3])].tolist() == [90, 0, 90, 10, 30]
    assert sorted(asked) == [0, 1, 2, 3, 7, 9]
