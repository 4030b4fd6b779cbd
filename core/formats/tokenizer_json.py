"""tokenizer.json, run by `tokenizers` as the file says, but without truncation, padding or dropout."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..errors import TokenloupeError
from ..text.messages import say
from .base import Kind, Token, Tokenizer
from .blueprint import Blueprint
from .config_tokens import add_declared_tokens
from .offsets import byte_ends

if TYPE_CHECKING:
    import tokenizers

BYTE_FALLBACK = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_SHIFTED = [byte for byte in range(256) if byte not in _PRINTABLE]
# A byte-level vocabulary spells each byte as one printable character.
CHARACTER_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + index) for index, byte in enumerate(_SHIFTED)
}
BYTE_OF_CHARACTER = {character: byte for byte, character in CHARACTER_OF_BYTE.items()}
BYTE_OF_CODE = {ord(character): byte for byte, character in CHARACTER_OF_BYTE.items()}


def recognises(data: bytes) -> bool:
    return data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and bool(
        re.search(rb'"model"\s*:\s*\{', data)
    )


def build(blueprint: Blueprint) -> Tokenizer:
    tokenizer = JsonTokenizer(blueprint, blueprint.data.decode("utf-8-sig"))
    for side, role in enumerate(("bos", "eos")):
        name = blueprint.configured_token(role)
        if name and blueprint.config.get(f"add_{role}_token") and not tokenizer.around[side]:
            tokenizer.notes.append(
                say(
                    "The config has {key}, but {file} adds no {token}. The file rules, as in transformers 5.",
                    key=f"add_{role}_token",
                    file=blueprint.file_name,
                    token=name,
                )
            )
    return tokenizer


def steps(stage: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    """The steps of a normalizer, pre-tokenizer or decoder, with sequences flattened."""
    if stage and stage["type"] == "Sequence":
        for step in stage.get("normalizers") or stage.get("pretokenizers") or stage.get("decoders") or []:
            yield from steps(step)
    elif stage:
        yield stage


class JsonTokenizer(Tokenizer):
    library = "tokenizers"

    def __init__(self, blueprint: Blueprint, source: str) -> None:
        super().__init__(blueprint)
        self.backend = _backend(source)
        if padding := self.backend.padding:  # transformers takes this for the pad token.
            self.named_tokens = {"pad_token": padding["pad_token"]} | blueprint.named_tokens
        self.backend.no_padding()
        if blueprint.format == "tokenizer.json":
            self.notes += add_declared_tokens(self.backend, blueprint)
        self.post_processor = self.backend.post_processor
        self.backend.post_processor = None  # It would trim spaces off the offsets.
        self.backend.encode_special_tokens = True  # The library's name for reading them as text.
        model = self.backend.model
        self.algorithm = type(model).__name__
        self.stages = {
            name: list(steps(json.loads(stage.__getstate__()))) if stage else []
            for name in ("normalizer", "pre_tokenizer", "decoder")
            for stage in [getattr(self.backend, name)]
        }
        every_step = [step for stage in self.stages.values() for step in stage]
        self.byte_level = any(step["type"] == "ByteLevel" for step in every_step)
        self.space_mark = next(filter(None, map(_space_mark, every_step)), None)
        self.prefix = getattr(model, "continuing_subword_prefix", None) or ""
        self.suffix = getattr(model, "end_of_word_suffix", None) or ""
        self._added = self.backend.get_added_tokens_decoder()
        self._scores: list[float] = []
        if self.algorithm == "Unigram":  # The library tells none of this through attributes.
            stated = json.loads(source)["model"]
            self._scores = [score for _, score in stated["vocab"]]
            self.unk_id, self.byte_fallback = stated.get("unk_id"), bool(stated.get("byte_fallback"))
        else:
            self.unk_id = self.backend.token_to_id(model.unk_token) if model.unk_token else None
            self.byte_fallback = getattr(model, "byte_fallback", False)
        if self.unk_id is None and (self.algorithm == "Unigram" or model.unk_token):
            self._encoding_advice = say(
                "Its vocabulary has no unknown token. Add one, or train it again with one."
            )
        self.base_size = self.backend.get_vocab_size(with_added_tokens=False)
        if not self.base_size:
            raise TokenloupeError(
                say("{file} has an empty vocabulary. Train it, then save it.", file=blueprint.file_name)
            )
        self.special_tokens = {token.content: id_ for id_, token in self._added.items() if token.special}

    @cached_property
    def ids(self) -> dict[int, None]:  # type: ignore[override]
        # A Unigram model can list a piece twice, and get_vocab then has only one of its ids.
        own = range(len(self._scores)) or self.backend.get_vocab(with_added_tokens=False).values()
        return dict.fromkeys(sorted({*own, *self._added}))

    def _token(self, token_id: int) -> Token:
        score = self._scores[token_id] if token_id < len(self._scores) else None
        if added := self._added.get(token_id):
            text = added.content if added.special else self._restore_spaces(added.content)
            return Token(
                token_id, added.content, text.encode(), Kind.SPECIAL if added.special else Kind.ADDED, score
            )
        piece = text = str(self.backend.id_to_token(token_id))
        if token_id == self.unk_id:
            return Token(token_id, piece, piece.encode(), Kind.SPECIAL, score)
        if self.byte_fallback and (byte := BYTE_FALLBACK.fullmatch(piece)):
            return Token(token_id, piece, bytes.fromhex(byte[1]), Kind.BYTE, score)
        continues = bool(self.prefix and text.startswith(self.prefix) and text != self.prefix)
        ends_word = bool(self.suffix and text.endswith(self.suffix))
        text = text.removeprefix(self.prefix) if continues else text
        text = text.removesuffix(self.suffix) if ends_word else text
        data = self._piece_bytes(text)
        starts_word = bool(self.prefix) and not continues
        return Token(token_id, piece, data + b" " * ends_word, Kind.ORDINARY, score, starts_word)

    def bytes_of(self, ids: Iterable[int]) -> list[bytes]:
        if self.prefix or self.suffix:
            return super().bytes_of(ids)
        piece_of, marked = self.backend.model.id_to_token, {*self._added, self.unk_id}
        return [
            self._token(i).data
            if i in marked or "<0x" in (piece := piece_of(i))
            else self._piece_bytes(piece)
            for i in ids
        ]

    def _piece_bytes(self, text: str) -> bytes:
        if self.byte_level:
            try:
                return codecs.charmap_encode(text, "strict", BYTE_OF_CODE)[0]
            except UnicodeEncodeError:  # DeepSeek's vocabulary holds a few tokens as plain text.
                pass
        return self._restore_spaces(text).encode()

    def _restore_spaces(self, piece: str) -> str:
        return piece.replace(self.space_mark, " ") if self.space_mark else piece

    @cached_property
    def _reading_special(self) -> "tokenizers.Tokenizer":
        """A second pipeline, since the switch is state that threads would share."""
        return self._pipeline(self.backend.normalizer, self.backend.pre_tokenizer)

    def _pipeline(self, normalizer: Any, pre_tokenizer: Any) -> "tokenizers.Tokenizer":
        """Put these stages around the same model, which is shared and not copied."""
        import tokenizers

        pipeline = tokenizers.Tokenizer(self.backend.model)
        pipeline.normalizer, pipeline.pre_tokenizer = normalizer, pre_tokenizer
        pipeline.add_tokens([token for _, token in sorted(self._added.items())])
        return pipeline

    def _backend_for(self, texts: Sequence[str], special: bool) -> "tokenizers.Tokenizer":
        needed = special and any(name in text for text in texts for name in self.special_tokens)
        return self._reading_special if needed else self.backend

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        encodings = self._backend_for(texts, special).encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        return self.backend.decode_batch(batch, skip_special_tokens=False)

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        encoding = self._backend_for([text], special).encode_batch([text], add_special_tokens=False)[0]
        return byte_ends(text, encoding.offsets, map(self.token_bytes, ids))

    def _around(self) -> tuple[list[int], list[int]]:
        import tokenizers

        if self.post_processor is None:
            return [], []
        probe = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 2**31}, "a")).encode("a")
        ids = self.post_processor.process(probe).ids
        return ids[: ids.index(2**31)], ids[ids.index(2**31) + 1 :]

    def encode_bare(self, texts: Sequence[str]) -> list[list[int]]:
        spec: dict[str, Any] = {"model": {"type": "BPE", "vocab": {}, "merges": []}}
        # With the dummy space gone, a step that drops spaces would leave no way to spell a leading one.
        dropped = {"Prepend", "Strip", "WhitespaceSplit"} if self.space_mark else set()
        for name, key in (("normalizer", "normalizers"), ("pre_tokenizer", "pretokenizers")):
            kept = [dict(step) for step in self.stages[name] if step["type"] not in dropped]
            for step in kept:
                if step["type"] == "Metaspace":
                    step["prepend_scheme"] = "never"
                elif "add_prefix_space" in step:
                    step["add_prefix_space"] = False
            spec[name] = {"type": "Sequence", key: kept} if kept else None
        stages = _backend(json.dumps(spec))
        bare = self._pipeline(stages.normalizer, stages.pre_tokenizer)
        bare.encode_special_tokens = True
        return [encoding.ids for encoding in bare.encode_batch_fast(texts, add_special_tokens=False)]


def _backend(source: str) -> "tokenizers.Tokenizer":
    import tokenizers

    backend = tokenizers.Tokenizer.from_str(source)
    backend.no_truncation()
    if getattr(backend.model, "dropout", None):
        backend.model.dropout = None
    return backend


def _space_mark(step: dict[str, Any]) -> str | None:
    """The character that this step writes for a space, or reads as one."""
    if step["type"] == "Metaspace":
        return step["replacement"]
    if step["type"] == "Replace" and {step["pattern"].get("String"), step["content"]} == {" ", "▁"}:
        return "▁"
    return None
