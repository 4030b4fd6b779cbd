"""Byte-level BPE with any other split pattern: we cut the text, and gigatoken merges each distinct piece.

Its byte-level encoder always splits, so the pieces go to its encoder for SentencePiece's kind of
vocabulary, which doesn't, spelled as the vocabulary spells them.
"""

import re

import numpy as np

from ...formats import Tokenizer
from ...formats.tokenizer_json import CHARACTER_OF_BYTE, JsonTokenizer
from ..reference import Reference
from ..text import Text, as_mask, binary_array, join_pieces, offsets_of, text_of
from . import giga
from .base import Distinct, Engine, EngineCount, handed_back
from .byte_level import Screen, screen_for
from .splitting import PatternSplitter, Unfollowed

SPELLINGS = [CHARACTER_OF_BYTE[byte].encode() for byte in range(256)]
LIKE_A_BYTE = re.compile(rb'"<0x..>"')  # That encoder would read such a token as one byte.


class AnyPattern(Engine):
    name = "gigatoken, on distinct pieces"

    def __init__(
        self, tokenizer: JsonTokenizer, model: bytes, splitter: PatternSplitter, screen: Screen
    ) -> None:
        self._splitter, self._screen = splitter, screen
        # It is chosen by this switch, and wants a byte token, which no piece will need.
        model = model.replace(b'"byte_fallback":false', b'"byte_fallback":true', 1)
        self._backend = giga.load(
            model.replace(b'"vocab":{', b'"vocab":{"<0x00>":%d,' % tokenizer.base_size, 1)
        )
        self._whole_words = None
        if tokenizer.backend.model.ignore_merges:
            vocabulary = tokenizer.backend.get_vocab(with_added_tokens=False)
            self._whole_words = text_of(
                [token.encode() for token in sorted(vocabulary, key=vocabulary.__getitem__)]
            )

    def refuses(self, text: Text) -> np.ndarray:
        return self._screen.refuses(text)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        try:
            distinct = Distinct(text, self._splitter.starts(text))
        except Unfollowed:
            return handed_back(text)
        letters = join_pieces(SPELLINGS, distinct.pieces.array)
        spelled = Text(binary_array(letters.offsets[distinct.pieces.offsets], letters.data))
        ids, lengths = giga.encode(self._backend, spelled, parallel=False)
        if self._whole_words:
            ids, lengths = _with_whole_words(spelled, self._whole_words, ids, lengths)
        return distinct.count(ids, lengths)


def _with_whole_words(
    pieces: Text, vocabulary: Text, ids: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give one id to each piece that is in the vocabulary, whatever the merges made of it."""
    import pyarrow.compute as pc

    found = pc.index_in(pieces.documents, vocabulary.documents)
    whole = as_mask(found.is_valid())
    firsts = offsets_of(lengths)[:-1][whole]
    ids, kept = ids.copy(), np.repeat(~whole, lengths)
    ids[firsts], kept[firsts] = np.frombuffer(found.buffers()[1], np.int32)[: len(whole)][whole], True
    return ids[kept], np.where(whole, 1, lengths)


def build(tokenizer: Tokenizer) -> Engine | None:
    if not isinstance(tokenizer, JsonTokenizer):
        return None
    try:
        splitter = PatternSplitter(tokenizer.stages["pre_tokenizer"])
    except Unfollowed:
        return None
    if not (screen := screen_for(tokenizer)):
        return None
    model = giga.cached_model(tokenizer, giga.byte_level_model_of)
    return AnyPattern(tokenizer, model, splitter, screen) if model and not LIKE_A_BYTE.search(model) else None
