"""vocab.json with merges.txt: a byte-level BPE as GPT-2 shipped it."""

import json
import re

from ..errors import TokenloupeError
from ..text.messages import say
from .base import Tokenizer
from .blueprint import Blueprint
from .config_tokens import add_configured_tokens
from .lines import vocabulary_lines
from .tokenizer_json import BYTE_OF_CHARACTER, JsonTokenizer

MERGES = "merges.txt"


def recognises(data: bytes) -> bool:
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"(\\.|[^"\\])*"\s*:\s*\d+\s*[,}]', data))


def build(blueprint: Blueprint) -> Tokenizer:
    from tokenizers import Tokenizer as Backend
    from tokenizers import decoders, models, pre_tokenizers

    if MERGES not in blueprint.companions:
        raise TokenloupeError(
            say("{file} is only a vocabulary. Put its merges.txt beside it.", file=blueprint.file_name)
        )
    vocabulary = json.loads(blueprint.data)
    lines = vocabulary_lines(blueprint.companions[MERGES], MERGES)
    first = 1 if lines and lines[0].startswith("#version") else 0
    merges = []
    for number, line in enumerate(lines[first:], first + 1):
        if line.count(" ") == 1:
            left, right = line.split(" ")
            merges.append((left, right))
        elif line:
            raise TokenloupeError(
                say("merges.txt, line {line}: a merge is two tokens with a space between them.", line=number)
            )
    if any(right.endswith("</w>") for _, right in merges) or not all(
        character in BYTE_OF_CHARACTER for pair in merges for character in "".join(pair)
    ):
        raise TokenloupeError(
            say(
                "{file} is not a byte-level BPE like GPT-2's, and these files don't say how it splits text. "
                "Save it as tokenizer.json and load that.",
                file=blueprint.file_name,
            )
        )
    backend = Backend(models.BPE(vocabulary, merges))
    prefix_space = bool(blueprint.config.get("add_prefix_space"))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space)
    backend.decoder = decoders.ByteLevel()
    add_configured_tokens(backend, blueprint)
    tokenizer = JsonTokenizer(blueprint, backend.to_str())
    tokenizer.notes.append(say("vocab.json and merges.txt name no split pattern, so GPT-2's is used."))
    tokenizer.unmarked_eot_id = vocabulary.get("<|endoftext|>")
    return tokenizer
