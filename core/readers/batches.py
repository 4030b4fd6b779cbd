"""Documents packed into Arrow arrays. These are built from buffers, as `pa.array` imports pandas."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from .limits import BATCH_BYTES, MAX_DOCUMENT_BYTES, too_long

_SURROGATE = re.compile("[\ud800-\udfff]")
# Each document is charged this much, so that a run of empty ones also ends a batch.
_OVERHEAD_BYTES = 16

Packed = tuple[pa.LargeStringArray, int]  # Documents, and how many of them were repaired.


def to_array(documents: list[str]) -> pa.LargeStringArray:
    """The documents as they are, blank ones included. A lone surrogate becomes U+FFFD."""
    return _from_encoded([_encode(document)[0] for document in documents])


def from_offsets(offsets: np.ndarray, data: bytes | pa.Buffer) -> pa.LargeStringArray:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def pack(name: str, documents: Iterable[str]) -> Iterator[Packed]:
    held, size, repaired, count = list[bytes](), 0, 0, 0
    for count, document in enumerate(documents, 1):
        data, was_repaired = _encode(document)
        if len(data) > MAX_DOCUMENT_BYTES:
            raise TokenloupeError(f"{name}: {too_long(f'record {count}')}")
        held.append(data)
        size += len(data) + _OVERHEAD_BYTES
        repaired += was_repaired
        if size >= BATCH_BYTES:
            yield _from_encoded(held), repaired
            held, size, repaired = [], 0, 0
    if held:
        yield _from_encoded(held), repaired


def gathered(pieces: Iterable[Packed]) -> Iterator[Packed]:
    """Small arrays joined into batches of a useful size."""
    held, size, repaired = list[pa.Array](), 0, 0
    for cells, count in pieces:
        held.append(cells)
        size += cells.nbytes + len(cells)
        repaired += count
        if size >= BATCH_BYTES:
            yield pa.concat_arrays(held), repaired
            held, size, repaired = [], 0, 0
    if held:
        yield pa.concat_arrays(held), repaired


def without_blanks(documents: pa.LargeStringArray) -> pa.LargeStringArray:
    """Drop what is empty or only whitespace."""
    import pyarrow.compute as pc

    filled = pc.and_not(pc.binary_length(documents).cast(pa.bool_()), pc.utf8_is_space(documents))
    return documents.filter(filled) if filled.false_count else documents


def _encode(document: str) -> tuple[bytes, bool]:
    try:
        return document.encode(), False
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", document).encode(), True


def _from_encoded(documents: list[bytes]) -> pa.LargeStringArray:
    offsets = np.zeros(len(documents) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)), out=offsets[1:])
    return from_offsets(offsets, b"".join(documents))
