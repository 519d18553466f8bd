"""Figures 2, 3 and 4."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.papers.peng.published import TABLE_3
from benchmarks.papers.peng.two_points import GRID, POINTS
from benchmarks.store import DOCS

# Blue for the base model and red for the pretrained one, as in the paper.
COLORS = {"he": "tab:blue", "shuffle": "tab:red", "random labels": "tab:red", "auto": "black"}


def figure_2(curves: pd.DataFrame) -> None:
    figure = Figure((10, 2.8), layout="constrained")
    panels = curves.groupby(["activation", "deviation"])
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, ((activation, deviation), runs) in zip(row, panels, strict=True):
        for curve in runs["curve"]:
            axes.plot(GRID, curve, color="tab:blue", alpha=0.5, linewidth=1)
        axes.plot(POINTS, POINTS, "o", color="black")
        axes.set(title=f"{activation}, deviation {deviation}", xlabel="input", ylim=(-3, 3))
    row[0].set_ylabel("output")
    _save(figure, 2)


def figure_3(runs: pd.DataFrame) -> None:
    figure = Figure((10, 2.8), layout="constrained")
    tables = [table for table in TABLE_3 if not table.endswith("_small")]
    row = figure.subplots(1, len(tables))
    for axes, table in zip(row, tables, strict=True):
        for method in ("he", "random labels"):
            chosen = runs[(runs["setting"] == table) & (runs["method"] == method)]
            axes.scatter(chosen["method"], chosen["accuracy"], color=COLORS[method], alpha=0.5)
        low, high = axes.get_ylim()
        axes.set(title=table, xlim=(-0.5, 1.5), ylim=(low, min(high, 100.3)))
    row[0].set_ylabel("test accuracy (%)")
    _save(figure, 3)


def figure_4(runs: pd.DataFrame) -> None:
    figure = Figure((10, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, experiment in ((left, "labels"), (right, "separation")):
        for method, chosen in runs[runs["experiment"] == experiment].groupby("method", sort=False):
            accuracy = chosen["accuracy"].groupby(chosen["setting"].astype(float))
            mean, color = accuracy.mean(), COLORS[method]
            axes.plot(mean, "o-", color=color, label=method)
            axes.fill_between(mean.index, accuracy.min(), accuracy.max(), color=color, alpha=0.15)
    left.set(xscale="log", xlabel="labeled rows", ylabel="test accuracy (%)")
    right.set(xlabel="class separation")
    right.legend()
    _save(figure, 4)


def _save(figure: Figure, number: int) -> None:
    figure.savefig(DOCS / "images" / f"peng-figure-{number}.png", dpi=90)
