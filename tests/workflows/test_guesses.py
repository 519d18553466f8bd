import json
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.guesses.replay import Reply
from headstart import read_table
from headstart.workflows.reading import table as reading
from tests.guessing import TOPICS, asked

pytestmark = pytest.mark.usefixtures("small_committee")
KEY = "sk-made-up-for-this-test"


@pytest.fixture
def run(label):
    def run(table, *options, **more):
        return label(table, "--encoder", "ngrams", *options, target="topic", start="auto", **more)

    return run


def answer_round(out, truth):
    return out.assign(
        topic=out["topic"].astype(object).mask(out["topic_label_next"].notna(), truth)
    )


def test_a_file_with_guesses_is_checked_mended_and_marked(run, guessed):
    truth, flags = guessed.pop("topic"), ["--guesses", "gpt", "--guess-confidence", "p"]
    guessed.loc[:4, "gpt"] = "other"
    summary, out = run(guessed, *flags, "--accuracy", 0.9)
    assert summary["labeled"] == 0 and summary["guesses"] is None and out["topic"].isna().all()
    assert "Guesses that name no class: 5, such as 'other'" in " ".join(summary["notices"])
    while summary["action"] != "stop":
        if summary["action"] != "teach":
            checking = out[out["topic_label_next"].notna()]
            assert checking["topic_predicted"].isna().all()
            assert not checking["topic_note"].str.contains("|".join(TOPICS)).any()
        summary, out = run(answer_round(out, truth), "--accuracy", 0.9)  # the role is remembered
    assert np.mean(out["topic_predicted"] == truth) >= 0.9 and summary["labeled"] < 200
    pd.testing.assert_frame_equal(out[list(guessed)], guessed)
    differing = (out["topic_predicted"] != out["gpt"]) & (out["gpt"] != "other")
    marks = out["topic_note"].str.extract(r"Differs from the guess (\w+)\.")[0]
    assert marks.dropna().to_dict() == out["gpt"][differing].to_dict()
    low, high = summary["guesses"]["interval"]
    assert low <= np.mean((guessed["gpt"] == truth)[5:]) <= high
    assert f"right on {low:.0%} to {high:.0%} of the 295 rows" in " ".join(summary["verdict"])


def test_new_guesses_cost_no_label(run, open_tab, guessed):
    truth = guessed.pop("topic")
    guessed.to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", start="auto", guesses="gpt")
    tab.label_each(truth[:30])
    guessed.assign(gpt=guessed["gpt"].mask(guessed.index < 10, truth)).to_csv("t.csv", index=False)
    summary, _ = run("t.csv")
    assert summary["labeled"] == summary["guesses"]["labeled"] == 30
    assert run("t.csv", "--ignore", "gpt", out="other.csv")[0]["guesses"] is None


def test_guesses_may_have_the_names_of_another_programs_results(run, headstart, guessed):
    table = guessed.rename(columns={"gpt": "llm_predicted", "p": "llm_confidence"})
    flags = "--guesses", "llm_predicted", "--guess-confidence", "llm_confidence"
    run(table.assign(topic=table["topic"][::6]), *flags, "--save-model", "m.headstart")
    scores = []
    for columns in (["message", "llm_confidence", "llm_predicted"], ["message"]):
        table[columns].to_csv("new.csv", index=False)
        found = headstart("predict", "m.headstart", "new.csv", "--out", "p.csv", "--json").json
        scores.append(np.mean(read_table("p.csv")["topic_predicted"] == table["topic"]))
        Path("p.csv").unlink()
    assert scores[0] > scores[1] + 0.1 > 0.7 and found["warnings"] == []
    assert found["notices"] == ["The file has no column 'llm_predicted', so no guess was used."]


def test_a_long_file_has_the_guesses_of_rows_outside_its_sample(run, guessed, monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 100)
    truth = guessed["topic"]
    summary, out = run(
        guessed.assign(topic=truth[::7]), "--guesses", "gpt", "--guess-confidence", "p"
    )
    assert np.mean(out["topic_predicted"] == truth) > 0.85 and summary["guesses"]["guessed"] == 300
    is_marked = out["topic_note"].str.contains("Differs")
    assert is_marked.tolist() == (out["topic_predicted"] != out["gpt"]).tolist()


def test_numbered_guesses_are_classes(run, guessed):
    codes = {name: i for i, name in enumerate(TOPICS)}
    table = guessed.assign(gpt=guessed["gpt"].map(codes), topic=guessed["topic"].map(codes)[:2])
    _, out = run(table, "--guesses", "gpt")
    assert np.mean(out["topic_predicted"] == table["gpt"]) > 0.85


@pytest.mark.parametrize("sample", [100, 50_000])
def test_answers_are_stored_and_the_key_is_not(headstart, run, guessed, llm, monkeypatch, sample):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", sample)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    table = guessed[["message"]].assign(topic=guessed["topic"][::10])
    table.to_csv("t.csv", index=False)
    asking = "--llm", "parrot", "--llm-url", llm.url, "--llm-limit", 60
    refusal = Reply({"error": {"message": KEY}}, 401)
    turns, answered = count(), []

    def answer(request):
        if next(turns) >= 16:
            return refusal
        answered.append(request.row["message"])
        return llm.usual(request)

    llm.answer = answer
    first = headstart(
        "label", "t.csv", "--target", "topic", "--encoder", "ngrams", "--quiet", *asking
    )
    assert first.status == 0 and "About 60 requests will go to 'parrot'" in first.err
    assert "the server refused the key" in first.err and KEY not in first.err + first.out
    llm.answer, llm.requests[:] = llm.usual, []
    table.assign(topic=guessed["topic"][::5])[::-1].to_csv("t.csv", index=False)
    summary, _ = run("t.csv", *asking, "--report", "r.html", "--save-model", "m.headstart")
    assert len(llm.requests) == 60 - len(answered) and not set(answered) & set(asked(llm))
    assert summary["guesses"]["labeled"] > 0
    sent = len(llm.requests)
    for options in (asking, ()):
        again, _ = run("t.csv", *options, out=f"again {len(options)}.csv")
        assert again["guesses"]["guessed"] == 60 and len(llm.requests) == sent
    assert not any(KEY.encode() in x.read_bytes() for x in Path().rglob("*") if x.is_file())


def test_answers_outlast_an_interrupted_first_run_and_need_no_option(headstart, run, guessed, llm):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    guessed[["message"]].to_csv("t.csv", index=False)
    asking = "--llm", "parrot", "--llm-url", llm.url, "--llm-limit", 40, "--classes"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("headstart.workflows.label.write_copy", interrupted)
        flags = "--target", "topic", "--encoder", "ngrams", *asking, ",".join(TOPICS)
        assert headstart("label", "t.csv", *flags).status == 130
    assert set(run("t.csv")[1]["topic_predicted"]) == set(TOPICS) and len(llm.requests) == 40
    # Answers of a class that is gone are asked again.
    gone = sum(
        json.loads(llm.usual(x).body["choices"][0]["message"]["content"])["label"] == "login"
        for x in llm.requests
    )
    run("t.csv", *asking, "billing,outage", out="again.csv")
    assert len(llm.requests) == 40 + gone > 40


def test_a_column_of_guesses_is_not_sent_to_a_language_model(headstart, run, guessed, llm):
    run(guessed.drop(columns="topic"), "--guesses", "gpt")
    refused = headstart("label", "in.csv", "--target", "topic", "--llm", "m", "--llm-url", llm.url)
    assert "'gpt' holds guesses already" in refused.error and llm.requests == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--guesses", "gtp"], "Did you mean 'gpt'"),
        (["--guesses", "topic"], "since it is the target"),
        (["--guess-confidence", "p"], "needs a column of guesses"),
        (["--guesses", "gpt", "--task", "regression"], "--guesses gives classes"),
        (["--guesses", "gpt", "--start", "forest"], "--guesses goes with --start auto"),
        (["--guesses", "gpt", "--llm", "m"], "two sources"),
        (["--llm-url", "http://127.0.0.1:9/v1"], "need --llm"),
    ],
)
def test_options_that_do_not_suit_are_refused(headstart, guessed, options, message):
    guessed.to_csv("t.csv", index=False)
    assert message in headstart("label", "t.csv", "--target", "topic", *options).error
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
