"""SentencePiece models such as Llama 2's: the library's own ids, without lists and without a decode.

With no normalization and a token for every byte, the only text that doesn't come back is the
library's own mark for a space.
"""

import numpy as np

from ..formats import Tokenizer
from ..formats.sentence_piece import SentencePieceTokenizer
from ..measuring.reference import Reference
from ..measuring.text import Text
from .base import Engine, Outcome, containing, lossless

SPACE_MARK = "▁"
NORMAL, UNUSED = 1, 5


class ByteFallback(Engine):
    name = "sentencepiece"

    def __init__(self, tokenizer: SentencePieceTokenizer) -> None:
        self._backend = tokenizer.backend
        self._literals = [
            SPACE_MARK,
            *(name.replace(SPACE_MARK, " ").strip() for name in tokenizer.special_tokens),
        ]

    def refuses(self, text: Text) -> np.ndarray:
        return containing(text, literals=self._literals)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> Outcome:
        encoded = self._backend.encode(text.strings, return_type="numpy", num_threads=-1)
        return lossless(np.concatenate(encoded), np.fromiter(map(len, encoded), np.int64, len(encoded)))


def build(tokenizer: Tokenizer) -> Engine | None:
    if not isinstance(tokenizer, SentencePieceTokenizer) or tokenizer.blueprint.settings.whitespace_tokens:
        return None
    model = tokenizer.model
    normalizer, trainer = model.normalizer_spec, model.trainer_spec
    renamed = [
        i for name, i in tokenizer.blueprint.settings.special_tokens.items() if i < tokenizer.base_size
    ]
    if (
        tokenizer.algorithm not in ("BPE", "Unigram")
        or renamed
        or not trainer.byte_fallback
        or trainer.treat_whitespace_as_suffix
        or normalizer.precompiled_charsmap
        or normalizer.remove_extra_whitespaces
        or not normalizer.escape_whitespaces
        or model.denormalizer_spec.precompiled_charsmap
        or model.pieces[tokenizer.backend.piece_to_id(SPACE_MARK)].type != NORMAL
        or any(piece.type == UNUSED for piece in model.pieces)
    ):
        return None
    return ByteFallback(tokenizer)
