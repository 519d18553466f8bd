"""Her rules on the page: checked against her table, and counted, without a session."""

from dataclasses import replace

import numpy as np
import pandas as pd

from headstart.app.label_log import LabelLog
from headstart.encoding import Encoder, category_text
from headstart.rules.binding import deciding_rules
from headstart.rules.syntax import RuleSet
from headstart.starts import Rules
from headstart.workflows.reading.table import Table
from headstart.workflows.rules import Coverage


def rule_classes(rules: RuleSet | None) -> list[str]:
    return [category_text(rule.label) for rule in rules.rules] if rules else []


def with_text_classes(rules: RuleSet, log: LabelLog) -> RuleSet:
    pairs = zip(rules.rules, rule_classes(rules), strict=True)
    return RuleSet(tuple(replace(rule, label=log.spelled(name)) for rule, name in pairs))


def coverage(rules: RuleSet, table: Table, log: LabelLog) -> list[Coverage]:
    """Raises where a rule does not suit its column."""
    named = list(dict.fromkeys(condition.column for condition in rules.conditions))
    X = table.X[named] if named and set(named) <= set(table.X) else table.X
    encoder = Encoder.fit(X, phrases=Rules(rules).phrases())
    deciding = deciding_rules(rules, encoder.columns, encoder.transform(X))
    labels = pd.Series({row: entry.label for row, entry in log.entries.items()}).dropna()
    of_labeled = deciding[labels.index.to_numpy(np.int64)]
    return [
        Coverage(
            rule=str(rule),
            covers=int(np.sum(deciding == i)),
            labeled=int(np.sum(of_labeled == i)),
            wrong=int(np.sum(labels[of_labeled == i] != rule.label)),
        )
        for i, rule in enumerate(rules.rules)
    ]
