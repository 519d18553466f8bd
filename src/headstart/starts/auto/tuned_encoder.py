"""A tuned text encoder as one more member, where held-out labels show that it gains.

It is tried when a committee is compiled, and never after a single label: a trial takes seconds,
and a tuned encoder has to embed every row again.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from headstart.encoding.columns import distinct_cells
from headstart.encoding.vectors.block import Block
from headstart.encoding.vectors.pretrained import EncoderUnavailable
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.encoding.vectors.tuning import Tuner
from headstart.evaluation.held_out import HeldOut
from headstart.networks.containers import Mixture
from headstart.networks.scaling import selecting
from headstart.representation.axes import spread
from headstart.starts.auto.members.base import FEWEST_FOLDS
from headstart.starts.auto.members.registry import BLOCKS
from headstart.starts.auto.members.ridge import linear_solver
from headstart.starts.auto.stacking import PRIOR_ROWS_WITH_VECTORS, Stack, fit_mixture
from headstart.starts.base import Plan
from headstart.starts.task import Task

NAME = "tuned encoder"
# Fewer labels cannot show a gain, and more are sampled, which bounds the cost.
FEWEST_LABELS, MOST_LABELS = 30, 1000
# The trial, and so the estimate, sees only rows with text, which must stand for all.
FILLED_SHARE = 0.9
# So many held-out labels are enough to judge by.
ENOUGH_HELD_OUT = 200
# A committee that is right more often than this leaves too little to gain.
GOOD_ENOUGH = 0.9
# The gain must be so many standard errors, and on track for it after each fold.
EVIDENCE = 2.0
# Its share of the mixture, and the factor on its scores, before the labels correct them.
SHARE, SHARPNESS = 0.4, 4.0
# The committee is calibrated already, and the new member is not.
STIFFNESS = [1e4, 3.0]


def with_tuned_encoder(plan: Plan, task: Task) -> Plan:
    """The plan of a committee for classes, with that member if it earns its place."""
    assert plan.held_out is not None
    before = plan.held_out.predictions
    if not (chosen := _longest_text(task)) or len(np.unique(task.y)) < task.n_outputs:
        return plan
    block, texts = chosen
    rows = np.flatnonzero(texts.notna() & ~np.isnan(before[:, 0]))
    rows = np.sort(np.random.default_rng(task.seed_for(NAME)).permutation(rows)[:MOST_LABELS])
    if len(rows) < FEWEST_LABELS or np.mean(before[rows].argmax(1) == task.y[rows]) > GOOD_ENOUGH:
        return plan
    assert isinstance(block.vectorizer, SentenceEncoder)
    try:
        part, tuner = task.subset(rows), Tuner(block.vectorizer, texts[rows].tolist(), task.runtime)
    except EncoderUnavailable:  # its vectors came from the cache
        return plan
    if not tuner.usable or (scores := _trial(tuner, part)) is None:
        return plan
    held = ~np.isnan(scores[:, 0])
    both = np.stack([np.log(before[rows] + 1e-30), scores])
    prior = Stack(np.array([1 - SHARE, SHARE]), np.array([1, SHARPNESS], np.float32))
    stack = fit_mixture(
        prior,
        PRIOR_ROWS_WITH_VECTORS,
        STIFFNESS,
        both[:, held],
        part.y[held],
        part.relative_weights[held],
    )
    stack = replace(stack, final=1.0)
    assert stack.sharpness is not None
    after = np.full(before.shape, np.nan)
    after[rows[held]] = stack.combine(both[:, held])

    encoder, vectors = tuner.tune(part.y, np.ones(len(rows), bool), task.generator(NAME))
    slopes, bias = _head(vectors, part)
    axes = (stack.sharpness[1] * slopes).astype(np.float16)
    center = vectors.mean(axis=0) @ axes - stack.sharpness[1] * bias
    cells = len(task.representation.encoder.owners) + np.arange(task.n_outputs)
    weights = {
        name: share * stack.weights[0].item() for name, share in plan.held_out.members.items()
    }
    return replace(
        plan,
        network=Mixture([plan.network, selecting(cells)], stack.weights),
        blocks=(Block(block.column, encoder, axes, center.astype(np.float32)),),
        held_out=HeldOut(after, weights | {NAME: stack.weights[1].item()}, plan.held_out.shares),
    )


def _longest_text(task: Task) -> tuple[Block, pd.Series] | None:
    """The block of sentence vectors whose column says most, and its labeled rows' texts."""
    found = []
    for block in task.representation.encoder.blocks:
        if isinstance(block.vectorizer, SentenceEncoder):
            categories = np.array([*task.columns[block.column].categories, None], dtype=object)
            written = categories[np.nan_to_num(task.rows[:, block.column], nan=-1).astype(int)]
            codes, cells = distinct_cells(pd.Series(written))
            found.append((block, pd.Series([*cells, None]).iloc[codes].reset_index(drop=True)))
    filled = [pair for pair in found if pair[1].notna().mean() >= FILLED_SHARE]
    return max(filled, key=lambda pair: sum(map(len, pair[1].dropna())), default=None)


def _trial(tuner: Tuner, task: Task) -> np.ndarray | None:
    """Held-out scores, each fold's from a tuning of its own, or None without a clear gain.

    The gain is over the committee's main member, fitted on the same fewer labels.
    """
    scores, wanted = np.full(task.outputs.shape, np.nan), min(len(task.y), ENOUGH_HELD_OUT)
    gains, evidence = np.zeros(0), 0.0
    for held in task.folds(FEWEST_FOLDS):
        rest, vectors = task.subset(~held), tuner.tune(task.y, ~held, task.generator(NAME))[1]
        slopes, bias = _head(vectors[~held], rest)
        scores[held] = (vectors[held] - vectors[~held].mean(axis=0)) @ slopes + bias
        frozen = softmax(BLOCKS.sharpness * BLOCKS.fit(rest).of(task.labeled[held]), axis=1)
        mixed = (1 - SHARE) * frozen + SHARE * softmax(SHARPNESS * scores[held], axis=1)
        # The fall in the Brier score, which unlike the log loss does not reward mere caution.
        errors = [np.square(x - task.outputs[held]).sum(axis=1) for x in (frozen, mixed)]
        gains = np.r_[gains, errors[0] - errors[1]]
        evidence = gains.mean() / (gains.std() + 1e-9) * np.sqrt(len(gains))
        if len(gains) >= wanted or evidence < EVIDENCE * len(gains) / wanted:
            break
    return scores if evidence >= EVIDENCE else None


def _head(vectors: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression's slopes (width, classes) and bias for the centered vectors."""
    unit = spread(vectors)
    solver = linear_solver((vectors - vectors.mean(axis=0)) / unit, task.relative_weights)[1]
    weights = solver @ task.outputs
    return weights[:-1] / unit, weights[-1]
