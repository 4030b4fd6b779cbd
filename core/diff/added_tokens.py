"""Differences in the tokens that are matched in the text before the model runs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..formats import Kind
from ..formats.tokenizer_json import JsonTokenizer
from ..text.spelling import quoted
from . import probes
from .findings import Example, Mode, Observation
from .pair import Pair, Side
from .wording import counted, some

MAX_TRIED = 30
FLAGS = {
    "lstrip": "takes the spaces before it",
    "rstrip": "takes the spaces after it",
    "single_word": "is matched only as a whole word",
    "normalized": "is matched after normalization",
}


def compare(pair: Pair) -> list[Observation]:
    common = [name for name in pair.a.added if name in pair.b.added]
    findings = []
    for side, other in sorted(pair.both_ways, key=lambda sides: -len(sides[0].added)):
        findings += [*_own(pair, side, other), *_treated_apart(pair, side, other, common)]
    if moved := [name for name in common if pair.a.added[name].id != pair.b.added[name].id]:
        name, more = moved[0], f", and {len(moved) - 1:,} more have different ids" if moved[1:] else ""
        claim = f"{quoted(name)} is {pair.a.added[name].id} in A and {pair.b.added[name].id} in B{more}."
        findings.append(Observation(claim, _search(pair, [name], partial(_given, pair, pair.a))))
    return findings


def treated_apart(pair: Pair) -> Iterator[Observation]:
    """Find the tokens that both have added, and that they match in different ways."""
    common = [name for name in pair.a.added if name in pair.b.added]
    for side, other in pair.both_ways:
        yield from _treated_apart(pair, side, other, common)


def _search(pair: Pair, names: Sequence[str], shows: Callable[[str, Example], object]) -> Example | None:
    """An example that needs no option is preferred."""
    for mode in (Mode.PLAIN, Mode.SPECIAL):
        for name in names[:MAX_TRIED]:
            text = name.replace("▁", " ") if name.strip("▁") == "" else name
            texts = [name, *probes.around(text), text.lower(), text.upper(), text.title(), f"a  {text}  b"]
            if example := pair.find(texts, partial(shows, name), mode):
                return example
    return None


def _given(pair: Pair, side: Side, name: str, example: Example) -> bool:
    token_id = side.added[name].id
    return token_id in pair.ids(side, example) and (token_id != side.tokenizer.unk_id or name in example.text)


def _own(pair: Pair, side: Side, other: Side) -> Iterator[Observation]:
    for kind in (Kind.ADDED, Kind.SPECIAL):
        names = [name for name, token in side.added.items() if token.kind is kind and name not in other.added]
        if not names:
            continue
        twins = [other.tokens.get(side.added[name].id) for name in names]
        unmarked = all(twin and twin.piece == name for name, twin in zip(names, twins, strict=True))
        has = f"{side.letter} has {counted(len(names), f'{kind.value} token')} that {other.letter}"
        if unmarked:
            claim = f"{has} holds only as ordinary vocabulary{some(names)}."
        elif len(names) > 1 and not "".join(names).strip(" ▁"):
            sizes = sorted(map(len, names))
            claim = f"{has} lacks: runs of {sizes[0]} to {sizes[-1]} spaces."
        else:
            claim = f"{has} lacks{some(names)}."
        yield Observation(claim, _search(pair, names, partial(_given, pair, side)))


def _treated_apart(pair: Pair, side: Side, other: Side, common: list[str]) -> Iterator[Observation]:
    def covered(side: Side, name: str, example: Example) -> list[tuple[int, int]]:
        spans = side.tokenizer.spans(example.text, special=example.mode is Mode.SPECIAL)
        return [(span.start, span.end) for span in spans if span.id == side.added[name].id]

    def shows(name: str, example: Example) -> bool:
        ours, theirs = covered(side, name, example), covered(other, name, example)
        return ours != theirs or (bool(ours) and pair.same_pieces and not pair.disagreements)

    def finding(names: list[str], what: str, otherwise: str) -> Observation:
        more = f" The same goes for {len(names) - 1:,} more." if names[1:] else ""
        claim = f"In {side.letter}, {quoted(names[0])} {what}; in {other.letter} {otherwise}.{more}"
        return Observation(claim, _search(pair, names, shows))

    kinds = {name: (side.added[name].kind, other.added[name].kind) for name in common}
    if names := [name for name in common if kinds[name] == (Kind.SPECIAL, Kind.ADDED)]:
        yield finding(names, "is special, and read only on request", "it is always matched")
    only_here = _flags(side) - _flags(other)
    for flag, meaning in FLAGS.items():
        if flag == "normalized" and not pair.same_format:  # Only tokenizer.json has the choice.
            continue
        if names := [name for name in common if (name, flag) in only_here]:
            yield finding(names, f"{meaning} ({flag})", "not")


def _flags(side: Side) -> set[tuple[str, str]]:
    if not isinstance(side.tokenizer, JsonTokenizer):
        return set()
    tokens = side.tokenizer.backend.get_added_tokens_decoder().values()
    return {(token.content, flag) for token in tokens for flag in FLAGS if getattr(token, flag)}
