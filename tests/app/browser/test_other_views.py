"""The Progress, Find and Finish views in Chromium."""

import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from headstart import read_table


@pytest.mark.parametrize("way", ["button", "dialog"])
def test_a_slip_that_is_confirmed_leaves_the_list_for_good(open_tab, show, whole, way):
    whole.assign(kind=whole["kind"][::3]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, start="auto")
    tab.label(100, "pear")
    page = show(tab, "progress")
    if way == "button":
        page.button("Row 102 is right").click()
    else:
        page.button("Look again at row 102").dblclick()
        page.gives("\n", "pear")
    expect(page.button("Row 102 is right")).to_be_hidden()
    page.page.close()
    tab = open_tab("fruit.csv", learn=True, start="auto")
    tab.settle()
    page = show(tab, "progress")
    expect(page.page.get_by_role("heading", name="Possible slips")).to_be_visible()
    expect(page.button("Row 102 is right")).to_be_hidden()
    tab.undo()
    expect(page.button("Row 102 is right")).to_be_visible()


def test_after_a_class_to_find_is_chosen_the_keys_label(open_tab, show, scattered):
    scattered.to_csv("fruit.csv", index=False)
    page = show(tab := open_tab("fruit.csv", learn=True), "find")
    choice = page.page.get_by_label("Class to find")
    choice.focus()
    choice.select_option("pear")
    expect(page.box).to_be_focused()
    page.gives("1", "apple")
    choice.focus()
    page.gives("app\n", "apple")
    assert tab.job.wanted == "pear"


def test_finish_gives_a_command_that_uses_the_saved_model(open_tab, show, headstart, scattered):
    scattered.to_csv("my fruit.csv", index=False)
    scattered.drop(columns="kind").to_csv("new_rows.csv", index=False)
    saved = show(open_tab("my fruit.csv", learn=True)).save()
    _, *arguments = shlex.split(saved.locator("> pre").inner_text())
    assert read_table(headstart(*arguments, "--json").json["out"])["kind_predicted"].count() == 160


def test_a_file_that_has_gone_is_reported_in_plain_words(open_tab, show, scattered):
    scattered.to_csv("fruit.csv", index=False)
    page = show(open_tab("fruit.csv"), "finish")
    Path("fruit.csv").rename("moved.csv")
    page.button("Read it again").click()
    expect(page.message).to_contain_text(words := "fruit.csv is no longer where it was.")
    page.button("Save my file").click()
    expect(page.page.locator("main .warning")).to_contain_text(words)
    expect(page.page.locator("body")).not_to_contain_text("Errno")


def test_a_named_class_that_has_no_label_yet_does_not_stop_a_save(open_tab, show, tickets):
    tickets.assign(topic=tickets["topic"][::2]).to_csv("tickets.csv", index=False)
    classes = ["billing,outage,login,delivery"]
    page = show(open_tab("tickets.csv", "topic", classes=classes, start="auto"), "finish")
    page.button("Save my file").click()
    outcome = page.page.locator(".saved-files, [role=alert] .warning").first
    expect(outcome).to_be_visible()
    assert "The report" in outcome.inner_text() and "--" not in outcome.inner_text()
