"""A session's counts and findings, in the page's words."""

import numpy as np

from headstart.app.learning.messages import Assessment
from headstart.evaluation.bias import describe_bias
from headstart.findings import (
    Finding,
    MissedClasses,
    NoBetterThanBaseline,
    PossibleLeak,
    PossibleSlip,
    Shift,
    SkewedShares,
    UnfamiliarRows,
)
from headstart.labeling import insight
from headstart.labeling.session import Session
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.verdict import NO_BETTER_THAN_BASELINE

# As many pairs of classes as she would look into.
CONFUSED_PAIRS = 8


def assess(session: Session, serial: int) -> Assessment:
    findings, counts, confused = session.findings(), {}, []
    if session.task == "classification" and insight.can_count(session):
        counts = {name: row.tolist() for name, row in session.counts().iterrows()}
    if (matrix := insight.confusion(session)) is not None:
        cells = matrix.mask(np.eye(len(matrix), dtype=bool), 0).stack().nlargest(CONFUSED_PAIRS)
        confused = [(given, guess, n) for (given, guess), n in cells.items() if n]
    return Assessment(
        serial=serial,
        counts=counts,
        recall=getattr(session.evaluation, "recall", {}),
        confused=confused,
        slips={x.row: x.likelier for x in findings if isinstance(x, PossibleSlip)},
        unfamiliar=next((x.rows for x in findings if isinstance(x, UnfamiliarRows)), ()),
        warnings=[text for finding in findings if (text := _warning(finding))],
    )


def _warning(finding: Finding) -> str | None:
    match finding:
        case PossibleLeak(column, confirmed=True):
            return (
                f"{column!r} gives away your first labels, but fails on the rows drawn at random. "
                "It misleads the model, so leave it out in Start."
            )
        case PossibleLeak() | Shift() | SkewedShares():
            return (
                f"Only rows drawn at random count in the estimate, since {describe_bias(finding)}."
            )
        case UnfamiliarRows(share=share, many=True):
            return (
                f"{share:.0%} of the unlabeled rows are unlike any labeled one. Their guesses may "
                "be wrong however sure they look, and a class may have no label yet."
            )
        case MissedClasses(classes):
            return f"Most rows of {quoted(classes)} are missed. Find will show you more of them."
        case NoBetterThanBaseline():
            return NO_BETTER_THAN_BASELINE
    return None
