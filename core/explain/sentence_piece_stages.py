"""SentencePiece has no pre-tokenizer: its model is given the whole normalized text."""

import struct
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cachetools import LRUCache, cached

from ..formats import Kind, Token
from ..formats.base import by_fingerprint
from ..formats.sentence_piece import NORMAL, UNUSED, USER_DEFINED, SentencePieceTokenizer
from . import algorithms
from .stages import Stages
from .trace import Merge, Method, WordSteps


class SentencePieceStages(Stages):
    tokenizer: SentencePieceTokenizer

    def normalize(self, text: str) -> str:
        return self._spell(text).replace("▁", " ")

    def replay(self, text: str) -> tuple[str, list[WordSteps]]:
        spelled, normal = self._spell(text), self.normalize(text)
        data = normal.encode()
        if not spelled:
            return normal, []
        if self.tokenizer.algorithm == "Unigram":
            cuts = algorithms.best_cuts(
                spelled, self._scored_token, _summary(self.tokenizer)[0], _single_precision
            )
            return normal, [WordSteps(data, Method.SCORES, self._fill_missing(cuts[0].tokens), cuts=cuts)]
        if self.tokenizer.algorithm == "BPE":
            start = tuple(self._symbols(spelled))
            merges, end = algorithms.merge(start, self._join)
            return normal, [
                WordSteps(
                    data, Method.MERGES, self._fill_missing(self._split_unused(end, merges)), start, merges
                )
            ]
        if self.tokenizer.algorithm == "words":
            words = [word for word in spelled.replace("▁", "\0▁").split("\0") if word]
            return normal, [WordSteps(data, Method.LOOKUP, self._fill_missing(map(self._part, words)))]
        return normal, [WordSteps(data, Method.LOOKUP, self._fill_missing(self._symbols(spelled)))]

    def last_merge(self, token: Token) -> Merge | None:
        if self.tokenizer.algorithm != "BPE" or token.kind is not Kind.ORDINARY:
            return None
        merges, end = algorithms.merge(list(self._symbols(token.piece)), self._join)
        return merges[-1] if merges and len(end) == 1 else None

    def priorities(self, tokens: Iterable[Token]) -> dict[int, float]:
        return {t.id: -(t.score or 0) for t in tokens if len(t.piece) > 1 and t.kind is Kind.ORDINARY}

    def settings(self, stage: str) -> list[Mapping[str, Any]]:
        model = self.tokenizer.model
        if stage == "normalizer":
            names = (
                "precompiled_charsmap",
                "add_dummy_prefix",
                "remove_extra_whitespaces",
                "escape_whitespaces",
            )
            stated = {name: getattr(model.normalizer_spec, name) for name in names}
            stated["treat_whitespace_as_suffix"] = model.trainer_spec.treat_whitespace_as_suffix
            return [{"type": "SentencePiece", **stated}]
        if stage == "model":
            unused = [piece.piece for piece in model.pieces if piece.type == UNUSED]
            return [{"type": self.tokenizer.algorithm, "unused pieces": unused}]
        return []

    def _spell(self, text: str) -> str:
        return self.tokenizer.backend.normalize(self.tokenizer.rewrite(text))

    def _find(self, piece: str) -> Token | None:
        token_id = self.tokenizer.backend.piece_to_id(piece)
        return None if token_id == self.tokenizer.unk_id else self.tokenizer.token(token_id)

    def _part(self, piece: str) -> Token:
        return self._find(piece) or algorithms.missing_token(piece)

    def _is_unused(self, token: Token) -> bool:
        return token.id >= 0 and self.tokenizer.backend.is_unused(token.id)

    def _scored_token(self, piece: str) -> Token | None:
        token = self._find(piece)
        if token is None or token.kind in (Kind.SPECIAL, Kind.BYTE) or self._is_unused(token):
            return None
        # The library gives a user-defined piece a bonus by which it always wins.
        return token._replace(score=0.1 * (len(piece.encode()) - 1)) if token.kind is Kind.ADDED else token

    def _symbols(self, text: str) -> Iterator[Token]:
        """Cut a text into characters, but keep a user-defined piece whole."""
        while text:
            starts = (text[:end] for end in range(len(text), 1, -1))
            piece = next((start for start in starts if start in _summary(self.tokenizer)[1]), text[0])
            yield self._part(piece)
            text = text[len(piece) :]

    def _join(self, left: Token, right: Token) -> tuple[float, None, Token] | None:
        token = None if Kind.ADDED in (left.kind, right.kind) else self._find(left.piece + right.piece)
        if token is None or token.kind in (Kind.SPECIAL, Kind.BYTE):
            return None
        return -(token.score or 0), None, token

    def _split_unused(self, parts: Iterable[Token], merges: tuple[Merge, ...]) -> Iterator[Token]:
        """Take apart the pieces that are marked unused. They may be merged on the way, but can't remain."""
        for part in parts:
            made = [merge for merge in merges if merge.result == part] if self._is_unused(part) else []
            yield from self._split_unused((made[-1].left, made[-1].right), merges) if made else [part]

    def _fill_missing(self, parts: Iterable[Token]) -> tuple[Token, ...]:
        unknown = self.tokenizer.token(self.tokenizer.backend.unk_id())
        return algorithms.fill_missing(parts, unknown, lambda piece: algorithms.in_bytes(piece, self._find))


def _single_precision(value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0]


@cached(LRUCache(16), by_fingerprint, condition=threading.Condition())
def _summary(tokenizer: SentencePieceTokenizer) -> tuple[float, frozenset[str]]:
    """Find the lowest score, and the user-defined pieces."""
    pieces = tokenizer.model.pieces
    lowest = min((piece.score for piece in pieces if piece.type == NORMAL), default=0.0)
    return lowest, frozenset(piece.piece for piece in pieces if piece.type == USER_DEFINED)
