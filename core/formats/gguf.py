"""The tokenizer in a GGUF model, rebuilt for `tokenizers` or `sentencepiece` to run as llama.cpp would."""

import io
import json
from collections.abc import Sequence
from typing import Any

from ..errors import TokenloupeError
from .base import Tokenizer, refusing
from .blueprint import Blueprint
from .gguf_header import MAGIC, metadata
from .gguf_patterns import PRE_TOKENIZERS, Splitting
from .sentence_piece import SentencePieceTokenizer
from .tokenizer_json import JsonTokenizer

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # As in SentencePiece.
Fields = dict[str, Any]


def recognises(data: bytes) -> bool:
    return data.startswith(MAGIC)


def build(blueprint: Blueprint) -> Tokenizer:
    header = metadata(io.BytesIO(blueprint.data), blueprint.file_name)
    fields = {key.removeprefix("tokenizer.ggml."): value for key, value in header.items()}
    if not fields.get("tokens"):
        raise TokenloupeError(
            f"{blueprint.file_name} holds no tokenizer. Of a split model, give the first file."
        )
    fields["tokens"] = [token.decode() for token in fields["tokens"]]
    fields.setdefault("token_type", [NORMAL] * len(fields["tokens"]))
    match model := fields["model"].decode():
        case "gpt2":
            splitting = _splitting(fields, blueprint)
            tokenizer: Tokenizer = JsonTokenizer(blueprint, _byte_level(fields, splitting))
            adds_bos = splitting.adds_bos
        case "llama":
            fields = {"bos_token_id": 1, "eos_token_id": 2} | fields
            tokenizer, adds_bos = LlamaTokenizer(blueprint, _sentence_piece(fields)), True
        case _:
            raise TokenloupeError(
                f"{blueprint.file_name} has a {model!r} tokenizer, which Tokenloupe can't rebuild exactly. "
                "Load the tokenizer.json of the model that it was converted from."
            )
    bos, eos = fields.get("bos_token_id"), fields.get("eos_token_id")
    tokenizer.around = (
        [bos] if bos is not None and fields.get("add_bos_token", adds_bos) else [],
        [eos] if eos is not None and fields.get("add_eos_token") else [],
    )
    if eos is not None and eos in tokenizer.ids:
        tokenizer.eot_id = eos
    return tokenizer


def companions(data: bytes, file_name: str) -> dict[str, bytes]:
    """The model's chat template, as the config file that other formats keep it in."""
    header = metadata(io.BytesIO(data), file_name)
    template, tokens = header.get("tokenizer.chat_template"), header.get("tokenizer.ggml.tokens")
    if not isinstance(template, bytes):
        return {}
    config = {"chat_template": template.decode(errors="replace")}
    with refusing(f"{file_name} names a BOS or EOS token that it lacks", "Convert the model again."):
        for role in ("bos", "eos"):
            if tokens and (token_id := header.get(f"tokenizer.ggml.{role}_token_id")) is not None:
                config[f"{role}_token"] = tokens[token_id].decode()
    return {"tokenizer_config.json": json.dumps(config).encode()}


def _splitting(fields: Fields, blueprint: Blueprint) -> Splitting:
    settings = blueprint.settings
    name = settings.pre_tokenizer or fields.get("pre", b"").decode()
    if name in PRE_TOKENIZERS:
        return PRE_TOKENIZERS[name]
    if settings.pattern and not settings.pre_tokenizer:
        return Splitting((settings.pattern,))
    fault = f"Tokenloupe doesn't know the pre-tokenizer {name!r}" if name else "It names no pre-tokenizer"
    raise TokenloupeError(
        f"{blueprint.file_name}: {fault}, and a wrong one changes the ids. Give its regular expression "
        f"with --pattern, or give --pre-tokenizer one of: {', '.join(PRE_TOKENIZERS)}."
    )


def _byte_level(fields: Fields, splitting: Splitting) -> str:
    from tokenizers import AddedToken, Regex, decoders, models, pre_tokenizers
    from tokenizers import Tokenizer as Backend

    tokens = fields["tokens"]
    merges = [(m[: (at := m.index(" ", 1))], m[at + 1 :]) for m in map(bytes.decode, fields["merges"])]
    vocabulary = {token: token_id for token_id, token in enumerate(tokens)}
    backend = Backend(models.BPE(vocabulary, merges, ignore_merges=splitting.whole_words))
    splits = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in splitting.patterns]
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    backend.pre_tokenizer = pre_tokenizers.Sequence([*splits, as_bytes])
    backend.decoder = decoders.ByteLevel()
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
    if UNKNOWN not in kinds:  # Converters often mark it as a control token.
        kinds[fields.get("unknown_token_id", 0)] = UNKNOWN
    for token, score, kind in zip(tokens, fields.get("scores", [0.0] * len(tokens)), kinds, strict=True):
        model.pieces.add(piece=token, score=score, type=kind)
    model.trainer_spec.model_type = model.trainer_spec.BPE
    model.trainer_spec.byte_fallback = BYTE in kinds
    model.normalizer_spec.add_dummy_prefix = fields.get("add_space_prefix", True)
    model.normalizer_spec.remove_extra_whitespaces = False
    return model.SerializeToString()


class LlamaTokenizer(SentencePieceTokenizer):
    """llama.cpp cuts the text at user-defined tokens, longest first, and gives each part its dummy space."""

    def __init__(self, blueprint: Blueprint, serialized: bytes) -> None:
        super().__init__(blueprint, serialized)
        defined = [(p.piece, i) for i, p in enumerate(self.model.pieces) if p.type == USER_DEFINED]
        self._defined = dict(sorted(defined, key=lambda pair: -len(pair[0].encode())))

    def _parts(self, text: str) -> list[str | int]:
        parts: list[str | int] = [text]
        for piece, token_id in self._defined.items():
            if piece in text:
                cuts = (
                    [part] if isinstance(part, int) else _between(part.split(piece), token_id)
                    for part in parts
                )
                parts = [part for cut in cuts for part in cut]
        return parts

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        if special or not self._defined:
            return super()._encode(texts, special)
        cut = [self._parts(text) for text in texts]
        encoded = iter(
            super()._encode([part for parts in cut for part in parts if isinstance(part, str)], False)
        )
        return [
            [i for part in parts for i in (next(encoded) if isinstance(part, str) else [part])]
            for parts in cut
        ]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        if special or len(parts := self._parts(text)) == 1:
            return super()._ends(text, ids, special)
        ends, offset = [], 0
        for part in parts:
            size = len((part if isinstance(part, str) else self.model.pieces[part].piece).encode())
            own = self.ids_and_edges(part)[1][1:] if isinstance(part, str) else [size]
            ends += [offset + end for end in own]
            offset += size
        return ends


def _between(texts: list[str], token_id: int) -> list[str | int]:
    parts: list[str | int] = []
    for text in texts:
        parts += [text, token_id]
    return parts[:-1]
