import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr("headstart.starts.auto.members.forests.TREES", 20)
    monkeypatch.setattr("headstart.starts.auto.members.forests.FOLD_TREES", 5)


@pytest.fixture
def payments(no_pretraining):
    """Labels that a line gets right on about 88% of the rows."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["amount", "age", "hour"])
    return X, np.where(X["amount"] + rng.logistic(0, 0.25, 2000) > 0.3, "fraud", "fine")


@pytest.fixture
def orchard():
    """Three kinds of fruit that a length and a weight nearly tell apart, with every label."""
    rng = np.random.default_rng(0)
    kind = rng.choice(3, 300, p=[0.45, 0.4, 0.15])
    X = pd.DataFrame(
        {
            "length": rng.normal(7, 0.7, 300) + 3.5 * (kind == 1),
            "weight": rng.normal(150, 15, 300) - 80 * (kind == 2),
            "farm": rng.choice(["north", "south"], 300),
        }
    )
    return X, pd.Series(np.array(["apple", "pear", "plum"])[kind], name="kind")
