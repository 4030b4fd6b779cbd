"""What the same sentences cost in each language. Only FLORES is parallel, so only it is used."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..store.snapshot import Snapshot
from .ranking import Grid, in_rank_order, rankable, weighed

ENGLISH = "flores/eng_Latn"
# FLORES ids end in an ISO 15924 code.
_SCRIPTS = {
    "Arab": "Arabic", "Armn": "Armenian", "Beng": "Bengali", "Cyrl": "Cyrillic", "Deva": "Devanagari",
    "Ethi": "Ethiopic", "Geor": "Georgian", "Grek": "Greek", "Gujr": "Gujarati", "Guru": "Gurmukhi",
    "Hang": "Hangul", "Hans": "Han (Simplified)", "Hant": "Han (Traditional)", "Hebr": "Hebrew",
    "Jpan": "Japanese", "Khmr": "Khmer", "Knda": "Kannada", "Laoo": "Lao", "Latn": "Latin",
    "Mlym": "Malayalam", "Mymr": "Myanmar", "Olck": "Ol Chiki", "Orya": "Odia", "Sinh": "Sinhala",
    "Taml": "Tamil", "Telu": "Telugu", "Tfng": "Tifinagh", "Thai": "Thai", "Tibt": "Tibetan",
}  # fmt: skip


def languages(snapshot: Snapshot) -> pd.DataFrame:
    """`corpus`, `language`, `script` and `script_code`, by language."""
    rows = snapshot.corpora
    rows = rows[rows["corpus"].str.startswith("flores/") & ~rows["mine"]]
    codes = rows["corpus"].str[-4:]
    columns = {"language": rows["name"], "script": codes.map(_SCRIPTS).fillna(codes), "script_code": codes}
    return rows[["corpus"]].assign(**columns).sort_values("language", ignore_index=True)


def across_languages(snapshot: Snapshot, tokenizer: str) -> pd.DataFrame:
    """One tokenizer's premium in each language, dearest first."""
    rows = snapshot.compression
    rows = rows.loc[rows["tokenizer"] == tokenizer, ["corpus", "tokens", "fidelity", "lost_share"]]
    table = languages(snapshot).merge(rows, on="corpus")
    kept = table["tokens"].where(rankable(table)).astype(float)
    table["premium"] = kept / kept[table["corpus"] == ENGLISH].max()
    return table.sort_values("premium", ascending=False, kind="stable", ignore_index=True)


def across_tokenizers(snapshot: Snapshot, corpus: str, *, hide_rewrites: bool = False) -> pd.DataFrame:
    """One language's premium under each tokenizer, ranked from the lowest."""
    grid = Grid.of(snapshot, list(dict.fromkeys([corpus, ENGLISH])))
    table = weighed(snapshot, grid, np.eye(len(grid.corpora))[0], hide_rewrites)
    table = table.assign(english_tokens=grid["tokens"][table.index, -1])
    table = table.astype({"tokens": int, "english_tokens": int}).drop(columns=["bytes", "chars"])
    table["premium"] = (table["tokens"] / table["english_tokens"]).where(rankable(table))
    return in_rank_order(table, table["premium"].rank(method="min"))


def gini(totals: np.ndarray) -> np.ndarray:
    """Mean absolute difference over twice the mean, along the last axis: 1 and 3 give 0.25."""
    count = totals.shape[-1]
    # In sorted order, the k-th value is added k - 1 times and taken away count - k times.
    return np.sort(totals) @ (2 * np.arange(1, count + 1) - count - 1) / (count * totals.sum(axis=-1))


def fairness(snapshot: Snapshot, corpora: Sequence[str], *, hide_rewrites: bool = False) -> pd.DataFrame:
    """Tokenizers by the Gini of their tokens over these languages. `loses` lists those that one loses."""
    grid = Grid.of(snapshot, corpora)
    table = weighed(snapshot, grid, np.ones(len(corpora)), hide_rewrites).drop(columns=["bytes", "chars"])
    kept = table.index[rankable(table)]
    table = table.astype({"tokens": int}).assign(
        gini=pd.Series(gini(grid["tokens"][kept]), kept), languages_lost=grid.loses.sum(axis=1)[table.index]
    )
    return in_rank_order(table, table["gini"].rank(method="min"))
