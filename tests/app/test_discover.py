"""The Discover view's routes."""

from pathlib import Path

import pytest

from headstart.app.views import discover
from headstart.app.views.routing import Pending
from headstart.errors import InputError
from headstart.labeling.language_model.client import Answer
from headstart.workflows.store.answers import StoredAnswers
from tests.pages import wait_until
from tests.texts import ticket_table

TABLE = ticket_table(240)


@pytest.fixture
def tab(open_tab):
    TABLE[["message"]].to_csv("t.csv", index=False)
    return open_tab("t.csv", "topic", learn=True, start="auto")


def groups_of(tab, **search):
    def attempt():
        try:
            return discover.groups(tab.workspace, discover.Search(key=tab.job.key, **search))
        except Pending:
            return None

    return {group["words"][0]: group for group in wait_until(attempt)["groups"]}


def adopt(tab, **groups):
    kept = [group | {"name": name} for name, group in groups.items()]
    discover.adopt(tab.workspace, discover.Groups(key=tab.job.key, groups=kept))
    tab.settle()


def stored(tab, model=None):
    return StoredAnswers(tab.workspace.store, "topic", tab.job.file.ids.ids, model)


def test_kept_groups_become_classes_and_guesses_but_no_labels(tab):
    found = groups_of(tab, count=3)
    adopt(tab, billing=found["invoice"], login=found["password"], outage=found["network"])
    assert tab.job.classes == ["billing", "login", "outage"] and tab.labels == {}
    assert tab.job.settings.definitions["billing"].startswith("invoice, ")
    assert (tab.shown["guess"] == TABLE["topic"]).mean() > 0.95
    tab.label(0, "billing")
    tab.settle()
    assert not tab.state["job"]["given"] and tab.job.learner.assessment.given is None
    assert "Differs" not in Path(tab.save()["files"]["out"]).read_text()
    assert not any(group["fresh"] for group in groups_of(tab, count=6).values())


def test_a_later_group_is_added_without_taking_over_the_labeled_classes(tab):
    known = TABLE["topic"][:30]
    tab.label_each(known[known != "outage"])
    found = groups_of(tab, count=3)
    assert [word for word, group in found.items() if group["fresh"]] == ["network"]
    adopt(tab, outage=found["network"])
    assert (tab.shown["guess"] == TABLE["topic"])[30:].mean() > 0.9


def test_a_group_may_join_a_class_in_any_spelling(tab):
    tab.label(0, "billing")
    found = groups_of(tab, count=3)
    adopt(tab, **{"Billing ": found["invoice"], "a": found["network"], "A": found["password"]})
    assert tab.job.classes == ["billing", "a"]
    assert list(tab.job.settings.definitions) == ["a"]


@pytest.mark.parametrize(
    ("names", "cause"), [([], "from 2"), (["a", "A"], "from 2"), (["a", " "], "needs a name")]
)
def test_too_few_or_nameless_groups_change_nothing(tab, names, cause):
    with pytest.raises(InputError, match=cause):
        adopt(tab, **{name: {"words": [], "rows": [tab.job.file.id(0)]} for name in names})
    assert tab.job.classes == [] and not stored(tab).known


def test_a_language_models_answers_are_not_displaced(tab):
    found = groups_of(tab, count=3)
    stored(tab, "paid").keep(0, Answer("a", 0.5))
    adopt(tab, a=found["invoice"], b=found["password"])
    assert stored(tab).known == {0: Answer("a", 0.5)}


def test_the_audit_shows_no_row_and_takes_no_guess(tab):
    tab.label_each(TABLE["topic"][:30], "random")
    tab.aim(0.9)
    tab.label_until(TABLE["topic"], "audit")
    tab.answer(TABLE["topic"])
    ids, hidden = tab.job.file.ids.ids, tab.job.standing.hidden
    shown = discover.shown_rows(tab.workspace, discover.Rows(key=tab.job.key, rows=ids.tolist()))
    assert hidden.any() and set(shown["rows"]).isdisjoint(ids[hidden].tolist()) and shown["rows"]
    adopt(tab, other=groups_of(tab, count=3)["network"])
    assert "other" in tab.job.classes and not stored(tab).known


def test_groups_become_tags(open_tab):
    cells = TABLE["topic"].where((TABLE.index < 30) & (TABLE["topic"] != "outage"))
    TABLE.assign(topic=cells.mask(TABLE.index == 0, "billing; login")).to_csv("t.csv", index=False)
    tab = open_tab("t.csv", "topic", learn=True, start="auto", task="tags")
    found = groups_of(tab, count=3)
    assert [word for word, group in found.items() if group["fresh"]] == ["network"]
    assert found["invoice"]["likeliest"] == "billing"
    with pytest.raises(InputError, match="cannot be a tag"):
        adopt(tab, **{"a; b": found["network"]})
    adopt(tab, outage=found["network"])
    assert tab.job.classes == ["billing", "login", "outage"] and len(tab.labels) == 20
