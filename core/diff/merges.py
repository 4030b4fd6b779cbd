"""Differences in how the model chooses among tokens that both have: merges, scores, or the algorithm."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from ..explain.json_stages import JsonStages
from ..formats import Kind
from ..text.messages import say, say_count, sentences
from ..text.spelling import quote
from .findings import DiffExample, Observation
from .pair import Pair, Side
from .wording import contrast, describe_change, in_pieces

MAX_SUSPECTS = 40
MAX_NEIGHBOURS = 3000
SCORE_TOLERANCE = 1e-4  # One file may hold in single precision what the other holds in double.


def compare(pair: Pair) -> list[Observation]:
    a, b = pair.a.tokenizer.algorithm, pair.b.tokenizer.algorithm
    if a != b:
        if not (methods := contrast(pair, _describe_method)):
            return []
        alike = (e for e in pair.disagreements if pair.a.normal(e.text) == pair.b.normal(e.text))
        example = _search(pair, []) or next((e for e in alike if not pair.crosses_cut(e)), None)
        return [Observation(methods, example)]
    findings = [*_merges(pair)] if a == "BPE" else [*_scores(pair)] if a == "Unigram" else []
    if pair.same_format and not pair.written_alike("model"):
        example = _search(pair, []) or (_any_recut(pair) if pair.same_pieces else None)
        claim = say(
            "The models' options differ: {changes}.", changes=describe_change(*pair.settings("model"))
        )
        findings.append(Observation(claim, example))
    elif not findings and a == "BPE" and (example := _search(pair, [])):
        claim = sentences(
            say("They join the same tokens in different ways."), _describe_outcome(pair, example)
        )
        findings.append(Observation(claim, example))
    return findings


def _describe_method(side: Side, one: str) -> str | None:
    return {
        "BPE": say("{one} merges pairs in a fixed order (BPE).", one=one),
        "Unigram": say("{one} picks the cut with the best total score (Unigram).", one=one),
        "WordPiece": say("{one} takes the longest piece that fits, from the left (WordPiece).", one=one),
        **dict.fromkeys(("WordLevel", "words"), say("{one} looks up whole words.", one=one)),
        "bytes": say("{one} gives each byte an id.", one=one),
        "characters": say("{one} gives each character an id.", one=one),
    }.get(side.tokenizer.algorithm)


def _only_merges_differ(pair: Pair, example: DiffExample) -> bool:
    """Tell whether each has every token that the other used, and no earlier stage explains the example."""
    a, b = pair.a.keys(example.ids_a), pair.b.keys(example.ids_b)
    if pair.a.marks_first_word != pair.b.marks_first_word:
        if not (a and b and a[0].lstrip() == b[0].lstrip()):
            return False
        a, b = a[1:], b[1:]
    return (
        a != b
        and all(key in pair.shared for key in a + b)
        and b"".join(a) == b"".join(b)
        and pair.a.normal(example.text) == pair.b.normal(example.text)
        and not pair.uses_added(example)
        and not pair.crosses_cut(example)
    )


def _any_recut(pair: Pair) -> DiffExample | None:
    return next(
        (e for e in pair.disagreements if pair.a.stages.split(e.text) == pair.b.stages.split(e.text)), None
    )


def _search(pair: Pair, suspects: Sequence[bytes]) -> DiffExample | None:
    """Try the suspects' own texts, then every token's, then texts in which they compete with a neighbour."""
    shows = partial(_only_merges_differ, pair)

    def texts(keys: Iterable[bytes]) -> Iterator[str]:
        return (text for key in keys for text in islice(pair.texts_of(key), 30))

    return (
        pair.find(texts(suspects[:MAX_NEIGHBOURS]), shows)
        or next(filter(shows, pair.disagreements), None)
        or pair.find(texts(_overlap_probes(pair, suspects[:MAX_SUSPECTS])), shows)
    )


def _overlap_probes(pair: Pair, suspects: Sequence[bytes]) -> Iterator[bytes]:
    """Make texts in which each suspect overlaps the tokens that start as it ends, or end as it starts."""
    if not suspects:
        return
    forwards, backwards = sorted(pair.shared), sorted(key[::-1] for key in pair.shared)

    def extend(key: bytes, ordered: list[bytes]) -> list[bytes]:
        found = []
        for cut in range(len(key)):
            tail = key[cut:]
            matching = ordered[bisect_right(ordered, tail) : bisect_left(ordered, tail + b"\xff")]
            found += [key[:cut] + other for other in matching]
        return sorted(found, key=len)[: MAX_NEIGHBOURS // len(suspects) + 100]

    for key in suspects:
        joined = extend(key, forwards) + [text[::-1] for text in extend(key[::-1], backwards)]
        yield from chain(sorted(joined, key=len), (b" " + text for text in joined), [key + key])


def _describe_outcome(pair: Pair, example: DiffExample) -> str:
    a, b = ([side.tokens[i].data for i in pair.ids(side, example)] for side in (pair.a, pair.b))
    return say(
        "A ends with {a}, and B with {b}, though each has all of these tokens.",
        a=in_pieces(a),
        b=in_pieces(b),
    )


def _merges(pair: Pair) -> Iterator[Observation]:
    first_a = pair.a.stages.priorities(a for a, _ in pair.shared.values())
    first_b = pair.b.stages.priorities(b for _, b in pair.shared.values())
    places = {key: (first_a.get(a.id), first_b.get(b.id)) for key, (a, b) in pair.shared.items()}
    order = sorted((a, b, key) for key, (a, b) in places.items() if a is not None and b is not None)
    displaced = _out_of_order([b for _, b, _ in order])
    if displaced:
        example = _search(pair, [order[at][2] for at in displaced])
        if len(displaced) > 10:
            claim: str = say(
                "They apply the {count:,} merges that they share in a different order.", count=len(order)
            )
        else:
            claim = _describe_swap(order, displaced[0])
        yield Observation(sentences(claim, example and _describe_outcome(pair, example)), example)
    for index, (side, other) in enumerate(pair.both_ways):
        if len(displaced) > 10:  # Trained apart, so the pairs that they list tell nothing more.
            return
        unmade = [
            key for key, place in places.items() if place[1 - index] is None and place[index] is not None
        ]
        if lacking := _missing_merges(pair, side, other, unmade):
            left, right = lacking[0]
            claim = say_count(
                "{other} lacks the merge {left} + {right}, though it has the token {token}.",
                "{other} lacks {count:,} merges, such as {left} + {right}, though it has the token {token}.",
                len(lacking),
                other=other.letter,
                left=quote(left),
                right=quote(right),
                token=quote(left + right),
            )
            yield Observation(claim, _search(pair, [left + right for left, right in lacking]))


def _missing_merges(pair: Pair, side: Side, other: Side, unmade: list[bytes]) -> list[tuple[bytes, bytes]]:
    """The merges of one side that the other doesn't make, though it has all three tokens."""
    if isinstance(side.stages, JsonStages) and isinstance(other.stages, JsonStages):
        theirs = {(other.key_of[left], other.key_of[right]) for left, right, _ in other.stages.table}
        ours = ([side.key_of[token_id] for token_id in merge] for merge in side.stages.table)
        return [
            (left, right)
            for left, right, result in ours
            if (left, right) not in theirs and all(key in pair.shared for key in (left, right, result))
        ]
    merges = (side.stages.last_merge(side.vocabulary[key]) for key in unmade[:MAX_NEIGHBOURS])
    halves = ((merge.left.key, merge.right.key) for merge in merges if merge)
    return [(left, right) for left, right in halves if left in pair.shared and right in pair.shared]


def _describe_swap(order: list[tuple[float, float, bytes]], at: int) -> str:
    """Name a displaced merge and the one furthest from it that it changed places with."""
    place = order[at][1]
    later = [key for _, b, key in order[at + 1 :] if b < place]
    earlier = [key for _, b, key in order[:at] if b > place]
    first, second = (order[at][2], later[-1]) if later else (earlier[0], order[at][2])
    return say(
        "A makes {first} before {second}; B makes them the other way round.",
        first=quote(first),
        second=quote(second),
    )


def _out_of_order(values: Sequence[float]) -> list[int]:
    """The places outside a longest non-decreasing subsequence: the fewest that would have to move."""
    tails: list[float] = []
    lengths = []
    for value in values:
        lengths.append(length := bisect_right(tails, value))
        tails[length : length + 1] = [value]
    wanted, outside = len(tails) - 1, []
    for at in reversed(range(len(values))):
        if lengths[at] == wanted:
            wanted -= 1
        else:
            outside.append(at)
    return outside[::-1]


def _scores(pair: Pair) -> Iterator[Observation]:
    gaps = {
        key: gap
        for key, (a, b) in pair.shared.items()
        if a.kind is Kind.ORDINARY and (gap := abs((a.score or 0) - (b.score or 0))) > SCORE_TOLERANCE
    }
    if gaps:
        suspects = sorted(gaps, key=lambda key: -gaps[key])
        a, b = pair.shared[suspects[0]]
        claim = say_count(
            "The scores differ for {count:,} token that both have: {token} scores {a:.6g} in A and {b:.6g} "
            "in B.",
            "The scores differ for {count:,} tokens that both have: {token} scores {a:.6g} in A and {b:.6g} "
            "in B.",
            len(gaps),
            token=quote(suspects[0]),
            a=a.score,
            b=b.score,
        )
        yield Observation(claim, _search(pair, suspects))
