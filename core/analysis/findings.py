"""The figures behind Home's findings. Each is None where the measurements don't show it."""

import pandas as pd

from ..store.snapshot import Snapshot
from . import languages, mix, ranking

ENGLISH, CHINESE = "cc100/en", "cc100/zh-Hans"
_LEADERS = 10


def premiums(snapshot: Snapshot) -> tuple[str, pd.DataFrame] | None:
    """A well-known tokenizer, and its premium in each language, dearest first."""
    if (tokenizer := mix.usual_baseline(snapshot, [languages.ENGLISH])) is None:
        return None
    table = languages.across_languages(snapshot, tokenizer).dropna(subset="premium")
    return (tokenizer, table) if len(table) >= 3 else None


def spread(snapshot: Snapshot) -> tuple[pd.DataFrame, pd.Series] | None:
    """The leaders in English, and their bytes per token on the web corpus where they differ most."""
    english = ranking.leaderboard(snapshot, [ENGLISH]).dropna(subset="rank").head(_LEADERS)
    web = [id_ for id_ in snapshot.corpora["corpus"].tolist() if id_.startswith("cc100/") and id_ != ENGLISH]
    rates = ranking.by_corpus(snapshot, web, "bytes_per_token").mask(ranking.Grid.of(snapshot, web).loses)
    rates = rates.reindex(english["tokenizer"]).dropna(axis=1)
    if len(english) < 3 or rates.empty or (rates.max() / rates.min()).max() < 1.5:
        return None
    return english, rates[(rates.max() / rates.min()).idxmax()].sort_values(ascending=False)


def false_winner(snapshot: Snapshot) -> pd.DataFrame | None:
    """The tokenizer that tops Chinese by losing text, and then the two true leaders."""
    table = ranking.leaderboard(snapshot, [CHINESE])
    ranked = table.dropna(subset="rank")
    cheats = table[(table["fidelity"] == "loses") & table["tokens"].between(1, ranked["tokens"].min() - 1)]
    if cheats.empty:
        return None
    return pd.concat([cheats.nsmallest(1, "tokens"), ranked.drop_duplicates("tokens").head(2)])


def all_rounder(snapshot: Snapshot) -> mix.Mix | None:
    """Rank the exact tokenizers on many languages. Give None unless the usual baseline is behind."""
    weights = mix.PRESETS["Twelve world languages"]
    if mix.usual_baseline(snapshot, weights) is None:
        return None
    result = mix.rank_mix(snapshot, weights, hide_rewrites=True)
    return result if result.baseline in result.ranked.query("rank > 1")["tokenizer"].tolist() else None
