"""Real people's answers: their agreement, and how often the joined label is the experts'."""

from functools import partial
from typing import Any

import pandas as pd

from benchmarks.store import Store, read_data
from headstart import Session

TABLES = ("fact_or_opinion_experts", "media_bias_crowd")


def measure(name: str) -> dict[str, Any]:
    import krippendorff
    from crowdkit.aggregation import DawidSkene, MajorityVote

    answers = read_data(f"people/{name}")
    answers["row"] = pd.factorize(answers["row"])[0]
    items = answers.groupby("row").first()
    session = Session(items[["text"]], text_encoder="ngrams", random_state=0, verbose=False)
    for person, own in answers.groupby("person"):
        session.label(own["row"].tolist(), own["answer"].tolist(), by=person)
    counts = pd.crosstab(answers["row"], answers["answer"]).to_numpy()
    found = {
        "alpha": session.agreement().alpha,
        "krippendorff": krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"),
    }
    if "class" not in items:
        return found
    renamed = answers.rename(columns={"row": "task", "person": "worker", "answer": "label"})
    joined = {
        "headstart": session.predict(),
        "majority": MajorityVote().fit_predict(renamed).sort_index().to_numpy(),
        "Dawid-Skene": DawidSkene().fit_predict(renamed).sort_index().to_numpy(),
    }
    return found | {key: float((x == items["class"]).mean()) for key, x in joined.items()}


def run() -> None:
    for name in TABLES:
        Store("people").run(partial(measure, name), table=name)
