"""Whatever the order of labeling and taking back, only the labels at the end matter."""

import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from headstart import Session
from headstart.labeling.job import Job
from headstart.labeling.record import Record
from tests.labeling.jobs import QUICK, tickets, verdict

RNG = np.random.default_rng(0)
KIND = RNG.integers(3, size=120)
X = RNG.normal(size=(120, 3)) + 3 * np.eye(3)[KIND]
TRUTH = np.array(["a", "b", "c"], dtype=object)[KIND]
OPTIONS = {"hidden_layer_sizes": (8,), "random_state": 0}
ROWS = st.integers(0, len(X) - 1)


class Labeling(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.session, self.labels = Session(X, **OPTIONS), np.full(len(X), None)

    def give(self, rows, values):
        self.session.label(rows, values)
        self.labels[rows] = values

    @initialize(count=st.sampled_from([40, 20, 0]))
    def first_labels(self, count):
        self.give(np.arange(count), TRUTH[:count])

    @rule(n=st.integers(1, 2))
    def follow_suggestions(self, n):
        rows = self.session.suggest(n)
        assert not self.labels[rows].any()
        self.give(rows, TRUTH[rows])

    @rule(row=ROWS)
    def label(self, row):
        self.give(row, TRUTH[row])

    @rule(row=ROWS, value=st.sampled_from(["a", "b", "new"]))
    def mislabel(self, row, value):
        self.give(row, value)

    @rule(rank=ROWS)
    def take_back(self, rank):
        if len(rows := np.flatnonzero(self.labels)):
            self.give(rows[rank % len(rows)], None)

    @invariant()
    def the_labels_stand(self):
        given = self.labels.astype(bool)
        assert self.session.classes.tolist() == sorted(set(self.labels[given]))
        assert (self.session.predict()[given] == self.labels[given]).all()

    def teardown(self):
        ours, new = self.session.predict_proba(), Session(X, self.labels, **OPTIONS).predict_proba()
        # The total variation distance. It is not 0, since dear members may lack the last labels.
        assert np.abs(ours - new).sum(axis=1).mean() / 2 < 0.05


def test_any_order_ends_close_to_a_new_session_with_the_same_labels():
    run_state_machine_as_test(Labeling, settings=settings(max_examples=8, stateful_step_count=10))


TICKETS, KINDS = tickets(rows=400, seed=1)
DETOURS = st.tuples(
    st.sampled_from(["mislabel", "take back", "rename", "other goal", "pickle", "rebuild"]),
    st.integers(0, 10_000),
)


def take_detour(session, kind, pick, names):
    """Each ends in the annotations that it began with. ``names`` are the classes' present ones."""
    rows = session.labels.index.to_numpy()[pick % len(session.labels) :][: 1 + pick % 3]
    if kind in ("mislabel", "take back"):
        session.label(rows, "typo" if kind == "mislabel" else None)
        session.next_step(0.9)
        for row in rows[::-1]:
            session.label(row, names[KINDS[row]])
    elif kind == "rename":
        first = sorted(names)[pick % 3]
        session.rename(names[first], new := f"{pick} {first}")
        names[first] = new
    elif kind == "other goal":
        session.next_step([0.5, 0.93, 0.99, 1][pick % 4])
    elif kind == "pickle":
        return pickle.loads(pickle.dumps(session))
    else:
        job = session._job
        standing = list(job.record.answers.values())
        np.random.default_rng(pick).shuffle(order := np.arange(len(standing)))
        record = Record(job.record.order, job.record.codebook).adding(standing[i] for i in order)
        session._job = Job(job.setup, record, job.held)
    return session


def test_the_same_annotations_give_the_same_verdict_whatever_came_between(no_pretraining):
    direct, path = Session(TICKETS, second_look=False, **QUICK), []
    while len(rows := direct.next_step(0.95).rows):
        direct.label(rows, KINDS[rows])
        path.append((rows.tolist(), verdict(direct), direct.predict().tolist()))
    assert sum(bound is not None for _, (*_, bound), _ in path) >= 3

    @settings(max_examples=12)
    @given(st.lists(st.lists(DETOURS, max_size=3), min_size=len(path), max_size=len(path)))
    def check(detours):
        session = Session(TICKETS, second_look=False, **QUICK)
        names = {x: x for x in KINDS.tolist()}
        session.next_step(0.95)
        for (rows, expected, predicted), between in zip(path, detours, strict=True):
            session.label(rows, [names[x] for x in KINDS[rows]])
            for kind, pick in between:
                session = take_detour(session, kind, pick, names)
            assert verdict(session) == expected
            assert session.predict().tolist() == [names[x] for x in predicted]

    check()
