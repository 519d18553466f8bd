import errno
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import headstart as package
from headstart.cli.app import app
from headstart.workflows.writing.annotator import Annotator

LABEL = ("label", "in.csv", "--target", "kind", "--start", "logistic")


@pytest.fixture
def saved(headstart, untrained, fruit):
    fruit.to_csv("in.csv", index=False)


def files():
    return sorted(path.name for path in Path().iterdir())


def test_help_loads_neither_torch_nor_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "headstart", "label", "--help"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "pandas", "numpy", "matplotlib"}


@pytest.mark.parametrize("name", get_command(app).commands)
def test_every_command_has_an_example(headstart, name):
    assert f"headstart {name}" in headstart(name, "--help").out.partition("Example")[2]


@pytest.mark.parametrize("command", [[], ["label"]])
def test_help_shows_flags_without_a_value(headstart, command):
    out = headstart(*command, "--help").out
    assert "--help" in out
    assert "bool" not in out.lower()


def test_version(headstart):
    assert headstart("--version").out == f"headstart {package.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["lable"], "'label'"),
        (["label", "in.csv"], "--target"),
        (["label", "absent.csv", "--target", "kind"], "absent.csv"),
        (["label", "in.csv", "--target", "knid"], "Did you mean 'kind'"),
        (["label", "in.csv", "--target", "7"], "'length'"),
        ([*LABEL, "--target", "farm"], "--target is given twice"),
        ([*LABEL, "--target=farm"], "--target is given twice"),
        ([*LABEL, "--find", "plum"], "no row has that label"),
        ([*LABEL, "--start", "fischer"], "'fisher'"),
        ([*LABEL, "--seed", "-1"], "--seed"),
        ([*LABEL, "--device", "abacus"], "abacus"),
        ([*LABEL, "--ignore", "wieght"], "Did you mean 'weight'"),
        ([*LABEL, "--ignore", "length,weight", "--ignore", "farm"], "No column is left"),
        ([*LABEL, "--use", "kind"], "--use 'kind'"),
        ([*LABEL, "--group", "kind"], "--group 'kind'"),
        ([*LABEL, "--task", "regression"], "needs numbers"),
        ([*LABEL, "--out", "in.csv"], "write over"),
        ([*LABEL, "--save-model", "in.csv"], "write over"),
        ([*LABEL, "--out", "a.csv", "--report", "a.csv"], "write over"),
        ([*LABEL, "--out", "a.csv", "--report", "A.CSV"], "write over"),
        ([*LABEL, "--save-model", "a", "--report", "a"], "write over"),
        ([*LABEL, "--report", "absent/a.html"], f"--report {Path('absent/a.html')}"),
        (["predict", "in.csv", "in.csv"], "not a headstart model"),
        (["export", "in.csv", "--out", "in.csv"], "write over"),
        (["compare", "in.csv", "--target", "color"], "--target 'color'"),
    ],
)
def test_bad_input_is_one_line_before_any_fit(headstart, saved, monkeypatch, arguments, named):
    monkeypatch.delattr(package.HeadstartClassifier, "fit")
    before = Path("in.csv").read_bytes()
    assert named in headstart(*arguments).error
    assert files() == ["in.csv"]
    assert Path("in.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("failure", "status", "named"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), 2, os.strerror(errno.ENOSPC)),
    ],
)
def test_a_failed_write_damages_nothing(headstart, saved, monkeypatch, failure, status, named):
    def fail(*_):
        raise failure

    monkeypatch.setattr(Annotator, "tally", fail)
    Path("out.csv").write_text("earlier work")
    run = headstart(*LABEL, "--out", "out.csv")
    assert (run.status, run.err.count("\n")) == (status, 1)
    assert named in run.err
    assert files() == ["in.csv", "out.csv"]
    assert Path("out.csv").read_text() == "earlier work"


def test_a_bug_is_not_passed_off_as_bad_input(headstart, saved, monkeypatch):
    monkeypatch.setattr(Annotator, "tally", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        headstart(*LABEL)
    assert files() == ["in.csv"]


def test_the_summary_fits_a_screen_and_shows_the_labels_as_they_are(headstart, scattered):
    names = {"apple": "[bold]a[/x]", "pear": "\x1b[2J:pear:"}
    table = scattered.assign(kind=scattered["kind"].map(names), id=scattered.index)
    table.to_csv("in.csv", index=False)
    out = headstart(*LABEL).out
    assert sum(len(line) // 80 + 1 for line in out.splitlines()) <= 24
    for part in ("32 labeled, 128 unlabeled", "'id' (an ID)", "90% interval", "most common label"):
        assert part in out
    for part in (
        "model finds",
        "assumes",
        "Wrote in_labeled.csv",
        "Next:",
        "[bold]a[/x]",
        ":pear:",
    ):
        assert part in out
    assert "\x1b" not in out


def test_with_many_classes_the_summary_still_fits_a_screen(headstart, untrained):
    kinds = np.arange(600) % 30
    table = pd.DataFrame({"size": kinds + np.random.default_rng(0).normal(0, 0.1, 600)})
    table["kind"] = pd.Series([f"Group {x % 9} > kind {x} with a rather long name" for x in kinds])[
        ::7
    ]
    table.to_csv("in.csv", index=False)
    out = headstart(*LABEL, "--accuracy", "0.9").out
    assert sum(len(line) // 80 + 1 for line in out.splitlines()) <= 24
    assert all(len(line) < 80 for line in out.splitlines() if line.startswith("  "))
    assert out.count(" more)") == 2 and out.count("Next:") == 1


@pytest.mark.parametrize("command", ["open", "label"])
def test_help_groups_the_options_by_job(headstart, command):
    panels = headstart(command, "--help").out.split("╭")
    jobs = {"Screening papers": "--recall", "Next month": "--learn-from", "as a team": "--raters"}
    for job, option in jobs.items():
        assert [job in panel.splitlines()[0] for panel in panels if option in panel] == [True]


def test_quiet_leaves_only_warnings_and_python_s_are_plain(headstart, saved, monkeypatch):
    tally = Annotator.tally

    def warning_tally(*arguments):
        warnings.warn("something is odd", stacklevel=1)
        return tally(*arguments)

    monkeypatch.setattr(Annotator, "tally", warning_tally)
    run = headstart(*LABEL, "--quiet")
    assert (run.status, run.out, run.err) == (0, "", "Warning: something is odd\n")


def test_the_demo_measures_models_on_hidden_labels_of_numbers_and_of_text(headstart):
    out = headstart("demo", "--start", "logistic").out
    accuracies = [float(line.split()[-1][:-1]) for line in out.splitlines() if line.endswith("%")]
    assert len(accuracies) == 5
    assert all(60 < accuracy < 99 for accuracy in accuracies)
