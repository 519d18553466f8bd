"""Her file as rows to fit on: the columns worth using, and the labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from headstart.encoding.frames import MAX_COLUMNS
from headstart.errors import InputError
from headstart.files import Document, Kind, Notice, Rows, open_table
from headstart.files.source import Block
from headstart.labeling.screening import PICTURES, WHO_ANSWERED, screen
from headstart.workflows.added_columns import DRAWN, Added, earlier_by_name, earlier_output
from headstart.workflows.options import GUESS_ROLES, Columns, File
from headstart.workflows.reading.column_names import (
    find_column,
    find_columns,
    nearest_names,
    quoted,
    same_name,
)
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
    guessing: dict[str, str]
    """The columns of `X` that hold "guesses" and "guess_confidence", if any do."""
    raters: list[str]
    """The columns that each hold one person's answers."""

    @cached_property
    def added(self) -> Added:
        return Added.of(self.target, self.document.columns)

    @property
    def labeled(self) -> pd.Index:
        return self.labels.values.index

    @property
    def is_whole(self) -> bool:
        return len(self.X) == len(self.document)

    @property
    def is_copy(self) -> bool:
        """Whether `label` wrote the file."""
        return self.added.label_next in self.document.columns

    @cached_property
    def reasons(self) -> pd.Series:
        """Why each labeled row was labeled, as far as the file's notes tell."""
        reasons = pd.Series("reviewed", self.labeled, dtype=str)
        reasons[self.added.representative(self.rows)[self.labeled]] = "chosen"
        return reasons.mask(self.added.marks(self.rows)[self.labeled] == DRAWN, "random")

    @cached_property
    def y(self) -> pd.Series:
        """A label for each row of `X`, missing where there is none."""
        return self.labels.values.astype(object).reindex(self.X.index)

    def require_labels(self) -> None:
        """For the commands that have nothing to offer without two different labels."""
        if self.labels.tags:
            raise InputError(
                f"Column {self.target!r} holds tags, and this takes one class a row. "
                "--task classification makes a class of each combination."
            )
        if self.labels.values.nunique() < 2:
            raise InputError(
                f"Column {self.target!r} needs at least two different labels. "
                "'headstart label' suggests rows to label."
            )


def open_file(file: File, choice: Columns | None = None) -> Document:
    """With `choice`, a table that is too wide to fit on is refused before it is surveyed."""
    return open_table(
        _as_listed(file.path),
        sheet=file.sheet,
        encoding=file.encoding,
        decimal=file.decimal,
        header=file.header,
        check=partial(_check_width, choice) if choice else None,
    )


def _as_listed(path: Path) -> Path:
    """The store knows files by name, and macOS finds one in any case and either form of accents."""
    wanted = normalize("NFC", path.name).lower()
    alike = [x for x in path.parent.glob("*") if normalize("NFC", x.name).lower() == wanted]
    return alike[0] if len(alike) == 1 and path.exists() else path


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
    text: bool = True,
    whole: bool = False,
    exact: bool = False,
    also: Sequence[int] = (),
    names: Collection[str] = (),
) -> Table:
    """Without `text`, columns of free text are left out unless she names them. A long file is
    sampled unless it is wanted `whole`, and the sample has the rows at `also`. With `exact`, the
    target's name is known to be no misspelling, and may be that of no column. `names` are
    those of the classes that are known already.
    """
    columns, earlier = document.columns, earlier_output(document)
    own = [name for name in columns if name not in earlier]
    target = choice.target if exact else find_column("--target", choice.target, own)
    group = find_column("--group", choice.group, columns) if choice.group else None
    ignore = find_columns("--ignore", choice.ignore, columns)
    results = Added.of(target, columns).among(columns)
    guessing = _guess_columns(choice, columns, unusable=[target, group, *ignore, *results])
    guessed, raters = list(guessing.values()), find_columns("--raters", choice.raters, own)
    if taken := [name for name in raters if name in (target, group, *guessed)]:
        raise InputError(
            f"--raters {taken[0]!r}: that column is the target, or has another role. The target is "
            "the column for the joined label, and may be a new one."
        )
    named = _named_columns(choice, columns, unusable=[target, *ignore, *earlier, *guessed, *raters])
    numeric = named.pop("numeric")
    use = [*named.pop("use"), *numeric]
    typed = [name for own in named.values() for name in own]
    if group == target:
        raise InputError(f"--group {group!r} is the target. Name the column of subjects.")

    left_out = dict.fromkeys(ignore, "--ignore") | dict.fromkeys(raters, "--raters")
    if group and group not in use:
        left_out[group] = "--group"
    as_text = [*earlier, *typed, *guessed, *raters]
    as_text += [*[target] * (choice.task not in (None, "regression"))]
    kinds: dict[str, Kind] = dict.fromkeys(as_text, "text")
    kinds |= dict.fromkeys(numeric, "number")
    document = declare_missing(document, target, choice.missing_label)
    document = document.passing_over(left_out).read_as(kinds)
    size = min(SAMPLE_ROWS, SAMPLE_CELLS // len({*own, target}))
    rng = np.random.default_rng(seed)
    if len(also) and target in columns and not whole and len(document) > size:
        # The draw depends on their number, and must be the same in a second run as in the first.
        blocks = filter(len, document.in_blocks())
        also = sorted(set(also).difference(*(x.cells(target).dropna().index for x in blocks)))
    rows = document.read() if whole else document.sample(size, rng, [target, *raters], also)
    labels = read_labels(document, rows, target, choice.task, names)
    check_finite(document, labels.values.to_frame())
    for name in numeric:
        if not is_numeric_dtype(rows.frame[name]) or rows.frame[name].isna().all():
            raise InputError(f"Column {name!r} holds no numbers, so it cannot be read as numeric.")

    labeled = rows.index.isin(labels.values.index)
    candidates = [name for name in columns if name not in (target, *left_out, *earlier, *guessed)]
    screened = screen(rows.frame[candidates], labeled, [*use, *typed], text=text)
    left_out |= screened.left_out
    kept = [name for name in candidates if name not in left_out]
    found = [name for name in screened.text if name not in typed]
    named = {kind: [name for name in own if name in kept] for kind, own in named.items()}
    named["text"] = [name for name in kept if name in found or name in named["text"]]
    X = with_full_paths(rows.frame[kept + guessed], named["images"], document.path)
    if not kept:
        cure = "--images reads pictures" if PICTURES in left_out.values() else "--use keeps one"
        why = f" Left out: {quoted(list(left_out))}; {cure}." if left_out else ""
        raise InputError(f"No column is left to predict {target!r} from.{why}")
    check_finite(document, X)

    # Cells that are no numbers are not lost on a column that is unused, or read as classes.
    silent = {*left_out, *[target] * (not labels.numeric)}
    notices = [notice for notice in document.notices if notice.column not in silent]
    groups = rows.cells(group) if group else None
    notices += labels.notices
    for name in (x for x, why in left_out.items() if why == WHO_ANSWERED):
        text_of_lines = (
            f"The file seems to have a line for each answer of each {name!r}. That column is left "
            "out, so that an item's lines are held out together. For one label an item and the "
            "people's agreement, give each person a column; --raters names those."
        )
        notices.append(Notice(text_of_lines, warn=True))
    used = [name for name in use if name in kept]
    return Table(
        document, rows, target, X, labels, groups, left_out, notices, named, used, guessing, raters
    )


def _guess_columns(
    choice: Columns, columns: list[str], unusable: list[str | None]
) -> dict[str, str]:
    if choice.guess_confidence and not choice.guesses:
        raise InputError("A column of confidence needs a column of guesses. --guesses names it.")
    found: dict[str, str] = {}
    for field in GUESS_ROLES:
        if name := getattr(choice, field):
            name = find_column(f"--{field.replace('_', '-')}", name, columns)
            if name in (*unusable, *found.values()):
                raise InputError(
                    f"{name!r} cannot hold the {field.replace('_', ' ')}, since it is the target, "
                    "is ignored, has another role, or has a name that is kept for results."
                )
            found[field] = name
    return found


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
                    f"--{option} {name!r}: that column is the target, ignored, guesses or a result."
                )
            if option != "use" and seen.setdefault(name, option) != option:
                raise InputError(f"{name!r} is in both --{seen[name]} and --{option}.")
    return named


def check_finite(document: Document, frame: pd.DataFrame) -> None:
    """Name an infinite cell as she finds it in her sheet."""
    for name, values in frame.items():
        if is_float_dtype(values) and (infinite := values.isin([np.inf, -np.inf])).any():
            raise InputError(
                f"The number at {document.place(infinite.idxmax(), name)} is infinite."
            )


def find_target(name: str, document: Document) -> str:
    """A name that is like none of the file's columns is that of a new one."""
    earlier, trimmed = earlier_output(document), " ".join(name.split())
    columns = [column for column in document.columns if column not in earlier]
    if trimmed and not trimmed.isdigit() and not nearest_names(trimmed, columns):
        return trimmed
    return find_column("--target", name, columns)
