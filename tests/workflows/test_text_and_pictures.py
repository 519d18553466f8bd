from pathlib import Path

import pandas as pd
import pytest

from headstart import load, predict_file, read_table
from headstart.estimators import tables
from tests.texts import write_pictures

NGRAMS = ("--encoder", "ngrams")


@pytest.fixture
def some(tickets):
    return tickets.assign(topic=tickets["topic"][:30])


def test_text_is_found_used_named_and_reported(headstart, tickets, some, monkeypatch):
    monkeypatch.setattr(tables, "CELLS_AT_ONCE", 1000)
    some.assign(ticket=[f"T-{i}" for i in range(90)], hour=[1, 5] * 45).to_excel(
        "in.xlsx", index=False
    )
    options = ("--save-model", "model", "--report", "report.html")
    out = headstart("label", "in.xlsx", "--target", "topic", *NGRAMS, *options).out
    assert "Read as text: 'message'." in out and "Left out: 'ticket'" in out
    assert read_table("in_labeled.xlsx")["topic_predicted"].tolist() == tickets["topic"].tolist()
    assert "message" in Path("report.html").read_text()
    pd.DataFrame({"hour": [1], "message": ["my password is gone"]}).to_csv("new.csv", index=False)
    result = headstart("predict", "model", "new.csv", "--json").json
    assert (result["counts"], result["warnings"]) == ({"login": 1}, [])


def test_options_say_what_is_text(label, some):
    table = some.assign(code=[f"{i % 3}{i:03}" for i in range(90)])
    summary, _ = label(table, *NGRAMS, "--text", "code", target="topic")
    assert summary["encoders"] == {"message": ["ngrams"], "code": ["ngrams"]}
    assert label(some, "--categorical", "message", target="topic")[0]["encoders"] == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--text", "mesage"), "Did you mean 'message'"),
        (("--text", "topic"), "is the target"),
        (("--text", "message", "--images", "message"), "in both --text and --images"),
        (("--encoder", "./absent"), "no such folder"),
        (("--classes", "a,b", "--task", "regression"), "--classes gives classes"),
        (("--rules", "absent.txt"), "absent.txt"),
    ],
)
def test_bad_options_get_one_line(headstart, some, options, message):
    some.to_csv("in.csv", index=False)
    assert message in headstart("label", "in.csv", "--target", "topic", *options).error


def test_a_missing_encoder_is_in_the_summary(label, some, offline):
    summary, _ = label(some, target="topic")
    assert summary["encoders"] == {"message": ["ngrams"]}
    assert sum("cannot be used" in text for text in summary["warnings"]) == 1


def test_the_plain_install_says_what_would_read_text_better(label, some, plain_install):
    assert any("headstart[text]" in text for text in label(some, target="topic")[0]["notices"])


def test_names_label_a_file_without_labels_and_then_meet_her_spelling(label, tickets):
    truth = tickets["topic"].map({"billing": "invoice", "login": "password", "outage": "network"})
    options = (*NGRAMS, "--classes", "invoice, password,network", "--report", "report.html")
    summary, out = label(tickets[["message"]], *options, target="topic", start="auto")
    assert out["topic_predicted"].tolist() == truth.tolist()
    assert summary["estimate"] is None and "names" in summary["verdict"][0]
    assert [(x["labeled"], x["predicted"]) for x in summary["classes"]] == [(0, 30)] * 3
    out["topic"] = truth.str.title().where(out["topic_label_next"].notna())
    summary, out = label(out, *options, target="topic", start="auto", out="second.csv")
    assert out["topic_predicted"].tolist() == truth.str.title().tolist()
    assert len(summary["classes"]) == 3 and summary["estimate"]


def test_names_that_cannot_predict_are_said_to_be_of_no_use_yet(label, whole, no_pretraining):
    summary, out = label(whole.drop(columns="kind"), "--classes", "apple,pear", start="auto")
    assert out["kind_predicted"].isna().all()
    assert any("--classes" in text for text in summary["warnings"])


def test_rules_label_a_file_and_are_measured_on_it(headstart, label, tickets):
    rules = """
        if message contains "NETWORK" then Outage
        if message contains "invoice" then billing
        else login
    """
    Path("rules.txt").write_text(rules)
    table = tickets.assign(topic=tickets["topic"][2:3])
    _, out = label(table, *NGRAMS, "--rules", "rules.txt", target="topic", start="auto")
    assert out["topic_predicted"].tolist() == tickets["topic"].tolist()
    result = headstart(
        "rules", "in.csv", "--target", "topic", "--rules", "rules.txt", "--json"
    ).json
    assert [rule["covers"] for rule in result["rules"]] == [30, 30, 30]


def test_pictures_are_found_beside_the_table_and_the_missing_are_counted(headstart, label):
    Path("shop/img").mkdir(parents=True)
    names, truth = write_pictures(Path("shop/img"), 12)
    cells = [f"img/{name}" for name in names[:-1]] + [
        f"img\\{names[-1]}",
        "img/gone.png",
        "img/lost.png",
    ]
    pd.DataFrame({"photo": cells}).assign(kind=pd.Series(truth[:4])).to_csv(
        "shop/in.csv", index=False
    )
    assert "--images" in headstart("label", "shop/in.csv", "--target", "kind").error
    summary, out = label("shop/in.csv", "--images", "photo", "--save-model", "model", start="auto")
    assert out["photo"].tolist() == cells
    assert out["kind_predicted"].tolist()[:12] == truth.tolist()
    assert summary["encoders"] == {"photo": ["facebook/dinov2-small"]}
    assert out["kind_note"].str.contains("picture cannot").tolist() == [False] * 12 + [True] * 2
    assert any("move the new file" in text for text in summary["warnings"])
    predicted = headstart("predict", "model", "shop/in.csv", "--json").json
    for warnings in (summary["warnings"], predicted["warnings"]):
        assert sum("2 of the pictures" in text and "gone.png" in text for text in warnings) == 1
    with pytest.warns(UserWarning, match="2 of the pictures"):
        found = predict_file(load("model"), "shop/in.csv")
    assert found["kind_predicted"].tolist()[:12] == truth.tolist()
