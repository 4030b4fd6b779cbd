"""Which vocabularies are related, from the ordinary tokens that they share."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import query

FAMILY_ABOVE = 0.5


class Clusters(NamedTuple):
    order: list[str]  # Related vocabularies are next to each other.
    families: list[list[str]]  # Runs of `order` whose mean similarity reached FAMILY_ABOVE.


def shared_matrix(overlap: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The store's `overlap` as a square, for those of `names` that it has. A pair that it lacks is NaN."""
    square = overlap.pivot(index="a", columns="b", values="shared")
    known = [name for name in names if name in square.index]
    return square.reindex(index=known, columns=known).astype(float)


def similarity(shared: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Divide the shared tokens by those that either has ("jaccard"), or by the smaller's ("smaller")."""
    sizes = np.diag(shared)
    either = np.add.outer(sizes, sizes) - shared.to_numpy()
    whole = either if measure == "jaccard" else np.minimum.outer(sizes, sizes)
    return shared / np.where(whole > 0, whole, np.nan)


def cluster(similar: pd.DataFrame) -> Clusters:
    """Cluster by average linkage. At each join, both runs are turned so that their most alike ends meet."""
    alike = similar.fillna(0).to_numpy()
    runs = {place: [place] for place in range(len(alike))}
    between = np.where(np.eye(len(alike), dtype=bool), -np.inf, alike)
    family = list(runs)
    while len(runs) > 1:
        a, b = map(int, np.unravel_index(between.argmax(), between.shape))
        left, right = runs[a], runs.pop(b)
        if between[a, b] >= FAMILY_ABOVE:
            family = [a if place in right else name for place, name in enumerate(family)]
        between[a] = between[:, a] = np.average(between[[a, b]], axis=0, weights=[len(left), len(right)])
        between[b] = between[:, b] = -np.inf
        turns = [(x, y) for x in (left, left[::-1]) for y in (right, right[::-1])]
        left, right = max(turns, key=lambda turn: alike[turn[0][-1], turn[1][0]])
        runs[a] = left + right
    order = [place for run in runs.values() for place in run]
    families: dict[int, list[str]] = {}
    for place in order:
        families.setdefault(family[place], []).append(similar.index[place])
    return Clusters(list(similar.index[order]), [names for names in families.values() if len(names) > 1])


def one_side(table: Path, other: Path, *, shared: bool) -> np.ndarray:
    """The ids of the ordinary tokens that `other` has too, or that it lacks. Duplicates are listed once."""
    clauses = f"""WHERE id IN (SELECT min(id) FROM tokens WHERE kind = 'ordinary' GROUP BY key)
        AND {"" if shared else "NOT"} key IN (SELECT key FROM read_parquet(?) WHERE kind = 'ordinary')"""
    return query.ids(table, f"{clauses} ORDER BY id", str(other))
