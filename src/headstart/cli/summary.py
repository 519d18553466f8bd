"""What a round of `label` prints. --json and the report have all that it has no room for."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from headstart.cli.printing import table, warning

if TYPE_CHECKING:
    from headstart.workflows.summary import ClassLine, Summary

# A terminal as it opens, less a line for the next prompt.
SCREEN_LINES, SCREEN_COLUMNS = 23, 80
# However little room is left, a table has its header and so many more lines.
FEWEST_LINES = 3
SHOWN_COLUMNS = 6

Rows = list[list[str]]


def summary_lines(summary: "Summary") -> list[str]:
    """The tables get the part of the screen that the sentences leave."""
    above = [_what_was_read(summary), *left_out_lines(summary.left_out), ""]
    above += [*summary.verdict, *summary.changes, *_outlook(summary), ""]
    below = [*map(warning, summary.warnings), _what_was_written(summary)]
    below.append(f"Next: {summary.next_step}")
    said = [*summary.notices, *above, *below]
    taken = sum(len(textwrap.wrap(x, SCREEN_COLUMNS - 2)) or 1 for x in said)
    tables = list(_tables(summary))
    for rows in tables:
        room = max((SCREEN_LINES - taken) // len(tables) - 2, FEWEST_LINES)
        if len(rows) > room + 1:
            rows[room:] = [[f"({len(rows) - room} more)", *[""] * (len(rows[0]) - 1)]]
        above += [*table(rows, SCREEN_COLUMNS - 1), ""]
    return above + below


def _what_was_read(summary: "Summary") -> str:
    kinds: dict[str, list[str]] = {}
    for column, encoders in summary.encoders.items():
        kinds.setdefault("text" if "ngrams" in encoders else "pictures", []).append(repr(column))
    read = "".join(f" Read as {kind}: {', '.join(names)}." for kind, names in kinds.items())
    return (
        f"{summary.rows:,} rows: {summary.labeled:,} labeled, {summary.unlabeled:,} unlabeled. "
        f"Columns used: {len(summary.columns):,}.{read}"
    )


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


def _outlook(summary: "Summary") -> Iterator[str]:
    if summary.unfamiliar:
        yield f"Rows unlike any labeled one: {summary.unfamiliar:,}. Each has a note."
    if summary.costs and summary.action == "teach" and summary.bound is None:
        costs = (f"{x['expected']:,} for {x['accuracy']:.10g}" for x in summary.costs)
        yield f"More labels until you may stop, roughly, by --accuracy: {', '.join(costs)}."


def _what_was_written(summary: "Summary") -> str:
    others = {
        "the counts": summary.counts,
        "the codebook": summary.codebook,
        "the report": summary.report,
        "the model": summary.model,
    }
    paths = [f"{title} to {path}" for title, path in others.items() if path]
    return f"Wrote {', '.join([summary.out, *paths])}"


def _tables(summary: "Summary") -> Iterator[Rows]:
    kind = "tag" if summary.task == "tags" else "class"
    if summary.margin and summary.classes and summary.classes[0].count is not None:
        yield _shares(kind, summary.classes, summary.rows)
    elif len(summary.classes) > 1 and not summary.find:
        yield _counts(kind, summary.classes)
    if summary.parents:
        yield _counts("parent", summary.parents)
    if summary.agreement:
        people = [x for x in summary.agreement["people"] if x["agreement"] is not None]
        yield [["person", "labeled", "shared rows", "same answer"]] + [
            [x["person"], f"{x['labeled']:,}", f"{x['shared']:,}", f"{x['agreement']:.0%}"]
            for x in sorted(people, key=lambda x: x["agreement"])
        ]


def _counts(kind: str, classes: "list[ClassLine]") -> Rows:
    if classes[0].count is None:
        predicted = [[x.label, f"{x.labeled:,}", f"{x.predicted:,}"] for x in classes]
        return [[kind, "labeled", "predicted"], *predicted]
    rows = [[kind, "labeled", "likely in all", "90% interval", "model finds"]]
    for x in classes:
        found = "-" if x.recall is None else f"{x.recall:.0%}"
        rows.append([x.label, f"{x.labeled:,}", f"{x.count:,}", f"{x.low:,} to {x.high:,}", found])
    return rows


def _shares(kind: str, classes: "list[ClassLine]", total: int) -> Rows:
    rows = [[kind, "labeled", "share", "90% interval"]]
    for line in sorted(classes, key=lambda x: -(x.count or 0)):
        share, low, high = (f"{(x or 0) / total:.1%}" for x in (line.count, line.low, line.high))
        rows.append([line.label, f"{line.labeled:,}", share, f"{low} to {high}"])
    return rows
