"""Charts with a bar for each tokenizer, best at the top."""

from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.units import Unit

from .. import figures, text

_ROW = 21
_LABEL_CHARS = 26


def bars(
    table: pd.DataFrame,
    values: pd.Series,
    labels: Sequence[str],
    title: str,
    axis: str,
    corpus: str,
    interval: tuple[pd.Series, pd.Series] | None = None,
) -> go.Figure:
    """`table` has tokenizer, name, rank, fidelity, note and mark. A click opens evidence on `corpus`.

    An unranked row keeps its place and says why, but has no bar: its length would read as a result.
    """
    ranked = table["rank"].notna().to_numpy()
    ids, names, marks = (table[column].tolist() for column in ("tokenizer", "name", "mark"))
    lengths = np.where(ranked, values.to_numpy(float, na_value=0), 0)
    low, high = (np.where(end.isna(), lengths, end) for end in interval) if interval else (lengths, lengths)
    ends = [
        label + " ≈" * (kind == "rewrites") if kept else text.shorten(mark, 32)
        for label, mark, kept, kind in zip(labels, marks, ranked, table["fidelity"].tolist(), strict=True)
    ]
    hover = [
        "<br>".join([f"<b>{text.plotly(name)}</b>", *(text.plotly(line) for line in lines if line)])
        for name, *lines in zip(
            names, np.where(ranked, labels, ""), marks, table["note"].fillna("").tolist(), strict=True
        )
    ]
    bar = {
        "type": "bar",
        "orientation": "h",
        "x": lengths.tolist(),
        "marker": {"color": [figures.colour(id_) for id_ in ids], "line": {"width": 0}},
        "customdata": [[id_, corpus] for id_ in ids],
        "hovertext": hover,
        "hoverinfo": "text",
    }
    if interval:
        whiskers = {"array": (high - lengths).tolist(), "arrayminus": (lengths - low).tolist()}
        bar["error_x"] = whiskers | {"color": figures.MUTED, "thickness": 2, "width": 0}
    # A trace of text draws much faster than a bar's own labels, which Plotly measures one by one.
    figures_ = {
        "x": np.maximum(high, 0).tolist(),
        "text": [f" {text.plotly(end)}" for end in ends],
        "mode": "text",
        "textposition": "middle right",
        "textfont": {"size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    left, right = low.min(initial=0), high.max(initial=0)
    layout = rows_layout(names, title, axis, [left * 1.05, max(right, -left) or 1])
    layout["margin"]["r"] = 18 + 6 * max(map(len, labels))
    return opening_evidence(go.Figure([bar, figures_], layout))


def opening_evidence(figure: go.Figure) -> go.Figure:
    """A click on a point whose customdata is [tokenizer, corpus] opens its evidence, and fetches nothing."""
    return figures.on_click(figure, ["t", "on"], view="evidence", documents="0")


def rows_layout(names: Sequence[str], title: str, axis: str, span: Sequence[float]) -> dict[str, Any]:
    """Named rows under an axis. The margins are set, since finding them makes Plotly draw twice."""
    return {
        "title": {"text": text.plotly(title), "y": 1, "yanchor": "top", "pad": {"t": 8}},
        "height": 90 + _ROW * max(len(names), 3),
        "margin": {"t": 80, "b": 10, "l": name_margin(names), "r": 4},
        "bargap": 0.3,
        "showlegend": False,
        "xaxis": {
            "title": {"text": text.plotly(axis), "standoff": 6},
            "side": "top",
            "range": span,
            "showgrid": True,
            "zeroline": True,
            "tickangle": 0,
            "nticks": 4,
            "automargin": False,
            "fixedrange": True,
        },
        "yaxis": name_axis(names),
    }


def name_margin(names: Sequence[str]) -> int:
    """Pixels for the longest name. An East Asian character is as wide as two others."""
    widths = (sum(1 + (east_asian_width(char) == "W") for char in _fitted(name)) for name in names)
    return 26 + 6 * max(widths, default=0)


def name_axis(names: Sequence[str]) -> dict[str, object]:
    """Rows by position, so that names which look like numbers, or are cut to the same text, stay apart."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [text.plotly(_fitted(name)) for name in names],
        "range": [max(len(names), 3) - 0.5, -0.5],
        "tickfont": {"size": 12},
        "ticks": "",
        "ticklabelstandoff": 3,
        "showgrid": False,
        "zeroline": False,
        "automargin": False,
        "fixedrange": True,
    }


def _fitted(name: str) -> str:
    """A long name loses its brackets before it is cut, unless they say that it is the user's."""
    head, _, tail = name.partition(" (")
    return text.shorten(name if len(name) <= _LABEL_CHARS or tail.endswith("yours)") else head, _LABEL_CHARS)


def unit_chart(table: pd.DataFrame, values: pd.Series, unit: Unit, subject: str, corpus: str) -> go.Figure:
    labels = [f"{value:.{2 if unit.higher_is_better else 3}f}" for value in values]
    return bars(table, values, labels, subject, f"{unit.label}, {unit.direction}", corpus)


def mix_chart(table: pd.DataFrame, baseline: str | None, corpus: str) -> go.Figure:
    """Tokens against the named baseline with their intervals, or with none, bytes per token."""
    if baseline is None:
        labels = [f"{value:.2f}" for value in table["bytes_per_token"]]
        axis = "Bytes per token, higher is better"
        return bars(table, table["bytes_per_token"], labels, "Your mix", axis, corpus)
    change = table["change"] * 100
    # A byte-level tokenizer at +300% would squeeze the contenders into a few pixels.
    limit = max(60.0, float(change.quantile(0.75)) * 1.5)
    labels = [
        f"{value:+.1f}%" + (" =" if ties else "") + (" ▸" if value > limit else "")
        for value, ties in zip(change, table["ties"], strict=True)
    ]
    title = f"Tokens against {text.shorten(baseline, 30)}"
    low, high = ((table[end] * 100).where(change <= limit) for end in ("change_low", "change_high"))
    axis = "% more tokens, lower is better"
    return bars(table, change.clip(upper=limit), labels, title, axis, corpus, (low, high))
