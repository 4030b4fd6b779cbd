"""Differences in which tokens exist, and in their ids."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import regex

from ..formats import Kind, Token
from ..text.messages import listed, say, say_count, sentences
from ..text.scripts import CLASSES, SCRIPTS, script_name
from ..text.spelling import quote
from .findings import DiffExample, Observation
from .pair import Pair, Side
from .wording import examples, space_runs

MAX_TRIED = 2000
SPACE_RUNS = say("runs of spaces")
_PLAINER = {"Han": say("Chinese characters"), "Kana": say("kana")}
_GROUPS = {
    SPACE_RUNS: r" +$",
    say("whitespace"): r"\s+$",
    say("numbers"): r"\s*\p{N}+$",
    say("punctuation and symbols"): r"[\s\p{P}\p{S}]+$",
    **{_PLAINER.get(name) or script_name(name): rf"\P{{L}}*{CLASSES[name]}" for name in SCRIPTS},
}
_GROUP = regex.compile("|".join(f"({pattern})" for pattern in _GROUPS.values()))
_GROUP_NAMES = list(_GROUPS)


def compare(pair: Pair) -> list[Observation]:
    if pair.same_pieces:
        return []
    own = {side.letter: _only_in(side, other) for side, other in pair.both_ways}
    moved = [key for key, (a, b) in pair.shared.items() if a.id != b.id]
    findings = []
    for side, other in sorted(pair.both_ways, key=lambda sides: -len(own[sides[0].letter])):
        if tokens := own[side.letter]:
            lead = _describe_surplus(pair, side, other, len(tokens), bool(own[other.letter]), bool(moved))
            findings.append(_observe_missing(pair, side, lead, tokens))
    findings += _numbers(pair)
    if moved:
        findings.append(_observe_new_ids(pair, moved))
    return findings


def _describe_surplus(pair: Pair, side: Side, other: Side, count: int, mutual: bool, moved: bool) -> str:
    fields = {"one": side.letter, "other": other.letter}
    if mutual:
        return say_count(
            "{one} has {count:,} token that {other} lacks.",
            "{one} has {count:,} tokens that {other} lacks.",
            count,
            **fields,
        )
    sizes = {"shared": len(pair.shared), "count": count}
    if moved:
        return say(
            "{one} has the larger vocabulary: all {shared:,} tokens of {other}, and {count:,} more.",
            **fields,
            **sizes,
        )
    return say(
        "{one} has the larger vocabulary: all {shared:,} tokens of {other} under the same ids, and "
        "{count:,} more.",
        **fields,
        **sizes,
    )


def _only_in(side: Side, other: Side) -> list[Token]:
    """List one side's tokens that the other lacks. One that the other only marks as added is shared."""
    return [
        token
        for key, token in side.vocabulary.items()
        if key not in other.vocabulary
        and not ((twin := other.tokens.get(token.id)) and (twin.piece == token.piece or twin.key == key))
    ]


def _example(pair: Pair, side: Side, tokens: Sequence[Token]) -> DiffExample | None:
    """A text that gives one of these tokens: if possible, one that the earlier stages treat alike."""
    wanted = {token.id for token in tokens}
    likeliest = sorted(tokens[: MAX_TRIED * 5], key=_legibility)[:MAX_TRIED]
    texts = [text for token in likeliest for text in islice(pair.texts_of(token.key), 40)][: MAX_TRIED * 5]
    framed = (frame.format(text) for text in texts[:MAX_TRIED] for frame in ("a{}", "{} b", "{}b", "1{}"))
    fallback = None
    used = (e for e in pair.run(chain(texts, framed)) if wanted.intersection(pair.ids(side, e)))
    for example in islice(used, 300):
        alike = pair.a.normal(example.text) == pair.b.normal(example.text)
        if alike and not pair.uses_added(example) and not pair.crosses_cut(example):
            return example
        fallback = fallback or example
    return fallback


def _observe_missing(pair: Pair, side: Side, lead: str, tokens: list[Token]) -> Observation:
    groups = Counter(map(_group, tokens))
    if set(groups) == {SPACE_RUNS} and len(tokens) > 1:
        claim = sentences(lead, space_runs([token.data for token in tokens]))
    else:
        shown = sorted(tokens[: MAX_TRIED * 5], key=_legibility)
        marked = side.tokenizer.algorithm == "WordPiece"
        claim = sentences(
            lead, examples([t.piece if marked or t.kind is Kind.BYTE else t.data for t in shown])
        )
        if len(tokens) >= 20:
            common = [(name, n / len(tokens)) for name, n in groups.most_common(3) if name]
            shares = [
                say("{share:.0%} {group}", share=share, group=name) for name, share in common if share >= 0.05
            ]
            claim = sentences(claim, say("They are {shares}.", shares=listed(shares)) if shares else None)
    return Observation(claim, _example(pair, side, tokens))


def _numbers(pair: Pair) -> Iterator[Observation]:
    """Compare the tokens of digits. SentencePiece splits digits in training, so only these show it."""
    numbers = {
        side.letter: [t for key, t in side.vocabulary.items() if len(key) > 1 and key.isdigit()]
        for side in (pair.a, pair.b)
    }
    for side, other in pair.both_ways:
        if numbers[side.letter] and not numbers[other.letter] and not other.stages.cuts_text:
            claim = say(
                "{other} has no token of several digits, so it spells numbers digit by digit; {one} has "
                "{count:,}.",
                other=other.letter,
                one=side.letter,
                count=len(numbers[side.letter]),
            )
            if example := _example(pair, side, numbers[side.letter]):
                yield Observation(claim, example)


def _observe_new_ids(pair: Pair, moved: list[bytes]) -> Observation:
    keys = sorted(moved[:MAX_TRIED], key=lambda key: _legibility(pair.shared[key][0]))
    wanted = {pair.shared[key][0].id: key for key in keys}
    texts = [text for key in keys for text in islice(pair.texts_of(key), 20)]

    def uses_one(example: DiffExample) -> set[bytes]:
        return {wanted[i] for i in example.ids_a if i in wanted}.intersection(pair.b.keys(example.ids_b))

    example = pair.find(texts, lambda e: uses_one(e) and not pair.recut(e)) or pair.find(texts, uses_one)
    key = max(sorted(uses_one(example)), key=len) if example else keys[0]
    a, b = pair.shared[key]
    claim = say_count(
        "Of the {shared:,} tokens that both have, {count:,} has a different id: {token} is {a} in A and {b} "
        "in B.",
        "Of the {shared:,} tokens that both have, {count:,} have different ids: {token} is {a} in A and {b} "
        "in B.",
        len(moved),
        shared=len(pair.shared),
        token=quote(key),
        a=a.id,
        b=b.id,
    )
    return Observation(claim, example)


def _legibility(token: Token) -> tuple[bool, bool]:
    """Give a sort key that puts words first, as they make the clearest examples."""
    text = token.data.decode(errors="replace").strip()
    return not (len(set(text)) > 2 and text.isalpha()), not token.key.startswith(b" ")


def _group(token: Token) -> str:
    if token.kind is Kind.BYTE:
        return say("byte-fallback tokens")
    try:
        found = _GROUP.match(token.data.decode())
    except UnicodeDecodeError:
        return say("parts of characters")
    return _GROUP_NAMES[found.lastindex - 1] if found and found.lastindex else ""
