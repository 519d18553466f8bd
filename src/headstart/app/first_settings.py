"""The settings with which the page opens: those that were stored, and over them the flags."""

import re
from dataclasses import replace
from itertools import chain

from pandas.api.types import is_bool_dtype

from headstart.app.column_kinds import guess_columns
from headstart.app.open_file import OpenFile
from headstart.app.settings import ColumnKind, Settings
from headstart.encoding.vectors.pretrained import is_installed
from headstart.files.source import format_suffix
from headstart.labeling.setup import why_amounts
from headstart.workflows.added_columns import Added
from headstart.workflows.earlier_files import read_earlier_files
from headstart.workflows.options import GUESS_ROLES, Columns, Fitting, Knowledge
from headstart.workflows.reading.column_names import find_column, find_columns
from headstart.workflows.reading.knowledge import class_names, read_codebook_option, read_rules_text
from headstart.workflows.reading.label_lists import listed_labels, with_several
from headstart.workflows.reading.target_column import looks_like_tags
from headstart.workflows.store.database import Store
from headstart.workflows.store.location import SUFFIX

# The least blank share of a column that is offered, and of a last one whatever it holds.
SOME_BLANK, MOSTLY_BLANK = 0.1, 0.8
# The most distinct values for each cell, where they are classes.
REPEATING = 0.7
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".jsonl", ".ris", ".nbib")
MOST_CANDIDATES = 30
_NO_TABLE = re.compile(r"^[.~]|_(codebook|counts)(_\d+)?\.")
_FLAGS: dict[str, ColumnKind] = {
    "categorical": "category",
    "numeric": "number",
    "text": "text",
    "images": "picture",
    "ignore": "ignore",
}


def likely_target(file: OpenFile, store: Store) -> str | None:
    """The one that was last worked on, that of the run that wrote this file, or one that the user
    has begun to fill.
    """
    columns = file.document.columns
    written = (name for name in file.columns if Added.of(name, columns).is_output(columns))
    known = store.get("", "target") or next(chain(written, store.targets()[-1:]), None)
    return known or _partly_labeled(file)


def _partly_labeled(file: OpenFile) -> str | None:
    """Labels repeat, which notes do not. Unlike a measurement's gaps, their blanks are many, or
    come after them, or are in the last column.
    """
    last = file.columns[-1]
    for name in reversed(file.columns):
        if not SOME_BLANK <= 1 - file.filled[name] / len(file) < 1:
            continue
        cells = file.rows.cells(name).dropna()
        from_the_top = cells.index[-1] < (1 - SOME_BLANK) * len(file)
        is_begun = name == last or from_the_top or len(cells) <= len(file) / 2
        if is_begun and 1 < cells.nunique() <= REPEATING * len(cells):
            return name
    return last if file.filled[last] <= (1 - MOSTLY_BLANK) * len(file) else None


def usual_settings(file: OpenFile, store: Store, target: str) -> Settings:
    """Those that this target last had. `label` stores no kinds of columns."""
    guesses = guess_columns(file, target)
    stored = store.get(target, "settings") or {}
    if stored.get("guesses") not in guesses:
        stored["guesses"] = None
    if stored["guesses"] is None or stored.get("guess_confidence") not in guesses:
        stored["guess_confidence"] = None
    stored["raters"] = [name for name in stored.get("raters", ()) if name in guesses]
    if stored.get("by") not in guesses:
        stored["by"] = None
    if "kinds" not in stored:
        # Where there is nothing else to learn from, the model's error names the missing extra.
        read = is_installed("images") or all(x.kind == "ignore" for x in guesses.values())
        kinds = {name: "picture" for name, x in guesses.items() if x.pictures and read}
        return (
            Settings(target=target).changed(task=_task(file, target), kinds=kinds).changed(**stored)
        )
    settings = Settings.model_validate(stored)
    known = {name: kind for name, kind in settings.kinds.items() if name in guesses}
    return settings.changed(
        kinds=known, group=settings.group if settings.group in guesses else None
    )


def with_flags(
    settings: Settings, file: OpenFile, columns: Columns, knowledge: Knowledge
) -> Settings:
    guesses, kinds = guess_columns(file, settings.target), dict(settings.kinds)
    for name in find_columns("--use", columns.use, list(guesses)):
        kinds[name] = guesses[name].choices[0] if guesses[name].why else guesses[name].kind
    for flag, kind in _FLAGS.items():
        names = find_columns(f"--{flag}", getattr(columns, flag), list(guesses))
        kinds |= dict.fromkeys(names, kind)
    # An option that gives the column of guesses another role takes this one away.
    retyped = {name for name, kind in kinds.items() if kind != settings.kinds.get(name)}
    if columns.guesses or settings.guesses in retyped:
        settings = settings.changed(guesses=None, guess_confidence=None)
    classes = knowledge.classes
    codebook = read_codebook_option(knowledge, columns.task or settings.task)
    for_classes = classes or codebook or knowledge.rules or knowledge.llm or columns.guesses
    named = {role: getattr(columns, role) for role in ("group", *GUESS_ROLES)}
    given = {
        "kinds": kinds,
        "task": columns.task or ("classification" if for_classes and settings.numeric else None),
        **{
            role: name and find_column(f"--{role.replace('_', '-')}", name, list(guesses))
            for role, name in named.items()
        },
        "raters": find_columns("--raters", columns.raters, list(guesses)),
        "missing_label": list(columns.missing_label),
        "classes": list(codebook) or class_names(classes),
        "definitions": codebook,
        "rules": knowledge.rules and read_rules_text(knowledge.rules),
    }
    return settings.changed(**{name: value for name, value in given.items() if value})


def learning_from(
    names: list[str], settings: Settings, file: OpenFile, store: Store, fitting: Fitting
) -> Settings:
    """The last of these files, when it is first named, fills in what the settings leave open."""
    is_new = names and names[-1] not in settings.learn_from
    settings = settings.changed(learn_from=names)
    if not is_new or not settings.target:
        return settings
    task = settings.task if store.annotations(settings.target) else None
    last = read_earlier_files(names, store, settings.target, task)[-1]
    given, guessing = replace(settings.columns(file.numbers), task=None), fitting.start == "auto"
    own = last.columns_for(given, file.document, guessing)
    settings = with_flags(settings, file, own, Knowledge())
    definitions = {name: text for name, text in last.classes.items() if text}
    return settings.changed(
        classes=list(dict.fromkeys([*settings.classes, *last.classes])),
        definitions=definitions | settings.definitions,
        rules=settings.rules or (last.rules_for(file.document) if guessing else ""),
        accuracy=settings.accuracy or last.accuracy,
    )


def earlier_candidates(file: OpenFile, store: Store) -> list[str]:
    """The tables beside the store, without this one and its copies. Labeled ones come first."""
    own = {file.name, *(store.get("", "copies") or ()), store.path.name.removesuffix(SUFFIX)}
    tables = (x for x in store.path.parent.iterdir() if format_suffix(x) in TABLE_SUFFIXES)
    names = [x.name for x in tables if x.name not in own and not _NO_TABLE.search(x.name)]
    return sorted(names, key=lambda name: ("_labeled" not in name, name))[:MOST_CANDIDATES]


def _task(file: OpenFile, target: str) -> str:
    if target in file.numbers and not is_bool_dtype(values := file.rows.frame[target]):
        return "regression" if why_amounts(values.dropna()) else "classification"
    if target not in file.columns:
        return "classification"
    cells = file.rows.cells(target).dropna()
    several = with_several(cells, listed_labels(file.rows, target))
    return "tags" if looks_like_tags(several, cells) else "classification"
