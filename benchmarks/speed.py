"""The time of ``fit`` and ``predict_proba`` at 50 labels: python -m benchmarks.speed.

headstart and CatBoost each have a process of their own, and take turns on each table.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context

import numpy as np

from benchmarks.processes import timed
from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.peers import PEERS, catboost_inputs
from benchmarks.suite.protocol import draw, split, tables
from headstart import HeadstartClassifier

METHODS = ("headstart", "CatBoost")
LABELS = 50
# The test rows, drawn again until there are so many.
PREDICTED_ROWS = 20_000


def measure(method: str, table: str) -> dict[str, float]:
    data = split(table)
    rows = draw(data.pool_y, LABELS, 0)
    new = data.test.sample(PREDICTED_ROWS, replace=True, random_state=0)
    if method == "CatBoost":
        (pool, text), (new, _) = catboost_inputs(data.pool), catboost_inputs(new)
        fit = partial(PEERS[method](0).fit, pool.iloc[rows], data.pool_y[rows], cat_features=text)
    else:
        y = np.where(np.isin(np.arange(len(data.pool)), rows), data.pool_y, np.nan)
        fit = partial(HeadstartClassifier(random_state=0).fit, data.pool, y)
    model, fitting = timed(fit)
    _, predicting = timed(partial(model.predict_proba, new))
    return {"fit": round(fitting, 3), "rows_a_second": round(PREDICTED_ROWS / predicting)}


def _prepare(method: str) -> None:
    """Runs first in each method's process, so that no table's time includes an import."""
    warnings.simplefilter("ignore")
    measure(method, tables()[1])


def _in(process: ProcessPoolExecutor, method: str, table: str) -> dict[str, float]:
    return process.submit(measure, method, table).result()


def main() -> None:
    store = Store("speed")
    with ExitStack() as stack:
        processes = [
            stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"), _prepare, (method,)))
            for method in METHODS
        ]
        for table in tables():
            for method, process in zip(METHODS, processes, strict=True):
                store.run(partial(_in, process, method, table), method=method, table=table)
    runs = store.frame().groupby("method")
    lines = [
        [method, f"{own.fit.median():.2f}", f"{own.fit.max():.1f}"]
        + [f"{round(own.rows_a_second.agg(how), -3):,.0f}" for how in ("median", "min")]
        for method, own in zip(METHODS, map(runs.get_group, METHODS), strict=True)
    ]
    header = ["", "median fit, s", "longest fit, s", "median rows predicted a second", "fewest"]
    write_section("benchmarks/speed.md", "speed", markdown(header, lines))


if __name__ == "__main__":
    main()
