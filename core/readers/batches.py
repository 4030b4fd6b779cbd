"""Documents packed into Arrow arrays. These are built from buffers, as `pa.array` imports pandas."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .limits import BATCH_BYTES, MAX_DOCUMENT_BYTES, RECORD_TOO_LONG
from .model import BadRecord

_SURROGATE = re.compile("[\ud800-\udfff]")
# Each document is charged this much, so that a run of empty ones also ends a batch.
_OVERHEAD_BYTES = 16
_OPENS_SPACE = np.isin(np.arange(256), [*range(9, 14), *range(28, 33), 0xC2, 0xE1, 0xE2, 0xE3])
_CHECKED_IN_PYTHON = 1000  # Importing Arrow's functions takes longer than checking this many.


class Packed(NamedTuple):
    documents: pa.LargeStringArray
    lines: np.ndarray  # Where each begins.
    files: np.ndarray
    repaired: int = 0


def to_array(documents: list[str]) -> pa.LargeStringArray:
    """Pack the documents as they are, blank ones included. A lone surrogate becomes U+FFFD."""
    return _from_encoded([_encode(document)[0] for document in documents])


def repeat_name(name: str, count: int) -> np.ndarray:
    """Return `Batch.files` for documents from one file. It takes no memory for each."""
    return np.broadcast_to(np.array(name, object), count)


def from_offsets(offsets: np.ndarray, data: bytes | pa.Buffer | np.ndarray) -> pa.LargeStringArray:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def pack(name: str, documents: Iterable[tuple[int, str]]) -> Iterator[Packed]:
    """Pack documents, each of which comes with its line, into batches."""
    return pack_files([(name, documents)])


def pack_files(files: Iterable[tuple[str, Iterable[tuple[int, str]]]]) -> Iterator[Packed]:
    held, lines, names, size, repaired = list[bytes](), list[int](), list[str](), 0, 0
    for name, documents in files:
        for line, document in documents:
            data, was_repaired = _encode(document)
            if len(data) > MAX_DOCUMENT_BYTES:
                raise BadRecord(line, RECORD_TOO_LONG)
            held.append(data)
            lines.append(line)
            names.append(name)
            size += len(data) + _OVERHEAD_BYTES
            repaired += was_repaired
            if size >= BATCH_BYTES:
                yield Packed(
                    _from_encoded(held), np.array(lines, np.int64), np.array(names, object), repaired
                )
                held, lines, names, size, repaired = [], [], [], 0, 0
    if held:
        yield Packed(_from_encoded(held), np.array(lines, np.int64), np.array(names, object), repaired)


def gather(pieces: Iterable[Packed]) -> Iterator[Packed]:
    """Join small arrays into batches of a useful size."""
    held, size = list[Packed](), 0
    for piece in pieces:
        held.append(piece)
        size += piece.documents.nbytes + len(piece.documents)
        if size >= BATCH_BYTES:
            yield _join(held)
            held, size = [], 0
    if held:
        yield _join(held)


def only(packed: Packed, kept: np.ndarray) -> Packed:
    documents, lines, files, repaired = packed
    return packed if kept.all() else Packed(where(documents, kept), lines[kept], files[kept], repaired)


def is_filled(documents: pa.LargeStringArray) -> np.ndarray:
    """Whether each document holds more than whitespace."""
    offsets = np.frombuffer(documents.buffers()[1], np.int64)[documents.offset :][: len(documents) + 1]
    filled = np.diff(offsets) > 0
    # Only a document that opens with one of a few bytes can be whitespace.
    data = np.frombuffer(documents.buffers()[2] or b"", np.uint8)
    doubtful = np.flatnonzero(filled)[_OPENS_SPACE[data[offsets[:-1][filled]]]]
    if len(doubtful) > _CHECKED_IN_PYTHON:
        import pyarrow.compute as pc

        spaces = np.frombuffer(pc.utf8_is_space(from_offsets(offsets, data)).buffers()[1], np.uint8)
        filled &= ~np.unpackbits(spaces, count=len(filled), bitorder="little").view(bool)
    else:
        filled[[index for index in doubtful.tolist() if documents[index].as_py().isspace()]] = False
    return filled


def where(documents: pa.LargeStringArray, chosen: np.ndarray) -> pa.LargeStringArray:
    bits = pa.py_buffer(np.packbits(chosen, bitorder="little"))
    mask = pa.Array.from_buffers(pa.bool_(), len(chosen), [None, bits])
    return documents.filter(mask)


def _join(pieces: list[Packed]) -> Packed:
    documents, lines, files, repaired = zip(*pieces, strict=True)
    return Packed(pa.concat_arrays(documents), np.concatenate(lines), np.concatenate(files), sum(repaired))


def _encode(document: str) -> tuple[bytes, bool]:
    try:
        return document.encode(), False
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", document).encode(), True


def _from_encoded(documents: list[bytes]) -> pa.LargeStringArray:
    offsets = np.zeros(len(documents) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)), out=offsets[1:])
    return from_offsets(offsets, b"".join(documents))
