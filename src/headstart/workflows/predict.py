"""`headstart predict`: a saved model on another file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding import Column
from headstart.encoding.vectors.pictures import why_unread
from headstart.errors import InputError, UnreadPictures
from headstart.estimators import HeadstartClassifier, load
from headstart.files import Document, Kind, Notice, Rows, check_writable
from headstart.files.writing.writer import Job, Run, Writer
from headstart.labeling.setup import Model
from headstart.representation.profile import Reason
from headstart.workflows.added_columns import Added, earlier_output
from headstart.workflows.options import File
from headstart.workflows.reading.column_names import nearest_names, quoted, same_name
from headstart.workflows.reading.spellings import recall_spellings
from headstart.workflows.reading.table import open_file
from headstart.workflows.writing.dask import runner
from headstart.workflows.writing.predictions import (
    class_counts,
    encoded_parts,
    predicted_columns,
    tag_columns,
)
from headstart.workflows.writing.unfamiliar import NOTE, Screen

# Any other kind of column is read as text.
KINDS: dict[str, Kind] = {"number": "number", "date": "date"}
# The first so many rows nearly always show which notes a file needs, so that it is written once.
PREVIEW_ROWS = 10_000
UNCHECKED = (
    "The model was saved by an earlier version, so {checked} compared with its training rows. "
    "Fit it again for the full check."
)
UNPROMISED = (
    "These predictions replace those that 'headstart label' wrote, so no promise of it holds for "
    "them."
)


@dataclass(frozen=True)
class Predictions:
    """Its fields are the keys of ``--json``."""

    rows: int
    counts: dict[str, int]
    unfamiliar: int | None
    warnings: list[str]
    notices: list[str]
    out: str


@dataclass(frozen=True)
class Predictor:
    """Turns any block of rows into the columns that `predict` adds.

    Every block must get the same columns, so the whole file decides whether it is `noting`.
    """

    model: Model
    columns: dict[str, Column]
    added: Added
    path: Path
    screen: Screen | None
    probabilities: bool
    tags: bool
    """Whether each tag gets a column."""
    noting: bool = False
    outdated: tuple[str, ...] = ()
    """Columns of an earlier run, which are emptied unless this one fills them."""

    @classmethod
    def of(
        cls,
        model: Model,
        columns: dict[str, Column],
        added: Added,
        path: Path,
        probabilities: bool,
        tags: bool,
    ) -> "Predictor":
        if probabilities and not isinstance(model, HeadstartClassifier):
            raise InputError("Probabilities are for classes, and this model predicts a number.")
        if tags and not _has_tags(model):
            raise InputError("A column for each tag takes a model of tags, and this is none.")
        screen = Screen(model._profile, model._encoder, list(columns)) if model._profile else None
        return cls(model, columns, added, path, screen, probabilities, tags)

    def __call__(self, rows: Rows) -> pd.DataFrame:
        X, frames, counts = rows.frame.reindex(columns=list(self.columns)), [], Counter[Any]()
        notes = pd.Series("", rows.index, dtype=str)
        for part, encoded in encoded_parts(self.model, X, self.path):
            frames.append(
                predicted_columns(
                    self.model, encoded, part.index, self.added, probabilities=self.probabilities
                )
            )
            for name, cells in self.model._encoder.unread_pictures(part, encoded).items():
                counts["unread", name] += len(cells)
                counts.update(("example", (name, cell)) for cell in cells[:1])
            if self.screen:
                texts, found = self.screen(part, encoded)
                notes[texts.index] = texts
                counts.update(found)
        frame, earlier = pd.concat(frames), self._earlier_notes(rows)
        if self.tags:
            tags = list(map(str, vars(self.model)["classes_"]))
            frame = frame.join(tag_columns(frame[self.added.predicted], tags, self.added))
        kept = earlier.str.replace(NOTE, "", regex=True)
        counts["rows", "noted before"] = int((kept != earlier).sum())
        if self.noting:
            frame[self.added.note] = (kept + " " + notes).str.strip().replace("", np.nan)
        frame[[name for name in self.outdated if name not in frame]] = np.nan
        frame.attrs["counts"] = counts
        return frame

    def previewing(self, rows: Rows) -> "Predictor":
        """As it would be for a file of just the first of these rows. No network is run."""
        if self.screen is None:
            return self
        X, counts = rows.frame[:PREVIEW_ROWS].reindex(columns=list(self.columns)), Counter[Any]()
        # The screen reads no vectors, which are dear to compute.
        encoder = replace(self.model._encoder, blocks=())
        for part in self.model._chunks(X):
            counts.update(self.screen(part, encoder.transform(part))[1])
        return self.settled(counts, len(X))

    def settled(self, counts: Counter, rows: int) -> "Predictor":
        """As it must be for the file that has this tally. Itself, if it is so already."""
        drifted = self.screen.drifts_in(counts, rows) if self.screen else ()
        noted = counts["rows", "outlying"] or counts["rows", "noted before"]
        noting = bool(noted) or any(drift.marks_rows for drift in drifted)
        if noting == self.noting and (self.screen is None or drifted == self.screen.drifted):
            return self
        screen = self.screen and replace(self.screen, drifted=drifted)
        return replace(self, screen=screen, noting=noting)

    def _earlier_notes(self, rows: Rows) -> pd.Series:
        """What `label`, an earlier run or she herself wrote. A later `label` needs its own."""
        if self.added.note in rows.types and self.added.is_output(list(rows.types)):
            return rows.cells(self.added.note).fillna("").astype(str)
        return pd.Series("", rows.index, dtype=str)

    def tally(self, rows: Rows, frame: pd.DataFrame) -> Counter:
        """Counts of each ("class", label), of ("unknown", column) for new categories, and of
        ("unread", column) for pictures, some of whose paths are in ("example", (column, path)).
        The rest are those of the `screen`.
        """
        counts: Counter = Counter(frame.attrs["counts"])
        if isinstance(self.model, HeadstartClassifier):
            found = class_counts(frame[self.added.predicted], tags=_has_tags(self.model))
            counts.update({("class", label): count for label, count in found.items()})
        for name, column in self.columns.items():
            if column.kind == "category" and column.complete:
                cells = rows.frame[name].dropna()
                counts["unknown", name] = int(np.isnan(column.encode(cells)).sum())
        return counts


def predict(
    model_path: Path,
    file: File,
    out: Path | None,
    target: str | None,
    scheduler: str | None = None,
    *,
    probabilities: bool = False,
    tags: bool = False,
) -> Predictions:
    """`target` names the added columns; by default it is the one that the model was fitted to."""
    model = _load_predictor(model_path)
    document = open_file(file)
    planned = document.output(out, "predicted")
    check_writable(planned, model_path, folder=planned.is_dir())
    added = Added.of(target or model.target_name_ or "label", document.columns)
    classes = getattr(model, "classes_", np.zeros(0)).tolist()
    added.check_free(document, added.extras(classes, probabilities, tags))
    # Such columns from an earlier run would be those of another model.
    earlier, each_tag = added.probabilities(document.columns), added.tags(document.columns)
    probabilities |= bool(earlier) and isinstance(model, HeadstartClassifier)
    if each_tag and _has_tags(model):
        earlier, tags = earlier + each_tag, True
    document, columns = read_for(model, document)
    with runner(scheduler) as run:
        predictor = Predictor.of(model, columns, added, document.path, probabilities, tags)
        predictor = replace(predictor, outdated=tuple(earlier))
        predictor = predictor.previewing(next(filter(len, document.in_blocks())))
        run = partial(_run_until_settled, run, predictor, len(document))
        counts = document.write(out, predictor, tag="predicted", tally=predictor.tally, run=run)
    predictor = predictor.settled(counts, len(document))
    notices = prediction_notices(document, predictor, counts) + counts.notices
    if added.label_next in document.columns:
        notices.append(Notice(UNPROMISED))
    return Predictions(
        rows=len(document),
        counts={name: count for (kind, name), count in counts.most_common() if kind == "class"},
        unfamiliar=counts["rows", "unfamiliar"] if predictor.screen else None,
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


def prediction_notices(document: Document, predictor: Predictor, counts: Counter) -> list[Notice]:
    columns, screen = predictor.columns, predictor.screen
    notices = [notice for notice in document.notices if notice.column in (None, *columns)]
    if unknown := [name for name in columns if counts["unknown", name]]:
        cells = sum(counts["unknown", name] for name in unknown)
        text = f"Categories that the model has not met count as unknown, in {quoted(unknown)}"
        notices.append(Notice(f"{text} ({cells:,} of the cells).", warn=True))
    for name in columns.keys() - document.columns:
        if columns[name].kind == "guess":
            notices.append(Notice(f"The file has no column {name!r}, so no guess was used."))
    if screen is None or not screen.profile.rows:
        checked = "only the numbers' ranges are" if screen else "nothing is"
        notices.append(Notice(UNCHECKED.format(checked=checked)))
    if screen and (warning := screen.warning(counts, len(document))):
        causes = screen.causes(counts, len(document))
        # New categories have their warning already, and one cause gets one warning.
        if all(reason == Reason.NEW and screen.names[i] in unknown for reason, i in causes):
            warning = f"{notices.pop().text} {warning}"
        notices.append(Notice(warning, warn=True))
    examples = dict(sorted(key for kind, key in counts if kind == "example"))
    for name, path in examples.items():
        unread = UnreadPictures(name, counts["unread", name], path, why_unread(path))
        notices.append(Notice(str(unread), warn=True))
    return notices


def _run_until_settled(
    run: Run, predictor: Predictor, rows: int, writer: Writer, jobs: Sequence[Job]
) -> list[Counter]:
    """Does the jobs once more where the whole file calls for other notes than its preview did."""
    tallies, counts = list(run(writer, jobs)), Counter[Any]()
    for tally in tallies:
        counts.update({key: n for key, n in tally.items() if not isinstance(key, Notice)})
    settled = predictor.settled(counts, rows)
    return tallies if settled is predictor else list(run(replace(writer, add=settled), jobs))


def _has_tags(model: Model) -> bool:
    return hasattr(model, "thresholds_")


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
    needed = [c for c in columns if c.kind != "empty" and not c.is_optional]
    if absent := [c.name for c in needed if not found[c.name]]:
        near = nearest_names(absent[0], others)
        hint = f" Is {near[0]!r} meant to be {absent[0]!r}?" if near else ""
        raise InputError(
            f"{document.path.name} lacks {quoted(absent)}, which the model uses.{hint}"
        )
    return {found[column.name] or column.name: column for column in columns}


def _kinds(document: Document, columns: dict[str, Column]) -> dict[str, Kind]:
    """The model's columns are read as they were in fitting, whatever they look like here."""
    kinds: dict[str, Kind] = dict.fromkeys(earlier_output(document), "text")
    for name in columns.keys() & document.columns:
        kinds[name] = KINDS.get(columns[name].kind, "text")
        evidence = document.survey.evidence[name]
        if kinds[name] == "number" and evidence.is_boolean:
            kinds[name] = "boolean"  # which the model holds as 0 and 1
        elif kinds[name] == "number" and evidence.tally["time"] > evidence.tally["number"]:
            kinds[name] = "time"  # which it holds as seconds
    return kinds
