"""Tables that had no part in choosing the recipe, two of them with long texts."""

from collections.abc import Collection
from functools import partial

from benchmarks.store import Store
from benchmarks.text import peers
from benchmarks.text.fits import VARIANTS, measure
from benchmarks.text.protocol import DRAWS, among, run_draws
from benchmarks.text.tables import OFFICE_TABLES
from benchmarks.text.vector_cache import warm

STORE = "text_office"
PEERS = ("MiniLM and the other columns", "TF-IDF and the other columns")
METHODS = (*VARIANTS, *PEERS)


def run(chosen: Collection[str]) -> None:
    methods = {name: partial(warm, measure, variant=name) for name in VARIANTS}
    methods |= {name: partial(peers.measure, peers.TEXT_PEERS[name]) for name in PEERS}
    run_draws(Store(STORE), methods, among(OFFICE_TABLES, chosen), DRAWS)
