"""What pruning costs: the tokens that the held-out text needs, by the size of the vocabulary."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.design.study import Study
from core.text import markup
from core.text.columns import Column
from core.text.messages import say

from ..parts import figures, phrases, tables
from ..shell.language import tr

WORTH_KEEPING = 0.02  # The suggested size is the smallest that needs no more than this many more tokens.
_COLUMNS = {
    "vocab_size": Column(say("Size"), ",.0f"),
    "tokens": None,
    "change": None,
    "cut_as_before": None,
}


def suggested_size(study: Study) -> int:
    """Suggest the smallest good size. One at which text becomes unknown is not, as its count is too low."""
    smaller = study.pruned[:-1]
    whole = [point for point in smaller if not point.more_unknown]
    good = [point for point in whole if point.tokens <= (1 + WORTH_KEEPING) * study.pruned[-1].tokens]
    return good[0].size if good else smaller[-1].size if smaller else 1


def show(study: Study, size: int) -> None:
    curve = pd.DataFrame(study.pruned).rename(columns={"size": "vocab_size"})
    curve["change"] = curve.tokens / study.pruned[-1].tokens - 1
    left, right = st.columns(2, gap="medium")
    with left:
        caption = tr("Each point is a real count. Click one to choose its size.")
        figures.show(_chart(curve, size, study.base.name), "design-pruning", caption=caption)
    with right:
        title = tr("Held-out text with {base}, pruned", base=study.base.name)
        tables.show(curve[::-1], "design-sizes", _COLUMNS, title=title)
        if curve.more_unknown.any():
            up_to = int(curve.vocab_size[curve.more_unknown > 0].max())
            lossy = tr(
                "Up to {size:,} tokens, part of this text becomes unknown, so the counts are too low.",
                size=up_to,
            )
            st.warning(lossy, icon=":material/warning:")


def _chart(curve: pd.DataFrame, size: int, name: str) -> go.Figure:
    hover = [
        tr(
            "Size {size:,}: {tokens:,} tokens ({change}), and {same} of documents cut as before",
            size=point.vocab_size,
            tokens=point.tokens,
            change=phrases.with_sign(point.change),
            same=phrases.percent(point.cut_as_before),
        )
        for point in curve.itertuples()
    ]
    line = go.Scatter(
        x=curve.vocab_size.tolist(),
        y=curve.tokens.tolist(),
        mode="lines+markers",
        line={"color": figures.colour(name), "width": 2.5},
        marker={"size": [14 if each == size else 7 for each in curve.vocab_size], "opacity": 1},
        customdata=[[each] for each in curve.vocab_size.tolist()],
        hovertext=list(map(markup.plotly, hover)),
        hoverinfo="text",
    )
    layout = {
        "title": {"text": tr("Held-out tokens, by vocabulary size")},
        "height": 380,
        "margin": {"t": 45},
        "xaxis": {
            "type": "log",
            "title": {"text": tr("Vocabulary size (log scale)")},
            "dtick": "D2",
            "tickformat": "~s",
        },
        "yaxis": {"title": {"text": tr("Tokens")}, "rangemode": "tozero"},
    }
    return figures.on_click(go.Figure([line], layout), ["size"])
