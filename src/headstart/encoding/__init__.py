"""Tables to a float64 matrix with one column for each source column."""

from headstart.encoding.columns import Column, category_text
from headstart.encoding.encoder import Encoder
from headstart.encoding.frames import as_frame

__all__ = ["Column", "Encoder", "as_frame", "category_text"]
