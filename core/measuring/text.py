"""A batch of documents, with what every tokenizer needs of it worked out once."""

from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa


class Text:
    def __init__(self, documents: pa.LargeStringArray) -> None:
        self.documents = documents
        offsets = np.frombuffer(documents.buffers()[1], np.int64)[documents.offset :][: len(documents) + 1]
        self.sizes = np.diff(offsets)
        self.data = memoryview(documents.buffers()[2] or b"").cast("B")[offsets[0] : offsets[-1]]

    @cached_property
    def strings(self) -> list[str]:
        return self.documents.to_pylist()

    @cached_property
    def characters(self) -> Counter[str]:
        return count_characters(self.data)

    @property
    def words(self) -> int:
        return sum(len(document.split()) for document in self.strings)


def count_characters(data: bytes | memoryview) -> Counter[str]:
    """Bytes that make no whole character count as none."""
    counts = np.bincount(np.frombuffer(str(data, "utf-8", "ignore").encode("utf-32-le"), np.uint32))
    seen = np.flatnonzero(counts)
    return Counter(dict(zip(map(chr, seen.tolist()), counts[seen].tolist(), strict=True)))
