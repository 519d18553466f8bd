"""How far to trust the predictions, in plain words."""

from headstart.evaluation.classification import Evaluation
from headstart.files import Notice
from headstart.findings import Finding, MissedClasses, NoBetterThanBaseline, Shift, UnfamiliarRows
from headstart.labeling.setup import Model
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.reading.table import Table


def verdict_of(table: Table, model: Model | None, findings: list[Finding]) -> list[str]:
    """How far to trust the predictions, the main sentence first."""
    if model is None:
        return _why_no_model(table)
    found, shifts = model.evaluation_, [item for item in findings if isinstance(item, Shift)]
    if found is None and shifts:
        return [
            f"No estimate: the labeled rows differ from the rest ({difference(shifts[0])}).",
            "The predictions may be far off. Rows drawn at random will tell; where several rows "
            "come from one subject, name its column with --group.",
        ]
    if table.labels.values.nunique() < 2:
        return [
            "No estimate yet: these predictions rest on the classes' names or your rules alone.",
            "They may be far off. Labels will correct them, and tell how good they are.",
        ]
    if found is None:
        return ["No estimate yet: it takes more labels, on rows not picked for being hard."]
    low, high = found.interval
    if isinstance(found, Evaluation):
        lines = [
            f"Expected accuracy: {low:.0%} to {high:.0%} (90% interval).",
            f"Always answering the most common label would give {found.baseline:.0%}.",
        ]
    else:
        lines = [
            f"Expected error: {_amount(found.error)} on average, and under "
            f"{_amount(found.margin)} for nine rows in ten.",
            f"Always answering the mean would miss by {_amount(found.baseline)} on average.",
            f"R squared: {low:z.2f} to {high:z.2f} (90% interval).",
        ]
    return [
        *lines,
        f"This rests on {found.n_labels:,} of your labels, and assumes that those rows are like "
        "the rest. If you labeled only rows you were sure of, it is too hopeful.",
    ]


def difference(shift: Shift) -> str:
    if shift.column is None:
        return "they are much closer to each other than to the others"
    return f"in {shift.column!r}, {shift.outside:.0%} of the others lie outside their range"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"


def _why_no_model(table: Table) -> list[str]:
    if table.labeled.empty:
        return ["There are no labels yet, so nothing is predicted."]
    return [
        f"Every label is {table.labels.values.tolist()[0]!r}, so nothing is predicted yet.",
        'A blank does not mean "no": it means not labeled. Label rows of the other kinds too.',
    ]


def finding_warnings(findings: list[Finding], model: Model | None) -> list[Notice]:
    """What the figures mean for her, where it is bad news."""
    weighted = getattr(model, "class_weight", None)
    cure = "." if weighted else ", or give --class-weight balanced to favor rare classes."
    texts = []
    for finding in findings:
        match finding:
            case UnfamiliarRows(share=share, many=True):
                texts.append(
                    f"{share:.0%} of the unlabeled rows are unlike any labeled one. Their "
                    "predictions may be wrong however sure they look, and a class may have no "
                    "label yet."
                )
            case MissedClasses(classes):
                names = quoted([str(label) for label in classes])
                texts.append(f"Most rows of {names} are missed. Label more of them{cure}")
            case NoBetterThanBaseline():
                texts.append(
                    "These labels do not show that the model beats one answer for every row."
                )
    return [Notice(text, warn=True) for text in texts]
