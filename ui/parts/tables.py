"""The one table, with its downloads. Its text wraps, and its sort and its columns are in the link.

A chart follows its table when both are drawn from the same sorted rows:

    rows = tables.in_order(frame, "counts", columns)
    figures.show(chart(rows), "counts")
    tables.show(rows, "counts", columns, title=tr("Tokens for each tokenizer"))
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from core.text import columns as registry
from core.text import markup
from core.text.columns import Column, Columns, Row
from core.text.latex import to_latex
from core.text.messages import Language, translate
from core.text.tables import csv_lines, records, to_csv, to_markdown

from ..shell import language
from ..shell.language import local, tr
from ..url import links
from ..url.link_values import Value

MAX_ROWS = 500
_CSS, _JS = (Path(__file__).with_suffix(kind).read_text(encoding="utf-8") for kind in (".css", ".js"))


class Order(NamedTuple):
    column: str
    descending: bool


def order(name: str, columns: Collection[str]) -> Order | None:
    """Return the sort that the link asks of this table: `order=NAME:COLUMN`, with a minus to descend."""
    for value in reversed(links.read_all("order", str, [])):
        asked = value.removeprefix(f"{file_stem(name)}:")
        if (column := asked.removeprefix("-")) in columns:
            return Order(column, column != asked)
    return None


def in_order(frame: pd.DataFrame, name: str, columns: Collection[str]) -> pd.DataFrame:
    return sort(frame, order(name, columns))


def sort(frame: pd.DataFrame, by: Order | None) -> pd.DataFrame:
    """Sort with empty cells last. No figure puts a row with no `rank` above one that has."""
    if by is None:
        return frame
    rows = frame.sort_values(by.column, ascending=not by.descending, kind="stable", key=_sort_key)
    if "rank" in rows and pd.api.types.is_numeric_dtype(rows[by.column].infer_objects()):
        return rows.sort_values("rank", key=pd.isna, kind="stable")
    return rows


def file_stem(name: str) -> str:
    """Make a name safe for a file and a CSS class: `cc100/en` is `cc100-en`."""
    return re.sub(r"\W+", "-", name, flags=re.ASCII).strip("-")[:80] or "tokenloupe"


def file_name(name: str, suffix: str) -> str:
    """Name a download. Letters of any script stay, since the name may hold a search."""
    return (re.sub(r"[^\w.]+", "-", name).strip("-.")[:80] or "tokenloupe") + suffix


def show(
    frame: pd.DataFrame,
    name: str,
    columns: Columns | None = None,
    *,
    optional: Collection[str] = (),
    title: str = "",
    file: str = "",
    caption: str = "",
    export: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    all_rows: Callable[[], pd.DataFrame] | None = None,
    extra: Callable[[], object] | None = None,
    on_sort: Mapping[str, Value] | None = None,
    on_row: Callable[[int], None] | None = None,
    height: int | None = None,
) -> None:
    """Draw a table, and below it a caption in Markdown and the downloads. `name` is unique on the page.

    Args:
        optional: Those of `columns` that stay hidden until they are ticked.
        title: The caption in LaTeX and Markdown.
        file: The name of the downloads, where it should say more than `name`.
        export: Every row and column, as one more download.
        all_rows: All the rows of a paged table, whose `frame` is one page, sorted by `order`.
            Like a function in `export`, it runs on a click and can't use st.session_state.
        extra: Draws more beside the downloads.
        on_sort: Link values to set together with a sort.
        on_row: Is called with the position in `frame` of a row that the user opens.
        height: Pixels beyond which the rows scroll.
    """
    stem, visit = file_stem(name), language.current()
    offered = registry.resolve(columns or frame.columns)
    hidden = _hidden(stem, offered, optional)
    shown = {key: column for key, column in offered.items() if key not in hidden}
    by = order(name, offered)
    ordered = frame.reset_index(drop=True)
    ordered = ordered if all_rows else sort(ordered, by)
    rows = _rows(ordered.iloc[:MAX_ROWS], shown)
    state = f"rows-{stem}".replace("_", "-")  # A component's key may not hold two underscores.

    def follow() -> None:
        action, target = st.session_state[state]["action"]
        if action == "row" and on_row and target in range(len(frame)):
            on_row(target)
        elif action == "sort" and target in offered:
            links.change(lambda: {"order": _next_order(stem, offered, target), **(on_sort or {})})
        elif action == "column" and target in offered:
            links.change(lambda: {"cols": _toggle(stem, target, target in optional)})

    def everything() -> list[Row]:
        return _rows(all_rows() if all_rows else ordered, shown)

    data = {
        "name": stem,
        "title": title,
        "columns": [_column_data(rows, key, column, by) for key, column in shown.items()],
        "choices": [[key, local(column.heading), key not in hidden] for key, column in offered.items()],
        "rows": [[_cell_data(row, key, column, visit) for key, column in shown.items()] for row in rows],
        "positions": ordered.index[:MAX_ROWS].tolist() if on_row else None,
        "height": height or (None if len(rows) <= 100 else 600),
        "words": {"columns": tr("Columns"), "open": tr("Open")},
    }
    if len(frame) > MAX_ROWS:
        cut = tr("The first {shown:,} of {total:,} rows.", shown=MAX_ROWS, total=len(frame))
        caption = tr("{sentence} {next_sentence}", sentence=cut, next_sentence=caption)
    printed = {key: column for key, column in shown.items() if column.kind != "link"}
    writers: dict[tuple[str, str], Callable[[], str]] = {
        ("CSV", ".csv"): lambda: _csv(everything(), shown),
        ("Markdown", ".md"): lambda: to_markdown(everything(), printed, title, visit),
        ("LaTeX", ".tex"): lambda: to_latex(everything(), printed, title or name, visit),
    }
    if export is not None:
        writers[tr("Full table"), "-full.csv"] = lambda: to_csv(export() if callable(export) else export)
    with st.container(key=f"table-{stem}", gap="xxsmall"):
        table = st.components.v2.component("tokenloupe_table", css=_CSS, js=_JS, isolate_styles=False)
        table(key=state, data=data, on_action_change=follow)
        with download_row(f"table-{stem}", caption):
            if extra:
                extra()
            for (label, suffix), write in writers.items():
                _text_download(label, write, file_name(file or name, suffix), stem + suffix)


def download_row(key: str, caption: str) -> Any:
    """Start the line under a table or chart: its caption, and then the downloads that the caller adds."""
    row = st.container(key=f"downloads-{key}", horizontal=True, horizontal_alignment="right")
    if caption:
        row.caption(caption, width="stretch")
    return row


def download_button(label: str, data: Callable[[], bytes | str], file: str, mime: str, key: str = "") -> None:
    """Draw a quiet button whose file is made on the click, with no rerun."""
    made = language.carry(data)
    st.download_button(
        f"↓ {label}", made, file, mime, key=f"download-{key or file}", on_click="ignore", type="tertiary"
    )


def csv_button(rows: Callable[[], Sequence[Row] | pd.DataFrame], name: str, key: str = "") -> None:
    _text_download("CSV", lambda: to_csv(rows()), file_name(name, ".csv"), key)


def _text_download(label: str, write: Callable[[], str], file: str, key: str) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as the system's code page.
    encoding, mime = ("utf-8-sig", "text/csv") if file.endswith(".csv") else ("utf-8", "text/plain")
    download_button(label, lambda: write().encode(encoding, "backslashreplace"), file, mime, key)


def _rows(frame: pd.DataFrame, shown: Collection[str]) -> list[Row]:
    wanted = {key + part for key in shown for part in ("", "_low", "_high", "_detail")}
    return list(records(frame, wanted))


def _column_data(rows: Sequence[Row], key: str, column: Column, by: Order | None) -> dict[str, Any]:
    return {
        "key": key,
        "heading": markup.visible(registry.heading(rows, key, column, language.current())),
        "help": local(column.help),
        "kind": column.kind or ("number" if registry.is_numeric(rows, key) else "text"),
        "label": local(column.format) if column.kind == "link" else "",
        "sort": ("descending" if by.descending else "ascending") if by and by.column == key else None,
    }


def _cell_data(row: Row, key: str, column: Column, visit: Language) -> list[str]:
    """Return a cell's text, and its quieter second part: an interval or a detail."""
    text = markup.visible(registry.cell(row, key, column, visit))
    if registry.interval(row, key):
        value, _, ends = text.partition(" [")
        return [value, f"[{ends}"]
    return [text, markup.visible(translate(row.get(f"{key}_detail") or "", visit))]


def _csv(rows: Sequence[Row], shown: Mapping[str, Column]) -> str:
    """Write unrounded numbers under English headings that give their units."""
    fields = []
    for key, column in shown.items():
        scale, unit = (100, " (%)") if column.format.endswith("%") else (None, "")
        fields.append((key, column.heading + unit, scale))
        if any(registry.interval(row, key) for row in rows):
            fields += [
                (f"{key}_{end}", f"{column.heading}, 95% {end}{unit}", scale) for end in ("low", "high")
            ]
        if any(row.get(f"{key}_detail") for row in rows):
            fields.append((f"{key}_detail", registry.lookup(f"{key}_detail").heading, None))
    body = [[_scale(row.get(key), scale) for key, _, scale in fields] for row in rows]
    return csv_lines([[heading for _, heading, _ in fields], *body])


def _scale(value: Any, scale: int | None) -> Any:
    return value if scale is None or value is None else float(f"{value * scale:.12g}")


def _sort_key(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column := column.infer_objects()):
        return column
    return column.map(lambda cell: str(cell).casefold(), na_action="ignore")


def _next_order(stem: str, columns: Collection[str], column: str) -> list[str] | None:
    """Give the link's sorts after a click: a heading sorts up, then down, then not at all."""
    others = [
        value
        for value in links.read_all("order", str, [])
        if not value.startswith(f"{stem}:") and value.removeprefix("-") not in columns
    ]
    now = order(stem, columns)
    if now == (column, True):
        return others or None
    return [*others, f"{stem}:-{column}" if now == (column, False) else f"{stem}:{column}"]


def _hidden(stem: str, columns: Collection[str], optional: Collection[str]) -> set[str]:
    """Find the hidden columns. `cols=NAME:COLUMN` shows one, and `cols=NAME:-COLUMN` hides one."""
    asked = links.read_all("cols", str, [])
    return {
        key
        for key in list(columns)[1:]
        if f"{stem}:-{key}" in asked or (key in optional and f"{stem}:{key}" not in asked)
    }


def _toggle(stem: str, column: str, is_optional: bool) -> list[str] | None:
    asked = links.read_all("cols", str, [])
    others = [value for value in asked if value not in (f"{stem}:{column}", f"{stem}:-{column}")]
    change = f"{stem}:{column}" if is_optional else f"{stem}:-{column}"
    return (others if change in asked else [*others, change]) or None
