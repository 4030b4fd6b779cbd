"""A tokenizer.json in SentencePiece's manner, such as Gemma 3's or Phi-3's, through gigatoken.

A space becomes "▁", and a character with no token falls back to its bytes. So all comes back but
"▁" itself and the text of byte tokens and added tokens, and documents that hold those are refused.
"""

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from ...formats import Tokenizer
from ...formats.sentence_piece import SPACE_MARK
from ...formats.tokenizer_json import JsonTokenizer
from ..reference import Reference
from ..text import Text
from . import giga
from .base import UTF8_BYTES, Engine, EngineCount, contains_any, lossless

PREPEND = {"type": "Prepend", "prepend": SPACE_MARK}
MARK = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}
# Gemma's, which finds no space left to cut at.
IDLE_SPLIT = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
UNMARK = [
    {"type": "Replace", "pattern": {"String": SPACE_MARK}, "content": " "},
    {"type": "ByteFallback"},
    {"type": "Fuse"},
]
STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
LIKE_A_BYTE = re.compile(rb"<0x..>")  # Inside any other token, or in a merge, it would not come back.


class MarkedBpe(Engine):
    name = "gigatoken, with byte fallback"

    def __init__(self, backend: Any, literals: Collection[str], *, skips_prefix: bool) -> None:
        self._backend, self._literals, self._skips_prefix = backend, literals, skips_prefix

    def refuses(self, text: Text) -> np.ndarray:
        refused = contains_any(text, literals=self._literals)
        if self._skips_prefix:  # A leading space stands in for the prefix, and is stripped in its place.
            filled = text.sizes > 0
            refused[filled] |= text.array[text.offsets[:-1][filled]] == ord(" ")
        return refused

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        return lossless(*giga.encode(self._backend, text, parallel=False))


def build(tokenizer: Tokenizer) -> Engine | None:
    if not isinstance(tokenizer, JsonTokenizer) or not (normalizers := normalizers_of(tokenizer)):
        return None
    model = giga.cached_model(tokenizer, giga.model_of)
    if not model or len(LIKE_A_BYTE.findall(model)) != len(_bytes_with_tokens(tokenizer)):
        return None
    added = tokenizer.backend.get_added_tokens_decoder()
    if any(tokenizer.backend.model.id_to_token(i) not in (None, token.content) for i, token in added.items()):
        return None
    # The text after an added token would get a prefix of its own, and a space is gone once normalized.
    is_plain = PREPEND not in normalizers and not any(token.normalized for token in added.values())
    matched = giga.whitespace_tokens(tokenizer) if is_plain else {}
    literals = {SPACE_MARK, "<0x", _as_typed(tokenizer.backend.model.unk_token or SPACE_MARK)} | {
        _as_typed(token.content) if token.normalized or token.special else token.content
        for token in added.values()
        if token.content not in matched
    }
    backend = giga.load(
        model,
        normalizer={"type": "Sequence", "normalizers": normalizers},
        added_tokens=giga.as_added(matched),
    )
    return MarkedBpe(backend, literals, skips_prefix=normalizers != tokenizer.stages["normalizer"])


def normalizers_of(tokenizer: JsonTokenizer) -> list[Any] | None:
    """The steps that mark spaces as this tokenizer does, if it does no more and its decoder undoes them."""
    if (
        (tokenizer.algorithm, tokenizer.byte_fallback) != ("BPE", True)
        or any((tokenizer.prefix, tokenizer.suffix, tokenizer.backend.model.ignore_merges))
        or not _spells_everything(tokenizer)
    ):
        return None
    normalizers, splits, decoders = tokenizer.stages.values()
    match splits:
        case [{"type": "Metaspace", "replacement": "▁", "split": False} as marks] if not normalizers:
            normalizers = [MARK] if marks["prepend_scheme"] == "never" else [PREPEND, MARK]
        case _ if splits not in ([], [IDLE_SPLIT]):
            return None
    undone = (normalizers, decoders) in (([MARK], UNMARK), ([PREPEND, MARK], [*UNMARK, STRIP]))
    return normalizers if undone else None


def _bytes_with_tokens(tokenizer: JsonTokenizer) -> set[int]:
    id_of = tokenizer.backend.model.token_to_id
    return {byte for byte, token in enumerate(BYTE_TOKENS) if id_of(token) is not None}


def _spells_everything(tokenizer: JsonTokenizer) -> bool:
    """Whether any text has tokens. Gemma has no <0x09>, but it has a tab."""
    missing = bytes(set(UTF8_BYTES) - _bytes_with_tokens(tokenizer))
    id_of = tokenizer.backend.model.token_to_id
    return missing.isascii() and None not in map(id_of, SPACE_MARK + missing.decode())


def _as_typed(token: str) -> str:
    return token.replace(SPACE_MARK, " ").strip(" ") or " "
