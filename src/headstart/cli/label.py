"""`headstart label`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from headstart.cli import options as o
from headstart.cli.printing import notify, show
from headstart.cli.summary import summary_lines
from headstart.importing import loading_libraries
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Outputs, Wishes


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
    show(summary, summary_lines(summary), quiet=quiet, as_json=as_json)
