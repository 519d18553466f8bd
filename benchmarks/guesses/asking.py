"""Asking a language model about a part of the rows. A local server replays its real answers."""

from functools import partial
from typing import Any
from uuid import uuid4

from benchmarks.guesses.finishing import finish
from benchmarks.guesses.replay import completion, serving
from benchmarks.guesses.tables import DRAWS, TABLES, percent, split, table, truth
from benchmarks.store import Store
from headstart import Session

ALL_ROWS, SHARES, LABELS = 6000, (0, 0.1, 0.25, 1), 50


def asked(name: str, share: float, draw: int) -> dict[str, Any]:
    """Accuracy without a label and with a few, and the labels that it takes to finish at 90%."""
    rows, y = table(name, ALL_ROWS), truth(name, ALL_ROWS)
    confidence = rows.get("confidence", [1.0] * len(rows))
    answers = dict(zip(rows["text"], map(completion, rows["guess"], confidence), strict=True))
    with serving(lambda request: answers[request.row["text"]]) as server:
        # Under a name of its own, no earlier run's answers are in the cache.
        asking = {"llm": uuid4().hex, "llm_url": server.url, "llm_limit": round(share * len(y))}
        session = Session(
            rows[["text"]], classes=sorted(set(y)), random_state=draw, verbose=False, **asking
        )
        found: dict[str, Any] = {"unlabeled": percent(session.predict() == y)}
    labeled, others = split(len(y), draw, LABELS)
    session.label(labeled, y[labeled], reason="random")
    found |= {
        "requests": len(server.requests),
        "labeled": percent((session.predict() == y)[others]),
    }
    return found | (finish(session, y, 0.9) if share else {})


def run() -> None:
    store = Store("guesses_asking")
    for name in TABLES:
        for share in SHARES:
            for draw in range(DRAWS):
                store.run(partial(asked, name, share, draw), table=name, share=share, draw=draw)
