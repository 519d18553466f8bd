"""Made-up tables with text and with pictures, and ways to watch or withhold the encoders."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from headstart.encoding.vectors import sentences

PHRASES = {
    "billing": [
        "wrong amount on my invoice",
        "charged twice for the invoice",
        "invoice and refund",
    ],
    "login": ["password does not work", "forgot the password again", "reset my account password"],
    "outage": ["the network is down", "network keeps dropping", "no signal on the network"],
}
OPENINGS = ["Hello,", "Urgent:", "Dear team,", "Once more:", "Good morning,", "Sorry, but", "Hi!"]
ENDINGS = ["since Monday", "please help", "at the office", "thank you", "as of today", "again"]


def ticket_table(count, seed=0):
    rng, topics = np.random.default_rng(seed), np.resize(list(PHRASES), count)
    parts = ([OPENINGS, PHRASES[topic], ENDINGS] for topic in topics)
    messages = [" ".join(map(rng.choice, choices)) for choices in parts]
    return pd.DataFrame({"message": messages, "topic": topics})


@pytest.fixture
def tickets():
    """Three topics in turn, every row labeled."""
    return ticket_table(90)


def citations(path, count, copies=0):
    """A RIS file whose first records come again at its end. Gives each record's decision."""
    table = ticket_table(2 * count).query("topic != 'outage' or index % 9 == 2")[:count]
    records = [
        f"TY  - JOUR\nTI  - Report {i} on the service: {text}\nAB  - {text}\nN1  - mine\nER  - \n\n"
        for i, text in enumerate(table["message"])
    ]
    Path(path).write_text("".join(records + records[:copies]))
    decisions = np.where(table["topic"] == "outage", "include", "exclude")
    return pd.Series([*decisions, *decisions[:copies]])


def write_pictures(folder, count):
    """Stripes that lie and stand in turn. Gives the files' names and the directions."""
    rng, names = np.random.default_rng(0), [f"{i}.png" for i in range(count)]
    for i, name in enumerate(names):
        stripes = np.where(np.arange(48) // (3 + i % 5) % 2, 230, 30)[:, None, None]
        pixels = np.broadcast_to(stripes + rng.integers(-25, 25, 3), (48, 48, 3)).astype(np.uint8)
        Image.fromarray(pixels.swapaxes(0, 1) if i % 2 else pixels).save(folder / name)
    return names, np.resize(["lying", "standing"], count)


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """The texts that a sentence encoder has really read, starting from an empty cache."""
    from sentence_transformers import SentenceTransformer

    monkeypatch.setenv("HEADSTART_CACHE", str(tmp_path / "cache"))
    texts, encode = [], SentenceTransformer.encode

    def watched(model, batch, **options):
        texts.extend(batch)
        return encode(model, batch, **options)

    monkeypatch.setattr(SentenceTransformer, "encode", watched)
    return texts


@pytest.fixture
def plain_install(monkeypatch):
    for name in ("sentence_transformers", "transformers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """No encoder is on the disk, and none may be downloaded."""
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    sentences._shared.cache_clear()


@pytest.fixture
def encoder_folder(tmp_path):
    """A small sentence encoder with random weights, which knows the tickets' words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    words = sorted(set(" ".join(ticket_table(300)["message"]).lower().replace(",", "").split()))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    (folder := tmp_path / "encoder").mkdir()
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = BertModel(BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **sizes))
    for part in (BertTokenizerFast.from_pretrained(folder), model):
        part.save_pretrained(folder)
    return folder
