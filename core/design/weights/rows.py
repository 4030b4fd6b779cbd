"""Where each row of the new model comes from.

A kept token's row is copied. A new token's starts at the mean row, and moves towards each of the old pieces
that spell it. As an output it should score below its first piece, the further the more rarely that piece goes
on this way. As an input it should stand for its last piece, which says what comes next. One mix serves both,
so a tied matrix stays tied. benchmarks/new_rows.py compares it with others.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from ..draft import Draft

ROWS_AT_ONCE = 4096


class Spelling(NamedTuple):
    """A new token."""

    old_ids: Sequence[int]
    share: float  # Its part of the uses of all tokens that start with its first piece.
    frequency: float  # Its uses, over those of the median new token.


def piece_weights(spelling: Spelling) -> list[float]:
    """Weigh the old pieces. The numbers were fitted to SmolLM2-135M on held-out Dutch web text."""
    count, common = len(spelling.old_ids), 0.026 * log(spelling.frequency)
    first = 0.53 + 0.04 * log(spelling.share) - 0.18 * (1 - 2 / count) + common
    return [first, *[0.08 / max(count - 2, 1)] * (count - 2), 0.41 + common]


@dataclass(frozen=True)
class RowPlan:
    sources: np.ndarray  # For each row, the old row to copy, or -1.
    spellings: Mapping[int, Spelling]
    moved: Mapping[int, int]  # The new id of each old one that stays.
    tokens: int  # The old rows that hold tokens. Any others are padding.

    @property
    def rows(self) -> int:
        return len(self.sources)

    def apply(self, axis: int, old: np.ndarray) -> Iterator[np.ndarray]:
        """Give the new tensor's values in order, in parts if the vocabulary is its first axis."""
        old = np.moveaxis(old, axis, 0)
        mean = old[: self.tokens].mean(axis=0, dtype=np.float64)
        step = self.rows if axis else ROWS_AT_ONCE
        for start in range(0, self.rows, step):
            sources = self.sources[start : start + step]
            new = old[sources]
            for at in np.flatnonzero(sources < 0).tolist():
                new[at] = mean
                if spelling := self.spellings.get(start + at):
                    pieces = old[list(spelling.old_ids)].astype(np.float64) - mean
                    new[at] = mean + np.tensordot(piece_weights(spelling), pieces, 1)
            yield np.moveaxis(new, 0, axis)


def row_count(
    base: Draft, new_ids: int, old_rows: int, named_ids: Collection[int], *, renumbers: bool
) -> int:
    """Count the new rows. Padding goes unless new tokens fit in it, and a config's own row moves last."""
    spare = sum(at not in base.pieces for at in named_ids)
    if not renumbers and new_ids == max(base.pieces) + 1:
        return old_rows
    return new_ids + spare if renumbers else max(new_ids + spare, old_rows)


def plan_rows(
    base: Draft,
    new: Draft,
    token_map: Mapping[int, Sequence[int]],
    uses: np.ndarray,
    old_rows: int,
    named_ids: Collection[int],
) -> RowPlan:
    """Plan where each row of the new model comes from. `uses` counts each new id in the training text."""
    kept = {base.vocab[piece]: at for piece, at in new.vocab.items() if piece in base.vocab}
    renumbers, end = len(new.vocab) < len(base.vocab), max(new.pieces) + 1
    rows = row_count(base, end, old_rows, named_ids, renumbers=renumbers)
    spare = [] if len(new.vocab) == len(base.vocab) else sorted(set(named_ids) - base.pieces.keys())
    moved = kept | {at: rows - len(spare) + place for place, at in enumerate(spare)}
    sources = np.array([at if at < old_rows and at not in new.pieces else -1 for at in range(rows)])
    for old, at in moved.items():
        if old < old_rows:
            sources[at] = old

    spelled = {at: token_map[at] for piece, at in new.vocab.items() if piece not in base.vocab}
    starting = {ids[0]: uses[kept[ids[0]]] for ids in spelled.values()}
    for at, ids in spelled.items():
        starting[ids[0]] += uses[at]
    median = np.median(uses[list(spelled)]) + 1 if spelled else 1
    spellings = {
        at: Spelling(ids, (uses[at] + 1) / (starting[ids[0]] + 2), (uses[at] + 1) / median)
        for at, ids in spelled.items()
    }
    return RowPlan(sources, spellings, moved, min(old_rows, max(base.pieces) + 1))
