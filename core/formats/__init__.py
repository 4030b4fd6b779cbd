"""Tokenizer formats. Each is a module with `build(blueprint)`, and `recognises(data)` to be known by."""

import re

from ..errors import TokenloupeError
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
from .base import Kind, Span, Token, Tokenizer, refusing, repaired
from .blueprint import Blueprint, Settings

__all__ = ["Blueprint", "Kind", "Settings", "Span", "Token", "Tokenizer", "build", "recognise", "repaired"]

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


def recognise(data: bytes, file_name: str) -> str:
    """The format of a file, by its content."""
    if data.startswith(b"version https://git-lfs"):
        raise TokenloupeError(
            f"{file_name} is a Git LFS pointer, not the file itself. Run `git lfs pull`, or download it."
        )
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >]|head[ >])", data):
        raise TokenloupeError(
            f"{file_name} is a web page, not a tokenizer. Use the page's raw or download link."
        )
    for name, module in RECOGNISED.items():
        if module.recognises(data):
            return name
    if not data.strip():
        raise TokenloupeError(f"{file_name} is empty. Save or download it again.")
    raise TokenloupeError(
        f"{file_name} is cut short, or is not a tokenizer in a known format ({', '.join(RECOGNISED)}). "
        "Get the file again, or give the folder that holds it."
    )


def build(blueprint: Blueprint) -> Tokenizer:
    with refusing(
        f"{blueprint.file_name} is damaged, or is not a valid {blueprint.format} file",
        "Save or download it again.",
    ):
        return FORMATS[blueprint.format].build(blueprint)
