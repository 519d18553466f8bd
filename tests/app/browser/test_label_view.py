"""The Label view in Chromium: no slip of the hand reaches a row that is not in sight."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from headstart.app.server import STATIC

BANK = "exchange_rate,lost_or_stolen_card,card_arrival,fuel,not spam"
# Presses the keys as soon as the next row is there, which no hand could have meant for it.
RUN_OVER = """keys => {
    window.reading = 0;
    const observer = new MutationObserver(() => {
        observer.disconnect();
        for (const key of keys) {
            const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
            document.activeElement.dispatchEvent(event);
        }
    });
    observer.observe(document.querySelector(".card"), { attributeFilter: ["data-line"] });
}"""


@pytest.fixture
def labeling(open_tab, show, whole):
    """Gives the workspace's side and the browser's, with the first row in sight."""

    def labeling(classes="", **options):
        whole.drop(columns="kind").to_csv("fruit.csv", index=False)
        tab = open_tab("fruit.csv", classes=[classes] if classes else [], **options)
        page = show(tab)
        expect(page.box).to_be_focused()
        return tab, page

    return labeling


def test_letters_search_the_classes_and_are_never_commands(labeling):
    tab, page = labeling(BANK)
    given = {page.gives("3", "card_arrival"): "card_arrival"}
    for typed, label in {
        "fuel": "fuel",
        "not spam": "not spam",
        "exchnage": "exchange_rate",
        "lost card": "lost_or_stolen_card",
        "/CARD stolen": "lost_or_stolen_card",
    }.items():
        page.card.click()
        given[page.gives(f"{typed}\n", label)] = label
    assert tab.labels == given and not tab.job.record.skipped
    assert tab.job.classes == BANK.split(",")


def test_a_new_class_is_a_choice_but_the_first_two_take_only_enter(labeling):
    tab, page = labeling()
    page.gives("spam\n", "spam")
    page.gives("not spam\n", "not spam")
    page.keys.type("unsure\n")
    expect(page.page.locator(".prompt")).to_contain_text("Press Enter again")
    assert len(tab.labels) == 2
    page.gives("\n", "unsure")
    page.keys.type("spa")
    page.press("Shift+Enter")
    page.keys.type("/2nd hand")
    page.button("New class: 2nd hand").click()
    expect(page.message).to_contain_text("as 2nd hand.")
    assert set(tab.job.classes) == {"spam", "not spam", "unsure", "spa", "2nd hand"}


@pytest.mark.parametrize("gesture", ["2", "Enter", "ArrowRight", "f u e l Enter"])
def test_keys_that_run_over_into_the_next_row_leave_it_alone(open_tab, show, scattered, gesture):
    scattered.replace("pear", "fuel").to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.settle()
    tab.label(tab.card()["position"], "apple", "random")
    page, before = show(tab), tab.labels
    expect(page.page.locator(".guess .line")).to_be_visible()
    page.page.evaluate(RUN_OVER, gesture.split())
    row = page.press("1")
    expect(page.page.locator(".prompt")).to_contain_text("Too soon")
    assert tab.labels == before | {row: "apple"} and not tab.job.record.skipped


def test_a_key_that_is_pressed_while_a_label_is_being_saved_is_not_kept_for_later(labeling):
    tab, page = labeling("apple,pear")
    row = page.row
    with tab.workspace.lock:
        page.keys.type("12")
        expect(page.page.locator(".prompt")).to_contain_text("Too soon")
    page.left(row)
    assert {row: "apple", page.gives("2", "pear"): "pear"} == tab.labels


def test_a_quick_labeler_loses_no_key(labeling):
    tab, page = labeling("apple,pear")
    page.page.evaluate("window.reading = 150")
    given = {page.press(key): {"1": "apple", "2": "pear"}[key] for key in "1122121"}
    assert tab.labels == given


def test_a_double_click_and_a_held_key_count_once(labeling):
    tab, page = labeling("apple,pear")

    def double_click(name):
        row = page.row
        page.button(name).click()
        page.left(row)
        page.page.mouse.down(click_count=2)
        page.page.mouse.up(click_count=2)
        return row

    def hold(*keys):
        row = page.row
        for key in keys:
            page.keys.down(key)
        page.left(row)
        for _ in range(3):
            page.keys.down(keys[-1])
        for key in keys:
            page.keys.up(key)
        return row

    given = {double_click("pear"): "pear", hold("1"): "apple"}
    skipped = [double_click("Skip"), hold("ArrowRight"), hold("ArrowRight"), hold("ArrowRight")]
    hold("Control", "z")
    double_click("Undo")
    assert page.gives("1", "apple") == skipped[2]
    assert tab.labels == given | {skipped[2]: "apple"} and tab.job.record.skipped == skipped[:2]


def test_a_scale_is_in_order_and_each_number_is_its_own_key(labeling):
    tab, page = labeling("10,2,unsure,1,0,-1,5")
    expect(page.classes).to_have_text(["-1", "0", "1", "2", "5", "10", "unsure"])
    typings = {"10": "10", "1\n": "1", "0": "0", "-1": "-1", "9": "unsure"}
    assert {page.gives(*pair): pair[1] for pair in typings.items()} == tab.labels


def test_a_number_that_is_no_class_yet_is_not_taken_for_its_digits(labeling):
    tab, page = labeling()
    given = {page.gives(f"{name}\n", name): name for name in "10"}
    given[page.gives("10\n\n", "10")] = "10"
    given[page.gives("0", "0")] = "0"
    assert tab.labels == given


def test_the_keys_of_a_scale_that_has_shown_its_steps_do_not_wait(open_tab, show, whole):
    whole.assign(kind=pd.Series(["0", "1"] * 15)).to_csv("fruit.csv", index=False)
    page = show(open_tab("fruit.csv"))
    expect(page.box).to_be_focused()
    page.page.evaluate("() => { window.setTimeout = () => {}; }")
    page.gives("1", "1")


def test_a_digit_that_begins_a_name_waits_for_the_rest(labeling):
    tab, page = labeling("pear,apple,2nd hand,12 pack")
    typings = {"2nd h\n": "2nd hand", "12 pack\n": "12 pack"}
    assert {page.gives(*pair): pair[1] for pair in typings.items()} == tab.labels


def test_a_class_keeps_its_key_through_new_classes_renames_and_a_restart(labeling, open_tab, show):
    _, page = labeling("pear,apple,fig")

    def rename(old, new):
        page.button("Rename or merge").click()
        page.dialog.get_by_label("Class").select_option(old)
        page.page.get_by_label("New name").fill(new)
        page.keys.press("Enter")

    page.gives("2", "apple")
    page.gives("almond\n\n", "almond")
    rename("pear", "Pear")
    expect(page.message).to_contain_text("pear is now Pear.")
    page.gives("1", "Pear")
    rename("apple", "pear")
    page.button("Merge them").click()
    expect(page.message).to_contain_text("apple is now part of Pear.")
    page.message.get_by_role("button", name="Undo").click()
    expect(page.message).to_have_text("Undone: the class is apple again.")
    page.gives("2", "apple")
    rename("apple", "Pear")
    page.button("Merge them").click()
    keys = ["1Pear", "3fig", "4almond"]
    expect(page.page.locator(".class")).to_have_text(keys)
    page.page.reload()
    page.gives("3", "fig")
    page.go("Progress")
    pears = page.page.get_by_role("row", name="Pear").first.get_by_role("cell").first
    expect(pears).to_have_text("3")
    page.page.close()
    expect(show(open_tab("fruit.csv")).page.locator(".class")).to_have_text(keys)


@pytest.mark.parametrize("modifiers", [1, 3, 8], ids=["Option", "AltGr", "Shift"])
def test_a_key_is_what_it_types_on_any_layout(labeling, modifiers):
    tab, page = labeling("échange,pear")
    session = page.page.context.new_cdp_session(page.page)

    def press(key, code, modifiers=modifiers):
        event = {"key": key, "code": code, "modifiers": modifiers}
        session.send("Input.dispatchKeyEvent", {"type": "keyDown", "text": key, **event})
        session.send("Input.dispatchKeyEvent", {"type": "keyUp", **event})

    row = page.row
    page.keys.press("Alt+1")  # the browser's own shortcut
    press("2", "KeyK")
    page.left(row)
    press("é", "Digit2", modifiers=0)
    assert {row: "pear", page.gives("ch\n", "échange"): "échange"} == tab.labels
    press("/", "KeyQ")
    page.keys.type("1")
    expect(page.box).to_have_value("1")
    page.keys.press("Escape")
    for key, code, view in [("]", "Digit9", "Progress"), ("[", "Digit8", "Label")]:
        press(key, code)
        expect(page.page.locator("h1")).to_have_text(view)
    press("?", "KeyW")
    expect(page.dialog).to_contain_text("Keyboard shortcuts")


def test_an_input_method_composes_a_name_and_its_own_keys_label_nothing(labeling):
    tab, page = labeling("請求,障害")
    session = page.page.context.new_cdp_session(page.page)

    def compose(text):
        ends = {"selectionStart": len(text), "selectionEnd": len(text)}
        session.send("Input.imeSetComposition", {"text": text, **ends})

    def press(key):
        event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        session.send("Input.dispatchKeyEvent", event)

    compose("1")
    compose("しょうがい")
    for key in ("1", "ArrowRight", "Enter"):
        press(key)
    session.send("Input.insertText", {"text": "障害"})
    press("Enter")  # Safari sends it after the composition has ended
    expect(page.classes).to_have_text(["障害"])
    assert not tab.job.record.answers
    page.gives("\n", "障害")
    compose(wide := "\uff11")
    session.send("Input.insertText", {"text": wide})
    expect(page.message).to_contain_text("as 請求.")


def test_no_script_uses_what_safari_16_cannot_parse_or_run():
    newer = re.compile(r"\(\?<[=!]|AbortSignal\.any|checkVisibility|popover")
    assert [x.name for x in STATIC.rglob("*.js") if newer.search(x.read_text("utf-8"))] == []


def test_letters_among_numbers_undo_and_skip_nothing(labeling):
    tab, page = labeling(task="regression")
    row = page.gives("12.5\n", "12.5")
    page.keys.type("unsure\n")
    expect(page.message).to_contain_text("'unsure' is not a number")
    expect(page.box).to_have_value("unsure")
    assert tab.labels == {row: "12.5"} and not tab.job.record.skipped


@pytest.mark.parametrize("typed", ["2", "pear\n"])
def test_not_saved_stays_until_the_label_is_saved(labeling, typed):
    tab, page = labeling("apple,pear")
    row = page.row
    page.page.route("**/api/*", lambda route: route.abort())
    page.keys.type(typed)
    expect(page.message).to_contain_text(failure := f"Not saved: row {row + 2} as pear.")
    page.page.unroute("**/api/*")
    expect(page.page.locator(".banner")).to_have_count(0)
    page.go("Table")
    page.go("Label")
    expect(page.message).to_contain_text(failure)
    assert tab.labels == {} and page.gives(typed, "pear") == row


def test_a_text_that_is_left_out_comes_after_what_the_model_reads(open_tab, show, tickets):
    footer = "This message is confidential, and is meant only for those to whom it was sent: "
    pd.DataFrame({"footer": footer + tickets["message"], "message": tickets["message"]}).to_csv(
        "tickets.csv", index=False
    )
    page = show(open_tab("tickets.csv", ignore=["footer"], text=["message"]))
    expect(page.card.locator("h3")).to_have_text(["message", "footer (left out)"])


def test_a_skipped_audit_row_is_explained_and_comes_back_after_its_draw(open_tab, show, blurred):
    truth = blurred["kind"]
    blurred.assign(kind=truth[:480:4]).to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.aim(0.95)
    tab.label_until(truth, "audit")
    page = show(tab)
    skipped = page.press("ArrowRight")
    expect(page.message).to_contain_text("counts as a mistake of the model's until you label it")
    ask = tab.job.record.answers[skipped].ask
    *others, last = [row for row in tab.asked if row != skipped]
    tab.label_each(truth[others], "audit")
    page.page.reload()
    assert page.gives(f"{truth[last]}\n", truth[last]) == last
    expect(page.page.locator(".guess")).to_contain_text("You skipped this row")
    assert page.press("ArrowRight") == skipped
    page.button("Label 1 skipped row").click()
    expect(page.dialog.locator(".card")).to_have_attribute("data-line", str(skipped + 2))
    page.keys.type(f"{truth[skipped]}\n")
    expect(page.button("skipped row")).to_have_count(0)
    assert tab.labels[skipped] == truth[skipped] and tab.job.record.read[skipped].ask == ask


def test_a_second_enter_does_not_reach_the_row_behind_a_dialog(open_tab, show, scattered):
    scattered.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True)
    tab.settle()
    tab.label(tab.card()["position"], "apple", "random")
    page, before = show(tab), tab.labels
    expect(page.page.locator(".guess .line")).to_be_visible()
    page.button("Rename or merge…").click()
    page.keys.type("quince")
    page.page.evaluate("window.reading = -1e6")  # however long it takes, it is a moment ago
    page.keys.press("Enter")
    page.page.evaluate("window.reading = 1000")
    expect(page.message).to_contain_text("is now quince")
    expect(page.page.locator(".guess .line")).to_be_visible()
    page.keys.press("Enter")
    row = page.gives("2", "pear")
    assert tab.labels.keys() - before.keys() == {row} and tab.labels[row] == "pear"
