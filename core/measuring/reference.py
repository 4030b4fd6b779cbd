"""Counting with the maker's library: encode, decode and compare."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import eq

import numpy as np

from ..formats import Tokenizer
from ..text.fidelity import count_garbled, count_shortfall, gains_replacements
from .text import Text, join_pieces


@dataclass(frozen=True)
class Counted:
    """One tokenizer on one batch."""

    lengths: np.ndarray  # Tokens in each document.
    histogram: np.ndarray  # Uses of each id.
    exact: int
    # Each character's count in the text less its count in the tokens. Spaces may be left out.
    shortfall: Counter[str] = field(default_factory=Counter)
    fast: int = 0  # Documents that a fast engine counted.
    garbled: int = 0  # Documents that decode to more U+FFFD than they hold, with no unknown token.
    garbled_characters: Counter[str] = field(default_factory=Counter)  # What those documents didn't get back.


def added_up(counters: Iterable[Counter[str]]) -> Counter[str]:
    """Add counters, keeping the negative counts that `+` would drop."""
    total: Counter[str] = Counter()
    for counter in counters:
        total.update(counter)
    return total


class Reference:
    def __init__(self, tokenizer: Tokenizer, *, special: bool = False) -> None:
        self.tokenizer, self.special = tokenizer, special
        self._kept = {tokenizer.unk_id: b""}  # What each id gives back.

    def count(self, text: Text) -> Counted:
        encoded = self.tokenizer.encode_batch(text.strings, special=self.special)
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ids = np.fromiter(chain.from_iterable(encoded), np.int64, lengths.sum())
        decoded = self.tokenizer.decode_batch(encoded)
        histogram = np.bincount(ids)
        garbled = [
            count_garbled(self.tokenizer.kept_bytes(own), back)
            for document, own, back in zip(text.strings, encoded, decoded, strict=True)
            if gains_replacements(document, back) and self.tokenizer.unk_id not in own
        ]
        return Counted(
            lengths,
            histogram,
            sum(map(eq, decoded, text.strings)),
            self.shortfall(text, ids, histogram),
            garbled=len(garbled),
            garbled_characters=added_up(garbled),
        )

    def shortfall(self, text: Text, ids: np.ndarray, histogram: np.ndarray) -> Counter[str]:
        seen = np.flatnonzero(histogram).tolist()
        new = [token_id for token_id in seen if token_id not in self._kept]
        self._kept.update(zip(new, self.tokenizer.bytes_of(new), strict=True))
        kept = join_pieces([self._kept[i] for i in seen], (np.cumsum(histogram > 0) - 1)[ids]).data
        return count_shortfall(text.data, kept)
