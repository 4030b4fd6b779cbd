"""Titles, axes and labels of charts with a named row for each item.

Margins are worked out here, since leaving them to Plotly makes it draw twice.
"""

from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width

from core.text import markup

_LABEL_CHARS = 48  # Fits the names of all twins.
# Above a chart, a legend that wraps on a phone runs into the title.
LEGEND_BELOW = {
    "orientation": "h",
    "x": 0,
    "y": 0,
    "yref": "container",
    "yanchor": "bottom",
    "traceorder": "normal",
}


def title(words: str) -> dict[str, Any]:
    return {"text": markup.plotly(words), "y": 1, "yanchor": "top", "pad": {"t": 8}}


def name_axis(names: Sequence[str], size: int = 12) -> dict[str, Any]:
    """Make an axis of rows by position, so that names that look like numbers or alike stay apart."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [markup.plotly(fit(name)) for name in names],
        "range": [max(len(names), 3) - 0.5, -0.5],
        "tickfont": {"size": size},
        "ticks": "",
        "ticklabelstandoff": 3,
        "ticklabeloverflow": "allow",  # Or Plotly lays the page out again for each label.
        "showgrid": False,
        "zeroline": False,
        "automargin": False,
        "fixedrange": True,
    }


def value_axis(words: str, span: Sequence[float]) -> dict[str, Any]:
    return {
        "title": {"text": markup.plotly(words), "standoff": 6, "font": {"size": 13}},
        "range": list(span),
        "tickangle": 0,
        "nticks": 7,
        "showgrid": True,
        "automargin": False,
        "fixedrange": True,
    }


def width(text: str) -> int:
    """Count characters. An East Asian one is as wide as two others."""
    return sum(1 + (east_asian_width(char) in ("W", "F")) for char in text)


def name_margin(names: Sequence[str]) -> int:
    """Pixels for the longest name."""
    return 26 + 6 * max((width(fit(name)) for name in names), default=0)


def end_labels(places: Sequence[float], labels: Sequence[str]) -> dict[str, Any]:
    """Make a trace of labels. It draws much faster than a bar's own, which Plotly measures one by one."""
    return {
        "x": list(places),
        "text": [f" {markup.plotly(label)}" for label in labels],
        "mode": "text",
        "textposition": "middle right",
        "textfont": {"size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def label_margin(labels: Sequence[str]) -> int:
    """Pixels for the label of a bar that reaches the end of the axis."""
    return 18 + 6 * max(map(width, labels), default=0)


def fit(name: str, limit: int = _LABEL_CHARS) -> str:
    """Shorten a name, and keep the * of a note."""
    bare = name.removesuffix(" *")
    return markup.shorten(bare, limit) + name[len(bare) :]
