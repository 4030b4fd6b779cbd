"""Vocabulary size against compression, with the Pareto front."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.units import listed

from .. import figures, text
from .bar_charts import opening_evidence

HEIGHT = 500
_PLOT = np.array([1000, HEIGHT - 110])  # About the plotting area in pixels, for keeping labels apart.
_CHAR, _LINE, _DOT = 6.2, 14, 6
_SIDES = {
    "top left": (-1, 0),
    "top center": (-0.5, 0.3),
    "middle right": (0, -0.5),
    "middle left": (-1, -0.5),
    "bottom center": (-0.5, -1.3),
    "top right": (0, 0),
    "bottom right": (0, -1),
    "bottom left": (-1, -1),
}
_TICKS = [10**power * step for power in range(1, 8) for step in (1, 1.5, 2, 3, 5, 7)]


def size_chart(table: pd.DataFrame, corpus: str) -> go.Figure:
    """`table` holds ranked rows with `pareto` and `embedding_parameters`."""
    table = table.sort_values(["pareto", "bytes_per_token"], ascending=False)
    points = np.column_stack([np.log10(table["vocab_size"].to_numpy(float)), table["bytes_per_token"]])
    # Byte-sized vocabularies lie decades to the left, and would crowd everyone else into a corner.
    usual = points[points[:, 0] >= np.median(points[:, 0]) - 1.5]
    margin = np.maximum(np.ptp(usual, axis=0), 0.3) * [0.1, 0.07]
    low, high = usual.min(axis=0) - margin, usual.max(axis=0) + margin
    names = [text.shorten(name.partition(" (")[0], 20) for name in table["name"]]
    names = [name + " ≈" * (kind == "rewrites") for name, kind in zip(names, table["fidelity"], strict=True)]
    sides = _label_sides((points - low) / (high - low) * _PLOT, names)
    front = table[table["pareto"]].sort_values("vocab_size")
    line = {
        "x": front["vocab_size"].tolist(),
        "y": front["bytes_per_token"].tolist(),
        "mode": "lines",
        "line": {"shape": "hv", "color": figures.MUTED, "width": 1.5, "dash": "dot"},
        "hoverinfo": "skip",
    }
    dots = {
        "x": table["vocab_size"].tolist(),
        "y": table["bytes_per_token"].tolist(),
        "mode": "markers+text",
        "text": [
            "" if side is None else f"<b>{text.plotly(name)}</b>" if best else text.plotly(name)
            for name, side, best in zip(names, sides, table["pareto"], strict=True)
        ],
        "textposition": [side or "top center" for side in sides],
        "textfont": {"size": 12},
        "marker": {
            "color": [figures.colour(id_) for id_ in table["tokenizer"]],
            "symbol": np.where(table["pareto"], "diamond", "circle").tolist(),
            "size": np.where(table["pareto"], 12, 8).tolist(),
            "opacity": 1,
            "line": {"width": 0},
        },
        "customdata": [[id_, corpus] for id_ in table["tokenizer"]],
        "hovertext": [
            f"<b>{text.plotly(row.name)}</b><br>{row.vocab_size:,.0f} ids, {row.bytes_per_token:.2f} "
            f"bytes per token<br>{row.embedding_parameters / 1e6:,.1f} million embedding parameters"
            for row in table.itertuples()
        ],
        "hoverinfo": "text",
    }
    outside = text.plotly(listed(np.array(names)[points[:, 0] < low[0]].tolist(), 2))
    axis = "Vocabulary size, on a log scale"
    layout = {
        "title": {"text": "What a larger vocabulary buys"},
        "height": HEIGHT,
        "margin": {"t": 40},
        "showlegend": False,
        "xaxis": {
            "title": {"text": axis + (f". Off to the left: {outside}" if outside else "")},
            "type": "log",
            "range": [low[0], high[0]],
            "tickvals": _TICKS,
            "tickformat": "~s",
            "showgrid": True,
        },
        "yaxis": {"title": {"text": "Bytes per token, higher is better"}, "range": [low[1], high[1]]},
    }
    return opening_evidence(go.Figure([line, dots], layout))


def _label_sides(pixels: np.ndarray, names: list[str]) -> list[str | None]:
    """For each point in turn, the first side where its name covers nothing, or None."""
    taken = np.hstack([pixels - _DOT / 2, pixels + _DOT / 2])
    sides: list[str | None] = []
    for point, name in zip(pixels, names, strict=True):
        size = np.array([len(name) * _CHAR, _LINE])
        sides.append(None)
        for side, shift in _SIDES.items():
            start = point + np.multiply(shift, size) + np.sign(np.add(shift, 0.5)) * _DOT
            box = np.hstack([start, start + size])
            clear = not ((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1).any()
            if clear and box[0] >= 0 and box[2] <= _PLOT[0]:
                taken, sides[-1] = np.vstack([taken, box]), side
                break
    return sides
