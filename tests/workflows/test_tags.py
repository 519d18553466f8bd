import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import load, predict_file, read_table
from headstart.app.views import finish
from headstart.workflows.reading import table as reading
from headstart.workflows.reading.codebook_file import read_codebook_file
from tests.tagging import TAGS, as_list, as_matrix, mean_f1, tagged_table

pytestmark = pytest.mark.usefixtures("small_committee")
STYLES = {
    "semicolons": lambda tags: ";".join(tags[::-1]) or "None",
    "commas": lambda tags: ", ".join(tags[::-1]) or "none",
    "bars": lambda tags: " | ".join(tags) or "none",
    "json": json.dumps,
}


@pytest.fixture
def run(label):
    def run(table, *options, **more):
        return label(table, "--encoder", "ngrams", *options, target="topic", start="auto", **more)

    return run


@pytest.fixture
def begun(tagged):
    return tagged.assign(topic=tagged["topic"][:60])


def labeled(summary, key="classes"):
    return {line["label"]: line["labeled"] for line in summary[key]}


@pytest.mark.parametrize("style", STYLES)
def test_a_column_of_tags_is_read_as_such_and_left_as_it_is(run, tagged, style):
    cells = tagged["topic"][:60].map(as_list).map(STYLES[style])
    summary, out = run(tagged.assign(topic=cells))
    assert summary["task"] == "tags" and "is read as tags" in " ".join(summary["notices"])
    assert labeled(summary) == dict(zip(TAGS, as_matrix(tagged["topic"][:60]).sum(0), strict=True))
    written = pd.read_csv("out.csv", keep_default_na=False)["topic"][:60]
    assert written.tolist() == cells.replace("[]", '["none"]').tolist()
    assert out["topic_predicted"][:60].tolist() == tagged["topic"][:60].tolist()
    assert mean_f1(tagged["topic"], out["topic_predicted"]) > 0.9


def test_a_whole_job_keeps_its_promise_and_its_columns_of_tags(run):
    table = tagged_table(300, clear=0.95)
    truth = table.pop("topic")
    options = "--task", "tags", "--classes", ",".join(TAGS), "--tag-columns", "--probabilities"
    summary, out = run(table, *options, "--accuracy", 0.9)
    assert "with ; between tags" in summary["next_step"]
    while summary["action"] != "stop":
        asked = out["topic_label_next"].notna()
        if summary["action"] != "teach":
            assert out[asked].filter(regex="predicted|_tag_|probab").isna().all(axis=None)
        summary, out = run(
            out.assign(topic=out["topic"].astype(object).mask(asked, truth)), "--accuracy", 0.9
        )
        assert summary["columns"] == ["message"]
    assert mean_f1(truth, out["topic_predicted"]) >= 0.9 and summary["labeled"] < 220
    assert summary["verdict"][0] == (
        "The file is at least 90% accurate, with 90% confidence, where a row with some tags wrong "
        "or missing counts as partly right."
    )
    marked = out[[f"topic_tag_{tag}" for tag in TAGS]]
    np.testing.assert_array_equal(marked, as_matrix(out["topic_predicted"]))


def test_tags_typed_over_a_prediction_are_a_label(run, begun):
    _, out = run(begun)
    out.loc[200, "topic_predicted"] = "Outage,billing | new"
    summary, out = run(out)
    assert out.loc[200, "topic"] == "billing; new; outage" and summary["labeled"] == 61


def test_combinations_are_classes_only_with_a_warning_and_can_become_tags(run, begun):
    table = begun.assign(topic=begun["topic"].str.replace("; ", ", "))
    summary, _ = run(table, "--task", "classification")
    assert "billing, login" in labeled(summary) and "--task tags" in summary["warnings"][0]
    assert "--task tags" in run(table)[0]["warnings"][0]
    summary, out = run(table, "--task", "tags")
    assert sorted(labeled(summary)) == TAGS and summary["labeled"] == 60
    assert out["topic_predicted"][:60].tolist() == begun["topic"][:60].tolist()
    assert sorted(labeled(run(table)[0])) == TAGS


def test_a_released_files_audit_keeps_its_labels_classes(label):
    path = Path(__file__).parent.parent / "fixtures" / "labeled-audit-A.csv"
    Path("old.csv").write_text(path.read_text("utf-8").replace("pear", "apple; pear"), "utf-8")
    summary, _ = label("old.csv")
    assert summary["task"] == "classification" and "apple; pear" in labeled(summary)


def test_a_saved_model_predicts_tags(run, headstart, tagged):
    run(
        tagged.assign(topic=tagged["topic"][::4]),
        "--save-model",
        "m.headstart",
        "--report",
        "r.html",
    )
    tagged[["message"]].to_csv("new.csv", index=False)
    result = headstart("predict", "m.headstart", "new.csv", "--tag-columns", "--json").json
    out = read_table(result["out"])
    marked = as_matrix(out["topic_predicted"])
    assert mean_f1(tagged["topic"], out["topic_predicted"]) > 0.9
    assert result["counts"] == dict(zip(TAGS, marked.sum(axis=0), strict=True))
    np.testing.assert_array_equal(out.filter(like="_tag_"), marked)
    found = predict_file(load("m.headstart"), "new.csv", tag_columns=True)
    np.testing.assert_array_equal(found.filter(like="_tag_").astype(int), marked)
    assert all(tag in Path("r.html").read_text() for tag in TAGS)


def test_a_long_file_is_tagged_to_the_stop(run, monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 120)
    table = tagged_table(400)
    truth = table["topic"]
    summary, out = run(table.assign(topic=truth[:60]), "--accuracy", 0.8)
    while summary["action"] != "stop":
        summary, out = run(
            out.assign(topic=out["topic"].mask(out["topic_label_next"].notna(), truth)),
            "--accuracy",
            0.8,
        )
    assert mean_f1(truth, out["topic_predicted"]) > 0.9


@pytest.mark.parametrize(
    "option", ["--rules=rules.txt", "--start=forest", "--class-weight=balanced"]
)
def test_an_option_that_does_not_suit_tags_leaves_a_job_of_classes_as_it_is(
    run, headstart, begun, option
):
    run(begun, "--task", "classification")
    Path("rules.txt").write_text('if message contains "invoice" then billing')
    assert "tags" in headstart("label", "in.csv", "--target=topic", "--task=tags", option).error
    assert run(begun)[0]["task"] == "classification"


def test_too_many_tags_are_refused_with_their_row(headstart):
    table = tagged_table(320).assign(topic=[f"login; x{i}y{i}" for i in range(320)])
    table.to_csv("t.csv", index=False)
    error = headstart("label", "t.csv", "--target", "topic").error
    assert "301" in error and "'x299y299' is one tag too many; the limit is 300" in error


def test_a_codebook_is_read_remembered_and_written_with_counts(run, tagged):
    rows = [
        ["Money, fees", "an invoice", ""],
        ["Access", "password", "Tech"],
        ["Net", "network", "Tech"],
    ]
    pd.DataFrame(rows, columns=["Code", "Definition", "Parent"]).to_excel("book.xlsx", index=False)
    names = dict(zip(TAGS, ["Money, fees", "Tech > Access", "Tech > Net"], strict=True))
    truth = tagged.pop("topic").replace(names, regex=True)
    _, out = run(tagged, "--codebook", "book.xlsx", "--task", "tags")
    assert (out["topic_predicted"][truth == "Tech > Net"] == "Tech > Net").mean() > 0.8
    summary, _ = run(out.assign(topic=truth[:60]))
    assert labeled(summary, "parents") == {"Tech": truth[:60].str.contains("Tech").sum()}
    book = pd.read_csv(summary["codebook"]).set_index("name")
    assert book["definition"].to_dict() == dict(
        zip(names.values(), [x[1] for x in rows], strict=True)
    )
    assert book["labeled"].to_dict() == labeled(summary)
    assert book.loc["Tech > Net", "parent_count"] == summary["parents"][0]["count"]
    assert (
        book.loc["Tech > Net", "example_1"]
        in tagged["message"][:60][truth == "Tech > Net"].tolist()
    )
    again, _ = run("out.csv", "--codebook", summary["codebook"], out="again.csv")
    assert labeled(again) == labeled(summary) and Path(summary["codebook"]).exists()


def test_plain_classes_get_no_codebook_and_defined_ones_do(run, tickets):
    table = tickets.assign(topic=tickets["topic"][:12])
    assert run(table)[0]["codebook"] is None and not list(Path().glob("*codebook*"))
    Path("book.csv").write_text("name,definition\nBilling,=an invoice\nspare,anything else\n")
    book = read_table(run(table, "--codebook", "book.csv")[0]["codebook"]).set_index("name")
    assert (
        sorted(book.index) == [*TAGS, "spare"] and "an invoice" in book.loc["billing", "definition"]
    )


@pytest.mark.parametrize("task", ["tags", "classification"])
def test_a_label_may_leave_its_parent_out(run, tickets, task):
    Path("book.csv").write_text("parent,name\nTech,Login\nTech,outage\nOld,outage\n")
    summary, out = run(
        tickets.assign(topic=tickets["topic"][:12]), "--codebook", "book.csv", "--task", task
    )
    assert {x for x, n in labeled(summary).items() if n} == {"billing", "Tech > Login", "outage"}
    assert out["topic"][1] == "login" and labeled(run(out)[0]) == labeled(summary)


def test_a_codes_label_is_part_of_its_definition(headstart):
    Path("book.csv").write_text("code,label,description\n1,Food,the dishes\n2,Staff,\n")
    assert read_codebook_file(Path("book.csv")) == {"1": "Food: the dishes", "2": "Staff"}


def test_the_page_and_its_learner_agree_on_the_stop(open_tab):
    table = tagged_table(300, clear=0.9)
    table[["message"]].to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", learn=True, classes=TAGS, start="auto", task="tags")
    tab.aim(0.75)
    tab.label_until(table["topic"], "stop")
    tab.settle()
    assert finish.costs(tab.workspace, finish.Goal())["costs"][0]["total"] == 0
    audit = tab.job.standing.audit
    rows = audit.sample
    score = mean_f1(table["topic"][rows], audit.ranking.answers(rows, str))
    assert f"add up to about {round((1 - score) * len(rows))} of {len(rows)}" in tab.promise[1]
