"""The record of a replay."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ..formats import Token

NO_ID = -1  # Of a character that the vocabulary lacks, before it becomes bytes or the unknown token.


class Method(StrEnum):
    MERGES = "merges"
    WHOLE = "whole"  # Found in the vocabulary as it stands, though merges would not reach it.
    SCORES = "scores"
    LONGEST = "longest"
    LOOKUP = "lookup"  # One id for each byte, character or word.
    ADDED = "added"


class Merge(NamedTuple):
    at: int  # Where `left` stands among the parts.
    left: Token
    right: Token
    result: Token
    rank: int | None


class Segmentation(NamedTuple):
    """One way to cut a word, and the sum of its pieces' scores."""

    tokens: tuple[Token, ...]
    score: float


@dataclass(frozen=True)
class WordSteps:
    """One piece of the pre-tokenized text, and what the model does with it."""

    data: bytes
    method: Method
    tokens: tuple[Token, ...]
    start: tuple[Token, ...] = ()  # The parts before the first merge.
    merges: tuple[Merge, ...] = ()
    cuts: tuple[Segmentation, ...] = ()  # Unigram's best, and its runners-up.
    note: str = ""

    def states(self) -> Iterator[tuple[Merge, tuple[Token, ...]]]:
        """Give each merge, with the parts after it."""
        parts = list(self.start)
        for merge in self.merges:
            parts[merge.at : merge.at + 2] = [merge.result]
            yield merge, tuple(parts)


@dataclass(frozen=True)
class Steps:
    text: str
    normalized: str
    words: tuple[WordSteps, ...]
    ids: tuple[int, ...]  # The library's.

    @property
    def replayed(self) -> tuple[int, ...]:
        return tuple(token.id for word in self.words for token in word.tokens)

    @property
    def matches(self) -> bool:
        return self.replayed == self.ids
