"""Made-up tables with someone else's guesses, and a language model's server on this machine."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from benchmarks.guesses.replay import completion, serving
from headstart.labeling.language_model import client
from tests.texts import ENDINGS, OPENINGS, PHRASES

TOPICS = list(PHRASES)


def guessed_table(count=300, seed=0, right=0.8, clear=0.6):
    """So large a share of the guesses is `right`, and of the messages `clear` about their topic."""
    rng = np.random.default_rng(seed)
    topics = rng.choice(TOPICS, count)
    worded = np.where(rng.random(count) < clear, topics, rng.choice(TOPICS, count))
    parts = ([OPENINGS, PHRASES[topic], ENDINGS] for topic in worded)
    messages = [f"{' '.join(map(rng.choice, own))}, case {i}" for i, own in enumerate(parts)]
    others = [rng.choice([x for x in TOPICS if x != topic]) for topic in topics]
    is_right = rng.random(count) < right
    columns = {
        "message": messages,
        "gpt": np.where(is_right, topics, others),
        "p": (0.5 + 0.25 * is_right + 0.25 * rng.random(count)).round(2),
    }
    return pd.DataFrame(columns | {"topic": topics})


@pytest.fixture
def guessed():
    return guessed_table()


@pytest.fixture
def llm(monkeypatch, tmp_path, guessed):
    """A server that gives the guesses of `guessed`, until its `answer` is replaced."""
    monkeypatch.setenv("HEADSTART_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(client.KEY_VARIABLE, raising=False)
    monkeypatch.setattr(client, "RETRIES", 0)
    answers = {x.message: completion(x.gpt, x.p) for x in guessed.itertuples()}
    with ExitStack() as stack:
        server = stack.enter_context(serving(lambda request: answers[request.row["message"]]))
        server.usual = server.answer
        yield server


def asked(server):
    return [request.row["message"] for request in server.requests]
