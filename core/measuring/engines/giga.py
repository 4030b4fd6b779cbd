"""Loading and calling gigatoken."""

import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...formats import Tokenizer
from ...formats.disk_cache import read_or_make
from ...formats.tokenizer_json import BYTE_OF_CHARACTER, CHARACTER_OF_BYTE, JsonTokenizer
from ..text import Text
from .base import dense_vocabulary

MODEL_LAYOUT = 2  # Raise it when a model is made differently, so that cached ones are not read.
NEVER_IN_TEXT = CHARACTER_OF_BYTE[0xFF] * 3
# A forked child has gigatoken's pool of threads without the threads, and would wait on it for ever.
_POOL_OWNER = os.getpid()


def cached_model(tokenizer: Tokenizer, make: Callable[[Any], bytes]) -> bytes:
    """Make the "model" that `load` takes, or read a catalog tokenizer's from the cache."""
    name = f"model-{MODEL_LAYOUT}-{tokenizer.blueprint.fingerprint}"
    return read_or_make(name, partial(make, tokenizer)) if tokenizer.is_published else make(tokenizer)


def model_of(tokenizer: JsonTokenizer) -> bytes:
    """The model as the reference understood it, or nothing where its ids have gaps or repeats."""
    return tokenizer.backend.model.__getstate__() if dense_vocabulary(tokenizer) else b""


def byte_level_model_of(tokenizer: JsonTokenizer) -> bytes:
    """Give `model_of`, with tokens that are not spelled as bytes out of reach, as for the reference.

    gigatoken would read Command R's "🍷" as its UTF-8, and give that id in place of the one that merges make.
    """
    is_spelled = frozenset(BYTE_OF_CHARACTER).issuperset
    model = model_of(tokenizer)
    if not model or all(map(is_spelled, tokenizer.backend.get_vocab(with_added_tokens=False))):
        return model
    spec = json.loads(model)
    spec["vocab"] = {
        token if is_spelled(token) else f"{NEVER_IN_TEXT}{token_id}": token_id
        for token, token_id in spec["vocab"].items()
    }
    spec["merges"] = [pair for pair in spec["merges"] if all(map(is_spelled, pair))]
    return json.dumps(spec, ensure_ascii=False, separators=(",", ":")).encode()


def load(model: bytes, **stages: Any) -> Any:
    """Load the "model" of a tokenizer.json, with these other fields and no more."""
    from gigatoken.gigatoken_rs import load_hf_json

    fields = json.dumps({"added_tokens": []} | stages)
    return load_hf_json(b'%s, "model": %s}' % (fields[:-1].encode(), model))


def load_ranks(data: bytes, scheme: str) -> Any:
    from gigatoken.gigatoken_rs import BPETokenizer

    with tempfile.TemporaryDirectory() as folder:  # The library reads paths only.
        path = Path(folder, "ranks.tiktoken")
        path.write_bytes(data)
        return BPETokenizer.from_tiktoken(path, scheme)


def encode(backend: Any, text: Text, *, parallel: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of all documents, one after another, and how many each has."""
    from awkward import Array, contents, index

    data = contents.NumpyArray(text.array, parameters={"__array__": "byte"})
    rows = contents.ListOffsetArray(index.Index64(text.offsets), data, parameters={"__array__": "bytestring"})
    encoded = backend.encode_batch(Array(rows), parallel=parallel and os.getpid() == _POOL_OWNER).layout
    return encoded.content.data, np.diff(encoded.offsets.data)


def whitespace_tokens(tokenizer: JsonTokenizer) -> dict[str, int]:
    """Find the added tokens that gigatoken may match itself: runs of whitespace, which fill source code.

    The reference looks for normalized tokens in a second pass, so they must all be of one sort.
    """
    runs = {
        token_id: added
        for token_id, added in tokenizer.backend.get_added_tokens_decoder().items()
        if not added.content.strip(" \t\r\n")
        and not (added.special or added.lstrip or added.rstrip or added.single_word)
    }
    is_one_pass = len({added.normalized for added in runs.values()}) == 1
    return {added.content: token_id for token_id, added in runs.items()} if is_one_pass else {}


def as_added(tokens: dict[str, int]) -> list[dict[str, Any]]:
    return [{"id": token_id, "content": content} for content, token_id in tokens.items()]
