"""Byte-level BPE with a split pattern that gigatoken knows."""

import json
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...formats import Tokenizer
from ...formats.ranks import RankTokenizer
from ...formats.tokenizer_json import CHARACTER_OF_BYTE, JsonTokenizer
from ..reference import Reference
from ..text import Text, binary_array, offsets_of
from . import giga, patterns
from .base import Engine, EngineCount, lossless
from .byte_level import Screen, screen_for
from .splitting import PatternSplitter

# Rank files that gigatoken's quicker loader reads rightly. On some others, such as Llama 3's, it panics.
READ_DIRECTLY = {
    ("223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7", patterns.CL100K): "gpt4",
    ("446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d", patterns.O200K): "o200k",
    ("b6c497a7469b33ced9c38afb1ad6e47f03f5e5dc05f15930799210ec050c5103", patterns.KIMI): "kimi",
}
LAST_ID = 1 << 21  # gigatoken keeps a table as long as the last id.
# Its cache of pieces never shrinks. After this much text it starts afresh, if the process has grown so much.
RENEW_AFTER_BYTES = 40 << 20
RENEW_AT_GROWTH_BYTES = 400 << 20


class ByteBpe(Engine):
    name = "gigatoken"

    def __init__(self, load: Callable[[], Any], screen: Screen, first: PatternSplitter | None = None) -> None:
        """`first` cuts the text before the pattern does, and gigatoken takes each part as a document."""
        self._load, self._screen, self._first = load, screen, first
        self._backend = load()
        self._lock = threading.Lock()
        self._encoded_bytes = self._settled_memory = 0

    def refuses(self, text: Text) -> np.ndarray:
        return self._screen.refuses(text)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        with self._lock:
            self._bound_memory(len(text.data))
            backend = self._backend
        if self._first is None:
            return lossless(*giga.encode(backend, text, parallel=spare_cores))
        edges = np.append(np.flatnonzero(self._first.starts(text)), len(text.data))
        ids, lengths = giga.encode(backend, Text(binary_array(edges, text.data)), parallel=spare_cores)
        return lossless(ids, np.diff(offsets_of(lengths)[np.searchsorted(edges, text.offsets)]))

    def _bound_memory(self, size: int) -> None:
        import psutil

        if self._encoded_bytes > RENEW_AFTER_BYTES:
            memory = psutil.Process().memory_info().rss
            self._settled_memory = self._settled_memory or memory
            if memory > self._settled_memory + RENEW_AT_GROWTH_BYTES:
                self._backend, self._encoded_bytes = None, 0
        self._backend = self._backend or self._load()
        self._encoded_bytes += size


def build(tokenizer: Tokenizer) -> Engine | None:
    if isinstance(tokenizer, RankTokenizer):
        return _from_ranks(tokenizer)
    return _from_json(tokenizer) if isinstance(tokenizer, JsonTokenizer) else None


def _from_ranks(tokenizer: RankTokenizer) -> Engine | None:
    blueprint, pattern = tokenizer.blueprint, tokenizer.pattern
    screen = Screen(blueprint.settings.normalize)
    if scheme := READ_DIRECTLY.get((blueprint.sha256, pattern)):
        return ByteBpe(partial(giga.load_ranks, blueprint.data, scheme), screen)
    if (
        pattern not in (patterns.GPT2, patterns.CL100K, *patterns.SHARED)
        or tokenizer.packed.ranks[-1] >= LAST_ID
    ):
        return None
    model = giga.cached_model(tokenizer, _as_model)
    return ByteBpe(partial(giga.load, model, pre_tokenizer=patterns.as_steps((pattern,))), screen)


def _as_model(tokenizer: RankTokenizer) -> bytes:
    """Write tiktoken's rule as a list of merges: each token's last pair, in the order of its rank."""
    ranks = tokenizer.ranks
    vocabulary, merges = {}, []
    for token in sorted(ranks, key=ranks.__getitem__):
        spelled = token.decode("latin-1").translate(CHARACTER_OF_BYTE)
        vocabulary[spelled] = ranks[token]
        if cut := _last_cut(token, ranks):
            merges.append(f"{spelled[:cut]} {spelled[cut:]}")
    model = {"type": "BPE", "ignore_merges": True, "vocab": vocabulary, "merges": merges}
    return json.dumps(model, ensure_ascii=False).encode()


def _last_cut(token: bytes, ranks: dict[bytes, int]) -> int | None:
    """Find where the two tokens meet that tiktoken joins to make this one, if merging can reach it.

    Whatever surrounds them, a token's bytes merge in the same order, so no other pair ever makes it.
    """
    edges = list(range(len(token) + 1))
    joins = [ranks.get(token[start : start + 2], LAST_ID) for start in edges[:-2]]
    while len(joins) > 1:
        if (best := min(joins)) == LAST_ID:
            return None
        at = joins.index(best)
        del joins[at], edges[at + 1]
        if at:
            joins[at - 1] = ranks.get(token[edges[at - 1] : edges[at + 1]], LAST_ID)
        if at < len(joins):
            joins[at] = ranks.get(token[edges[at] : edges[at + 2]], LAST_ID)
    return edges[1] if joins else None


def _from_json(tokenizer: JsonTokenizer) -> Engine | None:
    steps, first = tokenizer.stages["pre_tokenizer"], None
    match steps:
        case [{"type": "Digits"} as digits, {"type": "ByteLevel", "add_prefix_space": False} as last]:
            steps, first = [last], PatternSplitter([digits, last | {"use_regex": False}])
    if not (splits := patterns.of_steps(steps)):
        return None
    matched = giga.whitespace_tokens(tokenizer)
    if not (screen := screen_for(tokenizer, matched)) or screen.missing_bytes:
        return None
    if not (model := giga.cached_model(tokenizer, giga.byte_level_model_of)):
        return None
    stages = {"pre_tokenizer": patterns.as_steps(splits), "added_tokens": giga.as_added(matched)}
    return ByteBpe(partial(giga.load, model, **stages), screen, first)
