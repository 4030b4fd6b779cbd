"""What a corpus would cost with a smaller vocabulary, by building that tokenizer and encoding with it.

BPE learns merges in order, so its first N are the tokenizer that the same training would have given
had it stopped there. Dropping pieces by score is an estimate of retraining: Unigram would re-score the rest.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

from ..errors import TokenloupeError
from ..formats import Kind, Tokenizer, repaired
from ..formats.base import refusing
from ..formats.ranks import RankTokenizer
from ..formats.sentence_piece import SentencePieceTokenizer, processor
from ..formats.tokenizer_json import JsonTokenizer
from .audit import batched

Counter = Callable[[list[str]], int]
_BY_SCORE = "keeps every single character, byte and special token, and drops the lowest-scored pieces"


class Shrinker(ABC):
    """Sizes count every id that is kept, special and added ones too, so the largest is `vocab_size`."""

    method: str

    def __init__(self, tokenizer: Tokenizer, droppable: list[Any]) -> None:
        self.name = tokenizer.name
        self.full = tokenizer.vocab_size
        self.floor = self.full - len(droppable)
        self._droppable = droppable  # The first is the last to go.

    @abstractmethod
    def _counter(self, dropped: set[Any]) -> Counter: ...

    def sizes(self) -> list[int]:
        """The smallest, some round sizes, and the real one."""
        round_sizes = [1000 << n for n in range(11)] + [3000 << n for n in range(3, 9)]
        return sorted(
            {self.floor, self.full, *(n for n in round_sizes if self.floor * 1.1 < n < self.full * 0.95)}
        )

    def tokens(self, size: int, documents: Iterable[str]) -> int:
        if not self.floor <= size <= self.full:
            raise TokenloupeError(f"{self.name} can be cut to between {self.floor:,} and {self.full:,} ids.")
        with refusing(
            f"{self.name} could not encode this text at {size:,} ids", "Choose another size or text."
        ):
            count = self._counter(set(self._droppable[size - self.floor :]))
            return sum(map(count, batched(map(repaired, documents))))


class _Ranks(Shrinker):
    method = "keeps every single byte and special token, and the first ranks"

    def __init__(self, tokenizer: RankTokenizer) -> None:
        self._source = tokenizer
        in_order = sorted(tokenizer.ranks, key=tokenizer.ranks.__getitem__)
        super().__init__(tokenizer, [token for token in in_order if len(token) > 1])

    def _counter(self, dropped: set[bytes]) -> Counter:
        import tiktoken

        source = self._source
        ranks = {token: rank for token, rank in source.ranks.items() if token not in dropped}
        smaller = tiktoken.Encoding(
            "smaller", pat_str=source.pattern, mergeable_ranks=ranks, special_tokens={}
        )
        return lambda texts: sum(len(smaller.encode_ordinary(source.normalize(text))) for text in texts)


class _Pieces(Shrinker):
    method = _BY_SCORE

    def __init__(self, tokenizer: SentencePieceTokenizer) -> None:
        self._source = tokenizer
        super().__init__(tokenizer, _by_score(tokenizer))

    def _counter(self, dropped: set[int]) -> Counter:
        source = self._source
        model = type(source.model)()
        model.CopyFrom(source.model)
        del model.pieces[:]
        model.pieces.extend(piece for place, piece in enumerate(source.model.pieces) if place not in dropped)
        smaller = processor(model)
        return lambda texts: sum(map(len, smaller.encode([source.rewrite(text) for text in texts])))


class _Unigram(Shrinker):
    method = _BY_SCORE

    def __init__(self, tokenizer: JsonTokenizer) -> None:
        self._spec = json.loads(tokenizer.backend.to_str())
        super().__init__(tokenizer, _by_score(tokenizer))

    def _counter(self, dropped: set[int]) -> Counter:
        model = self._spec["model"]
        kept = [place for place in range(len(model["vocab"])) if place not in dropped]
        unk_id = None if model["unk_id"] is None else kept.index(model["unk_id"])
        return _json_counter(self._spec, vocab=[model["vocab"][place] for place in kept], unk_id=unk_id)


class _Merges(Shrinker):
    method = "keeps every token that no merge makes, and the first merges"

    def __init__(self, tokenizer: JsonTokenizer) -> None:
        self._spec = json.loads(tokenizer.backend.to_str())
        skip = len(tokenizer.prefix or "")
        self._merges = [(left, right, left + right[skip:]) for left, right in self._spec["model"]["merges"]]
        added = {token["content"] for token in self._spec["added_tokens"]}
        made = dict.fromkeys(result for _, _, result in self._merges)
        super().__init__(tokenizer, [piece for piece in made if piece not in added])

    def _counter(self, dropped: set[str]) -> Counter:
        vocab = {piece: id_ for piece, id_ in self._spec["model"]["vocab"].items() if piece not in dropped}
        return _json_counter(
            self._spec, vocab=vocab, merges=[merge[:2] for merge in self._merges if dropped.isdisjoint(merge)]
        )


def _by_score(tokenizer: Tokenizer) -> list[int]:
    pieces = [token for token in tokenizer.tokens() if token.kind is Kind.ORDINARY and len(token.piece) > 1]
    return [token.id for token in sorted(pieces, key=lambda token: -(token.score or 0))]


def _json_counter(spec: dict[str, Any], **model: Any) -> Counter:
    import tokenizers

    smaller = tokenizers.Tokenizer.from_str(json.dumps(spec | {"model": spec["model"] | model}))
    smaller.encode_special_tokens = True
    return lambda texts: sum(map(len, smaller.encode_batch_fast(texts, add_special_tokens=False)))


def shrinker(tokenizer: Tokenizer) -> Shrinker:
    if tokenizer.algorithm in ("BPE", "Unigram"):
        if isinstance(tokenizer, RankTokenizer):
            return _Ranks(tokenizer)
        if isinstance(tokenizer, SentencePieceTokenizer):
            return _Pieces(tokenizer)
        if isinstance(tokenizer, JsonTokenizer):
            return _Merges(tokenizer) if tokenizer.algorithm == "BPE" else _Unigram(tokenizer)
    raise TokenloupeError(
        f"{tokenizer.name} ({tokenizer.algorithm}) has no merges, ranks or scores that say "
        "which tokens to drop first. Choose a BPE or Unigram tokenizer."
    )


def parameters_saved(full: int, size: int, width: int, *, tied: bool) -> int:
    """For each id dropped, a row of the embedding, and one of the output layer unless they are tied."""
    return (full - size) * width * (1 if tied else 2)
