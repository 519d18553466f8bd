"""`headstart label`: a file in, every row labeled out."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from headstart.errors import InputError
from headstart.files import Document, Notice, check_writable, private_as
from headstart.labeling.goals import Accuracy, Goal, Step
from headstart.labeling.job import Job
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.consultation import Consultation
from headstart.workflows.goals import check_wishes
from headstart.workflows.opening import (
    JobPlan,
    Opened,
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
from headstart.workflows.preparing import prepare
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.knowledge import (
    language_model,
    read_codebook_option,
    read_rules_file,
)
from headstart.workflows.reading.spellings import remember_spellings
from headstart.workflows.reading.table import Table, open_file
from headstart.workflows.saved_codebook import write_codebook
from headstart.workflows.sessions import check_fitting, collecting_warnings
from headstart.workflows.shares import share_table, write_shares
from headstart.workflows.store.answers import StoredAnswers
from headstart.workflows.store.journal import Journal
from headstart.workflows.store.location import open_store, store_path
from headstart.workflows.summary import Summary, summarize
from headstart.workflows.verdict import new_rows_lines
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
            ready = prepare(document, store, columns, fitting, wishes, knowledge, rules, codebook)
        opened, goal, wishes, groups = ready.opened, ready.goal, ready.wishes, ready.groups
        if shown is not None and isinstance(goal, Accuracy):  # the page asks again, not its file
            goal = replace(goal, second_look=False)
        table, journal, notices = opened.table, opened.journal, ready.notices
        notices += [*table.notices, *opened.notices, *_losses(opened)]
        notices += _moved_from_pictures(table, outputs)
        with collecting_warnings(notices):
            plan = JobPlan.of(table, journal.ids, ready.options)
            job = with_whole_file(plan.job(table.target, ready.record, journal.rankings), table)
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
        result = summarize(table, job, goal, step, annotator, written, notices, ready.earlier, llm)
    is_wanted = groups is not None or (
        result.unlabeled and (step.action == "stop" or outputs.report)
    )
    if is_wanted and job.can_count and result.classes and not (result.find or wishes.clean):
        shares = share_table(job, groups)
        path = write_shares(table, shares, Path(result.out))
        by_group = shares.to_dict("records") if groups is not None else []
        result = replace(result, counts=str(path), groups=by_group)
    if result.classes and (ready.has_definitions or table.labels.tags or result.parents):
        path = write_codebook(table, job, result, Path(result.out))
        result = replace(result, codebook=str(path))
    if model and outputs.model:
        remember_spellings(model, table)
        with private_as(document.path):
            model.save(outputs.model)
        worth = new_rows_lines(job.state) if result.promise or not result.unlabeled else []
        result = replace(result, model=str(outputs.model), verdict=result.verdict + worth)
    if model and outputs.report:
        # Imported here because matplotlib takes a second to load.
        from headstart.report import write_report
        from headstart.workflows.reporting import gather

        with private_as(document.path):
            write_report(gather(table, job, model, annotator, result), outputs.report)
        result = replace(result, report=str(outputs.report))
    return result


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
