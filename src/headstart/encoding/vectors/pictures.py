"""Opening a picture's file as a person would see it."""

import warnings
from importlib.util import find_spec
from os.path import isfile

import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin, UnidentifiedImageError

from headstart.errors import InputError

# A drawing whose darkest channel averages more than this would hardly show on white.
PALE = 220
# What a pale drawing is put on. Its dark parts still show there.
GRAY = (96, 96, 96)
# Twice what any phone takes.
MAX_PIXELS = 400_000_000
# The kinds of HEIF that phones and cameras write, as bytes 4 to 12 of a file name them.
_HEIF = {b"ftyp" + brand for brand in (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1")}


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
    """Upright, in RGB, and no smaller than `side` unless it was. None if it is broken."""
    try:
        return _opaque(_decoded(path, side))
    except Exception:  # each format's decoder fails in ways of its own
        return None


def why_unread(cell: object) -> str:
    """Why a model got nothing from the picture that a cell names."""
    path = str(cell).strip()
    if "://" in path:
        return "URLs are not fetched"
    if not isfile(path):  # noqa: PTH113 (a Path raises for a name that is too long)
        return "There is no such file"
    try:
        with warnings.catch_warnings(action="ignore"):
            _decoded(path, side=1)
    except UnidentifiedImageError:
        return "The file is no picture, or is in a format that is not read"
    except Image.DecompressionBombError:
        return "It has too many pixels; save it smaller"
    except Exception as error:
        return f"Opening it fails: {str(error).strip().rstrip('.')}"
    return "It can be opened, but no two pictures that the model was fitted on look different"


def _decoded(path: str, side: int) -> Image.Image:
    with open(path, "rb") as file:  # noqa: PTH123
        start = file.read(12)
        file.seek(0)
        if start[4:] in _HEIF:
            if find_spec("pillow_heif") is None:
                raise InputError('HEIC photos need pip install "headstart[images]"')
            from pillow_heif import open_heif

            photo = open_heif(file).to_pillow()
            return photo.reduce(max(min(photo.size) // side, 1))
        # `Image.open` refuses a phone's 200 megapixels, though a draft decodes few of them.
        is_jpeg = start.startswith(b"\xff\xd8\xff")
        picture = JpegImagePlugin.JpegImageFile(file) if is_jpeg else Image.open(file)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        picture.draft("RGB", (side, side))
        return ImageOps.exif_transpose(picture)


def _opaque(picture: Image.Image) -> Image.Image:
    """On white, or on gray where it is a pale drawing."""
    if picture.mode.startswith(("I", "F")):  # 16 bits and more, which would be clipped
        levels = np.asarray(picture, dtype=np.float32)
        picture = Image.fromarray(levels * (255 / max(levels.max(), 1e-9)))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    pixels = np.asarray(picture)
    darkest, opacity = pixels[..., :3].min(axis=2), pixels[..., 3]
    is_pale = opacity.any() and darkest[opacity > opacity.max() // 2].mean() > PALE
    background = Image.new("RGBA", picture.size, GRAY if is_pale else "white")
    return Image.alpha_composite(background, picture).convert("RGB")
