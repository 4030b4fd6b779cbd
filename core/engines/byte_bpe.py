"""Byte-level BPE through gigatoken.

It gets the vocabulary, the merges and the split pattern, and nothing else. Documents that a
normalizer would change or an added token would match are refused. What is left is cut into pieces
that cover it, and each byte has a token, so it comes back whole with no need to decode.
"""

import json
import tempfile
import threading
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..formats import Tokenizer
from ..formats.ranks import RankTokenizer
from ..formats.tokenizer_json import BYTE_OF_CHARACTER, CHARACTER_OF_BYTE, JsonTokenizer
from ..measuring.reference import Reference
from ..measuring.text import Text
from . import patterns
from .base import Engine, Outcome, containing, lossless, with_long_run

# Rank files that gigatoken's quicker loader reads rightly. On some others, such as Llama 3's, it panics.
READ_DIRECTLY = {
    ("223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7", patterns.CL100K): "gpt4",
    ("446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d", patterns.O200K): "o200k",
}
UTF8_BYTES = [*range(0xC0), *range(0xC2, 0xF5)]
# Its cache of pieces never shrinks. After this much text it starts afresh, if the process has grown so much.
RENEW_AFTER_BYTES = 40 << 20
RENEW_AT_GROWTH = 1.12
# gigatoken follows a later Unicode than the references' 16, so only older characters are trusted.
SETTLED = unicodedata if int(unicodedata.unidata_version.split(".")[0]) <= 16 else unicodedata.ucd_3_2_0
RECLASSIFIED = "\u0295"  # Lower case until Unicode 17.


class ByteBpe(Engine):
    name = "gigatoken"

    def __init__(self, load: Callable[[], Any], form: Any, literals: Sequence[str] = ()) -> None:
        self._load, self._form, self._literals = load, form, literals
        self._backend = load()
        self._lock = threading.Lock()
        self._encoded_bytes = self._settled_memory = 0

    def refuses(self, text: Text) -> np.ndarray:
        refused = containing(text, list(filter(_is_disputed, text.characters)), self._literals)
        if self._form:
            normal = map(partial(unicodedata.is_normalized, self._form), text.strings)
            refused |= ~np.fromiter(normal, bool, len(text))
        return refused | with_long_run(text)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> Outcome:
        from awkward import Array, contents, index

        data = contents.NumpyArray(np.frombuffer(text.data, np.uint8), parameters={"__array__": "byte"})
        rows = contents.ListOffsetArray(
            index.Index64(text.offsets), data, parameters={"__array__": "bytestring"}
        )
        with self._lock:
            self._bound_memory(len(text.data))
            encoded = self._backend.encode_batch(Array(rows), parallel=spare_cores).layout
        return lossless(encoded.content.data, np.diff(encoded.offsets.data))

    def _bound_memory(self, size: int) -> None:
        import psutil

        if self._encoded_bytes > RENEW_AFTER_BYTES:
            memory = psutil.Process().memory_info().rss
            self._settled_memory = self._settled_memory or memory
            if memory > RENEW_AT_GROWTH * self._settled_memory:
                self._backend, self._encoded_bytes = None, 0
        self._backend = self._backend or self._load()
        self._encoded_bytes += size


def build(tokenizer: Tokenizer) -> Engine | None:
    if isinstance(tokenizer, RankTokenizer):
        return _from_ranks(tokenizer)
    return _from_json(tokenizer) if isinstance(tokenizer, JsonTokenizer) else None


def _from_ranks(tokenizer: RankTokenizer) -> Engine | None:
    blueprint, pattern = tokenizer.blueprint, tokenizer.pattern
    if scheme := READ_DIRECTLY.get((blueprint.sha256, pattern)):
        return ByteBpe(partial(_load_ranks, blueprint.data, scheme), blueprint.settings.normalize)
    if pattern not in (patterns.GPT2, *patterns.SHARED) or not _is_compact(max(tokenizer.ranks.values())):
        return None
    return ByteBpe(_loader(_as_model(tokenizer.ranks), (pattern,)), blueprint.settings.normalize)


def _as_model(ranks: dict[bytes, int]) -> bytes:
    """tiktoken's rule as a list of merges: any two tokens that join to a third, in the order of its rank.

    Whatever surrounds it, a token's bytes arrive at the same last pair, so the order among one
    token's pairs never matters.
    """
    ordered = sorted(ranks, key=ranks.__getitem__)
    vocabulary = {token.decode("latin-1").translate(CHARACTER_OF_BYTE): ranks[token] for token in ordered}
    merges = [
        f"{token[:cut]} {token[cut:]}"
        for token in vocabulary
        for cut in range(1, len(token))
        if token[:cut] in vocabulary and token[cut:] in vocabulary
    ]
    model = {"type": "BPE", "ignore_merges": True, "vocab": vocabulary, "merges": merges}
    return json.dumps(model, ensure_ascii=False).encode()


def _from_json(tokenizer: JsonTokenizer) -> Engine | None:
    backend, stages = tokenizer.backend, tokenizer.stages
    forms = [step["type"] for step in stages["normalizer"]]
    splits = patterns.of_steps(stages["pre_tokenizer"])
    if (
        tokenizer.algorithm != "BPE"
        or splits is None
        or forms not in ([], ["NFC"], ["NFKC"])
        or [step["type"] for step in stages["decoder"]] != ["ByteLevel"]
        or any((tokenizer.prefix, tokenizer.suffix, tokenizer.byte_fallback, tokenizer.unk_id is not None))
    ):
        return None
    vocabulary = backend.get_vocab(with_added_tokens=False)
    if set(vocabulary.values()) != set(range(len(vocabulary))):
        return None
    if any(CHARACTER_OF_BYTE[byte] not in vocabulary for byte in UTF8_BYTES):
        return None
    literals = []
    for token_id, added in backend.get_added_tokens_decoder().items():
        piece = backend.model.id_to_token(token_id)
        mergeable = piece is not None and all(character in BYTE_OF_CHARACTER for character in piece)
        if mergeable and not (piece == added.content and piece.isascii()):
            return None  # Merges could reach this id, and it would decode as other text.
        if not added.special:
            literals += [added.content, *([backend.normalizer.normalize_str(added.content)] if forms else [])]
    return ByteBpe(_loader(backend.model.__getstate__(), splits), forms[0] if forms else None, literals)


def _is_compact(last_id: int) -> bool:
    """gigatoken keeps a table as long as the last id."""
    return last_id < 1 << 21


def _loader(model: bytes, splits: tuple[str, ...]) -> Callable[[], Any]:
    from gigatoken.gigatoken_rs import load_hf_json

    stages = json.dumps({"added_tokens": [], "normalizer": None, "pre_tokenizer": patterns.as_steps(splits)})
    return partial(load_hf_json, b'%s, "model": %s}' % (stages[:-1].encode(), model))


def _load_ranks(data: bytes, scheme: str) -> Any:
    from gigatoken.gigatoken_rs import BPETokenizer

    with tempfile.TemporaryDirectory() as folder:  # The library reads paths only.
        path = Path(folder, "ranks.tiktoken")
        path.write_bytes(data)
        return BPETokenizer.from_tiktoken(path, scheme)


@lru_cache(maxsize=1 << 16)
def _is_disputed(character: str) -> bool:
    """Whether the libraries may put it in different classes, as they follow different versions of Unicode."""
    return SETTLED.category(character) == "Cn" or character in RECLASSIFIED
