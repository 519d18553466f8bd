"""What a run of `label` found, as data and in plain words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from headstart.encoding import Encoder
from headstart.encoding.vectors.pretrained import is_installed
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.files import Notice
from headstart.labeling.setup import Model
from headstart.workflows.reading.table import Table


@dataclass(frozen=True)
class ClassLine:
    label: str
    labeled: int
    predicted: int
    recall: float | None


@dataclass(frozen=True)
class Summary:
    """Its fields are the keys of ``--json``. Rows are numbered as in her sheet."""

    target: str
    task: str
    rows: int
    labeled: int
    unlabeled: int
    columns: list[str]
    left_out: dict[str, str]
    encoders: dict[str, list[str]]
    """What reads each text or image column: pretrained encoders by name, and "ngrams"."""
    estimate: dict[str, Any] | None
    verdict: list[str]
    classes: list[ClassLine]
    unfamiliar: int
    label_next: list[int]
    doubted: list[int]
    warnings: list[str]
    notices: list[str]
    next_step: str
    out: str
    model: str | None
    report: str | None


def estimate_of(evaluation: Evaluation | RegressionEvaluation | None) -> dict[str, Any] | None:
    """The figures of an evaluation that a script may want."""
    if evaluation is None:
        return None
    found = vars(evaluation)
    names = ("interval", "accuracy", "r2", "error", "margin", "baseline", "n_labels")
    return {name: found[name] for name in (*names, "member_weights") if name in found}


def encoders_of(encoder: Encoder) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for block in encoder.blocks:
        name = getattr(block.vectorizer, "name", "ngrams")
        if name not in (names := found.setdefault(encoder.columns[block.column].name, [])):
            names.append(name)
    return found


def reading_notices(encoder: Encoder) -> list[Notice]:
    text = (
        "Text is read by its n-grams. With pip install 'headstart[text]' it is understood better."
    )
    return [Notice(text)] * (encoder.reads_text and not is_installed("text"))


def class_lines(
    table: Table, classes: Iterable[Any], model: Model | None, predicted: Counter
) -> list[ClassLine]:
    """The classes, the most often labeled first."""
    if table.labels.numeric:
        return []
    recall = getattr(model and model.evaluation_, "recall", {})
    counts = table.labels.values.value_counts().to_dict()
    counts |= {label: 0 for label in classes if label not in counts}
    return [
        ClassLine(str(label), count, predicted[str(label)], recall.get(label))
        for label, count in counts.items()
    ]


def next_step(table: Table, suggested: int) -> str:
    added, target = table.added, table.target
    caution = f"{added.predicted!r} is not yours to edit: each run writes it anew."
    if not suggested:
        return f"To correct a row, type its label into {target!r} and run again. {caution}"
    rows = f"{suggested:,} rows" if suggested > 1 else "row"
    return (
        f"Open that file, label the {rows} numbered in {added.label_next!r}, and run "
        f"this command on it. Type labels and corrections into {target!r}; {caution}"
    )
