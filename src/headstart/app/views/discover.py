"""The Discover view. The page holds the groups while they are edited, each with its rows' ids."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field

from headstart.app.learning.messages import Question
from headstart.app.open_job import OpenJob
from headstart.app.typed_labels import read_name
from headstart.app.views.routing import answer_of, route
from headstart.app.workspace import Workspace
from headstart.encoding.tags import check_tags
from headstart.errors import InputError
from headstart.estimators.targets import MAX_CLASSES
from headstart.labeling.discovery.names import Sketch, naming_notice, written_names
from headstart.labeling.language_model.answers import GROUPS
from headstart.labeling.language_model.client import Answer
from headstart.workflows.discover import excerpt
from headstart.workflows.store.answers import StoredAnswers

MOST_GROUPS = 100


class Search(BaseModel):
    """For `count` groups among the `rows`. By default the unlabeled rows tell how many."""

    key: str
    rows: list[int] | None = None
    count: Annotated[int, Field(ge=1, le=MOST_GROUPS)] | None = None


class Rows(BaseModel):
    key: str
    rows: list[int]


class EditedGroup(BaseModel):
    name: str
    words: list[str]
    rows: list[int]


class Groups(BaseModel):
    """`agreed` is the text that the user has said yes to, where something is to be sent."""

    key: str
    groups: list[EditedGroup]
    agreed: str | None = None


def groups(workspace: Workspace, body: Search) -> dict[str, Any]:
    """There are none while the texts are being read, since they would rest on a part of them."""
    with workspace.lock:
        job = _job(workspace, body.key)
        if job.learner.reading:
            return {"groups": None}
        rows = None if body.rows is None else tuple(job.file.positions(body.rows))
        future = job.learner.ask(Question("groups", (rows, body.count, job.learner.serial)))
    found, ids = answer_of(future), job.file.ids.ids
    if job.learner.reading:
        return {"groups": None}
    listed = [
        {
            "name": group.name,
            "words": group.words,
            "rows": ids[group.rows].tolist(),
            "examples": ids[group.examples].tolist(),
            "fresh": group.is_new,
            "likeliest": group.likeliest,
        }
        for group in found.groups
    ]
    places = [[job.file.id(row), *place] for row, place in found.places.items()]
    return {"groups": listed, "places": places}


def shown_rows(workspace: Workspace, body: Rows) -> dict[str, Any]:
    """The page shows a row with a group only if it is among these. None checks the model."""
    with workspace.lock:
        job = _job(workspace, body.key)
        pictures = job.table.kinds["images"]
        columns = job.table.kinds["text"] or ([] if pictures else job.sent_columns)
        rows = {
            job.file.id(row): {"line": job.file.document.line(row), "text": text}
            for row, text in _excerpts(job, body.rows, columns).items()
        }
        return {
            "rows": rows,
            "picture": next(iter(pictures), None),
            "llm": workspace.llm and workspace.llm.name,
            "guessing": _takes_guesses(workspace, job),
        }


def name_groups(workspace: Workspace, body: Groups) -> dict[str, Any]:
    """Each group comes with its typical rows. Nothing is sent until the `question` is agreed."""
    with workspace.lock:
        job, llm = _job(workspace, body.key), workspace.llm
        if llm is None:
            raise InputError("Name a language model in Start first.")
        columns = job.table.kinds["text"] or job.sent_columns
        if (question := naming_notice(llm, columns, len(body.groups))) != body.agreed:
            return {"question": question}
        sketches = [
            Sketch(x.name, x.words, list(_excerpts(job, x.rows, columns).values()))
            for x in body.groups
        ]
    names, trouble = written_names(llm, sketches)
    return {"names": names, "trouble": trouble}


def adopt(workspace: Workspace, body: Groups) -> dict[str, Any]:
    """Groups with one name become one class, which may be one that the user has already."""
    with workspace.lock:
        job = _job(workspace, body.key)
        if not all(group.name.strip() for group in body.groups):
            raise InputError("Every group that you keep needs a name.")
        names = [read_name(group.name, job.table) for group in body.groups]
        ids = list(map(job.journal.ids_of(names).get, names))
        if not 2 <= len({*job.journal.classes, *ids}) <= MAX_CLASSES or not ids:
            raise InputError(f"Keep enough groups to make from 2 to {MAX_CLASSES:,} classes.")
        if job.settings.task == "tags":
            check_tags([*job.classes, *names])
        rows, words = dict[int, Any](), dict[Any, list[str]]()
        for class_id, group in zip(ids, body.groups, strict=True):
            rows |= dict.fromkeys(job.file.positions(group.rows), class_id)
            if class_id not in job.journal.classes:
                words.setdefault(class_id, []).extend(group.words)
        definitions = {x: ", ".join(dict.fromkeys(own)) for x, own in words.items() if own}
        settings = job.settings.changed(
            classes=list(dict.fromkeys([*job.settings.classes, *job.journal.declared, *ids])),
            definitions=job.settings.definitions | definitions,
        )
        if _takes_guesses(workspace, job):
            answers = StoredAnswers(workspace.store, job.target, job.file.ids.ids, GROUPS)
            with workspace.store.transaction():
                for row, class_id in rows.items():
                    answers.keep(row, Answer(job.record.codebook.name_of(class_id)))
        workspace.start(settings)
        return {"classes": len(set(ids))}


def _job(workspace: Workspace, key: str) -> OpenJob:
    job = workspace.required_job(key)
    if job.settings.numeric:
        raise InputError("That takes classes, and these labels are numbers.")
    return job


def _takes_guesses(workspace: Workspace, job: OpenJob) -> bool:
    """Not beside other guesses, which these would displace, nor once the audit has begun."""
    if job.record.terms or job.settings.guesses or job.llm or workspace.fitting.start != "auto":
        return False
    query = "SELECT 1 FROM guesses WHERE target = ? AND model != ? AND label NOT NULL LIMIT 1"
    return not workspace.store.run(query, job.target, GROUPS)


def _excerpts(job: OpenJob, ids: Sequence[int], columns: Sequence[str]) -> dict[int, str]:
    unseen = job.unseen
    rows = (row for row in job.file.positions(ids) if not unseen[row])
    return {row: excerpt({name: job.file.text(row, name) for name in columns}) for row in rows}


ROUTES = [
    route("groups", groups),
    route("group-rows", shown_rows),
    route("name-groups", name_groups),
    route("adopt-groups", adopt),
]
