"""The user's rules on the page: checked against the table, and counted, without a model."""

import numpy as np
import pandas as pd

from headstart.app.open_file import OpenFile
from headstart.encoding import Encoder, category_text
from headstart.errors import InputError
from headstart.rules.binding import deciding_rules
from headstart.rules.parsing import parse
from headstart.rules.syntax import RuleSet
from headstart.starts import Rules
from headstart.workflows.rules import Coverage
from headstart.workflows.store.journal import Journal


def usable_rules(text: str, file: OpenFile, target: str) -> tuple[RuleSet | None, str | None]:
    """The rules, or why the file as it is now cannot use them. They can then still be edited."""
    if not text.strip():
        return None, None
    rules = parse(text)
    try:
        deciding(rules, file, target)
    except InputError as error:
        return None, f"Your rules are not in use. {str(error).rstrip('.')}. Edit them in Table."
    return rules, None


def by_present_names(rules: RuleSet, journal: Journal) -> RuleSet:
    ids = journal.ids_of(category_text(rule.label) for rule in rules.rules)
    return rules.renamed(lambda x: journal.record.codebook.name_of(ids[category_text(x)]))


def present_text(text: str, journal: Journal) -> str:
    """As it was typed, unless one of its classes has been renamed since."""
    if not text.strip() or not journal.record.codebook.is_edited:
        return text
    rules = parse(text).renamed(category_text)
    renamed = by_present_names(rules, journal)
    return text if renamed == rules else str(renamed)


def coverage(rules: RuleSet, file: OpenFile, journal: Journal) -> list[Coverage]:
    """Raises where a rule does not suit its column."""
    rules, record = by_present_names(rules, journal), journal.record
    decided = deciding(rules, file, journal.target)
    labels = pd.Series({row: record.name_at(row) for row in record.labels}, dtype=object)
    of_labeled = decided[labels.index.to_numpy(np.int64)]
    return [
        Coverage(
            rule=str(rule),
            covers=int(np.sum(decided == i)),
            labeled=int(np.sum(of_labeled == i)),
            wrong=int(np.sum(labels[of_labeled == i] != rule.label)),
        )
        for i, rule in enumerate(rules.rules)
    ]


def deciding(rules: RuleSet, file: OpenFile, target: str) -> np.ndarray:
    """The position of the first rule that each row matches, or one past the last."""
    named = list(dict.fromkeys(condition.column for condition in rules.conditions))
    if target in named:
        raise InputError(f"A rule cannot name {target!r}, which is the target.")
    columns = [name for name in file.columns if name != target]
    X = file.rows.frame[named if named and set(named) <= set(columns) else columns]
    encoder = Encoder.fit(X, phrases=Rules(rules).phrases())
    return deciding_rules(rules, encoder.columns, encoder.transform(X))
