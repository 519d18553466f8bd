"""Writes the tables of docs/benchmarks/guesses.md from the stored results."""

import pandas as pd

from benchmarks.guesses.tables import TABLES
from benchmarks.store import Store, markdown, write_section

PAGE = "benchmarks/guesses.md"


def _flat(store: str, key: str) -> pd.DataFrame:
    rows = Store(store).rows
    return pd.DataFrame([{**row, **run} for row in rows for run in row[key]]).drop(columns=key)


def _table(columns: dict[str, pd.Series], form: str, last: str | None = "mean") -> str:
    frame = pd.DataFrame(columns).reindex(TABLES)
    if last:
        frame.loc[last] = frame.agg(last)
    return markdown(["table", *frame], frame.map(form.format).itertuples())


def accuracy() -> str:
    means = _flat("guesses", "runs").groupby(["labels", "table"]).mean()
    columns = {"guesses alone": means["guesses"][50], "no label": means["headstart"][0]}
    columns["20 labels"] = means["headstart"][20]
    for labels in (50, 200):
        columns[f"{labels} labels"] = means["headstart"][labels]
        columns[f"regression, {labels}"] = means["regression"][labels]
    return _table(columns, "{:.1f}")


def finishing() -> str:
    jobs = _flat("guesses_finishing", "jobs")
    labels = jobs.groupby(["accuracy", "method", "table"])["labels"].mean()
    columns, lines = {}, []
    for goal, own in jobs.groupby("accuracy"):
        theirs, ours = labels[goal, "BARGAIN"], labels[goal, "headstart"]
        columns |= {f"{goal:.0%}: BARGAIN": theirs, f"{goal:.0%}: headstart": ours}
        broken = (own["right"] < 100 * goal - 1e-9).groupby(own["method"]).mean()
        lines.append(
            f"At {goal:.0%}, headstart takes {ours.sum() / theirs.sum():.0%} of BARGAIN's labels "
            f"in all, and {(ours / theirs).mean():.0%} in the mean over the tables. The finished "
            f"table was below the goal in {broken['headstart']:.1%} of its jobs, and in "
            f"{broken['BARGAIN']:.1%} of BARGAIN's."
        )
    return "\n\n".join([_table(columns, "{:,.0f}", "sum"), " ".join(lines)])


def intervals() -> str:
    early, jobs = _flat("guesses", "runs"), _flat("guesses_finishing", "jobs")
    asked = Store("guesses_asking").frame()
    cases = {f"{n} random labels": x for n, x in early.groupby("labels") if n}
    cases |= {f"the stop at {goal:.0%}": x for goal, x in jobs.groupby("accuracy")}
    cases["the stop at 90%, with answers that were asked for"] = asked
    lines = []
    for case, runs in cases.items():
        runs = runs.dropna(subset="covers").astype({"covers": float})
        worst = runs.groupby("table")["covers"].mean().min()
        shares = (f"{x:.0%}" for x in (runs["covers"].mean(), worst))
        lines.append([case, len(runs), *shares, f"{100 * runs['width'].mean():.1f}"])
    table = markdown(["after", "runs", "covers", "on the worst table", "width in points"], lines)
    own = early["estimate_covers"].dropna().astype(float).mean()
    return (
        f"{table}\n\nThe estimate of the model's own accuracy covers in {own:.0%} of those draws."
    )


def asking() -> str:
    means = Store("guesses_asking").frame().groupby(["table", "share"]).mean(numeric_only=True)
    lines = []
    for (name, share), x in means.iterrows():
        labels = f"{x.labels:,.0f}" if share else ""
        lines.append([name, f"{share:.0%}", f"{x.unlabeled:.1f}", f"{x.labeled:.1f}", labels])
    return markdown(
        ["table", "rows asked", "no label", "50 labels", "labels to finish at 90%"], lines
    )


def main() -> None:
    for section in (accuracy, finishing, intervals, asking):
        write_section(PAGE, section.__name__, section())
