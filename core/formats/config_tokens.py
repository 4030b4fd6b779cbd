"""Tokens that a folder's config files add to a vocabulary."""

import json
from typing import TYPE_CHECKING, Any

from ..errors import TokenloupeError
from ..text.messages import say
from .blueprint import ROLES, Blueprint

if TYPE_CHECKING:
    import tokenizers

FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
Declared = dict[str, Any]  # A token's content and flags.


def configured_tokens(blueprint: Blueprint) -> dict[int, Declared]:
    """Give each added token's content and flags, by id."""
    listed = json.loads(blueprint.companions.get("added_tokens.json", b"{}"))
    tokens = {token_id: {"content": content} for content, token_id in listed.items()}
    stated = blueprint.config.get("added_tokens_decoder", {})
    return dict(sorted((tokens | {int(token_id): token for token_id, token in stated.items()}).items()))


def add_configured_tokens(backend: "tokenizers.Tokenizer", blueprint: Blueprint) -> None:
    """Add the config's tokens to a bare vocabulary, under the ids that it states."""
    tokens = configured_tokens(blueprint)
    for token_id, token in tokens.items():
        backend.add_tokens([_added_token(token)])
        if backend.token_to_id(token["content"]) != token_id:
            raise TokenloupeError(
                say(
                    "The config beside {file} gives {token!r} the id {id}, which doesn't follow the "
                    "vocabulary. Save the tokenizer as tokenizer.json and load that.",
                    file=blueprint.file_name,
                    token=token["content"],
                    id=token_id,
                )
            )
    described = {token["content"] for token in tokens.values() if "special" in token}
    named = filter(None, map(blueprint.configured_token, ROLES))
    backend.add_special_tokens(
        [n for n in named if n not in described and backend.token_to_id(n) is not None]
    )


def declared_tokens(blueprint: Blueprint) -> dict[str, Declared]:
    """List the tokens of the config files by their text, in the order in which transformers adds them."""
    config = blueprint.config
    extra = config.get("extra_special_tokens") or config.get("additional_special_tokens") or []
    roles = dict.fromkeys(
        [*(f"{role}_token" for role in ROLES), *(k for k in config if k.endswith("_token"))]
    )
    special: dict[str, Declared] = {}
    for token in [*map(config.get, roles), *(extra.values() if isinstance(extra, dict) else extra)]:
        if token and isinstance(token, str | dict):
            flags = token if isinstance(token, dict) else {"content": token}
            special.setdefault(flags["content"], flags | {"special": True})
    numbered = configured_tokens(blueprint)
    if "added_tokens_decoder" in config:  # It takes the place of added_tokens.json.
        numbered = {i: token for i, token in numbered.items() if str(i) in config["added_tokens_decoder"]}
        special_too = set(map(blueprint.configured_token, ROLES))
    else:
        special_too = set(special)
    declared = {
        token["content"]: token | {"id": i} | ({"special": True} if token["content"] in special_too else {})
        for i, token in numbered.items()
    }
    return declared | {content: token for content, token in special.items() if content not in declared}


def add_declared_tokens(backend: "tokenizers.Tokenizer", blueprint: Blueprint) -> list[str]:
    """Add to a tokenizer.json the tokens that only its config files declare, and return notes on them."""
    own = {token.content for token in backend.get_added_tokens_decoder().values()}
    tokens = {content: token for content, token in declared_tokens(blueprint).items() if content not in own}
    size = backend.get_vocab_size()
    backend.add_tokens(list(map(_added_token, tokens.values())))
    notes: list[str] = []
    if new := backend.get_vocab_size() - size:
        notes.append(
            say(
                "The config files declare tokens that {file} lacks ({count:,}). They count too.",
                file=blueprint.file_name,
                count=new,
            )
        )
    for content, token in tokens.items():
        if (found := backend.token_to_id(content)) != token.get("id", found):
            note = say(
                "The config gives {token!r} the id {stated}, but it gets {found}, as in transformers.",
                token=content,
                stated=token["id"],
                found=found,
            )
            return [*notes, note]
    return notes


def _added_token(token: Declared) -> "tokenizers.AddedToken":
    from tokenizers import AddedToken

    return AddedToken(token["content"], **{flag: token[flag] for flag in FLAGS if flag in token})
