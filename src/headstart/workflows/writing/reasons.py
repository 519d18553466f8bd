"""Why the model gives its prediction, on the rows that she is asked to look at."""

from collections.abc import Sequence

import numpy as np

from headstart.estimators import HeadstartClassifier
from headstart.findings import Finding, PossibleSlip
from headstart.labeling import insight
from headstart.labeling.session import Session
from headstart.labeling.setup import Model
from headstart.labeling.steps import Step
from headstart.workflows.reading.table import Table

# A reason takes up to a quarter of a second, and a review can have thousands of rows.
MOST_REASONS = 50


def reason_notes(
    table: Table, session: Session, model: Model | None, step: Step, findings: Sequence[Finding]
) -> dict[int, str]:
    """By position in the file. Rows drawn at random get none, since it would steer her label."""
    if model is None:
        return {}
    asked = table.X.index.get_indexer(step.rows[np.array(step.reasons, dtype=str) != "random"])
    positions, classes = asked[asked >= 0][:MOST_REASONS].tolist(), None
    if isinstance(model, HeadstartClassifier):
        # The reason is for the class in her file, which on a close call may not be the session's.
        classes = model.predict(table.X.iloc[positions]).tolist() if positions else []
        slips = [finding for finding in findings if isinstance(finding, PossibleSlip)]
        positions += [slip.row for slip in slips]
        classes += [slip.likelier for slip in slips]
    found = insight.explanations(session, positions, classes)
    return {int(table.X.index[item.row]): item.reason() for item in found}
