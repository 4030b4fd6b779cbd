"""What can be measured: a corpus of the catalog, documents in memory, or the user's files."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from .. import catalog, corpora, readers
from ..errors import TokenloupeError
from ..readers import Batch, ReadOptions
from .text import Text

HELD_BATCH_BYTES = 2 << 20


@dataclass(frozen=True)
class Held:
    """A part that carries its documents, so that a worker needs no file for it."""

    documents: pa.LargeStringArray
    size: int


Part = readers.Part | Held


@dataclass(frozen=True)
class Source:
    name: str
    parts: Sequence[Part]
    notes: list[str] = field(default_factory=list)
    corpus: catalog.Corpus | None = None

    @property
    def size(self) -> int:
        """The bytes to get through, as `Batch.consumed` counts them."""
        return sum(part.size for part in self.parts)


def open_source(spec: str | os.PathLike[str], options: ReadOptions) -> Source:
    """A corpus id, a file, a folder, a glob, or "-" for standard input."""
    name = os.fspath(spec)
    if isinstance(spec, str) and (corpus := catalog.find_corpus(name)):
        return from_catalog(corpus)
    if name != "-" and not glob.has_magic(name) and not os.path.exists(os.path.expanduser(name)):
        raise TokenloupeError(
            f"No file, folder or corpus is called {name!r}.{catalog.suggestion(name, catalog.corpora())} "
            "`tokenloupe list --corpora` shows the corpora."
        )
    opened = readers.open_source(name, options)
    return Source(opened.name, opened.parts, opened.notes)


def from_catalog(corpus: catalog.Corpus) -> Source:
    return Source(corpus.id, from_documents(corpus.id, corpora.documents(corpus.id)).parts, corpus=corpus)


def from_documents(name: str, documents: list[str]) -> Source:
    """The documents as they are, blank ones included."""
    array = readers.to_array(documents)
    return Source(name, [Held(array, len(Text(array).data))])


def batches(part: Part) -> Iterator[Batch]:
    if not isinstance(part, Held):
        yield from readers.read(part)
        return
    for text in Text(part.documents).slices(HELD_BATCH_BYTES):
        yield Batch(text.documents, len(text.data))
