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


def without_blanks(documents: pa.LargeStringArray) -> pa.LargeStringArray:
    """Drop what is empty or only whitespace. Where nothing but empty ones go, no text is copied."""
    _, offset_buffer, data = documents.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(documents) + 1)
    filled = offsets[1:] > offsets[:-1]
    if not filled.all():
        offsets = np.concatenate([offsets[:1], offsets[1:][filled]])
        documents = from_offsets(offsets, data)
    if len(documents) == 0:
        return documents
    text = np.frombuffer(data, np.uint8)
    if not (_SPACE_STARTS[text[offsets[:-1]]] & _SPACE_ENDS[text[offsets[1:] - 1]]).any():
        return documents
    import pyarrow.compute as pc

    blank = pc.utf8_is_space(documents)
    return documents.filter(pc.invert(blank)) if blank.true_count else documents


def _space_bytes(index: int) -> np.ndarray:
    table = np.zeros(256, bool)
    table[[char.encode()[index] for char in map(chr, range(0x3001)) if char.isspace()]] = True
    return table


_SPACE_STARTS, _SPACE_ENDS = _space_bytes(0), _space_bytes(-1)


def _encode(document: str) -> tuple[bytes, bool]:
    try:
        return document.encode(), False
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", document).encode(), True


def _from_encoded(documents: list[bytes]) -> pa.LargeStringArray:
    offsets = np.zeros(len(documents) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)), out=offsets[1:])
    return from_offsets(offsets, b"".join(documents))
