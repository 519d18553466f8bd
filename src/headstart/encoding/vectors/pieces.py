"""How much of a text is read, and the pieces in which it is read."""

from collections.abc import Iterator, Sequence

# More than a cell of Excel can hold, and all that one of Google Sheets can.
MAX_CHARACTERS = 50_000
# In any script so many bytes are about 100 tokens, the length that sentence encoders are made for.
PIECE_BYTES = 450
# So that a few more rows do not move the cuts, which would make the cache useless.
ROUNDING = 50


def piece_length(texts: Sequence[str]) -> int:
    """The most characters of a piece, for texts in the script of these."""
    sample = "".join(text[:PIECE_BYTES] for text in texts)
    length = PIECE_BYTES * len(sample) / len(sample.encode(errors="replace"))
    return ROUNDING * round(length / ROUNDING)


def cut(text: str, length: int) -> list[str]:
    """The fewest pieces of at most that length. They are equally long, so they count alike."""
    count = max(-(-len(text) // length), 1)
    return [text[i * len(text) // count : (i + 1) * len(text) // count] for i in range(count)]


def in_batches(texts: Sequence[str], characters: int, overhead: int) -> Iterator[slice]:
    """Runs of texts with about so many characters, where each text costs ``overhead`` more."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += min(len(text), MAX_CHARACTERS) + overhead
        if size >= characters or end == len(texts):
            yield slice(start, end)
            start, size = end, 0
