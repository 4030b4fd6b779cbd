"""Where tokens end in the input, when their bytes don't simply add up to it."""

import codecs
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate


def byte_ends(text: str, offsets: Sequence[tuple[int, int]], pieces: Iterable[bytes]) -> list[int]:
    """Byte offsets from a library's character offsets, which overlap where tokens split a character."""
    starts = list(accumulate((len(character.encode()) for character in text), initial=0))
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    ends = []
    for index, piece in enumerate(pieces):
        decoder.decode(piece)
        unfinished = len(decoder.getstate()[0])
        following = offsets[index + 1][0] if index + 1 < len(offsets) else len(text)
        at = min(offsets[index][1], following)
        while at < following and unicodedata.combining(text[at]):  # A dropped accent stays with its letter.
            at += 1
        ends.append(min(starts[at] + unfinished, starts[min(at + 1, len(text))]))
    return ends


def ends_before_rewriting(chunks: Sequence[tuple[str, str]], ends: Iterable[int]) -> list[int]:
    """Carry byte offsets back through a rewriting, given as pairs of text before and after it."""
    before = list(accumulate((len(old.encode()) for old, _ in chunks), initial=0))
    after = list(accumulate((len(new.encode()) for _, new in chunks), initial=0))
    mapped = []
    for end in ends:
        index = min(bisect_left(after, end), len(chunks))
        inside = after[index] > end
        mapped.append(
            min(before[index - 1] + end - after[index - 1], before[index]) if inside else before[index]
        )
    return mapped
