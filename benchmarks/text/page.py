"""The tables of docs/benchmarks/text.md, written from whatever results are stored."""

from collections.abc import Sequence

import pandas as pd

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.protocol import covered
from benchmarks.text import latency, office, peers, runs, setfit_peer
from benchmarks.text.fits import DEFAULT, VARIANTS
from benchmarks.text.protocol import DRAWS, FEW_LABELS
from benchmarks.text.tables import IMAGE_TABLES, OFFICE_TABLES, SETFIT_TABLES, TEXT_TABLES

PAGE = "benchmarks/text.md"
NOT_RUN = "not run"
SCORES = {"accuracy": ".1f", "macro_f1": ".1f", "log_loss": ".3f"}


def main() -> None:
    results = _read(peers.STORE, runs.STORE, runs.NAMES_STORE)
    write_section(PAGE, "means", _means(results))
    write_section(PAGE, "tables", _by_table(results))
    write_section(PAGE, "office", _office(_read(office.STORE)))
    write_section(PAGE, "names", _names(results))
    latency.write()
    write_section(PAGE, "images", _images(results))
    write_section(PAGE, "setfit", _setfit(_read(setfit_peer.STORE, runs.COLD_STORE)))


def _read(*stores: str) -> pd.DataFrame:
    """Two processes that were given the same table have stored its runs twice."""
    key = ["method", "table", "labels", "draw"]
    columns = [*key, *SCORES, "low", "high"]
    rows = [row for name in stores for row in Store(name).rows]
    return pd.DataFrame(rows, columns=columns).drop_duplicates(key)


def _finished(
    results: pd.DataFrame, method: str, tables: Sequence[str], labels: int
) -> pd.DataFrame:
    """A method's runs, or none if a table lacks a draw: a mean over fewer would mislead."""
    found = results[
        (results.method == method) & (results.labels == labels) & results.table.isin(tables)
    ]
    return found if len(found) == len(tables) * DRAWS.get(labels, 1) else found[:0]


def _mean(found: pd.DataFrame, *scores: str) -> str:
    if found.empty:
        return NOT_RUN
    return " / ".join(format(found[score].mean(), SCORES[score]) for score in scores)


def _means(results: pd.DataFrame) -> str:
    def cells(method: str) -> list[str]:
        return [_mean(_finished(results, method, TEXT_TABLES, x), *SCORES) for x in DRAWS]

    lines = [[method, *cells(method)] for method in (*VARIANTS, *peers.TEXT_PEERS)]
    intervals = (covered(_finished(results, DEFAULT, TEXT_TABLES, x)) for x in DRAWS)
    lines.insert(1, ["its interval covers, width", *(f"{x:.0%}, {y:.1f}" for x, y in intervals)])
    return markdown(["", *(f"{x} labels" for x in DRAWS)], lines)


def _by_table(results: pd.DataFrame) -> str:
    def cells(table: str, labels: int) -> list[str]:
        best = max(_finished(results, x, [table], labels).accuracy.mean() for x in peers.TEXT_PEERS)
        return [_mean(_finished(results, DEFAULT, [table], labels), "accuracy"), f"{best:.1f}"]

    lines = [
        [table, *(x for labels in DRAWS for x in cells(table, labels))] for table in TEXT_TABLES
    ]
    header = [x for labels in DRAWS for x in (f"{labels} labels", "best peer")]
    return markdown(["table", *header], lines)


def _office(results: pd.DataFrame) -> str:
    lines = [
        [method, *(_mean(_finished(results, method, OFFICE_TABLES, x), "accuracy") for x in DRAWS)]
        for method in office.METHODS
    ]
    return markdown(["", *(f"{x} labels" for x in DRAWS)], lines)


def _setfit(results: pd.DataFrame) -> str:
    lines = []
    for table in SETFIT_TABLES:
        runs = results[results.table == table]
        cells = (_mean(runs[runs.method == x], "accuracy", "macro_f1") for x in (DEFAULT, "SetFit"))
        lines.append([table, *cells])
    return markdown(["table", DEFAULT, "SetFit"], lines)


def _names(results: pd.DataFrame) -> str:
    alone = _finished(results, runs.NAMES_ALONE, TEXT_TABLES, 0).accuracy
    without = _mean(_finished(results, runs.MEANINGLESS, TEXT_TABLES, FEW_LABELS), "accuracy")
    return (
        f"With the names and no label, the mean accuracy is {alone.mean():.1f}, and a table's is "
        f"{alone.min():.1f} to {alone.max():.1f}. With 50 labels and meaningless names, "
        f"the mean is {without}."
    )


def _images(results: pd.DataFrame) -> str:
    methods = DEFAULT, *peers.IMAGE_PEERS
    lines = [
        [table, *(_mean(_finished(results, x, [table], FEW_LABELS), *SCORES) for x in methods)]
        for table in IMAGE_TABLES
    ]
    return markdown(["table", *methods], lines)
