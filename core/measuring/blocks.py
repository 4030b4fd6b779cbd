"""Totals over contiguous blocks of documents, for the bootstrap, in constant memory.

The blocks depend only on the number of documents in each part, and not on batches or tokenizers,
so that measurements made at different times can be paired.
"""

import numpy as np

BLOCKS = 100
FINE_BLOCKS = 4096


class Blocks:
    """Sums one number per document over fine blocks, which double in width as documents arrive."""

    def __init__(self) -> None:
        self._sums = np.zeros(FINE_BLOCKS, np.int64)
        self._width = 1
        self._documents = 0
        self._later = np.zeros((2, 0), np.int64)  # The documents and sums of the parts appended.

    def add(self, values: np.ndarray) -> None:
        first, self._documents = self._documents, self._documents + len(values)
        while self._documents > self._width * FINE_BLOCKS:
            pairs = self._sums.reshape(-1, 2).sum(axis=1)
            self._sums = np.concatenate([pairs, np.zeros_like(pairs)])
            self._width *= 2
        block = np.arange(first, self._documents) // self._width
        self._sums += np.bincount(block, values, FINE_BLOCKS).astype(np.int64)

    def append(self, following: "Blocks") -> None:
        """Add the blocks of the next part."""
        self._later = np.hstack([self._later, following._fine()])
        if self._later.shape[1] > 4 * FINE_BLOCKS:
            self._later = _group(self._later, FINE_BLOCKS)

    def totals(self) -> list[int]:
        """The totals of about 100 blocks, or of each document where there are fewer."""
        return _group(self._fine(), BLOCKS)[1].tolist()

    def _fine(self) -> np.ndarray:
        starts = np.arange(0, self._documents, self._width)
        own = np.stack([np.minimum(self._width, self._documents - starts), self._sums[: len(starts)]])
        return np.hstack([own, self._later])


def _group(fine: np.ndarray, count: int) -> np.ndarray:
    if not fine.shape[1]:
        return fine
    group = (np.cumsum(fine[0]) - fine[0]) * count // fine[0].sum()
    return np.add.reduceat(fine, np.flatnonzero(np.diff(group, prepend=-1)), axis=1)
