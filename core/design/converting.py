"""Express a loaded tokenizer as a draft that gives the same ids."""

import base64
import json
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import regex

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.builtin import ByteTokenizer
from ..formats.characters import CharacterTokenizer
from ..formats.gguf import LlamaTokenizer
from ..formats.id_limit import check_id
from ..formats.ranks import RankTokenizer
from ..formats.sentence_piece import (
    CONTROL,
    NORMAL,
    SPACE_MARK,
    UNKNOWN,
    UNUSED,
    USER_DEFINED,
    SentencePieceTokenizer,
)
from ..formats.tokenizer_json import JsonTokenizer
from ..text.messages import say
from .draft import Draft, Json, Pair, as_bytes_piece

AS_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
NO_LEADING_SPACES = {"type": "Replace", "pattern": {"Regex": r"\A +"}, "content": ""}
SPECIAL = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}

_ELEMENT = regex.compile(
    r"""(?P<atom>
        \\[pPx]\{[^}]*\} | \\[pP]\w | \\.
      | (?P<set>\[\^?\]?(?:\\.|(?&set)|[^\]\\])*\])
      | (?P<group>\((?:\\.|(?&set)|(?&group)|[^()\\])*\))
      | .
    )(?P<possessive>\{\d*,?\d*\}\+)?""",
    regex.VERBOSE | regex.DOTALL,
)
_ONE_LETTER_CLASS = regex.compile(r"\\\\(*SKIP)(*FAIL)|(\\[pP])(\w)")
_ANCHORS = {"^": r"\A", "$": r"\z"}


def to_draft(tokenizer: Tokenizer) -> Draft:
    check_id(max(tokenizer.ids), tokenizer.name)
    match tokenizer:
        case JsonTokenizer():
            draft = _from_json(tokenizer)
        case RankTokenizer():
            draft = _from_ranks(tokenizer)
        case SentencePieceTokenizer():
            draft = _from_sentencepiece(tokenizer)
        case ByteTokenizer():
            vocab = {as_bytes_piece(bytes([byte])): tokenizer.ids[byte - 256] for byte in range(256)}
            draft = _plain_bpe(tokenizer, vocab, _stages([], [AS_BYTES], [AS_BYTES]))
        case CharacterTokenizer():
            draft = _from_characters(tokenizer)
        case _:
            raise TokenloupeError(
                say(
                    "{name} is Python code inside transformers, and a tokenizer.json can't hold its rules. "
                    "Choose a BPE, Unigram or WordPiece tokenizer.",
                    name=tokenizer.name,
                )
            )
    before, after = ([draft.pieces[token_id] for token_id in side] for side in tokenizer.around)
    stages = draft.stages | {"post_processor": _post_processor(tokenizer, before, after)}
    return replace(draft, stages=stages, around=(before, after))


def _from_proto(proto: Any, *, cuts_first: bool) -> Draft:
    """Express a SentencePiece model.

    `cuts_first` is llama.cpp's way: the text after a user-defined piece gets a dummy space of its own.
    """
    vocab = {piece.piece: token_id for token_id, piece in enumerate(proto.pieces)}
    scores = {piece.piece: piece.score for piece in proto.pieces}
    added = {piece.piece: SPECIAL for piece in proto.pieces if piece.type in (UNKNOWN, CONTROL)}
    defined = [piece.piece for piece in proto.pieces if piece.type == USER_DEFINED]
    [unknown] = [piece.piece for piece in proto.pieces if piece.type == UNKNOWN]
    options: Json = {"type": "Unigram", "byte_fallback": proto.trainer_spec.byte_fallback}
    dummy, merges, splits = proto.normalizer_spec.add_dummy_prefix, [], []
    if proto.trainer_spec.model_type == proto.trainer_spec.BPE:
        options |= {"type": "BPE", "unk_token": unknown, "fuse_unk": True}
        # The library merges the leftmost of equal scores first, so a run of spaces grows from the left.
        # Ranking the longer of such pieces first does the same.
        learned = [piece.piece for piece in proto.pieces if piece.type == NORMAL]
        merges = every_pair(sorted(learned, key=lambda piece: (-scores[piece], -len(piece))), set(learned))
        if cuts_first or not dummy:
            matched = [piece for piece in defined if cuts_first or " " not in piece]
            added |= dict.fromkeys(matched, SPECIAL | {"special": False, "normalized": not cuts_first})
        elif defined:  # As added tokens, each would be followed by another dummy space.
            splits = [_split("|".join(map(re.escape, sorted(defined, key=len, reverse=True))), "Isolated")]
            options["ignore_merges"] = True
    decoders = [_replace(SPACE_MARK, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    decoders += [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] if dummy else []
    stages = _stages(_normalizers(proto.normalizer_spec), splits, decoders)
    return Draft(vocab, options, stages, merges, scores, added, unknown=unknown, proto=proto)


def _from_json(tokenizer: JsonTokenizer) -> Draft:
    spec = json.loads(tokenizer.backend.to_str())
    options = spec["model"]
    held, merges, scores = options.pop("vocab"), list(map(tuple, options.pop("merges", ()))), {}
    if tokenizer.algorithm == "Unigram":
        held, scores = {piece: token_id for token_id, (piece, _) in enumerate(held)}, dict(held)
    beyond = {token["content"]: token["id"] for token in spec["added_tokens"] if token["content"] not in held}
    if len(held) + len(beyond) != tokenizer.vocab_size:
        raise TokenloupeError(
            say("{name} gives one token two ids. Repair its vocabulary first.", name=tokenizer.name)
        )
    added = {token["content"]: {flag: token[flag] for flag in SPECIAL} for token in spec["added_tokens"]}
    stages = {name: spec[name] for name in ("normalizer", "pre_tokenizer", "decoder")}
    unknown = None if tokenizer.unk_id is None else tokenizer.token(tokenizer.unk_id).piece
    return Draft(held | beyond, options, stages, merges, scores, added, frozenset(beyond), unknown)


def _from_ranks(tokenizer: RankTokenizer) -> Draft:
    """Convert ranks. tiktoken looks a whole word up first, and else joins any two tokens by rank."""
    vocab = {as_bytes_piece(data): rank for data, rank in tokenizer.ranks.items()}
    form = tokenizer.blueprint.settings.normalize
    # Text that the pattern skips is dropped, as in tiktoken.
    matches = _split(for_oniguruma(tokenizer.pattern), "Removed") | {"invert": True}
    stages = _stages([{"type": form}] if form else [], [matches, AS_BYTES], [AS_BYTES])
    merges = every_pair(sorted(vocab, key=vocab.__getitem__), vocab)
    return replace(_plain_bpe(tokenizer, vocab, stages, ignore_merges=True), merges=merges)


def for_oniguruma(pattern: str) -> str:
    """Rewrite a rank file's split pattern to mean the same in the regex engine of `tokenizers`.

    tiktoken reads `a{1,3}+` as possessive and `$` as the end of the text. Oniguruma reads the first as
    `(a{1,3})+`, which would keep 1234567 in one piece, and the second as the end of any line.
    """
    return _ELEMENT.sub(_rewrite, _ONE_LETTER_CLASS.sub(r"\1{\2}", pattern))


def _rewrite(element: regex.Match[str]) -> str:
    atom = element["atom"]
    if atom.startswith("(") and atom.endswith(")"):
        atom = "(" + for_oniguruma(regex.sub(r"^\?P<", "?<", atom[1:-1])) + ")"
    atom = _ANCHORS.get(atom, atom)
    return f"(?>{atom}{element['possessive'][:-1]})" if element["possessive"] else atom


def _from_characters(tokenizer: CharacterTokenizer) -> Draft:
    vocab = {token.piece: token.id for token in tokenizer.tokens() if len(token.piece) < 2}
    normalizers = [{"type": "Lowercase"}] if tokenizer.blueprint.settings.lowercase else []
    unknown = tokenizer.token(tokenizer.unk_id).piece
    stages = _stages(normalizers, [], [{"type": "Fuse"}])
    draft = _plain_bpe(tokenizer, vocab | {unknown: tokenizer.unk_id}, stages, unk_token=unknown)
    return replace(draft, unknown=unknown)


def _plain_bpe(tokenizer: Tokenizer, vocab: dict[str, int], stages: Json, **options: object) -> Draft:
    special = tokenizer.special_tokens
    if clash := [name for name, token_id in special.items() if vocab.get(name, token_id) != token_id]:
        raise TokenloupeError(
            say(
                "{token!r} is both a special and an ordinary token of {name}, and a tokenizer.json "
                "has one id for a text. Rename the special token.",
                token=clash[0],
                name=tokenizer.name,
            )
        )
    added, outside = dict.fromkeys(special, SPECIAL), frozenset(special.keys() - vocab.keys())
    return Draft(vocab | special, {"type": "BPE", **options}, stages, added=added, outside=outside)


def every_pair(in_order: Iterable[str], known: Collection[str]) -> list[Pair]:
    return [
        (piece[:cut], piece[cut:])
        for piece in in_order
        for cut in range(1, len(piece))
        if piece[:cut] in known and piece[cut:] in known
    ]


def _from_sentencepiece(tokenizer: SentencePieceTokenizer) -> Draft:
    """Express the model, with the special tokens that the maker's code or a config adds to it."""
    if tokenizer.algorithm not in ("BPE", "Unigram") or tokenizer.blueprint.settings.whitespace_tokens:
        raise TokenloupeError(
            say(
                "{name} cuts or rewrites text by rules that a tokenizer.json can't hold. "
                "Choose a plain SentencePiece BPE or Unigram model.",
                name=tokenizer.name,
            )
        )
    proto = type(tokenizer.model)()
    proto.CopyFrom(tokenizer.model)
    for token_id in range(len(proto.pieces), max(tokenizer.ids) + 1):
        proto.pieces.add(piece=f"<unused_id_{token_id}>", type=UNUSED)
    for name, token_id in tokenizer.special_tokens.items():
        if proto.pieces[token_id].type != UNKNOWN:
            proto.pieces[token_id].piece, proto.pieces[token_id].type = name, CONTROL
    notes: list[str] = []
    for token_id, piece in enumerate(proto.pieces):
        if piece.piece == "\0" and tokenizer.encode_bare(["\0"]) != [[token_id]]:  # As in InternLM.
            piece.piece, piece.type = f"<unused_id_{token_id}>", UNUSED
            notes.append(
                say("Id {id} was NUL, which sentencepiece never gives. It is now marked unused.", id=token_id)
            )
    return replace(_from_proto(proto, cuts_first=isinstance(tokenizer, LlamaTokenizer)), notes=notes)


def _normalizers(spec: Any) -> list[Json]:
    """Write the normalizers. They add the dummy space always, which Metaspace skips before a real one."""
    found: list[Json] = []
    if spec.precompiled_charsmap:
        charsmap = base64.b64encode(spec.precompiled_charsmap).decode()
        found.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    if spec.remove_extra_whitespaces:
        extra = {"Regex": rf"[ {SPACE_MARK}]+\z|(?<= ) +"}
        found += [NO_LEADING_SPACES, {"type": "Replace", "pattern": extra, "content": ""}]
    if spec.add_dummy_prefix:
        found.append({"type": "Prepend", "prepend": SPACE_MARK})
    return [*found, _replace(" ", SPACE_MARK)]


def _post_processor(tokenizer: Tokenizer, before: list[str], after: list[str]) -> Json | None:
    """Keep the file's post-processor if it adds the right BOS and EOS, as it also joins two texts."""
    own = tokenizer.post_processor if isinstance(tokenizer, JsonTokenizer) else None
    if own is not None and own.num_special_tokens_to_add(False) == tokenizer.bos_eos:
        return json.loads(own.__getstate__())
    if not tokenizer.bos_eos:
        return None

    def template(text: str, type_id: int) -> list[Json]:
        sides = [
            [{"SpecialToken": {"id": name, "type_id": type_id}} for name in side] for side in (before, after)
        ]
        return [*sides[0], {"Sequence": {"id": text, "type_id": type_id}}, *sides[1]]

    return {
        "type": "TemplateProcessing",
        "single": template("A", 0),
        "pair": template("A", 0) + template("B", 1),
        # A draft fills the ids in when it is written.
        "special_tokens": {name: {"id": name, "ids": [0], "tokens": [name]} for name in before + after},
    }


def _stages(normalizers: list[Json], pre_tokenizers: list[Json], decoders: list[Json]) -> Json:
    def sequence(key: str, steps: list[Json]) -> Json | None:
        return {"type": "Sequence", key: steps} if len(steps) > 1 else steps[0] if steps else None

    return {
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", pre_tokenizers),
        "decoder": sequence("decoders", decoders),
        "post_processor": None,
    }


def _split(pattern: str, behavior: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def _replace(old: str, new: str) -> Json:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}
