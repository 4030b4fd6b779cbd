"""Lay one tokenizer's tokens over the characters of a page, and find those that it loses or changes.

A cell is the shortest run of whole characters that holds whole tokens. gpt2 cuts "tea 茶" into the
bytes 7465, 61, 20e8, 8c and b6: five tokens in the three cells "te", "a" and " 茶".
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import regex

from ..formats import Tokenizer
from ..text.fidelity import fold, fold_counts
from .cut import Cut
from .paging import Page

UNKNOWN, DROPPED, CHANGED = "unknown", "dropped", "changed"
_UNIT = regex.compile(r"\s*(?:[\p{Latin}\p{Cyrillic}\p{Greek}\p{N}\p{M}]+|\X)")


class Cell(NamedTuple):
    start: int  # Indexes into the page's characters.
    end: int
    tokens: range  # Indexes into the cut. Empty where the whole text gave no token.


def cells(cut: Cut, page: Page) -> list[Cell]:
    """Cut a page into cells that cover it in order. A token that crosses its edge is on both pages."""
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


def lost_characters(tokenizer: Tokenizer, cut: Cut, page: Page, cells: Sequence[Cell]) -> dict[int, str]:
    """Find the characters of the page that don't come back whole, each by index and with its fate.

    Case and spacing are rewriting, not loss. `CHANGED` lost a part, such as an accent.
    """
    if cut.fidelity == "exact":
        return {}
    ids = [cut.ids[cell.tokens.start : cell.tokens.stop].tolist() for cell in cells]
    texts = [tokenizer.kept_bytes(group).decode(errors="ignore") for group in ids]
    returned = set("".join(texts))
    fates = {}
    for cell, group, text in zip(cells, ids, texts, strict=True):
        left = fold_counts(Counter(text))
        for index in range(cell.start, cell.end):
            character = page.characters[index]
            needed = fold_counts(Counter(character))
            # One character can become tokens in two cells, so only what the whole text lacks is lost.
            missing = Counter({part: n for part, n in (needed - left).items() if part in cut.lost})
            left -= needed
            unseen = any(not (fold(part) or part.isspace() or part in returned) for part in character)
            alone = cell.end - cell.start == 1
            unknown = tokenizer.unk_id in group and (alone or not character.isspace())
            if missing or unseen or (unknown and alone):
                fates[index] = CHANGED if missing != needed else UNKNOWN if unknown else DROPPED
    return fates


def differences(text: str, decoded: str) -> list[tuple[str, bool]]:
    """Cut `decoded` into runs, each with whether it differs from the text. An empty run marks a gap."""
    before, after = _UNIT.findall(text), _UNIT.findall(decoded)
    runs = []
    for tag, i, j, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "replace" and j - i == end - start:  # The matcher passes over very common words.
            for old, new in zip(before[i:j], after[start:end], strict=True):
                word = new.lstrip()
                space = new.removesuffix(word)
                runs += [(space, space != old.removesuffix(old.lstrip())), (word, word != old.lstrip())]
        else:
            runs.append(("".join(after[start:end]), tag != "equal"))
    kept = (run for run in runs if any(run))
    return [("".join(run for run, _ in like), differs) for differs, like in groupby(kept, itemgetter(1))]
