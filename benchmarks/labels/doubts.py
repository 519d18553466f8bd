"""The planted errors among as many of the most doubted rows, beside cleanlab's."""

from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.labels.tables import ROWS, slipped, table
from benchmarks.store import CACHE, Store
from benchmarks.text.embeddings import MINILM, MULTILINGUAL_MINILM, embed_texts
from benchmarks.text.features import centered_and_normalized
from benchmarks.text.tables import CHINESE, TEXT_TABLES, joined_text
from headstart import Session

LABELS, WRONG, DRAWS = 1000, 100, 3


@cache
def vectors(name: str) -> np.ndarray:
    if not (path := CACHE / "peer_vectors" / f"{name}_{ROWS}.npy").exists():
        encoder = MULTILINGUAL_MINILM if name == CHINESE else MINILM
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, embed_texts(joined_text(name, table(name)), encoder))
    return centered_and_normalized(np.load(path)[:LABELS], LABELS)


def measure(name: str, draw: int) -> dict[str, Any]:
    from cleanlab.rank import get_label_quality_scores

    rows, rng = table(name)[:LABELS], np.random.default_rng(draw)
    truth, planted = rows["class"].to_numpy(object), rng.permutation(LABELS) < WRONG
    y = slipped(truth, classes := np.unique(truth), planted, rng)
    codes, model = np.searchsorted(classes, y), LogisticRegression(C=10, max_iter=1000)
    held_out = cross_val_predict(model, vectors(name), codes, cv=5, method="predict_proba")
    theirs = np.argsort(get_label_quality_scores(codes, held_out))
    session = Session(rows.drop(columns="class"), y, random_state=draw, verbose=False)
    ours, estimate, checked = session.doubts().index, session._job.doubts.wrong, 0
    while (step := session.next_step(clean=True, n=50)).action != "stop":
        session.label(step.rows, truth[step.rows])
        checked += len(step.rows)
    return {
        "headstart": int(planted[ours[:WRONG]].sum()),
        "cleanlab": int(planted[theirs[:WRONG]].sum()),
        "estimate": estimate,
        "checked": checked,
        "left": int(np.sum(session.predict() != truth)),
        "estimate_left": session._job.doubts.wrong,
    }


def run() -> None:
    store = Store("doubts")
    for draw in range(DRAWS):
        for name in TEXT_TABLES:
            store.run(partial(measure, name, draw), table=name, draw=draw)
