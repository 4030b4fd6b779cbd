"""Vocabulary size against compression, and the parameters that each vocabulary costs."""

from functools import partial

import pandas as pd
import streamlit as st

from core.analysis import mix, sizing, tokenizers
from core.store.snapshot import Snapshot
from core.text.columns import Column
from core.text.messages import listed, say, sentences

from ..parts import cache, names, pickers
from ..parts.phrases import in_words, percent
from ..parts.ranking import board, filters, wording
from ..parts.ranking.board import Board
from ..parts.ranking.filters import Filters
from ..parts.ranking.size_chart import size_chart
from ..shell import page
from ..shell.language import tr
from . import controls

_PARETO = Column(
    say("Pareto front"), "", say("None of those shown is as small and as compact, and better at one.")
)
_NEAR = 0.1


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with page.row("top"):
        weights = controls.compact_mix(snapshot)
    with page.row("top"):
        hidden, tied = pickers.embedding()
        chosen = filters.choose(snapshot)
    board.show(_board(snapshot, weights, chosen, hidden, tied), top)


@cache.keep
def _board(snapshot: Snapshot, weights: dict[str, float], chosen: Filters, hidden: int, tied: bool) -> Board:
    result = controls.ranked_mix(snapshot, weights, chosen)
    everyone = result.table.drop(columns=mix.AGAINST_BASELINE)
    labels = names.short_corpus_labels(snapshot, list(result.shares))
    table = sizing.add_sizes(chosen.apply(snapshot, everyone), hidden, tied=tied)
    table = table.sort_values(["pareto", "rank"], ascending=[False, True], kind="stable")
    table = table.assign(mark=wording.marks(table, labels))
    front = table.loc[table["pareto"], "tokenizer"].tolist()
    blend = wording.mix_in_words(snapshot, result.shares)
    rest = sentences(
        say("The mix is {mix}.", mix=blend), wording.left_out(snapshot, table, list(result.shares), chosen)
    )
    return Board(
        "size",
        tr(
            "Vocabulary size and compression on {mix}, at a hidden size of {hidden:,}",
            mix=blend,
            hidden=hidden,
        ),
        snapshot,
        chosen,
        table,
        sizing.add_sizes(everyone, hidden, tied=tied),
        {"pareto": _PARETO} | dict.fromkeys(["vocab_size", "embedding_parameters", "bytes_per_token"]),
        alike=["cost", "vocab_size"],
        named=front,
        chart=partial(size_chart, corpus=result.heaviest),
        corpus=result.heaviest,
        answer=[*_answer(table, chosen, rest), wording.notes_on(snapshot, *front)],
        subject=list(labels.values())[:3],
        has_ranks=False,
    )


def _answer(table: pd.DataFrame, chosen: Filters, rest: str) -> list[str]:
    """Name the most compact tokenizer, and the smallest that comes near it."""
    ranked = table.dropna(subset=["rank", "vocab_size"]).sort_values(["cost", "vocab_size"])
    if ranked.empty:
        return [say("None of these can be ranked on this mix."), sentences(chosen.scope, rest)]

    def claim(rows: pd.DataFrame) -> str:
        name, parameters = rows.iloc[0][["name", "embedding_parameters"]]
        return say(
            "{name} compresses best, for {count} embedding parameters.", name=name, count=in_words(parameters)
        )

    leading = tokenizers.contenders(ranked).head(1)
    best = leading.iloc[0]
    near = ranked[ranked["cost"].between(best["cost"], best["cost"] * (1 + _NEAR))]
    small = near.loc[near["vocab_size"].idxmin()]
    runner_up = say("No smaller vocabulary here comes within {share:.0%}.", share=_NEAR)
    if small["vocab_size"] < best["vocab_size"]:
        runner_up = say(
            "With {count} parameters, {name} needs {share} more tokens.",
            count=in_words(small["embedding_parameters"]),
            name=small["name"],
            share=percent(small["cost"] / best["cost"] - 1),
        )
    equals = ranked.loc[(ranked["cost"] == best["cost"]) & (ranked.index != best.name), "name"].tolist()
    same = say("The token count is the same with {names}.", names=listed(equals, 3)) if equals else ""
    details = sentences(chosen.scope, same, runner_up, wording.note_rewriting(leading), rest)
    return [wording.headline(claim, ranked, chosen), details]
