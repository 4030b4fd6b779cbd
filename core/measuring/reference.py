"""Counting with the maker's library: encode, decode and compare."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from operator import eq

import numpy as np

from ..formats import Tokenizer
from .text import Text, count_characters, joined


@dataclass(frozen=True)
class Counted:
    """One tokenizer on one batch."""

    lengths: np.ndarray  # Tokens in each document.
    histogram: np.ndarray  # Uses of each id.
    exact: int
    # Each character's count in the text less its count in the tokens. Spaces may be left out.
    shortfall: Counter[str] = field(default_factory=Counter)
    fast: int = 0  # Documents that a fast engine counted.


class Reference:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._kept = {tokenizer.unk_id: b""}  # What each id gives back.

    def count(self, text: Text) -> Counted:
        encoded = self.tokenizer.encode_batch(text.strings)
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ids = np.fromiter(chain.from_iterable(encoded), np.int64, lengths.sum())
        exact = sum(map(eq, self.tokenizer.decode_batch(encoded), text.strings))
        histogram = np.bincount(ids)
        return Counted(lengths, histogram, exact, self.shortfall(text, ids, histogram))

    def shortfall(self, text: Text, ids: np.ndarray, histogram: np.ndarray) -> Counter[str]:
        seen = np.flatnonzero(histogram).tolist()
        new = [token_id for token_id in seen if token_id not in self._kept]
        self._kept.update(zip(new, self.tokenizer.bytes_of(new), strict=True))
        kept = joined([self._kept[i] for i in seen], (np.cumsum(histogram > 0) - 1)[ids]).data
        if len(kept) == len(text.data) and bytes(kept) == bytes(text.data):
            return Counter()
        difference = text.characters.copy()
        difference.subtract(count_characters(kept))
        return difference
