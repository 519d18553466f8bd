"""F1 after a few random labels, beside a logistic regression for each tag and SetFit."""

import tempfile
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.guesses.tables import DRAWS, split
from benchmarks.store import Store
from benchmarks.tags.tables import TABLES, matrix, scores, session, table
from benchmarks.text.embeddings import MINILM, embed_texts
from benchmarks.text.features import centered_and_normalized

LABELS = (100, 300)
# Pairs for each label, as in SetFit's paper. Its default, all pairs, takes hours on one core.
SETFIT_ITERATIONS = 20


def headstart(name: str, labeled: np.ndarray, *, named: bool = True) -> np.ndarray:
    ours = session(name, named=named)
    ours.label(labeled, table(name)["class"][labeled].tolist(), reason="random")
    return matrix(name, ours.predict())


@cache
def _vectors(name: str) -> np.ndarray:
    texts = list(table(name)["text"])
    return centered_and_normalized(embed_texts(texts, MINILM), len(texts))


def regression(name: str, labeled: np.ndarray) -> np.ndarray:
    true, vectors = matrix(name), _vectors(name)
    found = np.zeros_like(true)
    for tag in np.flatnonzero(true[labeled].any(axis=0)):
        peer = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
        found[:, tag] = peer.fit(vectors[labeled], true[labeled, tag]).predict(vectors)
    return found


def setfit(name: str, labeled: np.ndarray) -> np.ndarray:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    texts = table(name)["text"]
    model = SetFitModel.from_pretrained(MINILM, device="cpu", multi_target_strategy="one-vs-rest")
    examples = {"text": texts[labeled].tolist(), "label": matrix(name)[labeled].tolist()}
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder, num_iterations=SETFIT_ITERATIONS, show_progress_bar=False
        )
        Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(examples)).train()
    return np.asarray(model.predict(texts.tolist(), as_numpy=True))


METHODS = {"headstart": headstart, "unnamed": partial(headstart, named=False)}
METHODS |= {"regression": regression, "SetFit": setfit}


def measure(method: str, table: str, labels: int, draw: int) -> dict[str, Any]:
    true = matrix(table)
    labeled, others = split(len(true), draw, labels)
    return scores(true[others], METHODS[method](table, labeled)[others])


def _run(store: str, *cases: Any) -> None:
    for case in product(*cases):
        key = dict(zip(("table", "method", "labels", "draw"), case, strict=True))
        Store(store).run(partial(measure, **key), **key)


def run() -> None:
    _run("tags", TABLES, list(METHODS)[:-1], LABELS, range(DRAWS))


def run_setfit() -> None:
    short = [name for name in TABLES if name != "cancer_hallmarks"]  # its long texts are slow
    _run("tags_setfit", short, ["SetFit"], LABELS[:1], [0])
