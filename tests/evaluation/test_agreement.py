import krippendorff
import numpy as np
import pandas as pd
import pytest

from headstart.evaluation.agreement import alpha, joined_labels


def crowd(seed, accuracies, items=300, classes=3):
    rng, people = np.random.default_rng(seed), len(accuracies)
    truth = rng.integers(classes, size=items)
    item, person = np.repeat(np.arange(items), people), np.tile(np.arange(people), items)
    wrong = (truth[item] + rng.integers(1, classes, len(item))) % classes
    right = rng.random(len(item)) < np.array(accuracies)[person]
    return truth, item, person, np.where(right, truth[item], wrong)


@pytest.mark.parametrize("name", ["fact_or_opinion_experts", "media_bias_crowd"])
def test_alpha_is_that_of_the_krippendorff_package(data, name):
    table = pd.read_csv(data / "people" / f"{name}.csv.gz")
    counts = pd.crosstab(table["row"], table["answer"]).to_numpy()
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    found, low, high = alpha(*(pd.factorize(table[x])[0] for x in ("row", "answer")))
    assert found == pytest.approx(expected) and low < found < high < low + 0.06


def test_the_interval_holds_the_alpha_of_very_many_rows():
    _, items, _, labels = crowd(0, [0.85] * 2, 20_000)
    true = alpha(items, labels)[0]
    ends = [alpha(x[1], x[3])[1:] for x in (crowd(seed, [0.85] * 2, 60) for seed in range(40))]
    assert np.mean([low <= true <= high for low, high in ends]) >= 0.8


def test_a_few_rows_without_disagreement_leave_much_open_and_one_class_everything():
    found, low, high = alpha(np.repeat(range(6), 2), np.repeat([0, 1] * 3, 2))
    assert found == high == 1 and low < 0.5
    assert np.isnan(alpha(np.repeat(range(6), 2), np.zeros(12, int))).all()


def test_two_careful_people_outweigh_three_careless_ones():
    truth, items, people, labels = crowd(0, [0.95, 0.95, 0.4, 0.4, 0.4])
    majority = pd.crosstab(items, labels).to_numpy().argmax(axis=1)
    joined = joined_labels(items, people, labels).argmax(axis=1)
    assert np.mean(joined == truth) > np.mean(majority == truth) + 0.05
