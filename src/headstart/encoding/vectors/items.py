"""A cell that lists tags, as a flag for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headstart.encoding.guesses import NO_CLASS, bare, matching
from headstart.encoding.tags import NO_TAGS, read_cells
from headstart.networks.runtime import Runtime


@dataclass(frozen=True, eq=False)
class Items:
    """``names`` are the spellings that it knows."""

    names: list[str]

    def vectors(self, cells: Sequence[str], runtime: Runtime | None = None) -> np.ndarray:
        """Flags (cells, names + 1). The last marks a cell that has a known name, or says none."""
        items = guessed_items(cells, self.names)
        texts = list({text for own in items for text in own})
        meant = dict(zip(texts, matching(texts, self.names), strict=True))
        flags = np.zeros((len(cells), len(self.names) + 1), dtype=np.float32)
        for row, own in zip(flags, items, strict=True):
            row[[meant[text] for text in own if meant[text] != NO_CLASS]] = 1
            row[-1] = row.any() or not own
        return flags


def guessed_items(cells: Sequence[str], names: Sequence[str]) -> list[list[str]]:
    """What each cell lists, whatever the other cells are."""
    texts = (cell if cell.startswith("[") else bare(cell) or NO_TAGS for cell in cells)
    return [read_cells([text], names)[text] for text in texts]
