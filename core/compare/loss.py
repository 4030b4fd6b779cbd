"""Which characters a tokenizer loses, and where what it decodes differs from the text."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from operator import itemgetter

import regex

from ..formats import Tokenizer
from ..text.fidelity import fold, folded
from .alignment import Cell
from .cut import Cut
from .paging import Page

UNKNOWN, DROPPED, CHANGED = "unknown", "dropped", "changed"
_UNIT = regex.compile(r"\s*(?:[\p{Latin}\p{Cyrillic}\p{Greek}\p{N}\p{M}]+|\X)")


def lost_characters(tokenizer: Tokenizer, cut: Cut, page: Page, cells: Sequence[Cell]) -> dict[int, str]:
    """Each character of the page that doesn't come back whole, by index, with its fate.

    Case and spacing are rewriting, not loss. `CHANGED` lost a part, such as an accent.
    """
    if cut.fidelity == "exact":
        return {}
    ids = [cut.ids[cell.tokens.start : cell.tokens.stop].tolist() for cell in cells]
    texts = [tokenizer.kept_bytes(group).decode(errors="ignore") for group in ids]
    returned = set("".join(texts))
    fates = {}
    for cell, group, text in zip(cells, ids, texts, strict=True):
        left = folded(Counter(text))
        for index in range(cell.start, cell.end):
            character = page.characters[index]
            needed = folded(Counter(character))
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
    """`decoded` in runs, each with whether it differs from the text. An empty run marks a gap."""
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
