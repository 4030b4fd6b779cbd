"""What can be measured: a corpus of the catalog, text in memory, or the user's files."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import catalog, readers
from ..catalog import corpus_files
from ..errors import TokenloupeError
from ..readers import Batch, ReadOptions
from ..readers.batches import repeat_name
from ..readers.memory import is_table, read_memory
from ..readers.notes import Notes, printable
from ..text.messages import say, sentences
from .text import Text

IN_MEMORY_BATCH_BYTES = 2 << 20
_USE_CORPUS = "A string is taken as a path. To measure the text itself, pass Corpus(texts) from Python."


@dataclass(frozen=True)
class InMemory:
    """A part that carries its documents, so that a worker needs no file for it."""

    batch: Batch

    @property
    def size(self) -> int:
        return self.batch.consumed


Part = readers.Part | InMemory


@dataclass(frozen=True)
class Source:
    name: str
    parts: Sequence[Part]
    notes: list[str] = field(default_factory=list)
    corpus: catalog.CorpusEntry | None = None

    @property
    def size(self) -> int:
        """The bytes to get through, as `Batch.consumed` counts them."""
        return sum(part.size for part in self.parts)

    @property
    def files(self) -> list[readers.Part]:
        """The pieces of the user's files, with bundles of small files taken apart."""
        parts = (part for part in self.parts if isinstance(part, readers.Part))
        return [file for part in parts for file in part.files]

    @property
    def has_default_unit(self) -> bool:
        """Whether some file is plain text that is cut into lines because no unit was chosen."""
        return any(file.has_default_unit for file in self.files)

    @property
    def units(self) -> list[str]:
        """What one document is in its files: line, paragraph, document or record."""
        return list(dict.fromkeys(file.unit or "record" for file in self.files))


class Corpus:
    """Text in memory, under a name: any iterable of strings or records, or a table.

    Each string is one document. As in a file, blank ones and missing values are skipped and counted.
    """

    def __init__(self, texts: Iterable[Any] | Any, name: str = "texts") -> None:
        self.texts, self.name = texts, str(name)
        self._used_up: tuple[ReadOptions, Source | None] | None = None

    def __repr__(self) -> str:
        return f"Corpus({type(self.texts).__name__}, name={self.name!r})"

    def open(self, options: ReadOptions) -> Source:
        """Read the texts. An iterator gives them only once, so what it gave is kept."""
        options = replace(options, places=False)
        if self._used_up:
            if self._used_up[0] == options and self._used_up[1]:
                return self._used_up[1]
            raise TokenloupeError(f"The iterator of {self.name} is used up. Make a new one, or give a list.")
        if is_once := isinstance(self.texts, Iterator):
            self._used_up = options, None
        notes = Notes()
        parts = [in_memory(batch) for batch in read_memory(self.name, self.texts, options, notes)]
        source = Source(self.name, parts, notes.sentences())
        self._used_up = (options, source) if is_once else None
        return source


def is_source(given: Any) -> bool:
    """Whether this is one source, where a list or a Series is several."""
    return isinstance(given, str | os.PathLike | Source | Corpus) or is_table(given)


def as_list(given: Any) -> list[Any]:
    """Give one source or several as a list."""
    if given is None:
        return []
    return [given] if is_source(given) or not isinstance(given, Iterable) else list(given)


def open_sources(given: Any, options: ReadOptions, *, each: bool = False) -> list[Source]:
    """Open one source or several, each once. With `each`, a folder or glob gives one for each file.

    A glob that matches no file, such as "flores/*", stands for the corpora whose ids it matches.
    """
    specs = (spec for item in as_list(given) for spec in _matching_corpora(item) or [item])
    unique = {spec if isinstance(spec, str | os.PathLike) else id(spec): spec for spec in specs}
    opened, names = [], Counter[str]()
    for spec in unique.values():
        if each and _is_path(spec):
            plans = readers.plan_each(_checked_path(spec), options)
            opened += [Source(plan.name, plan.parts, plan.notes) for plan in plans]
            continue
        source = open_source(spec, options)
        names[source.name] += 1
        if names[source.name] > 1 and not isinstance(spec, str | os.PathLike):
            source = replace(source, name=f"{source.name} {names[source.name]}")
        opened.append(source)
    return opened


def open_source(given: Any, options: ReadOptions) -> Source:
    """Open a corpus id, a file, a folder, a glob, "-" for standard input, a `Corpus` or a table."""
    if isinstance(given, Source):
        return given
    if isinstance(given, Corpus):
        return given.open(options)
    if is_table(given):
        return Corpus(given, "table").open(options)
    if isinstance(given, str) and (corpus := catalog.find_corpus(given)):
        if options.records:
            raise TokenloupeError(f"{corpus.id} is plain text, with no records. Give JSONL, JSON or a table.")
        return from_catalog(corpus)
    plan = readers.plan_source(_checked_path(given), options)
    return Source(plan.name, plan.parts, plan.notes)


def from_catalog(corpus: catalog.CorpusEntry) -> Source:
    return replace(from_documents(corpus.id, corpus_files.documents(corpus.id)), corpus=corpus)


def from_documents(name: str, documents: list[str]) -> Source:
    """Make a source of the documents as they are, blank ones included."""
    files, lines = repeat_name(printable(name), len(documents)), np.arange(1, len(documents) + 1)
    return Source(name, [in_memory(Batch(readers.to_array(documents), 0, files=files, lines=lines))])


def in_memory(batch: Batch) -> InMemory:
    return InMemory(replace(batch, consumed=len(Text(batch.documents).data)))


def batches(part: Part) -> Iterator[Batch]:
    if not isinstance(part, InMemory):
        yield from readers.read(part)
        return
    whole, done = part.batch, 0
    if len(whole.documents) == 0 or part.size <= IN_MEMORY_BATCH_BYTES:
        yield whole
        return
    for text in Text(whole.documents).slices(IN_MEMORY_BATCH_BYTES):
        yield replace(whole.slice(done, done := done + len(text)), consumed=len(text.data))


def _is_path(given: Any) -> bool:
    return isinstance(given, os.PathLike) or (isinstance(given, str) and not catalog.find_corpus(given))


def _matching_corpora(given: Any) -> list[str]:
    if not isinstance(given, str) or "/" not in given or not glob.has_magic(given):
        return []
    found = catalog.matching_corpora(given)
    return found if found and not glob.glob(given) else []


def _checked_path(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise TokenloupeError(
            f"A source can't be of the type {type(given).__name__}. Give a corpus id, a path, a table, "
            "or texts or records as Corpus(texts)."
        )
    name = os.fspath(given)
    path = os.path.expanduser(name) if "\0" not in name else name
    is_sentence = len(name.split()) > 1 or not name.isascii()  # Whose question mark makes no glob.
    is_glob = glob.has_magic(name) and (not is_sentence or "**" in name or "\0" in name or glob.glob(path))
    if name == "-" or is_glob or os.path.exists(path):
        return name
    shown = name if len(name) <= 200 else f"{name[:60]}…"
    nearest = catalog.suggestion(shown, catalog.corpora())
    is_text = isinstance(given, str) and (is_sentence or not (nearest or "/" in name))
    raise TokenloupeError(
        sentences(
            say("No file, folder or corpus is called {name!r}.", name=shown),
            nearest,
            say("`tokenloupe list --corpora` shows the corpora."),
            _USE_CORPUS if is_text else "",
        )
    )
