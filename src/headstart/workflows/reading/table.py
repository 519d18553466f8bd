"""Her file as rows to fit on: the columns worth using, and the labels."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype, is_string_dtype

from headstart.encoding.frames import MAX_COLUMNS
from headstart.encoding.strings import string_role
from headstart.errors import InputError
from headstart.files import Document, Kind, Notice, Rows, open_table
from headstart.files.source import Block
from headstart.labeling.screening import PICTURES, last_resort, reason_to_leave_out
from headstart.labeling.state import UNGUIDED
from headstart.workflows.added_columns import DRAWN, Added, earlier_by_name, earlier_output
from headstart.workflows.options import Columns, File
from headstart.workflows.reading.column_names import (
    find_column,
    find_columns,
    nearest_names,
    quoted,
    same_name,
)
from headstart.workflows.reading.edits import Edits
from headstart.workflows.reading.missing_labels import declare_missing
from headstart.workflows.reading.pictures import with_full_paths
from headstart.workflows.reading.target_column import Labels, read_labels

# Unlabeled rows that a fit sees: more than pretraining samples, and few enough to hold.
SAMPLE_ROWS = 50_000
SAMPLE_CELLS = 8_000_000


@dataclass(frozen=True)
class Table:
    """Every labeled row of a file and a sample of the others, indexed by position in the file."""

    document: Document
    rows: Rows
    target: str
    X: pd.DataFrame
    labels: Labels
    groups: pd.Series | None
    left_out: dict[str, str]
    """Each column that the model does not see, and why."""
    notices: list[Notice]
    kinds: dict[str, list[str]]
    """The columns that hold "text", "images" and, by her word, "categorical" codes."""
    used: list[str]
    """The columns of `X` that are fine by her word, in --use or in a rule."""
    edits: Edits | None = None
    """What she did on the page. It is part of `labels`."""

    @cached_property
    def added(self) -> Added:
        return Added.of(self.target, self.document.columns)

    @property
    def labeled(self) -> pd.Index:
        return self.labels.values.index

    @cached_property
    def unlabeled(self) -> pd.Index:
        return self.X.index.difference(self.labeled)

    @cached_property
    def representative(self) -> pd.Index:
        """The labeled rows that were not picked for being hard."""
        counts = self.added.representative(self.rows)
        if self.edits:
            counts[self.edits.reasons.index] = self.edits.reasons.isin(["random", *UNGUIDED])
        return self.labeled[counts[self.labeled]]

    @cached_property
    def page_marks(self) -> pd.Series:
        """The lasting notes of the rows that she labeled on the page, in place of the file's."""
        reasons = self.edits.reasons if self.edits else pd.Series(index=self.X.index[:0], dtype=str)
        return (reasons == "random").map({True: DRAWN, False: ""}).astype(str)

    @cached_property
    def reasons(self) -> pd.Series:
        """Why each labeled row was labeled, in a session's terms."""
        marks = self.added.marks(self.rows)
        marks.update(self.page_marks)
        reasons = pd.Series("reviewed", self.labeled, dtype=str)
        reasons[self.representative] = "chosen"
        return reasons.mask(marks[self.labeled] == DRAWN, "random")

    @cached_property
    def y(self) -> pd.Series:
        """A label for each row of `X`, missing where there is none."""
        return self.labels.values.astype(object).reindex(self.X.index)

    @property
    def scale(self) -> float:
        """How many unlabeled rows of the file each of those here stands for."""
        return (len(self.document) - len(self.labeled)) / max(len(self.unlabeled), 1)

    def require_labels(self) -> None:
        """For the commands that have nothing to offer without two different labels."""
        if self.labels.values.nunique() < 2:
            raise InputError(
                f"Column {self.target!r} needs at least two different labels. "
                "'headstart label' suggests rows to label."
            )


def open_file(file: File, choice: Columns | None = None) -> Document:
    """With `choice`, a table that is too wide to fit on is refused before it is surveyed."""
    return open_table(
        file.path,
        sheet=file.sheet,
        encoding=file.encoding,
        decimal=file.decimal,
        header=file.header,
        check=partial(_check_width, choice) if choice else None,
    )


def _check_width(choice: Columns, block: Block) -> None:
    names = list(block.columns)
    if len(names) <= MAX_COLUMNS:
        return
    unused = {*earlier_by_name(names), *find_columns("--ignore", choice.ignore, names)}
    unused |= {same_name(name, names) or name for name in (choice.target, choice.group) if name}
    count = sum(len(c.unique()) > 1 for name, c in block.columns.items() if name not in unused)
    if count > MAX_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns to predict from; the limit is {MAX_COLUMNS:,}. "
            "--ignore leaves some out."
        )


def prepare_table(
    document: Document,
    choice: Columns,
    seed: int,
    *,
    new: bool = False,
    text: bool = True,
    whole: bool = False,
    exact: bool = False,
    edits: Edits | None = None,
) -> Table:
    """With `new`, a target that is like none of the file's columns has no labels yet. Without
    `text`, columns of free text are left out unless she names them. With `whole`, a long file is
    not sampled. With `exact` or `edits`, the target's name is known to be no misspelling.
    """
    columns, earlier = document.columns, earlier_output(document)
    own = [name for name in columns if name not in earlier]
    known = exact or edits is not None
    target = choice.target if known else find_target(choice.target, own, new)
    group = find_column("--group", choice.group, columns) if choice.group else None
    ignore = find_columns("--ignore", choice.ignore, columns)
    named = _named_columns(choice, columns, unusable=[target, *ignore, *earlier])
    numeric = named.pop("numeric")
    use = [*named.pop("use"), *numeric]
    typed = [name for names in named.values() for name in names]
    if group == target:
        raise InputError(f"--group {group!r} is the target. Name the column of subjects.")

    left_out = dict.fromkeys(ignore, "--ignore")
    if group and group not in use:
        left_out[group] = "--group"
    as_text = [*earlier, *typed, *[target] * (choice.task == "classification")]
    kinds: dict[str, Kind] = dict.fromkeys(as_text, "text")
    kinds |= dict.fromkeys(numeric, "number")
    document = declare_missing(document, target, choice.missing_label)
    document = document.passing_over(left_out).read_as(kinds)
    size = min(SAMPLE_ROWS, SAMPLE_CELLS // len(columns))
    # A review can ask for so many rows that the sample would no longer stand for the file.
    added = Added.of(target, columns)
    keep = [target, *[added.label_next] * (not added.has_audit(document))]
    rng, edited = np.random.default_rng(seed), edits.labels.index if edits else ()
    rows = document.read() if whole else document.sample(size, rng, keep=keep, also=edited)
    labels = _labels(document, rows, target, choice.task, edits, known=known)
    for name in numeric:
        if not is_numeric_dtype(rows.frame[name]) or rows.frame[name].isna().all():
            raise InputError(f"Column {name!r} holds no numbers, so it cannot be read as numeric.")

    labeled = rows.index.isin(labels.values.index)
    candidates = [name for name in columns if name not in (target, *left_out, *earlier)]
    for name in candidates:
        guess = name not in use and name not in typed
        if guess and (reason := reason_to_leave_out(rows.frame[name], labeled, text=text)):
            left_out[name] = reason
    kept = [name for name in candidates if name not in left_out]
    found = [name for name in kept if text and name not in typed and holds_text(rows.frame[name])]
    if text and not kept:
        kept = found = last_resort(rows.frame, left_out)
        left_out = {name: why for name, why in left_out.items() if name not in kept}
    named = {kind: [name for name in names if name in kept] for kind, names in named.items()}
    named["text"] = [name for name in kept if name in found or name in named["text"]]
    X = with_full_paths(rows.frame[kept], named["images"], document.path)
    if X.columns.empty:
        cure = "--images reads pictures" if PICTURES in left_out.values() else "--use keeps one"
        why = f" Left out: {quoted(list(left_out))}; {cure}." if left_out else ""
        raise InputError(f"No column is left to predict {target!r} from.{why}")
    check_finite(document, X)

    # Cells that are no numbers are not lost on a column that is unused, or read as classes.
    silent = {*left_out, *[target] * (not labels.numeric)}
    notices = [notice for notice in document.notices if notice.column not in silent]
    groups = rows.cells(group) if group else None
    notices += labels.notices + (edits.notices if edits else [])
    used = [name for name in use if name in kept]
    return Table(document, rows, target, X, labels, groups, left_out, notices, named, used, edits)


def _named_columns(
    choice: Columns, columns: list[str], unusable: list[str]
) -> dict[str, list[str]]:
    """The columns of each option that keeps some, by the option's name."""
    named: dict[str, list[str]] = {}
    seen: dict[str, str] = {}
    for option in ("categorical", "text", "images", "numeric", "use"):
        named[option] = find_columns(f"--{option}", getattr(choice, option), columns)
        for name in named[option]:
            if name in unusable and option != "categorical":
                raise InputError(
                    f"--{option} {name!r}: that column is the target, ignored, or a result."
                )
            if option != "use" and seen.setdefault(name, option) != option:
                raise InputError(f"{name!r} is in both --{seen[name]} and --{option}.")
    return named


def holds_text(values: pd.Series) -> bool:
    filled = values.dropna()
    return (
        is_string_dtype(filled) and not filled.empty and string_role(values.name, filled) == "text"
    )


def check_finite(document: Document, frame: pd.DataFrame) -> None:
    """Name an infinite cell as she finds it in her sheet."""
    for name, values in frame.items():
        if is_float_dtype(values) and (infinite := values.isin([np.inf, -np.inf])).any():
            raise InputError(
                f"The number at {document.place(infinite.idxmax(), name)} is infinite."
            )


def find_target(name: str, columns: list[str], new: bool) -> str:
    trimmed = " ".join(name.split())
    if new and trimmed and not trimmed.isdigit() and not nearest_names(trimmed, columns):
        return trimmed
    return find_column("--target", name, columns)


def _labels(
    document: Document,
    rows: Rows,
    target: str,
    task: str | None,
    edits: Edits | None,
    *,
    known: bool,
) -> Labels:
    if target not in document.columns and not known:
        text = f"The file has no column {target!r}, so an empty one is added for your labels."
        return Labels(pd.Series(index=rows.index[:0]), False, {}, [Notice(text, warn=True)])
    labels = read_labels(document, rows, target, task, edits)
    check_finite(document, labels.values.to_frame())
    return labels
