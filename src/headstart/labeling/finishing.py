"""A session's audit and promise, and which of its answers they hold fixed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from headstart.errors import InputError
from headstart.labeling.audit import Audit, TableLabels
from headstart.labeling.counts import calibrated
from headstart.labeling.planning import Progress
from headstart.labeling.state import LabelState


@dataclass(frozen=True)
class Finishing:
    """
    Attributes
    ----------
    audited : the labels whose model the audit checks, and ``probabilities`` that model's.
    taught : whether she has since labeled suggested rows, or any others in place of the audit's.
    accepted : the rows of the latest decision.
    """

    audit: Audit
    audited: LabelState
    probabilities: np.ndarray
    taught: bool = False
    accepted: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def after(self, rows: Iterable[int], state: LabelState) -> "Finishing":
        """Once these rows have been given their first label in ``state``."""
        suggested = any(state.labels[row].reason == "suggested" for row in rows)
        passed_over = not state.labeled[self.audit.drawn].any()
        return replace(self, taught=True) if suggested or passed_over else self

    def held(self, state: LabelState) -> np.ndarray:
        """The unlabeled rows that keep the audited answer: once she teaches again, the accepted."""
        rows = self.audit.positions[pd.Index(self.audit.predictions).isin(state.classes)]
        if self.taught:
            rows = np.intersect1d(rows, self.accepted)
        return rows[~state.labeled[rows]]

    def predictions(self, state: LabelState) -> np.ndarray:
        found = state.classes[self.all_probabilities(state).argmax(axis=1)]
        if state.task is not None:
            return found
        known = state.labeled | np.isin(np.arange(len(found)), self.held(state))
        return pd.Series(found, dtype=object).where(known, None).to_numpy()

    def all_probabilities(self, state: LabelState) -> np.ndarray:
        """(rows, classes) as ``state`` has them, but for the rows that are held."""
        held, classes = self.held(state), pd.Index(state.classes)
        if len(held) + len(state.labels) < len(state.labeled):
            found = state.probabilities.copy()
        else:  # no model has to be fitted
            found = np.zeros((len(state.labeled), len(classes)), dtype=np.float32)
            found[state.positions, classes.get_indexer(state.values)] = 1
        audited = pd.DataFrame(self.probabilities[held], columns=self.audited.classes)
        found[held] = audited.reindex(columns=classes, fill_value=0).to_numpy()
        if not audited.columns.isin(classes).all():
            found[held] /= found[held].sum(axis=1, keepdims=True)
        return found


def following(finishing: Finishing | None, audit: Audit, state: LabelState) -> Finishing:
    """With this audit, which is the last one lengthened, or a new one of ``state``'s model."""
    if finishing is not None and audit.positions is finishing.audit.positions:
        return replace(finishing, audit=audit)
    return Finishing(audit, state, state.probabilities)


def table_labels(state: LabelState) -> TableLabels:
    return TableLabels(pd.Series(state.values, state.positions), state.classes, len(state.labeled))


def progress(state: LabelState, finishing: Finishing | None) -> Progress:
    def answers() -> tuple[np.ndarray, np.ndarray]:
        if state.task is None:
            raise InputError(
                "There is no model to check before two labels differ; suggest() gives rows to label"
            )
        chosen = state.probabilities.argmax(axis=1)
        confidence = calibrated(state, state.probabilities)[np.arange(len(chosen)), chosen]
        return state.predictions, confidence

    audit = finishing.audit if finishing else None
    picked = int(state.picked.sum()) / max(len(state.labels), 1)
    return Progress(table_labels(state), answers, picked, audit)
