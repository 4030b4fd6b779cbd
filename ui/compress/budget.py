"""Tokens, cost and context for the user's own amount of text and the user's own prices."""

from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.analysis import budget, mix, tokenizers
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import Column
from core.text.messages import listed, say, sentences

from ..parts import cache, names, prices
from ..parts.phrases import in_words, money
from ..parts.pickers import Pick
from ..parts.ranking import bar_charts, board, filters, wording
from ..parts.ranking.board import Board
from ..parts.ranking.filters import Filters
from ..shell import page
from ..shell.language import local, tr
from ..url import widgets
from . import controls

_UNITS = {unit: unit for unit in budget.AMOUNTS} | {"characters": say("characters")}
_COLUMNS = {
    "tokens": None,
    "window_chars": Column(say("Characters in a window"), ",.0f"),
    "window_bytes": Column(say("Bytes in a window"), ",.0f"),
    "windows": Column(say("Windows filled"), ",.1f", say("How many context windows the whole text fills.")),
    "amount": Column(say("Amount of text")),
    "window": None,
}


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with page.row("top"):
        amount = widgets.number(tr("Amount of text"), "amount", 1.0, 0.001, 1e12, step=1.0, format="%g")
        unit = widgets.select(tr("Measured in"), "in", _UNITS, "GiB")
        said = tr("In any currency. Name models below to give each a price of its own.")
        price = prices.box(
            tr("Price per million tokens"), "price", prices.PRICE, placeholder=tr("Your price"), help=said
        )
        window = widgets.number(tr("Context window, tokens"), "window", 128_000, 1, 10**9, step=1000)
    with page.row("top"):
        weights = controls.compact_mix(snapshot)
    with page.row("top"):
        chosen = filters.choose(snapshot)
    with page.row("top"):
        by_model = {model.name: _model_price(model, price) for model in chosen.models}
    board.show(_board(snapshot, weights, chosen, amount, unit, window, price, by_model), top)


def _model_price(model: Pick, usual: float | None) -> float | None:
    label = tr("Price of {model}", model=markup.shorten(model.label, 22))
    hint = tr("Per million tokens") if usual is None else f"{usual:g}"
    own = prices.box(label, "p", prices.PRICE, model.name, placeholder=hint, width=200)
    return usual if own is None else own


@cache.keep
def _board(
    snapshot: Snapshot,
    weights: dict[str, float],
    chosen: Filters,
    amount: float,
    unit: str,
    window: int,
    price: float | None,
    by_model: dict[str, float | None],
) -> Board:
    result = controls.ranked_mix(snapshot, weights, chosen)
    size = tr("{amount:,.12g} {unit}", amount=amount, unit=_UNITS[unit])
    blend = local(wording.mix_in_words(snapshot, result.shares))

    def add_costs(rows: pd.DataFrame) -> pd.DataFrame:
        own = pd.Series([by_model.get(model, price) for model in rows["model"]], rows.index, dtype=float)
        rows = budget.budget(rows.drop(columns=mix.AGAINST_BASELINE), amount, unit, own, window)
        return rows.assign(window=window).sort_values(["cost", "tokens"], kind="stable")

    table = add_costs(chosen.apply(snapshot, result.table))
    labels = names.short_corpus_labels(snapshot, list(result.shares))
    table = table.assign(mark=wording.marks(table, labels), amount=size)
    ranked, has_costs = table[table["rank"].notna()], table["cost"].notna().any()
    leading = tokenizers.contenders(ranked).head(1)
    rest = wording.left_out(snapshot, table, list(result.shares), chosen)
    return Board(
        "budget",
        tr(
            "Tokens for {size} of {mix}, with a window of {window:,} tokens",
            size=size,
            mix=blend,
            window=window,
        ),
        snapshot,
        chosen,
        table,
        add_costs(chosen.with_models(result.table)).assign(amount=amount, unit=unit, mix=blend),
        dict.fromkeys(["cost", "price_per_million"] if has_costs else []) | _COLUMNS,
        alike=["tokens_per_byte"],
        named=leading["tokenizer"].tolist(),
        chart=partial(_chart, size=size, corpus=result.heaviest),
        corpus=result.heaviest,
        answer=[
            *_answer(ranked, size, blend, chosen, rest),
            wording.notes_on(snapshot, *leading["tokenizer"]),
        ],
        optional=["window_bytes", "window"],
        subject=[size, *list(labels.values())[:3]],
        has_ranks=False,
    )


def _chart(rows: pd.DataFrame, size: str, corpus: str) -> go.Figure:
    """Draw costs, or tokens until there is a price."""
    if rows["cost"].isna().all():
        labels = list(map(in_words, rows["tokens"].fillna(0)))
        title, axis = tr("Tokens for {size} of your mix", size=size), tr("Tokens, lower is better")
        return bar_charts.bars(rows, rows["tokens"], labels, title, axis, corpus)
    labels = [tr("no price") if pd.isna(cost) else money(cost) for cost in rows["cost"]]
    title, axis = tr("Cost of {size} of your mix", size=size), tr("Cost, lower is better")
    return bar_charts.bars(rows, rows["cost"], labels, title, axis, corpus)


def _answer(ranked: pd.DataFrame, size: str, blend: str, chosen: Filters, rest: str) -> list[str]:
    if ranked.empty:
        return [say("None of these can be ranked on this mix."), sentences(chosen.scope, rest)]
    unpriced = ranked.loc[ranked["cost"].isna(), "name"].tolist()

    def claim(rows: pd.DataFrame) -> str:
        name, tokens, cost = rows.iloc[0][["name", "tokens", "cost"]]
        fields = {"name": name, "size": size, "tokens": in_words(tokens)}
        if pd.isna(cost):
            return say("{name} needs the fewest tokens for {size}: {tokens}.", **fields)
        if unpriced:
            return say(
                "{name} is the cheapest with a price for {size}, at {cost} for {tokens} tokens.",
                **fields,
                cost=money(cost),
            )
        return say(
            "{name} is cheapest for {size}, at {cost} for {tokens} tokens.", **fields, cost=money(cost)
        )

    leading = tokenizers.contenders(ranked).head(1)
    best = leading.iloc[0]
    pricing = (
        say("Not compared, as they have no price: {names}.", names=listed(unpriced, 3)) if unpriced else ""
    )
    details = sentences(
        chosen.scope,
        wording.equals(ranked, best, "tokens" if pd.isna(best["cost"]) else "cost"),
        say(
            "A window of {window:,} tokens holds {characters} characters of {mix}.",
            window=best["window"],
            characters=in_words(best["window_chars"]),
            mix=blend,
        ),
        wording.note_rewriting(leading),
        say("Enter your price to see costs.") if len(unpriced) == len(ranked) else pricing,
        rest,
    )
    return [wording.headline(claim, ranked, chosen), details]
