"""How a tokenizer cuts short texts on their own: a word, each character of a set, each number.

Any dummy leading space is switched off, so that it is not charged to every character.
"""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..formats import Token, Tokenizer, repair
from ..formats.base import wrap_errors
from ..text import fidelity
from ..text.messages import say

UNKNOWN, LOST = -1, -2  # In place of a cost: an unknown token, or text that vanishes or changes without one.
NUMBERS = 10_000
LOSES_DIGITS = say("lost")
EXAMPLE_NUMBER = "1234567890"


class NumberCuts(NamedTuple):
    bare: np.ndarray  # The cost of each of 0 to 9,999,
    spaced: np.ndarray  # and of each after a space.
    grouping: str
    example: list[str]


def _encode(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    failure = say("{name} could not encode this text", name=tokenizer.name)
    with wrap_errors(failure, say("Leave it out, or choose another text.")):
        return tokenizer.encode_bare([repair(text) for text in texts])


def cut(tokenizer: Tokenizer, text: str) -> list[Token]:
    return [tokenizer.token(token_id) for token_id in _encode(tokenizer, [text])[0]]


def costs(tokenizer: Tokenizer, texts: Sequence[str]) -> np.ndarray:
    """The tokens of each text, or UNKNOWN or LOST. A loss is what `lost_share` would count as one."""
    return _costs(tokenizer, texts, _encode(tokenizer, texts))


def _costs(tokenizer: Tokenizer, texts: Sequence[str], encoded: Sequence[list[int]]) -> np.ndarray:
    def cost(text: str, ids: list[int]) -> int:
        if tokenizer.unk_id in ids:
            return UNKNOWN
        shortfall = fidelity.count_shortfall(repair(text).encode(), tokenizer.kept_bytes(ids))
        if (text and not ids) or +fidelity.fold_counts(shortfall):
            return LOST
        return len(ids)

    return np.fromiter(map(cost, texts, encoded), np.int16, len(texts))


def in_words(costs: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A column for each tokenizer, of counts, "unknown" and "lost"."""
    words = {UNKNOWN: "unknown", LOST: "lost"}
    return pd.DataFrame({name: [words.get(n, n) for n in cost.tolist()] for name, cost in costs.items()})


def numbers(tokenizer: Tokenizer) -> NumberCuts:
    small = [f"{space}{number}" for space in ("", " ") for number in range(NUMBERS)]
    seeded = random.Random(0)
    long = [str(seeded.randrange(10 ** (n - 1), 10**n)) for n in range(4, 13) for _ in range(40)]
    encoded = _encode(tokenizer, [*small, *long, EXAMPLE_NUMBER])
    each = _costs(tokenizer, small, encoded[: len(small)])
    *cuts, example = (
        [tokenizer.token_bytes(token_id).decode(errors="replace") for token_id in ids]
        for ids in encoded[len(small) :]
    )
    whole = all("".join(pieces).strip() == number for pieces, number in zip(cuts, long, strict=True))
    sizes = [[size for piece in pieces if (size := len(piece.strip()))] for pieces in cuts]
    return NumberCuts(
        each[:NUMBERS], each[NUMBERS:], find_digit_rule(sizes) if whole else LOSES_DIGITS, example
    )


def all_one_token_up_to(cost: np.ndarray) -> int | None:
    """Return the number up to which every one from 0 is one token, if 0 is."""
    return int(np.argmin([*(cost == 1), False])) - 1 if cost[0] == 1 else None


def find_digit_rule(cuts: Sequence[list[int]]) -> str:
    """The rule that all these cuts follow. A cut is its counts of digits: [1, 3, 3] is from the right."""
    size = max(map(max, cuts))
    if size == 1:
        return say("singly")
    left, right = say("in {size}s from the left", size=size), say("in {size}s from the right", size=size)
    for rule, full in ((left, slice(None, -1)), (right, slice(1, None))):
        if any(len(cut) > 1 for cut in cuts) and all(set(cut[full]) <= {size} for cut in cuts):
            return rule
    return say("by no fixed rule")
