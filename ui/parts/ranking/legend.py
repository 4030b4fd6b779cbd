"""What a tokenizer's colour means in a chart, and the key that the chart carries."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from core.analysis.tokenizers import baselines
from core.text import markup
from core.text.messages import say

from ...shell.language import local
from .. import figures
from . import wording

_COLOURS = {
    "exact": (say("exact"), figures.ACCENT),
    "rewrites": (say("≈ rewrites text"), "#c9921a"),
    "garbles": (say("≠ garbles characters"), "#d65a4a"),
    "mine": (say("yours"), "#9a6bdb"),
    "baseline": (say("baseline"), figures.MUTED),
}


def colours(table: pd.DataFrame) -> list[str]:
    return [_COLOURS.get(meaning, _COLOURS["baseline"])[1] for meaning in _meanings(table)]


def key(table: pd.DataFrame, *more: str) -> str:
    """Explain the colours of these rows in a line of Plotly's markup, which `more` continues."""
    used = set(_meanings(table))
    entries = [
        f'<span style="color:{colour}">■</span> {markup.plotly(local(words))}'
        for meaning, (words, colour) in _COLOURS.items()
        if meaning in used
    ]
    return "\u2003".join([*entries, *map(markup.plotly, filter(None, more))])


def annotation(lines: Sequence[str], left: int, top: int) -> dict[str, Any]:
    """Put lines under the title of a chart with these margins."""
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xshift": 2 - left, "yshift": top - 28}
    style = {"xanchor": "left", "yanchor": "top", "align": "left", "showarrow": False, "font": {"size": 13}}
    return {"text": "<br>".join(lines)} | place | style


def _meanings(table: pd.DataFrame) -> list[str]:
    """Give what each row's colour means: how the text comes back, or that an exact row is special."""
    rows = zip(wording.kinds(table), table["tokenizer"].tolist(), table["mine"].tolist(), strict=True)
    return [
        kind if kind != "exact" else "mine" if mine else "baseline" if id_ in baselines() else kind
        for kind, id_, mine in rows
    ]
