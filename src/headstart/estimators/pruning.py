"""Leaving the categories that a network does not use out of its files."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from headstart.encoding import Encoder
from headstart.networks.decisions import DecisionList
from headstart.networks.inputs import Inputs
from headstart.networks.layer import Layer
from headstart.networks.scaling import MAX_LEVELS
from headstart.networks.trees import Trees


def prune_categories(encoder: Encoder, network: Layer) -> tuple[Encoder, Layer]:
    """A pair that gives the same outputs, without the categories that act as a missing value.

    The first ``MAX_LEVELS`` of a column always stay, so that suggestions stay the same too. Of
    text and paths, only those stay that a rule names.
    """
    columns, network = list(encoder.columns), deepcopy(network)
    for position, column in enumerate(encoder.columns):
        codes = np.arange(len(column.categories))
        always = 0 if column.has_vectors else MAX_LEVELS
        if len(codes) <= always:
            continue
        kept = codes[(codes < always) | _used(network, position, codes)]
        if len(kept) < len(codes):
            categories = tuple(column.categories[code] for code in kept)
            columns[position] = replace(column, categories=categories, complete=False)
            _renumber(network, position, torch.from_numpy(kept).double())
    return replace(encoder, columns=tuple(columns)), network


def _used(network: Layer, position: int, codes: np.ndarray) -> np.ndarray:
    """Marks the codes of a column that some layer tells apart from a missing value."""
    used = np.zeros(len(codes), dtype=bool)
    for layer in network.modules():
        if isinstance(layer, Inputs):
            used |= position in layer.flags
            used |= codes <= layer.high[layer.levels == position].numpy().max(initial=-1)
        elif isinstance(layer, Trees | DecisionList):
            gates = layer.gates.column == position
            used |= not _holds_only_at_threshold(layer)[gates].all()
            used |= np.isin(codes, layer.gates.threshold[gates].numpy())
    return used


def _holds_only_at_threshold(layer: Trees | DecisionList) -> Tensor:
    """Marks the tests for equality. Others, such as ``!=``, part every category from a blank."""
    if isinstance(layer, Trees):
        return layer.equals & ~layer.missing_right
    return ~layer.accepts[:, 0] & ~layer.accepts[:, 2]


def _renumber(network: Layer, position: int, kept: Tensor) -> None:
    """Make the column's gates test for positions in ``kept``.

    One-hot features need no change: their codes are the first ones, which all stay.
    """
    tested = (layer for layer in network.modules() if isinstance(layer, Trees | DecisionList))
    for gates in {layer.gates for layer in tested}:
        moved = (gates.column == position) & torch.isin(gates.threshold, kept)
        gates.threshold[moved] = torch.searchsorted(kept, gates.threshold[moved]).double()
