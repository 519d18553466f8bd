"""One table's rows, and everything that is learned from them without a label."""

import zlib
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import torch

from headstart.encoding import Column, Encoder
from headstart.networks.containers import Chain
from headstart.networks.gates import rank_maps
from headstart.networks.inputs import Inputs
from headstart.networks.layer import run
from headstart.networks.runtime import Runtime
from headstart.networks.scaling import fit_inputs, with_vectors
from headstart.representation import pretraining
from headstart.representation.geometry import Geometry
from headstart.representation.pretraining import FOR_FEATURES, Pretext
from headstart.representation.vectors import VectorGeometry

T = TypeVar("T")

# Pretraining sees a sample of at most so many rows, so its cost is flat in the table's length.
POOL_ROWS = 20_000
# A wide table's sample is smaller: at most so many cells.
POOL_CELLS = 8_000_000
# In the first layer a text or image column has the variance of so many numeric ones, or more if
# such columns together would count for less than the others. A second block has a share of it.
VECTOR_VARIANCE, SECOND_BLOCK_SHARE = 10.0, 0.3


class Architecture(NamedTuple):
    """The options that shape what is pretrained. None leaves the choice to each network."""

    hidden_layer_sizes: tuple[int, ...] | None = None
    activation: str | None = None
    scaling: str | None = None


class Provenance(NamedTuple):
    """What a representation came from. ``rows`` is a checksum that ignores their order."""

    columns: tuple[Column, ...]
    rows: int
    seed: int
    architecture: Architecture


@dataclass(frozen=True)
class Learned:
    """The layers that have been learned so far, each under its function and that one's arguments.

    It holds no rows, so an estimator can keep it for a warm start.
    """

    provenance: Provenance
    parts: dict[tuple[Callable[..., Any], tuple[Hashable, ...]], Any] = field(default_factory=dict)


class Representation:
    """Each part is computed when it is first asked for, and is the same whatever is labeled.

    ``earlier`` is reused if it came from the same rows, seed and architecture.

    Attributes
    ----------
    rows : (rows, columns) the encoded table in its own order: float64, with NaN for missing.
    hashes : (rows,) equal for exact copies of a row.
    pool_positions : a uniform sample of the rows in random order, so that its head is one too.
    """

    def __init__(
        self,
        encoder: Encoder,
        rows: np.ndarray,
        seed: int,
        architecture: Architecture | None = None,
        runtime: Runtime | None = None,
        earlier: Learned | None = None,
    ) -> None:
        self.encoder, self.rows, self.seed = encoder, rows, seed
        self.architecture, self.runtime = architecture or Architecture(), runtime or Runtime()
        # A text that the encoder has not met has no code, but its vectors tell it from others.
        leading = [span.start for span in encoder.spans]
        cells = rows[:, [*range(len(encoder.columns)), *leading]] if leading else rows
        table = pd.DataFrame(cells, copy=False)
        self.hashes: np.ndarray = pd.util.hash_pandas_object(table, index=False).to_numpy()
        size = min(len(rows), POOL_ROWS, POOL_CELLS // rows.shape[1])
        self.pool_positions = np.random.default_rng(seed).choice(len(rows), size, replace=False)
        provenance = Provenance(encoder.columns, int(self.hashes.sum()), seed, self.architecture)
        reusable = earlier is not None and earlier.provenance == provenance
        self.learned = earlier if earlier and reusable else Learned(provenance)

    def __getstate__(self) -> dict[str, Any]:
        """Without the geometry, whose caches hold closures and are quick to fill again."""
        return {name: x for name, x in vars(self).items() if name not in ("geometry", "_vectors")}

    @cached_property
    def pool(self) -> np.ndarray:
        """The rows at ``pool_positions``."""
        return self.rows[self.pool_positions]

    @cached_property
    def geometry(self) -> Geometry:
        parts = self.rows, self.hashes, self.pool_positions, self.inputs(), self.feature_network
        return Geometry(*parts)

    def vectors(self, column: int | None = None) -> VectorGeometry:
        """Of all text and image columns, or of one. Only for a table whose encoder has blocks."""
        if column not in self._vectors:
            self._vectors[column] = VectorGeometry(
                self.encoder, self.geometry, self.runtime, column
            )
        return self._vectors[column]

    @cached_property
    def _vectors(self) -> dict[int | None, VectorGeometry]:
        return {}

    @property
    def ordinary(self) -> "Representation":
        """The same rows with their text and image columns empty. Its networks take whole rows."""
        return self._ordinary if self.encoder.blocks else self

    @cached_property
    def _ordinary(self) -> "Representation":
        columns = self.encoder.columns
        kept = [not column.has_vectors for column in columns]
        encoder = Encoder(
            tuple(
                replace(column, phrases=()) if own else Column(column.name, "empty")
                for column, own in zip(columns, kept, strict=True)
            )
        )
        rows = np.where(kept, self.rows[:, : len(columns)], np.nan)
        earlier = self.learned.parts.get(_ORDINARY)
        table = Representation(encoder, rows, self.seed, self.architecture, self.runtime, earlier)
        self.learned.parts[_ORDINARY] = table.learned
        return table

    def once(self, learn: Callable[..., T], *arguments: Hashable) -> T:
        """A copy of ``learn(self, *arguments)``, which is only called the first time."""
        if (learn, arguments) not in self.learned.parts:
            self.learned.parts[learn, arguments] = learn(self, *arguments)
        return deepcopy(self.learned.parts[learn, arguments])

    def generator(self, purpose: str) -> torch.Generator:
        return torch.Generator().manual_seed(seed_for(purpose, self.seed))

    def inputs(self, scaling: str = "robust") -> Inputs:
        """The first layer, with this scaling unless the user chose another."""
        return self.once(_inputs, self.architecture.scaling or scaling)

    def rank_maps(self) -> np.ndarray:
        """The maps from values to ranks that threshold gates need."""
        return self.once(_rank_maps)

    def pretrained(self, pretext: Pretext = FOR_FEATURES) -> Chain:
        """Hidden layers that have learned this pretext task, from the first layer's features on."""
        return self.once(_pretrained, pretext)

    def feature_network(self) -> Chain:
        """Raw rows to the principal axes of the inputs and of the pretrained layers."""
        return self.once(_feature_network)


# Where what is learned from the ordinary columns is kept for a warm start.
_ORDINARY = (Representation, ())


def seed_for(purpose: str, seed: int) -> int:
    """A seed of its own for each purpose, so that skipping one changes no other."""
    return zlib.crc32(purpose.encode(), seed)


def _inputs(table: Representation, scaling: str) -> Inputs:
    encoder = table.encoder
    if not encoder.blocks:
        levels = [len(column.categories) for column in encoder.columns]
        return fit_inputs(table.pool[:, : len(levels)], levels, scaling)
    inputs, owners = table.ordinary.inputs(scaling), [block.column for block in encoder.blocks]
    others = float(run(inputs, table.ordinary.pool).var(dim=0, correction=0).sum())
    variance = max(VECTOR_VARIANCE, others / len(set(owners)))
    shares = [
        SECOND_BLOCK_SHARE
        if owner in owners[:i]
        else 1 - SECOND_BLOCK_SHARE * (owners.count(owner) - 1)
        for i, owner in enumerate(owners)
    ]
    gains = np.sqrt(variance * np.array(shares)).tolist()
    return with_vectors(inputs, table.pool, encoder.spans, gains, encoder.owners)


def _rank_maps(table: Representation) -> np.ndarray:
    return rank_maps(table.pool)


def _pretrained(table: Representation, pretext: Pretext) -> Chain:
    layers = _sizes(table, pretext), table.architecture.activation or "relu"
    generator = table.generator("pretraining")
    return pretraining.pretrain(
        pretext, table.inputs(), table.pool, *layers, generator, table.runtime
    )


def _feature_network(table: Representation) -> Chain:
    """With blocks of vectors there is no pretraining, which adds nothing to them."""
    bodies = [] if table.encoder.blocks else [table.pretrained()]
    sizes = _sizes(table, FOR_FEATURES)
    return pretraining.principal_features(table.inputs(), bodies, sizes, table.pool)


def _sizes(table: Representation, pretext: Pretext) -> tuple[int, ...]:
    return table.architecture.hidden_layer_sizes or pretext.sizes
