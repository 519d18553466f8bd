"""A tree model that the user fitted, as a layer that makes its predictions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import __version__ as sklearn_version
from sklearn.utils import get_tags

from headstart.encoding import Column, category_text
from headstart.errors import InputError
from headstart.networks.trees import Trees
from headstart.starts.fitting import predictions
from headstart.starts.task import Task
from headstart.starts.trees.ensembles import (
    HISTOGRAM,
    Ensemble,
    histogram_categories,
    read_ensemble,
    with_sets,
)
from headstart.starts.trees.nodes import LEAF, Nodes, tree_layer

# Rows on which the copy is compared with the model.
CHECKED_ROWS = 500
# Of a probability or a standardized value: well above what float32 leaves over many trees.
TOLERANCE = 1e-3


def adopt(model: Any, task: Task) -> Trees:
    """The fitted ``model`` on the task's columns, giving the task's classes or units."""
    name = type(model).__name__
    if getattr(model, "n_outputs_", 1) > 1:
        raise InputError(f"The {name} predicts {model.n_outputs_} targets; a start predicts one")
    ensemble, positions = read_ensemble(model), _positions(model, task.columns)
    trees = _standardized(ensemble, task) if task.regression else _in_order(ensemble, model, task)
    if not isinstance(model, HISTOGRAM):
        trees = [replace(tree, threshold=_through_float32(tree.threshold)) for tree in trees]
    columns, categories = [task.columns[i] for i in positions], histogram_categories(model)
    members = {i: _encoded(known, columns[i]) for i, known in categories.items()}
    numbers = {
        i: _as_numbers(column, name)
        for i, column in enumerate(columns)
        if (column.has_codes or column.kind == "date") and i not in members
    }
    trees = [_on_table(tree, positions, members, numbers) for tree in trees]
    layer = tree_layer(trees, task, votes=ensemble.votes, groups=ensemble.groups)
    _check_copy(layer, model, task, positions, members, numbers)
    return layer


def _check_copy(
    layer: Trees,
    model: Any,
    task: Task,
    positions: np.ndarray,
    members: dict[int, np.ndarray],
    numbers: dict[int, np.ndarray],
) -> None:
    """Refuse a copy that differs from the model, which is read through private attributes."""
    rows = task.pool[:CHECKED_ROWS]
    if not isinstance(model, HISTOGRAM):  # which alone takes any float64
        cells = rows[:, positions]
        refused = np.abs(cells) > np.finfo(np.float32).max
        refused |= np.isnan(cells) & (not get_tags(model).input_tags.allow_nan)
        rows = rows[~refused.any(axis=1)]
    if not len(rows):
        return
    X = _decoded(rows[:, positions], model, members, numbers)
    if task.regression:
        mean, deviation = task.target_units
        expected = (model.predict(X)[:, None] - mean) / (deviation or 1)
    else:
        expected = model.predict_proba(X)[:, _class_order(model, task)]
    errors = np.abs(predictions(layer, rows, regression=task.regression) - expected).max(axis=1)
    if wrong := np.count_nonzero(errors > TOLERANCE * max(np.abs(expected).max(), 1)):
        raise InputError(
            f"The network copied from the {type(model).__name__} differs from it on {wrong} of "
            f"{len(rows)} rows, as can happen with a release of scikit-learn ({sklearn_version}) "
            "that stores trees in a new way; pass the model unfitted to have it grown here"
        )


def _decoded(
    cells: np.ndarray, model: Any, members: dict[int, np.ndarray], numbers: dict[int, np.ndarray]
) -> pd.DataFrame:
    """Encoded cells as the model takes them."""
    X = pd.DataFrame(cells)
    for i, values in numbers.items():
        X[i] = X[i].map(dict(enumerate(values)))
    for i, known in histogram_categories(model).items():
        matches = (cells[:, [i]] == members[i]) | (np.isnan(cells[:, [i]]) & np.isnan(members[i]))
        choices = np.append(known if known.dtype.kind in "iuf" else known.astype(object), np.nan)
        chosen = np.where(matches.any(axis=1), matches.argmax(axis=1), len(known))
        X[i] = pd.Series(choices[chosen], dtype=choices.dtype)
    return X.set_axis(getattr(model, "feature_names_in_", X.columns), axis=1)


def _positions(model: Any, columns: tuple[Column, ...]) -> np.ndarray:
    """Where the model's features stand in the table: by name where both have names."""
    names = [column.name for column in columns]
    unnamed = names == [f"x{i}" for i in range(len(names))]
    if hasattr(model, "feature_names_in_") and not unnamed:
        if absent := [name for name in model.feature_names_in_ if name not in names]:
            raise InputError(
                f"The {type(model).__name__} was fitted on the column {absent[0]!r}, which X lacks"
            )
        return np.array([names.index(name) for name in model.feature_names_in_])
    if model.n_features_in_ != len(names):
        raise InputError(
            f"The {type(model).__name__} was fitted on {model.n_features_in_} columns, "
            f"but X has {len(names)}"
        )
    return np.arange(len(names))


def _in_order(ensemble: Ensemble, model: Any, task: Task) -> list[Nodes]:
    """The trees with their outputs in the order of the task's classes."""
    order, trees = _class_order(model, task), ensemble.trees
    if ensemble.groups > 1:
        return [trees[first + i] for first in range(0, len(trees), len(order)) for i in order]
    return [replace(tree, value=tree.value[:, order]) for tree in trees]


def _class_order(model: Any, task: Task) -> list[int]:
    """The position of each of the task's classes among the model's."""
    assert task.classes is not None
    known = [category_text(label) for label in model.classes_]
    wanted = [category_text(label) for label in task.classes]
    if unknown := [text for text in wanted if text not in known]:
        raise InputError(
            f"y holds the class {unknown[0]!r}, which the {type(model).__name__} was not fitted on"
        )
    return [known.index(text) for text in wanted]


def _standardized(ensemble: Ensemble, task: Task) -> list[Nodes]:
    """The trees, less the target's mean and over its deviation."""
    mean, deviation = task.target_units
    # Each tree gives up its own level, so that no large constant has to cancel in float32.
    levels = np.array([tree.value[tree.left == LEAF].mean() for tree in ensemble.trees])
    levels += (mean - levels.sum()) / len(levels)
    return [
        replace(tree, value=(tree.value - level) / (deviation or 1))
        for tree, level in zip(ensemble.trees, levels, strict=True)
    ]


def _through_float32(threshold: np.ndarray) -> np.ndarray:
    """The largest float64 that, once rounded to float32, is not above the threshold."""
    below = threshold.astype(np.float32)
    below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
    middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))


def _encoded(categories: np.ndarray, column: Column) -> np.ndarray:
    """A model's categories as the table encodes them. None is NaN; one that it lacks is inf."""
    codes = column.encode(pd.Series(categories))
    return np.where(np.isnan(codes) & ~pd.isna(categories), np.inf, codes)


def _as_numbers(column: Column, model_name: str) -> np.ndarray:
    """The numbers behind the codes of a categorical column that the model read as numeric."""
    texts = pd.Series(column.categories, dtype=object).replace({"False": "0", "True": "1"})
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)
    if column.kind == "date" or np.isnan(numbers).any():
        raise InputError(
            f"The {model_name} reads column {column.name!r} as numbers, but in X it holds "
            f"{'dates' if column.kind == 'date' else 'text'}; encode it as it was for that model"
        )
    return numbers


def _on_table(
    tree: Nodes,
    positions: np.ndarray,
    members: dict[int, np.ndarray],
    numbers: dict[int, np.ndarray],
) -> Nodes:
    """The tree with the table's columns and category codes in place of the model's."""
    split, threshold = tree.left != LEAF, tree.threshold.astype(np.float64)
    for node in np.flatnonzero(split & tree.equals):
        threshold[node] = members[tree.column[node]][int(threshold[node])]
    sets = {
        node: np.flatnonzero(
            (numbers[tree.column[node]] > threshold[node]) != tree.missing_right[node]
        )
        for node in np.flatnonzero(split & np.isin(tree.column, list(numbers))).tolist()
    }
    column = positions[np.where(split, tree.column, 0)]
    # A test for the category None holds on a missing value, and on no other.
    for_none = split & tree.equals & np.isnan(threshold)
    threshold[for_none], missing_right = np.inf, tree.missing_right | for_none
    tree = replace(tree, column=column, threshold=threshold, missing_right=missing_right)
    return with_sets(tree, sets)
