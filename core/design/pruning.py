"""Drop the tokens that a text needs least.

Of a BPE, only a leaf of the merge tree is dropped: a token that no remaining one is made from. So what
remains is still reachable. A token's uses count for its parts too, since they take over once it is gone.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from math import inf

import numpy as np

from ..errors import TokenloupeError
from ..formats.sentence_piece import SPACE_MARK
from ..measuring.text import taken
from ..progress import Progress, step
from ..text.messages import advise, say
from .alphabet import Alphabet
from .draft import Draft, Pair
from .extending import check_unmarked, cut_words
from .forecast import expected_uses
from .merging import GAP
from .words import MANY, Words

MOST_WORDS = 300_000  # That tokens are compared with.
# Tokens go in this order, and within each group the least useful first.
FOREIGN, FOREIGN_CHARACTER, UNUSED, USED = range(4)


def check_prunable(draft: Draft, name: str) -> None:
    if draft.algorithm not in ("BPE", "Unigram", "WordPiece"):
        fact = say("{name} has a token for each word, so a dropped word would become unknown.", name=name)
        raise TokenloupeError(advise(fact, say("Choose a BPE, Unigram or WordPiece tokenizer."), "BASE"))
    if draft.algorithm == "BPE":
        check_unmarked(draft, name)


def smallest_size(draft: Draft, alphabet: Alphabet) -> int:
    parts = _Parts(draft, ())
    needed, waiting = set[str](), [piece for piece in draft.vocab if _stays(draft, piece, alphabet)]
    while waiting:
        if (piece := waiting.pop()) not in needed:
            needed.add(piece)
            waiting += parts.of(piece)
    return len(needed)


def drop_order(draft: Draft, words: Words, alphabet: Alphabet, progress: Progress) -> list[int]:
    """The ids of all tokens that can go, the first to go first."""
    uses, once = _uses(draft, words, step(progress, None, 0, 1, 3))
    used = set(uses)
    finder, parts = _Parts(draft, used), {}
    for done, piece in enumerate(draft.vocab):
        parts[piece] = finder.of(piece)
        if done % 20_000 == 0:
            progress(say("Ranking the tokens"), len(draft.vocab) + done, 3 * len(draft.vocab))
    order = [piece for piece in _commonest_first(draft) if not _stays(draft, piece, alphabet)]
    foreign = set() if draft.spells_everything else {p for p in order if not alphabet.spells(p)} - used
    worth = _forecast(draft, [piece for piece in order if piece not in foreign], uses, once, words)
    worth |= dict.fromkeys(foreign, 0.0)
    for piece in sorted(order, key=len, reverse=True):
        for part in parts[piece]:
            if part in worth:
                worth[part] += worth[piece]

    def group(piece: str) -> int:
        if piece in used:
            return USED
        if piece not in foreign:
            return UNUSED
        return FOREIGN_CHARACTER if len(draft.bare(piece)) == 1 else FOREIGN

    entries = {
        piece: (group(piece), worth[piece] * max(len(parts[piece]) - 1, 1), -rank, piece)
        for rank, piece in enumerate(order)
    }
    needs = parts if draft.algorithm == "BPE" else {}
    children = Counter(part for own in needs.values() for part in own)
    leaves = [entry for piece, entry in entries.items() if not children[piece]]
    heapq.heapify(leaves)
    dropped = []
    while leaves:
        piece = heapq.heappop(leaves)[-1]
        dropped.append(draft.vocab[piece])
        for part in needs.get(piece, ()):
            children[part] -= 1
            if not children[part] and part in entries:
                heapq.heappush(leaves, entries[part])
    return dropped


def without(draft: Draft, dropped: Sequence[int], *, renumber: bool) -> Draft:
    """Remove these tokens. `renumber` closes the gaps, and keeps the order of the ids."""
    kept = sorted(draft.pieces.keys() - set(dropped))
    return draft.with_vocab({draft.pieces[old]: new if renumber else old for new, old in enumerate(kept)})


def longest_first(draft: Draft, piece: str, leaving_out: str = "") -> list[str]:
    """Cut a piece as WordPiece does, and "##ing" as the inside of a word."""
    parts, rest = [], piece
    while rest != draft.prefix:
        shortest = len(rest) - len(draft.bare(rest)) + 1
        starts = (rest[:end] for end in range(len(rest), shortest - 1, -1))
        found = next((start for start in starts if start in draft.vocab and start != leaving_out), None)
        parts.append(found or str(draft.unknown))
        rest = draft.prefix + rest[len(found) if found else shortest :]
    return parts


def _stays(draft: Draft, piece: str, alphabet: Alphabet) -> bool:
    """Tell whether a token must stay. It can go if others spell it, or if its script is given up."""
    if piece in draft.reserved or piece in draft.pinned or not piece:
        return True
    text = draft.bare(piece)
    if draft.spells_everything:
        return len(text) == 1 and (piece == SPACE_MARK or len(_as_byte_tokens(draft, piece)) < 2)
    singles = [piece[: len(piece) - len(text) + 1], *(draft.prefix + character for character in text[1:])]
    return (len(text) == 1 or not all(map(draft.vocab.__contains__, singles))) and alphabet.spells(text)


def _as_byte_tokens(draft: Draft, character: str) -> tuple[str, ...]:
    tokens = tuple(f"<0x{byte:02X}>" for byte in character.encode())
    return tokens if all(token in draft.byte_tokens for token in tokens) else ()


def _commonest_first(draft: Draft) -> list[str]:
    """The tokens, from the commonest in the maker's text to the rarest."""
    pieces = [piece for _, piece in sorted(draft.pieces.items())]
    if draft.algorithm == "Unigram":
        pieces.sort(key=lambda piece: -draft.scores.get(piece, 0))
    return pieces


def _forecast(
    draft: Draft, pieces: list[str], uses: dict[str, float], once: set[str], words: Words
) -> dict[str, float]:
    if not pieces:
        return {}
    commonest = taken(words.text, np.argsort(-words.weight, kind="stable")[:MOST_WORDS]).to_pylist()
    expected = expected_uses(
        [_with_space(draft, piece) for piece in pieces],
        np.array([uses.get(piece, 0.0) for piece in pieces]),
        np.array([piece in once for piece in pieces]),
        [_with_space(draft, word) for word in commonest],
    )
    return dict(zip(pieces, expected.tolist(), strict=True))


def _with_space(draft: Draft, piece: str) -> str:
    """A token's text, with a space before it if it starts a word."""
    text = draft.data(piece).decode(errors="surrogateescape")
    return " " + text if draft.prefix and not piece.startswith(draft.prefix) else text


def _uses(draft: Draft, words: Words, progress: Progress) -> tuple[dict[str, float], set[str]]:
    """Count each token that the text uses, by the weights of its words, and find those in one passage."""
    ids, word = cut_words(draft, words, progress)
    ids, word = ids[ids != GAP], word[ids != GAP]
    uses = np.bincount(ids, words.weight[word])
    once = np.bincount(ids, 1 + (words.passage[word] == MANY)) == 1
    return (
        {draft.pieces[token_id]: uses[token_id] for token_id in np.flatnonzero(uses).tolist()},
        {draft.pieces[token_id] for token_id in np.flatnonzero(once).tolist()},
    )


class _Parts:
    """What a token is cut into once it is dropped. A BPE token can't be reached without these."""

    def __init__(self, draft: Draft, seen: Collection[str]) -> None:
        self._draft, self._seen = draft, seen
        self._ranks: dict[Pair, float] = {merge: rank for rank, merge in enumerate(draft.merges)}
        self._ways = ways = Counter(map("".join, draft.merges))
        self._only = {piece: merge for merge in draft.merges if ways[piece := "".join(merge)] == 1}

    def of(self, piece: str) -> Sequence[str]:
        draft = self._draft
        if len(piece) == 1:
            return _as_byte_tokens(draft, piece)
        if draft.algorithm == "BPE":
            return self._only.get(piece) or (self._last_merge(piece) if piece in self._ways else ())
        if piece not in self._seen or piece in draft.reserved:  # With no tree, parts serve only to count.
            return ()
        return self._next_best(piece) if draft.algorithm == "Unigram" else longest_first(draft, piece, piece)

    def _last_merge(self, piece: str) -> Sequence[str]:
        """Find the merge that makes a token. Several may spell it, but its own text always reaches one."""
        parts, rank = list(piece), self._ranks.get
        ranks = [rank(pair, inf) for pair in pairwise(parts)]
        while len(parts) > 2 and (best := min(ranks)) < inf:
            at = ranks.index(best)
            parts[at] += parts.pop(at + 1)
            del ranks[at]
            if at:
                ranks[at - 1] = rank((parts[at - 1], parts[at]), inf)
            if at < len(ranks):
                ranks[at] = rank((parts[at], parts[at + 1]), inf)
        return parts

    def _next_best(self, piece: str) -> Sequence[str]:
        """The best cut into shorter pieces."""
        scores = self._draft.scores
        best: list[tuple[float, tuple[str, ...]]] = [(0.0, ())]
        for end in range(1, len(piece) + 1):
            parts = [(start, piece[start:end]) for start in range(end) if end - start < len(piece)]
            ways = [
                (best[at][0] + scores[part], (*best[at][1], part)) for at, part in parts if part in scores
            ]
            best.append(max(ways, default=(-inf, ())))
        return best[-1][1]
