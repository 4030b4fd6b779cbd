"""SentencePiece models such as Llama 2's: the library's own ids, without lists and without a decode.

With no normalization and a token for every byte, the only text that doesn't come back is the
library's own mark for a space.
"""

import numpy as np

from ...formats import Tokenizer
from ...formats.gguf import LlamaTokenizer
from ...formats.sentence_piece import NORMAL, SPACE_MARK, UNUSED, USER_DEFINED, SentencePieceTokenizer
from ..reference import Reference
from ..text import Text, binary_array, offsets_of
from .base import Distinct, Engine, EngineCount, contains_any, lossless

PAIR_BITS = 23
ROW_PIECES = 32  # The library is quickest on a few hundred bytes at a time.


class ByteFallback(Engine):
    name = "sentencepiece"

    def __init__(self, tokenizer: SentencePieceTokenizer) -> None:
        self._backend = tokenizer.backend
        self._literals = [
            SPACE_MARK,
            *(name.replace(SPACE_MARK, " ").strip() for name in tokenizer.special_tokens),
        ]
        if isinstance(tokenizer, LlamaTokenizer):  # llama.cpp matches these before the library sees the text.
            self._literals += [piece.piece for piece in tokenizer.model.pieces if piece.type == USER_DEFINED]

    def refuses(self, text: Text) -> np.ndarray:
        return contains_any(text, literals=self._literals)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        return lossless(*self._encode(text.strings))

    def _encode(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        encoded = self._backend.encode(texts, return_type="numpy", num_threads=1)
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return np.concatenate([np.zeros(0, np.int32), *encoded]), lengths


class DistinctPieces(ByteFallback):
    """For BPE, which never merges across two characters that no token has side by side.

    The text is cut between all such, and the library gets each distinct piece once, with a `divider`
    between them that joins nothing. Unigram can't be cut so, as it rounds its running score.
    """

    name = "sentencepiece, on distinct pieces"

    def __init__(self, tokenizer: SentencePieceTokenizer, tokens: str, divider: str) -> None:
        super().__init__(tokenizer)
        self._literals.append(divider)
        self._divider, self._divider_id = ord(divider), self._backend.encode(divider)[-1]
        self._prefixed = tokenizer.model.normalizer_spec.add_dummy_prefix
        self._may_join = np.zeros(1 << PAIR_BITS, bool)  # Pairs that share a slot only save a cut.
        self._may_join[_pair_slots(np.frombuffer(tokens.encode("utf-32-le"), np.uint32))] = True

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        if self._prefixed:
            text = _each_after(ord(" "), text)
        starts = text.document_starts()
        starts[text.character_offsets()[1:]] |= ~self._may_join.take(_pair_slots(text.codes()))
        distinct = Distinct(text, starts)
        divided = _each_after(self._divider, distinct.pieces)
        edges = np.append(divided.offsets[:-1:ROW_PIECES], len(divided.data))
        ids, lengths = self._encode(Text(binary_array(edges, divided.data)).documents.to_pylist())
        if self._prefixed:  # The library has put one before each row's first divider.
            ids = np.delete(ids, offsets_of(lengths)[:-1])
        dividers = ids == self._divider_id
        return distinct.count(ids[~dividers], np.diff(np.flatnonzero(dividers), append=len(ids)) - 1)


def _pair_slots(codes: np.ndarray) -> np.ndarray:
    codes = codes.astype(np.uint32, copy=False)
    return (codes[:-1] * np.uint32(40503) + codes[1:]) * np.uint32(2654435761) >> np.uint32(32 - PAIR_BITS)


def _each_after(byte: int, text: Text) -> Text:
    """Put a byte before each document that isn't empty."""
    filled = text.sizes > 0
    data = np.insert(text.array, text.offsets[:-1][filled], byte)
    return Text(binary_array(offsets_of(text.sizes + filled), data.data))


def build(tokenizer: Tokenizer) -> Engine | None:
    if not isinstance(tokenizer, SentencePieceTokenizer) or not is_lossless(tokenizer):
        return None
    if tokenizer.algorithm != "BPE":
        return ByteFallback(tokenizer)
    pieces = tokenizer.backend.id_to_piece(list(range(tokenizer.base_size)))
    tokens = SPACE_MARK.join(piece.replace(SPACE_MARK, " ") for piece in pieces if len(piece) > 1)
    divider = next((chr(code) for code in range(1, 9) if chr(code) not in tokens), None)
    return DistinctPieces(tokenizer, tokens, divider) if divider else ByteFallback(tokenizer)


def is_lossless(tokenizer: SentencePieceTokenizer) -> bool:
    model, settings = tokenizer.model, tokenizer.blueprint.settings
    normalizer, trainer = model.normalizer_spec, model.trainer_spec
    return not (
        tokenizer.algorithm not in ("BPE", "Unigram")
        or settings.whitespace_tokens
        or any(token_id < tokenizer.base_size for token_id in settings.special_tokens.values())
        or not trainer.byte_fallback
        or trainer.treat_whitespace_as_suffix
        or normalizer.precompiled_charsmap
        or normalizer.remove_extra_whitespaces
        or not normalizer.escape_whitespaces
        or model.denormalizer_spec.precompiled_charsmap
        or model.pieces[tokenizer.backend.piece_to_id(SPACE_MARK)].type != NORMAL
        or any(piece.type == UNUSED for piece in model.pieces)
    )
