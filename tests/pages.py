"""Fixtures for the page: its real server, and a workspace in this process."""

import http.client
import json
import subprocess
import sys
import time
import traceback
from queue import SimpleQueue
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest

from headstart.app import export
from headstart.app.learning import proxy
from headstart.app.views import finish, table
from headstart.app.views import label as label_view
from headstart.app.views.state import state
from headstart.app.workers import Ended
from headstart.app.workspace import Workspace
from headstart.labeling.language_model.client import LanguageModel
from headstart.workflows.options import Columns, File, Fitting, Knowledge

# Only a fault takes so long. Nothing is timed.
PATIENCE_SECONDS = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Server:
    """`headstart open` as a user runs it."""

    def __init__(self, path, *options):
        command = [sys.executable, "-m", "headstart", "open", path, "--no-browser", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(list(map(str, command)), text=True, **pipes)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.port, [self.token] = (
            urlsplit(self.url).port,
            parse_qs(urlsplit(self.url).query)["token"],
        )

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            response.content = response.read()
            return response
        finally:
            connection.close()

    def invited(self, count):
        """Their tokens by name, from the lines after the first."""
        lines = (self.process.stdout.readline().strip() for _ in range(count))
        return {line.partition(":")[0]: line.partition("token=")[2] for line in lines}

    def store(self, folder):
        return next(folder.glob("*.headstart.db"))

    def call(self, name, body=None, token=None):
        response = self.request(f"/api/{name}", body, Authorization=f"Bearer {token or self.token}")
        assert response.status == 200, response.content
        return json.loads(response.content)

    def stop(self):
        """Gives its standard error, which ends only once the learner's process has ended too."""
        if self.process.stderr.closed:
            return ""
        self.process.terminate()
        return self.process.communicate(timeout=PATIENCE_SECONDS)[1]


@pytest.fixture
def serve():
    servers = []

    def serve(*arguments):
        servers.append(Server(*arguments))
        return servers[-1]

    yield serve
    assert not any("Traceback" in error for error in [server.stop() for server in servers])


class IdleWorker:
    """A learner whose first fit never ends."""

    def __init__(self, *arguments):
        pass

    def send(self, message):
        pass

    def stop(self):
        pass


class ThreadWorker:
    """The real work without a process of its own, which would take seconds to start."""

    def __init__(self, receive, work, *arguments, all_cores=False):
        self.inbox = inbox = SimpleQueue()
        tell = receive

        class Channel:
            has_messages = property(lambda self: not inbox.empty())
            send = staticmethod(tell)

            def receive(self):
                if (message := inbox.get()) is None:
                    raise EOFError
                return message

        def run():
            try:
                work(Channel(), *arguments)
            except EOFError:
                pass
            except Exception as error:
                receive(Ended("".join(traceback.format_exception(error))))
            else:
                receive(Ended(None))

        Thread(target=run, daemon=True).start()

    def send(self, message):
        self.inbox.put(message)

    def stop(self):
        self.inbox.put(None)


class Tab:
    """Does to a workspace what a tab of the browser does. Rows are positions."""

    person = ""

    def __init__(self, workspace, name="first"):
        self.workspace, self.name, self.opened = workspace, name, workspace.store.latest_action()

    @property
    def job(self):
        return self.workspace.job

    @property
    def labels(self):
        return {row: self.job.label_of(row) for row in self.job.record.labels}

    @property
    def state(self):
        return state(self.workspace)

    @property
    def step(self):
        return self.state["job"]["step"]

    @property
    def promise(self):
        return finish.promise(self.workspace)

    @property
    def asked(self):
        """The rows of the step to the chosen accuracy."""
        self.settle()
        return self.job.standing.step.rows.tolist()

    @property
    def shown(self):
        """The Table view's rows."""
        ids = self.job.file.ids.ids.tolist()
        return pd.DataFrame(table.rows(self.workspace, table.Rows(rows=ids)))

    def label(self, rows, label, why="opened", seen=None, existing="replace"):
        """Several rows are labeled in bulk."""
        ids = [self.job.file.id(row) for row in ([rows] if isinstance(rows, int) else rows)]
        seen = self.job.journal.revision if seen is None else seen
        own = self._own | {"existing": existing}
        body = label_view.Labeling(rows=ids, label=label, why=why, seen=seen, **own)
        return label_view.label(self.workspace, body, self.person)

    def label_each(self, labels, why="opened"):
        """One by one. The lock makes the learner wait, and so take them all in one fit."""
        with self.workspace.lock:
            for row, label in labels.items():
                self.label(row, str(label), why)

    def label_until(self, truth, *actions):
        """Labels the cards, and lets the learner catch up between steps. Gives their rows."""
        rows = []
        while self.asked and self.step["action"] not in actions:
            with self.workspace.lock:
                action = self.step["action"]
                while self.step["action"] == action:
                    card = self.card()
                    self.label(card["position"], str(truth[card["position"]]), card["why"])
                    rows.append(card["position"])
        assert self.step["action"] in actions
        return rows

    def aim(self, accuracy):
        finish.choose(self.workspace, finish.Goal(accuracy=accuracy))

    def ask(self, name, url, limit):
        """A language model, as after the user has agreed."""
        with self.workspace.lock:
            self.job.consult(LanguageModel(name, url, limit))

    def rename(self, old, new):
        return label_view.rename(self.workspace, label_view.Renaming(old=old, new=new, **self._own))

    def save(self):
        """Gives what Finish shows of the saved files."""
        finish.save(self.workspace, finish.Saving())
        wait_until(lambda: not self.workspace.export.activity)
        assert self.workspace.export.error is None, self.workspace.export.error
        return self.state["export"]

    def skip(self, row):
        body = label_view.Skipping(row=self.job.file.id(row), **self._own)
        return label_view.skip(self.workspace, body)

    def undo(self):
        body = label_view.Undoing(opened=self.opened, **self._own)
        return label_view.undo(self.workspace, body, self.person)

    def card(self, finding=False):
        body = label_view.Next(finding=finding)
        card = label_view.next_card(self.workspace, body, self.person)["card"]
        return card and card | {"position": self.job.file.positions([card["row"]])[0]}

    def answer(self, truth, finding=False):
        """Labels the next row, once the learner has caught up. Gives its card."""
        self.settle()
        if card := self.card(finding):
            self.label(card["position"], str(truth[card["position"]]), card["why"])
        return card

    def settle(self):
        learner = self.job.learner
        wait_until(lambda: learner.error or learner.assessment.serial == learner.serial)
        assert learner.error is None, learner.error

    @property
    def _own(self):
        return {"key": self.job.key, "tab": self.name}


class Guest(Tab):
    person = property(lambda self: self.name)


@pytest.fixture
def blurred():
    """Two kinds that overlap, so that a promise takes an audit and a review."""
    rng = np.random.default_rng(0)
    pear = rng.random(500) < 0.5
    columns = {"length": rng.normal(2.4 * pear).round(4), "weight": rng.normal(size=500).round(4)}
    return pd.DataFrame(columns | {"kind": np.where(pear, "pear", "apple")})


@pytest.fixture
def open_tab(tmp_path, monkeypatch, untrained, no_pretraining, small_committee):
    """Opens a file in this process, and closes the last. Only with `learn` is there a model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(export, "Worker", ThreadWorker)
    workspaces = []

    def close():
        while workspaces:
            workspaces.pop().close()

    def open_tab(
        name, target="kind", learn=False, classes=(), sheet=None, start="logistic", **columns
    ):
        close()
        monkeypatch.setattr(proxy, "Worker", ThreadWorker if learn else IdleWorker)
        arguments = Columns(target, **columns), Fitting(start, encoder="ngrams"), Knowledge(classes)
        workspaces.append(Workspace(File(tmp_path / name, sheet), *arguments))
        workspaces[-1].store.run("PRAGMA synchronous = OFF")  # most of a label's time
        return Tab(workspaces[-1])

    yield open_tab
    close()
