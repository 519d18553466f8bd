"""What she knows besides labels, a file of rules or the classes' names, in her table's terms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.files import Document
from headstart.files.text import TextFile
from headstart.labeling.language_model.client import LanguageModel
from headstart.rules.parsing import parse
from headstart.rules.syntax import RuleSet
from headstart.workflows.options import Columns, Knowledge
from headstart.workflows.reading.codebook_file import read_codebook_file
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import class_key


def language_model(knowledge: Knowledge, columns: Columns) -> LanguageModel | None:
    if knowledge.llm and columns.guesses:
        raise InputError("--guesses and --llm are two sources of guesses. Give one of them.")
    return LanguageModel.of(
        knowledge.llm, knowledge.llm_url, knowledge.llm_limit, ("--llm", "--llm-url", "--llm-limit")
    )


def read_rules_file(path: Path | None) -> RuleSet | None:
    return parse(read_rules_text(path)) if path else None


def read_rules_text(path: Path) -> str:
    return "".join(TextFile.open(path, None).all_lines())


def keeping_ruled_columns(columns: Columns, rules: RuleSet, document: Document) -> Columns:
    """A column that a rule names is kept, whatever it looks like."""
    ignored = {name for names in columns.ignore for name in (names, *names.split(","))}
    for condition in rules.conditions:
        if condition.column in (columns.target, *ignored, *columns.guessing):
            raise InputError(
                f"Line {condition.line} of the rules names {condition.column!r}, "
                "which is the target, holds guesses or is ignored."
            )
    named = [c.column for c in rules.conditions if c.column in document.columns]
    return replace(columns, use=[*columns.use, *named])


def rules_as_spelled(rules: RuleSet, table: Table) -> RuleSet:
    """Classes that differ from her labels only in case or spacing are those labels."""
    known = {class_key(category_text(x)): x for x in table.labels.values.unique().tolist()}
    return rules.renamed(lambda label: known.get(class_key(category_text(label)), label))


def read_codebook_option(knowledge: Knowledge, task: str | None) -> dict[str, str]:
    if knowledge.codebook and knowledge.classes:
        raise InputError("The classes are named twice. Give only one of --classes and --codebook.")
    return read_codebook_file(knowledge.codebook, tags=task == "tags") if knowledge.codebook else {}


def class_names(options: Sequence[str], labels: Iterable[Any] = ()) -> list[str]:
    """One option is one of the `labels`, or several names with commas between them."""
    known = {class_key(category_text(label)) for label in labels}
    if len(options) == 1 and class_key(options[0]) not in known:
        options = options[0].split(",")
    return [name.strip() for name in options if name.strip()]
