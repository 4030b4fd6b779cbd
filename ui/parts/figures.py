"""A chart with its PNG, SVG and HTML downloads, and the look that all charts share.

Build a `go.Figure` with a title and axis titles, leave text and background colours unset so that
they follow the theme, pass labels through `markup.plotly`, and call `show`.
"""

import zlib
from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
import streamlit as st

from .tables import csv_button, download_button, download_row, file_name, file_stem

# Each has a contrast of at least 3:1 against both the light and the dark background.
PALETTE = (
    "#17929a",
    "#d1761c",
    "#4c7fdb",
    "#9a6bdb",
    "#4a9a4f",
    "#d45d8c",
    "#a38a1f",
    "#d65a4a",
    "#3a94c5",
    "#a9745a",
    "#b862c0",
    "#7b9132",
)
INK = "#000037"
"""For text on a bar: near black in a file. On a page, Streamlit puts the theme's text colour for it."""
ACCENT = PALETTE[0]
MUTED = "#84929a"
"""For what is unranked or in the background."""

# The tokenizers most often seen together must not share a colour; the rest take one by hash.
_FAMILIAR = "o200k mistral-tekken llama3 llama4 gemma qwen2 gpt2 mistral-v1 deepseek-v3 t5 cl100k byt5"
_COLOURS = dict(zip(_FAMILIAR.split(), PALETTE, strict=True))

_AXIS = {"automargin": True, "gridcolor": "#e6ebed", "zerolinecolor": "#d3dcdf", "title": {"standoff": 10}}
# These colours are for exported HTML. On a page, Streamlit replaces them with the theme's.
pio.templates["tokenloupe"] = go.layout.Template(
    layout={
        "colorway": PALETTE,
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": "#26343b"},
        "paper_bgcolor": "#ffffff",
        "plot_bgcolor": "#ffffff",
        "title": {"x": 0, "xanchor": "left", "pad": {"l": 4}, "font": {"size": 16}},
        "margin": {"l": 10, "r": 10, "t": 60, "b": 10},
        "hovermode": "closest",
        "barcornerradius": 2,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)
pio.templates.default = "tokenloupe"

CONFIG = {"showSendToCloud": False, "displaylogo": False, "responsive": True}
_TOOLBAR = {"modeBarButtonsToRemove": ["zoomIn2d", "zoomOut2d", "autoScale2d", "pan2d", "zoom2d"]}


def colour(tokenizer: str) -> str:
    """The tokenizer's colour, the same on every page and in every run."""
    return _COLOURS.get(tokenizer) or PALETTE[zlib.crc32(tokenizer.encode(errors="replace")) % len(PALETTE)]


def on_click(figure: go.Figure, keys: list[str], **params: str) -> go.Figure:
    """Make a click on a point set `params` in the page's link, and `keys` to the point's first customdata."""
    return figure.update_layout(meta={"link": {"keys": keys, "params": params}})


def show(
    figure: go.Figure,
    name: str,
    *,
    file: str = "",
    caption: str = "",
    extra: Callable[[], object] | None = None,
    rows: pd.DataFrame | None = None,
    **kwargs: Any,
) -> Any:
    """Draw `figure`, with downloads of NAME.png, .svg and .html below it. `name` is unique on the page.

    `file` names the downloads instead, `caption` is Markdown, and `extra` draws more beside them.
    `rows` are its figures, to download as CSV.
    Further keyword arguments (`on_select`, `key`, `alt`…) go to
    st.plotly_chart, whose result is returned.
    """
    stem, saved = file_stem(name), file_name(file or name, "")
    defaults: dict[str, Any] = {
        "key": f"chart-{stem}",
        "alt": figure.layout.title.text or stem,
        "config": CONFIG | _TOOLBAR,
    }
    buttons = "".join(
        f'<button type="button" data-format="{kind}" data-file="{saved}">↓ {kind.upper()}</button>'
        for kind in ("png", "svg")
    )
    with st.container(key=f"figure-{stem}", gap="xxsmall"):
        result = st.plotly_chart(figure, **(defaults | kwargs))
        with download_row(f"figure-{stem}", caption):
            if extra:
                extra()
                st.space("stretch")
            st.html(f'<div class="tl-save">{buttons}</div>', width="content")
            download_button(
                "HTML", lambda: figure.to_html(config=CONFIG), f"{saved}.html", "text/html", f"{stem}.html"
            )
            if rows is not None:
                csv_button(lambda: rows, saved, f"{stem}.csv")
    return result
