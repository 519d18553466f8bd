"""Gathering a run of `label` into what the report shows."""

import pandas as pd

from headstart.labeling import insight
from headstart.labeling.session import Session
from headstart.report import Contents, RowToCheck
from headstart.workflows.reading.table import Table
from headstart.workflows.summary import Summary
from headstart.workflows.writing.annotation import Annotator

# Of a review's thousands of rows, so many are listed.
ASKED_ROWS = 50
# Rows of lowest confidence that are listed after the suggested and the doubted ones.
LEAST_SURE_ROWS = 5
# Cells shown of each listed row, from the columns that matter most.
SHOWN_CELLS = 3


def gather(table: Table, session: Session, annotator: Annotator, summary: Summary) -> Contents:
    model = annotator.model
    assert model is not None
    added, frame, found = table.added, annotator(table.rows), session.evaluation
    importance, points = (
        insight.column_importance(session, model, table.X),
        insight.row_map(session),
    )
    points = points.set_axis(table.X.index[points.index])
    points = points.assign(value=frame[added.predicted], labeled=points.index.isin(table.labeled))
    spread = frame.loc[table.unlabeled, added.predicted if annotator.numeric else added.confidence]
    confusion, held_out = insight.confusion(session), None
    if confusion is not None:
        confusion = confusion.rename(index=str, columns=str)
    elif found is not None:
        held_out = pd.DataFrame(
            {"given": table.labels.values, "predicted": found.held_out}
        ).dropna()
    return Contents(
        file=table.document.path.name,
        summary=summary,
        points=points,
        spread=spread.to_numpy(),
        confusion=confusion,
        held_out=held_out,
        importance=importance,
        curve=insight.learning_curve(session),
        rows=_rows_to_check(table, annotator, frame, list(importance.index[:SHOWN_CELLS])),
    )


def _rows_to_check(
    table: Table, annotator: Annotator, frame: pd.DataFrame, columns: list[str]
) -> list[RowToCheck]:
    added = table.added
    suggested = [row for row in annotator.notes.suggested if row in frame.index][:ASKED_ROWS]
    notes = frame[added.note].reindex([*suggested, *annotator.notes.doubted]).to_dict()
    confidence = None if annotator.numeric else frame.loc[table.unlabeled, added.confidence]
    if confidence is not None and annotator.audit is None:
        least_sure = confidence.drop(suggested).nsmallest(LEAST_SURE_ROWS)
        notes |= dict.fromkeys(least_sure.index, "Among the least sure.")
    cells = pd.DataFrame({name: table.rows.cells(name) for name in columns}).fillna("")
    return [
        RowToCheck(
            line=table.document.line(row),
            answer=str(frame.loc[row, added.predicted]),
            confidence=None if confidence is None else confidence.get(row),
            note=note,
            cells=cells.loc[row].to_dict(),
        )
        for row, note in notes.items()
    ]
