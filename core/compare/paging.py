"""Divide a long text into pages, between tokens wherever the cuts allow."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import regex

from .cut import Cut

PAGE_CHARACTERS = 3000
_REACH = 200  # How many characters a page may give up to end well.
_MARGIN = 700  # Text this far from a page rarely changes its tokens.
_CHARACTER = regex.compile(r"\r|\X")  # A carriage return stands alone, as tokenizers often cut after it.


class Page(NamedTuple):
    """`characters` are as a reader sees them. Character `i` is bytes `offsets[i]` to `offsets[i + 1]`."""

    characters: list[str]
    offsets: list[int]

    @property
    def start(self) -> int:
        return self.offsets[0]

    @property
    def end(self) -> int:
        return self.offsets[-1]


def page_count(text: str, size: int = PAGE_CHARACTERS) -> int:
    return max(1, -(-len(text) // size))


def index_at(text: str, position: int, skipped: int = 0) -> int:
    """The page that shows the character at `position`, or the last."""
    position = max(0, min(position, skipped + len(text) - 1))
    index = position // PAGE_CHARACTERS
    end = _edge(text, [], (index + 1) * PAGE_CHARACTERS - skipped, _REACH)
    return index + 1 if end <= position - skipped < len(text) else index


def excerpt(text: str, index: int, skipped: int = 0) -> tuple[str, int]:
    """Give page `index` with the text near it, and how many characters come before that."""
    start = max(0, index * PAGE_CHARACTERS - _MARGIN - skipped)
    return text[start : (index + 1) * PAGE_CHARACTERS + _MARGIN - skipped], skipped + start


def page(
    text: str, cuts: Sequence[Cut], index: int = 0, size: int = PAGE_CHARACTERS, skipped: int = 0
) -> Page:
    """Give page `index`, from 0. The pages join back to the text. An excerpt lacks `skipped` characters."""
    start, end = (_edge(text, cuts, at * size - skipped, min(_REACH, size - 1)) for at in (index, index + 1))
    characters = _CHARACTER.findall(text[start:end])
    return Page(characters, _offsets(characters, len(text[:start].encode())))


def _offsets(parts: Sequence[str], first: int) -> list[int]:
    return np.cumsum([first, *(len(part.encode()) for part in parts)]).tolist()


def _edge(text: str, cuts: Sequence[Cut], nominal: int, reach: int) -> int:
    """Find a boundary that all draw, up to `nominal`: after a line or else before a word if possible."""
    if not 0 < nominal < len(text):
        return min(nominal, len(text))
    low = nominal - reach
    offsets = _offsets(list(text[low:nominal]), len(text[:low].encode()))
    near = (cut.edges[slice(*cut.edges.searchsorted([offsets[0], offsets[-1] + 1]))] for cut in cuts)
    shared = set(reduce(np.intersect1d, near, np.array(offsets)).tolist())
    starts = [found.start() for found in _CHARACTER.finditer(text, low, nominal + 1)]
    return max(
        starts[1:] or [nominal],
        key=lambda at: (offsets[at - low] in shared, text[at - 1] == "\n", text[at] == " ", at),
    )
