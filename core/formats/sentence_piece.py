"""SentencePiece models, under any file name."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import say
from .base import Kind, Token, Tokenizer
from .blueprint import Blueprint
from .config_tokens import configured_tokens, declared_tokens
from .offsets import byte_ends, ends_before_rewriting

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # The types of piece, in GGUF too.
SPACE_MARK = "▁"
KINDS = {1: Kind.ORDINARY, 2: Kind.SPECIAL, 3: Kind.SPECIAL, 4: Kind.ADDED, 5: Kind.ORDINARY, 6: Kind.BYTE}
ALGORITHMS = {1: "Unigram", 2: "BPE", 3: "words", 4: "characters"}
# ChatGLM's loader spells whitespace with tokens of its own, which its normalizer would otherwise drop.
WHITESPACE = re.compile(r"(\n|\t| {2,80})")
TOKEN_OF_WHITESPACE = {"\n": "<n>", "\t": "<|tab|>"} | {" " * n: f"<|blank_{n}|>" for n in range(2, 81)}
WHITESPACE_OF_TOKEN = {token: whitespace for whitespace, token in TOKEN_OF_WHITESPACE.items()}
WHITESPACE_TOKEN = re.compile("|".join(map(re.escape, WHITESPACE_OF_TOKEN)))


def recognises(data: bytes) -> bool:
    """Recognise a model by its first piece: field 1, which holds a text in field 1 and then a score."""
    return (
        len(data) > 4
        and data[0] == data[2] == 0x0A
        and data[1] > data[3]
        and data[4 + data[3] :][:1] == b"\x15"
    )


def build(blueprint: Blueprint) -> Tokenizer:
    return SentencePieceTokenizer(blueprint, blueprint.data)


def is_plain_llama(ours: Tokenizer) -> bool:
    """Whether a config of Llama's class asks nothing that the model file doesn't do by itself.

    That class stands for the SentencePiece model, but transformers converts the model, and then cuts indented
    lines and runs of spaces unlike it. So sentencepiece runs these folders.
    """
    if not isinstance(ours, SentencePieceTokenizer):
        return False
    blueprint, declared = ours.blueprint, declared_tokens(ours.blueprint)
    normalizer = ours.model.normalizer_spec
    return (
        ours.algorithm == "BPE"
        and not (normalizer.precompiled_charsmap or normalizer.remove_extra_whitespaces)
        and normalizer.add_dummy_prefix == (blueprint.config.get("add_prefix_space") is not False)
        and list(ours.ids) == list(range(ours.vocab_size))
        and declared.keys() <= ours.special_tokens.keys()
        and all(t.get("special") and not (t.get("lstrip") or t.get("rstrip")) for t in declared.values())
    )


def names_llama(blueprint: Blueprint) -> bool:
    return blueprint.config.get("tokenizer_class") in ("LlamaTokenizer", "LlamaTokenizerFast")


def processor(model: Any) -> Any:
    """The library's processor for a model proto."""
    import sentencepiece

    sentencepiece.set_min_log_level(2)  # It warns of NUL pieces, which InternLM has.
    return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())


class SentencePieceTokenizer(Tokenizer):
    library = "sentencepiece"

    def __init__(self, blueprint: Blueprint, serialized: bytes) -> None:
        from sentencepiece import sentencepiece_model_pb2

        super().__init__(blueprint)
        self.model = sentencepiece_model_pb2.ModelProto.FromString(serialized)  # type: ignore[attr-defined]
        if not self.model.HasField("normalizer_spec"):  # Cut between two pieces, it would still parse.
            raise TokenloupeError(
                say("{file} ends before its settings do. Get the whole file again.", file=blueprint.file_name)
            )
        self.backend = processor(self.model)
        self.algorithm = ALGORITHMS[self.model.trainer_spec.model_type]
        self.base_size = len(self.model.pieces)
        self.unk_id = self.backend.unk_id()
        beyond = {i: t["content"] for i, t in configured_tokens(blueprint).items() if i >= self.base_size}
        if beyond:
            self.notes.append(
                say(
                    "The config adds tokens that the model file lacks ({count:,}). They count as special.",
                    count=len(beyond),
                )
            )
        self._beyond = beyond | {i: name for name, i in blueprint.settings.special_tokens.items()}
        own = {p.piece: i for i, p in enumerate(self.model.pieces) if KINDS[p.type] is Kind.SPECIAL}
        self.special_tokens = own | {name: token_id for token_id, name in self._beyond.items()}
        self._special_names = {token_id: name for name, token_id in self.special_tokens.items()}
        if self.backend.eos_id() >= 0:
            self.unmarked_eot_id = self.backend.eos_id()
        roles = {"bos": self.backend.bos_id(), "eos": self.backend.eos_id(), "unk": self.unk_id}
        named = {f"{role}_token": self.model.pieces[i].piece for role, i in roles.items() if i >= 0}
        self.named_tokens = named | blueprint.named_tokens

    @cached_property
    def ids(self) -> range | dict[int, None]:  # type: ignore[override]
        own = range(self.base_size)
        return dict.fromkeys([*own, *sorted(self._beyond)]) if self._beyond else own

    def rewrite(self, text: str) -> str:
        """Rewrite a text as the maker's code does before it calls the library."""
        if not self.blueprint.settings.whitespace_tokens:
            return text
        return WHITESPACE.sub(lambda run: TOKEN_OF_WHITESPACE[run[0]], text)

    def _restore(self, text: str) -> str:
        if not self.blueprint.settings.whitespace_tokens:
            return text
        return WHITESPACE_TOKEN.sub(lambda token: WHITESPACE_OF_TOKEN[token[0]], text)

    def _token(self, token_id: int) -> Token:
        if name := self._special_names.get(token_id):
            return Token(token_id, name, name.encode(), Kind.SPECIAL)
        entry = self.model.pieces[token_id]
        piece, kind = entry.piece, KINDS[entry.type]
        if kind is Kind.BYTE:
            return Token(token_id, piece, bytes.fromhex(piece[3:5]), kind, entry.score)
        data = self._restore(piece).replace(SPACE_MARK, " ").encode()
        return Token(token_id, piece, data, kind, entry.score)

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        if special:
            return [self._encode_around_special(text) for text in texts]
        return self.backend.encode([self.rewrite(text) for text in texts], num_threads=_threads(texts))

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        special = self._special_names.keys()
        if not all(map(special.isdisjoint, batch)):  # The library would skip them.
            return [
                "".join(self._decode_run(list(run)) for _, run in groupby(ids, special.__contains__))
                for ids in batch
            ]
        filled = [list(ids) for ids in batch if len(ids)]
        texts = iter(self.backend.decode(filled, num_threads=_threads(filled)) if filled else ())
        return [self._restore(next(texts)) if len(ids) else "" for ids in batch]

    def _decode_run(self, ids: list[int]) -> str:
        if ids[0] in self._special_names:
            return "".join(self._special_names[token_id] for token_id in ids)
        return self._restore(self.backend.decode(ids))

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        if special:
            return self._ends_around_special(text)
        rewritten = self.rewrite(text)
        backend = self.backend if self.backend.encode(rewritten) == ids else self._bare
        offsets = backend.encode_as_offset_mapping(rewritten)["offsets"]
        ends = byte_ends(rewritten, offsets, map(self.token_bytes, ids))
        if rewritten == text:
            return ends
        return ends_before_rewriting([(part, self.rewrite(part)) for part in WHITESPACE.split(text)], ends)

    def _around(self) -> tuple[list[int], list[int]]:
        """Give what the config says, or BOS where the model has one, as Llama does, or else EOS, as T5."""
        bos, eos = (
            self.special_tokens.get(self.named_tokens.get(f"{role}_token", "")) for role in ("bos", "eos")
        )
        config = self.blueprint.config
        # Llama's class adds none unless it is asked to.
        adds_bos = config.get("add_bos_token", not names_llama(self.blueprint))
        return (
            [bos] if bos is not None and adds_bos else [],
            [eos] if eos is not None and config.get("add_eos_token", bos is None) else [],
        )

    def _encode_after_special(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode text after a special token. Llama's class gives it no dummy space, unless `legacy`."""
        if names_llama(self.blueprint) and not self.blueprint.config.get("legacy"):
            return self.encode_bare(texts)
        return self._encode(texts, False)

    def encode_bare(self, texts: Sequence[str]) -> list[list[int]]:
        return self._bare.encode([self.rewrite(text) for text in texts], num_threads=_threads(texts))

    @cached_property
    def _bare(self) -> Any:
        model = type(self.model)()
        model.CopyFrom(self.model)
        model.normalizer_spec.add_dummy_prefix = False
        model.normalizer_spec.remove_extra_whitespaces = False  # It would strip a real leading space.
        return processor(model)


def _threads(batch: Sequence[object]) -> int:
    """Choose the number of threads. Starting them costs more than a few texts do."""
    return -1 if len(batch) > 16 else 1
