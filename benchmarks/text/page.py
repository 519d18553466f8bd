"""The tables of docs/text-benchmarks.md, written from whatever results are stored."""

from collections.abc import Sequence

import pandas as pd

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.protocol import covered
from benchmarks.text import latency, office, peers, runs, setfit_peer
from benchmarks.text.fits import DEFAULT, VARIANTS
from benchmarks.text.protocol import DRAWS, FEW_LABELS
from benchmarks.text.tables import IMAGE_TABLES, OFFICE_TABLES, SETFIT_TABLES, TEXT_TABLES

PAGE = "text-benchmarks.md"
NOT_RUN = "not run"
SCORES = {"accuracy": ".1f", "macro_f1": ".1f", "log_loss": ".3f"}
SCORE_HEADER = ("accuracy", "macro F1", "log loss", "interval covers", "median width")


def main() -> None:
    results = _read(peers.STORE, runs.STORE, runs.NAMES_STORE)
    for labels in DRAWS:
        write_section(PAGE, f"means-{labels}", _means(results, labels))
        write_section(PAGE, f"tables-{labels}", _by_table(results, labels))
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


def _score_cells(found: pd.DataFrame) -> list[str]:
    cells = [_mean(found, score) for score in SCORES]
    if found.low.isna().all():
        return [*cells, "", ""]
    share, width = covered(found)
    return [*cells, f"{share:.0%}", f"{width:.1f}"]


def _means(results: pd.DataFrame, labels: int) -> str:
    lines = [
        [method, *_score_cells(_finished(results, method, TEXT_TABLES, labels))]
        for method in (*VARIANTS, *peers.TEXT_PEERS)
    ]
    return markdown(["", *SCORE_HEADER], lines)


def _by_table(results: pd.DataFrame, labels: int) -> str:
    lines = []
    for table in TEXT_TABLES:
        ours = {name: _finished(results, name, [table], labels) for name in VARIANTS}
        theirs = pd.Series(
            {
                name: _finished(results, name, [table], labels).accuracy.mean()
                for name in peers.TEXT_PEERS
            }
        ).dropna()
        best, lead = NOT_RUN, ""
        if len(theirs):
            best = f"{theirs.idxmax()}, {theirs.max():.1f}"
            if len(ours[DEFAULT]):
                lead = f"{ours[DEFAULT].accuracy.mean() - theirs.max():+.1f}"
        lines.append([table, *(_mean(found, "accuracy") for found in ours.values()), best, lead])
    return markdown(["table", *VARIANTS, "best peer", "the default's lead"], lines)


def _office(results: pd.DataFrame) -> str:
    lines = [
        [title, labels]
        + [_mean(_finished(results, x, tables, labels), "accuracy") for x in office.METHODS]
        for labels in DRAWS
        for title, tables in ({x: [x] for x in OFFICE_TABLES} | {"mean": OFFICE_TABLES}).items()
    ]
    return markdown(["table", "labels", *office.METHODS], lines)


def _setfit(results: pd.DataFrame) -> str:
    lines = []
    for table in SETFIT_TABLES:
        runs = results[results.table == table]
        cells = (_mean(runs[runs.method == x], "accuracy", "macro_f1") for x in (DEFAULT, "SetFit"))
        lines.append([table, *cells])
    return markdown(["table", DEFAULT, "SetFit"], lines)


def _names(results: pd.DataFrame) -> str:
    cases = (runs.NAMES_ALONE, 0), (runs.MEANINGLESS, FEW_LABELS), (DEFAULT, FEW_LABELS)
    lines = []
    for title, tables in ({name: [name] for name in TEXT_TABLES} | {"mean": TEXT_TABLES}).items():
        found = (_finished(results, method, tables, labels) for method, labels in cases)
        lines.append([title, *(_mean(case, "accuracy", "macro_f1") for case in found)])
    header = ["table", "names and no labels", "50 labels, meaningless names", "50 labels and names"]
    return markdown(header, lines)


def _images(results: pd.DataFrame) -> str:
    lines = [
        [table, method, *_score_cells(_finished(results, method, [table], FEW_LABELS))]
        for table in IMAGE_TABLES
        for method in (DEFAULT, *peers.IMAGE_PEERS)
    ]
    return markdown(["table", "method", *SCORE_HEADER], lines)
