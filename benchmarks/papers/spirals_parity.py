"""Two spirals and parity, which Duch and Adamczak name as the hard cases for a random start."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from benchmarks.store import Store, markdown, write_section
from headstart import HeadstartClassifier, starts

SEEDS, EPOCHS, LEARNING_RATE = 10, 1000, 0.03

Problem = tuple[np.ndarray, np.ndarray]


def spirals(points: int = 97) -> Problem:
    """Two interlocked spirals, with 32 points to a turn: by default three turns each."""
    step = np.arange(points)
    angle, radius = step * np.pi / 16, 6.5 * (104 - step) / 104
    arm = radius[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
    return np.vstack([arm, -arm]), np.repeat([0, 1], points)


def parity(bits: int = 6) -> Problem:
    X = np.array(list(product([0.0, 1.0], repeat=bits)))
    return X, X.sum(axis=1).astype(int) % 2


# Each problem with the hidden units that its networks get.
PROBLEMS: dict[str, tuple[Callable[[], Problem], int]] = {
    "two spirals": (spirals, 48),
    "6-bit parity": (parity, 8),
}


def networks(units: int) -> dict[str, dict[str, Any]]:
    """Options for networks of ``units`` hidden units. Only ``dipol`` has more: one a pair."""
    shallow = {"hidden_layer_sizes": (units,), "activation": "tanh"}
    random = ("uniform", "glorot", "hyperplanes", "restarts")
    return {name: {"start": name, **shallow} for name in random} | {
        "fisher, spare units": {"start": "fisher", "spare_units": units},
        "fisher, clusters": {"start": starts.Fisher(clusters_per_class=units // 2)},
        "prototypes": {"start": starts.Prototypes(clusters_per_class=units // 2)},
        "dipol": {"start": starts.Dipol(clusters_per_class=units // 2)},
    }


def accuracies(
    problem: Problem, options: dict[str, Any], epochs: int, seeds: int = SEEDS
) -> list[float]:
    """Each seed's accuracy on the problem's own points: 100 solves it."""
    options = options | {"epochs": epochs, "learning_rate": LEARNING_RATE, "guard": False}
    models = (HeadstartClassifier(**options, device="cpu", random_state=s) for s in range(seeds))
    return [round(100 * model.fit(*problem).score(*problem), 1) for model in models]


def _measure(problem: Problem, options: dict[str, Any]) -> dict[str, list[float]]:
    lengths = {"untrained": 0, "trained": EPOCHS}
    return {name: accuracies(problem, options, epochs) for name, epochs in lengths.items()}


def main() -> None:
    store, lines = Store("duch_spirals_parity"), {}
    for title, (make, units) in PROBLEMS.items():
        for name, options in networks(units).items():
            row = store.run(partial(_measure, make(), options), problem=title, model=name)
            lines.setdefault(name, [name]).extend(
                f"{found.count(100)} ({np.mean(found):.1f} ± {np.std(found, ddof=1):.1f})"
                for found in (row["untrained"], row["trained"])
            )
    header = ["", *(f"{title}, {when}" for title in PROBLEMS for when in ("untrained", "trained"))]
    write_section("papers/duch.md", "spirals-parity", markdown(header, lines.values()))


if __name__ == "__main__":
    main()
