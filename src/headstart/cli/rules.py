"""`headstart rules`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import keep_every_letter, show, table
from headstart.cli.summary import left_out_lines
from headstart.workflows.options import Columns, File, Fitting

if TYPE_CHECKING:
    from headstart.workflows.rules import Accuracy, RuleReport


def rules(
    file: o.TableFile,
    target: o.Target,
    rules_file: Annotated[
        Path | None,
        Option("--rules", metavar="FILE", help="Rules to tune. Without any, rules are learned."),
    ] = None,
    ignore: o.Ignore = None,
    use: o.Use = None,
    categorical: o.Categorical = None,
    group: o.Group = None,
    task: o.TaskKind = None,
    missing_label: o.MissingLabel = None,
    class_weight: o.ClassWeight = None,
    seed: o.Seed = 0,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    quiet: o.Quiet = False,
    as_json: o.Json = False,
) -> None:
    """Learn rules from the labels, or tune yours. The output is itself a file of rules.

    A rule reads: if age >= 60 and ward in ("a", "b") then "ill". The last reads: else "well".

    Example: headstart rules patients.xlsx --target diagnosis --rules mine.txt > tuned.txt
    """
    from headstart.workflows import rules as workflow

    result = workflow.rules(
        File(file, sheet, encoding, decimal, header),
        Columns.given(target, ignore, use, categorical, group, task, missing_label),
        Fitting(
            seed=seed,
            class_weight=class_weight and class_weight.value,
            verbose=False if quiet else None,
        ),
        rules_file,
    )
    if not as_json:
        keep_every_letter()
    show(result, _lines(result), quiet=quiet, as_json=as_json)


def _lines(result: "RuleReport") -> Iterator[str]:
    """All but the rules are comments."""
    yield f"# {result.rows:,} rows, {result.labeled:,} labeled. The first matching rule decides."
    yield from (f"# {line}" for line in left_out_lines(result.left_out))
    for rule in result.rules:
        yield rule.rule
        wrong = f"; wrong on {rule.wrong:,} of {rule.labeled:,} labeled" if rule.labeled else ""
        yield f"    # covers {rule.covers:,} {'row' if rule.covers == 1 else 'rows'}{wrong}"
    yield ""
    yield from (f"# {line}".rstrip() for line in _findings(result))


def _findings(result: "RuleReport") -> Iterator[str]:
    if result.thresholds:
        rows = [
            [
                f"rule {t.rule}: {t.column} {t.operator}",
                *(str(value).removesuffix(".0") for value in (t.before, t.after)),
            ]
            for t in result.thresholds
        ]
        yield from table([["threshold", "before", "after"], *rows])
        yield ""
    if result.after is None:
        yield "There are too few labels to measure the accuracy."
        return
    yield f"Accuracy on {result.after.held_out:,} labels, each held out, with its 90% interval:"
    named = [("before tuning", result.before), ("after tuning", result.after)]
    named = named if result.before else [("learned rules", result.after)]
    baseline = ["always the commonest label", f"{result.after.baseline:.1%}", ""]
    yield from table([*([name, *_spell(found)] for name, found in named if found), baseline])
    if result.kept_as_written and any(t.before != t.after for t in result.thresholds):
        yield "Tuning did worse on held-out rows, so the rules above are as you wrote them."
    if result.before:
        yield "If the rules were written from these same rows, expect less on others."


def _spell(found: "Accuracy") -> list[str]:
    return [f"{found.accuracy:.1%}", "{:.1%} to {:.1%}".format(*found.interval)]
