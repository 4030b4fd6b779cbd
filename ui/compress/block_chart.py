"""Compression along a corpus, block by block: what the bootstrap resamples."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .. import figures, text


def block_chart(rows: pd.DataFrame, block_bytes: Sequence[int], names: Mapping[str, str]) -> go.Figure:
    """A line for each row of `compression`: the tokenizer, and then the baseline, dotted and grey."""
    traces = []
    for row, is_baseline in zip(rows.itertuples(), (False, True), strict=False):
        tokens = np.asarray(row.block_tokens, dtype=float)
        rates = np.divide(block_bytes, tokens, out=np.full(len(tokens), np.nan), where=tokens > 0)
        name = text.shorten(names[row.tokenizer], 30) + " ✕ loses text" * (row.fidelity == "loses")
        traces.append(
            {
                "x": list(range(1, len(rates) + 1)),
                "y": rates.tolist(),
                "name": text.plotly(name),
                "mode": "lines" if len(rates) > 20 else "lines+markers",
                "line": {"color": figures.MUTED, "dash": "dot"}
                if is_baseline
                else {"color": figures.colour(row.tokenizer)},
                "hovertemplate": "%{y:.2f}",
            }
        )
    layout = {
        "title": {"text": "Along the corpus"},
        "height": 400,
        "margin": {"t": 70},
        "hovermode": "x unified",
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "xaxis": {"title": {"text": "Block of documents, first to last"}, "tickformat": "d"},
        "yaxis": {"title": {"text": "Bytes per token"}, "rangemode": "tozero"},
    }
    return go.Figure(traces, layout)
