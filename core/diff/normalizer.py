"""Differences in how text is rewritten before it is cut."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from ..explain.stages import Opaque
from ..text.messages import say, sentences
from ..text.spelling import quote
from . import probes
from .findings import DiffExample, Observation
from .pair import Pair, Side
from .wording import describe_change, extra_space, literals

CHUNK = 256


def _rewritings(**sides: str) -> dict[tuple[str, str], str]:
    """Describe each well-known rewriting, by a text and what `one` makes of it while `other` keeps it."""
    return {
        ("Paris", "paris"): say("{one} lower-cases the text; {other} keeps capitals.", **sides),
        ("café", "cafe"): say("{one} strips accents; {other} keeps them.", **sides),
        ("cafe\u0301", "cafe"): say("{one} strips combining accents; {other} keeps them.", **sides),
        ("ﬁｎｅ", "fine"): say(
            "{one} turns ligatures and full-width letters into plain ones; {other} does not.", **sides
        ),
        ("cafe\u0301", "café"): say(
            "{one} joins a letter and its combining accent; {other} does not.", **sides
        ),
        ("café", "cafe\u0301"): say("{one} splits an accent off its letter; {other} does not.", **sides),
        ("one\ntwo", "one two"): say("{one} turns line breaks into spaces; {other} keeps them.", **sides),
        ("one   two", "one two"): say(
            "{one} shortens a run of spaces to one; {other} keeps every space.", **sides
        ),
        ("  word", "word"): say(
            "{one} removes spaces from the start of the text; {other} keeps them.", **sides
        ),
        ("word  ", "word"): say(
            "{one} removes spaces from the end of the text; {other} keeps them.", **sides
        ),
        ("中文", " 中  文 "): say(
            "{one} puts spaces around each Chinese character; {other} does not.", **sides
        ),
        ("be\x07ll", "bell"): say("{one} removes control characters; {other} keeps them.", **sides),
        ("one\ttwo", "one two"): say("{one} turns tabs into spaces; {other} keeps them.", **sides),
        ("one\u00a0two", "one two"): say(
            "{one} turns a no-break space into a plain one; {other} keeps it.", **sides
        ),
    }


def compare(pair: Pair) -> list[Observation]:
    if pair.written_alike("normalizer") or any(isinstance(s.stages, Opaque) for s in (pair.a, pair.b)):
        return []
    shows = partial(_rewriting_matters, pair)
    findings: list[Observation] = []
    for adder, other in pair.both_ways:
        if adder.normalizer_adds_space and not other.marks_first_word:
            findings += extra_space(pair, adder, other)
    told = set()
    for before, after in _rewritings(one="", other=""):
        doers = [(x, y) for x, y in pair.both_ways if x.normal(before) == after]
        topic = unicodedata.normalize("NFC", before)
        if len(doers) == 1 and topic not in told and (example := pair.find([before], shows)):
            told.add(topic)
            doer, other = doers[0]
            if other.normal(before) == before:
                claim = _rewritings(one=doer.letter, other=other.letter)[before, after]
            else:
                claim = sentences(_describe(doer, before), _describe(other, before))
            findings.append(Observation(claim, example))
    # That ▁ in the input is read as a space is worth a sentence only where there is nothing else to say.
    rest = (text for text in _rewritten_differently(pair) if not (findings and "▁" in text))
    if not told and (example := pair.find(rest, shows)):
        a, b = (_describe(side, example.text) for side in (pair.a, pair.b))
        findings.append(Observation(sentences(a, b), example))
    if not findings and pair.same_format:
        changes = describe_change(*pair.settings("normalizer"))
        return [
            Observation(say("The normalizers are written differently: {changes}.", changes=changes), None)
        ]
    return findings


def _rewriting_matters(pair: Pair, example: DiffExample) -> bool:
    """Tell whether one tokenizer changes its ids when it is given the other's normalized text."""
    text = example.text
    return pair.a.normal(text) != pair.b.normal(text) and any(
        tuple(side.tokenizer.encode(other.normal(text))) != pair.ids(side, example)
        for side, other in pair.both_ways
    )


def _describe(side: Side, text: str) -> str:
    normal = side.normal(text)
    if normal == text:
        return say("{one} leaves {text} as it is.", one=side.letter, text=quote(text))
    if normal:
        return say(
            "{one} rewrites {text} as {result}.", one=side.letter, text=quote(text), result=quote(normal)
        )
    return say("{one} removes {text}.", one=side.letter, text=quote(text))


def _rewritten_differently(pair: Pair) -> Iterator[str]:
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
