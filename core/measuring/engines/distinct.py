"""Encoding each distinct piece of a batch once."""

import numpy as np

from ..text import Text, binary_array, offsets_of
from .base import EngineCount, lossless


class Distinct:
    """A text cut into pieces that no token spans. `starts` marks the first byte of each."""

    def __init__(self, text: Text, starts: np.ndarray) -> None:
        offsets = np.append(np.flatnonzero(starts), len(starts))
        coded = binary_array(offsets, text.data).dictionary_encode()
        self.pieces = Text(coded.dictionary)
        self._order = np.frombuffer(coded.indices.buffers()[1], np.int32)[: len(coded)]
        self._first_pieces = np.searchsorted(offsets, text.offsets)

    def count(self, ids: np.ndarray, lengths: np.ndarray) -> EngineCount:
        """Count the whole text, which comes back whole, from the ids of `pieces` and how many each has."""
        uses = np.bincount(self._order, minlength=len(lengths))
        documents = np.diff(offsets_of(lengths.take(self._order))[self._first_pieces])
        return lossless(ids, documents, np.repeat(uses, lengths))
