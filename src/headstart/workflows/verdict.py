"""How far to trust the predictions, in plain words."""

from collections.abc import Callable

from headstart.evaluation.bias import Bias, describe_bias
from headstart.evaluation.classification import Evaluation
from headstart.files.source import rows_listing
from headstart.findings import (
    Finding,
    MissedClasses,
    MovedShare,
    NewClasses,
    NewKindsOfRows,
    NoBetterThanBaseline,
    OnlyCorrections,
    PossibleLeak,
    Shift,
    SkewedShares,
    UnfamiliarRows,
)
from headstart.labeling.state import LabelState
from headstart.workflows.advice import PARTLY_RIGHT
from headstart.workflows.reading.column_names import quoted

# Enough for one row in a million.
MOST_DECIMALS = 5
NO_BETTER_THAN_BASELINE = (
    "Your labels do not yet show that the model is better than giving every row the same answer."
)


def verdict_of(state: LabelState, findings: list[Finding]) -> list[str]:
    """How far to trust the predictions, the main sentence first."""
    if state.task is None:
        return _why_no_model(state)
    found, biases = state.evaluation, [item for item in findings if isinstance(item, Bias)]
    if found is None and biases:
        subjects = "; where several rows come from one subject, name its column with --group"
        return [
            f"No estimate: {describe_bias(biases[0])}.",
            "The predictions may be far off. Rows drawn at random will tell"
            f"{subjects * isinstance(biases[0], Shift)}.",
        ]
    if len(set(state.values.tolist())) < 2:
        source = "the earlier files" if state.setup.earlier else "the classes' names or your rules"
        source = "the given guesses" if state.setup.has_others_guesses else source
        return [
            f"No estimate yet: these predictions rest on {source} alone.",
            "They may be far off. Labels will correct them, and tell how good they are.",
        ]
    if found is None:
        return ["No estimate yet: it takes more labels, on rows not picked for being hard."]
    (low, high), scored = found.interval, f", where {PARTLY_RIGHT}" * state.has_tags
    if isinstance(found, Evaluation):
        lines = [
            f"Expected accuracy: {_percent(low)} to {high:.0%} (90% interval){scored}.",
            f"Always answering the most common label would give {_percent(found.baseline)}.",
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
        f"This rests on {found.n_labels:,} of your labels, and assumes that their rows are like "
        "the rest, and not just easy ones.",
    ]


def new_rows_lines(state: LabelState) -> list[str]:
    """What a saved model is worth, for a summary that has no estimate of its own."""
    if (found := state.evaluation) is None:
        return []
    if isinstance(found, Evaluation):
        low, high = found.interval
        worth = f"be {_percent(low)} to {high:.0%} right (90% interval)"
    else:
        worth = f"miss by {_amount(found.error)} on average"
    return [f"On new rows like these, the saved model should {worth}."]


def _percent(share: float) -> str:
    """With the decimals that it takes to tell a share below 1 from 100%."""
    decimals = next((n for n in range(MOST_DECIMALS) if round(100 * share, n) < 100), 0)
    return f"{share:.{decimals}%}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"


def _why_no_model(state: LabelState) -> list[str]:
    if not state.labels:
        return ["There are no labels yet, so nothing is predicted."]
    only = state.values.tolist()[0]
    return [
        f"Every label is {only!r}, so nothing is predicted yet.",
        'A blank does not mean "no": it means not labeled. Label rows of the other kinds too.',
    ]


def finding_warnings(
    findings: list[Finding], state: LabelState, *, searching: bool, promised: bool
) -> list[str]:
    """What the figures mean for her, where it is bad news.

    A search needs only the order of the rows, and shares only their probabilities, so to those it
    does not matter which class is predicted.
    A promise covers the unfamiliar rows too.
    """
    weighted = state.setup.options.get("class_weight")
    cure = "." if weighted else ", or give --class-weight balanced to favor rare classes."
    texts = []
    for finding in findings:
        match finding:
            case UnfamiliarRows(share=share, many=True) if not promised:
                texts.append(
                    f"{share:.0%} of the unlabeled rows are unlike any labeled one. Their "
                    "predictions may be wrong however sure they look, and a class may have no "
                    "label yet."
                )
            case PossibleLeak(column, confirmed):
                fails = ", but fails on the rows drawn at random" if confirmed else ""
                texts.append(f"{column!r} gives away your labels{fails}.")
                if column in state.setup.left_out:
                    texts[-1] += " It is left out. If it is as good on every row, give --use."
            case OnlyCorrections():
                texts.append(
                    "Your labels are taken for corrections, which do not judge the other guesses. "
                    "Label every row that you are asked for, also where its guess is right."
                )
            case SkewedShares(label, share):
                texts.append(
                    f"The labels' shares differ from the table's: {str(label)!r} is {share:.0%} "
                    "of the labels that you picked, and seems rarer among the other rows. It may "
                    "be predicted too often."
                )
            case MissedClasses(classes) if not searching:
                names = quoted([str(label) for label in classes])
                texts.append(f"Most rows of {names} are missed. Label more of them{cure}")
            case NoBetterThanBaseline() if not searching:
                texts.append(NO_BETTER_THAN_BASELINE)
    return texts


def change_lines(findings: list[Finding], line: Callable[[int], int]) -> list[str]:
    """What differs from the earlier files. `line` gives a row's number in the file."""
    texts = []
    for finding in findings:
        match finding:
            case NewKindsOfRows(rows, words):
                about = f" What sets them apart: {', '.join(words)}." if words else ""
                where = rows_listing(sorted(map(line, rows)))
                texts.append(f"Of a kind that the earlier files lack: {where}.{about}")
            case NewClasses(classes):
                texts.append(f"New since the earlier files: {quoted(list(map(str, classes)))}.")
            case MovedShare(label, earlier, now):
                texts.append(
                    f"{str(label)!r} has {'risen' if now > earlier else 'fallen'} from "
                    f"{earlier:.0%} of the earlier rows to about {now:.0%}."
                )
    return texts
