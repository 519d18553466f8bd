"""The Table view in Chromium: it acts on what is in sight, and counts what changed."""

import pandas as pd
import pytest
from playwright.sync_api import expect


@pytest.fixture
def tab(open_tab, fruit):
    fruit.to_csv("fruit.csv", index=False)
    return open_tab("fruit.csv", learn=True)


@pytest.fixture
def page(tab, show):
    tab.settle()
    page = show(tab, "table")
    expect(page.page.get_by_role("grid")).to_be_focused()
    expect(page.page.locator(".given").first).to_be_visible()
    return page


def expect_rows(page, text):
    expect(page.page.locator(".selection [role=status]")).to_have_text(text)


def test_the_search_and_the_filter_of_a_class_go_by_what_is_shown(tab, page):
    search, choice = map(page.page.get_by_label, ("Search all columns", "Label or guess"))
    search.fill("pear")
    expect_rows(page, "No row matches")
    with tab.workspace.lock:  # so that the second change overtakes the first
        for change in (lambda: search.fill(""), lambda: choice.select_option(label="Labeled pear")):
            with page.page.expect_request("**/api/order"):
                change()
    expect_rows(page, "15 rows")
    expect(page.page.locator(".answer .guessed")).to_have_count(0)
    choice.select_option(label="Guessed pear")
    expect_rows(page, f"{(tab.shown['guess'] == 'pear').sum()} rows")
    expect(page.page.locator(".answer .given")).to_have_count(0)


def test_removing_labels_asks_and_every_action_counts_what_it_changed(tab, page):
    def select(*lines):
        for line in lines:
            page.page.get_by_label(f"Select row {line}", exact=True).click()

    tab.label([2, 3], None)
    select(2, 3, 4)
    page.button("Remove their labels").click()
    expect(page.dialog).to_contain_text("2 rows lose their label")
    page.keys.press("Enter")
    expect(page.dialog).to_have_count(0)
    assert len(tab.labels) == 28
    page.button("Remove their labels").click()
    page.button("Remove them").click()
    expect(page.message).to_have_text("Saved: no label on 2 rows.")
    select(5)
    page.button("Remove their labels").click()
    expect(page.message).to_have_text("Nothing changed, since none of those rows has a label.")
    select(6, 8)
    page.keys.type("apple\n")
    expect(page.message).to_have_text("Nothing changed: those rows have a label already.")
    assert len(tab.labels) == 26


def test_typing_labels_only_rows_that_were_picked_for_it(tab, page):
    before, grid = tab.labels, page.page.get_by_role("grid")
    search = page.page.get_by_label("Search all columns")
    for typed in ("2", "ful"):
        grid.focus()
        page.keys.type(typed)
        expect(search).to_have_value(typed)
        search.fill("")
    page.page.reload()
    expect(page.page.locator(".given").first).to_be_visible()
    grid.press("ArrowDown")
    page.keys.press("1")
    expect(page.message).to_have_text("Saved: row 3 as apple.")
    page.keys.press("Control+a")
    page.keys.press("2")
    expect(page.dialog).to_contain_text("Label 160 rows")
    expect(page.page.locator(".class.active")).to_contain_text("pear")
    for _ in range(2):
        page.keys.press("Escape")
    expect(page.dialog).to_have_count(0)
    grid.press("Escape")
    grid.evaluate("grid => grid.scrollTo(0, 2000)")
    page.keys.press("2")
    expect(search).to_have_value("2")
    assert tab.labels == before | {1: "apple"}


def test_a_rule_takes_the_filter_s_rows_and_typed_rules_are_not_dropped_unasked(open_tab, show):
    times = ["2024-03-01 09:00", "2024-03-02 17:30", "2024-03-02 08:00", None, "2024-03-03 00:00"]
    table = pd.DataFrame({"at": times * 4, "shop": ["north", "south", None, "east"] * 5})
    table.assign(size=1.5).to_csv("orders.csv", index=False)
    page = show(open_tab("orders.csv", classes=["early,late"]), "table")
    expect_rows(page, "20 rows")
    for column, condition, value in [
        ("at", "is at most", "2024-03-02"),
        ("shop", "is not", "East"),
    ]:
        page.button("Add a filter").click()
        page.dialog.get_by_label("Column").select_option(column)
        page.dialog.get_by_label("Condition").select_option(condition)
        page.dialog.get_by_label("Value").fill(value)
        page.keys.press("Enter")
        expect(page.dialog).to_have_count(0)
    expect_rows(page, "6 rows")
    page.button("Rules").click()
    page.button("Add that as a rule").click()
    expect(page.dialog.get_by_role("cell").first).to_have_text("6")
    for _ in range(3):
        page.keys.press("Escape")
        expect(page.dialog).to_contain_text("Discard your changes?")
        page.keys.press("Escape")
        expect(page.dialog).to_contain_text("Use these rules")
    page.button("Close").click()
    page.button("Discard them").click()
    expect(page.dialog).to_have_count(0)


def test_each_cell_has_its_own_direction(open_tab, show):
    notes = ["Re: הזמנה לא הגיעה!", "שלום, it is late!", "الطلب متأخر!"]
    table = pd.DataFrame({"הערה": notes * 4, "size": [1.5, 2.5] * 6, "kind": ["דחוף!", None] * 6})
    table.to_csv("notes.csv", index=False)
    grid = show(open_tab("notes.csv"), "table").page.get_by_role("grid")
    for text, direction in zip([*notes, "הערה", "דחוף!"], "rlrrr", strict=True):
        wanted = {"r": "rtl", "l": "ltr"}[direction]
        expect(grid.get_by_text(text).first).to_have_css("direction", wanted)


def test_labels_that_are_numbers_sort_as_numbers(open_tab, show, whole):
    whole.assign(kind=pd.Series(["10", "2", "1"])).to_csv("fruit.csv", index=False)
    page = show(open_tab("fruit.csv", task="classification"), "table")
    page.button("kind", exact=True).click()
    expect(page.page.locator(".answer .given")).to_have_text(["1", "2", "10"])


def test_a_search_that_is_typed_anew_or_far_from_the_selection_labels_nothing(tab, page):
    before, search = tab.labels, page.page.get_by_label("Search all columns")
    page.keys.type("/1\n")
    page.keys.press("Control+a")
    page.keys.type("pear\n")
    expect(search).to_have_value("pear")
    search.fill("")
    expect_rows(page, f"{len(tab.shown)} rows")
    page.page.get_by_label("Select row 3", exact=True).click()
    page.page.get_by_role("grid").evaluate("node => node.scrollTop = 900")
    page.keys.type("apple\n")
    expect(search).to_have_value("apple")
    assert tab.labels == before
