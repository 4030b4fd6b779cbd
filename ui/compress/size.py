"""Vocabulary size against compression, and the parameters that each vocabulary costs."""

import pandas as pd
import streamlit as st

from core.analysis import sizing
from core.analysis.units import spoken
from core.store.snapshot import Snapshot

from .. import figures, page, pickers
from . import controls, grids, wording
from .size_chart import size_chart

KEYS = ("hidden", "untied")
_COLUMNS = {
    "name": None,
    "pareto": st.column_config.CheckboxColumn(
        "Pareto front", help="No other tokenizer is at least as small and as compact, and better at one."
    ),
    "vocab_size": None,
    "embedding_parameters": st.column_config.NumberColumn(
        "Embedding parameters",
        format="localized",
        help="Vocabulary size × hidden size; twice that if untied.",
    ),
    "bytes_per_token": None,
    "mark": None,
    "maker": None,
    "note": None,
}
_NEAR = 0.1


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with controls.row():
        weights = controls.compact_mix(snapshot)
        hidden, tied = pickers.embedding()
        filters = controls.filters(snapshot)
    result = controls.ranked_mix(snapshot, weights, None, filters)
    table = sizing.sized(result.table, hidden, tied=tied)
    table = table.sort_values(["pareto", "rank"], ascending=[False, True], kind="stable")
    table = table.assign(mark=wording.fidelity(snapshot, table, name_corpora=True))
    ranked = table[table["rank"].notna() & table["vocab_size"].notna()]
    heaviest = max(result.shares, key=result.shares.__getitem__)
    sentence, runner_up = _sentences(ranked)
    with top:
        page.answer(
            sentence,
            f"{runner_up} The mix is {wording.mix_in_words(snapshot, result.shares)}. "
            f"{wording.unranked(table)} {wording.not_measured(snapshot, list(result.shares))}",
            wording.note_on(snapshot, *ranked.loc[ranked["pareto"], "tokenizer"]),
        )
    if not ranked.empty:
        caption = "◆ is on the Pareto front: nothing shown is both smaller and more compact. ≈ rewrites text."
        figures.show(size_chart(ranked, heaviest), "size", caption=caption)
    export = table.drop(columns=["mark", "change", "change_low", "change_high", "ties"])
    grids.show(table, "size", _COLUMNS, lambda row: grids.pair(row, heaviest), 520, export)


def _sentences(ranked: pd.DataFrame) -> tuple[str, str]:
    """The most compact tokenizer, and the smallest that comes near it."""
    if ranked.empty:
        return "None of these tokenizers can be ranked on this mix.", ""
    front = ranked[ranked["pareto"]]
    best = front.loc[front["cost"].idxmin()]
    near = front[front["cost"] <= best["cost"] * (1 + _NEAR)]
    small = near.loc[near["vocab_size"].idxmin()]
    first = (
        f"{best['name']} compresses best, for {spoken(best['embedding_parameters'])} embedding parameters."
    )
    if small["vocab_size"] == best["vocab_size"]:
        return first, f"No smaller vocabulary comes within {_NEAR:.0%}."
    more = small["cost"] / best["cost"] - 1
    return (
        first,
        f"With {spoken(small['embedding_parameters'])}, {small['name']} needs {more:.1%} more tokens.",
    )
