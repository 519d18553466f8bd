"""Every fit that uses the fast recipe, and the loop that shares pretrainings among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks.papers.peng.protocol import Problem, authors_split, measure, new_model, synthetic
from benchmarks.papers.peng.published import TABLE_3, TABLES
from benchmarks.store import Store
from headstart import HeadstartClassifier
from headstart.starts import Shuffle

TABLE_SEEDS = 10
# Each point of a figure or an open question needs a pretraining or a label set of its own.
OTHER_SEEDS = 2
STARTS = ("he", "shuffle", "auto")
# On the real tables the paper's head and the constructed one differ, so Table 3 shows both.
REPLACED = "shuffle, head replaced"

RANDOM_LABELS = Shuffle(fresh_shuffles=False, tie_copies=False, random_labels=True, head="replaced")
LABEL_COUNTS = (10, 50, 100, 500, 1000, 5000)
GENERATOR = {"separation": (0.01, 1, 1.5, 2, 5), "classes": (3, 5, 10), "clusters": (2, 4)}
WRONG_SHARES = (0, 0.1, 0.2, 0.3)
STEPS = (0, 100, 300, 1500, 4500)
REUSED_LAYERS = (0, 1, 2, 3)
# Fifty labels are trained on for 150 epochs, so the last of these never thaws.
FROZEN_EPOCHS = (0, 50, 150)
HEADS = ("logistic", "replaced", "stacked")


@dataclass(frozen=True)
class Case:
    """One fit for each seed. Cases with the same ``rows`` differ in labels and start only."""

    rows: str
    problem: Callable[[int], Problem]
    start: str | Shuffle
    experiment: str
    setting: str | float
    method: str
    seeds: int = OTHER_SEEDS


def paper_cases() -> Iterator[Case]:
    """Tables 3 and 4, and Figures 3 and 4."""
    for table in TABLES:
        for start in STARTS:
            yield Case(*_as_published(table), start, "tables", table, start, TABLE_SEEDS)
        if table in TABLE_3:
            replaced = Shuffle(head="replaced")
            yield Case(*_as_published(table), replaced, "tables", table, REPLACED, TABLE_SEEDS)
            yield Case(*_as_published(table), RANDOM_LABELS, "figure 3", table, "random labels")
    for count in LABEL_COUNTS:
        for start in STARTS:
            yield Case("Informative_10", partial(_drawn, count), start, "labels", count, start)
    yield from _generated("separation", STARTS)


def question_cases() -> Iterator[Case]:
    """What the paper left open."""
    starts, shuffled = ("he", "shuffle"), _as_published("Shuffled_20")
    yield from _generated("classes", starts)
    yield from _generated("clusters", starts)
    for share in WRONG_SHARES:
        for start in starts:
            yield Case("Informative_10", partial(_noisy, share), start, "noise", share, start)
    for head in ("logistic", "replaced"):
        for steps in STEPS:
            yield Case(*shuffled, Shuffle(steps=steps, head=head), "steps", steps, head)
        for count in REUSED_LAYERS:
            yield Case(*shuffled, Shuffle(reuse_layers=count, head=head), "reuse", count, head)
    for epochs in FROZEN_EPOCHS:
        start = Shuffle(head="replaced", freeze_epochs=epochs)
        yield Case(*shuffled, start, "freeze", epochs, "replaced")
    for name, tied in (("apart", False), ("together", True)):
        for head in HEADS:
            start = Shuffle(tie_copies=tied, head=head)
            yield Case(*_as_published("Redundant_20"), start, "copies", name, head)


def run(store: Store, cases: Iterable[Case]) -> None:
    """Store every case, a seed at a time, so that an unfinished run still covers them all."""
    by_rows = defaultdict(list)
    for case in cases:
        by_rows[case.rows].append(case)
    for seed in range(TABLE_SEEDS):
        for group in by_rows.values():
            model = new_model(seed)
            for case in (case for case in group if seed < case.seeds):
                key = {"experiment": case.experiment, "setting": case.setting}
                store.run(partial(_fit, model, case, seed), **key, method=case.method, seed=seed)


def _fit(model: HeadstartClassifier, case: Case, seed: int) -> dict[str, float]:
    found = measure(model, case.problem(seed), start=case.start)
    del found["seconds"]  # they depend on which fit happened to pay for the pretraining
    return found


def _as_published(table: str) -> tuple[str, Callable[[int], Problem]]:
    return table.removesuffix("_small"), lambda seed: authors_split(table)


def _drawn(count: int, seed: int) -> Problem:
    return authors_split("Informative_10").with_labels(count, seed)


def _noisy(share: float, seed: int) -> Problem:
    return _drawn(50, seed).with_wrong_labels(share, seed)


def _generated(option: str, starts: Iterable[str]) -> Iterator[Case]:
    for value in GENERATOR[option]:
        for start in starts:
            problem = partial(synthetic, **{option: value})
            yield Case(f"{option} {value}", problem, start, option, value, start)
