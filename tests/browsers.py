"""Fixtures that show the page in Chromium."""

import os
import re
import shutil
from threading import Thread
from types import SimpleNamespace

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from headstart.app.server import application, listen
from tests.pages import PATIENCE_SECONDS, wait_until

# Every test runs without what Safari 16 lacks. The page's clock is set back by `reading`
# milliseconds, so each row counts as read for that long and no test has to wait.
PREPARATION = """
delete AbortSignal.any; delete Promise.withResolvers; delete Object.groupBy; delete Map.groupBy;
delete Array.fromAsync; delete URL.canParse;
for (const name of ["union", "intersection", "difference"]) delete Set.prototype[name];
delete Object.getOwnPropertyDescriptor(globalThis, "Iterator").value.prototype.map;
window.reading = 1000;
const now = performance.now.bind(performance);
performance.now = () => now() - window.reading;
"""


class Page:
    def __init__(self, page):
        self.page, self.keys = page, page.keyboard
        self.card, self.message = page.locator("article.card"), page.locator("#message")
        self.box, self.dialog = page.locator(".picker input"), page.get_by_role("dialog").last
        self.classes = page.locator(".class .name")

    def go(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(self.page.locator("h1")).to_have_text(view)

    def button(self, name, **options):
        return self.page.get_by_role("button", name=name, **options)

    @property
    def row(self):
        expect(self.card).to_be_visible()
        return int(self.card.get_attribute("data-line")) - 2

    def left(self, row):
        expect(self.page.locator(f"article.card[data-line='{row + 2}']")).to_be_hidden()

    def press(self, key):
        """A key that leads to another row, or to none. Gives the row that it was pressed on."""
        row = self.row
        self.keys.press(key)
        self.left(row)
        return row

    def gives(self, typed, label):
        """Typing this labels the row in sight so. Gives that row."""
        row = self.row
        self.keys.type(typed)
        expect(self.message).to_have_text(f"Saved: row {row + 2} as {label}.")
        self.left(row)
        return row

    def answer(self, keys):
        return self.press(keys[self.row])

    def answer_until(self, keys, selector):
        while True:
            shown = self.page.locator(f"{selector}, article.card").locator("visible=true")
            expect(shown.first).to_be_visible()
            if self.page.locator(selector).is_visible():
                return
            self.answer(keys)

    def learned(self):
        expect(self.page.locator("#summary")).to_contain_text(re.compile("right|error"))

    def save(self):
        self.go("Finish")
        self.button("Save my file").click()
        saved = self.page.get_by_role("region", name="Saved files")
        expect(saved).to_be_visible()
        return saved


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a tab, and checks at the end that it ran no cell's script and asked no other host."""
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    context, troubles = browser.new_context(viewport={"width": 1200, "height": 800}), []
    context.add_init_script(f"{{{PREPARATION}}}")

    def visit(server):
        page, own = context.new_page(), f"http://127.0.0.1:{server.port}/"
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("request", lambda x: x.url.startswith(own) or troubles.append(x.url))
        page.on("console", lambda x: "Failed to load" in x.text or troubles.append(x.text))
        page.goto(server.url)
        return Page(page)

    yield visit
    titles = [page.title() for page in context.pages]
    context.close()
    assert troubles == [] and "ran" not in titles


@pytest.fixture
def show(open_tab, visit):
    """Shows the workspace of an `open_tab`. A server in this process starts at once."""
    running = []

    def show(tab, view=None):
        listener = listen(0)
        app, port = application(tab.workspace, "token"), listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
        running.append((server, Thread(target=server.run, args=[[listener]])))
        running[-1][1].start()
        wait_until(lambda: server.started)
        url = f"http://127.0.0.1:{port}/?token=token" + (f"#{view}" if view else "")
        return visit(SimpleNamespace(port=port, url=url))

    yield show
    for server, thread in running:
        server.should_exit = True
        thread.join()
