"""`headstart predict`: a saved model on another file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding import Column
from headstart.errors import InputError, UnreadPictures
from headstart.estimators import HeadstartClassifier, load
from headstart.files import Document, Kind, Notice, Rows, check_writable
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import Added, earlier_output
from headstart.workflows.options import File
from headstart.workflows.reading.column_names import nearest_names, quoted, same_name
from headstart.workflows.reading.spellings import recall_spellings
from headstart.workflows.reading.table import open_file
from headstart.workflows.writing.dask import runner
from headstart.workflows.writing.predictions import encoded_parts, predicted_columns

# Any other kind of column is read as text.
KINDS: dict[str, Kind] = {"number": "number", "date": "date"}


@dataclass(frozen=True)
class Predictions:
    """Its fields are the keys of ``--json``."""

    rows: int
    counts: dict[str, int]
    warnings: list[str]
    notices: list[str]
    out: str


@dataclass(frozen=True)
class Predictor:
    """Turns any block of rows into the columns that `predict` adds."""

    model: Model
    columns: dict[str, Column]
    added: Added
    path: Path

    def __call__(self, rows: Rows) -> pd.DataFrame:
        X, frames, unread = rows.frame.reindex(columns=list(self.columns)), [], Counter[Any]()
        for part, encoded in encoded_parts(self.model, X, self.path):
            frames.append(predicted_columns(self.model, encoded, part.index, self.added))
            for name, cells in self.model._encoder.unread_pictures(part, encoded).items():
                unread["unread", name] += len(cells)
                unread.update(("example", (name, cell)) for cell in cells[:1])
        frame = pd.concat(frames)
        frame.attrs["unread"] = unread
        return frame

    def tally(self, rows: Rows, frame: pd.DataFrame) -> Counter:
        """Counts of each ("class", label), of ("unknown", column) for new categories, and of
        ("unread", column) for pictures, some of whose paths are in ("example", (column, path)).
        """
        counts: Counter = Counter(frame.attrs["unread"])
        if isinstance(self.model, HeadstartClassifier):
            for label, count in frame[self.added.predicted].value_counts().items():
                counts["class", str(label)] = count
        for name, column in self.columns.items():
            if column.kind == "category" and column.complete:
                cells = rows.frame[name].dropna()
                counts["unknown", name] = int(np.isnan(column.encode(cells)).sum())
        return counts


def predict(
    model_path: Path, file: File, out: Path | None, target: str | None, scheduler: str | None = None
) -> Predictions:
    """`target` names the added columns; by default it is the one that the model was fitted to."""
    model = _load_predictor(model_path)
    document = open_file(file)
    planned = document.output(out, "predicted")
    check_writable(planned, model_path, folder=planned.is_dir())
    added = Added.of(target or model.target_name_ or "label")
    added.check_free(document.columns)
    document, columns = read_for(model, document)
    predictor = Predictor(model, columns, added, document.path)
    with runner(scheduler) as run:
        counts = document.write(out, predictor, tag="predicted", tally=predictor.tally, run=run)
    notices = prediction_notices(document, columns, counts) + counts.notices
    return Predictions(
        rows=len(document),
        counts={name: count for (kind, name), count in counts.most_common() if kind == "class"},
        warnings=[notice.text for notice in notices if notice.warn],
        notices=[notice.text for notice in notices if not notice.warn],
        out=str(counts.path),
    )


def read_for(model: Model, document: Document) -> tuple[Document, dict[str, Column]]:
    """The file read as the model's own was, and the model's columns by their names in it."""
    columns = _match_columns(model, document)
    unused = [name for name in document.columns if name not in columns]
    document = document.passing_over(unused).read_as(_kinds(document, columns))
    return document.spelled_like(recall_spellings(model, columns)), columns


def prediction_notices(
    document: Document, columns: dict[str, Column], counts: Counter
) -> list[Notice]:
    notices = [notice for notice in document.notices if notice.column in (None, *columns)]
    if unknown := [name for name in columns if counts["unknown", name]]:
        cells = sum(counts["unknown", name] for name in unknown)
        text = f"Categories that the model has not met count as unknown, in {quoted(unknown)}"
        notices.append(Notice(f"{text} ({cells:,} of the cells).", warn=True))
    examples = dict(sorted(key for kind, key in counts if kind == "example"))
    for name, path in examples.items():
        notices.append(Notice(str(UnreadPictures(name, counts["unread", name], path)), warn=True))
    return notices


def _load_predictor(path: Path) -> Model:
    model = load(path)
    if not isinstance(model, Model):
        raise InputError(f"{path} holds features and not a model that predicts.")
    return model


def _match_columns(model: Model, document: Document) -> dict[str, Column]:
    """The model's columns, each under the name that it has in the file."""
    columns, names = model._encoder.columns, document.columns
    if not hasattr(model, "feature_names_in_"):
        if len(names) != len(columns):
            raise InputError(
                f"The model was fitted on {len(columns)} columns without names, so the file must "
                f"have just those, in order. It has {len(names)}."
            )
        return dict(zip(names, columns, strict=True))
    own = {column.name for column in columns}
    others = [name for name in names if name not in own]
    found = {name: name if name in names else same_name(name, others) for name in own}
    if absent := [c.name for c in columns if c.kind != "empty" and not found[c.name]]:
        near = nearest_names(absent[0], others)
        hint = f" Is {near[0]!r} meant to be {absent[0]!r}?" if near else ""
        raise InputError(
            f"{document.path.name} lacks {quoted(absent)}, which the model uses.{hint}"
        )
    return {found[column.name] or column.name: column for column in columns}


def _kinds(document: Document, columns: dict[str, Column]) -> dict[str, Kind]:
    """The model's columns are read as they were in fitting, whatever they look like here."""
    kinds: dict[str, Kind] = dict.fromkeys(earlier_output(document.columns), "text")
    for name in columns.keys() & document.columns:
        kinds[name] = KINDS.get(columns[name].kind, "text")
        evidence = document.survey.evidence[name]
        if kinds[name] == "number" and evidence.is_boolean:
            kinds[name] = "boolean"  # which the model holds as 0 and 1
        elif kinds[name] == "number" and evidence.tally["time"] > evidence.tally["number"]:
            kinds[name] = "time"  # which it holds as seconds
    return kinds
