"""Gathering a run of `label` into what the report shows."""

import pandas as pd

from headstart.encoding.markup import holds_html, visible_text
from headstart.encoding.tags import NO_TAGS, split
from headstart.labeling import insight
from headstart.labeling.job import Job
from headstart.labeling.setup import Model
from headstart.report import Contents, RowToCheck
from headstart.workflows.reading.table import Table
from headstart.workflows.summary import Summary
from headstart.workflows.writing.annotator import Annotator

# Of a review's thousands of rows, so many are listed.
ASKED_ROWS = 50
# Rows of lowest confidence that are listed after the suggested and the doubted ones.
LEAST_SURE_ROWS = 5
# Cells shown of each listed row, from the columns that matter most.
SHOWN_CELLS = 3


def gather(
    table: Table, job: Job, model: Model, annotator: Annotator, summary: Summary
) -> Contents:
    state, added, frame = job.state, table.added, annotator(table.rows)
    found, labeled = state.evaluation, annotator.labels.index
    importance, points = insight.column_importance(state, model), insight.row_map(state)
    points = points.set_axis(job.held[points.index]).drop(annotator.hidden, errors="ignore")
    points = points.assign(value=frame[added.predicted], labeled=points.index.isin(labeled))
    if state.has_tags:  # a point has one color, which is that of its rarest tag
        sizes = {line.label: line.labeled + line.predicted for line in summary.classes}
        tags = points["value"].map(split, na_action="ignore").dropna()
        points["value"] = tags.map(lambda own: min(own, key=sizes.__getitem__, default=NO_TAGS))
    spread = (
        frame[added.predicted if annotator.numeric else added.confidence].drop(labeled).dropna()
    )
    confusion, held_out = insight.confusion(state), None
    if confusion is not None:
        confusion = confusion.rename(index=str, columns=str)
    elif found is not None and state.numeric:
        held_out = pd.DataFrame({"given": state.values, "predicted": found.held_out}).dropna()
    return Contents(
        file=table.document.path.name,
        summary=summary,
        points=points,
        spread=spread.to_numpy(),
        confusion=confusion,
        held_out=held_out,
        importance=importance,
        curve=insight.learning_curve(state),
        rows=_rows_to_check(table, annotator, frame, list(importance.index[:SHOWN_CELLS]), summary),
    )


def _rows_to_check(
    table: Table, annotator: Annotator, frame: pd.DataFrame, columns: list[str], summary: Summary
) -> list[RowToCheck]:
    """Those that check the model are left out, since they have no prediction to show."""
    added, frame = table.added, frame.drop(annotator.hidden, errors="ignore")
    asked = [row for row in annotator.notes.asked if row in frame.index][:ASKED_ROWS]
    notes = frame[added.note].reindex([*asked, *annotator.notes.doubted]).to_dict()
    confidence = pd.Series() if annotator.numeric else frame[added.confidence]
    confidence = confidence.drop(annotator.labels.index, errors="ignore")
    if not annotator.numeric and not summary.promise:
        least_sure = confidence.drop(asked, errors="ignore").nsmallest(LEAST_SURE_ROWS)
        notes |= dict.fromkeys(least_sure.index, "Among the least sure.")
    cells = pd.DataFrame({name: table.rows.cells(name) for name in columns}).fillna("")
    marked = [name for name in columns if holds_html(cells[name].tolist())]
    cells = cells.loc[list(notes)]
    cells[marked] = cells[marked].map(visible_text)
    return [
        RowToCheck(
            line=table.document.line(row),
            answer=str(frame.loc[row, added.predicted]),
            confidence=f"{confidence[row]:.0%}" if row in confidence else "yours",
            note=note,
            cells=cells.loc[row].to_dict(),
        )
        for row, note in notes.items()
    ]
