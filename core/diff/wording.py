"""Sentences that several stages share."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..text.messages import listed, say, say_count, sentences
from ..text.spelling import quote
from . import probes
from .findings import Observation
from .pair import Pair, Side

_SHOWN = 3


def contrast(pair: Pair, describe: Callable[[Side, str], str | None]) -> str | None:
    """Give a sentence on each tokenizer, if they differ. `describe` takes a side and what to call it."""
    a, b = describe(pair.a, "A"), describe(pair.b, "B")
    return sentences(a, b) if a and b and a != describe(pair.b, "A") else None


def extra_space(pair: Pair, adder: Side, other: Side) -> Iterator[Observation]:
    """Say that only one adds a dummy space, if a text shows it. Either of two stages may do so."""
    if example := pair.find(["word", *probes.ALL], pair.recut):
        sides = {"one": adder.letter, "other": other.letter}
        yield Observation(say("{one} adds a space before the text; {other} does not.", **sides), example)


def examples(items: Sequence[str | bytes]) -> str:
    """Name all of a few items, or the first of many."""
    names = listed([quote(item) for item in items[:_SHOWN]])
    if len(items) > _SHOWN:
        return say("Among them are {items}.", items=names)
    return say_count("It is {items}.", "They are {items}.", len(items), items=names)


def space_runs(runs: Sequence[str | bytes]) -> str:
    sizes = sorted(map(len, runs))
    return say("They are runs of {least} to {most} spaces.", least=sizes[0], most=sizes[-1])


def in_pieces(pieces: Iterable[bytes]) -> str:
    return " ".join(map(quote, pieces)) or say("nothing")


def describe_change(a: Sequence[Mapping[str, Any]], b: Sequence[Mapping[str, Any]]) -> str:
    """Say how two lists of steps differ, in the files' own terms."""
    kinds_a, kinds_b = (" → ".join(step["type"] for step in steps) or say("none") for steps in (a, b))
    if kinds_a != kinds_b:
        return say("A has {a}; B has {b}", a=kinds_a, b=kinds_b)
    return listed(
        _changed_setting(one["type"], name, one.get(name), other.get(name))
        for one, other in zip(a, b, strict=True)
        for name in {**one, **other}
        if one.get(name) != other.get(name)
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


def _changed_setting(step: str, name: str, *values: object) -> str:
    if any(isinstance(value, list | dict | bytes) or len(str(value)) > 30 for value in values):
        return say("{step}'s {setting} is not the same", step=step, setting=name)
    a, b = (quote(v) if isinstance(v, str) else say("unset") if v is None else str(v).lower() for v in values)
    return say("{step}'s {setting} is {a} in A and {b} in B", step=step, setting=name, a=a, b=b)
