"""The first view: the stored statistics of every vocabulary. It loads no tokenizer."""

import pandas as pd
import streamlit as st

from core import catalog
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot
from core.vocab.scripts import SCRIPTS

from .. import figures, links, page, tables
from . import listing, overview_charts
from .shelf import Shelf, row

KEYS = ("name", "chart", "col")
_GROUPS = {"digit": "Digit", "whitespace": "Whitespace"} | {script.lower(): script for script in SCRIPTS}
_FIGURES = {"count": "tokens", "min": "shortest", "median": "median length", "max": "longest"}
COLUMNS = {
    "vocab_size": ("Size", "How many ids exist."),
    "base_size": ("Base size", "The ids of the model itself, before tokens were added."),
    "partial_utf8": ("Partial", "Ordinary tokens of two or more bytes that are not valid UTF-8."),
    "unreachable": ("Unreachable", "Ordinary tokens whose own text does not encode to that one id."),
    "byte_tokens": ("Byte tokens", "Tokens that stand for one raw byte."),
    "special_tokens": ("Special", "Markers such as the end of a text."),
    "added_tokens": ("Added", "Tokens that are matched in the text before the model runs."),
} | {
    f"{group}_{figure}": (
        f"{name} {word}",
        f"Of tokens with at least one {name} character. Lengths are in code points.",
    )
    for group, name in _GROUPS.items()
    for figure, word in _FIGURES.items()
}
_LABELS = {column: label for column, (label, _) in COLUMNS.items()}
_DEFAULT_COLUMNS = ("vocab_size", "han_count", "partial_utf8", "unreachable")


def show(snapshot: Snapshot) -> None:
    shelf, top = Shelf(snapshot), st.container()
    with row():
        wanted = links.text(
            "Name, model or maker", "name", placeholder="llama, OpenAI…", width=200, live=True
        )
        chart = links.select("Chart", "chart", _LABELS | {"scripts": "Share by script"}, width=200)
        columns = links.multiselect("Columns", "col", _LABELS, _DEFAULT_COLUMNS, width="stretch")
    if snapshot.vocab_stats.empty:
        raise TokenloupeError("No vocabulary has been measured yet. Run “tokenloupe build”, or open Search.")
    described = snapshot.tokenizers[["tokenizer", "name", "maker", "models", "algorithm", "note"]]
    table = described.merge(snapshot.vocab_stats, on="tokenizer")
    table = table[
        [_matches(wanted, *fields) for fields in table[["tokenizer", "name", "maker", "models"]].to_numpy()]
    ]
    if table.empty:
        top.info("No measured tokenizer has that name, model or maker. Clear the filter to see them all.")
        return
    by = "vocab_size" if chart == "scripts" else chart
    table = table.sort_values(by, ascending=False, kind="stable", ignore_index=True)
    table = table.assign(label=table.tokenizer.map(shelf.marked))
    with top:
        _answer(table, by, shelf)

    left, right = st.columns(2, gap="medium")
    with left:
        if chart == "scripts":
            figure = overview_charts.script_shares(table)
        else:
            figure = overview_charts.bars(
                table, by, _LABELS[by], "tokens" if _is_count(by) else "code points"
            )
        figures.show(figure, "vocabularies", caption="Click a row for its make-up.")
    with right:
        shown = list(dict.fromkeys(["label", by, *columns, "algorithm", "maker", "note"]))
        config = {
            name: st.column_config.NumberColumn(_LABELS[name], help=COLUMNS[name][1], format="localized")
            for name in shown
            if name in COLUMNS
        }
        first = st.column_config.TextColumn("Tokenizer", width=175)
        tables.show(
            table[shown],
            "vocabulary-statistics",
            export=lambda: table.drop(columns="label"),
            caption="Click a heading to sort. The download has every column.",
            column_config=config
            | {"label": first, "algorithm": "Algorithm", "maker": "Maker", "note": "Note"},
            row_height=listing.ROW_HEIGHT,
            height=min(figure.layout.height, listing.height(len(table), len(table))),
        )
    shelf.show_notes(table.tokenizer.tolist())


def _is_count(column: str) -> bool:
    return not column.endswith(("_min", "_median", "_max"))


def _matches(wanted: str, id_: str, name: str, maker: object, models: object) -> bool:
    fields = [id_, name, maker, *(models if isinstance(models, list) else [])]
    return catalog.folded(wanted) in catalog.folded("\n".join(f for f in fields if isinstance(f, str)))


def _answer(table: pd.DataFrame, by: str, shelf: Shelf) -> None:
    known = table[table[by].notna()]
    if known.empty:
        page.answer(f"{_LABELS[by]}: none of these vocabularies has such a token.")
        return
    most, least = (
        f"{row[by]:,.10g} in {shelf.marked(row.tokenizer)}" for row in (known.iloc[0], known.iloc[-1])
    )
    subject = "Vocabulary size" if by == "vocab_size" else _LABELS[by]
    page.answer(
        f"{subject}: from {most} down to {least}." if len(known) > 1 else f"{subject}: {most}.",
        f"Of the {len(table)} shown, {(table.partial_utf8 > 0).sum()} have partial tokens, "
        f"and {(table.unreachable > 0).sum()} have unreachable ones, "
        "which their own text doesn't produce.",
    )
