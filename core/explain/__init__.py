"""How a tokenizer gets from a text to its ids, replayed one step at a time.

The library's own normalizer and pre-tokenizer are run where it exposes them. The model is replayed
here, since no library reports its merges, and the outcome is then compared with the library's ids.
"""

from ..errors import TokenloupeError
from ..formats import Tokenizer, repair
from ..formats.base import wrap_errors
from ..text.messages import say
from .pipelines import pipeline
from .trace import NO_ID, Merge, Method, Steps, WordSteps

__all__ = ["MAX_CHARS", "NO_ID", "Merge", "Method", "Steps", "WordSteps", "merged_from", "steps"]

MAX_CHARS = 200


def steps(tokenizer: Tokenizer, text: str) -> Steps:
    """Replay how a tokenizer from `load` cuts a text of up to 200 characters.

    `matches` says whether the replay ended in the library's ids.

    >>> replay = steps(load("llama3"), " the")
    >>> [merge.result.data for merge in replay.words[0].merges], replay.matches
    ([b' t', b' th', b' the'], True)
    """
    if len(text) > MAX_CHARS:
        raise TokenloupeError(
            say(
                "Steps are shown for {limit} characters at most, and this is {count:,}. Choose a word.",
                limit=MAX_CHARS,
                count=len(text),
            )
        )
    text = repair(text)
    ids = tokenizer.encode(text)
    fault = say("The steps of {name} could not be replayed", name=tokenizer.name)
    with wrap_errors(fault, say("Its ids are not affected.")):
        normalized, words = pipeline(tokenizer).replay(text)
    return Steps(text, normalized, tuple(words), tuple(ids))


def merged_from(tokenizer: Tokenizer, token_id: int) -> tuple[int, int, int | None] | None:
    """Give the left id, the right id and the rank of the merge that makes a token, or None if none does.

    A rank is the merge's place in a merge list, from 0, or the token's rank in a rank file.
    SentencePiece orders merges by score, and has no rank.

    >>> llama = load("llama3")
    >>> left, right, rank = merged_from(llama, 279)
    >>> llama.token_bytes(left), llama.token_bytes(right), rank
    (b' th', b'e', 279)
    """
    merge = pipeline(tokenizer).last_merge(tokenizer.token(token_id))
    if merge is None or NO_ID in (merge.left.id, merge.right.id):
        return None
    return merge.left.id, merge.right.id, merge.rank
