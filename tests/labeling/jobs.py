"""Whole jobs through a session, with a quick model."""

import numpy as np
import pandas as pd

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}


def tickets(names=("bill", "login", "refund"), rows=600, seed=0):
    """Classes that a line gets right on about nine rows in ten."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(len(names), size=rows)
    X = rng.normal(size=(rows, 4)) + 2.4 * np.eye(4)[kind]
    return pd.DataFrame(X, columns=list("abcd")), np.array(names)[kind]


def work(session, y, accuracy=0.95, until="stop", **options):
    """Labels step after step, until one has that action. Gives the steps that were labeled."""
    steps = []
    while (step := session.next_step(accuracy, **options)).action not in (until, "stop"):
        new = [row for row, ask in step.by_row.items() if ask.role != "again"]
        assert len(step.rows) and not set(new) & set(session._job.record.read)
        session.label(step.rows, y[step.rows])
        steps.append(step)
    assert step.action == until
    return steps


def verdict(session, accuracy=0.95):
    step = session.next_step(accuracy)
    return step.action, step.rows.tolist(), step.bound
