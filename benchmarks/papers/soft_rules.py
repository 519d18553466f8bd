"""The rule of Duch and Adamczak's Figure 1 with soft gates, and their guess on graded targets."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import norm

from benchmarks.store import DOCS, Store, markdown
from headstart import HeadstartClassifier
from headstart.starts import Rules

RULE = "if -1 <= x <= 1 and y >= -1 then 1 else 0"
# Rows are uniform from -REACH to REACH, so a slope T on x and y is 2 * REACH * T on ranks.
REACH = 3
SLOPES = (3000, 300, 100, 30, 20, 10)
# A graded target is the chance that the rule holds when both readings have so much noise.
NOISE = 0.5
ROWS, SEEDS = 500, range(3)


def borders(T: float, points: int = 121) -> tuple[np.ndarray, np.ndarray]:
    """A grid's axis, and the rule's output at each (y, x) for the paper's slope ``T``."""
    axis = np.linspace(-REACH, REACH, points)
    grid = pd.DataFrame({"x": np.tile(axis, points), "y": np.repeat(axis, points)})
    model = HeadstartClassifier(Rules(RULE, slopes=(2 * REACH * T,) * 2, crisp=False)).fit(grid)
    return axis, model.predict_proba(grid)[:, 1].reshape(points, points)


def figure_1() -> None:
    figure = Figure((9, 3.1), layout="constrained")
    for axes, T in zip(figure.subplots(1, 3, sharey=True), (1, 5, 50), strict=True):
        axis, output = borders(T)
        axes.clabel(axes.contour(axis, axis, output, [0.1, 0.3, 0.5, 0.7, 0.9]), fontsize=7)
        axes.plot([-1, -1, 1, 1], [REACH, -1, -1, REACH], ":", color="gray")
        axes.set(title=f"T = {T}", xlabel="x", aspect="equal")
    figure.axes[0].set_ylabel("y")
    figure.savefig(DOCS / "images" / "duch-figure-1.png", dpi=110)


def graded_errors(graded: bool, slope: float, seed: int) -> dict[str, float]:
    """Soften the rule to ``slope`` in training, and measure it on new rows.

    A degree is given as the same row twice, once for each class, with weights that add up to 1.
    """
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-REACH, REACH, (10 * ROWS, 2)), columns=["x", "y"])
    reading = partial(norm.cdf, scale=NOISE if graded else 1e-12)
    degree = ((reading(1 - X["x"]) - reading(-1 - X["x"])) * reading(X["y"] + 1)).clip(0, 1)
    start = Rules(RULE, slopes=(SLOPES[0], slope), crisp=False)
    model = HeadstartClassifier(start, guard=False, random_state=seed).fit(
        pd.concat([X[:ROWS]] * 2),
        np.repeat([1, 0], ROWS),
        sample_weight=np.r_[degree[:ROWS], 1 - degree[:ROWS]],
    )
    output, truth = model.predict_proba(X[ROWS:])[:, 1], degree[ROWS:]
    return {
        "degree": round(float(np.sqrt(np.mean((output - truth) ** 2))), 4),
        "side": round(100 * float(np.mean((output > 0.5) != (truth > 0.5))), 3),
    }


def graded_table() -> str:
    store, lines = Store("duch_graded"), []
    for slope in SLOPES:
        line = [slope]
        for graded in (False, True):
            keys = ({"graded": graded, "slope": slope, "seed": seed} for seed in SEEDS)
            runs = pd.DataFrame(store.run(partial(graded_errors, **key), **key) for key in keys)
            line.append(f"{runs['degree'].mean():.3f} ± {runs['degree'].std():.3f}")
            line.append(f"{runs['side'].mean():.1f} ± {runs['side'].std():.1f}")
        lines.append(line)
    kinds, measures = ("yes or no", "graded"), ("error in degree", "wrong side (%)")
    return markdown(["last slope", *(f"{k}: {m}" for k in kinds for m in measures)], lines)
