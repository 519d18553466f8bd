"""The tables and the plot of docs/benchmarks/accuracy.md, written from the stored results."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.store import DOCS, Store, markdown, write_csv, write_section
from benchmarks.suite.protocol import ROBOT, covered, tables
from benchmarks.suite.runs import BUSINESS_CASES, CASES, HEADSTART, Case

PAGE = "benchmarks/accuracy.md"
TITLES = {"stratified": "", "random": ", drawn at random", "balanced": ", as many in each class"}


def main() -> None:
    results = pd.concat([Store("suite").frame(), Store("suite_peers").frame()], ignore_index=True)
    suite, business = (results[results.table.isin(tables(x))] for x in ("suite", "business"))
    write_section(PAGE, "means", _means(suite, CASES))
    write_section(PAGE, "business", _means(business, BUSINESS_CASES))
    leads = [_lead("suite", suite, case) for case in CASES]
    leads += [_lead("business", business, case) for case in BUSINESS_CASES]
    header = ["tables", "case", "best peer", "lead, points", "interval covers", "median width"]
    write_section(PAGE, "leads", markdown(header, leads))
    _write_by_table(_of(results, CASES[0]))
    _plot(suite)


def _of(results: pd.DataFrame, case: Case) -> pd.DataFrame:
    """Only the draws that a method has finished on every table."""
    runs = results[(results.labels == case.labels) & (results.how == case.how)]
    return runs[runs.groupby(["method", "draw"]).table.transform("size") == runs.table.nunique()]


def _title(case: Case) -> str:
    return f"{case.labels} labels{TITLES[case.how]}"


def _means(results: pd.DataFrame, cases: tuple[Case, ...]) -> str:
    def cell(method: str, case: Case) -> str:
        runs = _of(results, case)
        runs = runs[runs.method == method]
        if runs.empty:
            return "not run"
        draws = runs.draw.nunique()
        fewer = f" ({draws} of {case.draws} draws)" if draws < case.draws else ""
        return f"{runs.accuracy.mean():.1f} / {runs.log_loss.mean():.3f}{fewer}"

    ranked = _accuracies(results).iloc[0].sort_values(ascending=False).index
    lines = [[method, *(cell(method, case) for case in cases)] for method in ranked]
    return markdown(["", *map(_title, cases)], lines)


def _accuracies(results: pd.DataFrame) -> pd.DataFrame:
    """Mean accuracy, with a row for each number of labels and a column for each method."""
    cases = [case for case in CASES if case.how == "stratified"]
    means = [_of(results, case).groupby("method").accuracy.mean() for case in cases]
    return pd.DataFrame(means, index=[str(case.labels) for case in cases]).dropna(how="all")


def _lead(name: str, results: pd.DataFrame, case: Case) -> list[str]:
    """Against each peer on the runs that both have; the best peer is the one least behind."""
    runs = _of(results, case)
    wide = runs.pivot(index=["table", "draw"], columns="method", values="accuracy")
    leads = wide.drop(columns=HEADSTART).rsub(wide[HEADSTART], axis=0).mean()
    share, width = covered(runs[runs.method == HEADSTART])
    best = [leads.idxmin(), f"{leads.min():+.1f}"]
    return [name, _title(case), *best, f"{share:.0%}", f"{width:.1f}"]


def _write_by_table(runs: pd.DataFrame) -> None:
    wide = runs.pivot_table(index="table", columns="method", values="accuracy")
    wide = wide.loc[[*tables("business"), *tables(), ROBOT]]
    write_csv("benchmarks/accuracy.csv", ["table", *wide], wide.round(1).itertuples())
    behind = (wide.max(axis=1) - wide[HEADSTART]).loc[lambda x: x > 0].sort_values()
    names = ", ".join(f"{table} ({points:.1f})" for table, points in behind.items())
    text = f"At 50 labels, some peer is ahead on {len(behind)} of {len(wide)} tables: {names}."
    write_section(PAGE, "tables", text)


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
