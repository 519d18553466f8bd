"""What a run of `label` found, as data and in plain words."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from headstart.encoding import Encoder
from headstart.encoding.tags import PARENT_MARK
from headstart.encoding.vectors.pretrained import is_installed
from headstart.evaluation.classification import Evaluation
from headstart.evaluation.regression import RegressionEvaluation
from headstart.files import Notice
from headstart.files.source import format_suffix, rows_listing
from headstart.files.writing.writer import Written
from headstart.findings import PossibleSlip, UnusableGuesses
from headstart.labeling.costs import ACCURACIES, costs
from headstart.labeling.goals import Accuracy, Cleaning, Goal, Margin, Recall, Step
from headstart.labeling.job import Job
from headstart.labeling.language_model.client import LanguageModel
from headstart.workflows.advice import (
    NOTHING_LEFT,
    margin_lines,
    next_step,
    promise_lines,
    search_lines,
)
from headstart.workflows.earlier_files import EarlierFile
from headstart.workflows.guess_verdict import guess_figures, guess_lines, unusable_text
from headstart.workflows.label_quality import agreement_figures, agreement_lines, cleaning_lines
from headstart.workflows.methods import methods
from headstart.workflows.reading.table import Table
from headstart.workflows.verdict import change_lines, finding_warnings, verdict_of
from headstart.workflows.writing.annotator import DIFFERING, Annotator


@dataclass(frozen=True)
class ClassLine:
    label: str
    labeled: int
    predicted: int
    recall: float | None
    count: int | None
    """Its likely rows in the whole file, from `low` to `high`. None without random labels."""
    low: int | None
    high: int | None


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
    parents: list[ClassLine]
    """Those of the classes that are named as "Parent > Child"."""
    unfamiliar: int
    label_next: list[int]
    doubted: list[int]
    warnings: list[str]
    notices: list[str]
    costs: list[dict[str, float]]
    bound: float | None
    promise: dict[str, float] | None
    find: dict[str, Any] | None
    margin: float | None
    left: tuple[int, int] | None
    """A forecast of the rows still to label, toward a recall or a margin."""
    groups: list[dict[str, Any]]
    changes: list[str]
    """How the file differs from the earlier ones."""
    methods: str
    guesses: dict[str, Any] | None
    """How good the given guesses are."""
    agreement: dict[str, Any] | None
    wrong: tuple[int, int, int] | None
    """The unchecked labels that are likely to be wrong, and the ends of an interval."""
    action: str
    next_step: str
    out: str
    model: str | None
    report: str | None
    codebook: str | None
    counts: str | None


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
        'Text is read by its words alone. With pip install "headstart[text]" their meaning counts.'
    )
    return [Notice(text)] * (encoder.reads_text and not is_installed("text"))


def summarize(
    table: Table,
    job: Job,
    goal: Goal,
    step: Step,
    annotator: Annotator,
    written: Written,
    notices: list[Notice],
    earlier: list[EarlierFile],
    llm: LanguageModel | None,
) -> Summary:
    state, notes, document = job.state, annotator.notes, table.document
    unlabeled, encoder = len(document) - len(job.record.labels), state.setup.table.encoder
    search, promised, promise = _search(job, goal, step), list[str](), None
    if (
        isinstance(goal, Accuracy)
        and step.bound is not None
        and len(job.record.read) < len(document)
    ):
        promised = promise_lines(job.audit, step, goal.accuracy)
        decision = vars(job.audit.decide(goal.accuracy))
        promise = {name: len(x) if np.ndim(x) else x for name, x in decision.items()}
    if isinstance(goal, Recall):
        promised = search_lines(goal.search(job), goal.name, step)
    elif isinstance(goal, Margin) and unlabeled:
        promised = margin_lines(job, goal.margin, step)
    elif isinstance(goal, Cleaning):
        promised = cleaning_lines(job, step)
    verdict = verdict_of(state, notes.findings)
    warnings = finding_warnings(
        notes.findings, state, searching=isinstance(goal, Recall | Margin), promised=bool(promised)
    )
    doubted = (x.row for x in notes.findings if isinstance(x, PossibleSlip))
    slips = sorted(document.line(row) for row in doubted if row in notes.doubted)
    if slips and not isinstance(goal, Cleaning):
        rows = rows_listing(slips)
        warnings.insert(
            0, f"Check your label in {rows}: your other labels suggest a different one."
        )
    notices = [*notices, *reading_notices(encoder), *written.notices]
    notices += [Notice(unusable_text(x)) for x in notes.findings if isinstance(x, UnusableGuesses)]
    verdict, guesses = promised or (verdict if unlabeled else [NOTHING_LEFT]), guess_figures(job)
    doubts = job.doubts if isinstance(goal, Cleaning) else job.quick_doubts
    agreed = agreement_figures(job.agreement)
    verdict += [*guess_lines(guesses), *agreement_lines(agreed)]
    if differing := written[DIFFERING]:
        verdict.append(
            f"Rows whose label differs from their given guess: {differing:,}. Each has a note."
        )
    readers = sorted({name for names in encoders_of(encoder).values() for name in names})
    is_citations = format_suffix(written.path) == ".ris"
    return Summary(
        target=table.target,
        task=table.labels.task,
        rows=len(document),
        labeled=len(job.record.labels),
        unlabeled=unlabeled,
        columns=[name for name in table.X if name not in state.setup.left_out],
        left_out=table.left_out | state.setup.left_out,
        encoders=encoders_of(encoder),
        estimate=estimate_of(state.evaluation),
        verdict=verdict,
        classes=_class_lines(job, written, is_search=bool(search)),
        parents=_parent_lines(job, written),
        unfamiliar=written[None],
        label_next=[document.line(row) for row in notes.asked],
        doubted=[document.line(row) for row in notes.doubted],
        warnings=[notice.text for notice in notices if notice.warn] + warnings,
        notices=[notice.text for notice in notices if not notice.warn],
        costs=_costs(job, goal, step),
        bound=step.bound if promise or unlabeled else None,
        promise=promise,
        find=search,
        margin=goal.margin if isinstance(goal, Margin) else None,
        left=step.left,
        groups=[],
        changes=change_lines(notes.findings, document.line),
        methods=methods(job, goal, step, readers, _guessed_by(table, job, llm), earlier),
        guesses=guesses,
        agreement=agreed,
        wrong=doubts.wrong if doubts else None,
        action=step.action,
        next_step=next_step(table, step, unlabeled, goal, is_citations=is_citations),
        out=str(written.path),
        model=None,
        report=None,
        codebook=None,
        counts=None,
    )


def _class_lines(job: Job, predicted: Counter, *, is_search: bool) -> list[ClassLine]:
    """The classes, the most often labeled first. A search has figures of its own."""
    counted = job.can_count and not is_search
    state, labeled = job.state, job.record.counts
    recall = {} if is_search else getattr(state.evaluation, "recall", {})
    counts = job.counts().to_numpy().tolist() if counted else [[None] * 3] * len(state.classes)
    lines = [
        ClassLine(str(label), labeled[label], predicted[str(label)], recall.get(label), *count)
        for label, count in zip(state.classes.tolist(), counts, strict=True)
    ]
    return sorted(lines, key=lambda line: -line.labeled)


def _parent_lines(job: Job, predicted: Counter) -> list[ClassLine]:
    unknown: list[Any] = [None] * 3
    return [
        ClassLine(name, labeled, predicted[name + PARENT_MARK], None, *(count or unknown))
        for name, (labeled, count) in job.parent_counts().items()
    ]


def _costs(job: Job, goal: Goal, step: Step) -> list[dict[str, float]]:
    state = job.state
    if state.numeric or state.task is None or step.action in ("find", "count", "check", "stop"):
        return []
    if not isinstance(goal, Accuracy):
        return costs(job, ACCURACIES).reset_index().to_dict("records") if state.evaluation else []
    return costs(job, sorted({*ACCURACIES, goal.accuracy})).reset_index().to_dict("records")


def _search(job: Job, goal: Goal, step: Step) -> dict[str, Any] | None:
    if not isinstance(goal, Recall):
        return None
    found = {"label": str(goal.name), "found": int(goal.search(job).found.sum())}
    left = zip(("unfound", "low", "high"), step.unfound or [None] * 3, strict=True)
    return found | {"recall": goal.recall} | dict(left)


def _guessed_by(table: Table, job: Job, llm: LanguageModel | None) -> str | None:
    if column := table.guessing.get("guesses"):
        return f"the guesses in the column “{column}”"
    if not job.setup.has_others_guesses:
        return None
    return f"the guesses of the language model {llm.name}" if llm else "a language model's guesses"
