"""The paper's own protocol, with both readings of what happens to the last layer."""

from collections.abc import Iterable
from functools import partial

from benchmarks.papers.peng.protocol import Problem, authors_split, measure, new_model
from benchmarks.store import Store
from headstart import HeadstartClassifier
from headstart.starts import Shuffle

# The paper's epochs on the labels, for the tables that are affordable on a processor.
EPOCHS = {
    "Shuffled_20": 10_000,
    "BanknoteID_small": 5_000,
    "Redundant_20": 10_000,
    "Informative_10": 10_000,
}
SEED = 0


def literal_model(problem: Problem, seed: int, width: int = 1024) -> HeadstartClassifier:
    """Four hidden layers on inputs in [0, 1], trained by full-batch gradient descent at 0.01."""
    return new_model(
        seed,
        hidden_layer_sizes=(width,) * 4,
        scaling="minmax",
        solver="sgd",
        learning_rate=0.01,
        batch_size=int(problem.labeled.sum()),
    )


def run(store: Store, tables: Iterable[str] = EPOCHS) -> None:
    """Store the fast recipe, the pretraining alone, and the three trainings of each table."""
    for table in tables:
        problem, epochs = authors_split(table), EPOCHS[table]
        record = partial(store.run, table=table, seed=SEED)
        fit = partial(measure, literal_model(problem, SEED), problem)
        record(partial(fit, start="he", epochs=epochs), method="base")
        record(partial(measure, new_model(SEED), problem, start="shuffle"), method="shuffle")
        record(partial(fit, start=Shuffle.paper(), epochs=0), method="pretraining")
        for head in ("replaced", "stacked"):
            record(partial(fit, start=Shuffle.paper(head), epochs=epochs), method=head)
