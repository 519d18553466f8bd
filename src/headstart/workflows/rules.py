"""`headstart rules`: rules learned from a table, or an expert's rules tuned on it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.base import clone

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.estimators import HeadstartClassifier
from headstart.labeling.setup import FOLDS
from headstart.rules.binding import ORDERED, deciding_rules
from headstart.rules.syntax import RuleSet, Value
from headstart.starts import Rules
from headstart.workflows.options import Columns, File, Fitting
from headstart.workflows.reading.knowledge import (
    keeping_ruled_columns,
    read_rules_file,
    rules_as_spelled,
)
from headstart.workflows.reading.table import Table, open_file, prepare_table


@dataclass(frozen=True)
class Coverage:
    """The rows that a rule is the first to match, the labeled ones among them, and its mistakes."""

    rule: str
    covers: int
    labeled: int
    wrong: int


@dataclass(frozen=True)
class Threshold:
    """`rule` counts from 1."""

    rule: int
    column: str
    operator: str
    before: Value
    after: Value


@dataclass(frozen=True)
class Accuracy:
    """Cross-validated, on `held_out` labels."""

    accuracy: float
    interval: tuple[float, float]
    baseline: float
    held_out: int


@dataclass(frozen=True)
class RuleReport:
    """Its fields are the keys of ``--json``.

    `rules` are the tuned ones, unless tuning did worse on held-out rows. `before` and
    `thresholds` are for supplied rules. Of a long file, `rows` counts the sample that was read.
    """

    rows: int
    labeled: int
    left_out: dict[str, str]
    rules: list[Coverage]
    kept_as_written: bool
    thresholds: list[Threshold]
    before: Accuracy | None
    after: Accuracy | None
    warnings: list[str]
    notices: list[str]


def rules(file: File, columns: Columns, fitting: Fitting, rules_file: Path | None) -> RuleReport:
    """Without `rules_file`, rules are learned."""
    written = read_rules_file(rules_file)
    table = _table(file, columns, fitting.seed, written)
    written = written and rules_as_spelled(written, table)
    template = HeadstartClassifier(
        Rules(written),
        cv=FOLDS,
        class_weight=fitting.class_weight,
        device="cpu",
        random_state=fitting.seed,
        verbose=fitting.verbose,
    )

    def fit(**options: object) -> HeadstartClassifier:
        return clone(template).set_params(**options).fit(table.X, table.y, groups=table.groups)

    model = tuned = fit()
    if written and not model.loss_curve_:  # the guard kept them: show what it turned down
        tuned = fit(guard=False)
    return RuleReport(
        rows=len(table.X),
        labeled=len(table.labeled),
        left_out=table.left_out,
        rules=_coverage(model, table),
        kept_as_written=written is not None and model.rules_.conditions == written.conditions,
        thresholds=_thresholds(written, tuned.rules_) if written else [],
        before=_accuracy(fit(epochs=0)) if written else None,
        after=_accuracy(tuned),
        warnings=[notice.text for notice in table.notices if notice.warn],
        notices=[notice.text for notice in table.notices if not notice.warn],
    )


def _table(file: File, columns: Columns, seed: int, written: RuleSet | None) -> Table:
    """Learned rules compare whole cells, so free text is of use only to a rule that names it."""
    document = open_file(file, columns)
    if written is None:
        table = prepare_table(document, columns, seed, text=False)
        if table.labels.numeric:
            raise InputError(
                f"Rules give classes, and {table.target!r} holds amounts. "
                "If they are classes, give --task classification."
            )
        table.require_labels()
        return table
    chosen = replace(keeping_ruled_columns(columns, written, document), task="classification")
    return prepare_table(document, chosen, seed, text=False)


def _coverage(model: HeadstartClassifier, table: Table) -> list[Coverage]:
    found = model.rules_
    deciding = deciding_rules(found, model._encoder.columns, model._encode(table.X))
    of_labeled = deciding[table.X.index.get_indexer(table.labeled)]
    truth = np.array([category_text(label) for label in table.labels.values], dtype=object)
    return [
        Coverage(
            rule=str(rule),
            covers=int(np.sum(deciding == i)),
            labeled=int(np.sum(of_labeled == i)),
            wrong=int(np.sum(truth[of_labeled == i] != category_text(rule.label))),
        )
        for i, rule in enumerate(found.rules)
    ]


def _thresholds(written: RuleSet, tuned: RuleSet) -> list[Threshold]:
    numbers = [i for i, rule in enumerate(written.rules, 1) for _ in rule.conditions]
    return [
        Threshold(number, old.column, old.operator, old.values[0], new.values[0])
        for number, old, new in zip(numbers, written.conditions, tuned.conditions, strict=True)
        if old.operator in ORDERED
    ]


def _accuracy(model: HeadstartClassifier) -> Accuracy | None:
    if (found := model.evaluation_) is None:
        return None
    return Accuracy(found.accuracy, found.interval, found.baseline, found.n_labels)
