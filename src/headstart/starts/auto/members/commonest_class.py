"""A member that gives every row the classes' shares, for tables whose rows repeat.

There the other members answer a row from the few labels of its copies. Where those labels
disagree, that answer must be shrunk toward the shares, as in empirical Bayes.
"""

import numpy as np
import pandas as pd

from headstart.evaluation.copies import intraclass_correlation
from headstart.networks.containers import Chain
from headstart.networks.dense import Dense
from headstart.starts.auto.members.base import MemberScores
from headstart.starts.task import Task

# A table's rows repeat where this share of them are copies of earlier ones.
REPEATED_SHARE = 0.25
# Labels cannot judge copies if fewer than so many have one, and the unlabeled rows have this much
# more of them. They are then trusted, as in a lookup table with one label for each entry.
LEAST_COPIES, EXCESS_COPIES = 8, 0.2
# The rows that a class counts as while it has no label, as when only rules name it.
NO_ROWS = 1e-3


def copy_trust(task: Task) -> float:
    """How much of the answer for a repeated row its copies' labels deserve, from 0 to 1."""
    table, copied = task.representation, task.straddling
    repeated = pd.Index(table.hashes[table.pool_positions]).duplicated().mean()
    if not len(copied) or repeated < REPEATED_SHARE:
        return 1.0
    unlabeled = np.isin(table.hashes[task.unlabeled], task.hashes)
    unjudged = unlabeled.sum() > (copied.mean() + EXCESS_COPIES) * len(unlabeled)
    if unjudged and copied.sum() < LEAST_COPIES:
        return 1.0
    correlation = intraclass_correlation(task.y, task.hashes)
    size = len(task.y) / len(np.unique(task.hashes))
    # The reliability of a mean of so many labels, by Spearman and Brown's formula.
    return size * correlation / (1 + (size - 1) * correlation)


def commonest_class(task: Task) -> MemberScores:
    """Held-out rows get the same shares, as they would in folds that are stratified exactly."""
    totals = np.bincount(task.y, task.relative_weights, minlength=task.n_outputs) + NO_ROWS
    return _constant(task, np.log(totals / totals.sum()))


def equal_shares(task: Task) -> MemberScores:
    return _constant(task, np.zeros(task.n_outputs))


def _constant(task: Task, scores: np.ndarray) -> MemberScores:
    weight = np.zeros((task.n_outputs, task.representation.geometry.inputs.width))
    return MemberScores(
        np.where(task.alone_in_class[:, None], np.nan, scores),
        lambda at: np.tile(scores, (len(at), 1)),
        lambda: Chain([task.representation.inputs(), Dense(weight, scores)]),
    )
