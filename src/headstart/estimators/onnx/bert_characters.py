"""What BERT's normalizer and pre-tokenizer make of each character, found by asking them.

Both work on one character at a time, so a table can stand in for them.
"""

import json
import sys
from functools import lru_cache
from typing import Any

# Most of Unicode is left as it is, which one question shows for a whole run of so many characters.
RUN = 256
SURROGATES = range(0xD800, 0xE000)
# Stands on both sides of a character, to show whether that ends a word.
LETTER = "a"


def replacements(tokenizer: Any) -> dict[str, str]:
    """The characters that change, each with its normalized text, in which a blank parts words.

    So "É" may give "e", "!" gives " ! ", and a control character gives "".
    """
    described = json.loads(tokenizer.to_str())["normalizer"]
    return _replacements(**{key: value for key, value in described.items() if key != "type"})


@lru_cache(maxsize=2)
def _replacements(**options: Any) -> dict[str, str]:
    from tokenizers.normalizers import BertNormalizer
    from tokenizers.pre_tokenizers import BertPreTokenizer

    normalizer, splitter = BertNormalizer(**options), BertPreTokenizer()

    def replaced(text: str) -> str:
        words = splitter.pre_tokenize_str(LETTER + normalizer.normalize_str(text) + LETTER)
        return " ".join(word for word, _ in words)[1:-1]

    found: dict[str, str] = {}
    for start in range(0, sys.maxunicode + 1, RUN):
        run = "" if start in SURROGATES else "".join(map(chr, range(start, start + RUN)))
        if not (whole := replaced(run)):
            found |= dict.fromkeys(run, "")
        elif whole != run:
            found |= {x: text for x in run if (text := replaced(x)) != x}
    return found
