"""`label` and `predict` on long files, here and on a real Dask cluster on loopback."""

import json
import logging
import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

from headstart import HeadstartClassifier, read_table
from headstart.cli import main
from headstart.files import Document, open_table
from headstart.workflows.writing.dask import runner

ROWS, PARTS = 600, 6


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, 3)).round(4), columns=["a", "b", "c"])
    labels = pd.Series(np.where(table["a"] > 0, "high", "low"))
    return table.assign(y=labels.where(table.index % 15 == 14))


@pytest.fixture
def folder(table, tmp_path, monkeypatch):
    monkeypatch.setattr("headstart.workflows.reading.table.SAMPLE_ROWS", 100)
    monkeypatch.setattr("headstart.workflows.store.row_ids.MAX_ROWS", 100)
    (folder := tmp_path / "parts").mkdir()
    for number, part in table.groupby(table.index * PARTS // ROWS):
        part.to_parquet(folder / f"part.{number}.parquet")
    return folder


@pytest.fixture
def scheduler():
    """A scheduler without workers. Its status pages, too, are on loopback only."""
    with LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        protocol="tcp",
        silence_logs=logging.CRITICAL,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def workers(scheduler, tmp_path_factory):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, "--nthreads=1"]
    command += [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        "--no-nanny",
    ]
    home = tmp_path_factory.mktemp("workers")
    processes = [subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def label(capsys, path, out, *options):
    arguments = ["label", path, "--target", "y", "--start", "logistic", "--out", out, "--json"]
    assert main([str(argument) for argument in [*arguments, *options]]) == 0
    return json.loads(capsys.readouterr().out) | {"out": None, "model": None}, read_table(out)


def test_text_is_predicted_on_workers_as_it_is_here(
    tickets, encoder_folder, tmp_path, scheduler, workers, capsys
):
    (folder := tmp_path / "tickets").mkdir()
    table = tickets[["message"]].assign(y=tickets["topic"][:30])
    for number, part in table.groupby(table.index % 2):
        part.to_parquet(folder / f"part.{number}.parquet")
    here = label(capsys, folder, tmp_path / "here", "--encoder", encoder_folder)
    there = label(
        capsys, folder, tmp_path / "there", "--encoder", encoder_folder, "--scheduler", scheduler
    )
    assert here[0] == there[0] and len(here[0]["encoders"]["message"]) == 2
    assert_frame_equal(here[1], there[1])


def test_unfamiliar_rows_are_counted_on_workers_as_they_are_here(
    table, folder, scheduler, workers, headstart, monkeypatch
):
    HeadstartClassifier("logistic", epochs=0).fit(table[["a", "b", "c"]], table["y"]).save("model")
    for path in sorted(folder.iterdir())[PARTS // 2 :]:
        pd.read_parquet(path).eval("b = b / 100").to_parquet(path)
    monkeypatch.setattr("headstart.workflows.predict.PREVIEW_ROWS", 50)
    here = headstart("predict", "model", folder, "--out", "here", "--json").json
    there = headstart(
        "predict", "model", folder, "--out", "there", "--json", "--scheduler", scheduler
    )
    assert there.json | {"out": "here"} == here and here["unfamiliar"] >= ROWS // 2
    assert_frame_equal(read_table("there"), read_table("here"))


def test_a_long_csv_is_labeled_like_a_folder_with_every_label_used(table, folder, capsys):
    table.to_csv(path := folder.with_name("t.csv"), index=False)
    summary, result = label(capsys, path, path.with_name("out.csv"))
    assert summary["labeled"] == table["y"].count()
    assert ((result["y_predicted"] == "high") == (table["a"] > 0)).mean() > 0.85
    assert_frame_equal(result[list(table)], table)
    assert_frame_equal(label(capsys, folder, folder.with_name("out"))[1], result)


def test_an_audit_on_workers_goes_as_it_does_here(table, folder, scheduler, workers, capsys):
    truth, actions = np.where(table["a"] > 0, "high", "low"), []
    for number in range(4):
        options = ("--accuracy", "0.8")
        summary, here = label(capsys, folder, folder.with_name(f"here{number}"), *options)
        out = folder.with_name(f"there{number}")
        again, there = label(capsys, folder, out, *options, "--scheduler", scheduler)
        assert again | {"counts": None} == summary | {"counts": None}
        assert_frame_equal(there, here)
        actions.append(summary["action"])
        if summary["bound"]:
            break
        there["y"] = there["y"].mask(there["y_label_next"].notna(), truth)
        for path, rows in zip(sorted(out.iterdir()), np.split(there.index, PARTS), strict=True):
            there.loc[rows].to_parquet(path, index=False)
        folder = out
    assert "audit" in actions and summary["promise"]["audited"] > 10


def test_a_cluster_without_workers_is_not_waited_for_forever(folder, scheduler, monkeypatch):
    monkeypatch.setattr("headstart.workflows.writing.dask.NO_WORKER_SECONDS", 0)
    with (
        runner(scheduler) as run,
        pytest.raises(ValueError, match="no worker"),
    ):
        open_table(folder).write(folder.with_name("out"), len, run=run)
    assert list(folder.parent.iterdir()) == [folder]


def test_an_address_without_a_scheduler_is_refused(folder, capsys, monkeypatch):
    monkeypatch.setattr("headstart.workflows.writing.dask.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["label", str(folder), "--target", "y", "--scheduler", address]) == 2
    assert "cannot be reached" in capsys.readouterr().err


# The command in a process of its own, where Dask's logging goes where a user sees it.
KILLING_THE_SCHEDULER = """
import os, sys, time
from distributed import Client
from headstart.cli import main
from headstart.workflows.writing import dask

method, pid, status, *arguments = sys.argv[1:]
original = getattr(Client, method)

def kill_first(client, *given, **options):
    setattr(Client, method, original)
    os.kill(int(pid), 9)
    while status not in (client.status, "any"):
        time.sleep(0.01)
    return original(client, *given, **options)

setattr(Client, method, kill_first)
dask.CONNECT_SECONDS = 2
sys.exit(main(arguments))
"""


@pytest.mark.parametrize(
    ("method", "status"), [("submit", "closed"), ("submit", "connecting"), ("nthreads", "any")]
)
def test_a_scheduler_that_dies_gives_one_line(table, folder, method, status):
    """It dies long before the end of a fit, just before it, or while the workers predict."""
    model, file = folder.with_name("model"), folder.with_name("scheduler.json")
    HeadstartClassifier("logistic", epochs=0).fit(table[["a", "b"]], table["y"]).save(model)
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--scheduler-file", file]
    command += ["--host=127.0.0.1", "--port=0", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            with Client(scheduler_file=file, set_as_default=False) as client:
                arguments = ["predict", model, folder, "--scheduler", client.scheduler.address]
            script = [sys.executable, "-c", KILLING_THE_SCHEDULER, method, str(scheduler.pid)]
            run = subprocess.run([*script, status, *arguments], capture_output=True, text=True)
        finally:
            scheduler.kill()
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1), run.stderr
    assert "--scheduler stopped" in run.stderr
    assert set(folder.parent.iterdir()) == {folder, model, file}


def test_only_the_flag_needs_dask(folder, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    label(capsys, folder, folder.with_name("out"))
    assert main(["label", str(folder), "--target", "y", "--scheduler", "127.0.0.1:0"]) == 2
    assert "headstart[dask]" in capsys.readouterr().err


def test_workers_give_the_local_result_also_when_one_is_killed(
    folder, scheduler, workers, capsys, monkeypatch
):
    monkeypatch.chdir(folder.parent)
    summary, local = label(capsys, "parts", "local", "--save-model", "m.headstart")
    marker = folder.with_name("killed")
    write, pids = Document.write, [worker.pid for worker in workers]

    def write_and_kill(document, out, add, **options):
        def add_or_die(rows):
            if rows.index[0] == ROWS // 2 and os.getpid() in pids and not marker.exists():
                marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), 9)  # Windows has no SIGKILL, and ends it all the same
            return add(rows)

        return write(document, out, add_or_die, **options)

    assert main(["predict", "m.headstart", "parts", "--out", "new", "--scheduler", scheduler]) == 0
    capsys.readouterr()
    unlabeled = local["y"].isna()
    columns = ["a", "y_predicted", "y_confidence"]
    assert_frame_equal(read_table("new")[columns][unlabeled], local[columns][unlabeled])

    monkeypatch.setattr(Document, "write", write_and_kill)
    again, remote = label(capsys, "parts", "remote", "--scheduler", scheduler)
    assert [str(worker.pid) for worker in workers if worker.poll()] == [marker.read_text()]
    assert again == summary
    assert_frame_equal(remote, local)
    assert len(list(folder.with_name("remote").iterdir())) == PARTS
