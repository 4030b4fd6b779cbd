"""A rank file on a small text: tiktoken, given only the tokens that could occur in it.

Setting tiktoken up with a whole vocabulary takes longer than counting a megabyte. It only ever
looks up stretches of the text, so the other tokens change nothing.
"""

import threading

import numpy as np

from ...formats import Tokenizer
from ...formats.ranks import RankTokenizer
from ..reference import Reference
from ..text import Text
from .base import Engine, EngineCount, handed_back

LARGEST_BYTES = 256 << 10


class FewRanks(Engine):
    name = "tiktoken, with few tokens"

    def __init__(self) -> None:
        self._unused = threading.Lock()  # A second batch shows that the whole vocabulary will repay itself.

    def refuses(self, text: Text) -> np.ndarray:
        return np.full(len(text), len(text.data) > LARGEST_BYTES)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        whole = reference.tokenizer
        if not isinstance(whole, RankTokenizer) or not self._unused.acquire(blocking=False):
            return handed_back(text)
        ranks = whole.packed.possible_in("".join(map(whole.normalize, text.strings)).encode())
        few = RankTokenizer(whole.blueprint, ranks, whole.pattern, {})
        few.name = whole.name
        return Reference(few).count(text), np.zeros(len(text), bool)


def suits(tokenizer: Tokenizer) -> bool:
    return isinstance(tokenizer, RankTokenizer) and not tokenizer.is_set_up
