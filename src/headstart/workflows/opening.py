"""A file and its store as one job, in the same way for `label` and for the page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from headstart.encoding import category_text
from headstart.errors import InputError
from headstart.estimators import HeadstartClassifier
from headstart.files import Document, Notice
from headstart.files.source import rows_listing
from headstart.labeling.duplicates import originals
from headstart.labeling.guesses import guessed_classes
from headstart.labeling.job import Job, Rankings
from headstart.labeling.ranking import Scored
from headstart.labeling.record import Record
from headstart.labeling.setup import read_setup, why_amounts
from headstart.labeling.state import LabelState
from headstart.rules.syntax import RuleSet
from headstart.workflows.added_columns import Added
from headstart.workflows.options import COLUMN_LISTS, GUESS_ROLES, NO_NUMBERS, Columns
from headstart.workflows.raters import take_in_answers
from headstart.workflows.reading.column_names import find_columns, quoted, same_name
from headstart.workflows.reading.missing_labels import declare_missing
from headstart.workflows.reading.table import Table, find_target, prepare_table
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.copies import Typed, read_typed
from headstart.workflows.store.database import FROM_FILE, Store, StoredAnnotation
from headstart.workflows.store.earlier_formats import adopt_audit, corrections_by_check_digits
from headstart.workflows.store.intake import (
    cells_before,
    following_cells,
    part_combinations,
    take_in,
)
from headstart.workflows.store.journal import Journal, read_codebook
from headstart.workflows.store.matching import UNMATCHED
from headstart.workflows.store.row_ids import RowIds, is_long
from headstart.workflows.writing.predictions import encoded_parts

WITHOUT_STORE = (
    "This file's store was not found. Your labels in {target!r} are kept, but the audit, later "
    "labels and what you typed into {predicted!r} are missing. To get them back, delete {store}, "
    "and copy the original table's .headstart.db file into this folder."
)
CHANGED_RESULTS = (
    "{predicted!r} is too unlike what was written, as after 'headstart predict' or a sort without "
    "the other columns, so none of it was taken for a label. Type your labels into {target!r}."
)


@dataclass(frozen=True)
class Opened:
    """`notices` are what reading the file has shown, beyond the table's own."""

    table: Table
    journal: Journal
    notices: list[Notice]

    @property
    def unmatched(self) -> list[StoredAnnotation]:
        """The labels whose rows the file lacks, but for those that were deleted with their row."""
        name, labels = self.table.document.path.resolve().name, self.journal.record.labels
        own, found = FROM_FILE + ("" if self.table.is_copy else name), []
        for x in self.journal.unmatched:
            row = self._successor(x)
            if row not in labels and (row != UNMATCHED or not x.tab.startswith(own)):
                found.append(x)
        return found

    @property
    def changed(self) -> int:
        """How many of those are of rows that the file has with other cells."""
        rows = map(self._successor, self.unmatched)
        return sum(row != UNMATCHED and row not in self.journal.latest for row in rows)

    def _successor(self, annotation: StoredAnnotation) -> int:
        ids = self.journal.ids
        return int(ids.positions([ids.successors.get(annotation.row, annotation.row)])[0])

    @property
    def losses(self) -> list[str]:
        texts = []
        if count := len(self.unmatched):
            lines = rows_listing(sorted(x.line for x in self.unmatched))
            texts.append(
                f"{count:,} of your labels could not be matched, since their rows were deleted or "
                f"changed (formerly {lines}). They are kept, and "
                "count again if those rows come back."
            )
        if self.journal.record.terms and (lost := self.journal.record.lost):
            texts.append(f"Deleted rows of the audit that count as mistakes: {lost:,}.")
        return texts


def resolve_target(name: str, document: Document, store: Store) -> str:
    """The column that is meant, or a new one. The store follows a header's change of case."""
    stored = same_name(" ".join(name.split()), store.targets())
    if stored is None:
        return find_target(name, document)
    if (column := same_name(stored, document.columns) or stored) not in store.targets():
        store.rename_target(stored, column)
    return column


def open_journal(
    document: Document,
    store: Store,
    ids: RowIds,
    columns: Columns,
    seed: int,
    *,
    accuracy: float | None = None,
    text: bool = True,
    whole: bool = False,
    names: Sequence[str] = (),
) -> Opened:
    """Reads the table, and takes what is new in its labels into the store.

    `columns.target` is spelled as the file or the store has it. `names` are those of the classes
    that are to be declared. After an error the store is as it was.
    """
    target = columns.target
    labeled = ids.positions([x.row for x in store.annotations(target)])
    labeled = labeled[labeled != UNMATCHED]
    settings = store.get(target, "settings") or {"target": target}
    was, kept_task = settings.get("task"), _kept_task(columns.task, settings, len(labeled))
    if columns.task in (None, NO_NUMBERS) and Added.of(target, document.columns).has_audit(
        document
    ):
        kept_task = kept_task or "classification"  # which is what that audit has checked
    columns = replace(columns, task=kept_task or columns.task)
    # The classes of a job that turns to tags are combinations, and no tags' names.
    is_turning = columns.task == "tags" and was != "tags"
    known = [*names, *(() if is_turning else read_codebook(store, target).ids_by_name)]
    declared = declare_missing(document, target, columns.missing_label)
    typed = read_typed(store, target, declared, ids, numeric=columns.task == "regression")
    if not typed.source:
        typed = replace(typed, corrections=corrections_by_check_digits(declared, target))
    also = [*labeled.tolist(), *typed.corrections, *StoredAnswers(store, target, ids.ids).known]
    table = prepare_table(
        document, columns, seed, exact=True, text=text, whole=whole, also=also, names=known
    )
    table.added.check_free(table.document)
    notices = _copy_notices(table, typed, store, warn=bool(accuracy))
    blank = target not in document.columns or not document.survey.evidence[target].tally["filled"]
    before = cells_before(store, table, typed)
    ids = following_cells(ids, table, typed, before)
    with store.transaction():
        ids.save(store)
        ids = ids.without_hashes() if is_long(document) else ids
        if store.get(target, "order") is None:  # from the seed that a `Session` derives too
            store.put(target, order={"seed": HeadstartClassifier(random_state=seed)._seed()})
        journal = Journal(store, target, table.document, ids)
        if table.labels.tags != (was == "tags"):
            store.put(target, settings=(settings := settings | {"task": table.labels.task}))
            if table.labels.tags:
                part_combinations(journal, journal.record, names, FROM_FILE)
            journal.load()
        take_in_answers(journal, table, typed.source)
        notices += take_in(journal, table, typed, before, names, blank=blank)
        if table.labels.numeric:
            journal.as_numbers()
        elif not table.labels.tags:
            notices += adopt_audit(journal, table, settings.get("accuracy") or accuracy)
        if journal.record.labels:
            settings["task"] = table.labels.task
        roles = {role: table.guessing.get(role) for role in GUESS_ROLES}
        settings = settings | roles | {"raters": table.raters}
        store.put(target, settings=settings, columns=_resolved(columns, table))
    values = table.labels.values
    if kept_task == "classification" and values.dtype.kind == "i" and (why := why_amounts(values)):
        said = f"{target!r} now has {why}, which are still classes. Or give --task regression."
        notices.append(Notice(said))
    return Opened(table, journal, notices + _other_targets(journal))


def _resolved(columns: Columns, table: Table) -> dict[str, Any]:
    """With each column named on its own, for a later file that learns from this one."""
    known = table.document.columns
    lists = {x: find_columns(f"--{x}", getattr(columns, x), known) for x in COLUMN_LISTS}
    return asdict(columns) | lists | {"task": None, "missing_label": list(columns.missing_label)}


def _kept_task(given: str | None, settings: dict[str, Any], labels: int) -> str | None:
    """The stored one, unless another is `given`. Only that of tags holds without a label."""
    stored = settings.get("task") if labels or settings.get("task") == "tags" else None
    return stored if not given or (given == NO_NUMBERS and stored != "regression") else None


def _copy_notices(table: Table, typed: Typed, store: Store, *, warn: bool) -> list[Notice]:
    target, predicted = table.target, table.added.predicted
    if (
        table.is_copy
        and target not in store.targets()
        and not table.added.has_audit(table.document)
    ):
        text = WITHOUT_STORE.format(target=target, predicted=predicted, store=store.path.name)
        return [Notice(text, warn)]
    if typed.source and not typed.is_whole and predicted in table.rows.types:
        return [Notice(CHANGED_RESULTS.format(target=target, predicted=predicted), warn=True)]
    return []


def _other_targets(journal: Journal) -> list[Notice]:
    """Labels under a name that is no column may be those of a column that has been renamed."""
    store, known = journal.store, (journal.target, *journal.document.columns)

    def from_the_page(target: str) -> bool:
        return any(x.label and not x.tab.startswith(FROM_FILE) for x in store.annotations(target))

    absent = [name for name in store.targets() if name not in known and from_the_page(name)]
    if not absent or from_the_page(journal.target):
        return []
    text = (
        f"The page has labels under the name {quoted(absent)}, and none under "
        f"{journal.target!r}. To use them, make that name the target."
    )
    return [Notice(text, warn=True)]


def knowledge_options(
    table: Table,
    journal: Journal,
    names: Sequence[str],
    definitions: Mapping[str, str],
    rules: RuleSet | None,
) -> dict[str, Any]:
    """Declares the classes of the names, the guesses and the rules, and gives them by their ids.

    `definitions` are by id too.
    """
    if column := table.guessing.get("guesses"):
        book = journal.record.codebook
        known = [x for x, own in book.ids_by_name.items() if journal.is_class(own)]
        names = guessed_classes(table.X[column], names, known, tags=book.tags)
    classes = {x: definitions.get(x) for x in journal.declare(names)}
    if rules and table.labels.tags:
        raise InputError(
            "Rules give a row one class, so they do not go with tags. Remove them first."
        )
    journal.store.put(journal.target, rules=str(rules or ""))
    if rules:
        texts = [category_text(rule.label) for rule in rules.rules]
        journal.declare(texts)
        ids = journal.ids_of(texts)
        rules = rules.renamed(lambda label: ids[category_text(label)])
    return {"classes": classes, "rules": rules}


@dataclass(frozen=True)
class JobPlan:
    """All that it takes to set up a job, in this process or in another.

    `held` are the positions of the rows of `X`. They are in the order of their ids, so that no
    sort of the file changes a model.
    """

    X: Any
    held: np.ndarray
    options: dict[str, Any]
    originals: np.ndarray | None

    @classmethod
    def of(cls, table: Table, ids: RowIds, options: dict[str, Any]) -> "JobPlan":
        order = np.argsort(ids.ids[table.X.index])
        groups = None if table.groups is None else table.groups.to_numpy()[order]
        X = table.X.iloc[order].reset_index(drop=True)
        same = originals(table.rows.frame) if table.is_whole else None
        return cls(X, table.X.index.to_numpy()[order], options | {"groups": groups}, same)

    def job(self, target: str, record: Record, rankings: Rankings) -> Job:
        options = dict(self.options)
        names = "classes", "rules", "groups", "task", "use", "earlier", *GUESS_ROLES
        own = {name: options.pop(name, None) for name in names}
        setup, _ = read_setup(self.X, None, **own, options=options, screened=True)
        setup = replace(setup, target_name=target)
        job = Job(setup, record, self.held, rankings=rankings, originals=self.originals)
        return job.with_record(record)


def with_whole_file(job: Job, table: Table) -> Job:
    """A job that holds only a sample scores all rows from the file, a block at a time."""
    return job if table.is_whole else replace(job, scores=partial(_file_scores, table))


def _file_scores(table: Table, state: LabelState, held: np.ndarray) -> Iterator[Scored]:
    model = state.model()
    assert isinstance(model, HeadstartClassifier)
    for rows in filter(len, table.document.in_blocks()):
        for part, encoded in encoded_parts(model, rows.frame[list(table.X)], table.document.path):
            answers, _, probabilities = model._decide(encoded)
            yield part.index.to_numpy(), answers, state.by_class(probabilities, 0)
