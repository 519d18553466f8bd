from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import pytest

from benchmarks.guesses.replay import Reply
from headstart import InputError, read_table
from headstart.app.search import Filter, Query
from headstart.app.views import label as label_view
from headstart.app.views import progress, start, table
from tests.guessing import TOPICS, asked
from tests.pages import wait_until


@pytest.fixture
def truth(guessed, open_tab):
    guessed.drop(columns="topic").to_csv("t.csv", index=False)
    return guessed["topic"].to_numpy()


def apply(tab, kinds, **more):
    """Start's form, with the classes as it lists them."""
    listed = start.preview(tab.workspace, start.Target(target="topic"))["classes"]
    choice = {"classes": [x["name"] for x in listed if x["named"]]} | more
    body = start.Choice(target="topic", task="classification", kinds=kinds, **choice)
    return start.start(tab.workspace, body)


def answered(tab):
    return pd.notna(tab.job.given_guesses(np.arange(len(tab.job.file)))).sum()


def rows(tab, **query):
    return tab.job.file.positions(table.order(tab.workspace, Query(**query))["rows"])


def test_a_column_marked_in_start_brings_its_classes_and_takes_them_along(open_tab, truth):
    tab = open_tab("t.csv", "topic", start="auto")
    assert sorted(apply(tab, {"gpt": "guesses"})["job"]["classes"]) == TOPICS
    assert apply(tab, {"gpt": "ignore"})["job"]["classes"] == []
    apply(tab, {"gpt": "guesses"})
    assert apply(tab, {"gpt": "guesses"}, classes=TOPICS[:2])["job"]["classes"] != TOPICS
    apply(tab, {"p": "ignore"}, classes=[])
    apply(tab, {"gpt": "guesses"})
    assert not {*TOPICS} & {*apply(tab, {"p": "guesses"}, classes=TOPICS[1:])["job"]["classes"]}
    apply(tab, {"gpt": "guesses"})
    with pytest.raises(InputError, match="Only one column can hold the guesses"):
        apply(tab, {"gpt": "guesses", "p": "guesses"})
    assert open_tab("t.csv", "topic", start="auto").job.settings.guesses == "gpt"


def test_rows_that_check_the_model_show_no_guess_of_either_kind(open_tab, guessed, truth):
    tab = open_tab("t.csv", "topic", learn=True, start="auto", guesses="gpt", guess_confidence="p")
    tab.settle()
    assert tab.shown["given"].tolist() == guessed["gpt"].tolist()
    first = tab.card()
    assert (first["why"], first["guess"], first["given"]) == ("random", None, None)
    assert tab.shown.loc[first["position"], ["guess", "given"]].isna().all()
    assert [tab.answer(truth)["why"] for _ in range(6)] == ["random"] * 6
    tab.aim(0.9)
    tab.label_until(truth, "audit")
    hidden, shown = tab.asked, tab.shown
    assert shown.loc[hidden, ["guess", "given"]].isna().all(axis=None)
    card = label_view.one_card(tab.workspace, label_view.Row(row=tab.job.file.id(hidden[0])))
    assert card["given"] is None and [x["column"] for x in card["cells"]] == ["message"]
    assert rows(tab, search="outage") == [] and not {*hidden} & {*rows(tab, status="differing")}
    with pytest.raises(InputError, match="no column 'gpt'"):
        rows(tab, filters=[Filter(column="gpt", operator="==", value="login")])
    assert not {*hidden} & {x - 2 for x in start.preview(tab.workspace, start.Target())["lines"]}

    tab.label_until(truth, "stop")
    tab.settle()
    low, high = progress.progress(tab.workspace)["given"]["quality"]["interval"]
    assert low <= np.mean(guessed["gpt"] == truth) <= high
    out = read_table(tab.save()["files"]["out"])
    differing = np.flatnonzero(out["topic_predicted"] != guessed["gpt"]).tolist()
    assert rows(tab, status="differing") == differing
    assert np.flatnonzero(out["topic_note"].str.contains("Differs")).tolist() == differing


def test_nothing_is_sent_before_the_user_agrees_and_labeling_goes_on_meanwhile(
    open_tab, llm, truth
):
    tab, may_answer = open_tab("t.csv", "topic", learn=True, classes=TOPICS, start="auto"), Event()
    llm.answer = lambda request: (may_answer.wait(), llm.usual(request))[1]
    named = start.NamedModel(name="parrot", url=llm.url, limit=60)
    question = apply(tab, {"gpt": "ignore"}, llm=named)["question"]
    assert "60 requests" in question and "'message', 'p'," in question
    tab.aim(0.9)
    tab.settle()
    assert llm.requests == []
    start.consent(tab.workspace, start.Consent(agreed=question))
    wait_until(lambda: llm.requests)
    for _ in range(3):
        assert tab.answer(truth)
    assert tab.state["job"]["asking"] == question and tab.job.standing.step is None
    may_answer.set()
    wait_until(lambda: tab.job.standing.step)
    tab.settle()
    assert answered(tab) == len(set(asked(llm))) == len(llm.requests) == 60

    # Another column would be sent, and neither that nor a later visit asks unbidden.
    named.limit = 80
    assert "20 requests" in apply(tab, {}, llm=named)["question"] and tab.job.llm is None
    tab = open_tab("t.csv", "topic", learn=True, start="auto")
    tab.settle()
    assert answered(tab) == len(llm.requests) == 60
    assert llm.url.encode() not in Path("t.csv.headstart.db").read_bytes()


def test_a_failing_server_is_named_and_holds_up_nothing(open_tab, llm, truth):
    tab = open_tab("t.csv", "topic", learn=True, classes=TOPICS, start="auto")
    llm.answer = lambda request: Reply({}, 429)
    tab.ask("parrot", llm.url, 40)
    tab.aim(0.9)
    wait_until(lambda: tab.job.standing.step)
    assert "rate limit" in tab.state["job"]["unasked"]
    llm.answer = llm.usual
    start.restart(tab.workspace, start.Nothing())
    wait_until(lambda: answered(tab) == 40)
    assert tab.state["job"]["unasked"] == ""


def test_answers_under_way_outlast_a_restart_of_the_learner(open_tab, llm, truth):
    tab, may_answer = open_tab("t.csv", "topic", learn=True, classes=TOPICS, start="auto"), Event()
    llm.answer = lambda request: (may_answer.wait(), llm.usual(request))[1]
    tab.ask("parrot", llm.url, 30)
    wait_until(lambda: len(llm.requests) == 8)
    start.restart(tab.workspace, start.Nothing())
    tab.settle()
    may_answer.set()
    wait_until(lambda: answered(tab) == 30)
    assert len(set(asked(llm))) == len(llm.requests) == 30
