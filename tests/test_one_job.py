"""`Session`, `label` and the page are one job."""

import pandas as pd
import pytest

from headstart import Session
from headstart.workflows.advice import bound_text

ACCURACY = 0.95


def through_a_session(table, truth, start):
    session, asked = Session(table, start=start, epochs=0, random_state=0), []
    while (step := session.next_step(ACCURACY)).action != "stop":
        session.label(step.rows, truth[step.rows].tolist())
        asked += step.rows.tolist()
    return asked, session.predict().tolist(), step.bound


def through_the_command_line(headstart, table, truth, start):
    """The file is sorted by another column after each round."""
    table.to_csv(path := "rounds.csv", index=False)
    options = "--target=kind", f"--start={start}", f"--accuracy={ACCURACY}", "--json"
    asked, columns = [], ["length", "weight"]
    while True:
        result = headstart("label", path, *options).json
        written = pd.read_csv(path := result["out"], dtype=str)
        written.index = pd.Index(table["id"]).get_indexer(written["id"])
        if result["action"] == "stop":
            return asked, written["kind_predicted"].sort_index().tolist(), result["bound"]
        rows = written["kind_label_next"].dropna().astype(int).sort_values().index
        written.loc[rows, "kind"] = truth[rows]
        asked += rows.tolist()
        columns.reverse()
        written.sort_values(columns).to_csv(path, index=False)


def through_the_page(open_tab, table, truth, start):
    table.to_csv("page.csv", index=False)
    tab = open_tab("page.csv", learn=True, start=start)
    tab.aim(ACCURACY)
    asked, shown = tab.label_until(truth, "stop"), tab.shown
    assert tab.state["job"]["bound"] == bound_text(tab.job.standing.bound)
    return asked, shown["label"].fillna(shown["guess"]).tolist(), tab.job.standing.bound


@pytest.mark.parametrize("start", ["logistic", "auto"])
def test_the_same_answers_give_the_same_rows_labels_and_bound(headstart, open_tab, blurred, start):
    table = blurred.assign(id=[f"T-{i:03}" for i in range(len(blurred))])
    truth = table.pop("kind")
    # A session keeps a blank input for a column that it leaves out, which moves the committee's
    # random draws. A file's model has none.
    own = table.drop(columns="id") if start == "auto" else table
    expected = asked, _, bound = through_a_session(own, truth, start)
    assert 60 < len(asked) < 0.8 * len(table) and bound >= ACCURACY
    assert through_the_page(open_tab, table, truth, start) == expected
    assert through_the_command_line(headstart, table, truth, start) == expected
