"""The token ids and the vocabulary size in a model's configs, at any depth."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...formats.base import wrap_errors
from ...formats.transformers_folder import import_transformers
from ...text.messages import say
from ..draft import Json

_SIZE = re.compile(r".*vocab_size.*|embedding_size|(word_)?embedding_dimension")
_IDS = re.compile(
    r"(.*_)?token_(ids?|index)|(bos|eos|pad|sep|cls|mask|unk|eod|eot)_(id|index)|padding_idx"
    r"|(bad|force)_words_ids|(begin_)?suppress_tokens|(lang|task)_to_id"
)
# These are lists of pairs, of which only one side holds ids.
_SIDE_OF_IDS = {"forced_decoder_ids": 1, "sequence_bias": 0}


def with_defaults(config: Json) -> Json:
    """Add what the config's class assumes, such as Llama's EOS. Code of the model's own is never run."""
    transformers = import_transformers()
    has_own_class = "AutoConfig" in (config.get("auto_map") or ())
    if has_own_class or str(config.get("model_type")) not in transformers.CONFIG_MAPPING:
        return config
    fault = say("transformers can't read the model's config.json")
    with tempfile.TemporaryDirectory() as folder, wrap_errors(fault, say("Repair its config.")):
        Path(folder, "config.json").write_text(json.dumps(config))
        full = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False).to_dict()
        return _fill_in(config, json.loads(json.dumps(full, default=str)))


def numbers(config: Any) -> Iterator[tuple[str, int]]:
    """List each whole number of a config, with its key."""
    for key, value in config.items() if isinstance(config, dict) else ():
        if type(value) is int:
            yield key, value
        yield from numbers(value)


def is_size(key: str) -> bool:
    return bool(_SIZE.fullmatch(key))


def is_id(key: str) -> bool:
    return bool(_IDS.fullmatch(key)) or key in _SIDE_OF_IDS


def named_ids(config: Json, fitting: range) -> set[int]:
    found = set[int]()

    def note(token_id: int) -> int:
        found.add(token_id)
        return token_id

    move_ids(config, fitting, note, {})
    return found


def move_ids(config: Json, fitting: range, move: Callable[[int], int], sizes: dict[int, int]) -> Json:
    """Move every id and size. A part whose vocabulary doesn't fit the tokenizer, such as audio's, stays."""

    def each(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(each, value))
        return move(value) if type(value) is int else value

    def setting(key: str, value: Any) -> Any:
        if key in _SIDE_OF_IDS and isinstance(value, list):
            side = _SIDE_OF_IDS[key]
            return [[each(part) if at == side else part for at, part in enumerate(pair)] for pair in value]
        if is_id(key):
            return each(value)
        if isinstance(value, dict) and (type(size := value.get("vocab_size")) is not int or size in fitting):
            return move_ids(value, fitting, move, sizes)
        return sizes.get(value, value) if is_size(key) and type(value) is int else value

    return {key: setting(key, value) for key, value in config.items()}


def _fill_in(stated: Json, full: Json) -> Json:
    filled = dict(stated)
    for key, value in full.items():
        if isinstance(value, dict) and isinstance(stated.get(key), dict):
            filled[key] = _fill_in(stated[key], value)
        elif key not in stated and value is not None and (is_id(key) or key == "vocab_size"):
            filled[key] = value
    return filled
