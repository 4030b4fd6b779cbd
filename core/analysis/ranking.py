"""Rank tokenizers on one corpus or several. One that loses text is listed and never ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .. import catalog
from ..store.snapshot import Snapshot
from .labels import tokenizer_labels
from .tokenizers import precedence
from .units import UNITS

FIDELITIES = np.array(["exact", "rewrites", "loses"])


@dataclass(frozen=True)
class Grid:
    """Measurements as arrays of tokenizers × corpora. A pair that was not measured is NaN."""

    tokenizers: list[str]
    corpora: list[str]
    rows: pd.DataFrame
    _at: tuple[np.ndarray, np.ndarray]

    @classmethod
    def of(cls, snapshot: Snapshot, corpora: Sequence[str], bos_eos: bool = False) -> "Grid":
        rows = snapshot.compression[snapshot.compression["corpus"].isin(corpora)]
        down, tokenizers = pd.factorize(rows["tokenizer"])
        if bos_eos:
            around = snapshot.tokenizers.set_index("tokenizer")["bos_eos"].reindex(tokenizers).fillna(0)
            rows = rows.assign(tokens=rows["tokens"] + rows["documents"] * around.to_numpy(int)[down])
        across = pd.Index(corpora).get_indexer(rows["corpus"])
        return cls(tokenizers.tolist(), list(corpora), rows, (down, across))

    def __getitem__(self, column: str) -> np.ndarray:
        return self.spread(self.rows[column].to_numpy(float, na_value=np.nan))

    @cached_property
    def fidelity(self) -> np.ndarray:
        """Indexes into FIDELITIES, so that the worst of several is their maximum."""
        return self.spread(pd.Index(FIDELITIES).get_indexer(self.rows["fidelity"]))

    @property
    def loses(self) -> np.ndarray:
        return self.fidelity == 2

    @property
    def garbled_examples(self) -> list[str | None]:
        """For each tokenizer, characters that it garbles, from the corpus where it does so most often."""
        counts, examples = self.rows["garbled_documents"].to_numpy(float, na_value=0), {}
        for at in sorted(np.flatnonzero(counts), key=counts.__getitem__):
            examples[self._at[0][at]] = self.rows["garbled_example"].iat[at]
        return [examples.get(at) for at in range(len(self.tokenizers))]

    def spread(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """Put a value for each of `rows` in its cell."""
        cells = np.full((len(self.tokenizers), len(self.corpora)), np.nan)
        cells[self._at] = values
        return cells


def _describe(snapshot: Snapshot, tokenizers: Sequence[str]) -> pd.DataFrame:
    """The columns that every table of tokenizers begins with."""
    columns = ["maker", "models", "vocab_size", "note", "mine"]
    table = snapshot.tokenizers.set_index("tokenizer")[columns].reindex(tokenizers).reset_index()
    labels = tokenizer_labels(snapshot)
    table.insert(1, "name", [labels.get(id_, id_) for id_ in tokenizers])
    return table


def judge(snapshot: Snapshot, grid: Grid) -> pd.DataFrame:
    """Give a row for each tokenizer of the grid, with its fidelity on the corpora that it is measured on.

    `fidelity` and `lost_share` are the worst of them, and `loses` lists those that it loses text of.
    """
    corpora = np.array(grid.corpora, dtype=object)
    return _describe(snapshot, grid.tokenizers).assign(
        fidelity=FIDELITIES[np.nan_to_num(grid.fidelity).max(axis=1, initial=0).astype(int)],
        lost_share=np.nan_to_num(grid["lost_share"]).max(axis=1, initial=0),
        garbled_documents=np.nansum(grid["garbled_documents"], axis=1).astype(int),
        garbled_example=grid.garbled_examples,
        loses=pd.Series([corpora[row].tolist() for row in grid.loses], dtype=object),
    )


def weigh(snapshot: Snapshot, grid: Grid, factors: np.ndarray, hide_rewrites: bool) -> pd.DataFrame:
    """Total the tokenizers that are measured on all the corpora, each corpus `factors` times."""
    worst = grid.fidelity.max(axis=1, initial=0)
    totals = {column: grid[column] @ factors for column in ("bytes", "chars", "tokens")}
    return judge(snapshot, grid).assign(**totals)[~np.isnan(worst) & ~((worst == 1) & hide_rewrites)]


def rankable(table: pd.DataFrame) -> pd.Series:
    """Flag the rows that can be ranked. One with no tokens, as for white space alone, has no ratio."""
    return (table["fidelity"] != "loses") & (table["tokens"] > 0)


def in_rank_order(table: pd.DataFrame, rank: pd.Series) -> pd.DataFrame:
    """Add `rank`. The unranked come last, those that lose least first. Among equals, the current lead."""
    rank = rank.reindex(table.index).astype("Int64")
    lost = table["lost_share"].to_numpy() * rank.isna().to_numpy()
    among_equals = table["name"].to_numpy(), precedence(table["tokenizer"].tolist())
    order = np.lexsort((*among_equals, table["tokens"], lost, rank.to_numpy(float, na_value=np.inf)))
    return pd.concat([rank.rename("rank"), table], axis=1).iloc[order].reset_index(drop=True)


def leaderboard(
    snapshot: Snapshot, corpora: Sequence[str], *, bos_eos: bool = False, hide_rewrites: bool = False
) -> pd.DataFrame:
    """Rank tokenizers by their tokens on the corpora taken together, in all six units.

    `behind` is how many more tokens a row needs than the best: 0.1 is 10% more.
    """
    table = weigh(snapshot, Grid.of(snapshot, corpora, bos_eos), np.ones(len(corpora)), hide_rewrites)
    table = table.astype({"bytes": int, "chars": int, "tokens": int})
    table = table.assign(**{id_: unit.of(table) for id_, unit in UNITS.items()})
    tokens = table["tokens"].where(rankable(table))
    return in_rank_order(table.assign(behind=tokens / tokens.min() - 1), tokens.rank(method="min"))


def by_corpus(snapshot: Snapshot, corpora: Sequence[str], unit: str, bos_eos: bool = False) -> pd.DataFrame:
    """Give a table of one unit, with a row for each tokenizer and a column for each corpus."""
    grid = Grid.of(snapshot, corpora, bos_eos)
    return pd.DataFrame(grid.spread(UNITS[unit].of(grid.rows)), index=grid.tokenizers, columns=grid.corpora)


def not_measured(snapshot: Snapshot, corpora: Sequence[str]) -> list[str]:
    """The tokenizers that have measurements, but not on every one of these corpora."""
    rows = snapshot.compression
    counts = rows["corpus"].isin(corpora).groupby(rows["tokenizer"], sort=False).sum()
    return counts.index[counts < len(corpora)].tolist()


def find_outdated(snapshot: Snapshot, corpora: Sequence[str]) -> list[str]:
    """List the tokenizers with a figure on these corpora from a loader that has since been corrected."""
    rows = snapshot.compression
    return rows.loc[rows["outdated"] & rows["corpus"].isin(corpora), "tokenizer"].unique().tolist()


def filter_ids(
    tokenizers: pd.DataFrame, search: str = "", makers: Sequence[str] = (), sizes: Sequence[int] = ()
) -> set[str]:
    """Find the ids that pass the filters. The catalog knows its own names, and others match by word."""
    keep = pd.Series(True, index=tokenizers.index)
    if makers:
        keep &= tokenizers["maker"].isin(makers)
    if sizes:
        keep &= tokenizers["vocab_size"].between(*sizes).fillna(False)
    rows = tokenizers[keep]
    if not search.strip():
        return set(rows["tokenizer"])
    own = rows.get("mine", False) | ~rows["tokenizer"].isin(catalog.tokenizers())
    words = catalog.fold_name(search).split()
    fields = rows.loc[own, ["tokenizer", "name", "maker", "models"]].to_numpy().tolist()
    texts = {
        id_: catalog.fold_name(f"{id_} {name} {maker} {' '.join(models)}")
        for id_, name, maker, models in fields
    }
    found = {id_ for id_, text in texts.items() if all(word in text for word in words)}
    return found | set(rows.loc[~own, "tokenizer"]).intersection(catalog.search(search))
