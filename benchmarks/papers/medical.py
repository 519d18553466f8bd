"""Duch and Adamczak's four medical tables: discriminants against a randomly started network."""

import time
from copy import deepcopy
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.store import Store, markdown, read_data, write_section
from headstart import HeadstartClassifier, starts

PAGE = "papers/duch.md"
TABLES = ("wisconsin", "hepatitis", "cleveland", "pima")
FOLDS, REPEATS, EPOCHS = 10, 5, 200
# Training has converged once its loss stays this near to its last value.
CONVERGED = 0.01
# Two units overlap when the cosine of their weights is beyond this, in either direction.
OVERLAP = 0.95
# A sigmoid is saturated when it is within the first of 0 or 1 on the second share of the rows.
SATURATED = (0.01, 0.9)

MLP = "random MLP"
PAPER = {
    "fisher": (96.8, 84.5, 84.2, "about 76.4"),
    "least_squares": (96.0, 86.4, 84.5, 77.5),
    MLP: (96.7, 82.1, 81.3, 76.4),
}
PEERS = {
    "fisher": ("scikit-learn's LDA", LinearDiscriminantAnalysis()),
    "least_squares": ("scikit-learn's least squares", RidgeClassifier(alpha=1e-8)),
}
OTHERS = ("ho_kashyap", "logistic", "quadratic", "dipol", "prototypes")
NETWORKS: dict[str, dict[str, Any]] = {name: {"start": name} for name in (*PEERS, *OTHERS)} | {
    MLP: {"start": "uniform", "hidden_layer_sizes": (8,), "activation": "logistic"},
    "fisher, 4 planes": {"start": starts.Fisher(clusters_per_class=2)},
    "fisher, 8 planes": {"start": starts.Fisher(clusters_per_class=4)},
    "least_squares, 4 planes": {"start": starts.LeastSquares(clusters_per_class=2)},
    "least_squares, 8 planes": {"start": starts.LeastSquares(clusters_per_class=4)},
}


def network(name: str, *, trained: bool) -> HeadstartClassifier:
    """Trained networks get full batches and no guard, so that training shows its own effect."""
    epochs = EPOCHS if trained else 0
    return HeadstartClassifier(
        **NETWORKS[name], epochs=epochs, batch_size=1000, guard=False, device="cpu"
    )


def peer(name: str) -> Any:
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), PEERS[name][1])


def cross_validate(model: Any, table: pd.DataFrame, repeats: int = REPEATS) -> dict[str, Any]:
    """Each repeat's accuracy, the median time of a fit, and the networks' mean diagnostics."""
    X, y = table.drop(columns="class"), table["class"].to_numpy()
    splits = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=0).split(X, y)
    right, times, diagnoses = np.zeros(repeats), [], []
    for fold, (train, test) in enumerate(splits):
        fitted, rows, ours = clone(model), X.iloc[train], isinstance(model, HeadstartClassifier)
        if ours:
            fitted.set_params(random_state=fold)
        began = time.process_time()
        fitted.fit(rows, y[train])
        times.append(time.process_time() - began)
        right[fold // FOLDS] += np.sum(fitted.predict(X.iloc[test]) == y[test])
        diagnoses.append(diagnose(fitted, rows) if ours else {})
    return {
        "accuracy": (100 * right / len(y)).round(2).tolist(),
        "ms": round(1000 * float(np.median(times)), 1),
    } | pd.DataFrame(diagnoses).mean().round(2).to_dict()


def diagnose(model: HeadstartClassifier, X: pd.DataFrame) -> dict[str, float]:
    """Epochs to converge, and the hidden sigmoids: all, overlapping another, and saturated on X."""
    curve = np.array(model.loss_curve_ or [0.0])
    far = np.flatnonzero(np.abs(curve - curve[-1]) > CONVERGED)
    found = {"epochs": far.max(initial=-1) + 1, "units": 0, "overlapping": 0, "saturated": 0}
    for weight, activations in _sigmoid_layers(model, X):
        directions = torch.nn.functional.normalize(weight, dim=1)
        cosines = (directions @ directions.T).fill_diagonal_(0).abs()
        flat = (activations - 0.5).abs() > 0.5 - SATURATED[0]
        found["units"] += len(weight)
        found["overlapping"] += int((cosines.amax(dim=1) > OVERLAP).sum())
        found["saturated"] += int((flat.float().mean(dim=0) >= SATURATED[1]).sum())
    return found


def _sigmoid_layers(model: HeadstartClassifier, X: pd.DataFrame) -> list[tuple[torch.Tensor, ...]]:
    """The weights and activations of each linear module whose output goes through a sigmoid."""
    # A model that has predicted goes on with the float64 copy of its network, which has no hooks.
    model, calls = deepcopy(model), []
    for module in model.network_.modules():
        module.register_forward_hook(lambda module, _, output: calls.append((module, output)))
    model.predict(X)
    return [
        (module.weight.detach(), after)
        for (module, before), (_, after) in pairwise(calls)
        if hasattr(module, "weight") and torch.equal(before.sigmoid(), after)
    ]


def write_tables(results: pd.DataFrame) -> None:
    runs = {key: part.set_index("table") for key, part in results.groupby(["model", "trained"])}
    tables = [table.capitalize() for table in TABLES]

    def accuracy(name: str, trained: bool = False) -> list[str]:
        repeats = runs[name, trained].accuracy[list(TABLES)]
        return [f"{np.mean(each):.1f} ± {np.std(each, ddof=1):.1f}" for each in repeats]

    def both(name: str) -> list[list[str]]:
        return [[name, "untrained", *accuracy(name)], ["", "trained", *accuracy(name, True)]]

    def by_table(name: str, trained: bool, column: str) -> str:
        return " / ".join(f"{value:.0f}" for value in runs[name, trained][column][list(TABLES)])

    def counts(name: str, column: str) -> str:
        return " → ".join(f"{runs[name, trained][column].mean():.1f}" for trained in (False, True))

    lines: list[list[Any]] = []
    for name, (title, _) in PEERS.items():
        lines += [*both(name), ["", "paper", *PAPER[name]], ["", title, *accuracy(title)]]
    lines += [*both(MLP), ["", "paper, trained", *PAPER[MLP]]]
    lines += [line for name in OTHERS for line in both(name)]
    write_section(PAGE, "medical", markdown(["", "", *tables], lines))

    lines = [[title, by_table(title, False, "ms"), "", ""] for title, _ in PEERS.values()]
    for name in (*PEERS, *OTHERS, MLP):
        times = [by_table(name, trained, "ms") for trained in (False, True)]
        lines.append([name, *times, by_table(name, True, "epochs")])
    header = ["", "ms, untrained", "ms, trained", "epochs to converge"]
    write_section(PAGE, "medical-cost", markdown(header, lines))

    planes = [name for name in NETWORKS if name.endswith("planes")]
    lines = [
        [name, f"{runs[name, False].units.mean():.1f}"]
        + [counts(name, column) for column in ("overlapping", "saturated")]
        for name in (MLP, *planes, "dipol", "prototypes")
    ]
    write_section(PAGE, "medical-units", markdown(["", "units", "overlapping", "saturated"], lines))
    lines = [line for name in planes for line in both(name)]
    write_section(PAGE, "medical-planes", markdown(["", "", *tables], lines))


def main() -> None:
    store = Store("duch_medical")
    models = {(PEERS[name][0], False): peer(name) for name in PEERS} | {
        (name, trained): network(name, trained=trained)
        for trained in (False, True)
        for name in NETWORKS
    }
    for name in TABLES:
        table = read_data(f"papers/{name}")
        for (title, trained), model in models.items():
            store.run(
                partial(cross_validate, model, table), table=name, model=title, trained=trained
            )
    write_tables(store.frame())


if __name__ == "__main__":
    main()
