"""headstart's accuracy runs. Each function is one part, run on the ``chosen`` tables."""

from collections.abc import Collection
from functools import partial

from benchmarks.store import Store
from benchmarks.text.fits import DEFAULT, NGRAMS, measure, measure_names_alone
from benchmarks.text.protocol import DRAWS, FEW_LABEL_DRAWS, FIRST_DRAW, among, run_draws
from benchmarks.text.tables import IMAGE_TABLES, SETFIT_TABLES, TEXT_TABLES
from benchmarks.text.vector_cache import cold, warm

STORE = "text"
COLD_STORE = "text_cold"
NAMES_STORE = "text_names"
NAMES_ALONE = "names alone"
MEANINGLESS = "meaningless names"


def default(chosen: Collection[str]) -> None:
    run_draws(Store(STORE), {DEFAULT: partial(warm, measure)}, among(TEXT_TABLES, chosen), DRAWS)


def ngrams(chosen: Collection[str]) -> None:
    methods = {NGRAMS: partial(warm, measure, variant=NGRAMS)}
    run_draws(Store(STORE), methods, among(TEXT_TABLES, chosen), DRAWS)


def cold_cache(chosen: Collection[str]) -> None:
    methods = {DEFAULT: partial(cold, measure)}
    run_draws(Store(COLD_STORE), methods, among(SETFIT_TABLES, chosen), FIRST_DRAW)


def names_alone(chosen: Collection[str]) -> None:
    store = Store(NAMES_STORE)
    for table in among(TEXT_TABLES, chosen):
        work = partial(warm, measure_names_alone, table=table)
        store.run(work, method=NAMES_ALONE, table=table, labels=0, draw=0)


def meaningless_names(chosen: Collection[str]) -> None:
    methods = {MEANINGLESS: partial(warm, measure, meaningless_names=True)}
    run_draws(Store(NAMES_STORE), methods, among(TEXT_TABLES, chosen), FEW_LABEL_DRAWS)


def images(chosen: Collection[str]) -> None:
    methods = {DEFAULT: partial(warm, measure)}
    run_draws(Store(STORE), methods, among(IMAGE_TABLES, chosen), FEW_LABEL_DRAWS)
