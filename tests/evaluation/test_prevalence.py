import numpy as np
import pytest
from scipy.special import expit

from headstart.evaluation.prevalence import Sample, apportion, estimate_counts


def biased_model(rng, rows, share):
    """It thinks that both classes are equally common."""
    y = (rng.random(rows) < share).astype(int)
    second = expit(2 * rng.normal(2 * y - 1))
    return np.column_stack([1 - second, second]), y


def sample_of(rng, labels, share):
    probabilities, y = biased_model(rng, labels, share)
    return Sample(probabilities, np.eye(2)[y], np.ones(labels))


@pytest.mark.parametrize(("share", "labels"), [(0.3, 50), (0.03, 50), (0.1, 400)])
def test_the_interval_covers_and_the_count_beats_the_predictions(share, labels):
    rng, runs = np.random.default_rng(0), []
    for _ in range(200):
        probabilities, y = biased_model(rng, 2000, share)
        found = estimate_counts(probabilities, sample_of(rng, labels, share))
        (count, low, high), true = found[1], y.sum()
        assert found[:, 0].sum() == 2000
        predicted = probabilities.argmax(axis=1).sum()
        runs.append([low <= true <= high, high - low, abs(count - true), abs(predicted - true)])
    covers, width, error, uncorrected = np.mean(runs, axis=0)
    assert covers >= 0.85 and error < uncorrected
    assert width < 2000 * 4 * np.sqrt((share + 1 / labels) / labels)


@pytest.mark.parametrize(("share", "labels"), [(0.2, 300), (0.02, 600)])
def test_it_holds_after_the_likeliest_rows_have_been_labeled_away(share, labels):
    rng, runs = np.random.default_rng(0), []
    for _ in range(600):
        probabilities, y = biased_model(rng, 2000, share)
        left = probabilities[:, 1] < 0.3
        sample = sample_of(rng, labels, share)
        _, low, high = estimate_counts(probabilities[left], sample)[1]
        runs.append([low <= y[left].sum() <= high, high - low])
    covers, width = np.mean(runs, axis=0)
    assert covers >= 0.85 and width < 60


def test_shares_become_whole_numbers_that_add_up():
    assert apportion(np.array([1.0, 1.0, 1.0, 0.0]), 100).tolist() == [33, 34, 33, 0]
