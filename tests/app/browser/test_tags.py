from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from tests.tagging import TAGS


def ticked(page):
    return page.page.locator(".class[aria-pressed=true] bdi")


def test_keys_toggle_tags_and_enter_saves_them(open_tab, show, tagged):
    tagged[["message"]].to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", classes=TAGS, start="auto", task="tags")
    page = show(tab)
    expect(page.card).to_be_visible()
    page.keys.type("3122")
    expect(ticked(page)).to_have_text(["billing", "outage"])
    first = page.gives("\n", "billing; outage")
    expect(ticked(page)).to_have_count(0)
    page.keys.press("Enter")
    expect(page.page.locator(".prompt")).to_contain_text("No tag is ticked")
    second = page.gives("\n", "none")
    page.keys.type("praise")
    page.keys.press("Shift+Enter")
    page.button("login", exact=True).click()
    expect(ticked(page)).to_have_text(["praise", "login"])
    third = page.gives("\n", "login; praise")
    assert tab.labels == {first: "billing; outage", second: "none", third: "login; praise"}


def test_a_codebook_goes_from_start_to_the_saved_files(open_tab, show, tagged):
    names = {"billing": "Money", "login": "Tech > Access", "outage": "Tech > Net"}
    truth = tagged.pop("topic").replace(names, regex=True)
    tagged.to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", learn=True, start="auto")
    page = show(tab, "start")
    page.page.get_by_label("The labels are").select_option("tags")
    for name in ("Tech > Access", "Money", "Tech > Net"):
        page.page.get_by_label("Add a class").fill(name)
        page.button("Add", exact=True).click()
    page.button("Add definitions").click()
    page.page.get_by_label("Definition of Money").fill("an <b>invoice</b>")
    page.button("Apply and go on").click()
    expect(page.page.locator(".classes > *")).to_have_text(
        ["1Moneyan <b>invoice</b>", "Tech", "2Access", "3Net"]
    )
    tab.label_each(truth[:60], "random")
    tab.settle()
    page.go("Progress")
    expect(page.page.get_by_role("row", name="Tech").last).to_contain_text(
        f"Tech{truth[:60].str.contains('Tech').sum()}"
    )
    page.page.get_by_role("link", name="Money").click()
    expect(page.page.locator(".selection")).to_contain_text(
        f"{truth[:60].str.contains('Money').sum()} rows"
    )
    page.go("Finish")
    page.page.get_by_label("Also add a column for each tag").check()
    expect(page.save()).to_contain_text("The codebook")
    files = tab.state["export"]["files"]
    out, book = pd.read_csv(files["out"]), pd.read_csv(files["codebook"]).set_index("name")
    assert (out["topic_tag_Money"] == truth.str.contains("Money")).mean() > 0.9
    assert book.loc["Money", "definition"] == "an <b>invoice</b>" and Path(files["model"]).exists()
