"""The tokenizer in a GGUF model, rebuilt for `tokenizers` or `sentencepiece` to run as llama.cpp would."""

import io
import json
import re
from collections.abc import Sequence
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import advise, listed, say
from .base import Tokenizer, wrap_errors
from .blueprint import Blueprint
from .gguf_header import MAGIC, metadata
from .gguf_patterns import PRE_TOKENIZERS, Splitting
from .sentence_piece import BYTE, CONTROL, NORMAL, UNKNOWN, USER_DEFINED, SentencePieceTokenizer
from .tokenizer_json import JsonTokenizer

SIMPLIFIED = say(
    "llama.cpp simplifies this model's split pattern, and these ids follow it. The original tokenizer can "
    "give others for combining marks, as in Hindi or Thai, and for capitals inside a word."
)
NAMED_TOKENS = {
    "bos_token_id": "bos_token",
    "eos_token_id": "eos_token",
    "unknown_token_id": "unk_token",
    "seperator_token_id": "sep_token",  # As llama.cpp spells it.
    "padding_token_id": "pad_token",
    "mask_token_id": "mask_token",
}
Fields = dict[str, Any]
Stretch = tuple[str, int | None]  # A stretch of text, and its id where it is one token.


def recognises(data: bytes) -> bool:
    return data.startswith(MAGIC)


def build(blueprint: Blueprint) -> Tokenizer:
    fields = _fields(blueprint)
    if not fields.get("tokens"):
        raise TokenloupeError(
            say("{file} holds no tokenizer. Of a split model, give the first file.", file=blueprint.file_name)
        )
    fields["tokens"] = [token.decode() for token in fields["tokens"]]
    fields.setdefault("token_type", [NORMAL] * len(fields["tokens"]))
    match model := fields["model"].decode():
        case "gpt2" | "gemma4":
            splitting = _read_splitting(fields, blueprint)
            tokenizer: Tokenizer = JsonTokenizer(blueprint, _build_bpe(fields, splitting))
            if splitting.simplified:
                tokenizer.notes.append(SIMPLIFIED)
            adds_bos = splitting.adds_bos
        case "llama":
            fields = {"bos_token_id": 1, "eos_token_id": 2} | fields
            is_phi3 = re.search(rb"(?i)phi-?3", fields.get("general.name", b"")) is not None
            tokenizer, adds_bos = LlamaTokenizer(blueprint, _sentence_piece(fields), strips=is_phi3), True
        case _:
            raise TokenloupeError(
                say(
                    "{file} has a {kind!r} tokenizer, which Tokenloupe can't rebuild exactly. "
                    "Load the tokenizer.json of the model that it was converted from.",
                    file=blueprint.file_name,
                    kind=model,
                )
            )
    bos, eos = fields.get("bos_token_id"), fields.get("eos_token_id")
    tokenizer.around = (
        [bos] if bos is not None and fields.get("add_bos_token", adds_bos) else [],
        [eos] if eos is not None and fields.get("add_eos_token") else [],
    )
    if eos is not None and eos in tokenizer.ids:
        tokenizer.eot_id = eos
    tokenizer.named_tokens = {
        name: fields["tokens"][fields[key]]
        for key, name in NAMED_TOKENS.items()
        if fields.get(key) in range(len(fields["tokens"]))
    }
    return tokenizer


def companions(data: bytes, file_name: str) -> dict[str, bytes]:
    """The model's chat templates, as the config file that other formats keep them in."""
    header = metadata(io.BytesIO(data), file_name)
    tokens = header.get("tokenizer.ggml.tokens")
    templates = {
        key[1] or "default": value.decode(errors="replace")
        for name, value in header.items()
        if (key := re.fullmatch(r"tokenizer\.chat_template(?:\.(.+))?", name)) and isinstance(value, bytes)
    }
    if not templates:
        return {}
    config = {"chat_template": templates["default"] if list(templates) == ["default"] else templates}
    fault = say("{file} names a BOS or EOS token that it lacks", file=file_name)
    with wrap_errors(fault, say("Convert the model again.")):
        for role in ("bos", "eos"):
            if tokens and (token_id := header.get(f"tokenizer.ggml.{role}_token_id")) is not None:
                config[f"{role}_token"] = tokens[token_id].decode()
    return {"tokenizer_config.json": json.dumps(config).encode()}


def _fields(blueprint: Blueprint) -> Fields:
    header = metadata(io.BytesIO(blueprint.data), blueprint.file_name)
    fields = {key.removeprefix("tokenizer.ggml."): value for key, value in header.items()}
    if fields.get("model") == b"gemma4":  # llama.cpp overrules the file.
        fields |= {"pre": b"gemma4", "add_bos_token": True}
    return fields


def pre_tokenizer_name(blueprint: Blueprint, fields: Fields | None = None) -> str:
    stated = (fields or _fields(blueprint)).get("pre", b"")
    return blueprint.settings.pre_tokenizer or stated.decode(errors="replace")


def _read_splitting(fields: Fields, blueprint: Blueprint) -> Splitting:
    settings, file, name = blueprint.settings, blueprint.file_name, pre_tokenizer_name(blueprint, fields)
    if settings.pattern and not settings.pre_tokenizer and (name not in PRE_TOKENIZERS or name == "default"):
        return Splitting((settings.pattern,))
    if name in PRE_TOKENIZERS:
        return PRE_TOKENIZERS[name]
    fact = (
        say(
            "{file}: Tokenloupe doesn't know the pre-tokenizer {name!r}, and a wrong one changes the ids.",
            file=file,
            name=name,
        )
        if name
        else say("{file} names no pre-tokenizer, and a wrong one changes the ids.", file=file)
    )
    advice = say(
        "Give its regular expression with --pattern, or give --pre-tokenizer one of: {names}.",
        names=listed(PRE_TOKENIZERS, either=True),
    )
    raise TokenloupeError(advise(fact, advice, "--pre-tokenizer"))


def _build_bpe(fields: Fields, splitting: Splitting) -> str:
    from tokenizers import AddedToken, Regex, decoders, models, normalizers, pre_tokenizers
    from tokenizers import Tokenizer as Backend

    tokens = fields["tokens"]
    merges = [(m[: (at := m.index(" ", 1))], m[at + 1 :]) for m in map(bytes.decode, fields["merges"])]
    vocabulary = {token: token_id for token_id, token in enumerate(tokens)}
    options = {"ignore_merges": splitting.whole_words, "byte_fallback": not splitting.byte_level}
    backend = Backend(models.BPE(vocabulary, merges, **options))
    splits = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in splitting.patterns]
    if splitting.byte_level:
        as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        backend.pre_tokenizer = pre_tokenizers.Sequence([*splits, as_bytes])
        backend.decoder = decoders.ByteLevel()
    else:
        backend.normalizer = normalizers.Replace(" ", "▁")
        backend.pre_tokenizer = pre_tokenizers.Sequence(splits)
        backend.decoder = decoders.Sequence(
            [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        )
    backend.add_tokens(
        [
            AddedToken(token, special=kind != USER_DEFINED, normalized=False)
            for token, kind in zip(tokens, fields["token_type"], strict=True)
            if kind not in (NORMAL, BYTE)
        ]
    )
    return backend.to_str()


def _sentence_piece(fields: Fields) -> bytes:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    tokens, kinds = fields["tokens"], list(fields["token_type"])
    # The library wants exactly one. Converters mark it as a control token, or mark padding as unknown.
    unknown = kinds.index(UNKNOWN) if UNKNOWN in kinds else fields.get("unknown_token_id", 0)
    kinds = [CONTROL if kind == UNKNOWN else kind for kind in kinds]
    kinds[unknown] = UNKNOWN
    for token, score, kind in zip(tokens, fields.get("scores", [0.0] * len(tokens)), kinds, strict=True):
        model.pieces.add(piece=token, score=score, type=kind)
    model.trainer_spec.model_type = model.trainer_spec.BPE
    model.trainer_spec.byte_fallback = BYTE in kinds
    model.normalizer_spec.add_dummy_prefix = fields.get("add_space_prefix", True)
    model.normalizer_spec.remove_extra_whitespaces = False
    return model.SerializeToString()


class LlamaTokenizer(SentencePieceTokenizer):
    """llama.cpp cuts the text at user-defined tokens, longest first, and gives each part its dummy space.

    With `strips`, as for Phi-3, most such tokens take the whitespace that follows them.
    """

    def __init__(self, blueprint: Blueprint, serialized: bytes, *, strips: bool) -> None:
        super().__init__(blueprint, serialized)
        defined = {p.piece: i for i, p in enumerate(self.model.pieces) if p.type == USER_DEFINED}
        self._cuts = {
            special: sorted(tokens.items(), key=lambda pair: -len(pair[0].encode()))
            for special, tokens in ((False, defined), (True, defined | self.special_tokens))
        }
        self._strips = strips

    def _parts(self, text: str, special: bool) -> list[Stretch]:
        parts: list[Stretch] = [(text, None)]
        for piece, token_id in self._cuts[special]:
            if piece in text:
                strips = self._strips and piece not in ("<unk>", "<s>", "<|endoftext|>")
                pattern = re.compile(
                    rf"({re.escape(piece)}\s*)" if strips else f"({re.escape(piece)})", re.ASCII
                )
                parts = [
                    (cut, token_id if index % 2 else found)
                    for part, found in parts
                    for index, cut in enumerate(pattern.split(part) if found is None else [part])
                ]
        return parts

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        if not self._cuts[special]:
            return super()._encode(texts, False)
        cut = [self._parts(text, special) for text in texts]
        plain = iter(
            super()._encode([part for parts in cut for part, found in parts if found is None], False)
        )
        return [
            [i for _, found in parts for i in (next(plain) if found is None else [found])] for parts in cut
        ]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        if len(parts := self._parts(text, special)) == 1:
            return super()._ends(text, ids, False)
        ends, offset = [], 0
        for part, found in parts:
            size = len(part.encode())
            ends += [offset + end for end in (self.ids_and_edges(part)[1][1:] if found is None else [size])]
            offset += size
        return ends
