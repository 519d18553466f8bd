"""How long a label takes when ten people share one server, beside one person alone."""

import http.client
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from benchmarks.labels.tables import table
from benchmarks.store import Store

TABLE, SECONDS = "airline_tweets", 60
# The mean time that someone takes to read a row, and how often their page asks for the state.
READING_SECONDS, POLL_SECONDS = 2.0, 0.5


def work(link: str, seed: int) -> list[float]:
    """The milliseconds from each label to the next row."""
    address, rng, times = urlsplit(link), np.random.default_rng(seed), []
    connection = http.client.HTTPConnection(address.netloc)
    headers = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}

    def call(name: str, body: Any = None) -> dict[str, Any]:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, f"/api/{name}", content, headers)
        return json.loads(connection.getresponse().read())

    while not call("state")["job"]["learned"]:
        time.sleep(POLL_SECONDS)
    found, end = call("next", {}), time.monotonic() + SECONDS
    while time.monotonic() < end:
        for _ in range(1 + rng.poisson(READING_SECONDS / POLL_SECONDS - 1)):
            time.sleep(POLL_SECONDS * rng.uniform(0.5, 1.5))
            call("state")
        if (card := found["card"]) is None:
            found = call("next", {})
            continue
        own = {"key": found["state"]["job"]["key"], "tab": "", "seen": 0, "why": card["why"]}
        own |= {"rows": [card["row"]], "label": table(TABLE)["class"][card["line"] - 2]}
        start = time.perf_counter()
        found = call("label", own)
        times.append(1000 * (time.perf_counter() - start))
    return times


def measure(people: int) -> dict[str, Any]:
    rows, names = table(TABLE), ",".join(f"person {i}" for i in range(people))
    with tempfile.TemporaryDirectory() as folder:
        rows.assign(**{"class": rows["class"][:200]}).to_csv(
            path := Path(folder, "t.csv"), index=False
        )
        options = "--target=class", "--accuracy=0.95", "--no-browser", f"--invite={names}"
        command = [sys.executable, "-m", "headstart", "open", str(path), *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            links = [server.stdout.readline().split()[-1] for _ in range(people + 1)][1:]
            try:
                with ThreadPoolExecutor(people) as pool:
                    times = np.concatenate(list(pool.map(work, links, range(people))))
            finally:
                server.terminate()
    median, slow = np.percentile(times, [50, 95]).round(1).tolist()
    return {"labels": len(times), "median": median, "slow": slow}


def run() -> None:
    for people in (1, 10):
        Store("team").run(partial(measure, people), people=people)
