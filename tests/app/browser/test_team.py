from types import SimpleNamespace

from playwright.sync_api import expect


def test_two_browsers_go_through_an_overlap_and_a_dispute(open_tab, show, visit, whole):
    truth = whole.pop("kind")
    whole.to_csv("fruit.csv", index=False)
    tab = open_tab("fruit.csv", learn=True, classes=["apple,pear"])
    tokens, host = tab.workspace.team.invite(["Ana", "Ben"]), show(tab, "progress")
    port = int(host.page.url.split(":")[2].partition("/")[0])
    links = (f"http://127.0.0.1:{port}/?token={token}" for token in tokens.values())
    ana, ben = (visit(SimpleNamespace(port=port, url=link)) for link in links)
    expect(ana.page.get_by_role("navigation").get_by_role("link")).to_have_text(["Label"])
    expect(ana.button("Rename or merge")).to_have_count(0)
    keys = truth.map(tab.job.keys)
    own = [ana.answer(keys) for _ in range(10)]
    first, row = ben.answer(keys), ben.row
    assert first not in own and row in own
    expect(ben.card).not_to_contain_text("Your label")
    expect(ben.page.locator(".guess")).to_contain_text("its guess is hidden")
    other = "pear" if truth[row] == "apple" else "apple"
    ben.gives(tab.job.keys[other], other)
    host.button(f"Decide row {row + 2} as {other}").click()
    expect(host.page.get_by_role("heading", name="Disputed rows")).to_be_hidden()
    expect(host.page.get_by_text("Krippendorff's alpha")).to_be_visible()
    assert tab.labels[row] == other
    host.button("Withdraw the link of Ben").click()
    host.button("Withdraw it").click()
    expect(ben.page.get_by_role("alert")).to_contain_text("This link does not work any more")
    ana.answer(keys)


def test_doubted_labels_are_checked_one_after_another(open_tab, show, whole):
    truth, wrong = whole["kind"].copy(), [4, 15, 40, 77, 101, 150]
    whole.loc[wrong, "kind"] = truth[wrong].map({"apple": "pear", "pear": "apple"})
    whole.to_csv("fruit.csv", index=False)
    page = show(tab := open_tab("fruit.csv", learn=True), "progress")
    page.button("Check the doubtful labels").click()
    expect(page.page.locator(".guess")).to_contain_text("The likeliest other class is")
    skipped, kept = page.press("ArrowRight"), page.press("Enter")
    page.answer_until(truth.map(tab.job.keys), "h2:text-is('You may stop')")
    assert skipped in wrong and [x for x in wrong if tab.labels[x] != truth[x]] == [kept]
    page.button("Stop checking labels").click()
    expect(page.page.locator(".resting").get_by_text("Every row has a label")).to_be_visible()
