"""Every command and program of the guide, page by page, on files like those that it speaks of."""

import re
import shlex
import subprocess
import webbrowser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.guesses.replay import completion
from headstart import read_table
from headstart.app import export, server
from headstart.app.learning import proxy
from headstart.workflows.demo_file import CLASSES, tickets
from tests.pages import Tab, ThreadWorker
from tests.texts import citations, write_pictures

GUIDE = Path(__file__).parents[2] / "docs" / "guide"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"`(\w+\.(?:xlsx|ris|txt))`")
ROWS = 120


def write_tables():
    rng, whole = np.random.default_rng(0), tickets(2 * ROWS).drop(columns="received")
    table, truth = whole[:ROWS].drop(columns="topic"), whole["topic"][:ROWS]

    def blurred():
        return truth.mask(rng.random(ROWS) < 0.15, rng.choice(CLASSES, ROWS))

    patients = pd.DataFrame(
        {
            "age": rng.integers(20, 90, ROWS),
            "ward": rng.choice(["a", "b", "c"], ROWS),
            "temperature": rng.normal(37.3, 0.8, ROWS).round(1),
        }
    )
    is_ill = patients.eval("age >= 60 and ward != 'c' or temperature > 38.5")
    tables = {
        "tickets": table,
        "guessed": table.assign(gpt=blurred(), p=rng.random(ROWS).round(2)),
        "answers": table.rename(columns={"channel": "region"}),
        "january_labeled": whole[:ROWS],
        "february": whole[ROWS:].drop(columns="topic"),
        "labeled": table.assign(topic=blurred()),
        "coded": table.assign(Ana=blurred(), Ben=blurred(), Cy=blurred()),
        "patients": patients.assign(diagnosis=is_ill.map({True: "ill", False: "well"})[::2]),
    }
    for name, frame in tables.items():
        frame.to_excel(f"{name}.xlsx", index=False)
    citations("search.ris", ROWS)
    pd.DataFrame({"photo": write_pictures(Path(), 4)[0]}).to_csv("products.csv", index=False)


def write_certificate():
    files = "-out", "cert.pem", "-keyout", "key.pem"
    making = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*making, *files], check=True, capture_output=True)


@pytest.fixture
def run(headstart, monkeypatch, llm, untrained, no_pretraining, small_committee):
    """Runs a line of the guide. In place of serving a page, `open` calls `run.visit(tab)`."""
    monkeypatch.setattr(proxy, "Worker", ThreadWorker)
    monkeypatch.setattr(export, "Worker", ThreadWorker)
    monkeypatch.setattr(webbrowser, "open", lambda address: None)
    monkeypatch.setattr(server, "application", lambda workspace, *_: workspace)
    monkeypatch.setattr(server, "serve", lambda workspace, *_: run.visit(Tab(workspace)))
    llm.answer = lambda request: completion("billing")
    stand_ins = {"http://localhost:11434/v1": llm.url, "labels.example.org": "localhost"}

    def run(line):
        command, _, output = line.partition(" > ")
        program, *words = (stand_ins.get(word, word) for word in shlex.split(command))
        if "--certificate" in words:
            write_certificate()
        if words[0] in ("open", "label", "discover") and "--images" not in words:
            words += ["--encoder", "ngrams"]
        done = headstart(*words)
        assert (program, done.status) == ("headstart", 0), done.err
        if output:
            Path(output).write_text(done.out, "utf-8")

    return run


def look_and_save(tab):
    if tab.job:
        tab.settle()
        assert tab.card(finding=tab.job.settings.searching)["cells"]
        tab.save()


@pytest.mark.parametrize("page", sorted(GUIDE.glob("*.md")), ids=lambda page: page.stem)
def test_a_page_s_commands_run_and_write_the_files_that_it_names(page, run):
    text, namespace, run.visit = page.read_text("utf-8"), {}, look_and_save
    write_tables()
    for language, block in BLOCK.findall(text):
        if language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        elif language == "text":
            Path("mine.txt").write_text(block)
        else:
            for line in block.splitlines():
                run(line)
    written = {path.name for path in Path().rglob("*")}
    assert set(FILE_NAME.findall(text)) <= written


def test_the_demonstration_stops_soon_keeps_its_promise_and_is_taken_up_again(run):
    truth = tickets()["topic"]

    def finish(tab):
        assert 60 < len(tab.label_until(truth, "stop")) < 140
        tab.save()
        tab.aim(0.95)

    def come_back(tab):
        assert len(tab.labels) > 60 and tab.job.accuracy == 0.95

    for run.visit in (finish, come_back):
        run("headstart open --demo")
    finished = read_table("headstart-demo/tickets_labeled.xlsx")["topic_predicted"]
    assert (finished == truth).mean() >= 0.9


@pytest.mark.parametrize("words", [[], ["--demo", "tickets.xlsx"]])
def test_open_takes_a_file_or_the_demonstration(headstart, words):
    assert "--demo" in headstart("open", *words).error
    assert not any(Path().iterdir())
