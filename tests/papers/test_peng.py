"""Small versions of the experiments of docs/papers/peng.md, each with what was found."""

import numpy as np
import pytest
from sklearn.base import clone

from benchmarks.papers.peng import experiments, literal
from benchmarks.papers.peng.protocol import authors_split, measure, new_model, synthetic
from benchmarks.papers.peng.published import TABLE_4
from benchmarks.papers.peng.two_points import ZERO_LOSS, fit_two_points
from benchmarks.store import Store
from headstart.starts import Shuffle


def quick(**options):
    return Shuffle(**{"steps": 400, "learning_rate": 0.01} | options)


def narrow(seed=0):
    return new_model(seed, hidden_layer_sizes=(64, 64, 64))


def accuracy(model, problem, start):
    return measure(model, problem, start=start)["accuracy"]


def gain(model, problem):
    return accuracy(model, problem, quick()) - accuracy(model, problem, "he")


@pytest.fixture(scope="module")
def generated():
    """A model that keeps its pretraining on the generator's default table."""
    return narrow(), synthetic()


@pytest.fixture(scope="module")
def shuffled(data):
    return narrow(), authors_split("Shuffled_20")


@pytest.mark.parametrize("activation", ["ReLU", "tanh"])
def test_figure_2_large_weights_bend_the_function(activation):
    small, large = (fit_two_points(activation, deviation, 0) for deviation in (0.004, 0.4))
    assert max(small["loss"], large["loss"]) <= ZERO_LOSS
    assert large["bend"] > 2 * small["bend"]


def test_figure_3_a_short_pretraining_on_random_labels_does_no_clear_harm(data):
    model, problem = narrow(), authors_split("Waveform_noise")
    harmful = clone(experiments.RANDOM_LABELS).set_params(steps=200)
    assert accuracy(model, problem, harmful) == pytest.approx(
        accuracy(model, problem, "he"), abs=1.5
    )


def test_table_3_frozen_features_lose_on_waveform_and_training_them_recovers(data):
    model, problem = narrow(), authors_split("Waveform_small")
    frozen = accuracy(model, problem, quick())
    assert accuracy(model, problem, "he") > frozen + 5
    assert accuracy(model, problem, quick(head="replaced")) > frozen + 5


@pytest.mark.parametrize("table", TABLE_4)
def test_table_4_shuffle_beats_the_papers_pretrained_model(data, table):
    _, (*_, (published, _)) = TABLE_4[table]
    assert accuracy(narrow(), authors_split(table), quick()) > published


def test_figure_4_the_gain_fades_with_more_labels_and_wider_separation(generated):
    model, problem = generated
    assert gain(model, problem) > 10
    assert abs(gain(model, problem.with_labels(500))) < 5
    assert abs(gain(narrow(), synthetic(separation=5))) < 1


def test_only_a_stacked_head_leaves_the_papers_high_train_loss(data):
    problem = authors_split("BanknoteID_small")
    model = literal.literal_model(problem, 0, width=64).set_params(epochs=600)
    replaced, stacked = (
        measure(model, problem, start=Shuffle.paper(head).set_params(epochs=10))
        for head in ("replaced", "stacked")
    )
    assert replaced["train_accuracy"] == stacked["train_accuracy"] == 100
    assert stacked["train_loss"] > 10 * replaced["train_loss"]


def test_the_constructed_head_withstands_wrong_labels(generated):
    model, problem = generated
    noisy = problem.with_wrong_labels(0.2)
    assert np.flatnonzero(noisy.y != problem.y).size == 10
    assert gain(model, noisy) > 10


def test_a_few_hundred_steps_bring_the_gain(shuffled):
    assert accuracy(*shuffled, quick(steps=30)) < 70
    assert accuracy(*shuffled, quick()) > 95


def test_the_first_layer_alone_is_not_enough(shuffled):
    assert accuracy(*shuffled, quick(reuse_layers=1)) < accuracy(*shuffled, quick()) - 5


def test_freezing_helps_a_replaced_head(shuffled):
    free, frozen = (accuracy(*shuffled, quick(head="replaced", freeze_epochs=n)) for n in (0, 150))
    assert frozen > free + 2


@pytest.mark.parametrize("options", [{"classes": 3}, {"clusters": 2}])
def test_the_gain_holds_with_more_classes_and_clusters(options):
    assert gain(narrow(), synthetic(**options)) > 5


def test_pretraining_narrows_the_spread_between_seeds_where_it_works(shuffled):
    model, problem = shuffled
    models = model, narrow(1), narrow(2)
    base, pretrained = ([accuracy(m, problem, start) for m in models] for start in ("he", quick()))
    assert np.std(pretrained) < np.std(base)


def test_redundant_20_fails_only_if_copies_are_shuffled_apart(data):
    model, problem = narrow(), authors_split("Redundant_20")
    assert accuracy(model, problem, quick(tie_copies=False)) < 90
    assert accuracy(model, problem, quick()) > 95


def test_a_resumed_run_adds_only_the_missing_seeds(tmp_path):
    def run(seeds):
        case = experiments.Case("rows", synthetic, Shuffle(steps=1), "steps", 1, "logistic", seeds)
        experiments.run(Store("peng_fast", tmp_path), [case])
        return Store("peng_fast", tmp_path).rows

    first, second = run(1), run(2)
    assert second[:1] == first
    assert [row["seed"] for row in second] == [0, 1]
