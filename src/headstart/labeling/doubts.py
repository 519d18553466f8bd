"""How doubtful each label is, and how many are still wrong."""

import math
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.stats import poisson

from headstart.evaluation.doubts import chances, slip_rate, suspicion
from headstart.evaluation.intervals import COVERAGE
from headstart.labeling.counts import calibrated
from headstart.labeling.record import Record
from headstart.labeling.state import LabelState
from headstart.representation import Representation
from headstart.starts.scoring import fit_scorer

# Holding out one of fewer rows leaves too little of its class to judge by.
LEAST_CLASS_ROWS = 4
# More would bury the warning, and a smaller doubt would too often be a false alarm.
MOST_SLIPS, SLIP_DOUBT = 10, 0.7

# A check changes no first label, so the fit that judges them lasts through a cleaning.
_latest: WeakKeyDictionary[Representation, tuple[Any, pd.DataFrame]] = WeakKeyDictionary()


class Doubts(NamedTuple):
    """
    Attributes
    ----------
    table : by row, the worst first: the ``label``, a ``suggested`` other one, and the ``doubt``.
    wrong : how many of those labels are likely to be wrong, and the ends of a 90% interval.
    contradicted : a mask over the table, of the labels that are less likely than the suggestion.
    """

    table: pd.DataFrame
    wrong: tuple[int, int, int]
    contradicted: np.ndarray

    def slips(self) -> pd.Series:
        """The suggestions that someone who has not asked for doubts is told of.

        A high rate of slips lends doubt even to labels that the model agrees with.
        """
        is_plain = self.contradicted & (self.table["doubt"] > SLIP_DOUBT)
        return self.table["suggested"][is_plain].head(MOST_SLIPS)


def held_out(state: LabelState, *, whole: bool) -> pd.DataFrame:
    """(labels, classes) probabilities, or NaN. Of thousands of labels, only a part is held out
    unless the ``whole`` is wanted.
    """
    key = state.positions.tobytes(), state.values.tolist(), state.classes.tolist()
    if whole and (known := _latest.get(state.setup.table)) and known[0] == key:
        return known[1]
    found = np.full((len(state.positions), len(state.classes)), np.nan)
    if (own := state.own_held_out) is not None:
        if whole and np.isnan(own.predictions[~state.alone_in_class]).any():
            task = replace(state.scorer.task, enough_held_out=math.inf)
            own = fit_scorer(state.setup.start, task).held_out or own
        found = calibrated(state, state.by_class(own.predictions[: len(found)], 0))
    frame = pd.DataFrame(found, columns=pd.Index(state.classes, dtype=object))
    if whole:
        _latest[state.setup.table] = key, frame
    return frame


def doubts(
    state: LabelState, record: Record, held: np.ndarray, probabilities: pd.DataFrame
) -> Doubts | None:
    """Of the labels that have not been checked. ``held`` are the rows that the state holds.

    While an audit vouches for other rows, its own are left out: mending only those that differ
    from the model would let the model pass.
    """
    rows, labels = held[state.positions], state.outputs(state.values).argmax(axis=1)
    found = probabilities.reindex(columns=state.classes, fill_value=0).to_numpy()
    if not (is_known := ~np.isnan(found).any(axis=1)).any():
        return None
    # A checked row is judged by its first label, and so shows how far suspicion may be trusted.
    first, is_checked = labels.copy(), np.isin(rows, list(record.checked))
    for i in np.flatnonzero(is_checked):
        name = state.typed(record.codebook.name_of(record.first_label(int(rows[i]))))
        first[i] = labels[i] if name is None else state.classes.tolist().index(name)
    outcomes = np.where(is_checked, first != labels, np.nan)[is_known]
    scores, each = np.full(len(rows), -np.inf), np.zeros((3, len(rows)))
    scores[is_known] = suspicions = suspicion(found[is_known], first[is_known])
    rates = slip_rate(found[is_known], first[is_known], suspicions)
    each[:, is_known] = [chances(suspicions, rate, outcomes) for rate in rates]
    is_rare = np.bincount(labels)[labels] < LEAST_CLASS_ROWS
    scores[is_rare], each[:, is_rare] = -np.inf, 0

    spared = list(record.audited) if len(record.read) < len(record) else []
    is_open = ~is_checked & ~np.isin(rows, spared)
    others = np.where(state.outputs(state.values), -1, np.nan_to_num(found))
    columns = {"label": state.values, "suggested": state.classes[others.argmax(axis=1)]}
    table = pd.DataFrame(columns | {"doubt": each[0]}, pd.Index(rows, name="row"))
    order = np.argsort(-scores, kind="stable")
    scale = is_open.sum() / max(np.sum(is_open & is_known), 1)
    likely, low, high = scale * each[:, is_open].sum(axis=1)
    # Beside the doubt about the rate, there is the luck of these very rows.
    fewest, most = poisson.interval(COVERAGE, likely + 1e-9)
    wrong = round(likely), round(min(low, fewest)), round(max(high, most))
    listed = order[is_open[order]]
    return Doubts(table.iloc[listed], wrong, (found.argmax(axis=1) != labels)[listed])
