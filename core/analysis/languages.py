"""What the same sentences cost in each language. Only parallel text can say: FLORES, or the user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from ..errors import TokenloupeError
from ..store.snapshot import Snapshot
from ..text.messages import say
from . import bootstrap
from .labels import script_name, tokenizer_labels
from .ranking import Grid, in_rank_order, rankable, weigh
from .tokenizers import resolve

ENGLISH = "flores/eng_Latn"
_COLUMNS = ["tokenizer", "corpus", "tokens", "fidelity", "lost_share", "garbled_documents", "garbled_example"]
_SEED = "parallel"  # Not a corpus's id, so that saving a corpus leaves its intervals as they were.


@dataclass(frozen=True, eq=False)
class Parallel:
    """The same text in several languages, each a corpus, and the one that the others are compared with."""

    languages: pd.DataFrame
    """`corpus`, `language`, `script` and `script_code`, by language. Only FLORES names its scripts."""
    reference: str

    @cached_property
    def names(self) -> dict[str, str]:
        return dict(zip(self.languages["corpus"].tolist(), self.languages["language"].tolist(), strict=True))


def own_parallels(snapshot: Snapshot) -> list[str]:
    """The names of the user's parallel corpora."""
    return snapshot.corpora["parallel"].dropna().unique().tolist()


@lru_cache(maxsize=16)
def parallel(snapshot: Snapshot, name: str | None = None, reference: str | None = None) -> Parallel:
    """Find FLORES, or the user's parallel corpus of that name. `reference` is a corpus id or a language."""
    rows = snapshot.corpora
    if name is None:
        rows = rows[rows["corpus"].str.startswith("flores/") & ~rows["mine"]]
        codes = rows["corpus"].str[-4:]  # An ISO 15924 code.
        rows = rows.assign(
            language=rows["name"],
            script=codes.map({code: script_name(code) for code in set(codes)}),
            script_code=codes,
        )
    elif name in own_parallels(snapshot):
        rows = rows[rows["parallel"] == name].assign(script=None, script_code=None)
    else:
        raise TokenloupeError(
            say("No parallel corpus is saved as {name!r}. Add one on Your Data.", name=name)
        )
    wanted = reference or (ENGLISH if name is None else rows.loc[rows["is_reference"], "corpus"].iloc[0])
    found = rows.loc[(rows["corpus"] == wanted) | (rows["language"] == wanted), "corpus"]
    if found.empty:
        raise TokenloupeError(say("The reference, {name}, is not among the measured languages.", name=wanted))
    table = rows[["corpus", "language", "script", "script_code"]].sort_values("language", ignore_index=True)
    return Parallel(table, found.iloc[0])


def premiums(
    snapshot: Snapshot,
    group: Parallel | None = None,
    tokenizers: Sequence[str] | None = None,
    corpora: Sequence[str] | None = None,
) -> pd.DataFrame:
    """A row for each tokenizer and language: `premium`, `premium_low`, `premium_high` and `gini`.

    The defaults are FLORES, every measured tokenizer and every language. `gini` is the tokenizer's,
    over these languages, and null where it loses or lacks one of them.
    """
    group = group or parallel(snapshot)
    corpora = list(group.names if corpora is None else dict.fromkeys(corpora))
    if strangers := [corpus for corpus in corpora if corpus not in group.names]:
        raise TokenloupeError(
            say("{name} is not one of the parallel languages. Leave it out.", name=strangers[0])
        )
    rows = snapshot.compression
    rows = rows[rows["corpus"].isin([*corpora, group.reference])]
    if tokenizers is not None:
        ids = [resolve(snapshot, name) for name in tokenizers]
        rows = rows[rows["tokenizer"].isin(ids)]
        measured = set(rows.loc[rows["corpus"].isin(corpora), "tokenizer"])
        if absent := [tokenizer_labels(snapshot)[id_] for id_ in ids if id_ not in measured]:
            raise TokenloupeError(
                say("{name} is not measured on these languages. Measure it on Your Data.", name=absent[0])
            )
    table = rows[_COLUMNS].assign(**_compare_with_reference(rows, group.reference))
    table = table[table["corpus"].isin(corpora)]
    kept = table["tokens"].where(rankable(table)).astype(float).groupby(table["tokenizer"])
    ginis = kept.agg(lambda totals: gini(totals.to_numpy()) if len(totals) == len(corpora) else np.nan)
    table = table.assign(gini=table["tokenizer"].map(ginis)).merge(group.languages, on="corpus")
    first = ["tokenizer", "language", "tokens", "premium", "premium_low", "premium_high", "gini"]
    table = table[[*first, *table.columns.drop(first)]]
    return table.sort_values(["tokenizer", "language"], ignore_index=True)


def across_languages(snapshot: Snapshot, tokenizer: str, group: Parallel | None = None) -> pd.DataFrame:
    """One tokenizer's premium in each language, dearest first."""
    table = premiums(snapshot, group, [tokenizer])
    return table.sort_values("premium", ascending=False, kind="stable", ignore_index=True)


def across_tokenizers(
    snapshot: Snapshot, corpus: str, reference: str = ENGLISH, *, hide_rewrites: bool = False
) -> pd.DataFrame:
    """One language's premium under each tokenizer, ranked from the lowest."""
    grid = Grid.of(snapshot, list(dict.fromkeys([corpus, reference])))
    table = weigh(snapshot, grid, np.eye(len(grid.corpora))[0], hide_rewrites)
    figures = {
        key: grid.spread(each)[table.index, 0]
        for key, each in _compare_with_reference(grid.rows, reference).items()
    }
    table = table.assign(**figures).astype({"tokens": int, "reference_tokens": int})
    return in_rank_order(table.drop(columns=["bytes", "chars"]), table["premium"].rank(method="min"))


def _compare_with_reference(rows: pd.DataFrame, reference: str) -> dict[str, np.ndarray]:
    """Add the reference's tokens, the premium and its 95% interval to rows of `compression`.

    The interval is paired: a language and the reference are drawn by the same blocks of lines.
    """
    tokens, documents = rows["tokens"].to_numpy(float), rows["documents"].to_numpy()
    ids, blocks = rows["tokenizer"].to_numpy(), rows["block_tokens"].to_numpy()
    kept = rankable(rows).to_numpy()
    figures = np.full((4, len(rows)), np.nan)
    for base in np.flatnonzero(rows["corpus"] == reference):
        figures[0, ids == ids[base]] = tokens[base]
        own = np.flatnonzero((ids == ids[base]) & kept & kept[base])
        figures[1, own] = tokens[own] / tokens[base]
        paired = [
            at for at in own if documents[at] == documents[base] and len(blocks[at]) == len(blocks[base])
        ]
        if paired and documents[base] >= bootstrap.MIN_DOCUMENTS:
            counts = np.array(blocks[paired].tolist(), float), np.array(blocks[base], float)
            figures[2:, paired] = bootstrap.interval(bootstrap.resampled_costs(_SEED, *counts))
    return dict(zip(["reference_tokens", "premium", "premium_low", "premium_high"], figures, strict=True))


def gini(totals: np.ndarray) -> np.ndarray:
    """Mean absolute difference over twice the mean, along the last axis: 1 and 3 give 0.25."""
    count = totals.shape[-1]
    # In sorted order, the k-th value is added k - 1 times and taken away count - k times.
    return np.sort(totals) @ (2 * np.arange(1, count + 1) - count - 1) / (count * totals.sum(axis=-1))


def fairness(snapshot: Snapshot, corpora: Sequence[str], *, hide_rewrites: bool = False) -> pd.DataFrame:
    """Rank tokenizers by the Gini of their tokens over these languages. `loses` lists the lost ones."""
    grid = Grid.of(snapshot, corpora)
    table = weigh(snapshot, grid, np.ones(len(corpora)), hide_rewrites).drop(columns=["bytes", "chars"])
    kept = table.index[rankable(table)]
    table = table.astype({"tokens": int}).assign(
        gini=pd.Series(gini(grid["tokens"][kept]), kept), languages_lost=grid.loses.sum(axis=1)[table.index]
    )
    return in_rank_order(table, table["gini"].rank(method="min"))
