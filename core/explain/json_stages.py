"""tokenizer.json: the library's own normalizer and pre-tokenizer, then a replay of its model."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import regex
from cachetools import LRUCache, cached

from ..formats import Kind, Token
from ..formats.base import by_fingerprint
from ..formats.tokenizer_json import BYTE_OF_CHARACTER, JsonTokenizer
from ..text.messages import say
from . import algorithms
from .stages import Stages
from .trace import Merge, Method, WordSteps

if TYPE_CHECKING:
    from tokenizers import AddedToken

_WORD = regex.compile(r"\w")
_SPACES_BEFORE = regex.compile(r"(?r)\p{White_Space}*")
_SPACES_AFTER = regex.compile(r"\p{White_Space}*")
MODEL_OPTIONS = (
    "ignore_merges",
    "max_input_chars_per_word",
    "continuing_subword_prefix",
    "end_of_word_suffix",
)


@dataclass(frozen=True)
class MergeTable:
    """About 15 MB for 150,000 merges."""

    ranks: dict[int, int]  # By `left << 32 | right`.
    results: list[int]  # By rank.

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        """The left, right and resulting id of each merge, in order."""
        return ((pair >> 32, pair & 0xFFFFFFFF, self.results[rank]) for pair, rank in self.ranks.items())


class JsonStages(Stages):
    tokenizer: JsonTokenizer

    def __init__(self, tokenizer: JsonTokenizer) -> None:
        super().__init__(tokenizer)
        self.backend = tokenizer.backend
        self.model = self.backend.model
        self.cuts_text = bool(tokenizer.stages["pre_tokenizer"])
        steps = tokenizer.stages["normalizer"] + tokenizer.stages["pre_tokenizer"]
        self._spells_bytes = any(step["type"] == "ByteLevel" for step in steps)

    def normalize(self, text: str) -> str:
        mark, normal = self.tokenizer.space_mark, self._normalize_text(text)
        return normal.replace(mark, " ") if mark else normal

    def split(self, text: str) -> list[bytes]:
        return [self._data(piece) for piece in self.spell_pieces(text)]

    def spell_pieces(self, text: str) -> list[str]:
        """Pre-tokenize a text, and spell the pieces as the vocabulary does."""
        normal, cutter = self._normalize_text(text), self.backend.pre_tokenizer
        return [piece for piece, _ in cutter.pre_tokenize_str(normal)] if cutter else [normal]

    def replay(self, text: str) -> tuple[str, list[WordSteps]]:
        tokens = self.backend.get_added_tokens_decoder().items()
        raw = {token.content: (id_, token) for id_, token in tokens if not token.normalized}
        later = {
            self._normalize_text(token.content): (id_, token) for id_, token in tokens if token.normalized
        }
        normalized, words = "", []
        for start, end, token_id in _split_at_added(text, raw):
            if token_id is not None:
                normalized += text[start:end]
                words.append(self._added_word(text[start:end], token_id))
                continue
            normal = self._normalize_text(text[start:end])
            normalized += self.normalize(text[start:end])
            for first, last, token_id in _split_at_added(normal, later):
                if token_id is None:
                    words += map(self._word, self._pieces(text, slice(start, end), slice(first, last)))
                else:
                    words.append(self._added_word(normal[first:last], token_id))
        return normalized, words

    def last_merge(self, token: Token) -> Merge | None:
        if self.tokenizer.algorithm != "BPE" or token.kind is not Kind.ORDINARY:
            return None
        prefix, suffix = self.tokenizer.prefix or "", self.tokenizer.suffix or ""
        bare = token.piece.removeprefix(prefix).removesuffix(suffix)
        start = self._symbols(bare, token.piece.startswith(prefix), token.piece.endswith(suffix))
        merges, end = algorithms.merge(start, self._join)
        if merges and end == (token,):
            return merges[-1]
        if token.id not in self.table.results:
            return None
        find = self.tokenizer.token  # Its own text goes another way, but a listed merge may still make it.
        listed = ((rank, *merge[:2]) for rank, merge in enumerate(self.table) if merge[2] == token.id)
        return next((Merge(0, find(left), find(right), token, rank) for rank, left, right in listed), None)

    def priorities(self, tokens: Iterable[Token]) -> dict[int, float]:
        first = {result: rank for rank, result in reversed(list(enumerate(self.table.results)))}
        return {token.id: first[token.id] for token in tokens if token.id in first}

    def settings(self, stage: str) -> list[Mapping[str, Any]]:
        if stage != "model":
            return list(self.tokenizer.stages[stage])
        options = {name: getattr(self.model, name, None) or False for name in MODEL_OPTIONS}
        return [{"type": self.tokenizer.algorithm, **options}]

    @cached_property
    def table(self) -> MergeTable:
        return _merge_table(self.tokenizer)

    def _normalize_text(self, text: str) -> str:
        return self.backend.normalizer.normalize_str(text) if self.backend.normalizer else text

    def _pieces(self, text: str, stretch: slice, of_normal: slice) -> list[str]:
        """Pre-tokenize a stretch in its place, since Metaspace may treat the start of the text apart."""
        from tokenizers import PreTokenizedString

        whole = PreTokenizedString(text)
        whole.split(lambda _, string: [string[stretch]])
        if self.backend.normalizer:
            whole.normalize(self.backend.normalizer.normalize)
        whole.split(lambda _, string: [string[of_normal]])
        if self.backend.pre_tokenizer:
            self.backend.pre_tokenizer.pre_tokenize(whole)
        return [piece for piece, _, _ in whole.get_splits()]

    def _data(self, piece: str) -> bytes:
        if self._spells_bytes and all(character in BYTE_OF_CHARACTER for character in piece):
            return bytes(map(BYTE_OF_CHARACTER.__getitem__, piece))
        return piece.replace(self.tokenizer.space_mark or " ", " ").encode()

    def _find(self, piece: str) -> Token | None:
        token_id = self.model.token_to_id(piece)
        return None if token_id is None else self.tokenizer.token(token_id)

    def _added_word(self, text: str, token_id: int) -> WordSteps:
        data = text.replace(self.tokenizer.space_mark or " ", " ").encode()
        return WordSteps(data, Method.ADDED, (self.tokenizer.token(token_id),))

    @cached_property
    def _unknown(self) -> Token | None:
        return None if self.tokenizer.unk_id is None else self.tokenizer.token(self.tokenizer.unk_id)

    def _in_bytes(self, piece: str) -> list[Token]:
        return algorithms.in_bytes(piece, self._find) if self.tokenizer.byte_fallback else []

    def _word(self, piece: str) -> WordSteps:
        data, algorithm = self._data(piece), self.tokenizer.algorithm
        unknown = self._unknown or algorithms.missing_token(piece)
        if algorithm == "BPE":
            start = self._symbols(piece)
            merges, end = algorithms.merge(start, self._join)
            if self.model.ignore_merges and (whole := self._find(piece)) and end != (whole,):
                return WordSteps(data, Method.WHOLE, (whole,))
            dropped = self._unknown is None and not all(self._find(c) or self._in_bytes(c) for c in piece)
            note = (
                say("What the vocabulary lacks is dropped, as there is no unknown token.") if dropped else ""
            )
            return WordSteps(data, Method.MERGES, end, start, merges, note=note)
        if algorithm == "Unigram":
            cuts = algorithms.best_cuts(piece, self._find, _worst_score(self.tokenizer))
            # The unknown token's own text counts as missing, and so fuses with missing neighbours.
            parts = [algorithms.missing_token(t.piece) if t.id == unknown.id else t for t in cuts[0].tokens]
            tokens = algorithms.fill_missing(parts, unknown, self._spell)
            return WordSteps(data, Method.SCORES, tokens, cuts=cuts)
        if algorithm != "WordPiece":
            return WordSteps(data, Method.LOOKUP, (self._find(piece) or unknown,))
        if len(piece) > (limit := self.model.max_input_chars_per_word):
            note = say("A word of over {limit} characters is unknown.", limit=limit)
            return WordSteps(data, Method.LONGEST, (unknown,), note=note)
        found, rest = algorithms.longest_first(piece, self._find, self.tokenizer.prefix or "")
        if rest:
            note = say("No piece fits at “{text}”, so all of it is unknown.", text=rest)
            return WordSteps(data, Method.LONGEST, (unknown,), note=note)
        return WordSteps(data, Method.LONGEST, tuple(found))

    def _spell(self, run: str) -> list[Token]:
        return [token] if (token := self._find(run)) else self._in_bytes(run)

    def _symbols(self, piece: str, continues: bool = False, ends: bool = True) -> tuple[Token, ...]:
        """BPE's parts before any merge. As in the library, an unknown token waits for the next known one."""
        prefix, suffix = self.tokenizer.prefix or "", self.tokenizer.suffix or ""
        parts: list[Token] = []
        waiting: list[Token] = []
        for at, character in enumerate(piece):
            symbol = prefix * bool(at or continues) + character + suffix * (ends and at == len(piece) - 1)
            if token := self._find(symbol):
                parts += [*waiting, token]
                waiting = []
            elif spelled := self._in_bytes(symbol):
                parts += spelled
            elif self._unknown:
                parts += [] if self.model.fuse_unk else waiting
                waiting = [self._unknown]
        return (*parts, *waiting)

    def _join(self, left: Token, right: Token) -> tuple[float, int, Token] | None:
        rank = self.table.ranks.get(left.id << 32 | right.id)
        return None if rank is None else (rank, rank, self.tokenizer.token(self.table.results[rank]))


def _split_at_added(
    text: str, added: Mapping[str, tuple[int, "AddedToken"]]
) -> Iterator[tuple[int, int, int | None]]:
    """The start and end of each stretch of the text, with its id if it is an added token.

    `tokenizers` takes these out before its model sees any text. The leftmost match wins, and of those the
    longest. A special token's text stays ordinary text.
    """
    present = sorted((name for name in added if name and name in text), key=len, reverse=True)
    done = 0
    for match in regex.finditer("|".join(map(regex.escape, present)), text) if present else ():
        (start, end), (token_id, token) = match.span(), added[match[0]]
        inside_word = _WORD.match(text[start - 1 : start]) or _WORD.match(text, end)
        if token.special or (token.single_word and inside_word):
            continue
        if token.lstrip and (spaces := _SPACES_BEFORE.match(text, 0, start)):
            start = max(spaces.start(), done)
        if token.rstrip and (spaces := _SPACES_AFTER.match(text, end)):
            end = spaces.end()
        if done < start:
            yield done, start, None
        yield start, end, token_id
        done = end
    if done < len(text):
        yield done, len(text), None


@cached(LRUCache(8), by_fingerprint, condition=threading.Condition())
def _merge_table(tokenizer: JsonTokenizer) -> MergeTable:
    stated = json.loads(tokenizer.backend.model.__getstate__())
    ids, prefix = stated["vocab"], len(tokenizer.prefix or "")
    return MergeTable(
        {ids[left] << 32 | ids[right]: rank for rank, (left, right) in enumerate(stated["merges"])},
        [ids[left + right[prefix:]] for left, right in stated["merges"]],
    )


@cached(LRUCache(16), by_fingerprint, condition=threading.Condition())
def _worst_score(tokenizer: JsonTokenizer) -> float:
    return min(score for _, score in json.loads(tokenizer.backend.model.__getstate__())["vocab"])
