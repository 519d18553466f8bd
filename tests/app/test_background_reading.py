"""The page guesses from n-grams while the encoder reads, and promises nothing until it has."""

from threading import Event

import numpy as np
import pytest

from headstart.app.learning import backlog, proxy
from headstart.app.workspace import Workspace
from headstart.encoding.vectors import fitting
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.errors import InputError
from headstart.networks.runtime import Runtime
from headstart.workflows.options import Columns, File, Fitting, Knowledge
from tests.pages import Tab, ThreadWorker, wait_until
from tests.texts import ticket_table

TICKETS = ticket_table(400).drop_duplicates("message").reset_index(drop=True)
LABELED = list(range(0, 180, 4))


class Gate:
    """Lets the reader through one instalment at a time, and notes what each had."""

    def __init__(self, monkeypatch):
        self.passed, self.is_open, self.error, self._go = [], False, None, Event()
        read = backlog.read

        def gated(channel):
            receive = channel.receive

            def wait():
                instalment = receive()
                if not self.is_open:
                    self._go.wait()
                    self._go.clear()
                if self.error:
                    raise self.error
                self.passed.append([x for _, pieces in instalment.parts for x in pieces])
                return instalment

            channel.receive = wait
            read(channel)

        monkeypatch.setattr(proxy, "read", gated)

    def let_one_pass(self):
        self._go.set()

    def open(self):
        self.is_open = True
        self._go.set()


@pytest.fixture
def gate(monkeypatch):
    monkeypatch.setattr(backlog, "FIRST_PIECES", 80)
    monkeypatch.setattr(fitting, "READ_ROWS", 50)
    return Gate(monkeypatch)


@pytest.fixture
def opened(tmp_path, monkeypatch, encoder_folder, embedded, gate, untrained, no_pretraining):
    monkeypatch.setattr(proxy, "Worker", ThreadWorker)
    workspaces = []

    def opened(name="tickets.csv", table=TICKETS):
        table.assign(topic=table["topic"][LABELED]).to_csv(tmp_path / name, index=False)
        options = Columns("topic"), Fitting("logistic", encoder=str(encoder_folder)), Knowledge()
        workspaces.append(Workspace(File(tmp_path / name, None), *options))
        tab = Tab(workspaces[-1])
        tab.settle()
        return tab

    yield opened
    gate.open()
    for workspace in workspaces:
        workspace.close()


def finish_reading(tab, gate):
    gate.open()
    wait_until(lambda: tab.job.learner.reading is None or tab.job.learner.error)
    tab.settle()


def test_guesses_come_before_any_text_is_read_and_the_progress_is_shown(opened, embedded):
    tab = opened()
    unlabeled = TICKETS.index.difference(LABELED)
    assert (tab.shown["guess"][unlabeled] == TICKETS["topic"][unlabeled]).mean() > 0.9
    assert embedded == []
    assert tab.state["job"]["activity"] == {
        "title": backlog.READING,
        "done": 0,
        "total": len(TICKETS),
    }


def test_the_labeled_rows_and_the_next_ones_are_read_first_and_join_at_once(opened, gate):
    tab = opened()
    planned, before = tab.job.learner.plan.step.rows, tab.job.learner.predictions
    gate.let_one_pass()
    wait_until(lambda: tab.job.learner.serial > before.serial)
    tab.settle()
    assert {*TICKETS["message"][[*LABELED, *planned]], "billing"} <= set(gate.passed[0])
    assert tab.state["job"]["activity"]["done"] == 80
    after = tab.job.learner.predictions
    assert np.isfinite(after.confidence).all() and (after.confidence != before.confidence).any()


def test_no_first_piece_waits_for_a_second_one(opened, gate, encoder_folder):
    long = TICKETS.assign(message=TICKETS["message"] + " please help" * 45)
    finish_reading(opened(table=long), gate)
    encoder = SentenceEncoder.named(str(encoder_folder))
    firsts = {encoder.pieces(text)[0] for text in long["message"]}
    assert firsts <= {*gate.passed[0], *gate.passed[1]}
    assert firsts.isdisjoint(gate.passed[2]) and len(gate.passed[2]) > 3


def test_the_audit_waits_for_the_vectors_and_is_that_of_a_run_that_had_them(opened, gate, embedded):
    tab = opened()
    tab.aim(0.9)
    tab.settle()
    assert tab.job.standing.audit is None
    assert tab.step["action"] == "teach" and tab.card()["why"] not in ("audit", "ahead")
    finish_reading(tab, gate)
    assert tab.state["job"]["activity"] is None
    assert len(embedded) == len(set(embedded))

    gate.passed.clear()
    again = opened("again.csv")
    again.aim(0.9)
    again.settle()
    assert gate.passed == [] and again.job.learner.reading is None
    ours, theirs = tab.job.standing.audit.ranking, again.job.standing.audit.ranking
    np.testing.assert_array_equal(ours.queue, theirs.queue)
    np.testing.assert_array_equal(ours.confidence, theirs.confidence)


def test_the_learner_reads_for_itself_when_the_reader_fails(opened, gate, embedded):
    tab, gate.error = opened(), InputError("Its process has ended.")
    finish_reading(tab, gate)
    assert set(TICKETS["message"]) <= set(embedded) and gate.passed == []


def test_the_progress_goes_on_from_what_an_earlier_run_has_read(opened, encoder_folder):
    SentenceEncoder.named(str(encoder_folder)).vectors(TICKETS["message"][:30].tolist(), Runtime())
    activity = opened().state["job"]["activity"]
    assert (activity["done"], activity["total"]) == (30, len(TICKETS))
