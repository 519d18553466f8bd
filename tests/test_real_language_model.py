"""The whole job against Ollama. Its model proves the protocol, and nothing about accuracy."""

import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from headstart import Session
from tests.guessing import TOPICS, guessed_table
from tests.pages import wait_until
from tests.tagging import tagged_table

pytestmark = pytest.mark.usefixtures("small_committee")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LIMIT = 4


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    from huggingface_hub import snapshot_download

    if not (program := shutil.which("ollama")):
        pytest.skip("Ollama is not installed")
    home = tmp_path_factory.mktemp("ollama")
    files = ["*.json", "*.safetensors", "merges.txt"]
    shutil.copytree(snapshot_download(MODEL, allow_patterns=files), home / "model")
    (home / "Modelfile").write_text(f"FROM {home / 'model'}\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    own = {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    quiet = {"env": os.environ | own, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "serve"], **quiet) as server:
        try:
            wait_until(lambda: subprocess.run([program, "list"], **quiet).returncode == 0)
            subprocess.run(
                [program, "create", "smol", "-f", home / "Modelfile"], check=True, **quiet
            )
            yield f"http://{host}/v1"
        finally:
            server.terminate()
    shutil.rmtree(home)


def test_the_whole_job_runs_in_python_on_the_command_line_and_on_the_page(
    ollama, label, open_tab, monkeypatch
):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    table = guessed_table(120, clear=1)
    X, truth = table[["message"]], table["topic"]
    asking = {"llm": "smol", "llm_url": ollama, "llm_limit": LIMIT}
    session = Session(X, classes=TOPICS, text_encoder="ngrams", random_state=0, **asking)
    while (step := session.next_step(0.8)).action != "stop":
        session.label(step.rows, truth[step.rows])
    assert pd.notna(session.guesses).sum() == LIMIT and np.mean(session.predict() == truth) >= 0.8

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in asking.items()]
    flags += ["--classes", ",".join(TOPICS), "--encoder", "ngrams", "--accuracy", 0.8]
    summary, out = label(X, *flags, target="topic", start="auto")
    while summary["action"] != "stop":
        typed = out["topic"].astype(object).mask(out["topic_label_next"].notna(), truth)
        summary, out = label(out.assign(topic=typed), *flags, target="topic", start="auto")
    assert np.mean(out["topic_predicted"] == truth) >= 0.8

    X.to_csv("page.csv", index=False)
    tab = open_tab("page.csv", "topic", learn=True, classes=TOPICS, start="auto")
    tab.ask("smol", ollama, LIMIT)
    tab.aim(0.8)
    wait_until(lambda: tab.job.standing.step)
    tab.label_until(truth, "stop")
    assert "at least 80% accurate" in tab.save()["verdict"]

    for name in ("in.csv", "page.csv"):
        with closing(sqlite3.connect(f"{name}.headstart.db")) as store:
            answers = store.execute("SELECT label, confidence FROM guesses").fetchall()
        assert len(answers) == LIMIT
        assert all(label in TOPICS and 0 < confidence < 1 for label, confidence in answers)


def test_it_gives_tags_and_names_groups(ollama, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    X, asking = tagged_table(60)[["message"]], {"llm": "smol", "llm_url": ollama, "llm_limit": 4}
    options = {"task": "tags", "classes": TOPICS, "text_encoder": "ngrams", "random_state": 0}
    session, plain = Session(X, **options, **asking), Session(X, **options).discover(2)
    guesses = [x for x in session.guesses if x is not None]
    assert guesses and all(set(x) <= set(TOPICS) for x in guesses)
    assert [x.name for x in session.discover(2)] != [x.name for x in plain]
