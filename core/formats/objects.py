"""Blueprints of the tokenizer objects of other libraries. The caller's object is only read."""

import base64
import copy
import json
import tempfile
from pathlib import Path
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import say
from . import build, recognise
from .base import wrap_errors
from .blueprint import CONFIG, Blueprint, Settings
from .id_limit import check_id

# Text on which the options of a class show: case, accents, digits, spaces and scripts.
PROBES = (
    "The Ferry was LATE, wasn't it? ``Yes,'' she said.",
    "naïve Ångström cafe\u0301 Straße ﬁn ＡＢＣ ｶﾞﾗｽ ½ “so”",
    "2026-12-01: 3.14159, 1,000,000 and 9, too",
    "f(x)={'a':[1]}\nnext\tcell\r\nend ",
    "今天早上 おはよう 안녕 привет مرحبا हिन्दी 👩‍🔬 \x04\u200b\u00a0x",
)


def blueprint_of(given: Any) -> Blueprint:
    """Copy a `tokenizers`, transformers, tiktoken or SentencePiece tokenizer into plain data."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    name = type(given).__name__
    with wrap_errors(say("This {name} can't be copied", name=name), say("Save it to a file, and load that.")):
        if "tokenizers" in libraries and hasattr(given, "to_str"):
            return Blueprint("tokenizer.json", "tokenizer.json", _serialize(given))
        if "transformers" in libraries and hasattr(given, "backend_tokenizer"):
            config = given.special_tokens_map | {"chat_template": given.chat_template}
            if extra := {k: v for k, v in given.special_tokens_map.items() if not k.endswith("_token")}:
                config["extra_special_tokens"] = extra
            companions = {CONFIG: json.dumps(config, default=str, sort_keys=True).encode()}
            return Blueprint(
                "tokenizer.json", "tokenizer.json", _serialize(given.backend_tokenizer), companions
            )
        if "transformers" in libraries and hasattr(given, "convert_ids_to_tokens"):
            return _of_python_class(copy.deepcopy(given))
        if "tiktoken" in libraries and hasattr(given, "token_byte_values"):
            return _of_encoding(given)
        if "sentencepiece" in libraries and hasattr(given, "serialized_model_proto"):
            if not (data := given.serialized_model_proto()):
                raise TokenloupeError(
                    say("This SentencePieceProcessor holds no model. Give it a model_file.")
                )
            return Blueprint("sentencepiece", "tokenizer.model", data)
    raise TokenloupeError(
        say(
            "A {name} is not a tokenizer. Give a name, a path, a tokenizers.Tokenizer, "
            "a transformers tokenizer, a tiktoken.Encoding or a SentencePieceProcessor.",
            name=name,
        )
    )


def _serialize(backend: Any) -> bytes:
    """Leave out truncation and padding, which transformers sets anew at each call."""
    check_id(max(backend.get_vocab().values(), default=0), type(backend).__name__)
    if backend.truncation or backend.padding:
        backend = copy.deepcopy(backend)
        backend.no_truncation()
        backend.no_padding()
    return backend.to_str().encode()


def _of_encoding(encoding: Any) -> Blueprint:
    check_id(encoding.max_token_value, encoding.name)
    ranks = sorted((encoding.encode_single_token(token), token) for token in encoding.token_byte_values())
    data = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in ranks)
    # tiktoken's manual gives these attributes as the way to copy an encoding.
    settings = Settings(pattern=encoding._pat_str, special_tokens=dict(encoding._special_tokens))
    return Blueprint("tiktoken", "ranks.tiktoken", data, settings=settings)


def _of_python_class(tokenizer: Any) -> Blueprint:
    """Save the tokenizer, and check that its files give the same ids again."""
    name = type(tokenizer).__name__
    if not type(tokenizer).__module__.startswith("transformers."):
        raise TokenloupeError(
            say(
                "{name} is code that transformers doesn't ship, so it can't be saved or sent to a worker. "
                "Give the tiktoken.Encoding or SentencePieceProcessor that it wraps, or the path of its "
                "files.",
                name=name,
            )
        )
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        saved = filter(Path.is_file, sorted(Path(folder).rglob("*")))
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in saved}
    if CONFIG in files:
        blueprint = Blueprint("transformers", CONFIG, files[CONFIG], files)
    else:  # Mistral's class saves its one file.
        [(file, data)] = files.items()
        blueprint = Blueprint(recognise(data, file), file, data)
    expected = [tokenizer.encode(text, add_special_tokens=False) for text in PROBES]
    if build(blueprint).encode_batch(PROBES) != expected:
        raise TokenloupeError(
            say(
                "This {name} gives other ids once it is saved and loaded again. "
                "Pass its options to its constructor, so that save_pretrained keeps them.",
                name=name,
            )
        )
    return blueprint
