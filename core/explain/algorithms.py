"""BPE, Unigram and WordPiece in their plainest form: quadratic, and meant for one word."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from ..formats import Token
from .trace import NO_ID, Merge, Segmentation

UNKNOWN_PENALTY = 10.0  # Both Unigram libraries score an unknown character this far below the worst piece.
RUNNERS_UP = 3

Join = Callable[[Token, Token], tuple[float, int | None, Token] | None]


def merge(start: Sequence[Token], join: Join) -> tuple[tuple[Merge, ...], tuple[Token, ...]]:
    """Join the pair that comes first, leftmost among equals, until none is left.

    `join` gives a pair's place in the order, its rank and the token that it makes, or None.
    """
    parts, merges = list(start), []
    offers = [join(left, right) for left, right in pairwise(parts)]
    while best := min(((offer[0], at, offer) for at, offer in enumerate(offers) if offer), default=None):
        _, at, (_, rank, result) = best
        merges.append(Merge(at, parts[at], parts[at + 1], result, rank))
        parts[at : at + 2] = [result]
        del offers[at]
        for near in range(max(at - 1, 0), min(at + 1, len(offers))):
            offers[near] = join(parts[near], parts[near + 1])
    return tuple(merges), tuple(parts)


def best_cuts(
    text: str,
    find: Callable[[str], Token | None],
    worst_score: float,
    rounded: Callable[[float], float] = float,
) -> tuple[Segmentation, ...]:
    """The cuts with the highest sum of scores, best first. Of equals, the longer last piece wins."""
    best: list[list[Segmentation]] = [[Segmentation((), 0.0)], *([] for _ in text)]
    for start, character in enumerate(text):
        for end in range(start + 1, len(text) + 1):
            token = find(text[start:end])
            if token is None and end == start + 1:
                token = missing_token(character)._replace(score=worst_score - UNKNOWN_PENALTY)
            if token is not None:
                score = token.score or 0.0
                longer = [
                    Segmentation((*cut.tokens, token), rounded(cut.score + score)) for cut in best[start]
                ]
                best[end] = sorted(best[end] + longer, key=lambda cut: -cut.score)[: 1 + RUNNERS_UP]
    return tuple(best[-1])


def longest_first(word: str, find: Callable[[str], Token | None], prefix: str) -> tuple[list[Token], str]:
    """WordPiece's tokens, and the rest of the word if no piece begins it."""
    tokens: list[Token] = []
    while word:
        for end in range(len(word), 0, -1):
            if token := find((prefix if tokens else "") + word[:end]):
                tokens.append(token)
                word = word[end:]
                break
        else:
            break
    return tokens, word


def missing_token(piece: str) -> Token:
    return Token(NO_ID, piece, piece.replace("▁", " ").encode())


def in_bytes(piece: str, find: Callable[[str], Token | None]) -> list[Token]:
    """A piece in byte-fallback tokens, or nothing if one of them is lacking."""
    found = [find(f"<0x{byte:02X}>") for byte in piece.encode()]
    return [token for token in found if token] if all(found) else []


def fill_missing(
    parts: Iterable[Token], unknown: Token | None, spell: Callable[[str], list[Token]]
) -> tuple[Token, ...]:
    """Turn each run of missing characters into bytes where `spell` can, and else into one unknown token."""
    runs: list[Token] = []
    for part in parts:
        if part.id == NO_ID and runs and runs[-1].id == NO_ID:
            part = missing_token(runs.pop().piece + part.piece)
        runs.append(part)
    return tuple(
        token
        for run in runs
        for token in ([run] if run.id != NO_ID else spell(run.piece) or [unknown or run])
    )
