"""`headstart label`: her file in, every row labeled out."""

import os
from dataclasses import replace

from headstart.errors import InputError
from headstart.files import Document, Notice, check_writable
from headstart.files.writing.writer import Written
from headstart.findings import Finding
from headstart.labeling import insight
from headstart.labeling.session import Session
from headstart.workflows import summary
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Outputs
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.knowledge import (
    classes_as_spelled,
    keeping_ruled_columns,
    read_rules_file,
    rules_as_spelled,
)
from headstart.workflows.reading.spellings import remember_spellings
from headstart.workflows.reading.table import Table, open_file, prepare_table
from headstart.workflows.sessions import check_fitting, collecting_warnings, open_session
from headstart.workflows.summary import Summary
from headstart.workflows.verdict import finding_warnings, verdict_of
from headstart.workflows.writing.annotation import Annotator
from headstart.workflows.writing.dask import runner
from headstart.workflows.writing.notes import (
    Notes,
    correction_notes,
    doubt_notes,
    note_warnings,
    suggestion_notes,
)

# Rows to suggest in a round, and in one that has to lay the ground for an estimate.
ROUND_ROWS = 10
FIRST_ROUND_ROWS = 20
UNUSABLE_NAMES = (
    "--classes cannot predict here without labels. That takes a text column, --start auto, and "
    "two or more names with commas between them. Without a pretrained encoder (pip install "
    "'headstart[text]'), the names must also occur in the text."
)


def label(
    file: File,
    columns: Columns,
    fitting: Fitting,
    outputs: Outputs,
    suggest: int | None = None,
    scheduler: str | None = None,
    knowledge: Knowledge | None = None,
) -> Summary:
    check_fitting(fitting)
    knowledge = knowledge or Knowledge()
    columns, rules = _for_classes(columns, fitting, knowledge), read_rules_file(knowledge.rules)
    document = open_file(file, columns)
    _check_outputs(document, outputs)
    columns = keeping_ruled_columns(columns, rules, document) if rules else columns
    table = prepare_table(document, columns, fitting.seed, new=True, text=fitting.start != "rules")
    table.added.check_free(document.columns)
    table.notices.extend(_moved_from_pictures(table, outputs))
    classes = classes_as_spelled(knowledge.classes, table)
    rules = rules and rules_as_spelled(rules, table, classes)
    with runner(scheduler) as run, collecting_warnings(table.notices):
        session = open_session(table, fitting, classes=classes, rules=rules)
        if classes and not insight.has_model(session):
            table.notices.append(Notice(UNUSABLE_NAMES, warn=True))
        findings = session.findings()
        annotator = _annotator(table, session, findings, suggest)
        like = {table.added.predicted: table.target}
        counts = table.document.write(
            outputs.table, annotator, like=like, tally=annotator.tally, run=run
        )
    result = _summarize(table, session, annotator, findings, counts)
    if (model := annotator.model) is None:
        unwritten = "Without two different labels there is no model to save or to report on."
        asked = bool(outputs.model or outputs.report)
        return replace(result, warnings=[*result.warnings, *[unwritten] * asked])
    if outputs.model:
        remember_spellings(model, table)
        model.save(outputs.model)
        result = replace(result, model=str(outputs.model))
    if outputs.report:
        # Imported here because matplotlib takes a second to load.
        from headstart.report import write_report
        from headstart.workflows.reporting import gather

        write_report(gather(table, session, annotator, result), outputs.report)
        result = replace(result, report=str(outputs.report))
    return result


def _for_classes(columns: Columns, fitting: Fitting, knowledge: Knowledge) -> Columns:
    """Rules and names of classes settle that labels are classes."""
    if not (option := "--rules" if knowledge.rules else "--classes" * bool(knowledge.classes)):
        return columns
    if columns.task == "regression":
        raise InputError(f"{option} gives classes, so it does not go with --task regression.")
    if knowledge.rules and fitting.start != "auto":
        raise InputError("--rules goes with --start auto. 'headstart rules' tunes rules alone.")
    return replace(columns, task="classification")


def _moved_from_pictures(table: Table, outputs: Outputs) -> list[Notice]:
    names, home = table.kinds["images"], table.document.path.absolute().parent
    if not outputs.table or outputs.table.absolute().parent.resolve() == home.resolve():
        return []
    moved = [x for x in names if not table.rows.cells(x).dropna().map(os.path.isabs).all()]
    text = f"The paths in {quoted(moved)} start from {home}: move the new file there to use it."
    return [Notice(text, warn=True)] * bool(moved)


def _annotator(
    table: Table, session: Session, findings: list[Finding], suggest: int | None
) -> Annotator:
    """The session's answers, in a form that also covers the rows of a file too long to hold."""
    model = session.model() if insight.has_model(session) else None
    if suggest is None:
        suggest = ROUND_ROWS if session.evaluation else FIRST_ROUND_ROWS
    # Labels that are all alike were picked by their class, and will never stand for the rest.
    differ = table.labels.values.nunique() > 1
    counted = session.labels.query("representative").index if differ else []
    return Annotator(
        target=table.target,
        columns=list(table.X),
        path=table.document.path,
        labels=table.labels.values,
        numeric=table.labels.numeric,
        representative=table.X.index[counted],
        model=model,
        novelty=insight.novelty_detector(session),
        notes=Notes(
            suggested=suggestion_notes(
                table, session.explain_suggestions(suggest), predicted=model is not None
            ),
            doubted=doubt_notes(table, findings),
            corrected=correction_notes(table),
        ),
    )


def _check_outputs(document: Document, outputs: Outputs) -> None:
    """Refuse, before the fit, a table, model or report that cannot be written."""
    taken = [document.path, document.output(outputs.table)]
    for option, path in (("--save-model", outputs.model), ("--report", outputs.report)):
        if path:
            check_writable(path, *taken, option=option)
            taken.append(path)


def _summarize(
    table: Table, session: Session, annotator: Annotator, findings: list[Finding], counts: Written
) -> Summary:
    model, notes, document = annotator.model, annotator.notes, table.document
    encoder = insight.encoder(session)
    notices = [
        *table.notices,
        *summary.reading_notices(encoder),
        *counts.notices,
        *note_warnings(table, notes),
        *finding_warnings(findings, model),
    ]
    return Summary(
        target=table.target,
        task="regression" if table.labels.numeric else "classification",
        rows=len(document),
        labeled=len(table.labeled),
        unlabeled=len(document) - len(table.labeled),
        columns=list(table.X),
        left_out=table.left_out,
        encoders=summary.encoders_of(encoder),
        estimate=summary.estimate_of(model and model.evaluation_),
        verdict=verdict_of(table, model, findings),
        classes=summary.class_lines(table, session.classes, model, counts),
        unfamiliar=counts[None],
        label_next=[document.line(row) for row in notes.suggested],
        doubted=[document.line(row) for row in notes.doubted],
        warnings=[notice.text for notice in notices if notice.warn],
        notices=[notice.text for notice in notices if not notice.warn],
        next_step=summary.next_step(table, len(notes.suggested)),
        out=str(counts.path),
        model=None,
        report=None,
    )
