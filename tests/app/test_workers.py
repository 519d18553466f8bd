"""A worker's real process. Its work is in this module, which therefore imports little."""

import os
import time
from pathlib import Path
from queue import SimpleQueue

import pytest

from headstart.app import workers

# Only a fault takes so long. Nothing is timed.
PATIENCE_SECONDS = 120


def write_forever(channel, path):
    from headstart.files import replacing

    with replacing(path):
        channel.send(os.read(0, 1))  # would wait, if this were the server's pipe
        while True:
            time.sleep(0.01)


@pytest.fixture
def importable(monkeypatch):
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, paths)))


def test_a_worker_has_no_standard_input_and_cleans_up_when_stopped(
    importable, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "GRACE_SECONDS", PATIENCE_SECONDS)
    messages = SimpleQueue()
    worker = workers.Worker(messages.put, write_forever, tmp_path / "out.csv")
    try:
        assert messages.get(timeout=PATIENCE_SECONDS) == b""
        assert list(tmp_path.iterdir())
    finally:
        worker.stop()
    assert worker._process.wait(PATIENCE_SECONDS) == 143
    assert not list(tmp_path.iterdir())
