"""What passes between the commands and a shell: arguments, printed commands and saved output."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from headstart.cli import main
from headstart.workflows import shell
from headstart.workflows.reading.knowledge import read_rules_file

WORDS = {
    r"C:\data\größe.csv": r"C:\data\größe.csv",
    r"C:\my files\a.csv": r'"C:\my files\a.csv"',
    "C:\\my files\\": r'"C:\my files\\"',
    "--target=R&D(2)": '"--target=R&D(2)"',
    "--classes=it's,no": '"--classes=it\'s,no"',
    '--use=5" & more': '"--use=5"" & more"',
    "": '""',
}


def test_a_printed_command_gives_this_system_s_shell_its_words():
    code = "import json, sys; print(json.dumps(sys.argv[1:]))"
    command = shell.shell_words(sys.executable, "-c", code, *WORDS)
    done = subprocess.run(command, shell=True, capture_output=True, check=True)
    assert json.loads(done.stdout) == list(WORDS)


def test_a_command_for_windows_has_double_quotes(monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    assert {word: shell.shell_words(word) for word in WORDS} == WORDS


@pytest.mark.skipif(os.name != "nt", reason="Typer expands arguments on Windows only")
def test_an_argument_is_taken_as_it_is_typed(headstart, fruit, monkeypatch, capsys):
    fruit.to_csv("in1.csv")
    monkeypatch.setattr(sys, "argv", ["headstart", "rules", "in[1].csv", "--target", "kind"])
    assert main() == 2 and "in[1].csv" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["cp1252", "cp932", "utf-8"])
def test_rules_that_are_redirected_to_a_file_are_read_back(headstart, fruit, monkeypatch, encoding):
    monkeypatch.setattr("headstart.starts.rules.STEPS", 5)
    names = {"apple": "jabłko 🍎", "pear": "poire sucrée"}
    table = fruit.assign(kind=fruit["kind"].map(names)).rename(columns={"length": "長さ ø"})
    table.to_csv("in.csv", index=False)
    with Path("rules.txt").open("w", encoding=encoding) as file, redirect_stdout(file):
        assert headstart("rules", "in.csv", "--target", "kind").status == 0
    rules = read_rules_file(Path("rules.txt"))
    assert [condition.column for condition in rules.conditions] == ["長さ ø"]
    assert {rule.label for rule in rules.rules} == set(names.values())
    assert Path("rules.txt").read_bytes().startswith(b"\xef\xbb\xbf") == (encoding != "utf-8")
