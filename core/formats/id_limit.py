"""The limit on ids. Libraries size their tables by the largest id, so one of 10⁹ takes gigabytes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ..errors import TokenloupeError
from ..text.messages import say
from .blueprint import Blueprint
from .config_tokens import configured_tokens
from .lines import decode_text

MAX_ID = 9_999_999


def check_id(largest: int, file_name: str) -> None:
    if largest > MAX_ID:
        raise TokenloupeError(
            say(
                "{file} has the id {id:,}, and the limit is {limit:,}. Number its tokens from 0 up.",
                file=file_name,
                id=largest,
                limit=MAX_ID,
            )
        )


def check_ids(blueprint: Blueprint) -> None:
    """Refuse an id over the limit, before any library sees the files."""
    stated = [*blueprint.settings.special_tokens.values(), *configured_tokens(blueprint)]
    check_id(max([0, *stated, *_long_ids(blueprint)]), blueprint.file_name)


def _long_ids(blueprint: Blueprint) -> Iterator[int]:
    """Yield the vocabulary's ids, unless a quick search shows that none has eight digits."""
    if blueprint.format == "tiktoken":
        yield from map(int, re.findall(r"[ \t](\d{8,30})\s", decode_text(blueprint.data, "replace") + "\n"))
    for name, data in {**blueprint.companions, blueprint.file_name: blueprint.data}.items():
        if not name.endswith("config.json") and re.search(rb":\s*\d{8,}\s*[,}]", data):
            with suppress(ValueError, AttributeError):  # Building it will say what is wrong.
                content = json.loads(data)
                model = content.get("model")
                vocabulary = model.get("vocab", {}) if isinstance(model, dict) else content
                yield from (each for each in vocabulary.values() if isinstance(each, int))
