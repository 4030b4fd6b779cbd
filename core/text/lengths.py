"""How many documents have each length, in tokens.

The figures are exact and the memory is flat: a trillion tokens can't make more than 1.5 million
different lengths, and real text makes a few thousand.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np

PERCENTILES = {"p50_tokens": 50, "p95_tokens": 95, "p99_tokens": 99, "max_tokens": 100}
DISTRIBUTION = ("lengths", "length_documents")


class Lengths:
    def __init__(self, documents: Mapping[int, int] | None = None) -> None:
        self.documents = Counter(documents)  # By length.

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Lengths":
        """Read the distribution that `columns` wrote."""
        return cls(dict(zip(map(int, row["lengths"]), map(int, row["length_documents"]), strict=True)))

    def add(self, lengths: np.ndarray) -> None:
        distinct, counts = np.unique(lengths, return_counts=True)
        self.documents.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def append(self, following: "Lengths") -> None:
        self.documents.update(following.documents)

    def percentile(self, percent: int) -> int | None:
        """The least length that `percent` of the documents don't exceed (nearest rank)."""
        if not self.documents:
            return None
        lengths = sorted(self.documents)
        so_far = list(accumulate(100 * self.documents[length] for length in lengths))
        return lengths[bisect_left(so_far, percent * self.documents.total())]

    def overflow(self, window: int) -> dict[str, int]:
        """Count the documents that are longer than the window, and the tokens that it would cut off."""
        over = {length: count for length, count in self.documents.items() if length > window}
        return {
            "over_window": sum(over.values()),
            "tokens_over": sum((length - window) * count for length, count in over.items()),
        }

    def columns(self) -> dict[str, Any]:
        """The percentiles and the distribution, as the store holds them."""
        lengths = sorted(self.documents)
        return {name: self.percentile(percent) for name, percent in PERCENTILES.items()} | {
            "lengths": lengths,
            "length_documents": [self.documents[length] for length in lengths],
        }
