"""How a table differs from the earlier ones that its model has learned from."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from headstart.findings import Finding, MovedShare, NewClasses, NewKindsOfRows
from headstart.labeling.state import LabelState
from headstart.labeling.vocabulary import Vocabulary
from headstart.representation import Representation

# A row is of a new kind if so many of its nearest rows are new that chance gives that this seldom.
CHANCE = 1e-4
MOST_NEIGHBORS = 100
# Fewer rows are no kind.
LEAST_NEW_ROWS = 5
TELLING_WORDS = 5
# A share has moved if the earlier one lies so many times further off than its interval's end, and
# by at least so much. Among dozens of classes, some always lie just outside.
MOVED_INTERVALS, LEAST_MOVE = 1.5, 0.02

_new_kinds: WeakKeyDictionary[Representation, list[Finding]] = WeakKeyDictionary()


def changes(state: LabelState, shares: pd.DataFrame | None) -> list[Finding]:
    """``shares`` are the classes' counts as shares of the table, if those can be told."""
    earlier, task, table = state.setup.earlier, state.whole_task, state.setup.table
    if earlier is None or task is None:
        return []
    if table not in _new_kinds:
        rows = _unlike_earlier(table, len(state.labeled))
        _new_kinds[table] = []
        if len(rows) >= LEAST_NEW_ROWS:
            words = Vocabulary(state.setup).telling(rows)[:TELLING_WORDS]
            _new_kinds[table] = [NewKindsOfRows(tuple(rows.tolist()), tuple(words))]
    found = list(_new_kinds[table])
    if task.classes is None:
        return found
    own, before = np.split(state.by_class(task.outputs, 0), [len(state.positions)])
    if len(new := state.classes[own.any(axis=0) & ~before.any(axis=0)]):
        found.append(NewClasses(tuple(new.tolist())))
    if shares is None or not earlier.sizes.any():
        return found
    then = np.average(before, axis=0, weights=earlier.sizes)
    lines = zip(state.classes.tolist(), then, shares.to_numpy(), strict=True)
    for label, share, (now, low, high) in lines:
        error = 1.645 * np.sqrt(share * (1 - share) * (1 / len(before) + 1 / len(state.labeled)))
        end = np.hypot(high - now if share > now else now - low, error)
        if share and abs(now - share) > max(MOVED_INTERVALS * end, LEAST_MOVE):
            found.append(MovedShare(label, float(share), float(now)))
    return found


def _unlike_earlier(table: Representation, own: int) -> np.ndarray:
    """The first ``own`` rows that have only each other around them. Copies count once."""
    geometry = table.geometry
    points = _points(table, geometry.landmarks)
    distinct = ~pd.DataFrame(points[:, :64]).duplicated().to_numpy()
    rows, points = geometry.landmarks[distinct], points[distinct]
    is_new = rows < own
    if is_new.all() or not is_new.any() or not points.shape[1]:
        return rows[:0]
    count = int(np.ceil(np.log(CHANCE) / np.log(is_new.mean())))
    if count > min(MOST_NEIGHBORS, len(rows) - 1):
        return rows[:0]
    nearest = NearestNeighbors(n_neighbors=count + 1).fit(points).kneighbors(points[is_new])[1]
    return np.sort(rows[is_new][is_new[nearest].all(axis=1)])


def _points(table: Representation, positions: np.ndarray) -> np.ndarray:
    """Text and pictures if there are any. Dates would part any month from the last."""
    features = table.geometry.scaled(positions)
    if table.encoder.blocks:
        return normalize(features @ table.vectors(None).principal)
    is_date = np.array([column.kind == "date" for column in table.encoder.columns])
    return features[:, ~is_date[table.geometry.inputs.sources.numpy()]]
