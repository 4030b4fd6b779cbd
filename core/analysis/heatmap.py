"""Every tokenizer's tokens on every corpus, as a multiple of the best's or of a baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..store.snapshot import Snapshot
from .ranking import Grid, judge
from .tokenizers import precedence


@dataclass(frozen=True)
class Relative:
    """Frames of tokenizers × corpora. `ratio` is null where text is lost or nothing was measured."""

    ratio: pd.DataFrame
    fidelity: pd.DataFrame
    """0 exact, 1 rewrites, 2 loses, NaN not measured."""
    wins: pd.Series
    """On how many corpora each tokenizer needs the fewest tokens."""
    mean: pd.Series
    """The geometric mean against the best; null for a row with an empty cell."""
    tokenizers: pd.DataFrame
    """As `ranking.judge` gives them, by id."""
    baseline_gaps: int
    """How many corpora the baseline loses or lacks."""


def relative(
    snapshot: Snapshot,
    corpora: Sequence[str],
    baseline: str | None = None,
    *,
    bos_eos: bool = False,
    hide_rewrites: bool = False,
) -> Relative:
    """Divide the tokens by the best's or the baseline's. Rows that keep all the text come first."""
    grid = Grid.of(snapshot, corpora, bos_eos)
    fidelity = pd.DataFrame(grid.fidelity, grid.tokenizers, grid.corpora)
    tokens = pd.DataFrame(grid["tokens"], grid.tokenizers, grid.corpora)
    tokens = tokens.where((fidelity < 2) & (tokens > 0))
    divisor = None if baseline is None else tokens.reindex([baseline]).iloc[0]
    if hide_rewrites:
        tokens = tokens[~(fidelity == 1).any(axis=1)]
    to_best = tokens / tokens.min()
    keys = pd.DataFrame({"gaps": to_best.isna().sum(axis=1), "mean": np.log(to_best).mean(axis=1)})
    order = keys.assign(place=precedence(keys.index)).sort_values(["gaps", "mean", "place"]).index
    ratio = to_best if divisor is None else tokens / divisor
    wins, mean = (to_best == 1).sum(axis=1), np.exp(keys["mean"].where(keys["gaps"] == 0))
    rows = judge(snapshot, grid).set_axis(grid.tokenizers)
    gaps = 0 if divisor is None else int(divisor.isna().sum())
    return Relative(ratio.loc[order], fidelity.loc[order], wins[order], mean[order], rows.loc[order], gaps)
