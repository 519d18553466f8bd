"""From a key press to the next row on the screen, in Chromium against the real server.

python -m benchmarks.page

These are times on the clock, so the machine should be idle. It needs Chromium on the path.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from benchmarks.latency import lengthened
from benchmarks.store import Store, markdown, write_section
from benchmarks.text.spliced import spliced_texts

TABLES = ("adult", "tweets")
ROWS = (5000, 50_000)
# Faster than anyone reads, so that the learner is at work during most of them.
PAUSE_MILLISECONDS, PRESSES = 150, 400
SEARCHES = {"adult": ("private", "bachelors"), "tweets": ("flight", "thank")}
PATIENCE_MILLISECONDS = 600_000

# From the key's own time stamp until the frame with the next row has been painted.
WATCH = """() => {
    const card = document.querySelector("article.card");
    let pressed;
    window.times = [];
    document.addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    const painted = () => setTimeout(() => times.push(performance.now() - pressed));
    new MutationObserver(() => requestAnimationFrame(painted))
        .observe(card, { attributeFilter: ["data-line"] });
}"""
# The gaps between frames while the table moves by twelve rows in each.
SCROLL = """async () => {
    const [grid, stamps] = [document.querySelector(".grid"), []];
    for (let i = 0; i < 300; i++) {
        grid.scrollTop += 400;
        stamps.push(await new Promise(requestAnimationFrame));
    }
    return stamps.slice(1).map((stamp, i) => stamp - stamps[i]);
}"""


def table_of(name: str, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = lengthened(name, "class", rows) if name == "adult" else spliced_texts(rows)
    return X, np.asarray(y, dtype=str)


@contextmanager
def opened(X: pd.DataFrame, classes: list[str]) -> Iterator[Page]:
    """Text is read by its n-grams, since an encoder's first pass would take most of the time."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        X.to_csv(path := Path(folder) / "table.csv", index=False)
        command = [sys.executable, "-m", "headstart", "open", str(path), "--no-browser"]
        command += ["--target=label", "--encoder=ngrams", *(f"--classes={x}" for x in classes)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                page.set_default_timeout(PATIENCE_MILLISECONDS)
                page.goto(server.stdout.readline())
                yield page
            finally:
                server.terminate()


def press_while(page: Page, keys: np.ndarray, going_on: Callable[[int], bool]) -> list[float]:
    count = 0
    while going_on(count):
        page.keyboard.press(keys[int(page.get_attribute("article.card", "data-line")) - 2])
        count += 1
        page.wait_for_function("count => times.length >= count", arg=count, polling=20)
        page.wait_for_timeout(PAUSE_MILLISECONDS)
    return page.evaluate("times.splice(0)")


def search_milliseconds(page: Page, text: str) -> float:
    """Until the matching rows are counted. The page waits 180 ms for her to stop typing."""
    before, start = page.inner_text(".selection [role=status]"), time.perf_counter()
    page.fill("[type=search]", text)
    changed = "text => document.querySelector('.selection [role=status]').textContent != text"
    page.wait_for_function(changed, arg=before)
    return 1000 * (time.perf_counter() - start)


def measure(table: str, rows: int) -> dict[str, Any]:
    X, y = table_of(table, rows)
    classes, codes = np.unique(y, return_inverse=True)
    keys = (codes + 1).astype(str)
    with opened(X, classes.tolist()) as page:
        page.wait_for_selector("article.card[data-line]")
        page.evaluate(WATCH)
        start = time.perf_counter()
        first = press_while(page, keys, lambda _: "meanwhile" in page.inner_text("#activity"))
        seconds = time.perf_counter() - start
        later = press_while(page, keys, lambda count: count < PRESSES)
        page.get_by_role("link", name="Table").click()
        page.wait_for_selector(".grid .answer")
        frames = page.evaluate(SCROLL)
        search = max(search_milliseconds(page, text) for text in SEARCHES[table])
    return {
        "first_fit_seconds": round(seconds),
        "first_presses": len(first),
        "first_p95": round(np.percentile(first, 95)),
        "median": round(np.median(later)),
        "p95": round(np.percentile(later, 95)),
        "longest": round(max(*first, *later)),
        "frame_p95": round(np.percentile(frames, 95)),
        "search": round(search),
    }


def main() -> None:
    store, lines = Store("page"), []
    columns = {
        "first_fit_seconds": "first fit, s",
        "first_p95": "95th percentile during it",
        "median": "median after it",
        "p95": "95th percentile after it",
        "longest": "longest of all",
        "frame_p95": "95th percentile of a scrolling frame",
        "search": "search",
    }
    for table, rows in product(TABLES, ROWS):
        run = store.run(partial(measure, table, rows), table=table, rows=rows)
        lines.append([table, f"{rows:,}", *(run[name] for name in columns)])
    write_section(
        "benchmarks/speed.md", "page", markdown(["table", "rows", *columns.values()], lines)
    )


if __name__ == "__main__":
    main()
