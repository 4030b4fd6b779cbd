"""Tokens that a folder's config files add to a bare vocabulary."""

import json
from typing import TYPE_CHECKING, Any

from ..errors import TokenloupeError
from .blueprint import Blueprint

if TYPE_CHECKING:
    import tokenizers

ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def configured_tokens(blueprint: Blueprint) -> dict[int, dict[str, Any]]:
    """Each added token's content and flags, by id."""
    listed = json.loads(blueprint.companions.get("added_tokens.json", b"{}"))
    tokens = {token_id: {"content": content} for content, token_id in listed.items()}
    stated = blueprint.config.get("added_tokens_decoder", {})
    return dict(sorted((tokens | {int(token_id): token for token_id, token in stated.items()}).items()))


def add_configured_tokens(backend: "tokenizers.Tokenizer", blueprint: Blueprint) -> None:
    from tokenizers import AddedToken

    tokens = configured_tokens(blueprint)
    for token_id, token in tokens.items():
        backend.add_tokens([AddedToken(token["content"], **{f: token[f] for f in FLAGS if f in token})])
        if backend.token_to_id(token["content"]) != token_id:
            raise TokenloupeError(
                f"The config beside {blueprint.file_name} gives {token['content']!r} the id {token_id}, "
                "which doesn't follow the vocabulary. Save the tokenizer as tokenizer.json and load that."
            )
    described = {token["content"] for token in tokens.values() if "special" in token}
    named = filter(None, map(blueprint.configured_token, ROLES))
    backend.add_special_tokens(
        [n for n in named if n not in described and backend.token_to_id(n) is not None]
    )
