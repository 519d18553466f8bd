"""Vectors on disk, so that a pretrained encoder reads each distinct cell only once."""

import hashlib
import os
import re
import sqlite3
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path

from headstart.errors import VectorWarning
from headstart.networks.runtime import Runtime

# A GPU is given the work of so many cores between two writes.
GPU_CORES = 16
# An encoder's file grows no further: about a million texts.
MAX_BYTES = 2_000_000_000
# How long to wait while another process writes.
WAIT_SECONDS = 30


def cache_folder() -> Path:
    return Path(os.environ.get("HEADSTART_CACHE") or user_cache_path("headstart", appauthor=False))


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def cached_vectors(
    recipe: Sequence[str] | None,
    keys: Sequence[bytes],
    embed: Callable[[list[int]], Sequence[np.ndarray | None]] | None,
    runtime: Runtime,
    title: str,
    at_once: int,
) -> list[np.ndarray | None]:
    """A float32 vector for each key, or None where ``embed`` gives none or is None itself.

    ``recipe`` names the encoder, and then all else that its vectors depend on; with None nothing
    is kept. ``embed`` is given the positions of keys that the cache lacks, in their order, so many
    ``at_once`` for each core. An interrupted run loses only those.
    """
    store = VectorCache(recipe)
    found = store.read(keys)
    absent = [i for i, vector in enumerate(found) if vector is None]
    if embed is None or not absent:
        return found
    size = at_once * (torch.get_num_threads() if runtime.device.type == "cpu" else GPU_CORES)
    for step in runtime.progress(-(-len(absent) // size), title):
        positions = absent[step * size : (step + 1) * size]
        for position, vector in zip(positions, embed(positions), strict=True):
            found[position] = vector
        store.write([(keys[i], vector) for i in positions if (vector := found[i]) is not None])
    return found


class VectorCache:
    """One SQLite file. Where it fails, the work goes on without it."""

    def __init__(self, recipe: Sequence[str] | None) -> None:
        self.path: Path | None = None
        if recipe:
            name = re.sub(r"[^\w.-]", "-", Path(recipe[0]).name)[:60]
            self.path = cache_folder() / f"{name}-{digest(repr(recipe).encode()).hex()[:16]}.sqlite"

    def read(self, keys: Sequence[bytes]) -> list[np.ndarray | None]:
        found: list[np.ndarray | None] = [None] * len(keys)
        if self.path:
            with self._tolerating(), self._connect(self.path) as connection:
                for i, key in enumerate(keys):
                    query = connection.execute("SELECT vector FROM vectors WHERE key = ?", [key])
                    found[i] = next((np.frombuffer(row[0], "<f4") for row in query), None)
        return found

    def write(self, vectors: list[tuple[bytes, np.ndarray]]) -> None:
        if self.path:
            with self._tolerating(), self._connect(self.path) as connection:
                if self.path.stat().st_size < MAX_BYTES:
                    rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors]
                    connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _connect(self, path: Path) -> Iterator[sqlite3.Connection]:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)  # a text can be guessed from its vector
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            warnings.warn(
                f"The cache {self.path} cannot be used ({error}), so every run does its work "
                "again. Delete it, or set HEADSTART_CACHE to another folder.",
                VectorWarning,
                stacklevel=2,
            )
            self.path = None
