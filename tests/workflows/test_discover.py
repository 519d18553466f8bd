"""`headstart discover`."""

import pytest

from headstart import read_table
from headstart.workflows.reading import codebook_file
from headstart.workflows.reading import table as reading
from tests.labeling.test_discovery import naming
from tests.texts import ticket_table


@pytest.fixture
def discover(headstart, small_committee):
    table = ticket_table(150)
    table["topic"] = table["topic"].where((table.index < 30) & (table["topic"] != "outage"))
    table.to_csv("t.csv", index=False)
    return lambda *options: headstart("discover", "t.csv", "--encoder", "ngrams", *options)


def test_the_groups_are_printed_and_written_as_a_codebook(discover, tmp_path):
    run = discover("--groups", 3)
    assert "Groups among 150 rows, by 'message': 3." in run.out
    book = read_table("t_codebook.csv")
    assert list(book) == ["name", "definition", "count", "example 1", "example 2", "example 3"]
    assert book["count"].sum() == 150
    definitions = codebook_file.read_codebook_file(tmp_path / "t_codebook.csv")
    assert {text.split(",")[0] for text in definitions.values()} == {
        "invoice",
        "password",
        "network",
    }
    assert all(f"{name} (" in run.out for name in definitions)
    assert discover("--json").json["out"] == "t_codebook_2.csv"


def test_with_a_target_it_tells_which_group_fits_no_class(discover):
    found = discover("--target", "topic", "--groups", 3, "--json").json
    assert found["grouped"] == 130
    assert [x["words"][0] for x in found["groups"] if x["is_new"]] == ["network"]


def test_examples_have_the_lines_of_a_sampled_file(discover, monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 80)
    found, messages = discover("--json").json, read_table("t.csv")["message"]
    assert (found["rows"], found["grouped"]) == (150, 80)
    for group in found["groups"]:
        assert [messages[line - 2] for line in group["example_lines"]] == group["examples"]


def test_a_language_model_is_sent_only_the_columns_that_the_user_is_told(discover, llm):
    llm.answer = naming(["one", "two"])
    run = discover("--groups", 2, "--llm", "m", "--llm-url", llm.url, "--out", "c.xlsx", "--quiet")
    assert "1 request will go to 'm'" in run.err and "rows in 'message'." in run.err
    assert "billing" not in str(llm.requests[0].body)
    assert read_table("c.xlsx")["name"].tolist() == ["one", "two"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--groups", 0], "--groups must be"),
        (["--out", "t.csv"], "would write over"),
        (["--out", "c.doc"], "must end in"),
        (["--target", "topik"], "'topic'"),
    ],
)
def test_bad_options_are_refused(discover, options, cause):
    assert cause in discover(*options).error
