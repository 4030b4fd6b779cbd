"""Tokens, cost and context for the user's own amount of text and the user's own price."""

import pandas as pd
import streamlit as st

from core.analysis import budget
from core.analysis.units import spoken
from core.store.snapshot import Snapshot

from .. import figures, link_values, links, page
from . import bar_charts, controls, grids, wording

KEYS = ("amount", "in", "price", "window")
_MAX_PRICE = 1_000_000
_Number = st.column_config.NumberColumn
_COLUMNS = {
    "rank": None,
    "name": None,
    "tokens": None,
    "price": _Number("Cost", format="%,.2f", help="In the currency of your price."),
    "window_chars": _Number("Characters that fit", format="localized", help="In one context window."),
    "window_bytes": _Number("Bytes that fit", format="localized", help="In one context window."),
    "windows": _Number("Windows", format="%,.1f", help="How many context windows the whole text fills."),
    "mark": None,
    "note": None,
}


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with controls.row():
        amount = links.number("Amount of text", "amount", 1.0, 0.001, 1e12, step=1.0, format="%g", width=150)
        unit = links.select("Measured in", "in", list(budget.AMOUNTS), "GiB", width=130)
        price = _price()
        window = links.number("Context window, tokens", "window", 128_000, 1, 10**9, step=1000, width=190)
    with controls.row():
        weights = controls.compact_mix(snapshot)
        filters = controls.filters(snapshot)
    result = controls.ranked_mix(snapshot, weights, None, filters)
    table = budget.budget(result.table, amount, unit, price, window).sort_values("tokens", kind="stable")
    table = table.assign(mark=wording.fidelity(snapshot, table, name_corpora=True))
    subject = f"{amount:,.12g} {unit}"
    left_out = wording.not_measured(snapshot, list(result.shares))
    with top:
        _answer(table, subject, window, wording.mix_in_words(snapshot, result.shares), left_out)

    heaviest = max(result.shares, key=result.shares.__getitem__)
    if price is None:
        values, axis = table["tokens"], "Tokens, lower is better"
        labels = ["" if pd.isna(count) else spoken(count) for count in values]
    else:
        values, axis = table["price"], "Cost, lower is better"
        labels = [_money(cost) for cost in values]
    title = f"{subject} of your mix" + ("" if price is None else f", at {price:g} per million tokens")
    chart = bar_charts.bars(table, values, labels, title, axis, heaviest)
    left, right = grids.halves()
    with left:
        figures.show(chart, "budget", caption="≈ rewrites text. ✕ loses text, and has no bar.")
    with right:
        columns = {key: config for key, config in _COLUMNS.items() if key != "price" or price is not None}
        export = table.drop(columns=["mark", "change", "change_low", "change_high", "ties"])
        grids.show(
            table, "budget", columns, lambda row: grids.pair(row, heaviest), chart.layout.height, export
        )


def _price() -> float | None:
    price = links.read("price", lambda raw: link_values.number(raw, 0, _MAX_PRICE, whole=False), None)
    st.number_input(
        "Price per million tokens",
        0.0,
        float(_MAX_PRICE),
        value=None,
        step=0.25,
        format="%g",
        placeholder="Your price",
        help="In any currency. Tokenloupe ships no prices, and applies yours to every tokenizer.",
        width=200,
        **links.bound("price", price, lambda new: {"price": new}),
    )
    return price


def _money(cost: float) -> str:
    return f"{cost:,.2f}" if cost >= 0.1 or cost == 0 else f"{cost:.2g}"


def _answer(table: pd.DataFrame, subject: str, window: int, mix: str, left_out: str) -> None:
    ranked = table[table["rank"].notna()]
    if ranked.empty:
        page.answer("None of these tokenizers can be ranked on this mix.", wording.unranked(table))
        return
    best = ranked.iloc[0]
    priced = pd.notna(best["price"])
    page.answer(
        f"{subject} is {spoken(best['tokens'])} tokens with {best['name']}"
        + (f", and costs {_money(best['price'])}." if priced else ", the fewest of those shown."),
        f"A window of {window:,} tokens holds {spoken(best['window_chars'])} characters of {mix}."
        + " Enter your price to see costs." * (not priced),
        f"{left_out} {wording.note(best)}".strip(),
    )
