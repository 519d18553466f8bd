"""The peers' pretrained vectors. Each table is embedded once, and kept on disk."""

import numpy as np
import pandas as pd
import torch
from PIL import Image

from benchmarks.store import CACHE
from benchmarks.text.tables import CHINESE, IMAGE_TABLES, PICTURE, joined_text, split

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DINO = "facebook/dinov2-small"
PICTURES_PER_BATCH = 8


def vectors(table: str) -> np.ndarray:
    """(pool rows, then test rows; dimensions), as the encoder gives them."""
    path = CACHE / "peer_vectors" / f"{table}.npy"
    if not path.exists():
        rows = pd.concat([split(table).pool, split(table).test])
        if table in IMAGE_TABLES:
            embedded = _embed_pictures(list(rows[PICTURE]))
        else:
            encoder = MULTILINGUAL_MINILM if table == CHINESE else MINILM
            embedded = embed_texts(joined_text(table, rows), encoder)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, embedded)
    return np.load(path)


def embed_texts(texts: list[str], encoder: str) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    distinct, positions = np.unique(np.array(texts, dtype=object), return_inverse=True)
    return SentenceTransformer(encoder, device="cpu").encode(list(distinct))[positions]


@torch.inference_mode()
def _embed_pictures(paths: list[str]) -> np.ndarray:
    from transformers import AutoImageProcessor, AutoModel

    prepare, model = AutoImageProcessor.from_pretrained(DINO), AutoModel.from_pretrained(DINO)
    batches = []
    for start in range(0, len(paths), PICTURES_PER_BATCH):
        batch = [Image.open(path).convert("RGB") for path in paths[start:][:PICTURES_PER_BATCH]]
        batches.append(model(**prepare(batch, return_tensors="pt")).pooler_output)
    return torch.cat(batches).numpy()
