"""A tokenizer as plain data that can be changed, and then written as tokenizer.json and tokenizer.model."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..formats.sentence_piece import CONTROL, NORMAL, SPACE_MARK, USER_DEFINED
from ..formats.tokenizer_json import BYTE_FALLBACK, BYTE_OF_CODE, CHARACTER_OF_BYTE, steps

if TYPE_CHECKING:
    import tokenizers

Json = dict[str, Any]
Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Draft:
    """Everything refers to a token by its piece, so that only `vocab` changes when ids do."""

    vocab: Mapping[str, int]  # Added and special tokens too.
    options: Json  # The model of tokenizer.json, without its vocabulary and merges.
    stages: Json  # The normalizer, pre_tokenizer, decoder and post_processor.
    merges: Sequence[Pair] = ()
    scores: Mapping[str, float] = field(default_factory=dict)  # Of Unigram and SentencePiece.
    added: Mapping[str, Json] = field(default_factory=dict)  # Each added token's flags.
    outside: frozenset[str] = frozenset()  # The added tokens that the model itself doesn't hold.
    unknown: str | None = None
    around: tuple[Sequence[str], Sequence[str]] = ((), ())  # BOS and EOS.
    proto: Any = None  # The SentencePiece model that gives the settings and each piece's type.
    notes: Sequence[str] = ()
    pinned: frozenset[str] = frozenset()  # Ordinary tokens that pruning must keep.

    def __getstate__(self) -> Json:
        """Leave out what is cached. SentencePiece's model can't be pickled, so it goes as bytes."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return state | {"proto": self.proto and self.proto.SerializeToString()}

    def __setstate__(self, state: Json) -> None:
        from sentencepiece import sentencepiece_model_pb2

        messages: Any = sentencepiece_model_pb2
        vars(self).update(state, proto=state["proto"] and messages.ModelProto.FromString(state["proto"]))

    @property
    def algorithm(self) -> str:
        return self.options["type"]

    @cached_property
    def pieces(self) -> dict[int, str]:
        return {token_id: piece for piece, token_id in self.vocab.items()}

    @cached_property
    def byte_level(self) -> bool:
        return any(step["type"] == "ByteLevel" for step in self.steps("normalizer", "pre_tokenizer"))

    @cached_property
    def byte_tokens(self) -> dict[str, int]:
        """The byte that each token such as <0x0A> stands for."""
        pieces = self.vocab if self.options.get("byte_fallback") else ()
        return {piece: int(piece[3:5], 16) for piece in filter(BYTE_FALLBACK.fullmatch, pieces)}

    @cached_property
    def reserved(self) -> frozenset[str]:
        """The tokens that were not learned from text, and that every change keeps."""
        typed = [piece.piece for piece in self.proto.pieces if piece.type != NORMAL] if self.proto else []
        named = [*self.around[0], *self.around[1], *([self.unknown] if self.unknown else [])]
        named += [piece for piece, _, _ in processor_ids(self.stages["post_processor"])]
        return frozenset([*self.added, *self.byte_tokens, *typed, *named])

    @cached_property
    def cutter(self) -> "tokenizers.Tokenizer":
        """The model alone, which cuts one word as the vocabulary spells it."""
        import tokenizers

        if self.algorithm != "BPE":
            return tokenizers.Tokenizer.from_str(json.dumps({"model": self._model()}))
        options = {name: value for name, value in self.options.items() if value and name != "type"}
        return tokenizers.Tokenizer(tokenizers.models.BPE(self._model_vocab(), list(self.merges), **options))

    def cut(self, words: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.cutter.encode_batch_fast(words, add_special_tokens=False)]

    def steps(self, *stages: str) -> list[Json]:
        return [step for stage in stages for step in steps(self.stages[stage])]

    @cached_property
    def prefix(self) -> str:
        """What marks a piece inside a word, such as WordPiece's "##"."""
        return self.options.get("continuing_subword_prefix") or ""

    @cached_property
    def suffix(self) -> str:
        """What marks the last piece of a word, such as CLIP's "</w>"."""
        return self.options.get("end_of_word_suffix") or ""

    @cached_property
    def spells_everything(self) -> bool:
        """Whether bytes stand in for any character that has no token."""
        return self.byte_level or bool(self.byte_tokens)

    def bare(self, piece: str) -> str:
        """A piece without the marks of its place in a word."""
        return piece.removeprefix(self.prefix).removesuffix(self.suffix) or piece

    def join_pieces(self, left: str, right: str) -> str:
        return left + right.removeprefix(self.prefix)

    def data(self, piece: str) -> bytes:
        """The bytes that a learned piece stands for."""
        piece = self.bare(piece)
        if self.byte_level:
            return piece.translate(BYTE_OF_CODE).encode("latin-1", "replace")
        return piece.replace(SPACE_MARK, " ").encode()

    def with_vocab(self, vocab: Mapping[str, int]) -> "Draft":
        """Keep these of the tokens, with these ids."""
        merges = [(a, b) for a, b in self.merges if a + b in vocab and a in vocab and b in vocab]
        return replace(self, vocab=vocab, merges=merges)

    def tokenizer_json(self) -> bytes:
        added = [{"id": self.vocab[piece], "content": piece, **flags} for piece, flags in self.added.items()]
        stages = json.loads(json.dumps(self.stages))
        for piece, holder, place in processor_ids(stages["post_processor"]):
            holder[place] = self.vocab[piece]
        whole: dict[str, Any] = {"version": "1.0", "truncation": None, "padding": None}
        whole |= {"added_tokens": sorted(added, key=lambda token: token["id"]), **stages}
        return json.dumps(whole | {"model": self._model()}, ensure_ascii=False).encode()

    def tokenizer_model(self) -> bytes:
        types = {piece.piece: piece.type for piece in self.proto.pieces}
        # The settings only: a model may also hold samples of its old cuts, which loading would test.
        model = type(self.proto)(
            **{f.name: v for f, v in self.proto.ListFields() if f.name.endswith("_spec")}
        )
        for _, piece in sorted(self.pieces.items()):
            kind = types.get(piece, CONTROL if piece in self.added else NORMAL)
            model.pieces.add(piece=piece, score=self.scores.get(piece, 0), type=kind)
        model.trainer_spec.vocab_size = len(model.pieces)
        for role in ("unk_id", "bos_id", "eos_id", "pad_id"):
            if 0 <= (old := getattr(model.trainer_spec, role)) < len(self.proto.pieces):
                setattr(model.trainer_spec, role, self.vocab.get(self.proto.pieces[old].piece, -1))
        return model.SerializeToString()

    def _model_vocab(self) -> dict[str, int]:
        """The model's own vocabulary, in order of id.

        `tokenizers` ignores the stated id of an added token that the model lacks, and gives it the next
        free one. So such tokens stay outside only while they follow the others with no gap.
        """
        count = len(self.vocab)
        last = sorted(self.vocab[piece] for piece in self.outside)
        left_out = self.outside if last == list(range(count - len(last), count)) else ()
        return {piece: token_id for token_id, piece in sorted(self.pieces.items()) if piece not in left_out}

    def _model(self) -> Json:
        held = self._model_vocab()
        if self.algorithm == "Unigram":
            scored = [(piece, self._unigram_score(piece)) for piece in held]
            unk_id = self.vocab[self.unknown] if self.unknown else None
            return self.options | {"unk_id": unk_id, "vocab": scored}
        return self.options | {"vocab": held} | ({"merges": self.merges} if self.algorithm == "BPE" else {})

    def _unigram_score(self, piece: str) -> float:
        """Score a piece. `tokenizers` matches all pieces, so those that SentencePiece never would go last."""
        unmatched = self.proto and piece in self._unmatched
        return -1e4 if unmatched else self.scores.get(piece, 0.0)

    @cached_property
    def _unmatched(self) -> set[str]:
        return {piece.piece for piece in self.proto.pieces if piece.type not in (NORMAL, USER_DEFINED)}


def as_bytes_piece(data: bytes) -> str:
    """Spell bytes as a byte-level vocabulary does: b" a" is "Ġa"."""
    return data.decode("latin-1").translate(CHARACTER_OF_BYTE)


def processor_ids(processor: Json | None) -> Iterator[tuple[str, list[Any], int]]:
    """List the tokens that a post-processor names, each with the list and the place that hold its id."""
    if not processor:
        return
    for inner in processor.get("processors", ()):
        yield from processor_ids(inner)
    for role in ("cls", "sep"):
        if role in processor:
            yield processor[role][0], processor[role], 1
    for special in processor.get("special_tokens", {}).values():
        for place, piece in enumerate(special["tokens"]):
            yield piece, special["ids"], place
