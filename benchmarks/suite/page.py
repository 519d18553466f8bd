"""The suite's tables and plot, written into docs/benchmarks.md from the stored results."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.store import DOCS, Store, markdown, write_section
from benchmarks.suite.protocol import ROBOT, covered, tables
from benchmarks.suite.runs import CASES, HEADSTART, Case

PAGE = "benchmarks.md"
SHOWN = [HEADSTART, "CatBoost", "extra trees", "logistic regression"]
TITLES = {"stratified": "", "random": ", drawn at random", "balanced": ", as many in each class"}


def main() -> None:
    results = pd.concat([Store("suite").frame(), Store("suite_peers").frame()], ignore_index=True)
    suite = results[results.table != ROBOT]
    write_section(PAGE, "means", _means(suite))
    write_section(PAGE, "leads", _leads(suite))
    write_section(PAGE, "tables", _by_table(_of(results, CASES[0])))
    write_section("../README.md", "headline", _headline(suite))
    _plot(suite)


def _of(results: pd.DataFrame, case: Case) -> pd.DataFrame:
    return results[(results.labels == case.labels) & (results.how == case.how)]


def _title(case: Case) -> str:
    return f"{case.labels} labels{TITLES[case.how]}"


def _complete(results: pd.DataFrame) -> pd.DataFrame:
    """Only the draws that a method has finished on every table."""
    finished = results.groupby(["method", "draw"]).table.transform("size") == len(tables())
    return results[finished]


def _means(suite: pd.DataFrame) -> str:
    def cell(runs: pd.DataFrame, case: Case) -> str:
        runs = _complete(_of(runs, case))
        if runs.empty:
            return "not run"
        draws = runs.draw.nunique()
        fewer = f" ({draws} of {case.draws} draws)" if draws < case.draws else ""
        return f"{runs.accuracy.mean():.1f} / {runs.log_loss.mean():.3f}{fewer}"

    first = _of(suite, CASES[0]).groupby("method")
    seconds = _of(suite, CASES[0]).query("draw == 0").groupby("method").seconds.median()
    lines = [
        [name, *(cell(suite[suite.method == name], case) for case in CASES), f"{seconds[name]:.1f}"]
        for name in first.accuracy.mean().sort_values(ascending=False).index
    ]
    return markdown(["", *map(_title, CASES), "seconds"], lines)


def _headline(suite: pd.DataFrame) -> str:
    means = _accuracies(suite).reindex(columns=SHOWN)
    lines = [[labels, *row.map("{:.1f}".format)] for labels, row in means.iterrows()]
    return markdown(["labels", *means], lines)


def _accuracies(suite: pd.DataFrame) -> pd.DataFrame:
    """Mean accuracy, with a row for each number of labels and a column for each method."""
    cases = [case for case in CASES if case.how == "stratified"]
    means = [_complete(_of(suite, case)).groupby("method").accuracy.mean() for case in cases]
    return pd.DataFrame(means, index=[str(case.labels) for case in cases])


def _leads(suite: pd.DataFrame) -> str:
    """Against each peer on the runs that both have; the best peer is the one least behind."""
    cases = [(_title(case), _complete(_of(suite, case))) for case in CASES]
    for title, half in (("development", tables()[::2]), ("confirmation", tables()[1::2])):
        cases.append((f"50 labels, {title} half", cases[0][1][cases[0][1].table.isin(half)]))
    lines = []
    for title, runs in cases:
        wide = runs.pivot(index=["table", "draw"], columns="method", values="accuracy")
        if HEADSTART in wide and wide.shape[1] > 1:
            leads = wide.drop(columns=HEADSTART).rsub(wide[HEADSTART], axis=0).mean()
            share, width = covered(runs[runs.method == HEADSTART])
            lines.append(
                [title, leads.idxmin(), f"{leads.min():+.1f}", f"{share:.0%}", f"{width:.1f}"]
            )
    header = ["case", "best peer", "lead, points", "interval covers", "median width"]
    return markdown(header, lines)


def _by_table(runs: pd.DataFrame) -> str:
    wide, lines = runs.pivot_table(index="table", columns="method", values="accuracy"), []
    for name, row in wide.loc[[*tables(), ROBOT]].iterrows():
        peers = row.drop(HEADSTART)
        winner = f"{peers.idxmax()}, {peers.max():.1f}" if peers.max() > row[HEADSTART] else ""
        lines.append([name, *(f"{row[method]:.1f}" for method in SHOWN), winner])
    return markdown(["table", *SHOWN, "a peer wins"], lines)


def _plot(suite: pd.DataFrame) -> None:
    means = _accuracies(suite).dropna(axis=1, thresh=2)
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name in means.iloc[0].sort_values(ascending=False).index:
        style = {"color": "black", "linewidth": 2.5} if name == HEADSTART else {"linewidth": 1}
        axes.plot(means[name], marker="o", markersize=4, label=name, **style)
    axes.set(xlabel="labels", ylabel=f"mean test accuracy on {len(tables())} tables, %")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "accuracy.png", dpi=110)
