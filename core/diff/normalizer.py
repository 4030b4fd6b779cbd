"""Differences in how text is rewritten before it is cut."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ..explain.stages import Opaque
from ..text.spelling import quoted
from . import probes
from .findings import Example, Observation
from .pair import Pair, Side
from .wording import changed, literals

CHUNK = 256


class Habit(NamedTuple):
    before: str
    after: str
    does: str
    does_not: str


HABITS = (
    Habit("Paris", "paris", "lower-cases the text", "keeps capitals"),
    Habit("café", "cafe", "strips accents", "keeps them"),
    Habit("cafe\u0301", "cafe", "strips combining accents", "keeps them"),
    Habit("ﬁｎｅ", "fine", "turns ligatures and full-width letters into plain ones", "keeps them"),
    Habit(
        "cafe\u0301", "café", "joins a letter and its combining accent into one character", "leaves them two"
    ),
    Habit("café", "cafe\u0301", "splits an accented letter into the letter and its accent", "leaves it one"),
    Habit("one\ntwo", "one two", "turns line breaks into spaces", "keeps them"),
    Habit("one   two", "one two", "shortens a run of spaces to one", "keeps every space"),
    Habit("  word", "word", "removes spaces from the start of the text", "keeps them"),
    Habit("word  ", "word", "removes spaces from the end of the text", "keeps them"),
    Habit("中文", " 中  文 ", "puts spaces around each Chinese character", "does not"),
    Habit("be\x07ll", "bell", "removes control characters", "keeps them"),
    Habit("one\ttwo", "one two", "turns tabs into spaces", "keeps them"),
    Habit("one\u00a0two", "one two", "turns a no-break space into a plain one", "keeps it"),
)


def compare(pair: Pair) -> list[Observation]:
    if pair.written_alike("normalizer") or any(isinstance(s.stages, Opaque) for s in (pair.a, pair.b)):
        return []
    shows = partial(_shows, pair)
    findings = list(_dummy_space(pair))
    told = set()
    for habit in HABITS:
        doers = [(x, y) for x, y in pair.both_ways if x.normal(habit.before) == habit.after]
        topic = unicodedata.normalize("NFC", habit.before)
        if len(doers) == 1 and topic not in told and (example := pair.find([habit.before], shows)):
            told.add(topic)
            doer, other = doers[0]
            kept = other.normal(habit.before) == habit.before
            otherwise = habit.does_not if kept else _rewriting(other, habit.before)
            findings.append(Observation(f"{doer.letter} {habit.does}; {other.letter} {otherwise}.", example))
    # That ▁ in the input is read as a space is worth a sentence only where there is nothing else to say.
    rest = (text for text in _rewritten_apart(pair) if not (findings and "▁" in text))
    if not told and (example := pair.find(rest, shows)):
        a, b = (_rewriting(side, example.text) for side in (pair.a, pair.b))
        findings.append(Observation(f"A {a}; B {b}.", example))
    if not findings and pair.same_format:
        return [
            Observation(
                f"The normalizers are written differently: {changed(*pair.settings('normalizer'))}.", None
            )
        ]
    return findings


def _shows(pair: Pair, example: Example) -> bool:
    """The rewriting matters if one tokenizer changes its ids when given the other's normalized text."""
    text = example.text
    return pair.a.normal(text) != pair.b.normal(text) and any(
        tuple(side.tokenizer.encode(other.normal(text))) != pair.ids(side, example)
        for side, other in pair.both_ways
    )


def _dummy_space(pair: Pair) -> Iterator[Observation]:
    for adder, other in pair.both_ways:
        alone = adder.normalizer_adds_space and not other.marks_first_word
        if alone and (example := pair.find(["word", *probes.ALL], pair.recut)):
            yield Observation(
                f"{adder.letter} adds a space before the text; {other.letter} does not.", example
            )


def _rewriting(side: Side, text: str) -> str:
    normal = side.normal(text)
    if normal == text:
        return f"leaves {quoted(text)} as it is"
    return f"rewrites {quoted(text)} as {quoted(normal)}" if normal else f"removes {quoted(text)}"


def _rewritten_apart(pair: Pair) -> Iterator[str]:
    def apart(text: str) -> bool:
        return pair.a.normal(text) != pair.b.normal(text)

    def single_characters() -> Iterator[str]:
        every = probes.characters()
        for chunk in (every[at : at + CHUNK] for at in range(0, len(every), CHUNK)):
            if apart("a".join(chunk)):
                yield from (f"a{character}b" for character in chunk)

    def tokens() -> Iterator[str]:
        yield from (example.text for example in pair.disagreements)

    mentioned = (text for word in literals(list(pair.settings("normalizer"))) for text in probes.around(word))
    return islice(filter(apart, chain(mentioned, probes.ALL, single_characters(), tokens())), 5000)
