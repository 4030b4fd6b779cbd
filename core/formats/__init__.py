"""Tokenizer formats. Each is a module with `build(blueprint)`, and `recognises(data)` to be known by."""

import copyreg
import re
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import listed, say
from . import (
    builtin,
    characters,
    gguf,
    ranks,
    sentence_piece,
    tekken,
    tokenizer_json,
    transformers_folder,
    vocab_merges,
    wordpiece,
)
from .base import Kind, Span, Token, Tokenizer, repair, wrap_errors
from .blueprint import Blueprint, FileChoices, Settings

__all__ = [
    "Blueprint",
    "FileChoices",
    "Kind",
    "Settings",
    "Span",
    "Token",
    "Tokenizer",
    "build",
    "recognise",
    "repair",
]

# In the order in which they are tried: the surest signs first.
RECOGNISED = {
    "gguf": gguf,
    "sentencepiece": sentence_piece,
    "tekken": tekken,
    "tokenizer.json": tokenizer_json,
    "vocab.json": vocab_merges,
    "tiktoken": ranks,
    "wordpiece": wordpiece,
    "characters": characters,
}
FORMATS = RECOGNISED | {"transformers": transformers_folder, "built in": builtin}


def is_web_page(data: bytes) -> bool:
    return bool(re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >]|head[ >])", data))


def check_is_file(data: bytes, file_name: str) -> None:
    """Refuse what a failed download leaves in a file's place."""
    if data.startswith(b"version https://git-lfs"):
        raise TokenloupeError(
            say(
                "{file} is a Git LFS pointer, not the file itself. Run `git lfs pull`, or download it.",
                file=file_name,
            )
        )
    if is_web_page(data):
        raise TokenloupeError(
            say("{file} is a web page, not a tokenizer. Use the page's raw or download link.", file=file_name)
        )


def recognise(data: bytes, file_name: str) -> str:
    """The format of a file, by its content."""
    check_is_file(data, file_name)
    for name, module in RECOGNISED.items():
        if module.recognises(data):
            return name
    if not data.strip():
        raise TokenloupeError(say("{file} is empty. Save or download it again.", file=file_name))
    if data.lstrip().startswith(b"{") and not data.rstrip().endswith(b"}"):
        raise TokenloupeError(say("{file} is cut short. Save or download it again.", file=file_name))
    raise TokenloupeError(
        say(
            "{file} is not a tokenizer in a known format ({formats}). "
            "Get the file again, convert it to one of these, or give the folder that holds it.",
            file=file_name,
            formats=listed(RECOGNISED, either=True),
        )
    )


def build(blueprint: Blueprint) -> Tokenizer:
    fault = say(
        "{file} is damaged, or is not a valid {format} file",
        file=blueprint.file_name,
        format=blueprint.format,
    )
    with wrap_errors(fault, say("Save or download it again.")):
        tokenizer = FORMATS[blueprint.format].build(blueprint)
    copyreg.pickle(type(tokenizer), _reduce)
    return tokenizer


def _reduce(tokenizer: Tokenizer) -> tuple[Any, ...]:
    """Pickle and deep-copy through the blueprint, since the libraries' objects lose their switches."""
    labels = {name: getattr(tokenizer, name) for name in ("name", "notes", "special_refusal")}
    return build, (tokenizer.blueprint,), labels
