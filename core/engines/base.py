"""What a fast engine is, and the tests by which it turns documents away."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

import numpy as np

from ..measuring.reference import Counted, Reference
from ..measuring.text import Text, as_mask

# The reference libraries' regular expressions give up on runs of about a million characters.
LONGEST_RUN_BYTES = 50_000

# The count of some documents, and whether each document was handed back and so left out of it.
Outcome = tuple[Counted, np.ndarray]


class Engine(ABC):
    """A quicker way to the reference's figures, for some of the documents of one tokenizer.

    It holds no reference to the `Tokenizer`, so that it is freed along with it.
    """

    name: str

    @abstractmethod
    def refuses(self, text: Text) -> np.ndarray:
        """Whether each document is outside what this engine is known to get right."""

    @abstractmethod
    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> Outcome:
        """Count documents that it doesn't refuse."""


def lossless(ids: np.ndarray, lengths: np.ndarray) -> Outcome:
    """The count of documents that are known to come back whole."""
    histogram = np.zeros(int(ids.max(initial=0)) + 1, np.int64)
    np.add.at(histogram, ids, 1)
    return Counted(lengths, histogram, len(lengths), fast=len(lengths)), np.zeros(len(lengths), bool)


def containing(text: Text, characters: Collection[str] = (), literals: Iterable[str] = ()) -> np.ndarray:
    """Whether each document has one of the characters, or one of the longer strings."""
    import pyarrow.compute as pc

    present = text.characters
    patterns = [_escaped(literal) for literal in literals if all(c in present for c in literal)]
    patterns += [f"[{_escaped(characters)}]"] if characters else []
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


def _escaped(characters: Iterable[str]) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in characters)
