"""Opening a picture's file as a person would see it."""

import warnings

import numpy as np
from PIL import Image, ImageOps


def read_picture(path: str, side: int) -> np.ndarray | None:
    """The whole picture, upright, as a square (side, side, 3) of bytes. None if it is broken.

    It is stretched and not cropped, since what decides may lie at an edge.
    """
    with warnings.catch_warnings(action="ignore"):
        picture = open_picture(path, 2 * side)
    if picture is None:
        return None
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def open_picture(path: str, side: int) -> Image.Image | None:
    """Upright, in RGB on white, and no smaller than `side` unless it was. None if it is broken."""
    try:
        with Image.open(path) as file:
            file.draft("RGB", (side, side))  # decodes a large JPEG several times sooner
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith(("I", "F")):  # 16 bits and more, which would be clipped
                levels = np.asarray(picture, dtype=np.float32)
                picture = Image.fromarray(levels * (255 / max(levels.max(), 1e-9)))
            white = Image.new("RGBA", picture.size, "white")
            return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    except Exception:  # each format's decoder fails in ways of its own
        return None
