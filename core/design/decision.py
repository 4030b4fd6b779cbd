"""Keep, extend or start again: the curves of one run, and the rule that reads them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from ..formats import Tokenizer
from ..measuring.blocks import BLOCKS
from ..progress import Progress
from ..text.messages import say
from . import outputs, pruning
from .draft import Draft
from .extending import NewToken
from .texts import encode_each

WORTH_PER_THOUSAND = 0.005  # A thousand tokens must save this share of the text's tokens.
WORTH_EXTENDING = 0.03
WORTH_STARTING_AGAIN = 0.10  # Beyond the best extension, since every embedding must be learned again.
PRUNED_SIZES = (1000, 2000, 4000, 8000, 16_000, 24_000, 32_000, 48_000, 64_000, 128_000)


class Advice(NamedTuple):
    choice: Literal["keep", "extend", "start again"]
    add: int  # The best number to add, whether or not extending is the choice.


class PrunedPoint(NamedTuple):
    size: int
    tokens: int
    cut_as_before: float
    more_unknown: int  # Unknown tokens beyond the base's. With any, `tokens` is too low.


def round_sizes(most: int) -> list[int]:
    """The points of the curve, from 0 to `most`."""
    steps = (10, 15, 20, 25, 30, 40, 50, 60, 80)
    sizes = [step * scale for scale in (1, 10, 100, 1000) for step in steps]
    return sorted({0, most, *(size for size in sizes if most / 100 <= size < most * 0.95)})


def tokens_by_size(
    extended: Tokenizer, tokens: Sequence[NewToken], documents: Sequence[str], sizes: Sequence[int]
) -> np.ndarray:
    """Count each block of documents as if only the first N tokens had been added, as sizes × blocks.

    `extended` has all of them, as its last ids. Merges apply in order, so leaving the last ones out only
    undoes them: each use of a token becomes a use of its parts. One encoding gives every size exactly.
    """
    first = max(extended.ids) + 1 - len(tokens)
    blocks = np.array_split(np.arange(len(documents)), min(BLOCKS, len(documents)))
    uses, totals = np.zeros((len(tokens), len(blocks)), np.int64), np.zeros(len(blocks), np.int64)
    for column, block in enumerate(blocks):
        ids = np.fromiter(
            chain.from_iterable(encode_each(extended, [documents[at] for at in block])), np.int64
        )
        uses[:, column] = np.bincount(ids[ids >= first] - first, minlength=len(tokens))
        totals[column] = len(ids)
    place = {token.piece: index for index, token in enumerate(tokens)}
    counts = {len(tokens): totals}
    for index, token in reversed(list(enumerate(tokens))):
        for part in token.merge or ():
            if part in place:
                uses[place[part]] += uses[index]
        totals = totals + uses[index] * (1 if token.merge else len(token.old_ids) - 1)
        if index in sizes:
            counts[index] = totals
    return np.array([counts[size] for size in sizes])


def pruned_curve(
    base: Tokenizer, draft: Draft, order: Sequence[int], documents: Sequence[str], progress: Progress
) -> list[PrunedPoint]:
    """Count the documents at several sizes, from one ranking. Only those that lose a token are cut again."""
    full, floor = len(draft.vocab), len(draft.vocab) - len(order)
    needs = np.zeros(max(draft.pieces) + 1, np.int64)  # The smallest size that keeps each id.
    needs[list(order)] = full - np.arange(len(order))
    figures = [
        (len(ids), ids.count(base.unk_id), needs[ids].max(initial=0)) for ids in encode_each(base, documents)
    ]
    tokens, unknown, needed = np.array(figures).T
    is_real = np.array([bool(document.strip()) for document in documents])
    sizes = sorted({floor, *(size for size in PRUNED_SIZES if floor * 1.2 < size < full * 0.95)} - {full})
    points = []
    for done, size in enumerate(sizes):
        progress(say("Pruning to {size:,} tokens", size=size), done, len(sizes))
        smaller = pruning.without(draft, order[: full - size], renumber=True)
        pruned, same = outputs.load_json(smaller.tokenizer_json(), base.name), needed <= size
        cuts = encode_each(pruned, [documents[at] for at in np.flatnonzero(~same).tolist()])
        count, lost = np.array([(0, 0), *((len(ids), ids.count(pruned.unk_id)) for ids in cuts)]).sum(axis=0)
        more_unknown = max(0, int(lost - unknown[~same].sum()))
        points.append(
            PrunedPoint(size, int(tokens[same].sum() + count), float(same[is_real].mean()), more_unknown)
        )
    return [*points, PrunedPoint(full, int(tokens.sum()), 1.0, 0)]


def recommend(
    tokens: Mapping[int, int], fresh_tokens: int | None, *, base_loses: bool, too_many: Collection[int] = ()
) -> Advice:
    """Choose from the held-out tokens at each number added, and those of a tokenizer trained afresh.

    The text is too small for the numbers in `too_many`, so one is chosen only if no other saves enough.
    """
    saved = {size: 1 - count / tokens[0] for size, count in tokens.items()}
    by_worth = sorted(saved, key=lambda size: WORTH_PER_THOUSAND * size / 1000 - saved[size])
    add = next(size for size in by_worth if size not in too_many)
    add = add if saved[add] >= WORTH_EXTENDING else by_worth[0]
    if fresh_tokens and (base_loses or fresh_tokens <= (1 - WORTH_STARTING_AGAIN) * min(tokens.values())):
        return Advice("start again", add)
    return Advice("extend" if saved[add] >= WORTH_EXTENDING else "keep", add)
