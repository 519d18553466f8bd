"""Vectors of the pictures that a column names, from a pretrained vision model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from headstart.encoding.vectors import pretrained
from headstart.encoding.vectors.cache import cached_vectors, digest
from headstart.encoding.vectors.inference import by_tokens, for_inference, on_all_cores
from headstart.encoding.vectors.pictures import read_picture
from headstart.networks.runtime import Runtime

# Pictures for each core between two writes to the cache, and the tokens that one counts as.
AT_ONCE, TOKENS = 32, 256
# The side of the square that is shown to a model whose files do not name one.
SIDE = 224
# How far up the intermediate layer lies. It keeps textures and colors that the last one drops.
INTERMEDIATE = 0.75


@dataclass(frozen=True, eq=False)
class ImageEncoder:
    """
    Attributes
    ----------
    name, revision : as :func:`pretrained.locate` gives them.
    intermediate : give that layer's vectors and not the last one's. The cache holds both.
    """

    name: str
    revision: str
    intermediate: bool = False

    def vectors(self, cells: Sequence[str], runtime: Runtime) -> np.ndarray:
        """Float32 vectors (cells, width) of length 1, and NaN where a path gives no picture.

        The cache knows a picture by its bytes, so a file may be moved, or replaced by another.
        """
        keys = {i: key for i, cell in enumerate(cells) if (key := _content_key(cell))}
        paths = [cells[i] for i in keys]

        def embed(positions: list[int]) -> list[np.ndarray | None]:
            model = _shared(self.name, self.revision, runtime.device)
            batches = list(by_tokens(np.full(len(positions), TOKENS), runtime.device))

            def read(batch: np.ndarray) -> list[np.ndarray | None]:
                return model.embed([read_picture(paths[positions[i]], model.side) for i in batch])

            # Threads that each hide a decoder's warnings would restore each other's filters.
            with pretrained.explaining(self.name, "images"), warnings.catch_warnings():
                return list(chain(*on_all_cores(read, batches, runtime.device)))

        recipe = (self.name, self.revision, str(INTERMEDIATE), "pale on gray")
        title = "Reading pictures"
        found = cached_vectors(recipe, list(keys.values()), embed, runtime, title, AT_ONCE)
        read = {
            i: both.reshape(2, -1)[int(self.intermediate)]
            for i, both in zip(keys, found, strict=True)
            if both is not None
        }
        width = max(map(len, read.values()), default=1)
        return np.array([read.get(i, np.full(width, np.nan)) for i in range(len(cells))], "f4")


def _content_key(cell: str) -> bytes | None:
    try:
        return digest(Path(cell).read_bytes()) if Path(cell).is_file() else None
    except (OSError, ValueError):
        return None


class _VisionModel(nn.Module):
    """A transformers model with the scaling of its pixels, which spares the use of torchvision."""

    def __init__(self, name: str, **options: Any) -> None:
        from transformers import AutoModel, ImageProcessingMixin

        super().__init__()
        settings = ImageProcessingMixin.get_image_processor_dict(name, **options)[0]
        size = settings.get("crop_size") or settings.get("size") or SIDE
        self.side = min(size.values()) if isinstance(size, dict) else size
        self.mean, self.deviation = (torch.tensor(settings[f"image_{x}"]) for x in ("mean", "std"))
        self.model = AutoModel.from_pretrained(name, **options).float()

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = ((pictures / 255 - self.mean) / self.deviation).permute(0, 3, 1, 2).float()
        outputs = self.model(pixel_values=pixels.to(self.model.device), output_hidden_states=True)
        lower = outputs.hidden_states[round(INTERMEDIATE * (len(outputs.hidden_states) - 1))]
        if lower.ndim == 3 and lower.shape == outputs.last_hidden_state.shape:
            lower = getattr(self.model, "layernorm", nn.Identity())(lower)
        # A transformer's class token, or the mean of a convolutional network's map.
        last, lower = (
            nn.functional.normalize(states[:, 0] if states.ndim == 3 else states.mean((2, 3)))
            for states in (outputs.last_hidden_state, lower)
        )
        return torch.cat([last, nn.functional.pad(lower, (0, last.shape[1] - lower.shape[1]))], 1)

    @torch.no_grad()
    def embed(self, pictures: list[np.ndarray | None]) -> list[np.ndarray | None]:
        whole = [picture for picture in pictures if picture is not None]
        vectors = iter(self(torch.from_numpy(np.stack(whole))).cpu().numpy() if whole else ())
        return [None if picture is None else next(vectors) for picture in pictures]


@lru_cache(maxsize=1)
def _shared(name: str, revision: str, device: torch.device) -> _VisionModel:
    return for_inference(pretrained.load(name, revision, "images", _VisionModel), device)
