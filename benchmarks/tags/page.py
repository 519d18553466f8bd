"""Writes the tables of docs/benchmarks/codebook.md from the stored results."""

import numpy as np
import pandas as pd

from benchmarks.store import Store, markdown, write_section
from benchmarks.tags.tables import TABLES

PAGE = "benchmarks/codebook.md"
TITLES = {"headstart": "headstart", "unnamed": "without the names", "regression": "regression"}


def accuracy() -> str:
    runs = pd.concat([Store("tags").frame(), Store("tags_setfit").frame()])
    means = runs.groupby(["labels", "method", "table"])[["micro", "macro"]].mean()
    columns = {}
    for labels in sorted(set(runs["labels"])):
        for method, title in (TITLES | {"SetFit": "SetFit"}).items():
            if (labels, method) in means.index:
                own = means.loc[labels, method].copy()
                if len(own) == len(TABLES):
                    own.loc["mean"] = own.mean()
                cells = own.map("{:.1f}".format).agg(" / ".join, axis=1)
                columns[f"{labels} labels: {title}"] = cells
    return markdown(
        ["table", *columns],
        pd.DataFrame(columns).reindex([*TABLES, "mean"]).fillna("").itertuples(),
    )


def finishing() -> str:
    lines = []
    for row in Store("tags_finishing").rows:
        jobs, goal = pd.DataFrame(row["jobs"]), 100 * row["accuracy"]
        labels = f"{jobs['labels'].mean():,.0f} of {row['rows']:,}"
        kept = f"{(jobs['right'] >= goal - 1e-9).sum()} of {len(jobs)}"
        reached, covered = f"{jobs['right'].mean():.1f}", f"{jobs['covered'].mean():.0%}"
        lines.append([row["table"], f"{goal:.0f}%", labels, reached, kept, covered])
    return markdown(
        ["table", "promised", "labels", "mean F1 reached", "kept", "counts covered"], lines
    )


def speed() -> str:
    rows = Store("tags_speed").rows
    tags, classes = ([np.median(x[task]) for x in rows] for task in ("tags", "classification"))
    return (
        f"With 40 tags and {rows[0]['labels']} to {rows[-1]['labels']:,} labels, the median "
        f"step takes {min(tags):.2f} to {max(tags):.2f} seconds. With the first tag as a class, it "
        f"takes {min(classes):.2f} to {max(classes):.2f}."
    )


def parents() -> str:
    keys = ("with", "without", "with_parent", "without_parent")
    rows = Store("tags_parents").rows
    lines = [[x["table"], x["labels"], *(f"{x[key]:.1f}" for key in keys)] for x in rows]
    return markdown(
        ["table", "labels", "class", "without parents", "parent", "without parents"], lines
    )


def main() -> None:
    for section in (accuracy, finishing, speed, parents):
        write_section(PAGE, section.__name__, section())
