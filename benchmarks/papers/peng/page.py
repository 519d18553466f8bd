"""The tables of docs/papers/peng.md, from whatever results are stored."""

from collections.abc import Sequence

import pandas as pd

from benchmarks.papers.peng import plots
from benchmarks.papers.peng.experiments import REPLACED, STARTS
from benchmarks.papers.peng.published import TABLE_3, TABLE_4, TABLES, Line
from benchmarks.store import markdown, write_csv, write_section

NOT_RUN = "not run"
PAPER = ("paper, base", "paper, pretrained")
# The paper's columns, each with its number format.
MEASURES = {"train_loss": ".1e", "train_accuracy": ".1f", "test_loss": ".3f", "accuracy": ".2f"}
HEADER = ("table", "method", "runs", "train loss", "train accuracy", "test loss", "test accuracy")
# Experiments that vary one thing, and what to call it.
SWEEPS = {
    "labels": "labels",
    "separation": "separation",
    "classes": "classes",
    "clusters": "clusters a class",
    "noise": "share of wrong labels",
    "steps": "steps",
    "reuse": "layers reused",
    "freeze": "epochs frozen",
    "copies": "copies shuffled",
}


def write(curves: pd.DataFrame, fast: pd.DataFrame, literal: pd.DataFrame) -> None:
    tables = fast[fast["experiment"] == "tables"]
    harmed = fast[fast["experiment"].isin(["tables", "figure 3"])]
    sections = {
        "figure 2": _bends(curves),
        "figure 3": _random_labels(harmed),
        "table 3": _side_by_side(tables, TABLE_3, (*STARTS, REPLACED)),
        "table 4": _side_by_side(tables, TABLE_4, STARTS),
        "spread": _spread(tables),
    }
    # These runs take hours, so their tables stay as they are until `--literal` repeats them.
    if len(literal):
        sections |= {"literal": _literal(literal), "speed": _speed(literal)}
    for experiment, title in SWEEPS.items():
        sections[experiment] = _sweep(fast[fast["experiment"] == experiment], title)
    for name, text in sections.items():
        write_section("papers/peng.md", name, text)
    write_csv("papers/peng-tables.csv", HEADER, _all_columns(tables))
    plots.figure_2(curves)
    plots.figure_3(harmed)
    plots.figure_4(fast)


def _of(runs: pd.DataFrame, setting: object, method: str) -> pd.DataFrame:
    return runs[(runs["setting"] == setting) & (runs["method"] == method)]


def _plus_minus(mean: float, deviation: float, style: str) -> str:
    return f"{mean:{style}}" + ("" if pd.isna(deviation) else f" ± {deviation:{style}}")


def _cell(values: pd.Series, style: str = ".1f") -> str:
    return _plus_minus(values.mean(), values.std(), style) if len(values) else NOT_RUN


def _accuracy(runs: pd.DataFrame, setting: object, method: str) -> str:
    return _cell(_of(runs, setting, method)["accuracy"])


def _seeds(runs: pd.DataFrame) -> str:
    """How many runs stand behind each method's cells."""
    counts = runs.groupby(["method", "setting"], sort=False).size().groupby("method", sort=False)
    spans = {name: " to ".join(map(str, sorted({n.min(), n.max()}))) for name, n in counts}
    if len(set(spans.values())) == 1:
        return f"\n\nSeeds: {spans.popitem()[1]}."
    return "\n\nSeeds: " + ", ".join(f"{span} for {name}" for name, span in spans.items()) + "."


def _bends(curves: pd.DataFrame) -> str:
    rows = [
        [*key, len(runs), f"{runs['loss'].max():.0e}", _cell(runs["bend"], ".3f")]
        for key, runs in curves.groupby(["activation", "deviation"])
    ]
    return markdown(["activation", "deviation", "seeds", "largest final loss", "bend"], rows)


def _random_labels(runs: pd.DataFrame) -> str:
    methods = ("he", "random labels")
    runs = runs[runs["setting"].isin(TABLE_3) & runs["method"].isin(methods)]
    rows = [[table, *(_accuracy(runs, table, method) for method in methods)] for table in TABLE_3]
    return markdown(["table", *methods], rows) + _seeds(runs)


def _side_by_side(
    runs: pd.DataFrame, published: dict[str, tuple[Line, Line]], methods: Sequence[str]
) -> str:
    rows = [
        [table, *(_plus_minus(*line[-1], ".1f") for line in lines)]
        + [_accuracy(runs, table, method) for method in methods]
        for table, lines in published.items()
    ]
    return markdown(["table", *PAPER, *methods], rows) + _seeds(
        runs[runs["setting"].isin(published)]
    )


def _lines(table: str, runs: pd.DataFrame, methods: Sequence[str]) -> list[list[object]]:
    """The paper's two lines for a table above ours, in all of its columns."""
    rows: list[list[object]] = []
    for method, (train_loss, *test) in zip(PAPER, TABLES[table], strict=True):
        cells = zip((train_loss, (100, float("nan")), *test), MEASURES.values(), strict=True)
        # The paper's footnote: four of these ten runs did not converge and were left out.
        count = 6 if (table, method) == ("Redundant_20", PAPER[1]) else 10
        rows.append([table, method, count, *(_plus_minus(*pair, style) for pair, style in cells)])
    for method in methods:
        if len(chosen := runs[runs["method"] == method]):
            ours = (_cell(chosen[name], style) for name, style in MEASURES.items())
            rows.append([table, method, len(chosen), *ours])
    return rows


def _all_columns(runs: pd.DataFrame) -> list[list[object]]:
    blocks = (
        _lines(table, runs[runs["setting"] == table], (*STARTS, REPLACED)) for table in TABLES
    )
    return [row for block in blocks for row in block]


def _literal(runs: pd.DataFrame) -> str:
    methods = ("base", "replaced", "stacked")
    blocks = (_lines(table, chosen, methods) for table, chosen in runs.groupby("table", sort=False))
    return markdown(HEADER, [row for block in blocks for row in block])


def _speed(runs: pd.DataFrame) -> str:
    parts = ["pretraining", "replaced", "shuffle"]
    seconds = runs.pivot(index="table", columns="method", values="seconds")
    rows = [
        [table, f"{before:.0f}", f"{after:.0f}", f"{fast:.1f}", f"{(before + after) / fast:.0f}"]
        for table, before, after, fast in seconds.reindex(columns=parts).dropna().itertuples()
    ]
    header = ["table", "literal pretraining", "literal training", "shuffle", "times faster"]
    return markdown(header, rows)


def _spread(runs: pd.DataFrame) -> str:
    """On how many lines pretraining widens the deviation of test accuracy between seeds."""
    ours = runs.groupby(["setting", "method"])["accuracy"].std().unstack()
    paper = pd.DataFrame({name: [line[-1][1] for line in TABLES[name]] for name in TABLES}).T
    rows = []
    for source, pairs in (("paper", paper), ("shuffle against he", ours[["he", "shuffle"]])):
        for number, published in ((3, TABLE_3), (4, TABLE_4)):
            base, pretrained = pairs.reindex(list(published)).to_numpy().T
            medians = (f"{pd.Series(side).median():.2f}" for side in (base, pretrained))
            rows.append([source, number, *medians, f"{(pretrained > base).sum()} of {len(base)}"])
    header = ["source", "Table", "median, base", "median, pretrained", "lines where it is wider"]
    return markdown(header, rows)


def _sweep(runs: pd.DataFrame, title: str) -> str:
    if runs.empty:
        return NOT_RUN
    settings = runs["setting"].unique()
    rows = [
        [method, *(_accuracy(runs, setting, method) for setting in settings)]
        for method in runs["method"].unique()
    ]
    return markdown([title, *settings], rows) + _seeds(runs)
