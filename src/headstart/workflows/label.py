"""`headstart label`: her file in, every row labeled out."""

import os
from dataclasses import replace

from headstart.errors import InputError
from headstart.files import Document, Notice, check_writable
from headstart.files.writing.writer import Written
from headstart.findings import Finding
from headstart.labeling import insight
from headstart.labeling.session import Session
from headstart.labeling.setup import Model
from headstart.workflows import summary
from headstart.workflows.advice import next_step, promise_lines, search_lines
from headstart.workflows.audit_column import AuditColumn
from headstart.workflows.next_round import Round, check_goal, check_goal_for, next_round
from headstart.workflows.options import Columns, File, Fitting, Goal, Knowledge, Outputs
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.knowledge import (
    classes_as_spelled,
    keeping_ruled_columns,
    read_rules_file,
    rules_as_spelled,
    with_text_labels_for,
)
from headstart.workflows.reading.spellings import remember_spellings
from headstart.workflows.reading.table import Table, open_file, prepare_table
from headstart.workflows.row_hashes import RowHasher
from headstart.workflows.sessions import check_fitting, collecting_warnings, open_session
from headstart.workflows.store.stored import other_targets, page_edits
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
from headstart.workflows.writing.reasons import reason_notes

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
    goal: Goal | None = None,
    scheduler: str | None = None,
    knowledge: Knowledge | None = None,
) -> Summary:
    check_fitting(fitting)
    goal, knowledge = goal or Goal(), knowledge or Knowledge()
    check_goal(goal)
    columns, rules = _for_classes(columns, fitting, knowledge), read_rules_file(knowledge.rules)
    document = open_file(file, columns)
    _check_outputs(document, outputs)
    columns = keeping_ruled_columns(columns, rules, document) if rules else columns
    edits = page_edits(document, columns.target, columns.missing_label)
    columns, text = edits.settling(columns) if edits else columns, fitting.start != "rules"
    table = prepare_table(document, columns, fitting.seed, new=True, text=text, edits=edits)
    table.notices.extend(_moved_from_pictures(table, outputs))
    table.notices.extend(other_targets(document, table.target))
    numbered = table.labels.values.dtype.kind == "i"
    table = with_text_labels_for(table, knowledge.classes, rules)
    classes = classes_as_spelled(knowledge.classes, table)
    rules = rules and rules_as_spelled(rules, table, classes)
    check_goal_for(
        table, goal, [*classes, *(rule.label for rule in (rules.rules if rules else ()))]
    )
    with runner(scheduler) as run, collecting_warnings(table.notices):
        session = open_session(table, fitting, classes=classes, rules=rules)
        if classes and not insight.has_model(session):
            table.notices.append(Notice(UNUSABLE_NAMES, warn=True))
        findings = session.findings()
        model = session.model() if insight.has_model(session) else None
        asked = next_round(table, session, model, goal)
        annotator = _annotator(table, session, model, findings, asked, goal)
        like, cells = {table.added.predicted: table.target}, {}
        if edits and len(edits.labels):
            cells[table.target] = edits.cells(table.labels.values, session.classes, table.rows)
        elif numbered and table.labels.values.dtype.kind != "i":
            like = {}  # a named class would not fit among her stored numbers
        counts = table.document.write(
            outputs.table, annotator, like=like, edits=cells, tally=annotator.tally, run=run
        )
    result = _summarize(table, session, annotator, findings, asked, counts)
    if model is None:
        unwritten = "Without two different labels there is no model to save or to report on."
        wanted = bool(outputs.model or outputs.report)
        return replace(result, warnings=[*result.warnings, *[unwritten] * wanted])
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
    table: Table,
    session: Session,
    model: Model | None,
    findings: list[Finding],
    asked: Round,
    goal: Goal,
) -> Annotator:
    """The session's answers, in a form that also covers the rows of a file too long to hold."""
    # Probabilities from an earlier run are kept up to date.
    earlier = table.added.probabilities(table.document.columns)
    # Labels that are all alike were picked by their class, and will never stand for the rest.
    differ = table.labels.values.nunique() > 1
    counted = session.labels.query("representative").index if differ else []
    return Annotator(
        target=table.target,
        added=table.added,
        columns=list(table.X),
        path=table.document.path,
        labels=table.labels.values,
        numeric=table.labels.numeric,
        representative=table.X.index[counted],
        page_marks=table.page_marks,
        model=model,
        novelty=insight.novelty_detector(session),
        notes=Notes(
            suggested=suggestion_notes(asked.step, predicted=model is not None),
            doubted=doubt_notes(table, findings),
            corrected=correction_notes(table),
            reasons=reason_notes(table, session, model, asked.step, findings),
        ),
        probabilities=session.classes if goal.probabilities or earlier else session.classes[:0],
        audit=_audit_column(table, asked),
    )


def _audit_column(table: Table, asked: Round) -> AuditColumn | None:
    """No row is marked for review before the audit has a label."""
    if asked.audit is None or (decision := asked.decision) is None:
        return None
    review = decision.review if promise_lines(asked) else decision.review[:0]
    return AuditColumn(asked.audit, decision.accepted, review, RowHasher.of(table))


def _check_outputs(document: Document, outputs: Outputs) -> None:
    """Refuse, before the fit, a table, model or report that cannot be written."""
    taken = [document.path, document.output(outputs.table)]
    for option, path in (("--save-model", outputs.model), ("--report", outputs.report)):
        if path:
            check_writable(path, *taken, option=option)
            taken.append(path)


def _summarize(
    table: Table,
    session: Session,
    annotator: Annotator,
    findings: list[Finding],
    asked: Round,
    counts: Written,
) -> Summary:
    model, notes, document = annotator.model, annotator.notes, table.document
    encoder, unlabeled = insight.encoder(session), summary.unlabeled_counts(table, session)
    promised, search = promise_lines(asked), summary.search_of(table, asked.wanted, unlabeled)
    notices = [
        *table.notices,
        *summary.reading_notices(encoder),
        *counts.notices,
        *asked.notices,
        *note_warnings(table, notes),
        *finding_warnings(findings, model, searching=bool(search), promised=bool(promised)),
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
        verdict=promised or [*search_lines(search), *verdict_of(table, model, findings)],
        classes=summary.class_lines(table, session.classes, model, counts, unlabeled),
        unfamiliar=counts[None],
        label_next=[document.line(row) for row in notes.suggested],
        doubted=[document.line(row) for row in notes.doubted],
        warnings=[notice.text for notice in notices if notice.warn],
        notices=[notice.text for notice in notices if not notice.warn],
        costs=summary.costs_of(asked.costs),
        promise=summary.promise_of(asked.decision if promised else None),
        find=search,
        action=asked.step.action,
        next_step=next_step(table, asked),
        out=str(counts.path),
        model=None,
        report=None,
    )
