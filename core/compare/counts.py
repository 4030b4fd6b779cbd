"""Count one text with many tokenizers, loading each at most once for it."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache, cached

from ..formats import Tokenizer


class TextCount(NamedTuple):
    tokens: int
    bos_eos: int
    fidelity: str
    lost_share: float
    garbled: str | None  # If any characters decode as U+FFFD, a few of them.
    notes: tuple[str, ...]


_one_at_a_time = threading.Lock()  # A tokenizer takes up to hundreds of megabytes, however many ask.


@cached(
    LRUCache(4000),
    lambda identity, load, text, digest, special: (identity, digest, special),
    condition=threading.Condition(),
)
def count(identity: str, load: Callable[[], Tokenizer], text: str, digest: str, special: bool) -> TextCount:
    """Count a text, and remember the count by the tokenizer's `identity` and the text's `digest`."""
    with _one_at_a_time:
        tokenizer = load()
        ids = tokenizer.encode(text, special=special)
        found = tokenizer.round_trip(text, ids)
    garbled, notes = found.garbled_example if found.garbled else None, tuple(tokenizer.notes)
    return TextCount(len(ids), tokenizer.bos_eos, found.label, found.lost_share or 0.0, garbled, notes)
