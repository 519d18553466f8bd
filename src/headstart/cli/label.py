"""`headstart label`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import notify, show, table, warning
from headstart.importing import loading_libraries
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Outputs, Wishes

if TYPE_CHECKING:
    from headstart.workflows.summary import ClassLine, Summary

# What a screen has room for. --json and the report list everything.
SHOWN_CLASSES = 10
SHOWN_COLUMNS = 6


def label(
    file: o.TableFile,
    target: o.Target,
    out: o.Out = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a report, as one HTML file.")
    ] = None,
    accuracy: o.Accuracy = None,
    classes: o.Classes = None,
    suggest: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            help="Rows to label next: 10, or 20 at first. With a goal the number grows.",
            rich_help_panel=o.SORTING,
        ),
    ] = None,
    guesses: o.Guesses = None,
    guess_confidence: o.GuessConfidence = None,
    llm: o.Llm = None,
    llm_url: o.LlmUrl = None,
    llm_limit: o.LlmLimit = None,
    codebook: o.CodebookFile = None,
    task: o.TaskKind = None,
    tag_columns: o.TagColumns = False,
    margin: o.Margin = None,
    by: o.By = None,
    find: o.Find = None,
    recall: o.Recall = None,
    learn_from: o.LearnFrom = None,
    keep_changed: Annotated[
        bool,
        Option(
            "--keep-changed",
            help="Keep stored labels whose rows have other cells now.",
            rich_help_panel=o.NEXT_FILE,
        ),
    ] = False,
    clean: o.Clean = False,
    second_look: o.SecondLook = True,
    raters: o.Raters = None,
    rules: o.RulesFile = None,
    save_model: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also save the model, for predict and export.",
            rich_help_panel=o.SHIPPING,
        ),
    ] = None,
    probabilities: o.Probabilities = False,
    tuning: o.Tuning = False,
    scheduler: o.Scheduler = None,
    ignore: o.Ignore = None,
    use: o.Use = None,
    categorical: o.Categorical = None,
    numeric: o.Numeric = None,
    text: o.Text = None,
    images: o.Images = None,
    group: o.Group = None,
    missing_label: o.MissingLabel = None,
    start: o.StartName = "auto",
    encoder: o.EncoderName = "auto",
    class_weight: o.ClassWeight = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Label a table in your spreadsheet program. Each run numbers the rows to label next.

    Example: headstart label tickets.xlsx --target topic --accuracy 0.95
    """
    with loading_libraries():
        from headstart.workflows import label as workflow

    summary = workflow.label(
        File(file, sheet, encoding, decimal, header),
        Columns.given(
            target,
            ignore,
            use,
            categorical,
            group,
            task and task.value,
            missing_label,
            text,
            images,
            numeric,
            guesses,
            guess_confidence,
            raters,
        ),
        Fitting(
            start,
            seed,
            class_weight and class_weight.value,
            device,
            False if quiet else None,
            encoder,
            tuning,
        ),
        Outputs(out, save_model, report),
        Wishes(
            suggest,
            accuracy,
            find,
            probabilities,
            keep_changed,
            tag_columns,
            recall,
            margin,
            by,
            clean,
            second_look,
        ),
        scheduler,
        Knowledge(classes or (), rules, llm, llm_url, llm_limit, codebook, learn_from or ()),
        tell=notify,
    )
    show(summary, _lines(summary), quiet=quiet, as_json=as_json)


def _lines(summary: "Summary") -> Iterator[str]:
    yield (
        f"{summary.rows:,} rows: {summary.labeled:,} labeled, {summary.unlabeled:,} unlabeled. "
        f"Columns used: {len(summary.columns):,}."
    )
    yield from _encoder_lines(summary.encoders)
    yield from left_out_lines(summary.left_out)
    yield ""
    yield from summary.verdict
    yield from summary.changes
    kind = "tag" if summary.task == "tags" else "class"
    if summary.margin and summary.classes and summary.classes[0].count is not None:
        yield ""
        yield from _share_lines(kind, summary.classes, summary.rows)
    elif len(summary.classes) > 1 and not summary.find:
        yield ""
        yield from _class_lines(kind, summary.classes)
    if summary.parents:
        yield ""
        yield from _class_lines("parent", summary.parents)
    if summary.agreement:
        yield ""
        yield from _people_lines(summary.agreement["people"])
    if summary.costs and summary.action == "teach" and summary.bound is None:
        yield ""
        yield from _cost_lines(summary.costs)
    if summary.unfamiliar or summary.warnings:
        yield ""
    if summary.unfamiliar:
        yield f"Rows unlike any labeled one: {summary.unfamiliar:,}. Each has a note."
    yield from map(warning, summary.warnings)
    yield ""
    if summary.model:
        yield f"Saved the model as {summary.model}"
    if summary.report:
        yield f"Wrote the report to {summary.report}"
    if summary.codebook:
        yield f"Wrote the codebook, with counts and examples, to {summary.codebook}"
    if summary.counts:
        yield f"Wrote the corrected counts and shares to {summary.counts}"
    yield f"Wrote {summary.out}"
    yield f"Next: {summary.next_step}"


def _encoder_lines(encoders: dict[str, list[str]]) -> Iterator[str]:
    by_encoders: dict[str, list[str]] = {}
    for column, names in encoders.items():
        by_encoders.setdefault(" and ".join(names), []).append(repr(column))
    for readers, columns in by_encoders.items():
        kind = "text" if readers.endswith("ngrams") else "pictures"
        yield f"Read as {kind}: {', '.join(columns)} (by {readers})."


def left_out_lines(left_out: dict[str, str]) -> Iterator[str]:
    """One line, with the columns gathered by their reason."""
    from headstart.labeling.screening import ID_OR_NAME, PICTURES

    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(repr(name))
    parts = [
        ", ".join(names[:SHOWN_COLUMNS])
        + (f" and {len(names) - SHOWN_COLUMNS:,} more" if names[SHOWN_COLUMNS:] else "")
        + f" ({reason})"
        for reason, names in by_reason.items()
    ]
    if parts:
        cures = ["--use keeps a column"]
        cures += ["--text reads its words"] * (ID_OR_NAME in by_reason)
        cures += ["--images reads pictures"] * (PICTURES in by_reason)
        yield f"Left out: {'; '.join(parts)}. {', '.join(cures)}."


def _class_lines(kind: str, classes: "list[ClassLine]") -> Iterator[str]:
    rows = [[kind, "labeled", "predicted", "recall", "likely in all", "90% interval"]]
    for line in classes[:SHOWN_CLASSES]:
        recall = "-" if line.recall is None else f"{line.recall:.0%}"
        count = (
            ["-"] * 2
            if line.count is None
            else [f"{line.count:,}", f"{line.low:,} to {line.high:,}"]
        )
        rows.append([line.label, f"{line.labeled:,}", f"{line.predicted:,}", recall, *count])
    if rest := classes[SHOWN_CLASSES:]:
        sums = [
            sum(getattr(line, name) or 0 for line in rest)
            for name in ("labeled", "predicted", "count")
        ]
        rows.append([f"({len(rest)} more)", f"{sums[0]:,}", f"{sums[1]:,}", "", f"{sums[2]:,}", ""])
    counted = classes[0].count is not None
    yield from table(rows if counted else [row[:3] for row in rows])


def _share_lines(kind: str, classes: "list[ClassLine]", total: int) -> Iterator[str]:
    rows = [[kind, "labeled", "share", "90% interval"]]
    for line in sorted(classes, key=lambda x: -(x.count or 0))[:SHOWN_CLASSES]:
        share, low, high = (f"{(x or 0) / total:.1%}" for x in (line.count, line.low, line.high))
        rows.append([line.label, f"{line.labeled:,}", share, f"{low} to {high}"])
    if rest := classes[SHOWN_CLASSES:]:
        rows.append([f"({len(rest)} more)", "", "", ""])
    yield from table(rows)


def _people_lines(people: list[dict[str, Any]]) -> Iterator[str]:
    """Those who agree least with the others, if there are many."""
    rows = [["person", "labeled", "shared rows", "same answer"]]
    shared = [x for x in people if x["agreement"] is not None]
    for x in sorted(shared, key=lambda x: x["agreement"])[:SHOWN_CLASSES]:
        rows.append([x["person"], f"{x['labeled']:,}", f"{x['shared']:,}", f"{x['agreement']:.0%}"])
    yield from table(rows)


def _cost_lines(costs: list[dict[str, float]]) -> Iterator[str]:
    yield "The rows left to label, roughly, by the --accuracy that the finished file is to have:"
    rows = [["accuracy", "audit", "review", "together", "if you teach first"]]
    for line in costs:
        taught = f"{line['total_with_teaching']:,}" if line["teach"] else "no fewer"
        counts = (f"{line[name]:,}" for name in ("audit", "review", "total"))
        rows.append([f"{100 * line['accuracy']:.10g}%", *counts, taught])
    yield from table(rows)
