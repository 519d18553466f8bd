"""Section 3 of Duch and Adamczak: logical rules on the thyroid table."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.papers import soft_rules
from benchmarks.store import DOCS, Store, markdown, read_data, write_section
from headstart import HeadstartClassifier
from headstart.starts import Rules

PAGE = "papers/duch.md"
SEEDS = range(5)
RULES = """\
if TSH >= {} and FTI < {} then 1
if {} <= TSH <= {} and FTI < {} and T3 < {} then 1
if TSH >= {} and {} <= FTI <= {} and TT4 < {} and on_thyroxine == 0 and thyroid_surgery == 0 then 2
else 3"""
# As printed, over 1,000 for the file's units.
THRESHOLDS = np.array(
    [0.0305, 0.0642, 0.0062, 0.0295, 0.0641, 0.0232, 0.006, 0.0643, 0.1867, 0.1485]
)
SLOPES = (3000, 1000, 300, 100, 30, 10)
COUNTS = ("train", "test", "rules", "conditions")
# Table 1: accuracy on the training and the test rows, and the run that stands for the row here.
TABLE_1 = [
    ("k-NN (Manhattan)", "", "93.8", "nearest neighbor"),
    ("Bayes rule", "97.0", "96.1", "naive Bayes"),
    ("BP + conjugate gradient", "94.6", "93.8", None),
    ("Best BP", "99.1", "97.6", "random MLP"),
    ("RPROP", "99.6", "98.0", None),
    ("Quickprop", "99.6", "98.3", None),
    ("BP + genetic optimization", "99.4", "98.4", None),
    ("Local adaptation rates", "99.6", "98.5", None),
    ("Cascade correlation", "100.0", "98.5", None),
    ("PVM", "99.8", "99.33", None),
    ("CART", "99.8", "99.36", "tree"),
    ("C-MLP2LN", "99.9", "99.36", "learned rules"),
]


def printed_rules(draw: int | None = None) -> str:
    """The paper's rules; with a draw, every threshold is off by up to 25%."""
    off = 1 if draw is None else np.random.default_rng(draw).uniform(0.75, 1.25, len(THRESHOLDS))
    return RULES.format(*(THRESHOLDS * off).round(6))


def _naive_bayes(seed: int) -> object:
    """On each column's deciles, since a normal density suits neither flags nor TSH."""
    train, _ = rows("train")
    edges = [np.unique(values.quantile(np.arange(1, 10) / 10)) for _, values in train.items()]
    bins = FunctionTransformer(
        lambda X: np.stack([e.searchsorted(X[c]) for e, c in zip(edges, X, strict=True)], axis=1)
    )
    return make_pipeline(bins, CategoricalNB(min_categories=10))


def _model(start: object, seed: int, **options: object) -> HeadstartClassifier:
    return HeadstartClassifier(start, random_state=seed, **options)


MODELS: dict[str, Callable[[int], object]] = {
    "printed rules, untrained": partial(_model, Rules(printed_rules()), epochs=0),
    "printed rules, trained": partial(_model, Rules(printed_rules())),
    "rough rules, untrained": lambda seed: _model(Rules(printed_rules(seed)), seed, epochs=0),
    "rough rules, trained": lambda seed: _model(Rules(printed_rules(seed)), seed),
    "learned rules": partial(_model, "rules"),
    "tree": partial(_model, "tree"),
    "random MLP": partial(
        _model,
        "he",
        hidden_layer_sizes=(10,),
        activation="tanh",
        scaling="standard",
        epochs=100,
        learning_rate=0.03,
    ),
    "nearest neighbor": lambda _: make_pipeline(StandardScaler(), KNeighborsClassifier(1, p=1)),
    "naive Bayes": _naive_bayes,
}
# Each takes the last slope and a draw. No guard, which would turn a softened network down.
SLOPE_MODELS: dict[str, Callable[[int, int], HeadstartClassifier]] = {
    "printed, untrained": lambda slope, seed: _model(
        Rules(printed_rules(), slopes=(slope, slope), crisp=False), seed, epochs=0
    ),
    "printed, trained from 3,000": lambda slope, seed: _model(
        Rules(printed_rules(), slopes=(3000, slope), crisp=False), seed, guard=False
    ),
    "rough, trained from 100": lambda slope, seed: _model(
        Rules(printed_rules(seed), slopes=(100, slope), crisp=False), seed, guard=False
    ),
}


@cache
def rows(part: str) -> tuple[pd.DataFrame, pd.Series]:
    table = read_data(f"papers/thyroid_{part}")
    return table.drop(columns="class"), table["class"]


def errors(model) -> dict[str, int]:
    """Fit on the training rows, and count the errors on both parts."""
    model.fit(*rows("train"))
    found = {p: int(np.sum(model.predict(rows(p)[0]) != rows(p)[1])) for p in ("train", "test")}
    if rules := getattr(model, "rules_", None):
        found |= {"rules": len(rules.rules) - 1, "conditions": len(rules.conditions)}
    return found


def _spread(values: pd.Series, digits: int = 0) -> str:
    low, middle, high = (f"{v:.{digits}f}" for v in (values.min(), values.median(), values.max()))
    return middle if low == high else f"{middle} ({low} to {high})"


def _table_1(runs: pd.DataFrame) -> str:
    lines = []
    for *quoted, name in TABLE_1:
        chosen = runs[runs["model"] == name]
        ours = [_spread(100 - 100 * chosen[p] / len(rows(p)[1]), 2) for p in ("train", "test")]
        lines.append([*quoted, *([name, *ours] if name else ["not rerun", "", ""])])
    return markdown(["method", "paper, training", "paper, test", "here", "training", "test"], lines)


def _error_table(runs: pd.DataFrame) -> str:
    lines = [
        [name, *(_spread(chosen[c]) if chosen[c].notna().all() else "" for c in COUNTS)]
        for name, chosen in runs.groupby("model", sort=False)
        if "rules" in name or name == "tree"
    ]
    return markdown(["model", "training errors", "test errors", "rules", "conditions"], lines)


def _slope_table(runs: pd.DataFrame) -> str:
    cells = runs.groupby(["slope", "model"])["test"].apply(_spread).unstack()[list(SLOPE_MODELS)]
    return markdown(["last slope", *SLOPE_MODELS], cells[::-1].itertuples())


def _slope_plot(runs: pd.DataFrame) -> None:
    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, chosen in runs.groupby("model", sort=False):
        axes.loglog(chosen.groupby("slope")["test"].median(), "o-", label=name)
    axes.axhline(22, color="gray", linestyle=":", label="the paper's rules")
    axes.set(xlabel="last slope", ylabel="test errors")
    axes.legend()
    figure.savefig(DOCS / "images" / "duch-slopes.png", dpi=110)


def main() -> None:
    runs, slopes = Store("duch_thyroid"), Store("duch_slopes")
    for name, make in MODELS.items():
        for seed in SEEDS:
            runs.run(partial(errors, make(seed)), model=name, seed=seed)
    for name, make in SLOPE_MODELS.items():
        for slope in SLOPES:
            # Training on all rows at once draws nothing at random, so only rough rules vary.
            for seed in SEEDS if name.startswith("rough") else SEEDS[:1]:
                slopes.run(partial(errors, make(slope, seed)), model=name, slope=slope, seed=seed)
    write_section(PAGE, "thyroid-table-1", _table_1(runs.frame()))
    write_section(PAGE, "thyroid-errors", _error_table(runs.frame()))
    write_section(PAGE, "thyroid-slopes", _slope_table(slopes.frame()))
    _slope_plot(slopes.frame())
    soft_rules.figure_1()
    write_section(PAGE, "graded-target", soft_rules.graded_table())


if __name__ == "__main__":
    main()
