"""Which cells of the target mean that a row has no label."""

import re
from collections.abc import Sequence

import pandas as pd

from headstart.files import Document, Notice
from headstart.files.cells import MISSING, tidy
from headstart.workflows.added_columns import Added
from headstart.workflows.reading.column_names import quoted
from headstart.workflows.shell import shell_words

# What programs and people write for "no label", and what may as well be a class.
_PLACEHOLDER = re.compile(
    r"[._?*\u2013\u2014-]+|(-1|-9+|99+)([.,]0+)?|\.[a-z]|n\.a\.?|n\.d\.?|tb[acd]|to ?do|missing"
    r"|unknown|unlabell?ed|not labell?ed",
    re.IGNORECASE,
)
# Markers that no one would choose as the name of a class.
_NO_CLASS = {"", "?", "#N/A", "<NA>", r"\N", "NaN", "nan", "NaT"}


def declare_missing(document: Document, target: str, texts: Sequence[str]) -> Document:
    """Each of `texts` marks an unlabeled row. An empty one takes the usual markers' place."""
    if not texts or target not in document.columns:
        return document
    declared = set(map(tidy, texts))
    markers = {""} if "" in declared else set(MISSING)
    for text in declared - {""}:
        whole = re.sub(r"(?<=\d)[.,]0+$", "", text)
        markers |= {text, whole, text.lower(), text.upper(), text.capitalize()}
        markers |= {f"{whole}{mark}{zeros}" for mark in ".," for zeros in ("0", "00")}
    # A class called NA is also one among the last run's predictions.
    predicted = Added.of(target, document.columns).predicted
    names = [name for name in (target, predicted) if name in document.columns]
    return document.with_missing(names, markers)


def doubted_markers(document: Document, target: str) -> list[Notice]:
    """Where blanks mark the unlabeled rows, a word such as NA may be North America."""
    evidence = document.survey.evidence[target]
    words = {text: n for text, n in evidence.markers.items() if text in MISSING - _NO_CLASS}
    if not words or not evidence.markers[""]:
        return []
    text = (
        f"{quoted(list(words))} in {target!r} counts as unlabeled, like a blank (rows: "
        f'{sum(words.values()):,}). If it is a class, give --missing-label "".'
    )
    return [Notice(text, warn=True)]


def doubted_placeholders(cells: pd.Series, n_rows: int) -> list[Notice]:
    """A label such as -1 or a dot that most rows have, or that stands where blanks would."""
    counts = cells.value_counts()
    if counts.empty or not _PLACEHOLDER.fullmatch(label := counts.index[0]):
        return []
    # With one other label, -1 and - are the negative class.
    negative = len(counts) == 2 and label.rstrip("0.,") in ("-1", "-")
    if negative or (2 * counts.iloc[0] <= n_rows and len(cells) < n_rows):
        return []
    text = (
        f"{counts.iloc[0]:,} of {n_rows:,} rows have {label!r} in {cells.name!r}, which counts as "
        f"a label. If it marks unlabeled rows, give --missing-label {shell_words(label)}"
    )
    return [Notice(text, warn=True)]
