import pandas as pd
import pytest

from headstart import InputError
from headstart.app.rules import deciding
from headstart.app.search import Filter, Query
from headstart.app.views import table
from headstart.rules.parsing import parse


@pytest.fixture
def tab(open_tab):
    columns = {
        "note": ["Taxi to Zürich (50%)", "apple pie", None, "TAXI home", "Banana split"],
        "amount": [100, 9, 20.5, None, -3],
        "day": ["2024-03-01", "2023-12-31", None, "2024-01-15", "2024-02-01"],
        "kind": ["travel", "food", None, None, None],
    }
    pd.DataFrame(columns).to_csv("costs.csv", index=False)
    return open_tab("costs.csv")


def where(column, operator, value):
    return {"filters": [Filter(column=column, operator=operator, value=value)]}


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ({"search": "taxi"}, [0, 3]),
        ({"search": "ZÜRICH taxi 100"}, [0]),
        ({"search": "(50%"}, [0]),
        ({"search": ".*"}, []),
        ({"status": "unlabeled", "search": "a"}, [3, 4]),
        ({"label": "food"}, [1]),
        ({"search": "food"}, []),
        (where("amount", "!=", "9"), [0, 2, 4]),
        (where("amount", ">=", "20,5"), [0, 2]),
        (where("day", "==", "2024-01"), [3]),
        (where("amount", ">=", "20.5"), [0, 2]),
        (where("amount", "==", "9.00"), [1]),
        (where("day", "<=", "2024-01-15"), [1, 3]),
        (where("note", "empty", ""), [2]),
        (where("note", "not contains", "Taxi"), [1, 4]),
        ({"sort": "column", "column": "amount"}, [4, 1, 2, 0, 3]),
        ({"sort": "column", "column": "note", "descending": True}, [0, 3, 4, 1, 2]),
        ({"sort": "answer"}, [1, 0, 2, 3, 4]),
        ({"sort": "confidence", "status": "labeled"}, [0, 1]),
        ({"descending": True}, [4, 3, 2, 1, 0]),
    ],
)
def test_the_rows_that_a_query_lists(tab, query, rows):
    assert table.order(tab.workspace, Query(**query))["rows"] == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (("amount", ">=", "much"), "is not one"),
        (("day", ">=", "1.2.24"), "Write the date as"),
        (("note", "<=", "b"), "no order"),
        (("absent", "==", "b"), "no column"),
    ],
)
def test_a_filter_that_does_not_suit_its_column_says_why(tab, condition, message):
    with pytest.raises(InputError, match=message):
        table.order(tab.workspace, Query(**where(*condition)))


@pytest.fixture
def orders(open_tab):
    columns = {
        "note": ["Taxi to Zürich", "apple pie", None, "TAXI home", "Banana 100", "NA"],
        "shop": ["north", "Taxi rank", "North", None, "south", "south"],
        "amount": [100, 9, 20.5, None, -3, 1000],
        "paid": ["yes", "no", None, "yes", "no", "no"],
        "at": [
            *(f"2024-01-{x}" for x in ("15 00:00", "15 18:30", "16 00:00", "14 23:59")),
            None,
            None,
        ],
        "day": ["31/01/2024", "15/02/2024", None, "15/01/2024", "01/02/2024", "31/01/2024"],
    }
    pd.DataFrame(columns).to_csv("orders.csv", index=False)
    return open_tab("orders.csv")


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ({"search": "taxi"}, [0, 1, 3]),
        ({"search": "taxi north"}, [0]),
        ({"search": "100"}, [0, 4, 5]),
        ({"search": "a"} | where("amount", "<=", "50"), [1, 4]),
        (where("note", "==", "APPLE pie"), [1]),
        (where("note", "not contains", "taxi"), [1, 4]),
        (where("shop", "!=", "north"), [1, 4, 5]),
        (where("shop", "!=", "east"), [0, 1, 2, 4, 5]),
        (where("amount", "!=", "9"), [0, 2, 4, 5]),
        (where("amount", "contains", "00"), [0, 5]),
        (where("paid", "==", "Yes"), [0, 3]),
        (where("paid", "!=", "yes"), [1, 4, 5]),
        (where("at", "<=", "2024-01-15"), [0, 1, 3]),
        (where("at", ">=", "2024-01-15 18:30"), [1, 2]),
        (where("at", "==", "2024-01-15"), [0, 1]),
        (where("at", "!=", "2024-01-15"), [2, 3]),
        (where("day", "==", "31/01/2024"), [0, 5]),
        (where("day", "contains", "/02/"), [1, 4]),
    ],
)
def test_a_rule_from_a_search_decides_the_rows_that_were_listed(orders, query, rows):
    assert table.order(orders.workspace, Query(**query))["rows"] == rows
    draft = table.draft_rule(orders.workspace, table.Draft(query=Query(**query), label="travel"))
    rules = parse(draft["rule"])
    decided = deciding(rules, orders.job.file, "kind") < len(rules.rules)
    assert decided.nonzero()[0].tolist() == rows


@pytest.mark.parametrize("query", [where("note", "empty", ""), where("note", "contains", "NA")])
def test_no_rule_is_made_that_would_decide_other_rows(orders, query):
    with pytest.raises(InputError, match="empty"):
        table.draft_rule(orders.workspace, table.Draft(query=Query(**query), label="travel"))


def test_wrong_rules_leave_the_job_as_it_is(tab):
    job = tab.job
    for text, message in {
        'if amout > 3 then "a" else "b"': "nearest names are 'amount'",
        'if amount contains "3" then "a" else "b"': "holds numbers",
        'if kind == "a" then "a" else "b"': "is the target",
        "if amount > 3": "'then'",
    }.items():
        with pytest.raises(InputError, match=message):
            table.try_rules(tab.workspace, table.Rules(text=text, apply=True))
    assert tab.job is job and tab.workspace.store.get("kind", "settings")["rules"] == ""
