"""The stored results as the tables of two pages."""

import numpy as np

from benchmarks.store import Store, markdown, write_section


def write_doubts() -> None:
    runs, lines = Store("doubts").frame(), []
    for name in ("estimate", "estimate_left"):
        runs[name] = runs[name].str[0]
    names = ["headstart", "cleanlab", "estimate", "checked", "left", "estimate_left"]
    for name, part in [*runs.groupby("table", sort=False), ("mean", runs)]:
        lines.append([name, *(f"{x:.1f}" for x in part[names].mean())])
    header = ["table", "found", "by cleanlab", "estimated", "checked", "left", "estimated left"]
    write_section("benchmarks/labels.md", "doubts", markdown(header, lines))


def write_slips() -> None:
    lines = []
    for (name, rate), part in Store("slips").frame().groupby(["table", "rate"], sort=False):
        true = np.sum(part["right"] >= part["stated"] - 1e-9)
        labels = (f"{part[x].mean():.0f}" for x in ("rows", "given"))
        shares = (f"{part[x].mean():.1%}" for x in ("stated", "right"))
        lines.append([name, f"{rate:.0%}", *labels, *shares, f"{true} of {len(part)}"])
    header = ["table", "slips", "rows labeled", "labels given", "stated", "right", "true in"]
    write_section("benchmarks/labels.md", "slips", markdown(header, lines))


def write_people() -> None:
    runs = Store("people").frame()
    lines = [
        [x["table"], f"{x['alpha']:.4f}", f"{x['krippendorff']:.4f}"]
        + [f"{x[y]:.1%}" if x[y] > 0 else "" for y in ("headstart", "majority", "Dawid-Skene")]
        for x in runs.to_dict("records")
    ]
    header = ["table", "alpha", "by `krippendorff`", "joined label", "majority", "Dawid-Skene"]
    write_section("benchmarks/labels.md", "people", markdown(header, lines))


def write_team() -> None:
    lines = Store("team").frame()[["people", "labels", "median", "slow"]].astype(object).to_numpy()
    header = ["people", "labels", "median, ms", "95th percentile, ms"]
    write_section("benchmarks/labels.md", "team", markdown(header, lines))


def main() -> None:
    write_doubts()
    write_slips()
    write_people()
    write_team()
