"""Where cuts of one text agree, and the words on which they differ most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from .cut import Cut

# Scripts without spaces have no words, so their own punctuation and a length limit end a run.
_WORD = regex.compile(r"([^\s、。，；：！？]{1,40}(?<![.,;:!?]))")


class WordCounts(NamedTuple):
    text: str
    times: int
    counts: tuple[int, ...]  # One for each cut.


def shared_boundaries(*cuts: Cut) -> tuple[int, int]:
    """Count the boundaries that all of the cuts draw, and those that any does."""
    drawn_by = np.bincount(np.concatenate([cut.boundaries for cut in cuts]))
    return int(np.count_nonzero(drawn_by == len(cuts))), int(np.count_nonzero(drawn_by))


def differing_words(text: str, cuts: Sequence[Cut], limit: int = 12) -> list[WordCounts]:
    """The words whose token counts lie furthest apart, each with the counts of its widest occurrence.

    A token counts for every word that it reaches into.
    """
    parts = _WORD.split(text)
    words = parts[1::2]
    if not words or len(cuts) < 2:
        return []
    offsets = np.cumsum([len(part.encode()) for part in parts])
    starts, ends = offsets[:-1:2], offsets[1::2]
    counts = np.array(
        [cut.edges[:-1].searchsorted(ends) - cut.edges[1:].searchsorted(starts, "right") for cut in cuts]
    )
    spread = np.ptp(counts, axis=0)
    widest: dict[str, int] = {}
    for index in np.argsort(-spread, kind="stable")[: np.count_nonzero(spread)].tolist():
        widest.setdefault(words[index], index)
        if len(widest) == limit:
            break
    return [WordCounts(word, words.count(word), tuple(counts[:, at].tolist())) for word, at in widest.items()]
