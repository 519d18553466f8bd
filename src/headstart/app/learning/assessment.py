"""A job's counts and findings, in the page's words."""

import numpy as np

from headstart.app.learning.messages import Assessment, OtherGoal
from headstart.evaluation.bias import describe_bias
from headstart.findings import (
    Finding,
    LabeledBlock,
    MissedClasses,
    MovedShare,
    NewClasses,
    NewKindsOfRows,
    NoBetterThanBaseline,
    OnlyCorrections,
    PossibleLeak,
    PossibleSlip,
    Shift,
    SkewedShares,
    UnfamiliarRows,
    UnusableGuesses,
)
from headstart.labeling import insight
from headstart.labeling.goals import Margin, Recall
from headstart.labeling.job import Job
from headstart.workflows.guess_verdict import guess_figures, unusable_text
from headstart.workflows.label_quality import wrong_lines
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.verdict import NO_BETTER_THAN_BASELINE

# As many pairs of classes as she would look into.
CONFUSED_PAIRS = 8


def assess(job: Job, serial: int, goal: OtherGoal | None) -> Assessment:
    """Which class is predicted matters to neither a search nor shares, and a search has its own
    bound on the count.
    """
    findings, counts, confused = job.findings(), {}, []
    is_search = isinstance(goal, Recall)
    if isinstance(goal, Margin | Recall):
        findings = [x for x in findings if not isinstance(x, MissedClasses | NoBetterThanBaseline)]
    if job.can_count and not is_search:
        counts = {name: row.tolist() for name, row in job.counts().iterrows()}
    if (matrix := insight.confusion(job.state)) is not None:
        cells = matrix.mask(np.eye(len(matrix), dtype=bool), 0).stack().nlargest(CONFUSED_PAIRS)
        confused = [(given, guess, n) for (given, guess), n in cells.items() if n]
    unusable = next((unusable_text(x) for x in findings if isinstance(x, UnusableGuesses)), None)
    given = (
        {"quality": guess_figures(job), "unusable": unusable}
        if job.setup.has_others_guesses
        else None
    )
    return Assessment(
        serial=serial,
        counts=counts,
        parents=job.parent_counts(),
        recall={} if is_search else getattr(job.state.evaluation, "recall", {}),
        confused=confused,
        slips={x.row: x.likelier for x in findings if isinstance(x, PossibleSlip)},
        unfamiliar=next((x.rows for x in findings if isinstance(x, UnfamiliarRows)), ()),
        warnings=[text for finding in findings if (text := _warning(finding, job))]
        + _contradicted_rules(job),
        given=given,
        wrong=wrong_lines(job.quick_doubts),
        changes=[x for x in findings if isinstance(x, NewKindsOfRows | NewClasses | MovedShare)],
    )


def _contradicted_rules(job: Job) -> list[str]:
    found = getattr(job.state.scorer, "rule_trust", None) if job.state.task else None
    pairs = zip(found.rules.rules, found.trust, strict=True) if found else ()
    return [
        f"Your labels contradict this rule, so it no longer decides its rows: {rule}"
        for rule, trust in pairs
        if rule.conditions and trust < 0.5
    ]


def _warning(finding: Finding, job: Job) -> str | None:
    match finding:
        case PossibleLeak(column) if column in job.state.setup.left_out:
            return (
                f"{column!r} gives away your labels, so it is left out unless rows drawn at random "
                "show that it is as good on every row."
            )
        case PossibleLeak() | Shift() | SkewedShares() | LabeledBlock() | OnlyCorrections():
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
