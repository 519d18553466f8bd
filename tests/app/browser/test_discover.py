import pytest
from playwright.sync_api import expect

from headstart.labeling.language_model.client import LanguageModel
from tests.labeling.test_discovery import naming
from tests.texts import ticket_table


@pytest.fixture
def tab(open_tab):
    table = ticket_table(180)[["message"]]
    table["message"] += " <img src=x onerror=document.title='ran'>"
    table.to_csv("t.csv", index=False)
    return open_tab("t.csv", "topic", learn=True, start="auto")


def three_groups(page):
    cards = page.page.locator(".groups > li")
    expect(cards.first).to_be_visible()
    page.page.get_by_label("Number of groups").fill("3")
    page.button("Find groups again").click()
    expect(cards).to_have_count(3)
    return cards


def test_groups_are_edited_and_made_into_classes(tab, show):
    page = show(tab, "discover")
    cards = three_groups(page)
    billing, login, outage = (
        cards.filter(has=page.page.locator(".words > :first-child", has_text=word))
        for word in ("invoice", "password", "network")
    )
    expect(page.page.locator(".map circle").first).to_be_visible()
    outage.get_by_role("button", name="Split").click()
    expect(cards).to_have_count(4)
    page.keys.press("Control+z")
    expect(cards).to_have_count(3)
    # The click that ends the typing counts too.
    login.get_by_label("Name", exact=True).fill("technical")
    outage.get_by_role("button", name="Merge").click()
    login.get_by_role("button", name="Merge into this").click()
    expect(cards).to_have_count(2)
    billing.get_by_label("Name", exact=True).fill("money")
    billing.get_by_label("Keep").uncheck()
    page.button("Make 1 class").click()
    expect(page.message).to_contain_text("Keep enough groups")
    page.go("Table")
    page.go("Discover")
    billing.get_by_label("Keep").check()
    page.button("Make 2 classes").dblclick()
    expect(page.classes).to_have_count(2)
    assert tab.labels == {} and sorted(tab.job.classes) == ["money", "technical"]


def test_names_are_asked_for_only_after_a_yes(tab, show, llm):
    tab.workspace.llm, llm.answer = LanguageModel("m", llm.url, None), naming(["x", "y", "z"])
    page = show(tab, "discover")
    cards = three_groups(page)
    page.button("Ask for names").click()
    expect(page.dialog).to_contain_text("1 request will go to 'm' at 127.0.0.1")
    page.button("Not now").click()
    page.button("Ask for names").click()
    assert llm.requests == []
    page.button("Send them").click()
    expect(cards.last.get_by_label("Name", exact=True)).to_have_value("z")
