"""Phrases that the views and the report share. All are plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from core.analysis import mix, ranking
from core.analysis.labels import corpus_labels, tokenizer_labels
from core.analysis.units import listed
from core.store.snapshot import Snapshot

COST_NOT_QUALITY = "Compression is a cost, not a measure of a model's quality."


def note(row: Any) -> str:
    """A tokenizer's caveat, for wherever it is the answer."""
    return f"{row['name']}: {row['note']}" if isinstance(row["note"], str) and row["note"] else ""


def note_on(snapshot: Snapshot, *tokenizers: str | None) -> str:
    rows = snapshot.tokenizers[snapshot.tokenizers["tokenizer"].isin(tokenizers)]
    return " ".join(filter(None, map(note, rows[["name", "note"]].to_dict("records"))))


def fidelity(snapshot: Snapshot, table: pd.DataFrame, *, name_corpora: bool) -> list[str]:
    """For each row: "exact", "≈ rewrites", or "✕ loses" and what."""
    labels = corpus_labels(snapshot)
    marks = []
    losses = table["loses"] if name_corpora else [[]] * len(table)
    for kind, share, lost in zip(table["fidelity"], table["lost_share"], losses, strict=True):
        what = listed([labels[corpus] for corpus in lost], 2) if name_corpora else f"{share:.0%}"
        marks.append({"exact": "exact", "rewrites": "≈ rewrites", "loses": f"✕ loses {what}"}[kind])
    return marks


def mix_in_words(snapshot: Snapshot, shares: Mapping[str, float]) -> str:
    labels = corpus_labels(snapshot)
    return listed([f"{share:.0%} {labels[corpus]}" for corpus, share in shares.items()], 4)


def rewriting(leaders: pd.DataFrame) -> str:
    """A winner that doesn't give the text back exactly says so."""
    names = leaders.loc[leaders["fidelity"] == "rewrites", "name"].tolist()
    verb = "rewrites" if len(names) == 1 else "rewrite"
    return f"{listed(names)} {verb} some case, spacing or Unicode forms." if names else ""


def unranked(table: pd.DataFrame) -> str:
    count = int((table["fidelity"] == "loses").sum())
    who = "One tokenizer loses text and is" if count == 1 else f"{count} tokenizers lose text and are"
    return f"{who} unranked." if count else ""


def not_measured(snapshot: Snapshot, corpora: Sequence[str]) -> str:
    labels = tokenizer_labels(snapshot)
    missing = [labels.get(id_, id_) for id_ in ranking.not_measured(snapshot, corpora)]
    return f"Left out, as not measured on all of this text: {listed(missing)}." if missing else ""


def mix_answer(snapshot: Snapshot, result: mix.Mix) -> list[str]:
    """The verdict, and then what qualifies it."""
    ranked = result.ranked
    leaders = ranked.loc[ranked["rank"] == ranked["rank"].min(), "tokenizer"].tolist() if len(ranked) else []
    filtered = len(ranked) and ranked["rank"].min() > 1
    context = [
        f"That is among those shown: it ranks {ranked['rank'].min()} overall." if filtered else "",
        mix.certainty(result),
        rewriting(ranked[ranked["tokenizer"].isin(leaders)]),
        f"The mix is {mix_in_words(snapshot, result.shares)}, by bytes.",
        unranked(result.table),
        not_measured(snapshot, list(result.shares)),
    ]
    lines = [" ".join(filter(None, context)), *result.caveats, note_on(snapshot, *leaders, result.baseline)]
    return [mix.verdict(snapshot, result), *filter(None, lines)]


def mix_table(snapshot: Snapshot, result: mix.Mix) -> pd.DataFrame:
    """The ranking with the columns that people read: `mark`, `percent`, `interval` and `tied`."""
    table, names = result.table, tokenizer_labels(snapshot)
    ends = zip(table["tokenizer"], table["change_low"], table["change_high"], strict=True)
    return table.assign(
        mark=fidelity(snapshot, table, name_corpora=True),
        percent=table["change"] * 100,
        interval=[
            "baseline" if id_ == result.baseline else None if pd.isna(low) else f"{low:+.1%} to {high:+.1%}"
            for id_, low, high in ends
        ],
        tied=[", ".join(names[id_] for id_ in ties) for ties in table["ties"]],
    )
