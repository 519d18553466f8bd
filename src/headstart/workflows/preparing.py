"""The options of a run of `label`, joined with what its store and the earlier files remember."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from headstart.errors import InputError
from headstart.files import Document, Notice
from headstart.labeling.audit import percent
from headstart.labeling.goals import Goal, Margin
from headstart.labeling.record import Record
from headstart.rules.parsing import parse
from headstart.rules.syntax import RuleSet
from headstart.workflows.earlier_files import (
    EarlierFile,
    read_earlier_files,
    stored_names,
    teaching_rows,
)
from headstart.workflows.goals import goal_of, goal_settings
from headstart.workflows.opening import (
    Opened,
    knowledge_options,
    open_journal,
    resolve_target,
)
from headstart.workflows.options import (
    Columns,
    Fitting,
    Knowledge,
    Wishes,
)
from headstart.workflows.reading.column_names import find_columns, same_name
from headstart.workflows.reading.knowledge import (
    class_names,
    keeping_ruled_columns,
)
from headstart.workflows.reading.table import Table
from headstart.workflows.reading.target_column import label_type
from headstart.workflows.sessions import table_options
from headstart.workflows.shares import groups_for
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.database import Store
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.location import unread_copy
from headstart.workflows.store.row_ids import RowIds, is_long


@dataclass(frozen=True)
class Prepared:
    """`options` are a session's, and `groups` the rows' values by which classes are counted."""

    opened: Opened
    record: Record
    options: dict[str, Any]
    goal: Goal
    wishes: Wishes
    groups: pd.Series | None
    earlier: list[EarlierFile]
    has_definitions: bool
    notices: list[Notice]


def prepare(
    document: Document,
    store: Store,
    columns: Columns,
    fitting: Fitting,
    wishes: Wishes,
    knowledge: Knowledge,
    rules: RuleSet | None,
    codebook: dict[str, str],
) -> Prepared:
    """It writes to the store, so that a caller who may yet refuse the run holds a transaction."""
    columns = replace(columns, target=resolve_target(columns.target, document, store))
    sources, earlier, last = _earlier(store, columns, knowledge)
    notices: list[Notice] = []
    if last:
        columns = last.columns_for(columns, document, _takes_guesses(knowledge, fitting))
        if not rules and fitting.start == "auto" and last.rules_for(document):
            rules = parse(last.rules)
        if not (codebook or knowledge.classes) and any(last.classes.values()):
            codebook = last.classes
        if last.accuracy and not wishes.has_goal:
            wishes = replace(wishes, accuracy=last.accuracy)
            notices.append(Notice(f"The goal is an accuracy of {percent(last.accuracy)}."))
    columns = keeping_ruled_columns(columns, rules, document) if rules else columns
    names = list(codebook) or class_names(knowledge.classes)
    known = [*names, *(name for file in earlier for name in file.classes)]
    opened = _open(document, store, columns, fitting, wishes, known)
    table, journal = opened.table, opened.journal
    if knowledge.llm and (column := table.guessing.get("guesses")):
        raise InputError(f"{column!r} holds guesses already. With --llm, give it to --ignore.")
    names, definitions = _named_classes(journal, knowledge, codebook, wishes)
    options = table_options(table, fitting)
    options["earlier"], lacks = teaching_rows(earlier, table, journal)
    options |= knowledge_options(table, journal, names, definitions, rules)
    record, chosen = _typed_record(table, journal), goal_settings(table, journal, wishes)
    _check_columns_for(table, wishes, list(map(record.codebook.name_of, journal.classes)))
    settings = store.get(table.target, "settings") | chosen | {"learn_from": sources}
    store.put(table.target, settings=settings)
    goal = goal_of(record, chosen, settings)
    groups = groups_for(table, chosen.get("by"), or_subjects=isinstance(goal, Margin))
    return Prepared(
        opened, record, options, goal, wishes, groups, earlier, bool(definitions), notices + lacks
    )


def _open(
    document: Document,
    store: Store,
    columns: Columns,
    fitting: Fitting,
    wishes: Wishes,
    names: list[str],
) -> Opened:
    target = columns.target
    is_new = target not in store.targets()
    ignored = find_columns("--ignore", columns.ignore, document.columns)
    settings = store.get(target, "settings") or {}
    if fitting.start == "auto" and columns.task != "regression":
        columns = _with_stored_guesses(columns, settings, document)
    if not columns.raters:  # their answers would give the labels away
        kept = [name for name in settings.get("raters", ()) if name in document.columns]
        columns = replace(columns, raters=kept)
    ignored += find_columns("--raters", columns.raters, document.columns)
    ignored += [same_name(name, document.columns) or name for name in columns.guessing]
    ids = RowIds.of(document, store, [target], ignored, keep_changed=wishes.keep_changed)
    # The page holds every row, and its job has to be the same here.
    whole = "kinds" in settings and not is_long(document)
    opened = open_journal(
        document,
        store,
        ids,
        columns,
        fitting.seed,
        accuracy=wishes.accuracy,
        text=fitting.start != "rules",
        whole=whole,
        names=names,
    )
    if is_new and target not in document.columns:
        added = f"The file has no column {target!r}, so an empty one is added for your labels."
        opened.notices.append(Notice(added, warn=True))
    if name := unread_copy(store, document.path):
        unread = f"{name} has changed too. To take in labels that you typed there, run this on it."
        opened.notices.append(Notice(unread, warn=True))
    return opened


def _earlier(
    store: Store, columns: Columns, knowledge: Knowledge
) -> tuple[list[str], list[EarlierFile], EarlierFile | None]:
    """Their stored names, the files, and the last one with what it still has to bring."""
    settings = store.get(columns.target, "settings") or {}
    known = settings.get("learn_from", [])
    names = stored_names(knowledge.learn_from, store) if knowledge.learn_from else known
    files = read_earlier_files(names, store, columns.target, columns.task)
    # On the page, their settings have become the job's own, and may have been changed.
    if not files or ("kinds" in settings and names == known):
        return names, files, None
    last = replace(files[-1], accuracy=settings.get("accuracy") or files[-1].accuracy)
    return names, files, replace(last, classes={}) if settings.get("definitions") else last


def _takes_guesses(knowledge: Knowledge, fitting: Fitting) -> bool:
    return fitting.start == "auto" and not knowledge.llm


def _named_classes(
    journal: Journal, knowledge: Knowledge, codebook: dict[str, str], wishes: Wishes
) -> tuple[list[str], dict[str, str]]:
    """With the definitions by id. A codebook, tags, and the classes of a search or of a language
    model are kept.
    """
    names = list(codebook) or class_names(knowledge.classes, journal.record.counts)
    store = journal.store
    settings = store.get(journal.target, "settings")
    if codebook:
        ids = journal.ids_of(codebook)
        settings["definitions"] = {ids[name]: text for name, text in codebook.items()}
    definitions = settings.get("definitions", {})
    is_asked = knowledge.llm or StoredAnswers(store, journal.target, journal.ids.ids).known
    if not (is_asked or wishes.find or definitions or journal.record.codebook.tags):
        return names, {}
    if names:
        store.put(journal.target, settings=settings | {"classes": journal.declare(names)})
    return names or settings.get("classes", []), definitions


def _with_stored_guesses(columns: Columns, settings: dict[str, Any], document: Document) -> Columns:
    """A column keeps that role from run to run, until an option gives it another."""
    named = (*columns.ignore, *columns.use, *columns.categorical, *columns.text)
    taken = {same_name(x, document.columns) for name in named for x in (name, *name.split(","))}
    free = set(document.columns) - taken
    guesses, confidence = settings.get("guesses"), settings.get("guess_confidence")
    if guesses not in free or same_name(columns.guesses or guesses, document.columns) != guesses:
        return columns
    confidence = columns.guess_confidence or (confidence if confidence in free else None)
    return replace(columns, guesses=guesses, guess_confidence=confidence)


def _typed_record(table: Table, journal: Journal) -> Record:
    """With classes that are numbers or truth values, if they all are."""
    record = journal.record
    names = [record.codebook.name_of(x) for x in journal.classes]
    if not table.labels.tags and (cast := label_type(table.rows, table.target, names)):
        return replace(record, codebook=record.codebook.retyped(cast, journal.classes))
    return record


def _check_columns_for(table: Table, wishes: Wishes, classes: list[object]) -> None:
    if wishes.tag_columns and not table.labels.tags:
        raise InputError(
            f"--tag-columns is for tags. If {table.target!r} has them, give --task tags."
        )
    extras = table.added.extras(classes, wishes.probabilities, wishes.tag_columns)
    extras += [table.added.doubt, table.added.suggested] if wishes.clean else []
    table.added.check_free(table.document, extras)
