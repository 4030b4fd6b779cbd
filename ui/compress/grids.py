"""How the views show a table of tokenizers: shared headings, and a row that opens its evidence."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from .. import links, tables

ROW_HEIGHT = 28
_Number, _Text = st.column_config.NumberColumn, st.column_config.TextColumn
COLUMNS: dict[str, Any] = {
    "rank": _Number("Rank", width=50, help="Tokenizers that lose text have no rank."),
    "name": _Text("Tokenizer", width=175),
    "mark": _Text(
        "Fidelity",
        help="exact: decoding gives every document back. rewrites: case, spacing or Unicode form "
        "changes. loses: more than 1% of the characters don't come back.",
    ),
    "tokens": _Number("Tokens", format="localized"),
    "bytes_per_token": _Number("Bytes/token", format="%.3f", help="UTF-8 bytes per token; higher is better."),
    "vocab_size": _Number("Vocabulary", format="localized", help="How many ids exist."),
    "maker": _Text("Maker"),
    "models": st.column_config.ListColumn("Models", width="medium"),
    "note": _Text("Note", width="medium"),
}


def show(
    table: pd.DataFrame,
    name: str,
    columns: Mapping[str, Any],
    evidence: Callable[[Any], dict[str, str]],
    height: int,
    export: pd.DataFrame | None = None,
) -> None:
    """Show `columns`, each with its own config or None for the shared one, and download all of `table`.

    `evidence` gives the link values, `t` and `on`, of a selected row.
    """
    key = f"rows-{name}"

    def follow() -> None:
        for position in st.session_state[key].selection.rows:
            links.update(view="evidence", documents=None, **evidence(table.iloc[position]))

    configs = {column: config or COLUMNS[column] for column, config in columns.items()}
    # The grid sizes a column by its first rows, and the long marks come last.
    configs["mark"] = COLUMNS["mark"] | {"width": min(24 + 6 * int(table["mark"].str.len().max()), 260)}
    tables.show(
        table[list(columns)],
        name,
        export=lambda: table.drop(columns="mark", errors="ignore") if export is None else export,
        caption="Tick a row for its evidence. Click a heading to sort.",
        column_config=configs,
        row_height=ROW_HEIGHT,
        height=min(height, 37 + ROW_HEIGHT * len(table)),
        key=key,
        on_select=follow,
        selection_mode="single-row",
    )


def halves(*, wide_chart: bool = False) -> Any:
    """Columns for a chart and its table, which stack on a narrow screen."""
    return st.columns([11, 9] if wide_chart else [9, 11], gap="medium")


def pair(row: Any, corpus: str) -> dict[str, str]:
    """The evidence for a tokenizer's row: a corpus that it loses, or else `corpus`."""
    return {"t": row["tokenizer"], "on": next(iter(row["loses"]), corpus)}
