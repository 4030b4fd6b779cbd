"""Lay one tokenizer's tokens over the characters of a page.

A cell is the shortest run of whole characters that holds whole tokens. gpt2 cuts "tea 茶" into the
bytes 7465, 61, 20e8, 8c and b6: five tokens in the three cells "te", "a" and " 茶".
"""

from bisect import bisect_left
from typing import NamedTuple

from .cut import Cut
from .paging import Page


class Cell(NamedTuple):
    start: int  # Indexes into the page's characters.
    end: int
    tokens: range  # Indexes into the cut. Empty where the whole text gave no token.


def cells(cut: Cut, page: Page) -> list[Cell]:
    """The cells follow one another and cover the page. A token that crosses its edge is on both pages."""
    size = len(page.characters)
    if not size:
        return []
    tokens = cut.within(page.start, page.end)
    found: list[Cell] = []
    start, first = 0, tokens.start
    for following, offset in enumerate(cut.edges[first + 1 : tokens.stop].tolist(), first + 1):
        end = bisect_left(page.offsets, offset)
        if start < end < size and page.offsets[end] == offset:
            found.append(Cell(start, end, range(first, following)))
            start, first = end, following
    return [*found, Cell(start, size, range(first, tokens.stop))]
