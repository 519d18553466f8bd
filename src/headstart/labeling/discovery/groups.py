"""A job's unlabeled rows as named groups, and how those stand to the user's classes."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from headstart.labeling.discovery.grouping import COUNTS, Neighborhoods
from headstart.labeling.discovery.names import Sketch, naming_notice, plain_names, written_names
from headstart.labeling.job import Job
from headstart.labeling.language_model.client import LanguageModel
from headstart.labeling.language_model.prompt import row_texts, sent_columns
from headstart.labeling.state import LabelState
from headstart.labeling.vocabulary import Vocabulary

EXAMPLES = 5
# With a mean probability above this, the model takes a group to be of a class.
SURE = 0.5
# Below this share of its usual probability, it is only naming the nearest class.
USUAL_SHARE = 0.95
CHECKED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Group:
    """Like rows without a label.

    Attributes
    ----------
    name : differs from the other groups', and can be a class's.
    words : what sets its rows apart, the most telling first.
    rows, examples : the positions of all its rows, and of a few typical ones.
    is_new : whether it fits none of the classes. False while no row has a class.
    likeliest : the class that the model gives most of its rows, or None.
    """

    name: str
    words: list[str]
    rows: np.ndarray = field(repr=False)
    examples: np.ndarray
    is_new: bool = False
    likeliest: Any = None


def discover(job: Job, n: int | None = None, llm: LanguageModel | None = None) -> list[Group]:
    """Every unlabeled row is in one group, and the largest group is first."""
    positions = np.flatnonzero(~job.state.labeled)
    if not len(positions):
        return []
    setup = job.state.setup
    groups = groups_of(job, positions, Neighborhoods(setup.table, positions), n)
    if llm is None or llm.limit == 0:
        return groups
    columns = [setup.table.encoder.columns[i].name for i in sent_columns(setup)]
    print(naming_notice(llm, columns, len(groups)), file=sys.stderr)
    sketches = [
        Sketch(group.name, group.words, row_texts(setup, job.in_memory(group.examples)))
        for group in groups
    ]
    names, trouble = written_names(llm, sketches)
    if trouble:
        warnings.warn(trouble, stacklevel=3)
    return [replace(group, name=name) for group, name in zip(groups, names, strict=True)]


def groups_of(
    job: Job,
    positions: np.ndarray,
    near: Neighborhoods,
    n: int | None,
    most: int = COUNTS[-1],
) -> list[Group]:
    """Of the held rows at ``positions``, whose neighborhoods are ``near``.

    Without ``n`` they are at ``most`` so many, but more than the classes, so that one can be new.
    """
    state = job.state
    of_node = near.groups(n, max(len(state.classes) + 1, COUNTS[0]), most)
    rng, vocabulary = np.random.default_rng(state.setup.table.seed), Vocabulary(state.setup)
    of_row = of_node[near.nearest(positions)]
    order = np.argsort(-np.bincount(of_row), kind="stable")
    members = [rng.permutation(positions[of_row == i]) for i in order]
    words = [vocabulary.telling(rows) for rows in members]
    names = plain_names(words, vocabulary.joint)
    examples = [near.most_typical_first(of_node == i)[:EXAMPLES] for i in order]
    fits = _fits(state, members, lambda rows: np.isin(order, of_node[near.nearest(rows)]))
    return [
        Group(name, own, np.sort(job.held[rows]), job.held[typical], *fit)
        for name, own, rows, typical, fit in zip(names, words, members, examples, fits, strict=True)
    ]


def _fits(
    state: LabelState, members: list[np.ndarray], groups_with: Callable[[np.ndarray], np.ndarray]
) -> Iterator[tuple[bool, Any]]:
    """Whether each group is new, and its likeliest class.

    No labeled row lies in a new one. The model gives it a class whose labels lie elsewhere, and is
    less sure of it than usual or finds most of its rows unlike any labeled one.
    """
    if not len(state.classes):
        yield from [(False, None)] * len(members)
        return
    # A labeled row without any tag shows no class to be there.
    given = (state.probabilities > SURE) & state.labeled[:, None]
    has_label, guesses = groups_with(np.flatnonzero(given.any(axis=1))), state.setup.guesses
    shares = np.array([state.probabilities[rows].mean(axis=0) for rows in members])
    top = shares.max(axis=1) * (len(state.classes) > 1)
    for i, rows in enumerate(members):
        is_new = bool(has_label.any() and not has_label[i] and given[:, shares[i].argmax()].any())
        # These rows were made a class before. A column of guesses would cover any group.
        if guesses and not guesses.is_supplied and np.mean(guesses.codes[rows] >= 0) > 0.5:
            is_new = False
        if is_new and top[i] > USUAL_SHARE * top[has_label].mean():
            detector, sample = state.novelty_detector, state.setup.table.rows[rows[:CHECKED_ROWS]]
            is_new = detector is not None and bool(detector.unfamiliar(sample).mean() > 0.5)
        has_class = top[i] > SURE and not is_new
        yield is_new, state.classes.tolist()[shares[i].argmax()] if has_class else None
