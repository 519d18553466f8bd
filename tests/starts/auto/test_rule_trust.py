"""Each rule leads on its own rows until labels there contradict it."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from headstart import HeadstartClassifier, load
from headstart.encoding import Encoder
from headstart.estimators.targets import class_targets
from headstart.representation import Architecture, Representation
from headstart.rules.parsing import parse
from headstart.starts import Auto
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.members.base import MemberScores
from headstart.starts.auto.members.registry import Method
from headstart.starts.fitting import predictions
from headstart.starts.scoring import compile_scorer
from headstart.starts.task import Settings, Task

EVERY_ROW = np.arange(300)
# The last nine rows look like apples, and only their spots show that they are pears.
SPOTTED = EVERY_ROW >= 291
LONG = (EVERY_ROW % 3 == 0) & ~SPOTTED
NORTH = EVERY_ROW % 2 == 0
Y = np.where(LONG | SPOTTED, "pear", "apple").astype(object)
X = pd.DataFrame(
    {
        "length": np.random.default_rng(0).normal(7, 0.5, 300) + 4 * LONG,
        "spots": np.random.default_rng(1).uniform(0, 0.9, 300),
        "farm": np.where(NORTH, "north", "south"),
    }
)
X.loc[SPOTTED, "spots"] = np.linspace(0.91, 0.99, 9)
RARE = "if spots > 0.9 then pear\n"
WRONG = 'if farm == "north" then pear\n'


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr("headstart.starts.auto.members.forests.TREES", 30)
    monkeypatch.setattr("headstart.starts.auto.members.forests.FOLD_TREES", 8)


@pytest.fixture(scope="module")
def table():
    encoder = Encoder.fit(X)
    return Representation(encoder, encoder.transform(X), 0, Architecture((64, 64)))


def fit(rules, count, **options):
    start = Auto(rules=rules)
    model = HeadstartClassifier(start, hidden_layer_sizes=(64, 64), random_state=0, **options)
    return model.fit(X, np.where(count > EVERY_ROW, Y, None))


def task_of(table, rows, y=Y):
    targets = class_targets(y[rows], np.ones(len(rows)), np.arange(len(rows)), (), None)
    return Task.of(table, rows, targets, Settings())


def committee_of(task, rules=None, pears=LONG):
    """Its one member is sure that these rows are the pears, whatever is labeled."""
    scores = 4 * np.eye(2)[pears.astype(int)]
    fixed = Method("fixed", lambda t: MemberScores(scores[t.labeled], scores.__getitem__), 0, 1)
    return Committee(task, [fixed], rules=rules and parse(rules))


def says_pear(committee):
    return committee.predictions(EVERY_ROW).argmax(axis=1) == 1


@pytest.mark.parametrize("count", [10, 30])
@pytest.mark.parametrize("others", ["", "else pear", WRONG, WRONG + "else pear"])
def test_a_rare_rule_without_labels_is_followed_whatever_stands_beside_it(count, others):
    predicted = fit(RARE + others, count).predict(X)
    assert predicted[SPOTTED].tolist() == ["pear"] * 9
    assert np.mean(predicted == Y) > 0.97


def test_a_rule_leads_against_class_weights():
    assert set(fit(RARE, 30, class_weight={"apple": 20, "pear": 1}).predict(X[SPOTTED])) == {"pear"}


def test_a_rule_keeps_a_class_that_has_no_label():
    predicted = fit("if spots > 0.9 then quince", 30).predict(X)
    assert ((predicted == "quince") == SPOTTED).all()


def test_rows_that_no_rule_matches_are_the_committee_s(table):
    task = task_of(table, np.arange(30))
    ruled, plain = (committee_of(task, rules).predictions(EVERY_ROW) for rules in (RARE, None))
    np.testing.assert_allclose(ruled[~SPOTTED], plain[~SPOTTED], atol=1e-12)


def test_without_labels_the_classes_are_equally_likely_where_no_rule_matches():
    found = fit(RARE + "if length < 9 then apple", 0).predict_proba(X)
    np.testing.assert_allclose(found[LONG], 0.5, atol=1e-6)
    assert (found[SPOTTED, 1] > 0.85).all() and (found[~LONG & ~SPOTTED, 0] > 0.85).all()


def test_rules_on_text_need_no_labels_where_the_classes_are_not_words():
    notes = pd.DataFrame({"note": [f"{word} in crate {i}" for i in range(20) for word in "xyz"]})
    start = Auto(rules='if note contains "x" then 0 if note contains "y" then 1')
    options = {"text_features": ["note"], "text_encoder": "ngrams", "random_state": 0}
    found = HeadstartClassifier(start, **options).fit(notes).predict_proba(notes)
    np.testing.assert_allclose(found[:3, 1], [0.113, 0.887, 0.5], atol=0.005)


def test_labels_of_one_class_can_overrule_a_rule():
    y = np.where(~LONG & (EVERY_ROW < 6), "apple", None)
    model = HeadstartClassifier(Auto(rules="if length < 9 then pear"), random_state=0).fit(X, y)
    assert set(model.predict(X[~LONG])) == {"apple"}


@pytest.mark.parametrize(("against", "leads"), [(0, True), (1, True), (2, False), (5, False)])
def test_a_rule_outlasts_one_contradicting_label_and_not_two(table, against, leads):
    rows = np.r_[0:30, 291 : 291 + against]
    committee = committee_of(task_of(table, rows, np.where(SPOTTED, "apple", Y)), RARE)
    assert (says_pear(committee)[SPOTTED] == leads).all()


def test_a_rule_s_trust_depends_on_its_own_rows_only(table):
    task = task_of(table, np.arange(60))
    alone, beside = (committee_of(task, rules).rule_trust.trust for rules in (RARE, RARE + WRONG))
    assert beside[0] == alone[0] > 0.95 and beside[1] < 0.01


def test_an_else_fades_where_the_committee_does_as_well_and_a_rule_does_not(table):
    committee = committee_of(task_of(table, np.arange(60)), "if length > 9 then pear else apple")
    rule, otherwise = committee.rule_trust.trust
    assert rule > 0.95 and otherwise < 0.1


def test_a_rule_that_is_mostly_right_yields_to_a_better_committee_and_leads_a_worse_one(table):
    y = np.where(EVERY_ROW % 5 == 0, "apple", "pear").astype(object)
    task, rule = task_of(table, np.arange(30), y), "if length > 0 then pear"
    better = (y == "pear") ^ (EVERY_ROW % 50 == 7)
    assert (says_pear(committee_of(task, rule, better)) == better).all()
    assert says_pear(committee_of(task, rule, NORTH)).all()


def test_a_held_out_row_gets_the_rule_without_its_own_label(table):
    task = task_of(table, np.r_[0:30, 299])
    contradicting = replace(task, y=np.r_[task.y[:-1], 0])
    for labels in (task, contradicting):
        committee = committee_of(labels, RARE)
        trust = committee_of(task_of(table, np.arange(30)), RARE).rule_trust.trust[0]
        members = committee.members_held_out.predictions[-1, 1]
        expected = trust * 0.9 + (1 - trust) * members
        assert committee.held_out.predictions[-1, 1] == pytest.approx(expected)


@pytest.mark.parametrize("rules", [RARE + WRONG, RARE + "else apple"])
def test_the_rules_compile_exactly(table, rules):
    task = task_of(table, np.arange(30))
    forest = [member for member in Auto().committee(task).members if "forest" in member.name]
    committee = Committee(task, forest, rules=parse(rules))
    fitted = compile_scorer(Auto(), committee)
    compiled = predictions(fitted.network, table.rows, regression=False)
    np.testing.assert_allclose(compiled, committee.predictions(EVERY_ROW), atol=1e-4)
    np.testing.assert_array_equal(fitted.held_out.predictions, committee.held_out.predictions)


@pytest.mark.parametrize("count", [0, 30])
def test_the_files_give_what_the_model_does(tmp_path, count):
    model = fit(RARE + 'if farm == "north" then apple', count)
    expected = model.predict_proba(X)
    model.save(tmp_path / "model.hs")
    np.testing.assert_array_equal(load(tmp_path / "model.hs").predict_proba(X), expected)
    model.to_onnx(tmp_path / "model.onnx")
    runtime = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (found,) = runtime.run(["probabilities"], {name: X[name].to_numpy() for name in X})
    np.testing.assert_allclose(found, expected, atol=1e-4)
