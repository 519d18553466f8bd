"""The regressor beside ridge regression, extra trees and CatBoost, at 50 labels.

Run it with ``python -m benchmarks.regression``. The rows are split as in the suite, and each
table's class is left out.
"""

import time
from functools import cache, partial
from importlib import import_module

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.peers import catboost_inputs, standard_inputs
from benchmarks.suite.protocol import split
from headstart import HeadstartRegressor

# Every table of the suite that has a numeric column with more than 20 distinct values, and the
# first such column. The list was fixed before any run, and no option was tuned on it.
TARGETS = {
    "adult": "age",
    "cmc": "Wifes_age",
    "credit_g": "duration",
    "eeg_eye_state": "AF3",
    "htru2": "profile_mean",
    "mfeat_factors": "fac1",
    "mice_protein": "DYRK1A_N",
    "page_blocks": "height",
    "pendigits": "input1",
    "phoneme": "harmonic1",
    "rice": "Area",
    "satimage": "pixel1_band1",
    "segment": "region-centroid-col",
    "sick": "age",
    "spambase": "word_freq_make",
    "steel_plates": "X_Minimum",
    "telco_churn": "tenure",
    "wine_quality_white": "fixed_acidity",
}
LABELS = 50
DRAWS = 3
METHODS = ("headstart", "ridge", "extra trees", "CatBoost")


@cache
def _regressor(table: str) -> HeadstartRegressor:
    """One for each table, since its pretraining does not depend on the labels."""
    return HeadstartRegressor(warm_start=True, random_state=0, verbose=False)


def _peer(name: str, pool: pd.DataFrame, y: pd.Series, test: pd.DataFrame, seed: int) -> np.ndarray:
    known = y.notna().to_numpy()
    if name == "CatBoost":
        (pool, text), (test, _) = catboost_inputs(pool), catboost_inputs(test)
        model = import_module("catboost").CatBoostRegressor(
            random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False
        )
        return model.fit(pool[known], y[known], cat_features=text).predict(test)
    inputs = standard_inputs().fit(pool)
    ridge = RidgeCV(np.logspace(-3, 3, 13))
    model = ridge if name == "ridge" else ExtraTreesRegressor(200, random_state=seed)
    return model.fit(inputs.transform(pool[known]), y[known]).predict(inputs.transform(test))


def measure(table: str, target: str, method: str, draw: int) -> dict[str, float]:
    data = split(table)
    pool, test = (
        part.dropna(subset=target).dropna(axis=1, how="all") for part in (data.pool, data.test)
    )
    y, truth = pool.pop(target), test.pop(target)
    y = y.where(np.random.default_rng(draw).permutation(len(y)) < LABELS)
    began = time.process_time()
    if method != "headstart":
        r2 = r2_score(truth, _peer(method, pool, y, test, draw))
        return {"r2": round(r2, 4), "seconds": round(time.process_time() - began, 2)}
    model = _regressor(table).fit(pool, y)
    r2, seconds = model.score(test, truth), time.process_time() - began
    low, high = model.evaluation_.interval
    return {
        "r2": round(r2, 4),
        "seconds": round(seconds, 2),
        "r2_covered": bool(low <= r2 <= high),
        "rows_covered": round(float(truth.between(*model.predict_interval(test).T).mean()), 4),
    }


def summary(results: pd.DataFrame) -> str:
    means = results.pivot_table("r2", "table", "method")[list(METHODS)]
    rows = [[how, *means.agg(how).map("{:.3f}".format)] for how in ("mean", "median")]
    wins = means.idxmax(axis=1).value_counts().reindex(METHODS, fill_value=0)
    rows.append(["tables won", *wins])
    ours = results[results.method == "headstart"]
    return (
        f"{markdown(['', *METHODS], rows)}\n\n"
        f"`predict_interval` held {ours.rows_covered.mean():.0%} of the test rows. "
        f"`evaluation_.interval` held the test R squared in {ours.r2_covered.sum()} of "
        f"{len(ours)} runs."
    )


def main() -> None:
    store = Store("regression")
    for table, target in TARGETS.items():
        for method in METHODS:
            for draw in range(DRAWS):
                run = partial(measure, table, target, method, draw)
                store.run(run, table=table, method=method, draw=draw)
        _regressor.cache_clear()
    write_section("benchmarks/accuracy.md", "regression", summary(store.frame()))


if __name__ == "__main__":
    main()
