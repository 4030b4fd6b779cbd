"""A batch of documents, with what every tokenizer needs of it worked out once.

Arrays are built from buffers, because Arrow's own conversions import pandas.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ..text.fidelity import count_characters

# What `str.split` cuts at, beyond ASCII.
WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class Text:
    def __init__(self, documents: pa.LargeStringArray) -> None:
        self.documents = documents
        offsets = np.frombuffer(documents.buffers()[1], np.int64)[documents.offset :][: len(documents) + 1]
        self.offsets = offsets - offsets[0]
        self.sizes = np.diff(offsets)
        self.data = memoryview(documents.buffers()[2] or b"").cast("B")[offsets[0] : offsets[-1]]
        self.array = np.frombuffer(self.data, np.uint8)
        # Not `cached_property`, whose lock in Python 3.11 is shared by all instances.
        self._strings: list[str] | None = None
        self._characters: Counter[str] | None = None
        self._not_in_form: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def strings(self) -> list[str]:
        if self._strings is None:
            self._strings = self.documents.to_pylist()
        return self._strings

    @property
    def characters(self) -> Counter[str]:
        if self._characters is None:
            self._characters = count_characters(self.data)
        return self._characters

    @property
    def words(self) -> int:
        """As `str.split` counts them in each document."""
        spaces = self.spaces()
        starts = ~spaces
        starts[1:] &= spaces[:-1]
        firsts = self.offsets[:-1][self.sizes > 0]
        starts[firsts] = ~spaces[firsts]
        return int(np.count_nonzero(starts))

    def spaces(self) -> np.ndarray:
        """Whether each byte is part of a whitespace character."""
        data = self.array
        spaces = (data - np.uint8(9) < 5) | (data - np.uint8(28) < 5)
        for wide in (space.encode() for space in WIDE_SPACES if space in self.characters):
            at = np.flatnonzero((data[:-1] == wide[0]) & (data[1:] == wide[1]))
            at = at[data[at + len(wide) - 1] == wide[-1]]
            spaces[at[:, None] + np.arange(len(wide))] = True
        return spaces

    def codes(self) -> np.ndarray:
        """The code point of each character."""
        return np.frombuffer(str(self.data, "utf-8").encode("utf-32-le"), np.uint32)

    def character_offsets(self) -> np.ndarray:
        return np.flatnonzero(self.array & 0xC0 != 0x80)

    def document_starts(self) -> np.ndarray:
        """Whether each byte is the first of a document."""
        starts = np.zeros(len(self.data), bool)
        starts[self.offsets[:-1][self.sizes > 0]] = True
        return starts

    def not_in_form(self, form: str) -> np.ndarray:
        """Whether a Unicode normal form would change each document."""
        if form not in self._not_in_form:
            normal = map(partial(unicodedata.is_normalized, form), self.strings)  # type: ignore[arg-type]
            self._not_in_form[form] = ~np.fromiter(normal, bool, len(self))
        return self._not_in_form[form]

    def where(self, chosen: np.ndarray) -> "Text":
        return Text(taken(self.documents, np.flatnonzero(chosen)))

    def slices(self, size: int) -> Iterator["Text"]:
        """Runs of whole documents of about that many bytes. An empty document counts as one."""
        ends = self.offsets[1:] + np.arange(len(self))
        starts = np.flatnonzero(np.diff(ends // size, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(self)], strict=False):
            yield self if len(starts) == 1 else Text(self.documents.slice(start, stop - start))


def binary_array(offsets: np.ndarray, data: bytes | memoryview) -> pa.LargeBinaryArray:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def text_of(pieces: Sequence[bytes | memoryview]) -> Text:
    offsets = offsets_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
    return Text(binary_array(offsets, b"".join(pieces)))


def join_pieces(pieces: Sequence[bytes], order: np.ndarray) -> Text:
    """The pieces at those indexes, one after another."""
    return Text(taken(text_of(pieces).documents, order))


def taken(array: pa.Array, indexes: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(indexes, np.int64))
    return array.take(pa.Array.from_buffers(pa.int64(), len(indexes), [None, buffer]))


def as_mask(flags: pa.BooleanArray) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1], np.uint8), bitorder="little")
    return bits[flags.offset :][: len(flags)].astype(bool)
