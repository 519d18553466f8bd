"""The tables of docs/job-benchmarks.md, from the stored runs."""

from itertools import product
from typing import Any

import pandas as pd
from scipy.stats import gmean

from benchmarks.job.peers import ACCURACY, AUDIT_SIZES
from benchmarks.job.tables import GROUPS
from benchmarks.store import Store, markdown, write_section

PAGE = "job-benchmarks.md"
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

    def saving(part: pd.DataFrame, peer: str) -> str:
        ratios = part["labels"].sum() / part[peer].sum(), gmean(part["labels"] / part[peer])
        return f"{part[peer].mean():,.0f}: " + " / ".join(f"{1 - x:.0%}" for x in ratios)

    parts = {group: frame[frame["group"] == group] for group in GROUPS} | {"all": frame}
    lines = [
        [
            f"{name} ({len(part)})",
            f"{part['labels'].mean():,.0f}",
            saving(part, "usual"),
            saving(part, "tuned"),
            part["peer"].iloc[0] if name in GROUPS else "",
            f"{part['broken'].mean():.1%}",
        ]
        for name, part in parts.items()
    ]
    header = ["tables", "headstart", "peer, fixed schedule", "peer, tuned schedule"]
    write_section(PAGE, "job", markdown([*header, "that peer", "promise broken"], lines))
    columns = ["rows", "teach", "audit", "review", "labels", "usual", "tuned", "rounds"]
    lines = [
        [table.split("/")[1], *(f"{row[name]:,.0f}" for name in columns), f"{row['accuracy']:.1f}"]
        for table, row in frame.iterrows()
    ]
    header = ["table", *columns[:4], "in all", "peer, fixed", "peer, tuned", "rounds", "accuracy"]
    write_section(PAGE, "job tables", markdown(header, lines))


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
    write_section(PAGE, "counts", markdown([*header, "error of the predictions' count"], lines))


def write_find() -> None:
    runs = Store("find").frame()
    table = runs.pivot_table("read", "table", "method", sort=False)[["headstart", "peer"]]
    table.insert(0, "wanted", runs.groupby("table")["wanted"].first())
    table.loc["mean"] = table.mean()
    lines = [[name.split("/")[-1], *(f"{x:.1f}%" for x in row)] for name, row in table.iterrows()]
    write_section(PAGE, "find", markdown(["table", "rare class", "headstart", "peer"], lines))


def main() -> None:
    write_whole_job()
    write_counts()
    write_find()
