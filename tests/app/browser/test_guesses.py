from playwright.sync_api import expect

from tests.guessing import TOPICS


def test_a_column_is_marked_as_guesses_and_progress_tells_how_good_they_are(
    open_tab, show, guessed
):
    truth = guessed.pop("topic")
    guessed.to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", learn=True, start="auto")
    page = show(tab, "start")
    page.page.get_by_label("Kind of gpt").select_option(label="Given guesses")
    page.button("Apply and go on").click()
    expect(page.classes).to_have_count(3)
    expect(page.card).not_to_contain_text("gpt")
    tab.label_each(truth[:30], "random")
    page.go("Progress")
    panel = page.page.locator("section", has_text="The given guesses")
    expect(panel).to_contain_text("the 300 rows whose guess names a class, and rests on 30 labels")
    panel.get_by_role("link").click()
    expect(page.page.get_by_label("Which rows")).to_have_value("differing")
    expect(page.page.locator(".grid .differing").first).to_be_visible()


def test_a_language_model_is_asked_only_after_a_yes(open_tab, show, guessed, llm):
    guessed[["message"]].to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", learn=True, classes=TOPICS, start="auto")
    page = show(tab, "start")
    page.page.get_by_text("Ask a language model for guesses").click()
    for field, value in {
        "Model": "parrot",
        "Address": "nowhere",
        "Rows to ask about": "30",
    }.items():
        page.page.get_by_label(field, exact=True).fill(value)
    page.button("Apply and go on").click()
    expect(page.page.locator("form .warning")).to_contain_text("must be like http://")
    page.page.get_by_label("Address").fill(llm.url)
    page.button("Apply and go on").click()
    expect(page.dialog).to_contain_text("About 30 requests will go to 'parrot' at 127.0.0.1")
    page.button("Not now").click()
    expect(page.card).to_be_visible()
    assert llm.requests == []
    page.go("Start")
    page.button("Apply and go on").click()
    page.button("Send them").click()
    expect(page.card).to_be_visible()
    page.go("Progress")
    expect(page.page.locator("section", has_text="The given guesses")).to_be_visible()
    assert llm.requests
