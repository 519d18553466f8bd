"""Stored results of benchmarks are tied to the code that made them."""

import pytest

from benchmarks import provenance
from benchmarks.store import Store

SOURCE = 'RATE = 0.1\n\ndef rate():\n    """Of learning."""\n    return RATE\n'


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("0.1", "0.2", False),
        ("return RATE", "return -RATE", False),
        ("Of learning.", "The rate.", True),
        ("0.1\n", "(0.1)  # small\n\n", True),
    ],
)
def test_only_a_change_of_code_changes_the_fingerprint(tmp_path, old, new, same):
    (tmp_path / "package").mkdir()
    found = []
    for text in (SOURCE, SOURCE.replace(old, new)):
        (tmp_path / "package" / "module.py").write_text(text)
        found.append(provenance.fingerprint([tmp_path]))
    assert (found[0] == found[1]) == same


def test_a_run_is_repeated_only_after_its_code_has_changed(tmp_path, monkeypatch):
    def run(code, table, accuracy):
        monkeypatch.setattr("benchmarks.store.code_of", lambda sources: code)
        Store("suite", tmp_path).run(lambda: {"accuracy": accuracy}, table=table)
        return Store("suite", tmp_path).frame().to_numpy().tolist()

    run("old", "a", 1)
    assert run("old", "b", 2) == run("old", "a", 3) == [["a", 1], ["b", 2]]
    assert run("new", "b", 4) == [["b", 4]]
    assert len((tmp_path / "suite.jsonl").read_text().splitlines()) == 1


def test_every_file_of_results_names_sources_that_exist():
    assert {path.stem for path in provenance.RESULTS.iterdir()} <= provenance.SOURCES.keys()
    named = {source for sources in provenance.SOURCES.values() for source in sources}
    assert [source for source in named if not (provenance.ROOT / source).exists()] == []
