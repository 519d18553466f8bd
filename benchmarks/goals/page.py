"""The stored results as the tables of three pages."""

import numpy as np
import pandas as pd

from benchmarks.goals.earlier import ACCURACY
from benchmarks.goals.recall import RECALL
from benchmarks.store import Store, markdown, write_section


def write_recall() -> None:
    runs = Store("recall").frame()
    runs["broken"] = 100.0 * (runs["recall"] < 100 * RECALL)
    plain = runs[runs["kind"] == "as it is"]
    parts = [*plain.groupby("table"), *((f"all, {x}", y) for x, y in runs.groupby("kind"))]
    lines = []
    for name, part in [*parts, ("all searches", runs)]:
        means = part.groupby("method")[["read", "broken"]].mean().loc[["headstart", "peer"]]
        lines.append([name, len(part) // 2, *(f"{x:.1f}%" for x in means.to_numpy().ravel())])
    header = ["table", "searches", "headstart reads", "broken", "the peer reads", "broken"]
    forecast, bound = runs[["forecast_holds", "bound_holds"]].mean()
    steps = (
        f"Of all steps, the forecast held the true reading in {forecast:.0%}, and the most that "
        f"may be left held in {bound:.0%}."
    )
    write_section("benchmarks/goals.md", "recall", f"{markdown(header, lines)}\n\n{steps}")


def write_margin() -> None:
    runs, lines = Store("margin").frame(), []
    for name, part in [*runs.groupby("table", sort=False), ("mean", runs)]:
        labels = (f"{part[x].mean():.0f}" for x in ("labels", "ppi", "plain"))
        covered = (f"{(part[x] / part['classes']).mean():.0%}" for x in ("covered", "ppi_covered"))
        lines.append([name.split("/")[-1], *labels, *covered])
    header = ["table", "headstart", "ppi_py", "plain sample", "covered", "covered by ppi_py"]
    write_section("benchmarks/goals.md", "margin", markdown(header, lines))


def write_earlier() -> None:
    runs, lines = Store("earlier").frame(), []
    for start, part in runs.groupby("start"):
        alone, learning = map(pd.DataFrame, part.sort_values("learning")["jobs"])
        labels = learning["labels"].mean(), alone["labels"].mean()
        kept = np.sum(learning["right"] >= 100 * ACCURACY)
        figures = *(f"{x:.0f}" for x in labels), f"{labels[0] / labels[1]:.0%}"
        lines.append([f"from report {start + 1:,}", *figures, f"{kept} of {len(learning)}"])
    header = ["in the order of dates", "with them", "alone", "ratio", "promise kept"]
    write_section("benchmarks/goals.md", "earlier", markdown(header, lines))


def main() -> None:
    write_recall()
    write_margin()
    write_earlier()
