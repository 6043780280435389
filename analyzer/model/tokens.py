"""UTF-8 text to o200k_base token counts. tiktoken defines the count; gigatoken gives the same one faster."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from analyzer.model.limits import MIB

Engine = Literal["gigatoken", "tiktoken"]
CountEach = Callable[[Sequence[bytes]], list[int]]

VOCABULARY = Path(__file__).parents[1] / "vocabulary" / "o200k_base.tiktoken"

# o200k_base's rule for splitting text into words, which is part of the encoding's definition.
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_WORDS = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# tiktoken's matcher overflows its stack on a very long run of spaces. 128 spaces are one token.
_LONG_BLANK = re.compile(r"(\s{65536})")
# gigatoken remembers every word it has seen, so it is loaded afresh after this much text.
_RELOAD_BYTES = 256 * MIB
_SEPARATOR, _SEPARATOR_ID = "\uffff\U0010fffe", 199_999
"""Two noncharacters, which are one token of their own. It stands between texts that are counted in one call."""
_EXTRA_BYTES_PER_TOKEN = 2.2
"""In Chinese, Japanese, Korean, Russian or Greek, a token holds about this many more bytes than characters."""
_PIECE_BYTES = 160
"""A long text is estimated from two pieces of this size."""
LONG_TEXT_BYTES = 1200
"""Estimating is quicker than counting only for a text that is longer than this."""


def non_ascii_percent(size: int, chars: int, tokens: int) -> int:
    """Estimates how much of a text's tokens are not ASCII, from its size in UTF-8 bytes and in characters."""
    return min(round(100 * (size - chars) / _EXTRA_BYTES_PER_TOKEN / max(tokens, 1)), 100)


def _gigatoken() -> CountEach:
    from gigatoken import Tokenizer

    tokenizer = Tokenizer.from_tiktoken(VOCABULARY, pretokenizer="o200k", special_tokens={_SEPARATOR: _SEPARATOR_ID})
    encode, separator = tokenizer.backend.encode, _SEPARATOR.encode()

    def count_each(texts: Sequence[bytes]) -> list[int]:
        """One call for all the texts takes half as long as a call for each."""
        ends = (encode(separator.join([*texts, b""])) == _SEPARATOR_ID).nonzero()[0].tolist()
        if len(ends) > len(texts):  # one of them holds the separator itself
            return [len(encode(text)) for text in texts]
        return [end - before - 1 for before, end in pairwise([-1, *ends])]

    return count_each


def _tiktoken() -> CountEach:
    from tiktoken import Encoding

    # tiktoken's own loader would copy the file into a cache folder.
    lines = map(bytes.split, VOCABULARY.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    encode = Encoding("o200k_base", pat_str=_WORDS, mergeable_ranks=ranks, special_tokens={}).encode_ordinary

    def count(text: bytes) -> int:
        return sum(len(encode(piece)) for piece in _LONG_BLANK.split(text.decode(errors="replace")))

    return lambda texts: list(map(count, texts))


class TokenCounter:
    """Loads its vocabulary when first used."""

    def __init__(self, engine: Engine) -> None:
        self._load = _gigatoken if engine == "gigatoken" else _tiktoken
        self._count_each: CountEach | None = None
        self._allowance = 0

    def count(self, text: bytes) -> int:
        return self.count_each([text])[0]

    def count_each(self, texts: Sequence[bytes]) -> list[int]:
        if not texts:
            return []
        if self._count_each is None or self._allowance < 0:
            self._count_each = None  # frees the old one first
            self._count_each, self._allowance = self._load(), _RELOAD_BYTES
        self._allowance -= sum(map(len, texts))
        return self._count_each(texts)

    def estimate_each(self, texts: Sequence[bytes]) -> list[int]:
        """Counts two pieces of each long text, and scales that up. It serves where a bill gives the true size."""
        samples = list(map(_sample, texts))
        counted = zip(self.count_each(samples), texts, samples, strict=True)
        return [count * len(text) // (len(sample) or 1) for count, text, sample in counted]


def _sample(text: bytes) -> bytes:
    third = len(text) // 3
    sample = text[third - _PIECE_BYTES : third] + text[-third : _PIECE_BYTES - third]
    return sample if sample.isascii() else sample.decode(errors="ignore").encode()  # a cut can fall inside a character


@cache
def counter(engine: Engine = "gigatoken") -> TokenCounter:
    return TokenCounter(engine)
