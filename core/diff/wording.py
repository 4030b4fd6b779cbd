"""Small pieces of the report's sentences."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..text.spelling import quoted

_SHOWN = 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def some(items: Sequence[str | bytes]) -> str:
    """The end of a sentence that names all of a few items, or the first of many."""
    names = listed([quoted(item) for item in items[:_SHOWN]])
    return f", such as {names}" if len(items) > _SHOWN else f": {names}"


def in_pieces(pieces: Iterable[bytes]) -> str:
    return " ".join(map(quoted, pieces)) or "nothing"


def changed(a: Sequence[Mapping[str, Any]], b: Sequence[Mapping[str, Any]]) -> str:
    """How two lists of steps differ, in the files' own terms."""
    kinds_a, kinds_b = ([step["type"] for step in steps] for steps in (a, b))
    if kinds_a != kinds_b:
        return f"A has {', then '.join(kinds_a) or 'none'}; B has {', then '.join(kinds_b) or 'none'}"
    return listed(
        [
            f"{one['type']}'s {name} {_values(one.get(name), other.get(name))}"
            for one, other in zip(a, b, strict=True)
            for name in {**one, **other}
            if one.get(name) != other.get(name)
        ]
    )


def literals(settings: object) -> list[str]:
    """The texts that a stage's settings mention, which are the likeliest to show what it does."""
    if isinstance(settings, Mapping):
        return [text for key, value in settings.items() if key != "type" for text in literals(value)]
    if isinstance(settings, list):
        return [text for value in settings for text in literals(value)]
    if isinstance(settings, str) and 0 < len(settings) < 1000:
        return [settings, *re.findall(r"\w+|[^\w\s\\()\[\]{}|?*+^]+", settings)]
    return []


def _values(a: object, b: object) -> str:
    shown = [quoted(value) if isinstance(value, str) else str(value).lower() for value in (a, b)]
    if any(isinstance(v, list | dict | bytes) or len(str(v)) > 30 for v in (a, b)):
        return "is not the same"
    return f"is {shown[0]} in A and {shown[1]} in B".replace("is none in", "is unset in")
