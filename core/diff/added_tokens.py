"""Differences in the tokens that are matched in the text before the model runs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..formats import Kind
from ..formats.tokenizer_json import JsonTokenizer
from ..text.messages import say, say_count, sentences
from ..text.spelling import quote
from . import probes
from .findings import DiffExample, Mode, Observation
from .pair import Pair, Side
from .wording import examples, space_runs

MAX_TRIED = 30
FLAGS = ("lstrip", "rstrip", "single_word", "normalized")


def compare(pair: Pair) -> list[Observation]:
    findings = []
    for side, other in sorted(pair.both_ways, key=lambda sides: -len(sides[0].added)):
        findings += [*_only_in(pair, side, other), *matched_differently(pair, side, other)]
    if moved := [name for name in pair.shared_added if pair.a.added[name].id != pair.b.added[name].id]:
        name = moved[0]
        claim = sentences(
            say(
                "{token} is {a} in A and {b} in B.",
                token=quote(name),
                a=pair.a.added[name].id,
                b=pair.b.added[name].id,
            ),
            say("{count:,} more have different ids.", count=len(moved) - 1) if moved[1:] else None,
        )
        findings.append(Observation(claim, _search(pair, [name], partial(_gives_token, pair, pair.a))))
    return findings


def _search(
    pair: Pair, names: Sequence[str], shows: Callable[[str, DiffExample], object]
) -> DiffExample | None:
    """Find an example, if possible one that needs no option."""
    for mode in (Mode.PLAIN, Mode.SPECIAL):
        for name in names[:MAX_TRIED]:
            text = name.replace("▁", " ") if name.strip("▁") == "" else name
            texts = [name, *probes.around(text), text.lower(), text.upper(), text.title(), f"a  {text}  b"]
            if example := pair.find(texts, partial(shows, name), mode):
                return example
    return None


def _gives_token(pair: Pair, side: Side, name: str, example: DiffExample) -> bool:
    token_id = side.added[name].id
    return token_id in pair.ids(side, example) and (token_id != side.tokenizer.unk_id or name in example.text)


def _only_in(pair: Pair, side: Side, other: Side) -> Iterator[Observation]:
    for kind in (Kind.ADDED, Kind.SPECIAL):
        names = [name for name, token in side.added.items() if token.kind is kind and name not in other.added]
        if not names:
            continue
        twins = [other.tokens.get(side.added[name].id) for name in names]
        unmarked = all(twin and twin.piece == name for name, twin in zip(names, twins, strict=True))
        sides, count = {"one": side.letter, "other": other.letter}, len(names)
        if kind is Kind.ADDED:
            lacks = say_count(
                "{one} has {count:,} added token that {other} lacks.",
                "{one} has {count:,} added tokens that {other} lacks.",
                count,
                **sides,
            )
        else:
            lacks = say_count(
                "{one} has {count:,} special token that {other} lacks.",
                "{one} has {count:,} special tokens that {other} lacks.",
                count,
                **sides,
            )
        is_spaces = count > 1 and not "".join(names).strip(" ▁")
        ordinary = say_count(
            "In {other} it is ordinary vocabulary.",
            "In {other} they are ordinary vocabulary.",
            count,
            other=other.letter,
        )
        claim = sentences(
            lacks, space_runs(names) if is_spaces else examples(names), ordinary if unmarked else None
        )
        yield Observation(claim, _search(pair, names, partial(_gives_token, pair, side)))


def matched_differently(pair: Pair, side: Side, other: Side) -> Iterator[Observation]:
    """Find the tokens that both have added, and that they match in different ways."""

    def spans_of(side: Side, name: str, example: DiffExample) -> list[tuple[int, int]]:
        spans = side.tokenizer.spans(example.text, special=example.mode is Mode.SPECIAL)
        return [(span.start, span.end) for span in spans if span.id == side.added[name].id]

    def shows(name: str, example: DiffExample) -> bool:
        ours, theirs = spans_of(side, name, example), spans_of(other, name, example)
        return ours != theirs or (bool(ours) and pair.same_pieces and not pair.disagreements)

    def observe(names: list[str], claim: str) -> Observation:
        more = say("The same goes for {count:,} more.", count=len(names) - 1) if names[1:] else None
        return Observation(sentences(claim, more), _search(pair, names, shows))

    common = pair.shared_added
    kinds = {name: (side.added[name].kind, other.added[name].kind) for name in common}
    if names := [name for name in common if kinds[name] == (Kind.SPECIAL, Kind.ADDED)]:
        claim = say(
            "In {one}, {token} is special, and read only on request; in {other} it is always matched.",
            one=side.letter,
            token=quote(names[0]),
            other=other.letter,
        )
        yield observe(names, claim)
    only_here = _flags(side) - _flags(other)
    for flag in FLAGS:
        if flag == "normalized" and not pair.same_format:  # Only tokenizer.json has the choice.
            continue
        if names := [name for name in common if (name, flag) in only_here]:
            yield observe(names, _describe_flag(flag, one=side.letter, token=quote(names[0])))


def _describe_flag(flag: str, **fields: str) -> str:
    return {
        "lstrip": say("Only in {one}, {token} takes the spaces before it (lstrip).", **fields),
        "rstrip": say("Only in {one}, {token} takes the spaces after it (rstrip).", **fields),
        "single_word": say("Only in {one}, {token} must be a whole word (single_word).", **fields),
        "normalized": say("Only in {one}, {token} is matched after normalization.", **fields),
    }[flag]


def _flags(side: Side) -> set[tuple[str, str]]:
    if not isinstance(side.tokenizer, JsonTokenizer):
        return set()
    tokens = side.tokenizer.backend.get_added_tokens_decoder().values()
    return {(token.content, flag) for token in tokens for flag in FLAGS if getattr(token, flag)}
