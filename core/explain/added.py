"""Added tokens, which `tokenizers` takes out of a text before its model sees any of it."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from tokenizers import AddedToken

_WORD = regex.compile(r"\w")
_SPACES_BEFORE = regex.compile(r"(?r)\p{White_Space}*")
_SPACES_AFTER = regex.compile(r"\p{White_Space}*")


def segments(
    text: str, added: Mapping[str, tuple[int, "AddedToken"]]
) -> Iterator[tuple[int, int, int | None]]:
    """The start and end of each stretch of the text, with its id if it is an added token.

    The leftmost match wins, and of those the longest. A special token's text stays ordinary text.
    """
    present = sorted((name for name in added if name and name in text), key=len, reverse=True)
    done = 0
    for match in regex.finditer("|".join(map(regex.escape, present)), text) if present else ():
        (start, end), (token_id, token) = match.span(), added[match[0]]
        inside_word = _WORD.match(text[start - 1 : start]) or _WORD.match(text, end)
        if token.special or (token.single_word and inside_word):
            continue
        if token.lstrip and (spaces := _SPACES_BEFORE.match(text, 0, start)):
            start = max(spaces.start(), done)
        if token.rstrip and (spaces := _SPACES_AFTER.match(text, end)):
            end = spaces.end()
        if done < start:
            yield done, start, None
        yield start, end, token_id
        done = end
    if done < len(text):
        yield done, len(text), None
