"""A table with its CSV download."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from core.export import to_csv


def file_stem(name: str) -> str:
    """A name that is safe as a file name and as a CSS class: `cc100/en` is `cc100-en`."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:80] or "tokenloupe"


def show(
    frame: pd.DataFrame,
    name: str,
    *,
    export: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    caption: str = "",
    **kwargs: Any,
) -> Any:
    """Draw `frame`, with a download of NAME.csv below it. `name` is unique on the page.

    `export` is what to download if that is more than is shown; a function runs on the click, and
    can't use st.session_state. `caption` is Markdown. Further keyword arguments (`column_config`,
    `height`, `on_select`…) go to st.dataframe, whose result is returned.
    """
    stem = file_stem(name)
    source = frame if export is None else export

    def csv() -> bytes:
        # Without the byte-order mark, Excel reads UTF-8 as the system's code page.
        return to_csv(source() if callable(source) else source).encode("utf-8-sig", "backslashreplace")

    defaults: dict[str, Any] = {"hide_index": True, "placeholder": "–", "alt": stem.replace("-", " ")}
    with st.container(key=f"table-{stem}", gap="xxsmall"):
        result = st.dataframe(frame, **(defaults | kwargs))
        with download_row(f"table-{stem}", caption):
            download_button("CSV", csv, f"{stem}.csv", "text/csv")
    return result


def download_row(key: str, caption: str) -> Any:
    """The line under a table or chart: its caption, and then the downloads that the caller adds."""
    row = st.container(key=f"downloads-{key}", horizontal=True, horizontal_alignment="right")
    if caption:
        row.caption(caption, width="stretch")
    return row


def download_button(label: str, data: Callable[[], bytes | str], file_name: str, mime: str) -> None:
    """A quiet button whose file is made on the click, with no rerun."""
    st.download_button(
        f"↓ {label}", data, file_name, mime, key=f"download-{file_name}", on_click="ignore", type="tertiary"
    )
