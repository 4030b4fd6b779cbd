"""What a fast engine is, the counts that it gives, and the tests by which it turns documents away."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

import numpy as np

from ...formats.tokenizer_json import JsonTokenizer
from ..reference import Counted, Reference
from ..text import Text, as_mask, binary_array, offsets_of

# The reference libraries' regular expressions give up on runs of about a million characters.
LONGEST_RUN_BYTES = 50_000
START_CHARACTERS = 8
UTF8_BYTES = [*range(0xC0), *range(0xC2, 0xF5)]

# The count of some documents, and whether each document was handed back and so left out of it.
EngineCount = tuple[Counted, np.ndarray]


class Engine(ABC):
    """A quicker way to the reference's figures, for some of the documents of one tokenizer.

    It holds no reference to the `Tokenizer`, so that it is freed along with it.
    """

    name: str

    @abstractmethod
    def refuses(self, text: Text) -> np.ndarray:
        """Whether each document is outside what this engine is known to get right."""

    @abstractmethod
    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        """Count documents that it doesn't refuse."""


def lossless(ids: np.ndarray, lengths: np.ndarray, uses: np.ndarray | int = 1) -> EngineCount:
    """The count of documents that are known to come back whole. Each id stands for `uses` tokens."""
    histogram = np.zeros(int(ids.max(initial=0)) + 1, np.int64)
    np.add.at(histogram, ids, uses)
    return Counted(lengths, histogram, len(lengths), fast=len(lengths)), np.zeros(len(lengths), bool)


class Distinct:
    """A text's distinct pieces, each to be encoded once. `starts` marks the cuts, which no token spans."""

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


def handed_back(text: Text) -> EngineCount:
    """The count of none of these documents."""
    nothing = np.zeros(0, np.int64)
    return Counted(nothing, nothing, 0), np.ones(len(text), bool)


def dense_vocabulary(tokenizer: JsonTokenizer) -> dict[str, int]:
    """The model's tokens, or none unless their ids run from 0 with no gap or repeat."""
    vocabulary = tokenizer.backend.get_vocab(with_added_tokens=False)
    return vocabulary if set(vocabulary.values()) == set(range(len(vocabulary))) else {}


def contains_any(text: Text, characters: Collection[str] = (), literals: Iterable[str] = ()) -> np.ndarray:
    """Whether each document has one of the characters, or the start of one of the longer strings.

    Their starts are enough for a refusal, and far fewer: Gemma has 6,000 tokens like "<unused12>".
    """
    import pyarrow.compute as pc

    present = text.characters
    starts = sorted({literal[:START_CHARACTERS] for literal in literals})
    patterns = [_escape(start) for start in starts if all(c in present for c in start)]
    patterns += [f"[{_escape(characters)}]"] if characters else []
    found = np.zeros(len(text), bool)
    for start in range(0, len(patterns), 500):  # RE2 limits the size of a pattern.
        found |= as_mask(pc.match_substring_regex(text.documents, "|".join(patterns[start : start + 500])))
    return found


def with_long_run(text: Text) -> np.ndarray:
    """Whether each document has a very long stretch of whitespace, or one with none."""
    found = text.sizes > LONGEST_RUN_BYTES
    if found.any():
        spaces = text.spaces()
        for index in np.flatnonzero(found):
            own = spaces[text.offsets[index] : text.offsets[index + 1]]
            edges = np.flatnonzero(own[1:] != own[:-1])
            found[index] = np.diff(edges, prepend=0, append=len(own)).max() > LONGEST_RUN_BYTES
    return found


def _escape(characters: Iterable[str]) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in characters)
