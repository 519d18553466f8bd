"""Whole jobs in Chromium, against the real server and the real learner."""

import re

import numpy as np
import openpyxl
import pandas as pd
from playwright.sync_api import expect

from headstart import load, read_table
from tests.texts import ticket_table, write_pictures

MARKUP = "<img src=x onerror=document.title='ran'><script>document.title='ran'</script>"
VIEWS = ["Start", "Label", "Progress", "Table", "Find", "Finish"]
# The controls that a screen reader could not name.
NAMELESS = """() => [...document.querySelectorAll("button, a, input, select, textarea, img")]
    .filter(x => !(x.ariaLabel || x.labels?.length || x.hasAttribute("alt")))
    .filter(x => !(x.matches("button, a") && x.textContent.trim()))
    .map(x => x.outerHTML)"""


def test_a_text_table_from_no_labels_to_a_finished_file(serve, visit, tmp_path):
    table = ticket_table(240).assign(ticket=[f"T-{i}" for i in range(240)], desk=[1, 2] * 120)
    table["message"] += " " + MARKUP
    truth, path = table.pop("topic"), tmp_path / "tickets.csv"
    table.to_csv(path, index=False)
    before, tab = path.read_bytes(), visit(serve(path, "--encoder", "ngrams"))
    page, keys = tab.page, truth.map({"outage": "1", "billing": "2", "login": "3"})

    expect(page.get_by_label("Kind of message")).to_have_value("text")
    expect(page.get_by_label("Kind of ticket")).to_have_value("ignore")
    expect(page.locator("table.preview")).to_contain_text(table["message"][0][:100])
    page.get_by_label("Kind of desk").select_option("ignore")
    page.get_by_label("Its name").fill("topic")
    page.get_by_label("Add a class").press_sequentially("outage\nbilling")
    tab.button("Start labeling").click()

    expect(page.locator("#activity")).to_contain_text("You can label meanwhile")
    expect(tab.card.locator(".text p")).to_have_text(table["message"][first := tab.row])
    tab.keys.type("login")
    tab.press("Shift+Enter")
    expect(tab.message).to_have_text(f"Saved: row {first + 2} as login.")
    skipped = tab.press("ArrowRight")
    tab.press("Control+z")
    assert tab.row == skipped
    tab.press("Control+z")
    assert tab.row == first
    expect(page.locator("#summary")).to_contain_text("0 of 240")
    while truth[tab.row] != "login":
        tab.answer(keys)
    tab.keys.type("login")
    tab.press("Shift+Enter")
    for _ in range(12):
        tab.answer(keys)
    tab.learned()

    tab.answer_until(keys, ".guess .line")
    expect(page.locator(".reason")).to_contain_text(f"Points to {truth[tab.row]}")
    expect(tab.card.locator("mark").first).to_be_visible()
    accepted = tab.press("Enter")
    expect(tab.message).to_have_text(f"Saved: row {accepted + 2} as {truth[accepted]}.")
    tab.answer_until(keys, ".tag:text('Drawn at random')")
    expect(page.locator(".guess")).to_contain_text("its guess is hidden")
    expect(page.locator(".guess .line, .class.guessed, mark")).to_have_count(0)

    tab.go("Finish")
    expect(tab.button("90%")).to_contain_text(re.compile(r"about \d+ more labels"))
    tab.button("90%").click()
    page.get_by_role("link", name="Go on labeling").click()
    tab.answer_until(keys, ".tag:text('Checks the model')")
    expect(page.locator(".guess")).to_contain_text("its guess is hidden")
    tab.answer_until(keys, "h2:text('You may stop')")

    saved = tab.save()
    expect(saved).to_contain_text("The file is at least 90% accurate, with 90% confidence.")
    written = read_table(tmp_path / "tickets_labeled.csv")
    assert written[list(table)].equals(read_table(path)) and path.read_bytes() == before
    assert (written["topic"] == truth).sum() == written["topic"].count() < 160
    assert (written["topic_predicted"] == truth).mean() >= 0.9
    assert load(tmp_path / "tickets_model.headstart").feature_names_in_.tolist() == ["message"]
    with page.expect_download() as download:
        saved.get_by_role("link", name="Download").first.click()
    assert download.value.path().read_bytes() == (tmp_path / "tickets_labeled.csv").read_bytes()
    with page.expect_popup() as report:
        saved.get_by_role("link", name="Open").click()
    expect(report.value.locator("h1")).to_contain_text("topic")


def test_progress_table_and_find_on_a_workbook(serve, visit, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"length": rng.normal(8, 2, 3000).round(3), "farm": ["north", MARKUP] * 1500}
    )
    truth = pd.cut(table["length"], [-9, 8, 11.5, 99], labels=["apple", "pear", "giant"]).astype(
        str
    )
    slip = int(table["length"][::25].idxmin())
    table["kind"] = truth[::25].mask(lambda x: x.index == slip, "pear")
    table.to_excel(tmp_path / "fruit.xlsx", index=False)
    server = serve(tmp_path / "fruit.xlsx", "--target", "kind")
    tab, keys = visit(server), truth.map({"apple": "1", "giant": "2", "pear": "3"})
    page = tab.page

    tab.go("Progress")
    expect(page.locator(".figure strong")).to_have_text(re.compile(r"^(8|9)\d to \d+%$"))
    expect(page.get_by_role("img", name="Accuracy:")).to_be_visible()
    expect(page.get_by_role("row", name="apple").first).to_contain_text(
        re.compile(r"1,\d\d\d to 1,\d\d\d")
    )
    expect(page.get_by_role("row", name=re.compile(r"^pear apple \d"))).to_be_visible()
    tab.button(f"Look again at row {slip + 2}").click()
    expect(tab.card).to_contain_text("Label: pear")
    tab.keys.press("1")
    expect(tab.button(f"Look again at row {slip + 2}")).to_have_count(0)

    tab.go("Table")
    rows, count = page.locator(".grid .body [role=row]"), page.locator(".selection")
    expect(rows.nth(1)).to_contain_text(MARKUP)
    rows.first.click()
    assert tab.row == 0
    tab.keys.press("Escape")
    page.get_by_role("grid").press("End")
    expect(rows.last).to_contain_text(f"3001Guess: {truth[2999]}")
    assert rows.count() < 50
    for _ in range(2):
        tab.button("length").click()
        expect(page.locator("[aria-sort]")).to_have_text("length")
    expect(rows.first).to_contain_text(str(table["length"].max()))
    rows.first.click()
    page.get_by_role("link", name="Rows like this one").click()
    expect(tab.button("Remove: Most like row")).to_be_visible()
    expect(rows.nth(1).locator(".answer")).to_contain_text("giant")
    page.get_by_label("Search all columns").fill("NORTH")
    expect(count).to_contain_text("1,500 rows")
    tab.button("Add a filter").click()
    page.get_by_label("Condition").select_option("is at most")
    page.get_by_label("Value").fill("4")
    tab.keys.press("Enter")
    short = table.query("farm == 'north' and length <= 4")
    expect(count).to_contain_text(f"{len(short)} rows")
    page.get_by_label("Select all rows").check()
    tab.button("Label them").click()
    tab.keys.type("tiny\n\n")
    tab.button("Replace those too").click()
    expect(tab.message).to_have_text(f"Saved: {len(short)} rows as tiny.")
    assert {row["label"] for row in server.call("rows", {"rows": short.index.tolist()})} == {"tiny"}
    tab.button("Undo").click()
    expect(page.locator("#summary")).to_contain_text("120 of 3,000")

    tab.button("Rules").click()
    tab.button("Add that as a rule").click()
    expect(page.get_by_role("dialog").get_by_role("row").nth(1)).to_contain_text(
        f'if length <= 4 and farm contains "north" then "apple"{len(short)}'
    )
    tab.button("Use these rules").click()
    expect(tab.message).to_contain_text("Saved your rules")

    tab.go("Find")
    page.get_by_label("Class to find").select_option("giant")
    expect(page.locator(".tally")).to_contain_text("Expect to read")
    tab.answer_until(keys, ".tag:text('Among the likeliest')")
    assert truth[tab.answer(keys)] == "giant"
    found = (truth[::25] == "giant").sum() + 1
    expect(page.locator(".tally")).to_contain_text(f"You have found {found} rows")

    page.set_viewport_size({"width": 360, "height": 700})
    for view, scheme in zip(VIEWS, ["light", "dark"] * 3, strict=True):
        page.emulate_media(color_scheme=scheme)
        tab.go(view)
        expect(
            page.locator("table.preview, .card h2, .curve, .answer, .offer").first
        ).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate(NAMELESS) == []
        shade = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(shade) < 64) == (scheme == "dark")


def test_numbers_for_pictures(serve, visit, tmp_path):
    names, _ = write_pictures(tmp_path, 30)
    sizes = np.random.default_rng(0).uniform(1, 9, 30).round(2)
    pd.DataFrame({"photo": names, "size": sizes}).to_excel(tmp_path / "shop.xlsx", index=False)
    tab = visit(serve(tmp_path / "shop.xlsx", "--start", "least_squares"))
    page, given = tab.page, {}
    expect(page.get_by_label("Kind of photo")).to_have_value("picture")
    page.get_by_label("Kind of photo").select_option("ignore")
    page.get_by_label("Its name").fill("price")
    page.get_by_label("The labels are").select_option("Numbers")
    tab.button("Start labeling").click()
    expect(tab.card.get_by_role("img")).to_have_js_property("naturalWidth", 48)
    for _ in range(12):
        given[tab.row] = round(3 * sizes[tab.row], 2)
        tab.keys.type(str(given[tab.row]))
        tab.press("Enter")
    tab.learned()
    tab.go("Progress")
    expect(page.get_by_role("heading", name="Expected error")).to_be_visible()
    tab.go("Table")
    expect(page.locator(".grid img").first).to_have_js_property("naturalWidth", 48)
    expect(tab.save()).to_contain_text("Expected error")
    cells = openpyxl.load_workbook(tmp_path / "shop_labeled.xlsx").active["C"][1:]
    assert {row: cell.value for row, cell in enumerate(cells) if cell.value} == given


def test_two_tabs_a_changed_file_and_a_lost_connection(serve, visit, fruit, tmp_path):
    fruit = fruit.assign(id=[f"T-{i}" for i in fruit.index])
    fruit.to_csv(path := tmp_path / "fruit.csv", index=False)
    server = serve(path, "--target", "kind")
    first, second = visit(server), visit(server)
    row = first.row
    assert second.row == row
    first.press("1")
    second.keys.press("2")
    expect(second.page.get_by_role("dialog")).to_contain_text(f"labeled row {row + 2} as “apple”")
    second.button("Use mine").click()
    expect(second.message).to_have_text(f"Saved: row {row + 2} as pear.")
    other = first.row
    assert second.press("1") == other
    first.keys.press("2")
    first.button("Keep that").click()
    expect(first.message).to_have_text("The other tab's label stands.")
    assert [x["label"] for x in server.call("rows", {"rows": [row, other]})] == ["pear", "apple"]

    fruit.drop(index=row).sort_values("weight").to_csv(path, index=False)
    first.button("Read it again").click()
    first.button("Show which").click()
    expect(first.page.get_by_role("dialog").get_by_role("row").last).to_contain_text(
        f"{row + 2}pear"
    )
    first.keys.press("Escape")
    first.button("Dismiss").click()
    expect(second.page.locator(".banner")).to_have_count(0)
    expect(second.page.locator("#summary")).to_contain_text("31 of 159")
    fruit.loc[other, "length"] += 1
    fruit.drop(index=row).to_csv(path, index=False)
    first.button("Read it again").click()
    expect(second.page.locator("#summary")).to_contain_text("30 of 159")
    first.button("Keep the 1 whose").click()
    expect(second.page.locator("#summary")).to_contain_text("31 of 159")

    row = second.row
    server.process.kill()
    expect(second.page.get_by_role("alert")).to_contain_text("connection to headstart is lost")
    second.keys.press("1")
    expect(second.message).to_contain_text("Not saved")
    assert second.row == row
