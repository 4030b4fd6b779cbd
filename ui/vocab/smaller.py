"""What if the vocabulary were smaller?"""

from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd
import streamlit as st

from core.formats import Tokenizer
from core.measuring.local import measure_source
from core.measuring.sources import from_documents
from core.store.snapshot import Snapshot
from core.vocab.shrinking import Shrinker, parameters_saved, shrinker

from .. import figures, links, page, tables
from . import listing, makeup_charts, texts
from .shelf import Shelf, pick_one, progress, row

KEYS = ("t", "size", "width", "tied", *texts.KEYS)
_Number = st.column_config.NumberColumn
_COLUMNS = {
    "size": _Number("Size", format="localized"),
    "tokens": _Number("Tokens", format="localized"),
    "more_tokens": _Number("More tokens", format="percent"),
    "bytes_per_token": _Number("Bytes/token", format="%.3f"),
    "parameters_saved": _Number("Parameters saved", format="compact"),
}


@st.cache_data(max_entries=128, show_spinner=False)
def _plan(fingerprint: str, _shrinker: Callable[[], Shrinker]) -> tuple[list[int], str]:
    return _shrinker().sizes(), _shrinker().method


@st.cache_data(max_entries=4096, show_spinner=False)
def _tokens(
    fingerprint: str, key: str, size: int, _shrinker: Callable[[], Shrinker], _documents: list[str]
) -> int:
    return _shrinker().tokens(size, _documents)


@st.cache_data(max_entries=256, show_spinner=False)
def _measured(fingerprint: str, key: str, _tokenizer: Tokenizer, _documents: list[str]) -> dict[str, Any]:
    [measured] = measure_source(from_documents("", _documents), [_tokenizer]).report()
    return {column: measured[column] for column in ("bytes", "tokens", "lost_share", "fidelity")}


def show(snapshot: Snapshot) -> None:
    shelf, top = Shelf(snapshot), st.container()
    controls = row()
    with controls:
        name, choice = pick_one(), texts.pick()
    tokenizer = shelf.tokenizer(name)
    fingerprint, cutter = tokenizer.blueprint.fingerprint, cache(lambda: shrinker(tokenizer))
    sizes, method = _plan(fingerprint, cutter)
    half = min(sizes, key=lambda size: abs(size - sizes[-1] / 2))
    with controls:
        chosen = links.number("Cut to", "size", half, sizes[0], sizes[-1], step=1000, width=140)
        width = links.number("Embedding width", "width", 4096, 1, 100_000, step=256, width=140)
        tied = links.toggle(
            "Tied", "tied", help="The output layer shares the input embedding, so a row is saved once."
        )
    if not (sample := texts.read(choice)):
        return
    sizes, counts = sorted({*sizes, chosen}), []
    with top, progress() as report:
        for done, size in enumerate(sizes):
            report(done, len(sizes), f"Encoding with {size:,} ids")
            counts.append(_tokens(fingerprint, sample.key, size, cutter, sample.documents))
        measured = _measured(fingerprint, sample.key, tokenizer, sample.documents)
    if not counts[-1]:
        top.info("This text gives no tokens. Paste another.")
        return
    table = pd.DataFrame({"size": sizes, "tokens": counts})
    table["more_tokens"] = table.tokens / counts[-1] - 1
    table["bytes_per_token"] = measured["bytes"] / table.tokens
    table["parameters_saved"] = [parameters_saved(sizes[-1], size, width, tied=tied) for size in sizes]
    point = table.iloc[sizes.index(chosen)]
    with top:
        page.answer(
            f"Cut to {chosen:,} ids, {shelf.names[name]} needs {abs(point.more_tokens):.1%} "
            f"{'fewer' if point.more_tokens < 0 else 'more'} tokens for {sample.name}, "
            f"and saves {point.parameters_saved / 1e6:,.1f} million parameters.",
            f"Each point is a real encoding by a tokenizer that {method}. "
            f"With all {sizes[-1]:,} ids the measured count is {measured['tokens']:,}.",
            shelf.note(name),
        )
        if measured["fidelity"] == "loses":
            st.warning(
                f"This tokenizer loses {measured['lost_share']:.1%} of this text, so every count here is too low."
            )

    left, right = st.columns([3, 2], gap="medium")
    with left:
        chart = makeup_charts.curve(table, chosen, name, f"{shelf.names[name]} on {sample.name}")
        figures.show(chart, f"{name}-smaller", caption="Click a point to choose its size.")
    with right:
        tables.show(
            table[::-1],
            f"{name}-smaller",
            caption="This counts tokens, and says nothing of a model's quality.",
            column_config=_COLUMNS,
            row_height=listing.ROW_HEIGHT,
            height=listing.height(len(table), 15),
        )
