"""The Start view: the file as it was read, the columns' kinds, the target and its classes."""

from collections import Counter
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from headstart.app.class_keys import by_number
from headstart.app.column_kinds import guess_columns
from headstart.app.first_settings import earlier_candidates, learning_from
from headstart.app.settings import NO_GOAL, ColumnKind, Settings, Task, check_guessing
from headstart.app.views.routing import route
from headstart.app.views.state import state
from headstart.app.wording import in_page_words
from headstart.app.workspace import Workspace
from headstart.errors import InputError
from headstart.files.cells import tidy
from headstart.labeling.guesses import guessed_classes
from headstart.labeling.language_model.client import LanguageModel
from headstart.workflows.options import GUESS_ROLES
from headstart.workflows.reading.column_names import same_name
from headstart.workflows.reading.label_lists import listed_labels
from headstart.workflows.reading.target_column import class_key, tags_by_row
from headstart.workflows.store.journal import Journal, read_codebook

# Enough to see what a column holds.
PREVIEW_ROWS, PREVIEW_CHARACTERS = 6, 160
LISTED_LABELS = 12
# A column with more distinct cells was chosen by mistake, or has classes that no one edits here.
LISTED_CLASSES = 200
LISTED_UNMATCHED = 200
# A column may have one of these in place of a kind. Each is a field of the settings.
Role = Literal["guesses", "guess_confidence"]


class Target(BaseModel):
    """None stands for the likeliest one, and "" for a new column that has no name yet."""

    target: str | None = None


class NamedModel(BaseModel):
    """A language model, unless the `name` is blank. It is never stored."""

    name: str = ""
    url: str = ""
    limit: int | None = None


class Consent(BaseModel):
    """`agreed` is the text that the user has said yes to. Without it, the asking stops."""

    agreed: str | None = None


class Choice(BaseModel):
    """`classes` are those that need no label. `renamed` and `definitions` are by present names."""

    target: str
    task: Task
    kinds: dict[str, ColumnKind | Role]
    classes: list[str]
    renamed: dict[str, str] = {}
    definitions: dict[str, str] | None = None
    llm: NamedModel = NamedModel()
    learn_from: list[str] | None = None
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
        earlier = [
            {"name": name, "chosen": name in settings.learn_from}
            for name in _earlier_names(workspace, settings)
        ]
        # A row that is to check the model would show its given guess here.
        shown = (
            np.flatnonzero(~job.standing.hidden) if job and settings.guesses else range(len(file))
        )
    guesses, rows = guess_columns(file, target), list(map(int, shown[:PREVIEW_ROWS]))
    kinds = settings.kinds | {getattr(settings, role): role for role in GUESS_ROLES}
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
                "kind": guess and kinds.get(name, guess.kind),
                "why": guess and guess.why,
                "choices": guess and [*guess.choices, *GUESS_ROLES],
            }
            for name, guess in ((name, guesses.get(name)) for name in file.columns)
        ],
        "notices": [
            {"text": in_page_words(x.text), "warn": x.warn} for x in dict.fromkeys(notices)
        ],
        "trouble": trouble and in_page_words(trouble),
        "llm": workspace.llm and asdict(workspace.llm),
        "earlier": earlier,
        "store": workspace.store.path.name,
    }


def _classes(workspace: Workspace, settings: Settings) -> list[dict[str, Any]]:
    """Those that are named, guessed or labeled, also for a target that is not the one in hand."""
    store, file, target = workspace.store, workspace.file, settings.target
    codebook, counts = read_codebook(store, target), Counter[str]()
    if settings.numeric:
        return []
    if store.get(target, "order"):
        counts = Journal(store, target, file.document, file.ids).record.counts
    elif target in file.columns:
        cells, spellings = file.rows.cells(target).dropna(), dict[str, str]()
        if settings.task == "tags":
            cells = tags_by_row(cells, listed_labels(file.rows, target), settings.classes)
        found = cells.value_counts()
        for text, count in found.items() if len(found) <= LISTED_CLASSES else ():
            counts[spellings.setdefault(class_key(text), text)] += count
    named, keys = list(map(codebook.name_of, settings.classes)), store.get(target, "keys") or {}
    if settings.guesses:
        known = [x for x, own in codebook.ids_by_name.items() if counts[codebook.name_of(own)]]
        guessed = guessed_classes(
            file.rows.cells(settings.guesses),
            named,
            known or list(counts),
            tags=settings.task == "tags",
        )
        named = [codebook.name_of(codebook.id_of(x)) for x in guessed]
    names = dict.fromkeys([*map(codebook.name_of, codebook.classes), *named, *counts])
    # A merged class's definition gives way to that of the class that it is part of.
    defined = sorted(settings.definitions.items(), key=lambda x: codebook.standing(x[0]) == x[0])
    definitions = {codebook.name_of(x): text for x, text in defined}
    return [
        {
            "name": x,
            "key": keys.get(codebook.id_of(x)),
            "labeled": counts[x],
            "named": x in named,
            "definition": definitions.get(x, ""),
        }
        for x in sorted(names, key=by_number)
        if counts[x] or x in named
    ]


def _earlier_names(workspace: Workspace, settings: Settings) -> list[str]:
    candidates = earlier_candidates(workspace.file, workspace.store)
    return list(dict.fromkeys([*settings.learn_from, *candidates]))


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


def _own_names(workspace: Workspace, settings: Settings) -> set[str]:
    return set(map(read_codebook(workspace.store, settings.target).name_of, settings.classes))


def _with_definitions(workspace: Workspace, settings: Settings, texts: dict[str, str]) -> Settings:
    """A class that has a definition needs no label."""
    id_of = read_codebook(workspace.store, settings.target).id_of
    new = {id_of(name): text.strip() for name, text in texts.items() if name.strip()}
    new = {x: text for x, text in new.items() if text or x in settings.definitions}
    named = [x for x in new if x not in map(id_of, settings.classes)]
    return settings.changed(
        classes=[*settings.classes, *named], definitions=settings.definitions | new
    )


def _roles(kinds: dict[str, Any]) -> dict[str, str | None]:
    """By role, the column that has it."""
    found = {}
    for role in GUESS_ROLES:
        names = [name for name, kind in kinds.items() if kind == role]
        if len(names) > 1:
            raise InputError(
                f"Only one column can hold the {role.replace('_', ' ')}, and both {names[0]!r} and "
                f"{names[1]!r} are marked so."
            )
        found[role] = names[0] if names else None
    return found


def start(workspace: Workspace, body: Choice) -> dict[str, Any]:
    """Nothing goes to a language model before the user has agreed to the `question`."""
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
        if all(
            kinds.get(x, guess.kind) in ("ignore", *GUESS_ROLES) for x, guess in guesses.items()
        ):
            raise InputError("Every column is left out. Give at least one of them a kind below.")
        settings, roles = workspace.settings_for(target), _roles(kinds)
        listed = {x["name"] for x in _classes(workspace, settings) if x["named"]}
        # The classes that another column of guesses had brought go with it.
        stale = (
            listed - _own_names(workspace, settings)
            if roles["guesses"] != settings.guesses
            else set()
        )
        kinds = {name: kind for name, kind in kinds.items() if kind not in GUESS_ROLES}
        settings = settings.changed(task=body.task, kinds=kinds, **roles)
        if body.task == "regression":
            settings = settings.changed(classes=[], definitions={}, rules="", **NO_GOAL)
        else:
            _check_names(workspace, settings, body)
            names = [name for name in body.classes if name.strip() and name not in stale]
            if settings.guesses and len(names) == 1 < len(listed - stale):
                raise InputError("Guesses need two classes or more. Add one, or keep the other.")
            if set(names) != listed - stale:
                settings = settings.changed(classes=names)
            if body.definitions is not None:
                settings = _with_definitions(workspace, settings, body.definitions)
        if (chosen := body.learn_from) is not None:
            if unknown := set(chosen) - set(_earlier_names(workspace, settings)):
                raise InputError(f"There is no file {min(unknown)!r} beside yours any more.")
            settings = learning_from(chosen, settings, file, workspace.store, workspace.fitting)
        llm = None
        # Emptying the name alone is enough to stop asking.
        if (body.llm.name.strip() or not workspace.llm) and not settings.numeric:
            named = body.llm.name.strip() or None, body.llm.url.strip() or None, body.llm.limit
            llm = LanguageModel.of(*named, ("Model", "Address", "Rows to ask about"))
        if llm:
            check_guessing(settings, workspace.fitting, asking=True)
        if job is None or settings != job.settings:
            workspace.start(settings)
        for old, new in body.renamed.items():
            workspace.required_job().rename(old, new, body.tab)
        job, workspace.llm = workspace.required_job(), llm
        question = job.announcement(llm) if llm and llm != job.llm else ""
        job.consult(None if question else llm)
        return state(workspace) | {"question": question}


def consent(workspace: Workspace, body: Consent) -> dict[str, Any]:
    with workspace.lock:
        job, llm = workspace.required_job(), workspace.llm if body.agreed else None
        if llm and job.announcement(llm) != body.agreed:
            raise InputError("Nothing was sent, since the settings have just changed. Try again.")
        job.consult(llm)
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
    route("consent", consent),
    route("unmatched", unmatched),
    route("dismiss", dismiss),
    route("read-again", read_again),
    route("restart", restart),
]
