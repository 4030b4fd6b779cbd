"""Counting with the maker's library: encode, decode and compare."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from operator import eq

import numpy as np
import pyarrow as pa

from ..fidelity import kept_bytes
from ..formats import Tokenizer
from .text import Text, count_characters


@dataclass(frozen=True)
class Counted:
    """One tokenizer on one batch."""

    lengths: np.ndarray  # Tokens in each document.
    histogram: np.ndarray  # Uses of each id.
    exact: int
    shortfall: Counter[str]  # Each character's count in the text less its count in the tokens.


def count(tokenizer: Tokenizer, text: Text) -> Counted:
    encoded = tokenizer.encode_batch(text.strings)
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    ids = np.fromiter(chain.from_iterable(encoded), np.int64, lengths.sum())
    exact = sum(map(eq, tokenizer.decode_batch(encoded), text.strings))
    histogram = np.bincount(ids)
    return Counted(lengths, histogram, exact, shortfall(tokenizer, text, ids, histogram))


def shortfall(tokenizer: Tokenizer, text: Text, ids: np.ndarray, histogram: np.ndarray) -> Counter[str]:
    seen = np.flatnonzero(histogram)
    kept = pa.array(kept_bytes(tokenizer, seen.tolist()).values(), pa.large_binary())
    joined = Text(kept.take(np.cumsum(histogram > 0)[ids] - 1)).data
    if joined == text.data:
        return Counter()
    difference = text.characters.copy()
    difference.subtract(count_characters(joined))
    return difference
