"""How good someone else's guesses are."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.prevalence import Sample, estimate_counts
from headstart.labeling.counts import WORTH, calibrated
from headstart.labeling.job import AUDIT_WORTH, LEAST_COUNTED, Job


@dataclass(frozen=True, eq=False)
class GuessQuality:
    """Of all rows whose guess names a class. Your own labels count as right.

    For tags, a guess is as right as its F1 score.

    Attributes
    ----------
    accuracy : the likely share of right guesses. None until five random rows have a label.
    interval : the low and high end of a 90% interval for it.
    n_labels : how many random rows the two rest on.
    guessed : how many rows have such a guess, of which so many are ``labeled``, and ``agreeing``.
    confusion : counts of the rows that you labeled, by label (rows) and guess (columns).
    shares : by class, its share of the guesses (``guessed``), and its ``likely`` share of the
        table with an interval from ``low`` to ``high``.
    """

    accuracy: float | None
    interval: tuple[float, float]
    n_labels: int
    guessed: int
    labeled: int
    agreeing: int
    confusion: pd.DataFrame = field(repr=False)
    shares: pd.DataFrame = field(repr=False)


def guess_quality(job: Job) -> GuessQuality | None:
    """None until a person has labeled a row that has a guess.

    The rows that were read are counted. The others are estimated as the counts of classes are, from
    the model's probability for each guess and its error on random rows.
    """
    state, guess = job.state, job.state.guesses
    classes, guessed = pd.Index(state.classes), guess.codes >= 0
    if not (read := guessed & np.isin(job.held, list(job.record.read))).any():
        return None
    scores = np.zeros(len(guess))
    scores[state.positions] = state.scores(state.values, guess[state.positions])
    true, given = state.outputs(state.values[read[state.positions]]), state.outputs(guess[read])
    # A tag that a guess lacks is confused with each that it has instead.
    confusion = np.diag((true & given).sum(axis=0)) + 1 * (true & ~given).T @ (1 * (given & ~true))

    # Of a long file, the unread rows in memory stand for the others.
    each = (len(job.record) - len(job.record.read)) / max(len(guess) - len(job.record.read), 1)
    if job.setup.guesses and not job.setup.guesses.is_supplied:
        each = 1  # all rows that a language model was asked about are in memory
    unread, accuracy = guessed & ~read, None
    probabilities, drawn, worth = _evidence(job, guessed)
    chance = state.chances(probabilities, guess)
    outcomes = np.c_[chance, 1 - chance]
    right = np.array([0, 0, unread.sum()])
    if is_estimated := drawn.sum() >= MIN_HELD_OUT and unread.any():
        sample = Sample(
            outcomes[drawn], np.c_[scores, 1 - scores][drawn], np.full(drawn.sum(), worth)
        )
        right = estimate_counts(outcomes[unread], sample)[0]
    total = read.sum() + each * unread.sum()
    likely, low, high = ((scores[read].sum() + each * right) / total).tolist()
    if is_estimated or not unread.any():
        accuracy = likely

    shares = (job.counts() / len(job.record)).rename(columns={"count": "likely"})
    shares.insert(0, "guessed", state.outputs(guess[guessed]).mean(axis=0))
    matrix = pd.DataFrame(confusion, classes.rename("label"), classes.rename("guess"))
    return GuessQuality(
        accuracy,
        (low, high),
        int(drawn.sum()),
        round(total),
        int(read.sum()),
        int(np.sum(scores[read] == 1)),
        matrix,
        shares,
    )


def _evidence(job: Job, guessed: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Probabilities for the held rows that were made without their labels, a mask of the random
    rows among the ``guessed``, and what each of those is worth.
    """
    state = job.state
    if job.is_checked:
        drawn = guessed & np.isin(job.held, job.audit.like_the_rest)
        if drawn.sum() >= LEAST_COUNTED:
            return job.audited_probabilities(job.held), drawn, AUDIT_WORTH
    probabilities, drawn = state.unseen_probabilities, np.zeros(len(guessed), dtype=bool)
    # Typical rows are easier to guess than the rest.
    drawn[state.positions] = state.representative & (state.reasons != "typical")
    return calibrated(state, probabilities), drawn & guessed, WORTH
