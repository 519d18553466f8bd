"""The Start view in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

PASTE = """(input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}"""


def expect_classes(page, names):
    fields = page.page.locator(".class-list input")
    expect(fields).to_have_count(len(names))
    for i, name in enumerate(names):
        expect(fields.nth(i)).to_have_value(name)


def choose_column(page, name):
    with page.page.expect_response("**/api/preview"):
        page.page.get_by_label("Column of labels").select_option(value=name)
    expect(page.page.get_by_label("Its name")).to_have_count(0 if name else 1)


def test_classes_are_added_edited_and_removed_one_by_one(open_tab, show, whole):
    whole.to_csv("fruit.csv", index=False)
    page = show(tab := open_tab("fruit.csv", target=""))
    page.page.get_by_label("Its name").fill("use")
    (box := page.page.get_by_label("Add a class")).click()
    page.keys.type("jam\nJam\n\npie, tart\n")
    page.button("One class").click()
    expect_classes(page, ["jam", "pie, tart"])
    box.evaluate(PASTE, "cidre\r\nwaste\r\n")
    page.page.get_by_label("Name of cidre").fill("cider")
    page.button("Remove waste").click()
    box.fill("raw, dried")
    page.button("Start labeling").click()
    page.button("2 classes").click()
    expect(page.classes).to_have_text(["jam", "pie, tart", "cider", "raw", "dried"])

    row = page.gives("3", "cider")
    page.go("Start")
    expect(page.button("Remove cider")).to_have_count(0)
    page.button("Remove jam").click()
    page.page.get_by_label("Name of cider").fill("RAW")
    page.button("Apply").click()
    expect(page.page.locator("form .warning")).to_contain_text("Another class is called")
    page.page.get_by_label("Name of RAW", exact=True).fill("juice")
    page.button("Apply").click()
    expect(page.page.locator(".class")).to_have_text(["2pie, tart", "3juice", "4raw", "5dried"])
    assert tab.labels == {row: "juice"}


def test_each_column_keeps_its_own_classes_and_settings(open_tab, show, fruit):
    fruit.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", target="use", classes=["jam,pie"])
    page, settings = show(tab, "start"), tab.job.settings
    page.page.get_by_label("Add a class").fill("cider")
    page.button("Add", exact=True).click()
    for column, names in [("kind", ["apple", "pear"]), ("", []), ("use", ["jam", "pie", "cider"])]:
        choose_column(page, column)
        expect_classes(page, names)
    choose_column(page, "")
    page.page.get_by_label("Its name").fill(" Use")
    page.button("Start labeling").click()
    expect(page.page.locator("form .warning")).to_contain_text("There is a column 'use' already")
    assert tab.job.settings == settings


@pytest.mark.parametrize(
    ("labeled", "offered"),
    [(np.arange(160) < 100, "kind"), (np.arange(160) % 3 == 0, "kind"), (np.arange(160) % 9, "")],
    ids=["from the top", "here and there", "a few gaps"],
)
def test_a_partly_labeled_column_is_offered(open_tab, show, whole, labeled, offered):
    table = whole.assign(kind=whole["kind"].where(labeled > 0))
    table[["length", "kind", "weight", "farm"]].to_csv("fruit.csv", index=False)
    choice = show(open_tab("fruit.csv", target="")).page.get_by_label("Column of labels")
    expect(choice).to_contain_text(f"kind ({table['kind'].count()} of 160 filled)")
    expect(choice).to_have_value(offered)


def test_notices_name_no_flag(open_tab, show, fruit):
    fruit.loc[0, "kind"] = "NA"
    fruit.to_csv("fruit.csv", index=False, encoding="cp1252")
    view = show(open_tab("fruit.csv"), "start").page.locator("main")
    expect(view).to_contain_text("save the file as UTF-8")
    expect(view).to_contain_text("If it is a class, give it another name")
    expect(view).not_to_contain_text("--")
