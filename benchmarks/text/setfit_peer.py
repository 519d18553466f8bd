"""SetFit at its defaults, which tunes the sentence encoder on the labels."""

import tempfile
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from benchmarks.processes import in_a_new_process, timed
from benchmarks.store import Store
from benchmarks.text.embeddings import MINILM
from benchmarks.text.protocol import FIRST_DRAW, among, labeled_rows, run_draws, scores
from benchmarks.text.tables import SETFIT_TABLES, joined_text, split

STORE = "text_setfit"
SETFIT = "SetFit"


def fit(texts: list[str], y: np.ndarray) -> Any:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(MINILM, device="cpu")
    examples = Dataset.from_dict({"text": texts, "label": y.tolist()})
    with tempfile.TemporaryDirectory() as checkpoints:
        arguments = TrainingArguments(output_dir=checkpoints, show_progress_bar=False)
        Trainer(model=model, args=arguments, train_dataset=examples).train()
    return model


def measure(table: str, labels: int, draw: int) -> dict[str, Any]:
    data, rows = split(table), labeled_rows(table, labels, draw)
    texts, test = joined_text(table, data.pool.iloc[rows]), joined_text(table, data.test)
    model, fitting = timed(lambda: fit(texts, data.pool_y[rows]))
    probabilities, predicting = timed(lambda: model.predict_proba(test, as_numpy=True))
    return scores(data, model.model_head.classes_, probabilities) | {
        "fit_seconds": round(fitting, 2),
        "predict_seconds": round(predicting, 2),
    }


def run(chosen: Collection[str]) -> None:
    methods = {SETFIT: partial(in_a_new_process, measure)}
    run_draws(Store(STORE), methods, among(SETFIT_TABLES, chosen), FIRST_DRAW)
