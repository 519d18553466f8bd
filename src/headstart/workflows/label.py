"""`headstart label`: a file in, every row labeled out."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from headstart.errors import InputError
from headstart.files import Document, Notice, check_writable, private_as
from headstart.labeling.audit import percent
from headstart.labeling.goals import Goal, Margin, Step
from headstart.labeling.job import Job
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.consultation import Consultation
from headstart.labeling.record import Record
from headstart.rules.parsing import parse
from headstart.workflows.earlier_files import (
    EarlierFile,
    read_earlier_files,
    stored_names,
    teaching_rows,
)
from headstart.workflows.goals import check_wishes, goal_of, goal_settings
from headstart.workflows.opening import (
    JobPlan,
    Opened,
    knowledge_options,
    open_journal,
    resolve_target,
    with_whole_file,
)
from headstart.workflows.options import (
    NO_NUMBERS,
    Columns,
    File,
    Fitting,
    Knowledge,
    Outputs,
    Wishes,
)
from headstart.workflows.reading.column_names import find_columns, quoted, same_name
from headstart.workflows.reading.knowledge import (
    class_names,
    keeping_ruled_columns,
    language_model,
    read_codebook_option,
    read_rules_file,
)
from headstart.workflows.reading.spellings import remember_spellings
from headstart.workflows.reading.table import Table, open_file
from headstart.workflows.reading.target_column import label_type
from headstart.workflows.saved_codebook import write_codebook
from headstart.workflows.sessions import check_fitting, collecting_warnings, table_options
from headstart.workflows.shares import groups_for, share_table, write_shares
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.database import Store
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.location import open_store, store_path, unread_copy
from headstart.workflows.store.row_ids import RowIds, is_long
from headstart.workflows.summary import Summary, summarize
from headstart.workflows.writing.annotator import Annotator
from headstart.workflows.writing.copy import write_copy
from headstart.workflows.writing.dask import runner

UNUSABLE_NAMES = (
    "--classes cannot predict here without labels. That takes a text column, --start auto, and "
    "two or more names with commas between them. Without a pretrained encoder (pip install "
    '"headstart[text]"), the names must also occur in the text.'
)
NOTHING_TO_SAVE = "Without two different labels there is no model to save or to report on."


def label(
    file: File,
    columns: Columns,
    fitting: Fitting,
    outputs: Outputs,
    wishes: Wishes | None = None,
    scheduler: str | None = None,
    knowledge: Knowledge | None = None,
    shown: pd.DataFrame | None = None,
    tell: Callable[[str], None] = print,
) -> Summary:
    """`shown` are the page's guesses by row id, which are written in place of this run's.

    `tell` is given what the user must know before a request goes to a language model.
    """
    wishes, knowledge = wishes or Wishes(), knowledge or Knowledge()
    check_fitting(fitting)
    check_wishes(wishes)
    llm = language_model(knowledge, columns)
    columns, rules = _for_classes(columns, fitting, knowledge), read_rules_file(knowledge.rules)
    codebook = read_codebook_option(knowledge, columns.task)
    document = open_file(file, columns)
    _check_outputs(document, outputs)
    with (
        runner(scheduler) as run,
        open_store(store_path(document, outputs.table), document) as store,
    ):
        # A refused run changes nothing, and two runs at once give no two rows one id.
        with store.transaction():
            columns = replace(columns, target=resolve_target(columns.target, document, store))
            sources, earlier, last = _earlier(store, columns, knowledge)
            if last:
                columns = last.columns_for(columns, document, _takes_guesses(knowledge, fitting))
                if not rules and fitting.start == "auto" and last.rules_for(document):
                    rules = parse(last.rules)
                if not (codebook or knowledge.classes) and any(last.classes.values()):
                    codebook = last.classes
                wishes = wishes if wishes.has_goal else replace(wishes, accuracy=last.accuracy)
            columns = keeping_ruled_columns(columns, rules, document) if rules else columns
            names = list(codebook) or class_names(knowledge.classes)
            known = [*names, *(name for file in earlier for name in file.classes)]
            opened = _open(document, store, columns, fitting, wishes, known)
            table, journal = opened.table, opened.journal
            if llm and (column := table.guessing.get("guesses")):
                raise InputError(
                    f"{column!r} holds guesses already. With --llm, give it to --ignore."
                )
            names, definitions = _named_classes(journal, knowledge, codebook, wishes)
            options = table_options(table, fitting)
            options["earlier"], notices = teaching_rows(earlier, table, journal)
            if (
                last
                and last.accuracy
                and wishes.accuracy == last.accuracy
                and not journal.record.terms
            ):
                notices.append(Notice(f"The goal is an accuracy of {percent(last.accuracy)}."))
            options |= knowledge_options(table, journal, names, definitions, rules)
            record, chosen = _typed_record(table, journal), goal_settings(table, journal, wishes)
            _check_columns_for(table, wishes, list(map(record.codebook.name_of, journal.classes)))
            settings = store.get(table.target, "settings") | chosen | {"learn_from": sources}
            store.put(table.target, settings=settings)
            goal = goal_of(record, chosen, settings)
            groups = groups_for(table, chosen.get("by"), or_subjects=isinstance(goal, Margin))
        notices += [*table.notices, *opened.notices, *_losses(opened)]
        notices += _moved_from_pictures(table, outputs)
        with collecting_warnings(notices):
            plan = JobPlan.of(table, journal.ids, options)
            job = with_whole_file(plan.job(table.target, record, journal.rankings), table)
            job = _with_answers(job, journal, llm, notices, tell)
            # A model needs every member up to date, and the findings may as well be that model's.
            wanted = bool(outputs.model or outputs.report or not table.is_whole)
            job = replace(job, exact=wanted)
            if knowledge.classes and job.unscreened.task is None and not llm:
                notices.append(Notice(UNUSABLE_NAMES, warn=True))
            step = _step(job, goal, wishes.suggest, journal)
            model = job.state.model() if wanted and job.state.task else None
            annotator = Annotator.of(table, job, model, goal, step, wishes)
            annotator = annotator.showing(shown, journal.ids) if not job.is_checked else annotator
            written = write_copy(table, journal, job, annotator, step, outputs.table, run)
            if model is None and (outputs.model or outputs.report):
                notices.append(Notice(NOTHING_TO_SAVE, warn=True))
        result = summarize(table, job, goal, step, annotator, written, notices, earlier, llm)
    is_wanted = (step.action == "stop" and result.unlabeled) or outputs.report or groups is not None
    if is_wanted and job.can_count and result.classes and not (result.find or wishes.clean):
        shares = share_table(job, groups)
        path = write_shares(table, shares, Path(result.out))
        by_group = shares.to_dict("records") if groups is not None else []
        result = replace(result, counts=str(path), groups=by_group)
    if result.classes and (definitions or table.labels.tags or result.parents):
        path = write_codebook(table, job, result, Path(result.out))
        result = replace(result, codebook=str(path))
    if model and outputs.model:
        remember_spellings(model, table)
        with private_as(document.path):
            model.save(outputs.model)
        result = replace(result, model=str(outputs.model))
    if model and outputs.report:
        # Imported here because matplotlib takes a second to load.
        from headstart.report import write_report
        from headstart.workflows.reporting import gather

        with private_as(document.path):
            write_report(gather(table, job, model, annotator, result), outputs.report)
        result = replace(result, report=str(outputs.report))
    return result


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


def _with_answers(
    job: Job,
    journal: Journal,
    llm: LanguageModel | None,
    notices: list[Notice],
    tell: Callable[[str], None],
) -> Job:
    """Answers that were paid for are used in every run, but only one that names `llm` asks it."""
    answers = StoredAnswers(
        journal.store, journal.target, journal.ids.ids, llm.name if llm else None
    )
    consultation = Consultation(llm, answers)
    if text := consultation.announcement(job):
        tell(text)
    job = consultation.finish(job)
    notices += [Notice(consultation.trouble, warn=True)] if consultation.trouble else []
    return job


def _typed_record(table: Table, journal: Journal) -> Record:
    """With classes that are numbers or truth values, if they all are."""
    record = journal.record
    names = [record.codebook.name_of(x) for x in journal.classes]
    if not table.labels.tags and (cast := label_type(table.rows, table.target, names)):
        return replace(record, codebook=record.codebook.retyped(cast, journal.classes))
    return record


def _step(job: Job, goal: Goal, size: int | None, journal: Journal) -> Step:
    step = goal.step(job, size)
    if step.action == "audit" and job.record.terms is None:
        journal.rankings.pin(job.record, job.record.round, job.audit.ranking)
    return step


def _losses(opened: Opened) -> list[Notice]:
    texts = opened.losses
    if opened.changed:
        texts[0] += f" --keep-changed keeps the {opened.changed:,} whose rows have only changed."
    return [Notice(text, warn=True) for text in texts]


def _check_columns_for(table: Table, wishes: Wishes, classes: list[object]) -> None:
    if wishes.tag_columns and not table.labels.tags:
        raise InputError(
            f"--tag-columns is for tags. If {table.target!r} has them, give --task tags."
        )
    extras = table.added.extras(classes, wishes.probabilities, wishes.tag_columns)
    extras += [table.added.doubt, table.added.suggested] if wishes.clean else []
    table.added.check_free(table.document, extras)


def _for_classes(columns: Columns, fitting: Fitting, knowledge: Knowledge) -> Columns:
    """Rules, guesses and names of classes settle that labels are no numbers."""
    given = {"--rules": knowledge.rules, "--guesses": columns.guesses, "--llm": knowledge.llm}
    if columns.raters and columns.task is None:
        columns = replace(columns, task=NO_NUMBERS)
    named = "--codebook" if knowledge.codebook else "--classes" if knowledge.classes else None
    if not (option := next(filter(given.get, given), named)):
        return columns
    if columns.task == "regression":
        raise InputError(f"{option} gives classes, so it does not go with --task regression.")
    if option in given and fitting.start != "auto":
        alone = " 'headstart rules' tunes rules alone." if knowledge.rules else ""
        raise InputError(f"{option} goes with --start auto.{alone}")
    return replace(columns, task=columns.task or NO_NUMBERS)


def _moved_from_pictures(table: Table, outputs: Outputs) -> list[Notice]:
    names, home = table.kinds["images"], table.document.path.absolute().parent
    if not outputs.table or outputs.table.absolute().parent.resolve() == home.resolve():
        return []
    moved = [x for x in names if not table.rows.cells(x).dropna().map(os.path.isabs).all()]
    text = f"The paths in {quoted(moved)} start from {home}: move the new file there to use it."
    return [Notice(text, warn=True)] if moved else []


def _check_outputs(document: Document, outputs: Outputs) -> None:
    """Refuse, before the fit, a table, model or report that cannot be written."""
    taken = [document.path, document.output(outputs.table)]
    for option, path in (("--save-model", outputs.model), ("--report", outputs.report)):
        if path:
            check_writable(path, *taken, option=option)
            taken.append(path)
