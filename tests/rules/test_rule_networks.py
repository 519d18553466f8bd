"""A rule network makes the predictions of its rules, before and after training."""

import operator
import re

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headstart import HeadstartClassifier, load
from headstart.encoding import Encoder
from headstart.errors import InputError
from headstart.rules.binding import deciding_rules
from headstart.rules.parsing import parse
from headstart.starts import Rules

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARE |= {"==": operator.eq, "!=": operator.ne}
# The thresholds are drawn from the cells, so many rows lie exactly on one.
CELLS = {
    "x": [-1e300, 0.1, 0.1 + 2**-56, 0.3, 1e9, 1e9 + 0.001],
    "day": list(
        pd.to_datetime(["1969-12-31T00:00:00", "2024-02-29T00:00:00", "2024-02-29T10:30:01"])
    ),
    "smokes": [True, False],
    "ward": ["a", "b", "c d"],
}


def fit(start, X, y=None, **options):
    return HeadstartClassifier(start, **{"random_state": 0, "guard": False} | options).fit(X, y)


def random_condition(rng, X):
    """Its text, and where it holds."""
    name = rng.choice(list(CELLS))
    cells, value = X[name].dropna(), CELLS[name][rng.integers(len(CELLS[name]))]
    sign = rng.choice(["==", "!=", "in", "not in"] if name == "ward" else list(COMPARE))
    if sign in COMPARE:
        spelled = f'"{value}"' if name in ("day", "ward") else value
        text, holds = f"{name} {sign} {spelled}", COMPARE[sign](cells, value)
    else:
        text, holds = f'ward {sign} ("a", "{value}")', cells.isin(["a", value]) == (sign == "in")
    return text, holds.reindex(X.index, fill_value=False).to_numpy(bool)


@given(st.integers(0, 10_000))
def test_the_network_is_the_crisp_rules_on_thresholds_and_missing_values(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            name: pd.Series(cells).sample(80, replace=True, random_state=rng).array
            for name, cells in CELLS.items()
        }
    )
    X = X.mask(rng.random(X.shape) < 0.15)
    lines, matches = [], []
    for label in range(4):
        texts, holds = zip(*(random_condition(rng, X) for _ in range(2)), strict=True)
        lines.append(f"if {' and '.join(texts)} then {label}")
        matches.append(np.all(holds, axis=0))
    text, expected = "\n".join([*lines, "else 4"]), np.select(matches, range(4), 4)
    for y in (None, rng.integers(5, size=80)):
        model = fit(Rules(text), X, y, epochs=0)
        assert model.predict(X).tolist() == expected.tolist()


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": rng.lognormal(size=400),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(100, size=400), "D"),
            "the ward": rng.choice(["a", "b", "c"], 400),
            "noise": rng.normal(size=400),
        }
    )
    X.loc[::11, "dose"] = np.nan
    early = (X.day < "2024-02-10") & (X["the ward"] != "c")
    return X, np.select([X.dose > 2, early], ["ill", "early"], "well")


ROUGH = """if dose > 2.6 then ill
if day < 2024-02-03 and `the ward` in (a, b) and noise < 77.7 then early
else well"""


def test_training_finds_the_thresholds_and_prints_rules_that_are_the_network(patients, tmp_path):
    X, y = patients
    model = fit(Rules(ROUGH), X, y, epochs=150)
    assert fit(Rules(ROUGH), X, y, epochs=0).score(X, y) < 0.92
    assert model.score(X, y) == 1
    text = str(model.rules_)
    assert re.search(r"dose > (2|1\.9\d|2\.0\d) ", text)
    assert 'day < "2024-02-10"' in text
    assert "noise < 77.7" in text  # no row asked for a change
    new = X.assign(dose=np.linspace(1.9, 2.1, len(X)))
    assert (fit(Rules(text), X, y, epochs=0).predict_proba(new) == model.predict_proba(new)).all()
    model.save(tmp_path / "m.headstart")
    loaded = load(tmp_path / "m.headstart")
    assert str(loaded.rules_) == text
    assert (loaded.predict_proba(new) == model.predict_proba(new)).all()


def test_learned_rules_are_the_ones_behind_the_table(patients):
    X, y = patients
    model = fit("rules", X, y, epochs=0)
    assert model.score(X, y) == 1
    assert len(model.rules_.rules) == 3
    assert {condition.column for condition in model.rules_.conditions} == {
        "dose",
        "day",
        "the ward",
    }
    assert (fit(Rules(str(model.rules_)), X).predict(X) == y).all()


def test_a_class_in_two_places_gets_two_rules():
    X = np.random.default_rng(0).uniform(-1, 1, size=(400, 3))
    y = X[:, 0] * X[:, 1] > 0
    assert fit("rules", X, y, epochs=0).score(X, y) > 0.97


def test_steep_gates_in_training_agree_with_the_crisp_rules(patients):
    X, y = patients
    text = ROUGH.replace("02-03", "02-03T12:00")
    model = fit(Rules(text, slopes=(1e7, 1e7)), X, y, epochs=0)
    soft = model.network_.train()(torch.tensor(model._encode(X)))
    assert (model.classes_[soft.argmax(dim=1)] == model.predict(X)).all()


def test_a_row_that_matches_no_rule_is_placed_after_the_last():
    X = pd.DataFrame({"x": [9, 6, 1, np.nan]})
    encoder, rules = Encoder.fit(X), parse("if x > 8 then a if x > 5 then b")
    assert deciding_rules(rules, encoder.columns, encoder.transform(X)).tolist() == [0, 1, 2, 2]


def test_without_an_else_the_other_rows_get_the_commonest_label_among_them():
    X, y = np.arange(10.0)[:, None], list("cbbaaaaaaa")
    model = fit(Rules("if x0 > 2.5 then a"), X, y)
    assert str(model.rules_) == 'if x0 > 2.5 then "a"\nelse "b"'
    assert model.predict(X).tolist() == list("bbbaaaaaaa")


def test_where_no_other_row_has_a_label_they_get_the_commonest_of_all():
    X, y = np.arange(6.0)[:, None], [None, None, "b", "b", "b", "a"]
    model = fit(Rules("if x0 > 4.5 then a if x0 > 1.5 then b"), X, y, epochs=0)
    assert model.predict(X).tolist() == list("bbbbba")


def test_rules_alone_need_an_else_or_labels():
    with pytest.raises(InputError, match="Without labels, the rules must end with 'else'"):
        fit(Rules("if x0 > 4 then a if x0 > 2 then b"), np.arange(6.0)[:, None])


def test_gates_that_stay_soft_give_graded_probabilities():
    X = np.linspace(0, 1, 101)[:, None]
    model = fit(Rules("if x0 > 0.5 then 1 else 0", slopes=(5, 5), crisp=False), X)
    expected = 1 / (1 + np.exp(-5 * (X[:, 0] - 0.5)))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected, atol=0.02)


def test_unused_columns_are_cut_off_or_wait_at_zero_weight(patients):
    X, y = patients
    other, text = X.assign(noise=X.noise + 1), "if dose > 2 then ill else well"
    for unused, epochs, same in [("cut", 5, True), ("zero", 0, True), ("zero", 5, False)]:
        model = fit(Rules(text, unused=unused), X, y, epochs=epochs)
        assert (model.predict_proba(X) == model.predict_proba(other)).all() == same


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (Rules("\nif Doze > 1 then ill else well"), "Line 2 .* no column 'Doze'.* are 'dose'"),
        (Rules("if dose > high then ill else well"), "'dose' holds numbers"),
        (Rules("if day > 2024 then ill else well"), "'day' holds dates"),
        (Rules("if `the ward` > a then ill else well"), "no order"),
        (Rules(ROUGH, slopes=(1, 0)), "slopes"),
        (Rules(ROUGH, unused="keep"), "unused"),
        (Rules(3), "text of the rules"),
    ],
)
def test_rules_that_do_not_fit_the_table_are_refused(patients, start, message):
    with pytest.raises(ValueError, match=message):
        fit(start, *patients)


@pytest.mark.parametrize(
    "text", ["if dose > 2 then Ill else well", "if `the ward` == A then ill else well"]
)
def test_a_misspelled_class_or_category_is_pointed_out(patients, text):
    with pytest.warns(UserWarning, match="never holds; it holds '(ill|a)'"):
        fit(Rules(text), *patients, epochs=0)
