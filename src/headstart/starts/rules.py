"""Logical rules as a network (Duch and Adamczak, section 3)."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from headstart.encoding import category_text
from headstart.errors import InputError, check_choice, check_positive
from headstart.networks.containers import Chain, Sum
from headstart.networks.decisions import DecisionList
from headstart.networks.dense import Dense
from headstart.networks.layer import Layer, as_float32
from headstart.networks.training import Schedule
from headstart.rules.binding import deciding_rules, decision_list, nearest
from headstart.rules.learning import learn_rules
from headstart.rules.parsing import parse
from headstart.rules.rounding import read_rules
from headstart.rules.syntax import CONTAINING, Rule, RuleSet, Value
from headstart.starts.base import Plan, Start
from headstart.starts.task import Task

STEPS = 300
LEARNING_RATE = 3e-3
# Rows times gates in one step: all rows of an ordinary table, and no fewer than MIN_BATCH.
CELLS_A_STEP, MIN_BATCH = 100_000, 64
# Before any label is counted, a rule is taken to be right nine times in ten, as if on two rows.
TRUST, PRIOR_ROWS = 0.9, 2.0
# A rule's own class is at least so many times as probable as any other, whatever the labels say.
LEAD = 1.01
# How alike two spellings must be for one to look like a slip for the other.
SLIP = 0.75


class Rules(Start):
    """Rules that training tunes and ``rules_`` gives back. The first that matches decides.

    Parameters
    ----------
    text : rules in the table's names and units, such as ``if TSH >= 0.03 and ward in ("a", "b")
        then 1``. Without any, C-MLP2LN learns them. Without an ``else``, the rows that match no
        rule get the commonest label among them.
    slopes : of the gates at the first and the last step of training, on ranks from 0 to 1. A
        rising pair hardens the rules; a falling one softens them, as the paper tried.
    crisp : compare exactly outside training. With False the gates stay at their last slope.
    unused : ``"cut"`` leaves out the columns that no rule names; ``"zero"`` connects them to the
        outputs with zero weights, which training may change.

    With ``crisp=False`` or ``unused="zero"`` the network is more than ``rules_`` says.
    """

    def __init__(
        self,
        text: str | RuleSet | None = None,
        *,
        slopes: tuple[float, float] = (100.0, 3000.0),
        crisp: bool = True,
        unused: str = "cut",
    ) -> None:
        self.text = text
        self.slopes = slopes
        self.crisp = crisp
        self.unused = unused

    def own_classes(self) -> list[Any]:
        return [] if self.text is None else [rule.label for rule in self.supplied().rules]

    def phrases(self) -> list[tuple[str, str]]:
        conditions = [] if self.text is None else self.supplied().conditions
        return [(x.column, str(x.values[0])) for x in conditions if x.operator in CONTAINING]

    def reads_vectors(self) -> bool:
        return self.unused == "zero"

    def plan(self, task: Task) -> Plan:
        self._check()
        rows = np.concatenate([task.rows, task.unlabeled_rows])
        rules = _learned(task, rows) if self.text is None else self.supplied()
        warn_of_misspellings(rules, task)
        rules = _with_else(rules, task)
        layer = rule_layer(rules, task)
        layer.crisp = bool(self.crisp)
        layer.gates.anneal(float(self.slopes[0]))

        def settle() -> RuleSet:
            """The tuned rules. A crisp layer takes on their rounding, so that the two agree."""
            tuned = read_rules(rules, layer, task.columns, rows, keep=True)
            if self.crisp:
                layer.load_state_dict(rule_layer(tuned, task).state_dict())
            return tuned

        schedule = Schedule(
            steps=STEPS if layer.ordered.any() or self.unused == "zero" else 0,
            batch_size=max(CELLS_A_STEP // max(len(layer.rule), 1), MIN_BATCH),
            learning_rate=LEARNING_RATE,
            decay="cosine",
            slopes=(float(self.slopes[0]), float(self.slopes[1])),
        )
        network = Sum([layer, _silent_inputs(layer, task)]) if self.unused == "zero" else layer
        return Plan(network, schedule, rules=settle)

    def supplied(self) -> RuleSet:
        if isinstance(self.text, RuleSet):
            return self.text
        if not isinstance(self.text, str):
            raise InputError(f"Rules takes the text of the rules; got a {type(self.text).__name__}")
        return parse(self.text)

    def _check(self) -> None:
        if not isinstance(self.slopes, tuple | list) or len(self.slopes) != 2:
            raise InputError(f"slopes must be a first and a last slope; got {self.slopes!r}")
        for slope in self.slopes:
            check_positive("Each of slopes", slope)
        check_choice("crisp", self.crisp, (True, False))
        check_choice("unused", self.unused, ("cut", "zero"))


def _labels(task: Task) -> list[Value]:
    assert task.classes is not None
    return [c if isinstance(c, Value) else category_text(c) for c in task.classes.tolist()]


def _learned(task: Task, rows: np.ndarray) -> RuleSet:
    own, generator = task.ordinary, task.generator("rules")
    maps = own.representation.rank_maps()
    rules = learn_rules(own.rows, own.y, own.weights, own.columns, _labels(task), maps, generator)
    return read_rules(rules, rule_layer(rules, task), task.columns, rows, keep=False)


def _with_else(rules: RuleSet, task: Task) -> RuleSet:
    if rules != rules.without_else:
        return rules
    if not len(task.y):
        raise InputError(
            "Without labels, the rules must end with 'else' and the class of the rows that match "
            "no rule"
        )
    voters = deciding_rules(rules, task.columns, task.rows) == len(rules.rules)
    if not voters.any():
        voters = ~voters
    commonest = np.bincount(task.y[voters], task.weights[voters]).argmax()
    return RuleSet((*rules.rules, Rule((), _labels(task)[commonest])))


def rule_classes(rules: RuleSet, task: Task) -> np.ndarray:
    """The class that each rule gives, one-hot, of shape (rules, classes)."""
    texts = [category_text(label) for label in _labels(task)]
    return np.eye(len(texts))[[texts.index(category_text(rule.label)) for rule in rules.rules]]


def prior_shares(rules: RuleSet, task: Task) -> np.ndarray:
    """Each rule's probabilities before any label is counted, of shape (rules, classes)."""
    own = rule_classes(rules, task)
    return TRUST * own + (1 - TRUST) * (1 - own) / (task.n_outputs - 1)


def rule_layer(rules: RuleSet, task: Task) -> DecisionList:
    """Each rule gives the class shares of its labeled rows, but its own class stays ahead."""
    own, counts = rule_classes(rules, task), PRIOR_ROWS * prior_shares(rules, task)
    if len(task.y):
        deciding = deciding_rules(rules, task.columns, task.rows)
        np.add.at(counts, (deciding, task.y), task.weights / task.weights.mean())
    counts = np.maximum(counts, own * LEAD * (counts * (1 - own)).max(axis=1, keepdims=True))
    shares = as_float32(counts / counts.sum(axis=1, keepdims=True))
    return decision_list(rules, task.columns, task.representation.rank_maps(), shares)


def _silent_inputs(layer: DecisionList, task: Task) -> Layer:
    inputs = task.inputs()
    used = torch.isin(inputs.sources, layer.gates.column)
    inputs.gain[used] = inputs.shift[used] = 0
    return Chain([inputs, Dense.zeros(inputs.width, task.n_outputs)])


def warn_of_misspellings(rules: RuleSet, task: Task) -> None:
    """Warn of a class or a category that no row has, where one that no rule names is much alike."""
    texts = [category_text(label) for label in _labels(task)]
    found = {"y": [texts[i] for i in np.unique(task.y)]}
    named = {"y": {category_text(rule.label) for rule in rules.rules}}
    categories = {column.name: column.categories for column in task.columns}
    for condition in (x for x in rules.conditions if x.operator not in CONTAINING):
        place = f"column {condition.column!r}"
        found[place] = list(categories.get(condition.column, ()))
        named.setdefault(place, set()).update(v for v in condition.values if isinstance(v, str))
    for place, values in found.items():
        for text, meant in misspellings(named[place], values):
            warnings.warn(
                f"The rules name {text!r}, which {place} never holds; it holds {meant!r}",
                stacklevel=2,
            )


def misspellings(named: set[str], found: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each name that is not ``found``, with a value much like it that is found and not named."""
    unnamed = [value for value in found if value not in named]
    for text in sorted(named - set(found)):
        if meant := nearest(text, unnamed, SLIP):
            yield text, meant[0]
