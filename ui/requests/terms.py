"""The user's volume, prices and windows."""

from typing import Any

import streamlit as st

from core.billing.prices import Terms, tariff
from core.text.markup import shorten

from ..parts import prices
from ..shell import page
from ..shell.language import tr
from ..url import widgets
from .shown_log import PageTerms, ShownLog


def ask(shown: ShownLog) -> PageTerms:
    names, by_model = [counts.model for counts in shown.log.models], {}
    with st.expander(tr("Change the volume, prices and windows")):
        with st.container(horizontal=True):
            monthly = widgets.number(
                tr("Requests a month"), "requests", 100_000, 1, 10**12, step=10_000, width=190
            )
            price = prices.box(tr("Input price of all"), "price", prices.PRICE, placeholder="", width=215)
            window = prices.box(tr("Window of all"), "window", prices.WINDOW, placeholder="", width=215)
        for name in names:
            usual = shown.default_terms.get(name, Terms())
            usual = usual._replace(price=usual.price if price is None else price, window=window)
            by_model[name] = _for_model(name, usual)
        st.caption(
            tr("Prices are in US dollars for a million tokens. An empty box keeps the value that it shows.")
        )
    return PageTerms(monthly, by_model)


def _for_model(name: str, usual: Terms) -> Terms:
    listed, model = tariff(name, usual), shorten(name, 24)
    rates = [rate.base if rate else None for rate in (listed.input, listed.cached, listed.output)]
    labels = {
        "p": tr("Input price of {model}", model=model),
        "pc": tr("Cached price of {model}", model=model),
        "po": tr("Output price of {model}", model=model),
        "pw": tr("Window of {model}", model=model),
    }
    values: list[Any] = []
    with page.row():
        for (key, label), hint, default in zip(labels.items(), [*rates, listed.window], usual, strict=True):
            kind = prices.WINDOW if key == "pw" else prices.PRICE
            shown = "" if hint is None else f"{hint:,.10g}"
            value = prices.box(label, key, kind, name, placeholder=shown, width=215)
            values.append(default if value is None else value)
    return Terms(*values)
