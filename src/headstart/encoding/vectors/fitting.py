"""Choosing the vectorizers of a table's text and image columns, and fitting their blocks."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from headstart.encoding.columns import Column, distinct_cells
from headstart.encoding.vectors import pretrained
from headstart.encoding.vectors.block import Block, Vectorizer
from headstart.encoding.vectors.images import ImageEncoder
from headstart.encoding.vectors.language import needs_multilingual
from headstart.encoding.vectors.ngrams import NGrams
from headstart.encoding.vectors.pieces import MAX_CHARACTERS, piece_length
from headstart.encoding.vectors.sentences import SentenceEncoder
from headstart.errors import InputError, VectorWarning
from headstart.networks.runtime import Runtime

# Rows that are enough for the vocabulary and the principal axes, or characters if texts are long.
FIT_ROWS, FIT_CHARACTERS = 5000, 15_000_000
# While sentence vectors are postponed, fewer than so many would say less than the n-grams.
READ_ROWS = 200
# Axes of a column's main block, and of its second one.
MAIN_AXES, SECOND_AXES = 256, 128
# More columns than this share the axes that so many would have, which bounds memory.
FULL_COLUMNS = 3


@dataclass(frozen=True)
class VectorOptions:
    """The estimators' options of these names."""

    text_features: Any = None
    text_encoder: Any = "auto"
    image_features: Any = None
    image_encoder: Any = "auto"

    def __post_init__(self) -> None:
        for name in ("text_encoder", "image_encoder"):
            value = getattr(self, name)
            if not isinstance(value, str | PathLike) or not fspath(value).strip():
                raise InputError(
                    f"{name} must be 'auto', or a model's name or folder; got {value!r}"
                )


def fit_blocks(
    table: pd.DataFrame, columns: Sequence[Column], options: VectorOptions, runtime: Runtime
) -> tuple[Block, ...]:
    """In the order of the columns, each with its main block before its second one."""
    positions = [i for i, column in enumerate(columns) if column.has_vectors]
    share, blocks = FULL_COLUMNS / max(len(positions), FULL_COLUMNS), []
    for position in positions:
        sample = _Sample(position, columns[position].read(table.iloc[:, position]), share, runtime)
        if columns[position].kind == "image":
            name = pretrained.DINO if options.image_encoder == "auto" else options.image_encoder
            encoder = ImageEncoder(*pretrained.locate(fspath(name), "images"))
            blocks.append(sample.block(encoder, MAIN_AXES))
            blocks.append(sample.block(replace(encoder, intermediate=True), SECOND_AXES))
        elif sample.cells:
            sentences = _sentence_block(sample, fspath(options.text_encoder))
            width = SECOND_AXES if sentences else MAIN_AXES
            blocks += [sentences, sample.block(NGrams.fit(sample.cells), width)]
    return tuple(block for block in blocks if block)


class _Sample:
    """Evenly spaced rows among those in which a column is filled."""

    def __init__(self, column: int, values: pd.Series, share: float, runtime: Runtime) -> None:
        self.column, self.share, self.runtime = column, share, runtime
        codes, cells = distinct_cells(values)
        filled = codes[codes >= 0]
        length = sum(min(len(cell), MAX_CHARACTERS) for cell in cells) // (len(cells) or 1)
        count = min(len(filled), FIT_ROWS, FIT_CHARACTERS // (length or 1))
        spaced = np.linspace(0, len(filled) - 1, count).astype(int)
        self.codes, sampled = pd.factorize(filled[spaced])
        self.cells = [cells[code] for code in sampled]

    def block(self, vectorizer: Vectorizer, width: int) -> Block | None:
        if not self.cells:
            return None
        vectors = vectorizer.vectors(self.cells, self.runtime)[self.codes]
        if not isinstance(vectorizer, NGrams):
            vectors = vectors[~np.isnan(vectors[:, 0])]
        if isinstance(vectorizer, SentenceEncoder) and len(vectors) < min(
            len(self.codes), READ_ROWS
        ):
            return None
        return Block.fit(self.column, vectorizer, vectors, max(int(width * self.share), 1))


def _sentence_block(sample: _Sample, name: str) -> Block | None:
    if name == "ngrams" or (name == "auto" and not pretrained.is_installed("text")):
        return None
    length = piece_length(sample.cells)
    if name != "auto":
        return sample.block(SentenceEncoder.named(name, length), MAIN_AXES)
    name = pretrained.MULTILINGUAL if needs_multilingual(sample.cells) else pretrained.ENGLISH
    try:
        return sample.block(SentenceEncoder.named(name, length), MAIN_AXES)
    except pretrained.EncoderUnavailable as error:
        text = f"{error}. Text is read by its n-grams alone, which is less accurate. "
        text += "Choosing the encoder 'ngrams' does that without this warning."
        warnings.warn(text, VectorWarning, stacklevel=2)
        return None
