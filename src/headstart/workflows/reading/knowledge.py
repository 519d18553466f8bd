"""What she knows besides labels, a file of rules or the classes' names, in her table's terms."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.files import Document
from headstart.files.text import TextFile
from headstart.rules.parsing import parse
from headstart.rules.syntax import RuleSet
from headstart.workflows.options import Columns
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import class_key


def read_rules_file(path: Path | None) -> RuleSet | None:
    return parse(read_rules_text(path)) if path else None


def read_rules_text(path: Path) -> str:
    return "".join(TextFile.open(path, None).all_lines())


def keeping_ruled_columns(columns: Columns, rules: RuleSet, document: Document) -> Columns:
    """A column that a rule names is kept, whatever it looks like."""
    ignored = {name for names in columns.ignore for name in (names, *names.split(","))}
    for condition in rules.conditions:
        if condition.column in (columns.target, *ignored):
            raise InputError(
                f"Line {condition.line} of the rules names {condition.column!r}, "
                "which is the target or is ignored."
            )
    named = [c.column for c in rules.conditions if c.column in document.columns]
    return replace(columns, use=[*columns.use, *named])


def with_text_labels_for(table: Table, names: Sequence[str], rules: RuleSet | None) -> Table:
    """Labels such as 1 and 2 are text too, where she names a class such as "other"."""
    labels = table.labels
    if labels.values.dtype.kind != "i" or labels.values.empty:
        return table
    classes = classes_as_spelled(names, table)
    classes += (
        [rule.label for rule in rules_as_spelled(rules, table, classes).rules] if rules else []
    )
    if not any(isinstance(name, str) for name in classes):
        return table
    return replace(table, labels=replace(labels, values=labels.values.astype(str)))


def rules_as_spelled(rules: RuleSet, table: Table, classes: Sequence[Any] = ()) -> RuleSet:
    """Classes that differ from her labels only in case or spacing are those labels."""
    known = _spellings([*classes, *table.labels.values.unique().tolist()])
    return RuleSet(
        tuple(
            replace(rule, label=known.get(class_key(category_text(rule.label)), rule.label))
            for rule in rules.rules
        )
    )


def classes_as_spelled(names: Sequence[str], table: Table) -> list[Any]:
    """Each of `names` is one of her labels, or several classes with commas between them."""
    labels = table.labels.values
    known = _spellings(labels.unique().tolist())
    if len(names) > 1:  # given one at a time, so a comma is part of a name
        names = [name for name in names if name.strip()]
    elif names and class_key(names[0]) not in known:
        names = [part for part in names[0].split(",") if part.strip()]
    typed = _spellings([name.strip() for name in reversed(names)])
    if labels.dtype == bool and len(labels):
        known |= {"true": True, "false": False}
    elif labels.empty or labels.dtype.kind == "i":
        numbered = all(key.removeprefix("-").isdecimal() and str(int(key)) == key for key in typed)
        known |= {key: int(key) for key in typed if numbered}
    return [known.get(key, name) for key, name in reversed(typed.items())]


def as_spelled(names: Sequence[str], classes: Sequence[Any]) -> list[Any]:
    """Each name as the class that it stands for, or as it is if it stands for none."""
    known = _spellings(classes) | {class_key(str(label)): label for label in classes}
    return [known.get(class_key(name), name) for name in names]


def _spellings(labels: Sequence[Any]) -> dict[str, Any]:
    return {class_key(category_text(label)): label for label in labels}
