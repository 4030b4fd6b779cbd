"""Differences in where text is cut before the model sees it."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from ..explain.json_stages import JsonStages
from ..explain.stages import Opaque
from ..text.messages import prefix, say, sentences
from ..text.spelling import quote
from . import probes
from .findings import DiffExample, Mode, Observation
from .pair import Pair, Side
from .wording import contrast, describe_change, extra_space, in_pieces, literals

LONG_NUMBER = "12345678901"


def compare(pair: Pair) -> list[Observation]:
    sides = (pair.a, pair.b)
    if pair.written_alike("pre_tokenizer") or any(isinstance(side.stages, Opaque) for side in sides):
        return []
    shows = partial(_splits_differ, pair)
    findings = list(_dummy_space(pair))
    spaces_told = False  # Once it is, any text with a space would only show that again.
    for describe, texts in ((_digits, probes.NUMBERS), (_spaces, ("a word", "of the"))):
        if (claim := contrast(pair, describe)) and (example := pair.find(texts, shows)):
            findings.append(Observation(claim, example))
            spaces_told = describe is _spaces
    for topic, samples in probes.TOPICS.items():
        if example := pair.find(
            (text for text in samples if not (spaces_told and text.split() != [text])), shows
        ):
            findings.append(Observation(prefix(topic, _describe_splits(pair, example.text)), example))
    if findings:
        return findings
    mentioned = [
        text for word in literals(list(pair.settings("pre_tokenizer"))) for text in probes.around(word)
    ]
    if example := next(filter(shows, chain(pair.disagreements, pair.run(mentioned))), None):
        return [Observation(_describe_splits(pair, example.text), example)]
    return list(_without_a_cut(pair))


def _pieces(side: Side, text: str) -> list[bytes]:
    """Pre-tokenize a text, without the dummy space."""
    pieces, normal = side.stages.split(text), side.normal(text).encode()
    if pieces and _indent(b"".join(pieces)) > _indent(normal):
        pieces[0] = pieces[0].removeprefix(b" ")
    return [piece for piece in pieces if piece]


def _indent(data: bytes) -> int:
    return len(data) - len(data.lstrip(b" "))


def _splits_differ(pair: Pair, example: DiffExample) -> bool:
    """Tell whether, on the same text, one's tokens hold what the other's pieces drop or cut."""
    text = example.text
    if pair.a.normal(text) != pair.b.normal(text) or pair.uses_added(example) or not pair.recut(example):
        return False
    a, b = _pieces(pair.a, text), _pieces(pair.b, text)
    return a != b and (b"".join(a) != b"".join(b) or pair.crosses_cut(example))


def _describe_splits(pair: Pair, text: str) -> str:
    def describe(side: Side) -> str:
        pieces, fields = _pieces(side, text), {"one": side.letter, "text": quote(text)}
        if pieces != [side.normal(text).encode()]:
            return say("{one} cuts {text} into {pieces}.", pieces=in_pieces(pieces), **fields)
        if side.stages.cuts_text:
            return say("{one} keeps {text} whole.", **fields)
        return say("{one} has no pre-tokenizer, and keeps {text} whole.", **fields)

    return sentences(describe(pair.a), describe(pair.b))


def _digits(side: Side, one: str) -> str | None:
    sizes = [len(piece) for piece in _pieces(side, LONG_NUMBER)]
    if sum(sizes) != len(LONG_NUMBER):
        return None
    if len(sizes) == 1:
        return say("{one} sets no limit on the digits in a token.", one=one)
    if max(sizes) == 1:
        return say("{one} splits digits one by one.", one=one)
    if sizes[0] < sizes[-1]:
        return say("{one} keeps up to {count} digits together, from the right.", one=one, count=max(sizes))
    return say("{one} keeps up to {count} digits together.", one=one, count=max(sizes))


def _spaces(side: Side, one: str) -> str | None:
    return {
        (b"a", b" word"): say("{one} attaches a space to the word after it.", one=one),
        (b"a ", b"word"): say("{one} attaches a space to the word before it.", one=one),
        (b"a", b" ", b"word"): say("{one} keeps a space apart from the words around it.", one=one),
        (b"a", b"word"): say("{one} drops the spaces between words.", one=one),
        (b"a word",): say("{one} does not cut between words.", one=one),
    }.get(tuple(_pieces(side, "a word")))


def _dummy_space(pair: Pair) -> Iterator[Observation]:
    def spaces(side: Side, text: str) -> int:
        return _indent(b"".join(side.stages.split(text)))

    for x, y in pair.both_ways:
        if spaces(x, "word") and not y.marks_first_word and not x.normalizer_adds_space:
            yield from extra_space(pair, x, y)
        elif spaces(x, "word") and spaces(y, "word"):
            if spaces(x, " word") > spaces(y, " word") and x.normal(" word") == y.normal(" word"):
                claim = say(
                    "{one} adds a space even to a text that starts with one; {other} does not.",
                    one=x.letter,
                    other=y.letter,
                )
                yield from (Observation(claim, example) for example in pair.run([" word"]))
            yield from _space_after_token(pair, x, y)


def _space_after_token(pair: Pair, x: Side, y: Side) -> Iterator[Observation]:
    def adds_space(side: Side, example: DiffExample) -> bool:
        ids, token = pair.ids(side, example), side.added[example.text.removesuffix("word")]
        return token.id in ids[:-1] and side.tokens[ids[ids.index(token.id) + 1]].data.startswith(b" ")

    names = [name for name in x.tokenizer.special_tokens if name in x.added and name in y.added]
    texts = (f"{name}word" for name in names[:3])
    if example := pair.find(texts, lambda e: adds_space(x, e) and not adds_space(y, e), Mode.SPECIAL):
        claim = say(
            "{one} adds a space after a special token too; {other} does not.", one=x.letter, other=y.letter
        )
        yield Observation(claim, example)


def _without_a_cut(pair: Pair) -> Iterator[Observation]:
    """Describe settings that differ, though no token lies across a cut."""
    a, b = pair.a.stages, pair.b.stages
    written = say(
        "The pre-tokenizers are written differently: {changes}.",
        changes=describe_change(*pair.settings("pre_tokenizer")),
    )
    if isinstance(a, JsonStages) and isinstance(b, JsonStages) and pair.same_pieces:
        alike = (e for e in pair.disagreements if a.normalize(e.text) == b.normalize(e.text))
        if example := next((e for e in alike if a.spell_pieces(e.text) != b.spell_pieces(e.text)), None):
            yield Observation(written, example)
            return
    comparable = (text for text in probes.ALL if pair.a.normal(text) == pair.b.normal(text))
    apart = (text for text in comparable if _pieces(pair.a, text) != _pieces(pair.b, text))
    if a.cuts_text and b.cuts_text and (texts := list(islice(apart, 1))):
        yield Observation(_describe_splits(pair, texts[0]), None)
    elif pair.same_format:
        yield Observation(written, None)
