"""Charts with a bar for each row of a ranking, in the order of its table.

A name lies on its bar, and the figures stand in a column, so that a phone has room for both.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from core.text import markup

from ...shell.language import tr
from .. import chart_parts, figures
from ..phrases import with_sign
from . import legend, wording

_ROW_HEIGHT, _TOP, _BOTTOM = 30, 56, 46


def bars(
    rows: pd.DataFrame,
    values: pd.Series,
    labels: Sequence[str],
    title: str,
    axis: str,
    corpus: str | None,
    *,
    interval: tuple[pd.Series, pd.Series] | None = None,
    limit: float = np.inf,
) -> go.Figure:
    """Draw rows from `board.arrange`. A click opens evidence on `corpus`, and a bar ends at `limit`.

    An unranked row keeps its place and says why, but has no bar: its length would read as a result.
    """
    ranked, cut = rows["rank"].notna().to_numpy(), values.to_numpy(float, na_value=0) > limit
    lengths = np.where(ranked, values.clip(upper=limit).to_numpy(float, na_value=0), 0)
    low, high = (np.where(end.isna() | cut, lengths, end) for end in interval or (values * np.nan,) * 2)
    left, right = low.min(initial=0), high.max(initial=0)
    right = max(right, -left / 4) * 1.004 or 1
    left -= (right - left) * 0.45 if interval else 0  # Room for the names, left of bars that go both ways.
    places = _places(rows)
    leads = [place in ("1", "=1") for place in places]
    colours = legend.colours(rows)
    bar = {
        "x": lengths.tolist(),
        "base": 0,
        "marker": {
            "color": [_tint(each, 0.7 if lead else 0.34) for each, lead in zip(colours, leads, strict=True)]
        },
        "hoverinfo": "skip",
    }
    if has_interval := bool((high > low).any()):
        whiskers = {"array": (high - lengths).tolist(), "arrayminus": (lengths - low).tolist()}
        bar["error_x"] = whiskers | {"color": figures.MUTED, "thickness": 2, "width": 3}
    shown = np.where(ranked, labels, "")
    track = {
        "x": [right - left] * len(rows),
        "base": left,
        "marker": {"color": _tint(figures.MUTED, 0.09)},
        "customdata": [[model, corpus] for model in rows["model"]],
        "hovertext": list(map(_hover, rows["title"], shown, rows["mark"], rows["note"].fillna(""))),
        "hoverinfo": "text",
    }
    ends = [label + " ▸" * int(beyond and bool(label)) for label, beyond in zip(shown, cut, strict=True)]
    traces = [
        *({"type": "bar", "orientation": "h"} | each for each in (track, bar)),
        _texts(left, _names(rows), leads),
        _texts(right, ends, leads),
    ]
    extras = [
        tr("⊢⊣ 95% interval") if has_interval else "",
        tr("▸ off the scale") if (cut & ranked).any() else "",
    ]
    margin = {"t": _TOP, "b": _BOTTOM, "l": 32 if any(places) else 4, "r": chart_parts.label_margin(ends) + 6}
    layout = {
        "title": chart_parts.title(title),
        "annotations": [legend.annotation([legend.key(rows[ranked], *extras)], margin["l"], _TOP)],
        "height": _TOP + _BOTTOM + _ROW_HEIGHT * len(rows),
        "margin": margin | {"pad": 0, "autoexpand": False},
        "barmode": "overlay",
        "bargap": 0.14,
        "barcornerradius": 4,
        "showlegend": False,
        "xaxis": chart_parts.value_axis(axis, [left, right])
        | {"showgrid": False, "zeroline": bool(interval)},
        "yaxis": chart_parts.name_axis(places, 13)
        | {"range": [len(rows) - 0.5, -0.5], "ticklabelstandoff": 8},
    }
    figure = go.Figure(traces, layout)
    return opening_evidence(figure) if corpus else figure


def opening_evidence(figure: go.Figure) -> go.Figure:
    """Make a click on a point whose customdata is [model, corpus] open its evidence, and fetch nothing."""
    return figures.on_click(figure, ["t", "on"], view="evidence", documents="0")


def mix_chart(rows: pd.DataFrame, baseline: str | None, corpus: str | None) -> go.Figure:
    """Draw tokens against the named baseline with their intervals, or with none, bytes per token."""
    if baseline is None:
        labels = [tr("{number:.2f}", number=value) for value in rows["bytes_per_token"]]
        title, axis = tr("Bytes per token on your mix"), tr("Bytes per token, higher is better")
        return bars(rows, rows["bytes_per_token"], labels, title, axis, corpus)
    change = rows["change"]
    return bars(
        rows,
        change * 100,
        list(map(with_sign, change.fillna(0))),
        tr("Change in tokens against {baseline}", baseline=markup.shorten(baseline, 30)),
        tr("% more tokens, lower is better"),
        corpus,
        interval=(rows["change_low"] * 100, rows["change_high"] * 100),
        # A byte-level tokenizer at +300% would squeeze the rest into a few pixels.
        limit=max(50, 250 * float(change.abs().quantile(0.75, interpolation="lower"))),
    )


def _places(rows: pd.DataFrame) -> list[str]:
    """Write each row's place, as "=3" where rows share it."""
    places = rows["place"].tolist() if "place" in rows else [None] * len(rows)
    uses = Counter(filter(pd.notna, places))
    return ["" if pd.isna(place) else f"={place}" if uses[place] > 1 else str(place) for place in places]


def _names(rows: pd.DataFrame) -> list[str]:
    written = zip(rows["title"], rows["label"], wording.kinds(rows), rows["mark"], strict=True)
    return [
        " ".join(
            [
                chart_parts.fit(title if len(title) < 48 else label),
                mark if kind == "loses" else wording.SIGNS[kind],
            ]
        )
        for title, label, kind, mark in written
    ]


def _texts(at: float, texts: Sequence[str], bold: Sequence[bool]) -> dict[str, Any]:
    written = [f"\u2002{markup.plotly(text)}" for text in texts]
    return chart_parts.end_labels([at] * len(texts), []) | {
        "text": [f"<b>{text}</b>" if strong else text for text, strong in zip(written, bold, strict=True)],
        "textfont": {"size": 14, "color": figures.INK},
    }


def _hover(name: str, *lines: str) -> str:
    return "<br>".join([f"<b>{markup.plotly(name)}</b>", *map(markup.plotly, filter(None, lines))])


def _tint(colour: str, opacity: float) -> str:
    return f"rgba{(*hex_to_rgb(colour), opacity)}"
