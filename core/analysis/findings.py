"""The headline findings, computed from the shipped measurements. One that the data lacks is left out."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ..store.snapshot import Snapshot
from . import languages, mix, ranking
from .labels import corpus_labels, tokenizer_labels
from .units import listed

_ENGLISH = "cc100/en"
_CHINESE = "cc100/zh-Hans"
_LEADERS = 10


class Bar(NamedTuple):
    label: str
    value: float
    shown: str
    tokenizer: str | None
    """Whose colour it has; None for an unranked one."""


@dataclass(frozen=True)
class Finding:
    figure: str
    headline: str
    detail: str
    measure: str
    bars: list[Bar]
    evidence: dict[str, str | list[str]]
    """The settings of the Compress Rate view that shows it."""


@lru_cache(maxsize=8)
def findings(snapshot: Snapshot) -> list[Finding]:
    rows = snapshot.compression
    public = rows["tokenizer"].isin(snapshot.tokenizers.loc[~snapshot.tokenizers["mine"], "tokenizer"])
    shipped = replace(snapshot, compression=rows[public])
    found = (find(shipped) for find in (_premium, _spread, _false_winner, _all_rounder))
    return [finding for finding in found if finding is not None]


def _premium(snapshot: Snapshot) -> Finding | None:
    tokenizer = mix.usual_baseline(snapshot, [languages.ENGLISH])
    if tokenizer is None:
        return None
    table = languages.across_languages(snapshot, tokenizer).dropna(subset="premium")
    if len(table) < 3:
        return None
    dearest = table.iloc[0]
    points = [("English", 1.0), ("Median language", table["premium"].median())]
    points.append((dearest["language"], dearest["premium"]))
    return Finding(
        f"{dearest['premium']:.1f}×",
        "The same sentences cost more outside English",
        f"{tokenizer_labels(snapshot)[tokenizer]} needs {dearest['premium']:.1f} times as many tokens for "
        f"{dearest['language']} as for English, the most of {len(table)} languages.",
        "Tokens as a multiple of English",
        [Bar(label, value, f"{value:.1f}×", tokenizer) for label, value in points],
        {"view": "languages", "t": tokenizer},
    )


def _spread(snapshot: Snapshot) -> Finding | None:
    """The web corpus on which the leaders in English differ most."""
    english = ranking.leaderboard(snapshot, [_ENGLISH]).dropna(subset="rank").head(_LEADERS)
    web = [id_ for id_ in snapshot.corpora["corpus"].tolist() if id_.startswith("cc100/") and id_ != _ENGLISH]
    grid = ranking.Grid.of(snapshot, web)
    rates = ranking.by_corpus(snapshot, web, "bytes_per_token").mask(grid.loses)
    rates = rates.reindex(english["tokenizer"]).dropna(axis=1)
    if len(english) < 3 or rates.empty:
        return None
    corpus = (rates.max() / rates.min()).idxmax()
    column = rates[corpus].sort_values(ascending=False)
    names, times = tokenizer_labels(snapshot), column.iloc[0] / column.iloc[-1]
    language = snapshot.corpora.set_index("corpus").at[corpus, "name"]
    shown = column.iloc[[0, len(column) // 2, -1]]
    return Finding(
        f"{times:.1f}×",
        "English says little about your language",
        f"The {len(english)} best on English web text are within "
        f"{english['tokens'].max() / english['tokens'].min() - 1:.1%} of each other. On {language}, one of "
        f"them needs {times:.1f} times the tokens of another.",
        f"Bytes per token, {language}",
        [Bar(names[id_], rate, f"{rate:.1f}", id_) for id_, rate in shown.items()],
        {"c": [corpus, _ENGLISH]},
    )


def _false_winner(snapshot: Snapshot) -> Finding | None:
    table = ranking.leaderboard(snapshot, [_CHINESE])
    ranked, losers = (
        table.dropna(subset="rank"),
        table[table["fidelity"] == "loses"].dropna(subset="bytes_per_token"),
    )
    if ranked.empty or not (losers["tokens"] < ranked["tokens"].min()).any():
        return None
    cheat = losers.loc[losers["tokens"].idxmin()]
    bars = [Bar(f"✕ {cheat['name']}", cheat["bytes_per_token"], f"{cheat['bytes_per_token']:.1f}", None)]
    for row in ranked.head(2).itertuples():
        label = "≈ " * (row.fidelity == "rewrites") + row.name
        bars.append(Bar(label, row.bytes_per_token, f"{row.bytes_per_token:.1f}", row.tokenizer))
    return Finding(
        f"{cheat['lost_share']:.0%} lost",
        "Dropping text looks like compression",
        f"{cheat['name']} would top the table for Chinese, but loses {cheat['lost_share']:.0%} of the "
        "characters. Here, a tokenizer that loses text has no rank.",
        f"Bytes per token, {corpus_labels(snapshot)[_CHINESE]}",
        bars,
        {"view": "evidence", "t": cheat["tokenizer"], "on": _CHINESE},
    )


def _all_rounder(snapshot: Snapshot) -> Finding | None:
    weights = mix.PRESETS["Twelve world languages"]
    if mix.usual_baseline(snapshot, weights) is None:
        return None
    result = mix.rank_mix(snapshot, weights, hide_rewrites=True)
    ranked = result.ranked.sort_values("cost")
    behind = ranked[(ranked["tokenizer"] == result.baseline) & (ranked["rank"] > 1)]
    if behind.empty:
        return None
    best, base = ranked.iloc[0], behind.iloc[0]
    rows = ranked[ranked["tokenizer"].isin([*ranked["tokenizer"].head(2), result.baseline])]
    tied = listed(ranked.loc[ranked["tokenizer"].isin(best["ties"]), "name"].tolist())
    return Finding(
        f"{-best['change']:.0%} fewer",
        "The right choice cuts the bill",
        f"On equal parts of {len(weights)} world languages, {best['name']} needs {-best['change']:.0%} "
        f"fewer tokens than {base['name']}, and gives the text back exactly."
        + f" It ties with {tied}."
        * bool(tied),
        "Tokens per 1,000 bytes",
        [Bar(row.name, row.cost, f"{row.cost * 1000:.0f}", row.tokenizer) for row in rows.itertuples()],
        {"view": "mix", "c": list(weights), "exact": "1"},
    )
