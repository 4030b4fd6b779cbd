"""How a tokenizer behaves in transformers beyond its ids, and the config that says so for the generic class.

A model's own class would rebuild the tokenizer and drop some of its rules, so the config names the generic
one. Then it must spell out all that the model's class assumed.
"""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..chat import sandbox
from ..chat.requests import FIXED_DATE
from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.blueprint import ROLES
from ..formats.transformers_folder import import_transformers
from .converting import SPECIAL
from .draft import Draft, Json, processor_ids

GENERIC = "PreTrainedTokenizerFast"
SETTINGS = (
    *("model_input_names", "model_max_length", "padding_side", "truncation_side"),
    *("clean_up_tokenization_spaces", "split_special_tokens"),
)
PASSED_ON = (
    *("processor_class", "response_template", "response_schema", "chat_control_tokens"),
    *("sanitize_control_tokens", "src_lang", "tgt_lang", "legacy_behaviour", "language", "task"),
)
NO_LIMIT = 10**20  # transformers states that there is none by a number above this.
_TEXTS, _PAIRS = ["the boat", "a boat came in , and it is late ."], ["tea", "we can see it"]

_TURNS = [{"role": role, "content": "the boat"} for role in ("user", "assistant", "user")]
_PARAMETERS = {"type": "object", "properties": {"sea": {"type": "string", "description": "the sea"}}}
_TOOLS = [
    {"type": "function", "function": {"name": "tide", "description": "a tide", "parameters": _PARAMETERS}}
]


def load_auto(files: Mapping[str, bytes]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(data)
        loader = import_transformers().AutoTokenizer
        return loader.from_pretrained(folder, local_files_only=True, trust_remote_code=False)


def has_vocabulary(auto: Any, draft: Draft) -> bool:
    theirs = auto.get_vocab()
    learned = draft.vocab.keys() - draft.reserved
    return learned <= theirs.keys() and all(theirs.get(piece, at) == at for piece, at in draft.vocab.items())


def as_its_class(draft: Draft, auto: Any) -> Draft:
    """Take over the special tokens of the base's class, and the way it frames one text or two."""
    ids = dict(zip(auto.all_special_tokens, auto.all_special_ids, strict=True))
    draft = with_special(draft, {p: at for p, at in ids.items() if draft.pieces.get(at, p) == p})
    if not hasattr(auto, "backend_tokenizer"):
        return draft
    backend, stages = auto.backend_tokenizer, dict(draft.stages)
    if backend.post_processor is not None:
        processor = json.loads(backend.post_processor.__getstate__())
        if all(piece in draft.vocab for piece, _, _ in processor_ids(processor)):
            stages["post_processor"] = processor
    if stages["decoder"] is None and backend.decoder is not None:
        stages["decoder"] = json.loads(backend.decoder.__getstate__())
    return replace(draft, stages=stages)


def with_special(draft: Draft, ids: Mapping[str, int]) -> Draft:
    """Mark named tokens as special, as transformers does on loading."""
    new = {piece: token_id for piece, token_id in ids.items() if piece not in draft.added}
    return replace(
        draft,
        vocab={**draft.vocab, **new},
        added={**draft.added, **dict.fromkeys(new, SPECIAL)},
        outside=draft.outside | (new.keys() - draft.vocab.keys()),
    )


def config_of_class(auto: Any, draft: Draft, stated: Json) -> Json:
    named = {key: str(token) for key, token in auto.special_tokens_map.items() if not isinstance(token, list)}
    unnamed = [token for token in auto.all_special_tokens if token not in named.values()]
    config = _config(draft, named, unnamed, stated | {name: getattr(auto, name) for name in SETTINGS})
    is_generic = type(auto) is import_transformers().PreTrainedTokenizerFast
    if is_generic and auto.cls_token and "model_input_names" not in stated:
        del config["model_input_names"]  # Such an encoder gets token types from transformers 4 alone.
    # No file can hold what these classes do: switch between languages, or decode CLIP's marks.
    if hasattr(auto, "src_lang") or hasattr(auto, "set_prefix_tokens") or draft.suffix:
        config["tokenizer_class"] = type(auto).__name__
    return config


def config_by_custom(tokenizer: Tokenizer, draft: Draft, max_length: int | None) -> Json:
    """Write a config for a base that transformers doesn't load, from its files and else what is usual."""
    before, after = draft.around
    named = {"bos": next(iter(before), None), "eos": _end_of_text(tokenizer), "unk": draft.unknown}
    if before and after:
        named |= {"cls": before[0], "sep": after[-1]}
    if draft.algorithm == "WordPiece":
        named["bos"] = None
    elif list(tokenizer.special_tokens) == ["<|endoftext|>"]:  # As in GPT-2.
        named |= {"bos": "<|endoftext|>", "unk": "<|endoftext|>"}
    if draft.proto and draft.proto.trainer_spec.pad_id >= 0:
        named["pad"] = draft.proto.pieces[draft.proto.trainer_spec.pad_id].piece
    for role in ("pad", "mask", "unk"):
        usual = (f"<{role}>", f"[{role.upper()}]", f"<{role.upper()}>", f"<|finetune_right_{role}_id|>")
        found = (name for name in usual if name in draft.reserved)
        named[role] = named.get(role) or next(found, None)
    stated = {"model_max_length": max_length, "model_input_names": ["input_ids", "attention_mask"]}
    if draft.algorithm == "WordPiece":
        stated["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    stated |= tokenizer.blueprint.config
    sentinels = [piece for piece in draft.added if piece.startswith("<extra_id_")]  # As in T5.
    extra = stated.get("additional_special_tokens") or stated.get("extra_special_tokens") or sentinels
    unnamed = [token for token in extra if isinstance(token, str)] if isinstance(extra, list) else []
    roles = {f"{role}_token": token for role, token in named.items() if token}
    return _config(draft, roles | tokenizer.named_tokens, unnamed, stated)


def named_in(config: Json) -> set[str]:
    named = [config[f"{role}_token"] for role in ROLES]
    return {
        *filter(None, named),
        *config["extra_special_tokens"].values(),
        *config["additional_special_tokens"],
    }


def observe(auto: Any) -> Json:
    """Record what callers get from a tokenizer, apart from the ids of ordinary tokens.

    That is its settings, and the special tokens around a text, a pair and a chat.
    """
    seen = {name: getattr(auto, name) for name in (*SETTINGS, "chat_template")}
    seen["model_max_length"] = min(auto.model_max_length, NO_LIMIT)
    seen["special_tokens_map"] = {key: str(token) for key, token in auto.special_tokens_map.items()}
    seen["all_special_tokens"] = sorted(set(auto.all_special_tokens))
    marks = {at: token.content for at, token in auto.added_tokens_decoder.items() if at != auto.unk_token_id}
    for call, pairs in (("tokenizer(texts)", None), ("tokenizer(texts, pairs)", _PAIRS)):
        batch = auto(
            _TEXTS, pairs, padding=bool(auto.pad_token), truncation=True, max_length=200, verbose=False
        )
        types = batch.get("token_type_ids") or [[None] * len(ids) for ids in batch["input_ids"]]
        masks = batch.get("attention_mask") or [[1] * len(ids) for ids in batch["input_ids"]]
        rows = [zip(*row, strict=True) for row in zip(batch["input_ids"], types, masks, strict=True)]
        frames = [[(marks.get(at, "…"), kind) for at, kind, is_real in row if is_real] for row in rows]
        seen[call] = sorted(batch), [[mark for mark, _ in groupby(frame)] for frame in frames]
    ids = auto(_TEXTS[1])["input_ids"]
    seen["decode"] = None if auto.unk_token_id in ids else auto.decode(ids, skip_special_tokens=True).strip()
    if auto.chat_template:
        for call, tools in (("apply_chat_template", None), ("apply_chat_template(tools=…)", _TOOLS)):
            seen[call] = _chat(auto, tools, marks)
    return seen


def _chat(auto: Any, tools: list[Json] | None, marks: Mapping[int, str]) -> tuple[str, list[str]] | None:
    """Do as `apply_chat_template` does, but in the sandbox, since anyone may have written the template."""
    try:
        template = auto.get_chat_template(tools=tools)
    except ValueError:  # None of its named templates is the default.
        return None
    context = {
        "messages": _TURNS,
        "tools": tools,
        "add_generation_prompt": True,
        "strftime_now": str(FIXED_DATE),
    }
    [text] = sandbox.render(template, [auto.special_tokens_map | context])
    if not isinstance(text, str):
        return None
    ids = auto(text, add_special_tokens=False, verbose=False)["input_ids"]
    return text, [mark for mark, _ in groupby(marks.get(at, "…") for at in ids)]


def _config(draft: Draft, named: Mapping[str, str], unnamed: list[str], stated: Json) -> Json:
    """Write it for transformers 4 and 5. A role that is left out would get the default of some class."""
    named = {key: token for key, token in named.items() if token in draft.vocab}
    roles = {f"{role}_token": named.pop(f"{role}_token", None) for role in ROLES}
    config: Json = {"tokenizer_class": GENERIC, "clean_up_tokenization_spaces": False, **roles}
    config |= {key: token for key, token in named.items() if key.endswith("_token")}
    config["extra_special_tokens"] = named
    config["additional_special_tokens"] = [token for token in unnamed if token in draft.vocab]
    # transformers 4 sets the pre-tokenizer's option from this one.
    config["add_prefix_space"] = any(step.get("add_prefix_space") for step in draft.steps("pre_tokenizer"))
    config |= {key: stated[key] for key in (*SETTINGS, *PASSED_ON) if stated.get(key) is not None}
    if isinstance(limit := config.get("model_max_length"), int | float) and limit >= NO_LIMIT:
        del config["model_max_length"]
    return config


def _end_of_text(tokenizer: Tokenizer) -> str | None:
    try:
        return tokenizer.token(tokenizer.eot_id).piece
    except TokenloupeError:
        return None
