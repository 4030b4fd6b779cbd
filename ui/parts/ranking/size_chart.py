"""Vocabulary size against compression, with the Pareto front."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.text import markup
from core.text.messages import listed

from ...shell.language import tr
from .. import chart_parts, figures
from ..phrases import in_words
from . import legend, wording
from .bar_charts import opening_evidence

HEIGHT = 500
_PLOT = np.array([920, HEIGHT - 130])  # About the plotting area in pixels, for keeping labels apart.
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


def size_chart(table: pd.DataFrame, corpus: str) -> go.Figure | None:
    """Draw the rows of `board.arrange` that have a rank and a size. They need `sizing.add_sizes`."""
    if (table := table.dropna(subset=["rank", "vocab_size"])).empty:
        return None
    table = table.sort_values(["pareto", "bytes_per_token"], ascending=False)
    points = np.column_stack([np.log10(table["vocab_size"].to_numpy(float)), table["bytes_per_token"]])
    # Byte-sized vocabularies lie decades to the left, and would crowd everyone else into a corner.
    usual = points[points[:, 0] >= np.median(points[:, 0]) - 1.5]
    margin = np.maximum(np.ptp(usual, axis=0), 0.3) * [0.1, 0.07]
    low, high = usual.min(axis=0) - margin, usual.max(axis=0) + margin
    labels = zip(table["label"], wording.kinds(table), strict=True)
    names = [f"{chart_parts.fit(label)} {wording.SIGNS[kind]}".strip() for label, kind in labels]
    pixels = (points - low) / (high - low) * _PLOT
    sides = _label_sides(pixels, names, _steps(pixels[table["pareto"].to_numpy()]))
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
            "" if side is None else f"<b>{markup.plotly(name)}</b>" if best else markup.plotly(name)
            for name, side, best in zip(names, sides, table["pareto"], strict=True)
        ],
        "textposition": [side or "top center" for side in sides],
        "textfont": {"size": 12},
        "marker": {
            "color": legend.colours(table),
            "symbol": np.where(table["pareto"], "diamond", "circle").tolist(),
            "size": np.where(table["pareto"], 12, 8).tolist(),
            "opacity": 1,
            "line": {"width": 0},
        },
        "customdata": [[id_, corpus] for id_ in table["model"]],
        "hovertext": list(map(_hover, table.itertuples())),
        "hoverinfo": "text",
    }
    axis = tr("Vocabulary size, on a log scale")
    if outside := np.array(names)[points[:, 0] < low[0]].tolist():
        axis = tr("Vocabulary size, on a log scale. Off to the left: {names}", names=listed(outside, 2))
    key = legend.key(table, tr("◆ nothing here is both smaller and more compact"))
    layout = {
        "title": chart_parts.title(tr("Bytes per token against vocabulary size")),
        "annotations": [legend.annotation([key], 60, 60)],
        "height": HEIGHT,
        "margin": {"t": 60, "l": 60, "b": 56, "r": 10, "autoexpand": False},
        "showlegend": False,
        "xaxis": {
            "title": {"text": markup.plotly(axis)},
            "type": "log",
            "range": [low[0], high[0]],
            "tickvals": _TICKS,
            "tickformat": "~s",
            "showgrid": True,
            "automargin": False,
        },
        "yaxis": {
            "title": {"text": tr("Bytes per token, higher is better")},
            "range": [low[1], high[1]],
            "automargin": False,
        },
    }
    return opening_evidence(go.Figure([line, dots], layout))


def _hover(row: Any) -> str:
    sizes = tr(
        "{ids:,} ids, {rate:.2f} bytes per token, {parameters} embedding parameters",
        ids=row.vocab_size,
        rate=row.bytes_per_token,
        parameters=in_words(row.embedding_parameters),
    )
    return f"<b>{markup.plotly(row.title)}</b><br>{markup.plotly(sizes)}"


def _steps(front: np.ndarray) -> np.ndarray:
    """The level and upright strokes of the front's line, as boxes: left, bottom, right, top."""
    x, y = front[np.argsort(front[:, 0])].T
    return np.column_stack(
        [np.r_[x[:-1], x[1:]], np.r_[y[:-1], y[:-1]], np.r_[x[1:], x[1:]], np.r_[y[:-1], y[1:]]]
    )


def _label_sides(pixels: np.ndarray, names: list[str], lines: np.ndarray) -> list[str | None]:
    """Choose for each point in turn the first side where its name covers nothing, or None."""
    taken = np.vstack([np.hstack([pixels - _DOT / 2, pixels + _DOT / 2]), lines])
    sides: list[str | None] = []
    for point, name in zip(pixels, names, strict=True):
        size = np.array([chart_parts.width(name) * _CHAR, _LINE])
        sides.append(None)
        for side, shift in _SIDES.items():
            start = point + np.multiply(shift, size) + np.sign(np.add(shift, 0.5)) * _DOT
            box = np.hstack([start, start + size])
            clear = not ((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1).any()
            if clear and box[0] >= 0 and box[2] <= _PLOT[0]:
                taken, sides[-1] = np.vstack([taken, box]), side
                break
    return sides
