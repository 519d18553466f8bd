"""A session in a few lines, for a terminal or a notebook."""

from collections import Counter
from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np

from headstart.evaluation.bias import describe_bias
from headstart.evaluation.classification import Evaluation
from headstart.labeling.job import Job
from headstart.starts.auto.committee import Committee

# Classes or columns that fit on a line.
SHOWN = 8


def as_text(job: Job) -> str:
    return "\n".join(["Session", *(f"  {name}: {text}" for name, text in _facts(job).items())])


def as_html(job: Job) -> str:
    cell = '<{0} style="text-align: left">{1}</{0}>'.format
    rows = (
        f"<tr>{cell('th', name)}{cell('td', escape(text))}</tr>"
        for name, text in _facts(job).items()
    )
    return f"<table><caption>Session</caption>{''.join(rows)}</table>"


def _facts(job: Job) -> dict[str, str]:
    state = job.state
    setup, reasons = state.setup, Counter(state.reasons.tolist()).most_common()
    sizes = state.outputs(state.values).sum(axis=0).tolist()
    counts = Counter(dict(zip(state.classes.tolist(), sizes, strict=True)))
    facts = {
        "rows": f"{len(setup.frame):,}",
        "labeled": f"{len(state.labels):,}" + f" ({_listed(reasons, '{1:,} {0}')})" * bool(reasons),
        "target": "a number" * state.numeric,
        "labels by class": "" if state.numeric else _listed(counts.most_common(), "{0!r}: {1:,}"),
        "left out": _listed(setup.left_out.items(), "{0} ({1})"),
        "guesses": f"{np.sum(state.guesses.codes >= 0):,} rows have one" if setup.guesses else "",
        "estimate": _estimate(job),
    }
    return {name: text for name, text in facts.items() if text}


def _listed(pairs: Iterable[tuple[Any, Any]], form: str) -> str:
    texts = [form.format(*pair) for pair in pairs]
    return ", ".join(texts[:SHOWN]) + f" and {len(texts) - SHOWN:,} more" * (len(texts) > SHOWN)


def _estimate(job: Job) -> str:
    if (state := job.state).task is None:
        return "none before there are two different labels"
    # Looking at a session must not start a fit that takes seconds.
    if not state.is_fitted and not isinstance(job.latest_scorer(), Committee):
        return "not computed yet; ask for evaluation"
    if (found := state.evaluation) is None:
        few = "too few labels can be held out and counted"
        why = describe_bias(state.bias) if state.bias else few
        return f"none, since {why}; suggest() gives rows to label"
    low, high = found.interval
    if isinstance(found, Evaluation):
        range_ = f"accuracy {low:.0%} to {high:.0%}"
    else:
        range_ = f"R squared {low:z.2f} to {high:z.2f}"
    return f"{range_} (90% interval, from {found.n_labels:,} labels)"
