"""Charts of one vocabulary."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.text.scripts import OTHER, SCRIPTS
from core.vocab import makeup

from ..parts import figures
from ..parts.chart_parts import LEGEND_BELOW, end_labels, label_margin, name_axis, name_margin, title
from ..shell.language import local, tr

LONGEST = 20
_COLOURS = dict(zip(SCRIPTS[:10], figures.PALETTE, strict=False)) | {
    OTHER: figures.PALETTE[10],
    makeup.MIXED: figures.PALETTE[11],
    makeup.NO_SCRIPT: figures.MUTED,
    makeup.BYTES: "#b9a28c",
    makeup.SPECIAL: "#5b6b8c",
}


def _by_colour(frame: pd.DataFrame, keys: list[str]) -> list[tuple[str, pd.DataFrame]]:
    """Group the rows by script. Scripts with no colour of their own are summed as one."""
    frame = frame.assign(script=frame.script.where(frame.script.isin(_COLOURS), OTHER))
    summed = frame.groupby(["script", *keys], as_index=False).sum()
    return [(script, rows) for script in _COLOURS if len(rows := summed[summed.script == script])]


def shares(frame: pd.DataFrame, heading: str, most: int = 12) -> go.Figure:
    """Draw a bar for each group. The first column names the groups, largest first."""
    by_script, frame = "script" in frame, frame.set_axis(["name", "tokens", "share"], axis=1)
    if len(frame) > most:
        rest = frame.iloc[most - 1 :]
        last = {
            "name": tr("{count} others", count=len(rest)),
            "tokens": rest.tokens.sum(),
            "share": rest.share.sum(),
        }
        frame = pd.concat([frame.iloc[: most - 1], pd.DataFrame([last])])
    colours = [_COLOURS.get(name, _COLOURS[OTHER]) for name in frame.name] if by_script else figures.ACCENT
    bar = {"type": "bar", "orientation": "h", "x": frame.share.tolist(), "marker": {"color": colours}}
    labels = [
        f"{share:.{1 if share >= 0.001 else 2}%} · {count:,}"
        for share, count in zip(frame.share, frame.tokens, strict=True)
    ]
    names = [local(makeup.group_name(name)) for name in frame.name]
    layout = {
        "title": title(heading),
        "height": 330,
        "margin": {"t": 40, "l": name_margin(names), "r": label_margin(labels)},
        "showlegend": False,
        "xaxis": {
            "tickformat": ".0%",
            "range": [0, frame.share.max()],
            "title": {"text": tr("Share of tokens")},
        },
        "yaxis": name_axis(names),
    }
    return go.Figure([bar | {"hoverinfo": "skip"}, end_labels(frame.share.tolist(), labels)], layout)


def along_ids(frame: pd.DataFrame, heading: str) -> go.Figure:
    """Draw stacked steps, one shape for each script. As bars, they would be a thousand shapes."""
    edges = [*sorted(set(frame.first_id)), frame.last_id.max() + 1]
    traces = [
        {
            "name": local(makeup.group_name(script)),
            "x": edges,
            "y": [
                *(shares := rows.set_index("first_id").share.reindex(edges[:-1], fill_value=0)),
                shares.iloc[-1],
            ],
            "stackgroup": "all",
            "mode": "lines",
            "line": {"shape": "hv", "width": 0, "color": _COLOURS[script]},
            "fillcolor": _COLOURS[script],
            "hovertemplate": "%{x:,}: %{y:.1%}",
        }
        for script, rows in _by_colour(frame, ["first_id", "last_id"])
    ]
    layout = {
        "title": title(heading),
        "height": 340,
        "margin": {"t": 40},
        "showlegend": True,
        "legend": LEGEND_BELOW,
        "xaxis": {"title": {"text": tr("Id")}},
        "yaxis": {"tickformat": ".0%", "range": [0, 1], "title": {"text": tr("Share of tokens")}},
    }
    return go.Figure(traces, layout)


def lengths(frame: pd.DataFrame, heading: str) -> go.Figure:
    capped = frame.assign(length=frame.length.clip(upper=LONGEST))
    traces = [
        {
            "type": "bar",
            "name": local(makeup.group_name(script)),
            "x": rows.length.tolist(),
            "y": rows.tokens.tolist(),
        }
        | {"marker": {"color": _COLOURS[script]}, "hovertemplate": "%{x}: %{y:,}"}
        for script, rows in _by_colour(capped, ["length"])
    ]
    ticks = [1, *range(2, LONGEST + 1, 2)]
    names = [*map(str, ticks[:-1]), f"{LONGEST}+"]
    layout = {
        "title": title(heading),
        "barmode": "stack",
        "barcornerradius": 0,
        "height": 380,
        "margin": {"t": 40},
        "showlegend": True,
        "legend": LEGEND_BELOW,
        "xaxis": {
            "title": {"text": tr("Code points")},
            "tickvals": ticks,
            "ticktext": names,
            "range": [0.4, LONGEST + 0.6],
        },
        "yaxis": {"title": {"text": tr("Tokens")}},
    }
    return go.Figure(traces, layout)


def han(frame: pd.DataFrame, heading: str) -> go.Figure:
    kinds = {
        "characters": (tr("Single characters"), figures.PALETTE[1]),
        "words": (tr("Words"), figures.PALETTE[2]),
    }
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": [local(makeup.group_name(form)) for form in frame.form],
            "y": frame[column].tolist(),
        }
        | {
            "marker": {"color": colour},
            "texttemplate": "%{y:,}",
            "textposition": "outside",
            "cliponaxis": False,
        }
        for column, (name, colour) in kinds.items()
    ]
    layout = {"title": title(heading), "height": 380, "margin": {"t": 40}, "legend": LEGEND_BELOW}
    return go.Figure(traces, layout | {"yaxis": {"title": {"text": tr("Tokens")}}})


def numbers(costs: np.ndarray, heading: str) -> go.Figure:
    """Draw the cost of each number, a hundred to a row."""
    names = ["1", "2", "3", "4+", tr("lost")]
    colours = ["#0d7a82", "#a5dcd7", "#f6dfae", "#e89a55", figures.MUTED]
    steps = np.where(costs < 0, 4, np.minimum(costs, 4) - 1).reshape(100, 100)
    cells = [f"{n}: {names[-1] if cost < 0 else cost}" for n, cost in enumerate(costs.tolist())]
    bar = {"tickvals": list(range(5)), "ticktext": names, "title": {"text": tr("Tokens")}, "thickness": 12}
    heatmap = {
        "type": "heatmap",
        "z": steps,
        "y0": 0,
        "dy": 100,
        "zmin": -0.5,
        "zmax": 4.5,
        "colorscale": [[(at + end) / 5, colour] for at, colour in enumerate(colours) for end in (0, 1)],
        "colorbar": bar | {"len": 0.4, "y": 1, "yanchor": "top", "outlinewidth": 0},
        "text": np.reshape(cells, (100, 100)),
        "hoverinfo": "text",
    }
    layout = {
        "title": title(heading),
        "height": 460,
        "margin": {"t": 40},
        "xaxis": {"title": {"text": tr("Last two digits")}, "showgrid": False},
        "yaxis": {
            "title": {"text": tr("Hundreds")},
            "autorange": "reversed",
            "tickformat": "d",
            "showgrid": False,
        },
    }
    return go.Figure([heatmap], layout)
