import numpy as np
import pandas as pd
import pytest

from headstart import HeadstartClassifier, InputError, Session, load, starts
from headstart.rules.parsing import parse

PAYMENTS = pd.DataFrame(
    {
        "amount": [5.0, 80.0, 9.0, 7.0, 3.0],
        "to": ["UBER *TRIP", "Uber Eats", "HAUPTSTRASSE 1", None, "a.c (50%)"],
    }
)


def fit(text, table=PAYMENTS):
    return HeadstartClassifier(starts.Rules(text), epochs=0).fit(table)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('to contains "uber"', [0, 1]),
        ("to CONTAINS uber and amount < 50", [0]),
        ('to not contains "uber"', [2, 4]),
        ('to contains "uber" and to not contains "eats"', [0]),
        ('to contains "straße"', [2]),
        ('to contains "*"', [0]),
        ('to contains "a.c (5"', [4]),
        ("to contains 50", [4]),
    ],
)
def test_contains_finds_plain_text_in_any_case_and_never_in_a_blank(condition, rows):
    model = fit(f"if {condition} then hit else miss")
    assert np.flatnonzero(model.predict(PAYMENTS) == "hit").tolist() == rows
    assert parse(str(model.rules_)) == model.rules_


def test_a_saved_model_looks_in_cells_that_it_never_saw(tmp_path):
    fit('if to contains "uber" then ride else other').save(tmp_path / "model")
    new = pd.DataFrame({"amount": [1.0, 1.0], "to": ["my uBer home", "lyft"]})
    assert load(tmp_path / "model").predict(new).tolist() == ["ride", "other"]


def test_a_column_or_a_class_may_still_be_called_contains():
    text = 'if contains contains "nuts" and contains != "x" then contains else Contains'
    table = pd.DataFrame({"contains": ["peanuts", "milk"]})
    assert fit(text, table).predict(table).tolist() == ["contains", "Contains"]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ('amount contains "5"', "holds numbers"),
        ('to contains ""', "empty text"),
        ('too contains "a"', "no column 'too'"),
    ],
)
def test_what_cannot_be_looked_for_is_refused(condition, message):
    with pytest.raises(InputError, match=message):
        fit(f"if {condition} then a else b")


def test_rules_names_and_labels_work_together_in_a_session(tickets):
    rules = """
        if message contains "network" then outage
        if message contains "invoice" then billing
        else login
    """
    session = Session(
        tickets[["message"]], classes=["login", "sales"], rules=rules, text_encoder="ngrams"
    )
    for rows in ([], [0, 1, 3, 4]):
        session.label(rows, tickets["topic"][rows])
        assert session.predict().tolist() == tickets["topic"].tolist()
    assert session.model().predict(tickets[["message"]]).tolist() == tickets["topic"].tolist()
