"""Tables of few distinct rows, where the labels decide how far a copy's label is trusted."""

import numpy as np
import pandas as pd

from headstart import Session

RNG = np.random.default_rng(0)
ENTRY = RNG.integers(30, size=900)
X = pd.DataFrame({"shop": ENTRY % 5, "day": ENTRY // 5}).astype(str)
NOISE = RNG.choice(["keep", "mend", "scrap"], 900, p=[0.6, 0.25, 0.15])
LOOKUP = RNG.choice(["keep", "mend", "scrap"], 30)[ENTRY]
SPREAD = np.arange(0, 840, 7)


def accuracies_and_interval(y, rows):
    """Of the session and of its compiled model, on the other rows."""
    session = Session(X, pd.Series(y).iloc[rows].reindex(X.index), random_state=0)
    model, rest = session.model(), np.delete(np.arange(len(y)), rows)
    assert model.evaluation_ == session.evaluation
    found = [np.mean((answers == y)[rest]) for answers in (session.predict(), model.predict(X))]
    return found, session.evaluation.interval


def test_labels_that_are_noise_are_not_memorized():
    found, (low, high) = accuracies_and_interval(NOISE, SPREAD)
    assert min(found) >= np.mean(np.delete(NOISE, SPREAD) == "keep") - 0.005
    assert low < min(found) and max(found) < high


def test_a_lookup_table_is_learned_and_known_to_be():
    found, (low, high) = accuracies_and_interval(LOOKUP, SPREAD)
    assert 0.85 < low <= min(found) and max(found) <= high


def test_one_label_for_each_entry_is_trusted_but_promises_nothing():
    order = np.random.default_rng(0).permutation(900)
    rows = order[np.unique(ENTRY[order], return_index=True)[1]]
    found, (low, high) = accuracies_and_interval(LOOKUP, rows)
    assert min(found) > 0.9 and low < 0.4 and high == 1


def test_a_lookup_table_of_numbers_is_estimated_truly():
    y = np.random.default_rng(1).normal(size=30)[ENTRY]
    options = {"start": "forest", "epochs": 0, "random_state": 0}
    assert Session(X, pd.Series(y)[::4].reindex(X.index), **options).evaluation.r2 > 0.8
