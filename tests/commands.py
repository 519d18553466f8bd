"""Fixtures that run the commands."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.cli import main
from headstart.representation import Representation
from headstart.starts.auto.members import column_averaging, forests
from headstart.workflows import sessions


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The message, once it is clear that the command failed as a user's error should."""
        assert (self.status, self.out) == (2, "")
        assert self.err.count("\n") == 1
        return self.err


@pytest.fixture
def headstart(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def untrained(monkeypatch):
    """Networks stay as they are constructed, which is several times quicker."""
    usual = sessions.session_options
    monkeypatch.setattr(sessions, "session_options", lambda fitting: usual(fitting) | {"epochs": 0})


@pytest.fixture
def label(headstart, untrained):
    """Labels a frame or a file with a quick start. Gives the JSON summary and the output."""

    def label(table, *options, target="kind", start="logistic", out="out.csv"):
        if isinstance(table, pd.DataFrame):
            table.to_csv("in.csv", index=False)
            table = "in.csv"
        arguments = [table, "--target", target, "--start", start, "--out", out, "--json"]
        return headstart("label", *arguments, *options).json, read_table(out)

    return label


@pytest.fixture
def whole():
    """Two well-parted kinds of fruit in turn, every row labeled."""
    rng = np.random.default_rng(0)
    pear = np.arange(160) % 2
    return pd.DataFrame(
        {
            "length": (rng.normal(7, 0.6, 160) + 3.5 * pear).round(2),
            "weight": rng.normal(150, 20, 160).round(1),
            "farm": rng.choice(["north", "south", "Zürich"], 160),
            "kind": np.where(pear, "pear", "apple"),
        }
    )


@pytest.fixture
def fruit(whole):
    """The same with labels on the first 30 rows only."""
    return whole.assign(kind=whole["kind"][:30])


@pytest.fixture
def scattered(whole):
    """The same with labels on every fifth row, which give an estimate as a block does not."""
    return whole.assign(kind=whole["kind"][::5])


@pytest.fixture
def no_pretraining(monkeypatch):
    """Varied rows are picked on the scaled inputs, which spares seconds of pretraining."""
    monkeypatch.setattr(Representation, "feature_network", Representation.inputs)


@pytest.fixture
def small_committee(monkeypatch):
    """Every member, with fewer trees and shorter chains, for tests that are not of accuracy."""
    for name, count in {"TREES": 16, "FOLD_TREES": 4, "BOOSTING_ROUNDS": 10}.items():
        monkeypatch.setattr(forests, name, count)
    monkeypatch.setattr(column_averaging, "STEPS", 10)
