"""The shortcuts that predictions take give what the plain way does."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
import torch
from sklearn.tree import DecisionTreeRegressor

from headstart.networks.containers import Chain, Join
from headstart.networks.dense import Activation, Dense
from headstart.networks.float64 import run_in_float64
from headstart.networks.inputs import Inputs, _count_below
from headstart.networks.layer import run
from headstart.networks.leaf_masks import LeafMasks
from headstart.networks.scaling import fit_inputs

RNG = np.random.default_rng(0)
X = RNG.integers(12, size=(700, 3)).astype(float)


def masks_of(trees):
    """Numbers the splits of all trees first, and then their leaves."""
    sizes = [tree.node_count for tree in trees]
    firsts = np.cumsum(sizes) - sizes
    feature, cut, left, right = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right")
    )
    split = left >= 0
    number = np.argsort(np.argsort(~split, kind="stable"))
    branches = number[(np.c_[left, right] + np.repeat(firsts, sizes)[:, None])[split]]
    masks = LeafMasks.of(feature[split], np.floor(cut[split]), branches, number[firsts])
    return (
        masks,
        lambda: (
            number[firsts + np.c_[*(tree.apply(X.astype("f4")) for tree in trees)]] - split.sum()
        ),
    )


def grown(leaves):
    y = RNG.normal(size=len(X)) * (leaves > 1)
    return DecisionTreeRegressor(max_leaf_nodes=max(leaves, 2), random_state=0).fit(X, y).tree_


@pytest.mark.parametrize("most", [2, 8, 9, 16, 17, 32, 33, 64])
def test_masks_find_the_leaf_that_a_descent_reaches(most):
    """At each size of word, beside a tree that has no split, and with rows that equal a cut."""
    trees = [grown(most), grown(1), grown(most // 2), grown(most)]
    assert trees[0].n_leaves == most and trees[1].n_leaves == 1
    masks, descent = masks_of(trees)
    np.testing.assert_array_equal(masks.reached(X.T), descent())


@pytest.mark.parametrize("sizes", [(2, 65), (1, 1)])
def test_there_are_no_masks_for_a_large_tree_or_without_a_split(sizes):
    assert masks_of([grown(size) for size in sizes])[0] is None


@pytest.fixture
def network():
    robust, standard = (fit_inputs(X, [0, 0, 12], scaling) for scaling in ("robust", "standard"))
    return Join([robust, Chain([deepcopy(robust)]), standard, deepcopy(robust)])


def test_equal_first_layers_are_computed_once_and_others_apart(network, monkeypatch):
    expected, calls, blocks = run(deepcopy(network).double(), X), [], Inputs._blocks
    monkeypatch.setattr(Inputs, "_blocks", lambda *given: calls.append(1) or blocks(*given))
    assert torch.equal(run_in_float64(network, X), expected)
    assert len(calls) == 2
    assert torch.equal(run(pickle.loads(pickle.dumps(network)).double(), X), expected)


def test_rows_that_were_changed_in_place_or_come_from_other_threads_get_their_own_answers(network):
    plain, rows = deepcopy(network).double(), X.copy()
    run_in_float64(network, rows)
    rows += 1
    assert torch.equal(run_in_float64(network, rows), run(plain, rows))
    parts = np.split(X, 70)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda part: run_in_float64(network, part), parts))
    torch.testing.assert_close(torch.cat(found), run(plain, X), rtol=0, atol=0)


def test_there_are_no_masks_where_splits_share_a_branch():
    branches = np.array([[1, 3], [2, 3]])
    assert LeafMasks.of(np.arange(2), np.zeros(2), branches, np.array([0])) is None


@pytest.mark.parametrize("count", [1, 2, 31, 32, 48])
def test_counting_knots_is_a_binary_search(count):
    knots = torch.tensor(np.sort(RNG.integers(1, 11, size=(3, count)))).double()
    z = torch.tensor(X.T).contiguous()
    assert torch.equal(_count_below(knots, z), torch.searchsorted(knots, z))


@pytest.mark.parametrize("count", [0, 1, len(X)])
def test_fused_layers_give_the_plain_result_and_leave_the_rows_alone(count):
    def dense(inputs, outputs):
        return Dense(RNG.normal(size=(outputs, inputs)), RNG.normal(size=outputs))

    relu, rows = Activation("relu"), X[:count] - 6
    inner = Chain([dense(3, 5), relu, Join([Chain([]), Chain([dense(5, 4), relu])])])
    outer = Join([Chain([relu]), inner, Chain([Join([dense(3, 2)]), Activation("tanh")])])
    network = Chain([outer, dense(14, 6), relu, dense(6, 2)])
    torch.testing.assert_close(run_in_float64(network, rows), run(deepcopy(network).double(), rows))
    assert (rows == X[:count] - 6).all()
