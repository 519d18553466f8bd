import re
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from headstart import read_table
from tests.texts import citations


def test_a_ris_file_is_screened_and_comes_back_with_every_record(open_tab, show):
    truth = citations("search.ris", 150, copies=5)
    tab = open_tab("search.ris", "decision", learn=True, start="auto", classes=["include,exclude"])
    page = show(tab, "find")
    page.page.get_by_label("Class to find").select_option("include")
    page.page.get_by_label("Share to find").select_option("0.8")
    expect(page.page.locator(".tally")).to_contain_text("to find 80% of them")
    # A record is numbered from 1, and a row of a sheet from 2.
    page.answer_until(
        truth.map(tab.job.keys).rename(lambda row: row - 1), "h2:text-is('You may stop looking')"
    )
    expect(page.page.locator(".resting")).to_contain_text("at least 80% of the rows of 'include'")
    read = pd.Series(tab.labels)
    assert read.index.max() < 150 and len(read) < 110
    assert np.sum(read == "include") >= 0.8 * np.sum(truth[:150] == "include")
    saved = page.save()
    expect(saved).to_contain_text("at least 80% of the rows of 'include'")
    lines = Path("search_labeled.ris").read_text().splitlines(keepends=True)
    assert "".join(x for x in lines if "headstart: " not in x) == Path("search.ris").read_text()
    assert read_table("search_labeled.ris")["decision"].dropna().to_dict() == read.to_dict()


def test_shares_become_the_goal_and_are_saved_by_a_column(open_tab, show, whole):
    whole.drop(columns="kind").to_csv("fruit.csv", index=False)
    page = show(tab := open_tab("fruit.csv", learn=True, classes=["apple,pear"]), "finish")
    page.page.get_by_text("I need each class's share").click()
    page.page.get_by_label("To within so many points").fill("10")
    page.page.get_by_label("Also for each value of").select_option("farm")
    page.button("Make this my goal").click()
    page.page.get_by_role("link", name="Go on labeling").click()
    expect(page.card).to_contain_text("Drawn at random")
    skipped = page.press("ArrowRight")
    page.answer_until(whole["kind"].map(tab.job.keys), "h2:text-is('You may stop')")
    assert skipped in tab.labels and len(tab.labels) < 60
    expect(page.save()).to_contain_text("known to within 10 percentage points")
    counts = pd.read_csv("fruit_labeled_counts.csv")
    assert set(counts["group"]) == {"(all rows)", *whole["farm"]}
    page.button(re.compile("^90%")).click()
    expect(page.button("Make this my goal")).to_be_visible()


def test_an_earlier_file_is_chosen_in_start(open_tab, show, whole):
    whole[:100].to_csv("january.csv", index=False)
    whole[100:].drop(columns="kind").to_csv("february.csv", index=False)
    page = show(tab := open_tab("february.csv", learn=True), "start")
    page.page.get_by_text("Learn from a file that you labeled before").click()
    page.page.get_by_label("january.csv").check()
    page.button("Apply and go on").click()
    expect(page.classes).to_have_text(["apple", "pear"])
    tab.settle()
    assert (tab.shown["guess"] == whole["kind"][100:].to_numpy()).mean() > 0.9
    page.go("Progress")
    expect(page.page.get_by_role("heading", name="Since the earlier files")).to_be_visible()
    page.save()
    assert "earlier files with 100 labels" in Path("february_report.html").read_text()
