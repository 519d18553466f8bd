"""The page's first guess and a later round of `label`, from the command to the result."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd

from benchmarks.store import CACHE
from benchmarks.text.spliced import spliced_texts
from benchmarks.text.tables import read_table
from headstart import Embedder

HEADSTART = (sys.executable, "-m", "headstart")
PAGE_ROWS, PAGE_LABELS = 5000, 50
ROUND_ROWS, ROUND_LABELS, ROUNDS = 2000, 100, 3


def first_guess(encoder: str, to_the_end: bool) -> dict[str, float]:
    """With an empty cache. ``to_the_end`` also waits for the guesses that have every vector."""
    X, y = spliced_texts(PAGE_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HEADSTART_CACHE"], path = f"{folder}/cache", f"{folder}/tweets.csv"
        X.assign(label=pd.Series(y[:PAGE_LABELS])).to_csv(path, index=False)
        command = [*HEADSTART, "open", path, "--no-browser", "--target=label", "--encoder", encoder]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                _wait(address, lambda job: job["learned"])
                found = {"first": round(time.perf_counter() - began, 1)}
                if to_the_end:
                    _wait(address, lambda job: job["learned"] > 1 and not job["activity"])
                    found["last"] = round(time.perf_counter() - began, 1)
            finally:
                server.terminate()
    return found


def _wait(address: str, is_done: Callable[[dict[str, Any]], Any]) -> None:
    parts = urlsplit(address)
    headers = {"Authorization": f"Bearer {parse_qs(parts.query)['token'][0]}"}
    request = Request(f"http://{parts.netloc}/api/state", headers=headers)
    while True:
        with build_opener(ProxyHandler({})).open(request) as response:
            job = json.load(response)["job"]
        if job["error"]:
            raise RuntimeError(job["error"])
        if is_done(job):
            return
        time.sleep(0.1)


def later_rounds() -> dict[str, float]:
    """The median seconds of a round after the suggested rows are labeled, and of its repetition."""
    table = read_table("airline_tweets").sample(ROUND_ROWS, random_state=0).reset_index(drop=True)
    truth, rows = table.pop("class"), np.random.default_rng(0).permutation(ROUND_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HEADSTART_CACHE"] = str(_vectors_of(table, Path(folder)))
        path, times = Path(folder, "tweets.csv"), []
        table.assign(label=truth[rows[:ROUND_LABELS]]).to_csv(path, index=False)
        path = _round(path)[0]
        for _ in range(ROUNDS):
            copy = pd.read_csv(path, dtype=str, keep_default_na=False)
            copy["label"] = copy["label"].mask(copy["label_label_next"] != "", truth)
            copy.to_csv(path, index=False)
            (_, new), (path, again) = _round(path), _round(path)
            times.append((new, again))
    return dict(zip(("new_labels", "unchanged"), np.median(times, axis=0).round(1), strict=True))


def _vectors_of(table: pd.DataFrame, folder: Path) -> Path:
    """A cache that has the table's texts, and none that an earlier measurement has left."""
    os.environ["HEADSTART_CACHE"] = str(CACHE / "tweets")
    Embedder().fit(table[["text"]])
    return Path(shutil.copytree(CACHE / "tweets", folder / "cache"))


def _round(path: Path) -> tuple[Path, float]:
    command, began = [*HEADSTART, "label", path, "--target=label", "--json"], time.perf_counter()
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    return Path(json.loads(printed)["out"]), time.perf_counter() - began
