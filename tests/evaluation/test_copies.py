"""Copies straddle folds as often as the rows to predict are copies, and no more."""

import numpy as np
import pytest

from headstart.evaluation.copies import groups_like_unlabeled, intraclass_correlation, straddling
from headstart.evaluation.folds import stable_folds, stratified_folds
from headstart.evaluation.targets import Targets, fold_groups

NONE = np.zeros(0, dtype=np.int64)


def targets(hashes, y=None, groups=None):
    y = hashes % 2 if y is None else y
    groups = fold_groups(hashes, groups)
    return Targets(y=y, weights=np.ones(len(y)), groups=groups, classes=np.unique(y))


def straddling_share(hashes, unlabeled, **arguments):
    groups = groups_like_unlabeled(targets(hashes, **arguments), hashes, unlabeled)
    return straddling(groups, hashes).mean()


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_as_many_straddle_as_unlabeled_rows_are_copies(share):
    unlabeled = np.arange(100) % 20 + 1000 * (np.arange(100) >= 100 * share)
    assert straddling_share(np.arange(20).repeat(3), unlabeled) == pytest.approx(share)


def test_her_groups_stay_whole_although_their_rows_are_copies():
    hashes = np.arange(20).repeat(3)
    assert straddling_share(hashes, np.arange(100) % 20, groups=hashes) == 0


def test_without_unlabeled_rows_only_copies_that_came_by_chance_straddle():
    rng = np.random.default_rng(0)
    assert straddling_share(rng.integers(30, size=300), NONE) == 1
    assert straddling_share(np.arange(100).repeat(2), NONE) == 0
    oversampled = np.r_[:100, 100 + rng.integers(10, size=100)]
    assert straddling_share(oversampled, NONE, y=np.arange(200) // 100) == 0


def test_straddling_copies_are_in_different_folds():
    hashes = np.tile(np.random.default_rng(0).integers(2**64, size=50, dtype=np.uint64), 2)
    known = targets(np.arange(100))
    for folds in (stratified_folds(known, 5, 0, hashes), stable_folds(known, 5, hashes)):
        assert not any((held[:50] & held[50:]).any() for held in folds)


def test_the_intraclass_correlation_is_that_of_the_labels():
    rng, hashes = np.random.default_rng(0), np.arange(100).repeat(5)
    own, noise = rng.integers(3, size=100)[hashes], rng.integers(3, size=500)
    for kept in (0, 0.7, 1):
        y = np.where(rng.random(500) < kept, own, noise)
        assert intraclass_correlation(y, hashes) == pytest.approx(kept**2, abs=0.1)
