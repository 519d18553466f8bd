"""How often the checks for skewed shares and for leaks fire, rightly and wrongly.

They need no model, so nothing is fitted here. Only pool rows are used.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.page import TITLES
from benchmarks.suite.protocol import draw, split, tables
from headstart import Session

ROWS, DRAWS = 3000, 5
HONEST = ((20, "random"), (60, "random"), (500, "random"), (50, "stratified"), (50, "balanced"))
RARE_SHARE, RARE_LABELS, OTHER_LABELS = 0.05, 40, 20
LEAK_LABELS, LEAK_NOISE = 60, 0.1


def alarms(X: pd.DataFrame, y: np.ndarray, draws: list[np.ndarray]) -> list[list[bool]]:
    """For each draw of labeled rows, whether a skew and whether a leak is found."""
    session, found = Session(X, task="classification", random_state=0), []
    for rows in draws:
        session.label(session.labels.index, None)
        session.label(rows, y[rows])
        state = session._job.unscreened
        found.append([state.skew is not None, state.leak is not None])
    return found


def measure(name: str) -> dict[str, dict]:
    X, y, rng = split(name).pool[:ROWS], split(name).pool_y[:ROWS], np.random.default_rng(0)
    cases = {
        f"{count}{TITLES[how] or ', in proportion to the classes'}": alarms(
            X, y, [draw(y, count, seed, how) for seed in range(DRAWS)]
        )
        for count, how in HONEST
    }
    counts = np.bincount(y)
    rare = y == np.where(counts > RARE_LABELS, counts, len(y)).argmin()
    others = np.flatnonzero(~rare)
    few = np.flatnonzero(rare)[: RARE_LABELS + round(RARE_SHARE * len(others))]
    enriched = [
        np.r_[
            rng.permutation(len(few))[:RARE_LABELS],
            len(few) + rng.permutation(len(others))[:OTHER_LABELS],
        ]
        for _ in range(DRAWS)
    ]
    title = (
        f"{RARE_LABELS} of a class that is {RARE_SHARE:.0%} of the rest, and {OTHER_LABELS} others"
    )
    cases[title] = alarms(X.iloc[np.r_[few, others]], rare[np.r_[few, others]], enriched)
    rows, copy = draw(y, LEAK_LABELS, 0, "random"), rng.permutation(y)
    copy[rows] = y[rows]
    for title, noise in (
        (f"{LEAK_LABELS}, with a column that is the label there and shuffled elsewhere", 0),
        ("the same, with noise added to that column", LEAK_NOISE),
    ):
        leak = pd.Series(copy + rng.normal(0, noise, len(y)), X.index, name="leak")
        cases[title] = alarms(pd.concat([X, leak], axis=1), y, [rows])
    return {"cases": cases}


def main() -> None:
    store = Store("alarms")
    results = [store.run(partial(measure, name), table=name)["cases"] for name in tables()]
    lines = []
    for case in results[0]:
        found = np.concatenate([result[case] for result in results])
        lines.append([case, len(found), *(f"{share:.0%}" for share in found.mean(axis=0))])
    header = ["labels", "runs", "`SkewedShares`", "`PossibleLeak`"]
    write_section("benchmarks/checks.md", "alarms", markdown(header, lines))


if __name__ == "__main__":
    main()
