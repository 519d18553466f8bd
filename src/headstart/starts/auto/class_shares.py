"""Class shares of the unlabeled rows, when each class has the same number of labels."""

import numpy as np

from headstart.starts.task import Task

# Unlabeled rows from which the shares are estimated: at least, and at most.
LEAST_ROWS, MOST_ROWS = 100, 2000
# Labels count as evenly chosen when so many of the classes have the commonest count.
EVEN_CLASSES = 2 / 3
# Fewer labels are often even by chance, and give probabilities too rough to count classes with.
MIN_LABELS = 20
# The estimate is moved this far back toward the labels' shares: it rests on rough probabilities.
CAUTION = 0.05
ROUNDS = 50


def needs_shares(task: Task) -> bool:
    """Whether a committee takes the classes' shares from the unlabeled rows."""
    if task.regression or task.guesses or len(task.unlabeled) < LEAST_ROWS:
        return False
    return evenly_chosen(np.bincount(task.y, minlength=task.n_outputs))


def evenly_chosen(counts: np.ndarray) -> bool:
    """Whether the classes' numbers of labels look like a quota, which hides their sizes."""
    even = counts.all() and np.mean(counts == counts.max()) >= EVEN_CLASSES
    return bool(even and counts.sum() >= MIN_LABELS)


def estimate_shares(probabilities: np.ndarray, labeled: np.ndarray) -> np.ndarray:
    """EM after Saerens, Latinne and Decaestecker (2002).

    ``probabilities`` (rows, classes) are for unlabeled rows, from a model that has learned the
    shares ``labeled`` (classes,).
    """
    shares = labeled
    for _ in range(ROUNDS):
        posterior = probabilities * (shares / labeled)
        found = (posterior / posterior.sum(axis=1, keepdims=True)).mean(axis=0)
        shares = (1 - CAUTION) * found + CAUTION * labeled
    return shares
