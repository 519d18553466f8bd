import numpy as np
import pytest

from headstart.evaluation.accuracy import Outcomes, Unlabeled, expected_accuracy


def outcomes(correct, copied=False):
    ones = np.ones(len(correct))
    return Outcomes(np.asarray(correct), ones / 2, np.broadcast_to(copied, ones.shape), ones)


def unlabeled(count, copies=0.0):
    return Unlabeled(count, np.arange(count) < copies * count, np.full(count, 0.5))


@pytest.mark.parametrize(("labels", "left"), [(50, 2000), (500, 100), (2000, 60)])
def test_the_interval_covers_the_accuracy_on_however_few_rows_are_left(labels, left):
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        held = outcomes(rng.random(labels) < 0.8)
        low, high = expected_accuracy(held, unlabeled(left), labels, 1)[1]
        covered.append(low <= rng.binomial(left, 0.8) / left <= high)
    assert 0.87 < np.mean(covered) < 0.99


def test_copies_count_by_their_share_of_the_unlabeled_rows():
    copied = np.arange(200) < 100
    held = outcomes(copied | (np.arange(200) % 2 == 0), copied)
    for share in (0.1, 0.9):
        accuracy = expected_accuracy(held, unlabeled(1000, share), 200, 1)[0]
        assert accuracy == pytest.approx(share + (1 - share) / 2, abs=0.01)


def test_copies_that_no_label_can_judge_widen_the_interval():
    held = outcomes(np.arange(200) % 2 == 0)
    low, high = expected_accuracy(held, unlabeled(1000, 1), 200, 1)[1]
    assert low < 0.3 and high == 1


def test_a_model_with_one_answer_gains_nothing_over_its_folds():
    held = outcomes(np.arange(100) < 70)
    assert expected_accuracy(held, unlabeled(1000), 100, 1)[0] > 0.7
    constant = held._replace(constant=True)
    assert expected_accuracy(constant, unlabeled(1000), 100, 1)[0] == pytest.approx(0.7)
