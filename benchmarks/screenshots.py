"""The guide's pictures, from the demonstration in Chromium: python -m benchmarks.screenshots."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.store import DOCS
from headstart.workflows.demo_file import CLASSES, TARGET, tickets

WIDTH, HEIGHTS = 1180, {"start": 780, "label": 600, "stop": 380, "saved": 620, "report": 900}
# The page leaves out a key that comes sooner than a row can be read.
READING_MILLISECONDS = 500
# By then the model has a guess and an estimate.
LABELS_BEFORE_THE_PICTURE = 35


def walk(page: Page) -> None:
    def picture(name: str) -> None:
        page.set_viewport_size({"width": WIDTH, "height": HEIGHTS[name]})
        page.screenshot(path=DOCS / "images" / f"{name}.png")

    truth, card, given, is_taken = tickets()[TARGET], page.locator("article.card"), 0, False
    stop = page.get_by_role("heading", name="You may stop")
    page.get_by_role("link", name="Start").click()
    page.locator("table.preview").wait_for()
    picture("start")
    page.get_by_role("link", name="Label", exact=True).click()
    while True:
        card.or_(stop).locator("visible=true").first.wait_for()
        if stop.is_visible():
            break
        page.wait_for_timeout(READING_MILLISECONDS)
        if given >= LABELS_BEFORE_THE_PICTURE and not is_taken and card.locator("mark").count():
            picture("label")
            is_taken = True
        line = card.get_attribute("data-line")
        page.keyboard.press(str(1 + CLASSES.index(truth[int(line) - 2])))
        page.locator(f"article.card[data-line='{line}']").wait_for(state="hidden")
        given += 1
    print(f"The demonstration took {given} labels.")
    picture("stop")
    page.get_by_role("link", name="Save your file").click()
    page.get_by_role("button", name="Save my file").click()
    page.get_by_role("region", name="Saved files").wait_for()
    # The temporary folder is of no interest.
    page.locator(".path, #message").evaluate_all(
        r"all => all.map(x => x.textContent = x.textContent.replace(/\S*(?=headstart-demo)/, ''))"
    )
    page.evaluate("scrollTo(0, 0)")
    picture("saved")
    page.goto(page.get_by_role("link", name="Open").evaluate("link => link.href"))
    picture("report")


def main(folder: Path) -> None:
    command = [sys.executable, "-m", "headstart", "open", "--demo", "--no-browser"]
    with (
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page()
            page.goto(server.stdout.readline().strip())
            walk(page)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
