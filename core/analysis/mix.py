"""Rank tokenizers on a weighted mix of corpora, with ties, and say the result in a sentence."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import TokenloupeError
from ..store.snapshot import Snapshot
from . import bootstrap
from .labels import corpus_labels, tokenizer_labels
from .ranking import Grid, in_rank_order, rankable, weighed
from .units import listed, ratio

_WEB = "en zh-Hans es ar hi pt ru ja de fr id bn"
PRESETS: dict[str, dict[str, float]] = {
    "English, Dutch and Python": {"cc100/en": 50, "cc100/nl": 30, "code/python": 20},
    "Coding assistant": {
        "code/python": 30,
        "code/js": 20,
        "code/java": 10,
        "code/cpp": 10,
        "code/go": 10,
        "chat/mt-bench": 20,
    },
    "European": {f"cc100/{code}": 10 for code in ("en", "de", "fr", "es", "it", "pl", "nl")},
    "East Asian": {f"cc100/{code}": 25 for code in ("zh-Hans", "zh-Hant", "ja", "ko")},
    "Twelve world languages": {f"cc100/{code}": 10 for code in _WEB.split()},
    "Maths": {"math/gsm8k": 50, "math/latex": 50},
}
_BASELINES = ("cl100k", "llama3", "o200k", "gpt2")


@dataclass(frozen=True)
class Mix:
    """`table` has `cost` in tokens per byte, and `change`, `change_low` and `change_high` in tokens
    against the baseline (-0.1 is 10% fewer). `ties` lists the tokenizers that a row can't be told from.
    """

    shares: dict[str, float]
    table: pd.DataFrame
    baseline: str | None
    """None where the one asked for is unranked, which `caveats` explains."""
    has_interval: bool
    caveats: list[str]

    @property
    def ranked(self) -> pd.DataFrame:
        return self.table[self.table["rank"].notna()]

    def only(self, tokenizers: Collection[str]) -> "Mix":
        """Fewer rows, which keep their ranks."""
        return replace(self, table=self.table[self.table["tokenizer"].isin(tokenizers)])


def usual_baseline(snapshot: Snapshot, corpora: Collection[str]) -> str | None:
    """A well-known tokenizer that keeps the text of all the corpora, or else any that does."""
    rows = snapshot.compression
    rows = rows[rows["corpus"].isin(corpora)]
    kept = rows.loc[rankable(rows), "tokenizer"].value_counts()
    complete = sorted(kept.index[kept == len(corpora)])
    return next((id_ for id_ in (*_BASELINES, *complete) if id_ in complete), None)


def shares_of(snapshot: Snapshot, weights: Mapping[str, float]) -> dict[str, float]:
    """The weights as shares of 1. A corpus with no weight is no part of the mix."""
    if not all(0 <= weight < math.inf for weight in weights.values()) or not any(weights.values()):
        raise TokenloupeError("A mix needs a weight above 0, and none below. Give a corpus some weight.")
    sizes = dict(zip(snapshot.corpora["corpus"], snapshot.corpora["bytes"].fillna(0), strict=True))
    shares = {corpus: weight / sum(weights.values()) for corpus, weight in weights.items() if weight}
    if empty := [corpus for corpus in shares if not sizes.get(corpus)]:
        raise TokenloupeError(f"No text has been measured for {listed(empty)}. Leave it out of the mix.")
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
    """Weights are shares of bytes, on any scale. Rank is 1 + how many are significantly better.

    Without `resample` there are no intervals, and rank follows the cost alone.
    """
    shares = shares_of(snapshot, weights)
    grid = Grid.of(snapshot, list(shares), bos_eos)
    corpora = snapshot.corpora.set_index("corpus").loc[list(shares)]
    factors = np.array(list(shares.values())) / corpora["bytes"].to_numpy(float)
    table = weighed(snapshot, grid, factors, hide_rewrites=False)
    table = table.assign(
        cost=table["tokens"],
        bytes_per_token=ratio(table["bytes"], table["tokens"]),
        chars_per_token=ratio(table["chars"], table["tokens"]),
    )
    kept = table[rankable(table)]
    ids = kept["tokenizer"].tolist()
    costs = kept["cost"].to_numpy()

    caveats = []
    samples = None
    if small := corpora.index[corpora["documents"] < bootstrap.MIN_DOCUMENTS].tolist():
        names = listed([corpus_labels(snapshot)[corpus] for corpus in small])
        caveats.append(
            f"Fewer than {bootstrap.MIN_DOCUMENTS} documents in {names}: there is no interval, "
            "so small differences may be chance."
        )
    elif ids and resample:
        samples = np.zeros((len(ids), bootstrap.RESAMPLES))
        for corpus, share in shares.items():
            samples += share * _resampled(grid, corpus, ids, corpora.at[corpus, "block_bytes"])

    baseline = baseline or usual_baseline(snapshot, shares)
    if baseline is not None and baseline not in ids:
        caveats.append(_no_baseline(snapshot, table, baseline))
        baseline = None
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
    better = (
        costs[shown, None] < costs[shown]
        if samples is None
        else bootstrap.significantly_better(samples[shown])
    )
    tied = ~(better | better.T | np.eye(len(kept), dtype=bool))
    ties = {at: kept["tokenizer"].to_numpy()[row].tolist() for at, row in zip(kept.index, tied, strict=True)}
    table = table.assign(ties=pd.Series([ties.get(at, []) for at in table.index], table.index, dtype=object))
    table = in_rank_order(table, pd.Series(1 + better.sum(axis=0), kept.index))
    return Mix(
        shares, table.drop(columns=["bytes", "chars", "tokens"]), baseline, resample and not small, caveats
    )


def verdict(snapshot: Snapshot, mix: Mix) -> str:
    """The result in a sentence or two, as plain text."""
    ranked = mix.ranked
    if ranked.empty:
        return "None of these tokenizers can be ranked: each loses text, or lacks a corpus of this mix."
    names = tokenizer_labels(snapshot)
    best = ranked.loc[ranked["cost"].idxmin()]
    sentence = f"{best['name']} needs the fewest tokens for this mix"
    if mix.baseline == best["tokenizer"]:
        sentence += ", and is your baseline"
    elif mix.baseline is not None:
        sentence += f": {compared(best['change'])} {names[mix.baseline]}"
    others = ranked.drop(best.name)
    if tied := others.loc[others["tokenizer"].isin(best["ties"]), "name"].tolist():
        return f"{sentence}. It ties with {listed(tied)}."
    if others.empty:
        return f"{sentence}."
    second = others.loc[others["cost"].idxmin()]
    return f"{sentence}. Next is {second['name']}, with {second['cost'] / best['cost'] - 1:.1%} more."


def certainty(mix: Mix) -> str:
    """The interval of the verdict's percentage, if it has one."""
    if mix.ranked.empty:
        return ""
    best = mix.ranked.loc[mix.ranked["cost"].idxmin()]
    if pd.isna(best["change_low"]) or best["tokenizer"] == mix.baseline:
        return ""
    return (
        f"The 95% interval against the baseline is {best['change_low']:+.1%} to {best['change_high']:+.1%}."
    )


def compared(change: float) -> str:
    """-0.1 is "10.0% fewer than"."""
    if change == 0:
        return "as many as"
    return f"{abs(change):.1%} {'fewer' if change < 0 else 'more'} than"


def _resampled(grid: Grid, corpus: str, tokenizers: list[str], block_bytes: np.ndarray) -> np.ndarray:
    rows = grid.rows[grid.rows["corpus"] == corpus]
    at = pd.Index(rows["tokenizer"]).get_indexer(tokenizers)
    blocks = np.array(rows["block_tokens"].to_numpy()[at].tolist(), dtype=float)
    # What the total has beyond the blocks is BOS and EOS, which fall evenly as the documents do.
    blocks += (rows["tokens"].to_numpy(float)[at] - blocks.sum(axis=1))[:, None] / blocks.shape[1]
    return bootstrap.resampled_costs(corpus, blocks, np.asarray(block_bytes, dtype=float))


def _no_baseline(snapshot: Snapshot, table: pd.DataFrame, baseline: str) -> str:
    lost = table.loc[table["tokenizer"] == baseline, "loses"].tolist()
    if not lost:
        why = "is not measured on every corpus here"
    elif lost[0]:
        why = f"loses text of {listed([corpus_labels(snapshot)[corpus] for corpus in lost[0]])}"
    else:
        why = "gives no tokens here"
    name = tokenizer_labels(snapshot).get(baseline, baseline)
    return f"{name} {why}, so it can't be the baseline. Choose another to see percentages."
