"""A rank file's tokens in three flat buffers, which load in milliseconds where a dict takes half a second."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

TRIPLE_BITS = 22


@dataclass(frozen=True)
class PackedRanks:
    ranks: array  # Ascending.
    offsets: array  # Token `i` is `data[offsets[i]:offsets[i + 1]]`.
    data: bytes

    @classmethod
    def of(cls, ranks: dict[bytes, int]) -> "PackedRanks":
        tokens = sorted(ranks, key=ranks.__getitem__)
        offsets = array("q", accumulate(map(len, tokens), initial=0))
        return cls(array("q", sorted(ranks.values())), offsets, b"".join(tokens))

    @classmethod
    def from_bytes(cls, content: bytes) -> "PackedRanks":
        middle = 8 + 8 * array("q", content[:8])[0]
        return cls(
            array("q", content[8:middle]), array("q", content[middle : 2 * middle]), content[2 * middle :]
        )

    def __bytes__(self) -> bytes:
        return b"".join([array("q", [len(self)]), self.ranks, self.offsets, self.data])

    def __len__(self) -> int:
        return len(self.ranks)

    def values(self) -> Iterable[int]:
        return self.ranks

    def unpack(self) -> dict[bytes, int]:
        data = self.data
        return dict(zip([data[start:end] for start, end in pairwise(self.offsets)], self.ranks, strict=True))

    def token(self, rank: int) -> bytes:
        """The bytes of a rank that exists."""
        index = bisect_left(self.ranks, rank)
        return self.data[self.offsets[index] : self.offsets[index + 1]]

    def possible_in(self, text: bytes) -> dict[bytes, int]:
        """Find every token that occurs in the text, and some more: those whose every three bytes seem to."""
        import numpy as np

        def slots(data: bytes) -> np.ndarray:
            wide = np.frombuffer(data, np.uint8).astype(np.uint32)
            triples = wide[:-2] << 16 | wide[1:-1] << 8 | wide[2:]
            return triples * np.uint32(2654435761) >> np.uint32(32 - TRIPLE_BITS)

        absent = np.ones(1 << TRIPLE_BITS, bool)
        absent[slots(text)] = False
        absent_before = np.cumsum(np.append(False, absent.take(slots(self.data + b"\0\0"))), dtype=np.int32)
        offsets = np.frombuffer(self.offsets, np.int64)
        starts, ends = offsets[:-1], offsets[1:]
        kept = np.flatnonzero(absent_before[starts] == absent_before[np.maximum(starts, ends - 2)])
        return {self.data[self.offsets[i] : self.offsets[i + 1]]: self.ranks[i] for i in kept.tolist()}
