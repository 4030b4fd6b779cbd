"""Rank tokenizers on a weighted mix of corpora, with ties."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .. import catalog
from ..errors import TokenloupeError
from ..store.snapshot import Snapshot
from ..text.messages import listed, say
from . import bootstrap
from .ranking import Grid, in_rank_order, rankable, weigh
from .tokenizers import contenders, resolve
from .units import ratio

_WEB = "en zh-Hans es ar hi pt ru ja de fr id bn"
WORLD = [*(f"cc100/{code}" for code in ("en", "zh-Hans", "hi", "es", "ar")), "code/python"]
PRESETS: dict[str, dict[str, float]] = {
    say("English, Dutch and Python"): {"cc100/en": 50, "cc100/nl": 30, "code/python": 20},
    say("Coding assistant"): {
        "code/python": 30,
        "code/js": 20,
        "code/java": 10,
        "code/cpp": 10,
        "code/go": 10,
        "chat/mt-bench": 20,
    },
    say("European"): {f"cc100/{code}": 10 for code in ("en", "de", "fr", "es", "it", "pl", "nl")},
    say("East Asian"): {f"cc100/{code}": 25 for code in ("zh-Hans", "zh-Hant", "ja", "ko")},
    say("World languages and code"): dict.fromkeys(WORLD, 10),
    say("Twelve world languages"): {f"cc100/{code}": 10 for code in _WEB.split()},
    say("Maths"): {"math/gsm8k": 50, "math/latex": 50},
}
_BASELINES = ("cl100k", "llama3", "o200k", "gpt2")
AGAINST_BASELINE = ["change", "change_low", "change_high", "ties"]
"""The columns that mean nothing without a baseline and a bootstrap."""
_REPORTED = [
    *("tokenizer", "rank", "change", "change_low", "change_high", "bytes_per_token", "ties"),
    *("fidelity", "lost_share", "garbled_documents", "garbled_example"),
]


@dataclass(frozen=True)
class Mix:
    """`table` has `cost` in tokens per byte, and `change`, `change_low` and `change_high` in tokens
    against the baseline (-0.1 is 10% fewer). `ties` lists the tokenizers that a row can't be told from.
    """

    shares: dict[str, float]
    table: pd.DataFrame
    baseline: str | None
    refused_baseline: str | None
    """The baseline that was asked for, where it is unranked. `baseline` is None then."""
    has_interval: bool
    small_corpora: list[str]
    """Those with too few documents for an interval."""

    @cached_property
    def ranked(self) -> pd.DataFrame:
        return self.table[self.table["rank"].notna()]

    @property
    def best(self) -> pd.Series:
        return self.table.loc[contenders(self.ranked)["cost"].idxmin()]

    @property
    def heaviest(self) -> str:
        """The corpus with the largest share."""
        return max(self.shares, key=self.shares.__getitem__)

    def only(self, tokenizers: Collection[str]) -> "Mix":
        """Keep some of the rows, with the ranks that they have among all."""
        return replace(self, table=self.table[self.table["tokenizer"].isin(tokenizers)])


def usual_baseline(snapshot: Snapshot, corpora: Collection[str], preferred: Sequence[str] = ()) -> str | None:
    """A well-known tokenizer that keeps the text of all the corpora, or else any that does."""
    rows = snapshot.compression[["tokenizer", "corpus", "fidelity", "tokens"]]
    rows = rows[rows["corpus"].isin(corpora)]
    kept = rows.loc[rankable(rows), "tokenizer"].value_counts()
    complete = sorted(kept.index[kept == len(corpora)])
    return next((id_ for id_ in (*preferred, *_BASELINES, *complete) if id_ in complete), None)


def _to_shares(snapshot: Snapshot, weights: Mapping[str, float]) -> dict[str, float]:
    """The weights as shares of 1. A corpus with no weight is no part of the mix."""
    if not all(0 <= weight < math.inf for weight in weights.values()) or not any(weights.values()):
        raise TokenloupeError(say("A mix needs a weight above 0, and none below. Give a corpus some weight."))
    sizes = dict(zip(snapshot.corpora["corpus"], snapshot.corpora["bytes"].fillna(0), strict=True))
    shares = {corpus: weight / sum(weights.values()) for corpus, weight in weights.items() if weight}
    if empty := [corpus for corpus in shares if not sizes.get(corpus)]:
        raise TokenloupeError(
            say("No text is measured for {corpora}. Leave it out of the mix.", corpora=listed(empty))
        )
    return shares


def rank_mix(
    snapshot: Snapshot,
    weights: Mapping[str, float],
    baseline: str | None = None,
    *,
    bos_eos: bool = False,
    hide_rewrites: bool = False,
    resample: bool = True,
) -> Mix:
    """Rank on a mix, whose weights are shares of bytes. Rank is 1 + how many are significantly better.

    Without `resample` there are no intervals, and rank follows the cost alone.
    """
    shares = _to_shares(snapshot, weights)
    grid = Grid.of(snapshot, list(shares), bos_eos)
    corpora = snapshot.corpora.set_index("corpus").loc[list(shares)]
    factors = np.array(list(shares.values())) / corpora["bytes"].to_numpy(float)
    table = weigh(snapshot, grid, factors, hide_rewrites=False)
    table = table.assign(
        cost=table["tokens"],
        bytes_per_token=ratio(table["bytes"], table["tokens"]),
        chars_per_token=ratio(table["chars"], table["tokens"]),
    )
    kept = table[rankable(table)]
    ids = kept["tokenizer"].tolist()
    costs = kept["cost"].to_numpy()

    small = corpora.index[corpora["documents"] < bootstrap.MIN_DOCUMENTS].tolist()
    samples = None
    if ids and resample and not small:
        samples = np.zeros((len(ids), bootstrap.RESAMPLES))
        for corpus, seed in _bootstrap_seeds(corpora["bytes"]).items():
            samples += shares[corpus] * _resample_costs(
                grid, corpus, seed, ids, corpora.at[corpus, "block_bytes"]
            )

    baseline = resolve(snapshot, baseline) if baseline else usual_baseline(snapshot, shares)
    baseline, refused = (baseline, None) if baseline in ids else (None, baseline)
    changes = np.full((3, len(ids)), np.nan)
    if baseline is not None:
        base = ids.index(baseline)
        changes[0] = costs / costs[base] - 1
        if samples is not None and samples[base].all():
            changes[1:] = bootstrap.interval(samples / samples[base] - 1)
    table = table.join(pd.DataFrame(changes.T, kept.index, ["change", "change_low", "change_high"]))

    # A hidden baseline still sets the percentages, but takes no rank from the others.
    table = table[~((table["fidelity"] == "rewrites") & hide_rewrites)]
    shown = kept.index.isin(table.index)
    kept = kept[shown]
    if samples is None:
        better = costs[shown, None] < costs[shown]
    else:
        better = bootstrap.significantly_better(samples[shown])
    tied = ~(better | better.T | np.eye(len(kept), dtype=bool))
    rivals = kept["tokenizer"].to_numpy()
    ties = {at: rivals[row].tolist() for at, row in zip(kept.index, tied, strict=True)}
    table = table.assign(ties=pd.Series([ties.get(at, []) for at in table.index], table.index, dtype=object))
    table = in_rank_order(table, pd.Series(1 + better.sum(axis=0), kept.index))
    table = table.drop(columns=["bytes", "chars", "tokens"])
    return Mix(shares, table, baseline, refused, resample and not small, small)


def report(snapshot: Snapshot, result: Mix, tokenizers: Sequence[str] | None = None) -> pd.DataFrame:
    """The ranking as the command line and Python give it. Named tokenizers keep their ranks among all."""
    if tokenizers is not None:
        ids = [resolve(snapshot, name) for name in tokenizers]
        result = result.only(ids)
        if absent := [id_ for id_ in ids if id_ not in result.table["tokenizer"].tolist()]:
            raise TokenloupeError(
                say(
                    "{name} is not measured on every corpus of this mix. Measure it first, or leave it out.",
                    name=absent[0],
                )
            )
    return result.table[_REPORTED].reset_index(drop=True)


def _bootstrap_seeds(sizes: pd.Series) -> dict[str, str]:
    """Return a seed for each corpus. A user's comes from its size, so renaming a file changes nothing."""
    by_size = sorted(zip(sizes, sizes.index, strict=True))
    own = [corpus for _, corpus in by_size if corpus not in catalog.corpora()]
    return {corpus: f"own {own.index(corpus)}" if corpus in own else corpus for corpus in sizes.index}


def _resample_costs(
    grid: Grid, corpus: str, seed: str, tokenizers: list[str], block_bytes: np.ndarray
) -> np.ndarray:
    rows = grid.rows[grid.rows["corpus"] == corpus]
    at = pd.Index(rows["tokenizer"]).get_indexer(tokenizers)
    blocks = np.array(rows["block_tokens"].to_numpy()[at].tolist(), dtype=float)
    # What the total has beyond the blocks is BOS and EOS, which fall evenly as the documents do.
    blocks += (rows["tokens"].to_numpy(float)[at] - blocks.sum(axis=1))[:, None] / blocks.shape[1]
    return bootstrap.resampled_costs(seed, blocks, np.asarray(block_bytes, dtype=float))
