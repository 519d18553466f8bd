"""How often the promise is broken, how much it accepts, and whether the counts' intervals cover."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.job.peers import ACCURACY
from benchmarks.job.plain_audit import plain_accepted
from benchmarks.job.tables import first_rows, job, tables
from benchmarks.store import Store
from headstart import Session
from headstart.evaluation.promise import allowed_mistakes
from headstart.labeling import insight
from headstart.labeling.audit import Audit, TableLabels

FEW_LABELS, DRAWS = 50, 3
# The last draw goes on through so many rounds of so many suggestions.
ROUNDS, EACH = 5, 30
AUDIT_ROWS, AUDITS = 200, 20
# She who is never content audits so many more rows, so many times, and keeps the best answer.
MORE_ROWS, MORE_TIMES = 50, 8
# She who avoids hard rows skips this share of the audit's mistakes.
SKIPPED_MISTAKES = 0.5


def one_table(table: str) -> dict[str, Any]:
    X, truth, names = job(table)
    session, y = Session(X, task="classification", random_state=0, verbose=False), names[truth]
    models = []
    for draw in range(DRAWS):
        session.label(session.labels.index, None)
        rows = first_rows(truth, draw, FEW_LABELS)
        session.label(rows, y[rows])
        models.append({"labels": "random", **_audits(session, y, draw), **_counts(session, y)})
    for _ in range(ROUNDS):
        rows = session.suggest(EACH)
        session.label(rows, y[rows])
    models.append({"labels": "taught", **_audits(session, y, DRAWS), **_counts(session, y)})
    rows = session.audit(AUDIT_ROWS)
    session.label(rows, y[rows])
    return {"models": models, "audited": _counts(session, y)}


def _counts(session: Session, y: np.ndarray) -> dict[str, float]:
    """Means over the true classes. One that has no label has no interval, and is a miss."""
    true = pd.Series(y).value_counts()
    counts = session.counts().reindex(true.index, fill_value=0)
    predicted = pd.Series(session.predict()).value_counts().reindex(true.index, fill_value=0)
    found = {
        "covers": true.between(counts["low"], counts["high"]),
        "covers_known": true.between(counts["low"], counts["high"])[counts["high"] > 0],
        "width": (counts["high"] - counts["low"]) / len(y),
        "error": (counts["count"] - true).abs() / len(y),
        "uncorrected": (predicted - true).abs() / len(y),
    }
    return {name: round(float(values.mean()), 4) for name, values in found.items()}


def _audits(session: Session, y: np.ndarray, draw: int) -> dict[str, Any]:
    """For each way to audit, the share of broken promises and the mean share of rows accepted."""
    progress = insight.progress(session)
    runs = [
        _one_audit(progress.new_audit, progress.labels, y, draw * AUDITS + i) for i in range(AUDITS)
    ]
    return {
        "audits": {
            way: np.mean([run[way] for run in runs], axis=0).round(4).tolist() for way in runs[0]
        }
    }


def _one_audit(
    audit: Audit, taught: TableLabels, y: np.ndarray, seed: int
) -> dict[str, tuple[bool, float]]:
    wrong, allowed = audit.predictions != y[audit.positions], allowed_mistakes(ACCURACY, len(y))

    def labels(rows: np.ndarray) -> TableLabels:
        rows = np.r_[taught.values.index, rows]
        return taught._replace(values=pd.Series(y[rows], rows))

    def ours(audit: Audit, rows: np.ndarray) -> np.ndarray:
        return np.isin(audit.positions, audit.decide(labels(rows), ACCURACY).accepted)

    audits = [audit.extended(AUDIT_ROWS, taught, seed)]
    for _ in range(MORE_TIMES):
        audits.append(audits[-1].extended(MORE_ROWS, labels(audits[-1].drawn), seed))
    first, lot = audits[0], np.random.default_rng(seed).random(len(audits[0].draws))
    kept = ~wrong[first.draws] | (lot > SKIPPED_MISTAKES)
    accepted = {
        "once": ours(first, first.drawn),
        "once, plain": plain_accepted(wrong, first.draws, allowed),
        "more": max((ours(x, x.drawn) for x in audits), key=np.sum),
        "more, plain": max((plain_accepted(wrong, x.draws, allowed) for x in audits), key=np.sum),
        "skipping": ours(first, first.drawn[kept]),
        "skipping, plain": plain_accepted(wrong, first.draws[kept], allowed),
    }
    return {
        way: (wrong[mask].sum() > allowed, mask.sum() / len(y)) for way, mask in accepted.items()
    }


def run() -> None:
    store = Store("promises")
    for table in tables():
        store.run(partial(one_table, table), table=table)
