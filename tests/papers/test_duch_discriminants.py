"""Small versions of Duch and Adamczak's experiments on discriminants."""

import numpy as np
import pytest
import torch

from benchmarks.papers import medical
from benchmarks.papers.spirals_parity import accuracies, networks, parity, spirals
from benchmarks.store import read_data


def untrained(name, table):
    return medical.cross_validate(medical.network(name, trained=False), table, repeats=1)


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("name", medical.TABLES)
def test_untrained_discriminants_are_as_good_as_scikit_learns(name):
    table = read_data(f"papers/{name}")
    for start in medical.PEERS:
        theirs = medical.cross_validate(medical.peer(start), table, repeats=1)["accuracy"][0]
        allowed = max(1, 200 / len(table))  # a point, or two rows: one repeat is coarse
        assert untrained(start, table)["accuracy"][0] >= theirs - allowed


@pytest.mark.usefixtures("data")
def test_untrained_fisher_beats_the_trained_random_network_and_more_planes_add_little():
    table = read_data("papers/cleveland")
    fisher = untrained("fisher", table)["accuracy"][0]
    random = medical.cross_validate(medical.network(medical.MLP, trained=True), table, repeats=1)
    assert fisher > random["accuracy"][0]
    assert random["epochs"] > 50
    assert untrained("fisher, 8 planes", table)["accuracy"][0] < fisher + 1


def test_overlapping_and_saturated_units_are_counted():
    X = np.random.default_rng(0).normal(size=(50, 30))
    model = medical.network(medical.MLP, trained=False).set_params(random_state=0)
    weight, bias, *_ = model.fit(X, X[:, 0] > 0).network_.parameters()
    counts = {"epochs": 0, "units": 8, "overlapping": 0, "saturated": 0}
    model.predict(X)
    assert medical.diagnose(model, X) == counts
    with torch.no_grad():
        weight[0], bias[5] = -2 * weight[1], 100
    assert medical.diagnose(model, X) == counts | {"overlapping": 2, "saturated": 1}


def test_prototypes_get_further_on_the_spirals_than_random_weights():
    constructed, random = (
        accuracies(spirals(), networks(48)[name], 400, seeds=2)
        for name in ("prototypes", "uniform")
    )
    assert min(constructed) > max(random)


def test_clusters_are_no_help_on_parity():
    assert max(accuracies(parity(), networks(8)["prototypes"], 0, seeds=3)) < 60
    assert min(accuracies(parity(), networks(8)["uniform"], 400, seeds=2)) > 85
