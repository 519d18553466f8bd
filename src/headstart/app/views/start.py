"""The Start view: the file as it was read, the columns' kinds, the target and its classes."""

from collections import Counter
from typing import Any, Literal

from pydantic import BaseModel

from headstart.app.class_keys import by_number
from headstart.app.column_kinds import guess_columns
from headstart.app.settings import ColumnKind, Settings
from headstart.app.views.routing import route
from headstart.app.views.state import state
from headstart.app.wording import in_page_words
from headstart.app.workspace import Workspace
from headstart.errors import InputError
from headstart.files.cells import tidy
from headstart.workflows.reading.column_names import same_name
from headstart.workflows.reading.target_column import class_key
from headstart.workflows.store.database import Store
from headstart.workflows.store.journal import Journal, read_codebook

# Enough to see what a column holds.
PREVIEW_ROWS, PREVIEW_CHARACTERS = 6, 160
LISTED_LABELS = 12
# A column with more distinct cells was chosen by mistake, or has classes that no one edits here.
LISTED_CLASSES = 200
LISTED_UNMATCHED = 200


class Target(BaseModel):
    """None stands for the likeliest one, and "" for a new column that has no name yet."""

    target: str | None = None


class Choice(BaseModel):
    """`classes` are those that need no label, and `renamed` has new names by the present ones."""

    target: str
    task: Literal["classification", "regression"]
    kinds: dict[str, ColumnKind]
    classes: list[str]
    renamed: dict[str, str] = {}
    new: bool = False
    tab: str = ""


class Reading(BaseModel):
    keep_changed: bool = False


class Nothing(BaseModel):
    pass


def preview(workspace: Workspace, body: Target) -> dict[str, Any]:
    with workspace.lock:
        file, job = workspace.file, workspace.job
        target = (workspace.target or "") if body.target is None else body.target
        settings, targets = workspace.settings_for(target), workspace.store.targets()
        notices = [*file.document.notices, *(job.notices + job.learner.notices if job else ())]
        trouble, classes = workspace.trouble, _classes(workspace, settings)
    guesses, rows = guess_columns(file, target), range(min(PREVIEW_ROWS, len(file)))
    labels = file.rows.cells(target).value_counts() if target in file.columns else None
    return {
        "target": target,
        "targets": [
            {"name": name, "filled": None if name in targets else file.filled[name]}
            for name in dict.fromkeys([*file.columns, *targets])
        ],
        "task": settings.task,
        "classes": classes,
        "labeled": 0 if labels is None else int(labels.sum()),
        "distinct": 0 if labels is None else len(labels),
        "labels": [] if labels is None else labels.index[:LISTED_LABELS].tolist(),
        "lines": [file.document.line(row) for row in rows],
        "columns": [
            {
                "name": name,
                "cells": [file.text(row, name)[:PREVIEW_CHARACTERS] for row in rows],
                "kind": guess and settings.kinds.get(name, guess.kind),
                "why": guess and guess.why,
                "choices": guess and guess.choices,
            }
            for name, guess in ((name, guesses.get(name)) for name in file.columns)
        ],
        "notices": [
            {"text": in_page_words(x.text), "warn": x.warn} for x in dict.fromkeys(notices)
        ],
        "trouble": trouble and in_page_words(trouble),
        "store": workspace.store.path.name,
    }


def _classes(workspace: Workspace, settings: Settings) -> list[dict[str, Any]]:
    """Those that were named or have a label, also for a target that is not the one in hand."""
    store, file, target = workspace.store, workspace.file, settings.target
    codebook, counts = read_codebook(store, target), Counter[str]()
    if settings.numeric:
        return []
    if store.get(target, "order"):
        counts = Journal(store, target, file.document, file.ids).record.counts
    elif target in file.columns and file.rows.cells(target).nunique() <= LISTED_CLASSES:
        spellings: dict[str, str] = {}
        for text, count in file.rows.cells(target).value_counts().items():
            counts[spellings.setdefault(class_key(text), text)] += count
    named, keys = _present_names(store, settings), store.get(target, "keys") or {}
    names = dict.fromkeys([*map(codebook.name_of, codebook.classes), *named, *counts])
    return [
        {"name": x, "key": keys.get(codebook.id_of(x)), "labeled": counts[x], "named": x in named}
        for x in sorted(names, key=by_number)
        if counts[x] or x in named
    ]


def _check_names(workspace: Workspace, settings: Settings, body: Choice) -> None:
    """A new name that another class has, or has had until now, would merge the two unasked."""
    labeled = [x["name"] for x in _classes(workspace, settings) if x["labeled"]]
    for old, new in body.renamed.items():
        others = [x for x in (*labeled, *body.classes) if x != old]
        others += [name for x, name in body.renamed.items() if x != old]
        if not new.strip():
            raise InputError(f"The class {old!r} needs a name.")
        if class_key(new) in map(class_key, others):
            raise InputError(
                f"Another class is called {new!r}. To merge the two, use Rename or merge in Label."
            )


def _present_names(store: Store, settings: Settings) -> list[str]:
    codebook = read_codebook(store, settings.target)
    return list(dict.fromkeys(map(codebook.name_of, settings.classes)))


def start(workspace: Workspace, body: Choice) -> dict[str, Any]:
    with workspace.lock:
        file, job = workspace.file, workspace.job
        name = " ".join(tidy(body.target).split())
        target = same_name(body.target, [*workspace.store.targets(), *file.columns]) or name
        if body.new and target in (*workspace.store.targets(), *file.columns):
            raise InputError(
                f"There is a column {target!r} already. Choose it in the list, or another name."
            )
        if target not in file.columns and (not name or same_name(name, file.document.columns)):
            raise InputError("Give the new column a name that your file does not have yet.")
        guesses = guess_columns(file, target)
        kinds = {
            x: kind for x, kind in body.kinds.items() if x in guesses and kind != guesses[x].kind
        }
        if all(kinds.get(x, guess.kind) == "ignore" for x, guess in guesses.items()):
            raise InputError("Every column is left out. Give at least one of them a kind below.")
        settings = workspace.settings_for(target).changed(task=body.task, kinds=kinds)
        if body.task == "regression":
            settings = settings.changed(classes=[], rules="", accuracy=None, find=None)
        else:
            _check_names(workspace, settings, body)
            names = [name for name in body.classes if name.strip()]
            if set(names) != set(_present_names(workspace.store, settings)):
                settings = settings.changed(classes=names)
        if job is None or settings != job.settings:
            workspace.start(settings)
        for old, new in body.renamed.items():
            workspace.required_job().rename(old, new, body.tab)
        return state(workspace)


def unmatched(workspace: Workspace) -> dict[str, Any]:
    """The page's labels that do not count with the file as it is now."""
    with workspace.lock:
        job = workspace.required_job()
        answers, name = job.opened.unmatched[:LISTED_UNMATCHED], job.record.codebook.name_of
        return {
            "warnings": job.changes,
            "rows": [
                {"line": x.line, "label": name(x.label), "excerpt": x.excerpt} for x in answers
            ],
        }


def dismiss(workspace: Workspace, body: Nothing) -> dict[str, Any]:
    with workspace.lock:
        workspace.required_job().dismiss()
        return state(workspace)


def read_again(workspace: Workspace, body: Reading) -> dict[str, Any]:
    with workspace.lock:
        workspace.read_again(keep_changed=body.keep_changed)
        return state(workspace)


def restart(workspace: Workspace, body: Nothing) -> dict[str, Any]:
    with workspace.lock:
        workspace.required_job().start()
        return state(workspace)


ROUTES = [
    route("preview", preview),
    route("start", start),
    route("unmatched", unmatched),
    route("dismiss", dismiss),
    route("read-again", read_again),
    route("restart", restart),
]
