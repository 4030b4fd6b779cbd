"""The two tokenizers under comparison, and the search for texts that tell them apart."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import Any

from ..explain.pipelines import pipeline
from ..formats import Kind, Token, Tokenizer
from . import probes
from .findings import DiffExample, Mode

MAX_DISAGREEMENTS = 1500
MAX_BATCH = 4096


class Side:
    def __init__(self, letter: str, tokenizer: Tokenizer) -> None:
        if tokenizer.special_refusal:  # Its notes say whose special tokens these are.
            tokenizer = copy.copy(tokenizer)
            tokenizer.special_refusal = None
        self.letter, self.tokenizer, self.stages = letter, tokenizer, pipeline(tokenizer)
        self.tokens = {token.id: token for token in tokenizer.tokens()}
        self.added = {
            token.piece: token
            for token in self.tokens.values()
            if token.kind is Kind.ADDED
            or (token.piece in tokenizer.special_tokens and token.kind is Kind.SPECIAL)
        }
        # <0x41> and "A" are two tokens for one byte, so the first goes by its name.
        self.key_of = {
            id_: token.piece.encode() if token.kind is Kind.BYTE else token.key
            for id_, token in self.tokens.items()
        }
        self.vocabulary = {
            self.key_of[id_]: token
            for id_, token in self.tokens.items()
            if token.kind in (Kind.ORDINARY, Kind.BYTE)
        }
        self.normalizer_adds_space = self.stages.normalize("a").startswith(" ")
        self.marks_first_word = b"".join(self.keys(tokenizer.encode("a"))).startswith(b" ")

    def keys(self, ids: Sequence[int]) -> list[bytes]:
        return [self.key_of[token_id] for token_id in ids]

    def normal(self, text: str) -> str:
        """The normalizer's output without its dummy space, which other formats add a stage later."""
        normal = self.stages.normalize(text)
        return normal.removeprefix(" ") if self.normalizer_adds_space else normal

    def uses_added(self, ids: Sequence[int]) -> bool:
        return any(self.tokens[token_id].kind is Kind.ADDED for token_id in ids)


class Pair:
    def __init__(self, a: Tokenizer, b: Tokenizer) -> None:
        self.a, self.b = Side("A", a), Side("B", b)
        self.both_ways = ((self.a, self.b), (self.b, self.a))
        self.shared_added = [name for name in self.a.added if name in self.b.added]
        self.runs = 0

    def settings(self, stage: str) -> tuple[list[Mapping[str, Any]], list[Mapping[str, Any]]]:
        return self.a.stages.settings(stage), self.b.stages.settings(stage)

    @property
    def same_format(self) -> bool:
        """Whether their settings can be compared word for word."""
        return type(self.a.stages) is type(self.b.stages)

    def written_alike(self, stage: str) -> bool:
        a, b = self.settings(stage)
        return a == b and (self.same_format or not a)

    @cached_property
    def same_pieces(self) -> bool:
        """Whether the files spell the same vocabulary, whatever the other stages make of its marks."""
        a, b = self.a.tokens, self.b.tokens
        return a.keys() == b.keys() and all(token.piece == b[id_].piece for id_, token in a.items())

    @cached_property
    def shared(self) -> dict[bytes, tuple[Token, Token]]:
        theirs = self.b.vocabulary
        return {key: (token, theirs[key]) for key, token in self.a.vocabulary.items() if key in theirs}

    def run(self, texts: Iterable[str], mode: Mode = Mode.PLAIN) -> Iterator[DiffExample]:
        """The texts on which the ids differ. Batches grow, since most searches end early."""
        remaining, size = iter(texts), 16
        while batch := list(islice(remaining, size)):
            self.runs += len(batch)
            a, b = (s.tokenizer.encode_batch(batch, special=mode is Mode.SPECIAL) for s in (self.a, self.b))
            for text, ids_a, ids_b in zip(batch, a, b, strict=True):
                if ids_a != ids_b:
                    yield DiffExample(text, tuple(ids_a), tuple(ids_b), mode)
            size = min(size * 4, MAX_BATCH)

    def find(
        self, texts: Iterable[str], shows: Callable[[DiffExample], object], mode: Mode = Mode.PLAIN
    ) -> DiffExample | None:
        return next(filter(shows, self.run(texts, mode)), None)

    def recut(self, example: DiffExample) -> bool:
        """Whether the tokens differ, and not only their numbers."""
        return self.same_pieces or self.a.keys(example.ids_a) != self.b.keys(example.ids_b)

    def uses_added(self, example: DiffExample) -> bool:
        return self.a.uses_added(example.ids_a) or self.b.uses_added(example.ids_b)

    def ids(self, side: Side, example: DiffExample) -> tuple[int, ...]:
        return example.ids_a if side is self.a else example.ids_b

    def texts_of(self, key: bytes) -> Iterator[str]:
        """Texts in which both would meet these bytes as they stand, whichever adds a dummy space."""
        marking = self.a.marks_first_word + self.b.marks_first_word
        for text in probes.texts_with(key):
            if marking == 2 and text.startswith(" "):
                yield text[1:]
            else:
                yield "I" + text if marking else text

    @cached_property
    def disagreements(self) -> list[DiffExample]:
        """Where the two cut apart, among the probes and then the text of every token of either."""
        keys = dict.fromkeys(chain(self.shared, self.a.vocabulary, self.b.vocabulary))
        texts = chain(probes.ALL, (text for key in keys for text in islice(self.texts_of(key), 1)))
        return list(islice(filter(self.recut, self.run(texts)), MAX_DISAGREEMENTS))

    def crosses_cut(self, example: DiffExample) -> bool:
        """Whether a token of one lies across a place at which the other's pre-tokenizer cuts."""
        for cutter, other in self.both_ways:
            pieces = cutter.stages.split(example.text)
            tokens = [other.tokens[token_id].data for token_id in self.ids(other, example)]
            if b"".join(pieces).lstrip(b" ") != b"".join(tokens).lstrip(b" "):  # One of them drops spaces.
                pieces, tokens = ([b"".join(part.split()) for part in parts] for parts in (pieces, tokens))
            cut, encoded = b"".join(pieces), b"".join(tokens)
            if cut.lstrip(b" ") == encoded.lstrip(b" "):
                inner = {place for place in _from_the_end(pieces) if 0 < place < min(len(cut), len(encoded))}
                if inner - _from_the_end(tokens):
                    return True
        return False


def _from_the_end(parts: Sequence[bytes]) -> set[int]:
    """Count the boundaries from the end, so that a dummy space doesn't move them."""
    return set(accumulate(map(len, reversed(parts))))
