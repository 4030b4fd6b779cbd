"""The first view: tokenizers by their tokens on the chosen corpora."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.analysis import mix, ranking, tokenizers
from core.analysis.units import UNITS
from core.store.snapshot import Snapshot
from core.text.columns import COLUMNS, number
from core.text.markup import shorten
from core.text.messages import listed, say, say_count, sentences

from ..parts import cache, names
from ..parts.ranking import bar_charts, board, filters, wording
from ..parts.ranking.board import Board
from ..parts.ranking.filters import Filters
from ..shell import language, page
from ..shell.language import local, tr
from ..url import widgets
from . import controls

_AMOUNTS = {
    "bytes_per_token": lambda value: say("{value:.2f} bytes per token", value=value),
    "n_chars/n_tokens": lambda value: say("{value:.2f} characters per token", value=value),
    "g_bytes/b_tokens": lambda value: say("{value:.2f} GiB per billion tokens", value=value),
    "b_tokens/g_bytes": lambda value: say("{value:.3f} billion tokens per GiB", value=value),
    "t_bytes/t_tokens": lambda value: say("{value:.2f} TiB per trillion tokens", value=value),
    "t_tokens/t_bytes": lambda value: say("{value:.3f} trillion tokens per TiB", value=value),
}
_CORPUS_COLUMNS = 6  # More would not fit a laptop's screen.


def show(snapshot: Snapshot) -> None:
    top, known = st.container(), names.corpus_labels(snapshot)
    with page.row("top"):
        corpora = controls.corpora([corpus for corpus in mix.WORLD if corpus in known], also={"w": None})
    with page.row("top"):
        controls.preset(snapshot, corpora)
        units = {id_: local(COLUMNS[id_].heading) for id_ in UNITS} | {"all": tr("All six units")}
        unit = widgets.select(tr("Unit"), "unit", units, width=200)
        chosen = filters.choose(snapshot)
    board.show(_board(snapshot, corpora, unit, chosen), top)


@cache.keep
def _board(snapshot: Snapshot, corpora: list[str], choice: str, chosen: Filters) -> Board:
    controls.require(snapshot, corpora)
    unit = "bytes_per_token" if choice == "all" else choice
    labels = names.short_corpus_labels(snapshot, corpora)
    everyone = ranking.leaderboard(
        snapshot, corpora, bos_eos=chosen.bos_eos, hide_rewrites=chosen.hide_rewrites
    )
    form = ".2f" if UNITS[unit].higher_is_better else ".3f"
    by_corpus = {}
    if len(corpora) > 1:
        each = ranking.by_corpus(snapshot, corpora, unit, chosen.bos_eos)
        everyone = everyone.join(each.add_prefix(f"{unit}:"), on="tokenizer")
        column = COLUMNS[unit]._replace(format=form, help=COLUMNS[unit].heading)
        by_corpus = {f"{unit}:{corpus}": column._replace(heading=labels[corpus]) for corpus in corpora}
    table = chosen.apply(snapshot, everyone)
    ranked = table["rank"].notna()
    table = table.assign(
        mark=wording.marks(table, labels),
        behind=table["tokens"].where(ranked) / table["tokens"][ranked].min() - 1,
    )
    leading, subject = wording.leaders(table[ranked]), _subject(snapshot, corpora)
    title = tr("{unit} on {corpora}", unit=COLUMNS[unit].heading, corpora=subject)
    title = tr("{title}, with BOS and EOS", title=title) if chosen.bos_eos else title

    def chart(rows: pd.DataFrame) -> go.Figure:
        values = [number(value, form, language.current()) for value in rows[unit]]
        better = say("higher is better") if UNITS[unit].higher_is_better else say("lower is better")
        axis = tr("{unit}, {direction}", unit=COLUMNS[unit].heading, direction=better)
        return bar_charts.bars(rows, rows[unit], values, shorten(title, 90), axis, corpora[0])

    figures: dict[str, Any] = dict.fromkeys([*(UNITS if choice == "all" else [unit]), "behind"])
    crowded = choice == "all" or len(corpora) > _CORPUS_COLUMNS
    return Board(
        "leaderboard",
        title,
        snapshot,
        chosen,
        table,
        everyone,
        figures | by_corpus | {"tokens": None},
        alike=["tokens"],
        named=leading["tokenizer"].tolist(),
        chart=chart,
        corpus=corpora[0],
        answer=_answer(snapshot, table, unit, subject, corpora, chosen),
        optional=[*(by_corpus if crowded else ()), *(["tokens"] if by_corpus or crowded else ())],
        subject=list(labels.values())[:_CORPUS_COLUMNS],
    )


def _subject(snapshot: Snapshot, corpora: list[str]) -> str:
    if corpora == mix.WORLD:
        return say("five world languages and code")
    return listed([names.corpus_labels(snapshot)[corpus] for corpus in corpora], 2)


def _answer(
    snapshot: Snapshot, table: pd.DataFrame, unit: str, subject: str, corpora: list[str], chosen: Filters
) -> list[str]:
    ranked, rest = table[table["rank"].notna()], wording.left_out(snapshot, table, corpora, chosen)
    if ranked.empty:
        return [
            say("None of these can be ranked on {corpora}.", corpora=subject),
            sentences(chosen.scope, rest),
        ]

    if not chosen.models:  # Twins are named as their one bar is.
        ranked = tokenizers.fold(snapshot, ranked, ["tokens"], language.current())
        ranked = ranked.assign(name=ranked["label"])

    def claim(rows: pd.DataFrame) -> str:
        best = rows[rows["rank"] == rows["rank"].min()]
        return say_count(
            "{names} needs the fewest tokens for {corpora}: {amount}.",
            "{names} need the fewest tokens for {corpora}: {amount}.",
            len(best),
            names=listed(best["name"], 2),
            corpora=subject,
            amount=_AMOUNTS[unit](best[unit].iloc[0]),
        )

    leading = wording.leaders(ranked)
    scale = say_count(
        "That is {trillions:.2f} trillion tokens for 1 TiB of this corpus.",
        "That is {trillions:.2f} trillion tokens for 1 TiB of these corpora, taken together.",
        len(corpora),
        trillions=leading["t_tokens/t_bytes"].iloc[0],
    )
    return [
        wording.headline(claim, ranked, chosen),
        sentences(scale, chosen.scope, wording.note_rewriting(leading), rest),
        wording.notes_on(snapshot, *table.loc[table["rank"].isin(leading["rank"]), "tokenizer"]),
    ]
