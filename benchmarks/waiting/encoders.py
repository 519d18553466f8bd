"""Texts and pictures read in a second, once the encoder is loaded."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from benchmarks.text.tables import PICTURE, read_table
from headstart import HeadstartClassifier
from headstart.encoding.vectors import pretrained
from headstart.encoding.vectors.images import ImageEncoder
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.networks.runtime import Runtime

TEXTS, PICTURES = 768, 64
Reader = Callable[[Sequence[str]], Any]


def own_texts() -> Reader:
    encoder = SentenceEncoder.named(pretrained.ENGLISH)
    return lambda texts: encoder.vectors(texts, Runtime())


def library(*, by_tokens: bool) -> Reader:
    """It sorts by characters. Sorting by tokens shows how much of its time goes to padding."""
    model = SentenceEncoder.named(pretrained.ENGLISH).load()

    def read(texts: Sequence[str]) -> Any:
        texts = [f"query: {text}" for text in texts]
        if not by_tokens:
            return model.encode(texts, batch_size=32, prompt="")
        order = np.argsort([len(ids) for ids in model.tokenizer(texts)["input_ids"]])
        batches = np.array_split(order, -(-len(texts) // 16))
        return [model.encode([texts[i] for i in batch], prompt="") for batch in batches]

    return read


def onnx_runtime() -> Reader:
    """An exported model, which pads nothing. Its n-grams add under a millisecond to a text."""
    import onnxruntime

    table = read_table("sms_spam")[:60].rename(columns={"message": "text"})
    model = HeadstartClassifier("logistic", epochs=0).fit(table[["text"]], table["class"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        model.to_onnx(f"{folder}/model.onnx")
        session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)
    return lambda texts: session.run(None, {"text": np.array(texts, dtype=object)})


def own_pictures() -> Reader:
    encoder = ImageEncoder(*pretrained.locate(pretrained.DINO, "images"))
    return lambda paths: encoder.vectors(paths, Runtime())


READERS: dict[str, Callable[[], Reader]] = {
    "texts": own_texts,
    "sentence-transformers": lambda: library(by_tokens=False),
    "sentence-transformers, sorted by tokens": lambda: library(by_tokens=True),
    "ONNX Runtime": onnx_runtime,
    "pictures": own_pictures,
}


def measure(reader: str) -> dict[str, float]:
    if reader == "pictures":
        cells, count = read_table("trashnet")[PICTURE].tolist(), PICTURES
    else:
        cells, count = pd.unique(read_table("airline_tweets")["text"]).tolist(), TEXTS
    with tempfile.TemporaryDirectory() as os.environ["HEADSTART_CACHE"]:
        read = READERS[reader]()
        read(cells[count : count + 16])
        began = time.perf_counter()
        read(cells[:count])
        return {"a_second": round(count / (time.perf_counter() - began), 1)}
