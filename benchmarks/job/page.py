"""The tables of docs/benchmarks/whole-job.md, from the stored runs."""

from itertools import product
from typing import Any

import pandas as pd

from benchmarks.job.peers import ACCURACY, AUDIT_SIZES
from benchmarks.job.tables import FRESH, GROUPS
from benchmarks.store import Store, markdown, write_csv, write_section

PAGE = "benchmarks/whole-job.md"
# A peer stops teaching once the mistakes that it expects are at most so many times those allowed,
# or once it has so many labels.
DOUBTS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3)
MOST_TAUGHT = (50, 100, 200, 400, 800, 1600, 4000)
# What a user without a planner might choose.
USUAL_RULE = (0, 200, 200)
COUNT_FIGURES = ["covers", "covers_known", "width", "error", "uncorrected"]


def peer_labels(run: dict[str, Any], doubt: float, most: int, audit: int) -> int:
    stops = (x for x in run["rounds"] if x["doubt"] <= doubt or x["taught"] >= most)
    return next(stops, run["rounds"][-1])["totals"][str(audit)]


def best_peer(runs: list[dict[str, Any]], rules: list[tuple[float, int, int]]) -> pd.DataFrame:
    """By table, the labels of the one peer and rule that need the fewest over these tables."""
    options = [
        pd.DataFrame(
            {
                run["table"]: {"labels": peer_labels(run, *rule), "peer": name}
                for run in runs
                if run["method"] == name
            }
        ).T
        for name, rule in product(sorted({run["method"] for run in runs}), rules)
    ]
    return min(options, key=lambda option: option["labels"].sum())


def all_jobs() -> pd.DataFrame:
    runs = Store("job").rows
    jobs = pd.DataFrame(
        {"table": run["table"], "rows": run["rows"], **job} for run in runs for job in run["jobs"]
    )
    return jobs.assign(broken=jobs["accuracy"] < 100 * ACCURACY)


def whole_job(jobs: pd.DataFrame, peers: list[dict[str, Any]]) -> pd.DataFrame:
    frame = jobs.groupby("table", sort=False).mean()
    frame["labels"] = frame[["teach", "audit", "review"]].sum(axis=1)
    frame["group"] = frame.index.str.split("/").str[0]
    every_rule = list(product(DOUBTS, MOST_TAUGHT, AUDIT_SIZES))
    for tables in frame.groupby("group").groups.values():
        runs = [run for run in peers if run["table"] in tables]
        tuned = best_peer(runs, every_rule)
        frame.loc[tables, "peer"] = tuned["peer"]
        frame.loc[tables, "tuned"] = tuned["labels"].astype(int)
        frame.loc[tables, "usual"] = best_peer(runs, [USUAL_RULE])["labels"].astype(int)
    return frame


def write_whole_job() -> None:
    frame = whole_job(all_jobs(), Store("job_peers").rows)
    fresh = frame[frame["group"].isin(FRESH)]

    def saving(part: pd.DataFrame, peer: str) -> str:
        return f"{part[peer].mean():,.0f} ({1 - part['labels'].sum() / part[peer].sum():.0%})"

    def summary(parts: dict[str, pd.DataFrame]) -> str:
        lines = [
            [
                f"{len(part)} {name}",
                *(f"{part[x].mean():,.0f}" for x in ("rows", "labels")),
                *(saving(part, x) for x in ("usual", "tuned")),
                f"{1 - part['broken'].mean():.0%}",
            ]
            for name, part in parts.items()
        ]
        peers = "best peer (saved)", "the same, tuned in hindsight"
        return markdown(["tables", "rows", "headstart", *peers, "promise kept"], lines)

    def of(group: str) -> pd.DataFrame:
        return frame[frame["group"] == group]

    headline = {"of text": of("fresh text"), "of numbers and categories": of("fresh numbers")}
    table = summary(headline | {"in all": fresh})
    write_section(PAGE, "fresh", table)
    saved = 1 - fresh["labels"].sum() / fresh["usual"].sum()
    lead = f"**{saved:.0%} fewer labels for the whole job**, on tables that nothing was tuned on:"
    write_section("../README.md", "fresh", f"{lead}\n\n{table}")
    names = dict(zip(GROUPS, ("of the suite", "of business", "with text"), strict=True))
    write_section(PAGE, "development", summary({name: of(x) for x, name in names.items()}))
    columns = {"labels": "headstart", "usual": "best peer", "tuned": "tuned"}
    lines = {
        table: [table, *(round(row[name]) for name in columns), round(row["accuracy"], 1)]
        for table, row in frame.iterrows()
    }
    header = ["table", *columns.values(), "right, %"]
    write_csv("benchmarks/whole-job.csv", header, lines.values())


def write_counts() -> None:
    models = pd.DataFrame(model for run in Store("counts").rows for model in run["models"])
    cases = {
        "50 random": models[models["labels"] == "random"],
        "50 random and 150 suggested": models[models["labels"] == "taught"],
        "when the job stops": all_jobs(),
    }
    lines = [
        [title, f"{len(found):,}", *(f"{x:.1%}" for x in found[COUNT_FIGURES].mean())]
        for title, found in cases.items()
    ]
    header = ["labels", "runs", "covers", "of classes with a label", "width", "error"]
    write_section(
        "benchmarks/goals.md",
        "counts",
        markdown([*header, "error of the predictions' count"], lines),
    )


def write_find() -> None:
    runs = Store("find").frame()
    table = runs.pivot_table("read", "table", "method", sort=False)[["headstart", "peer"]]
    table.insert(0, "wanted", runs.groupby("table")["wanted"].first())
    table.loc["mean"] = table.mean()
    lines = [[name.split("/")[-1], *(f"{x:.1f}%" for x in row)] for name, row in table.iterrows()]
    write_section(
        "benchmarks/goals.md", "find", markdown(["table", "rare class", "headstart", "peer"], lines)
    )


def main() -> None:
    write_whole_job()
    write_counts()
    write_find()
