"""A list of tokens: one page of it on screen, all of it in the downloads, and each row a way to its page."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from core.text import spelling
from core.text.columns import Column
from core.text.messages import Language, say, sentences, translate
from core.text.scripts import script_name
from core.vocab import records, search
from core.vocab.audit import with_instead
from core.vocab.table import rows_by_id

from ..parts import cache, table_pages, tables
from ..parts.table_pages import TablePage
from ..shell import language
from ..shell.language import local
from ..url import links
from .vocabularies import Vocabularies, in_turn

USUAL = ("id", "token", "length", "scripts", "kind", "piece", "bytes")
KINDS = {
    "ordinary": say("ordinary"),
    "digit": say("digit"),
    "whitespace": say("whitespace"),
    "punctuation": say("punctuation"),
    "byte": say("byte"),
    "partial": say("partial"),
    "special": say("special"),
    "added": say("added"),
    "unreachable": say("unreachable"),
}
_COLUMNS = {
    "token": Column(say("Token"), help=say("␣ is a space, ↵ a line feed and ⇥ a tab."), kind="token"),
    "piece": Column(
        say("Piece"), help=say("As the vocabulary spells it, with marks such as Ġ and ▁."), kind="token"
    ),
    "bytes": Column(say("Bytes, in hex")),
    "scripts": Column(say("Script")),
    "score": Column(say("Score"), ".6g"),
    "instead": Column(say("Encodes instead to"), kind="token"),
    "instead_ids": Column(say("With the ids")),
}
_HEIGHT = 520
_page_rows = cache.keep(rows_by_id)


def of_ids(
    vocabularies: Vocabularies,
    id_: str,
    ids: np.ndarray,
    name: str,
    title: str,
    columns: Sequence[str] = USUAL,
    *,
    file: str = "",
    height: int = _HEIGHT,
    instead: Mapping[int, list[int]] | None = None,
) -> None:
    """List the tokens of one vocabulary that have these ids, in their order. `name` is the table's."""
    table = vocabularies.table(id_)

    def read(wanted: Any, by_id: Callable[..., pa.Table] = rows_by_id) -> pa.Table:
        rows = with_instead(by_id(table, wanted), instead) if instead else by_id(table, wanted)
        rows = rows.append_column("tokenizer", pa.repeat(id_, len(rows)))
        return _with_parts(rows, table) if "instead" in columns else rows

    if by := tables.order(name, columns):
        ids = search.in_order(table, ids, *by)
        if instead and by.column.startswith("instead"):  # These are not in the table.
            key = instead.__getitem__ if by.column == "instead_ids" else lambda each: [len(instead[each])]
            ids = np.array(sorted(ids.tolist(), key=key, reverse=by.descending))
    page = table_pages.current(len(ids))
    file = f"{vocabularies.typed_name(id_)}-{file or name}"
    show(
        vocabularies,
        read(tuple(ids[page.rows].tolist()), _page_rows),
        lambda: read(ids),
        page,
        name,
        title,
        columns,
        file=file,
        height=height,
    )


def show(
    vocabularies: Vocabularies,
    rows: pa.Table,
    everything: Callable[[], pa.Table],
    page: TablePage,
    name: str,
    title: str,
    columns: Sequence[str],
    *,
    file: str,
    optional: Sequence[str] = (),
    caption: str = "",
    height: int = _HEIGHT,
) -> None:
    """Draw the rows of one page, each with its `tokenizer`. `everything` runs on a click, for a download."""
    visit = language.current()

    def open_row(at: int) -> None:
        typed = vocabularies.typed_name(rows["tokenizer"][at].as_py())
        links.update(view="token", t=typed, id=rows["id"][at].as_py(), of=None)

    def download(label: str, write: Callable[[pa.Table], bytes], suffix: str, mime: str) -> None:
        def with_models() -> bytes:
            whole = everything()
            models = [vocabularies.typed_name(id_) for id_ in whole["tokenizer"].to_pylist()]
            return write(whole.append_column("model", pa.array(models, pa.string())))

        tables.download_button(
            label, lambda: in_turn(with_models), tables.file_name(file, suffix), mime, name + suffix
        )

    def pages_and_downloads() -> None:
        page.draw_buttons()
        download(local(say("Full table")), records.to_csv, "-full.csv", "text/csv")
        download("JSONL", records.to_jsonl, ".jsonl", "application/jsonl")

    def frame(table: pa.Table, spell: Callable[..., str]) -> pd.DataFrame:
        cells = (
            _cells(vocabularies, row, spell, visit)
            for batch in table.to_batches(8192)
            for row in batch.to_pylist()
        )
        return pd.DataFrame(cells, columns=list(columns), dtype=object)

    tables.show(
        frame(rows, spelling.spell),
        name,
        {column: _COLUMNS.get(column) for column in columns},
        optional=optional,
        title=title,
        file=file,
        caption=local(sentences(page.caption, caption)),
        all_rows=lambda: in_turn(lambda: frame(everything(), spelling.spell_exactly)),
        extra=pages_and_downloads,
        on_row=open_row,
        height=height,
    )


def _cells(
    vocabularies: Vocabularies, row: Mapping[str, Any], spell: Callable[..., str], visit: Language
) -> dict[str, Any]:
    parts = (spell(part["data"], part["piece"]) for part in row.get("parts") or ())
    return {
        **row,
        "model": vocabularies.marked_name(row["tokenizer"]),
        "token": spell(row["data"], row["piece"]),
        "piece": spell(row["piece"].encode()),
        "bytes": row["data"].hex(" "),
        "scripts": ", ".join(translate(script_name(script), visit) for script in row["scripts"]) or None,
        "kind": str(translate(KINDS[records.kind(row)], visit)),
        "instead": "│".join(parts) or None,
        "instead_ids": ", ".join(map(str, row["instead"] or ())) or None,
    }


def _with_parts(rows: pa.Table, table: Path) -> pa.Table:
    """Add the tokens that each row's text encodes to instead."""
    lists = rows["instead"].to_pylist()
    parts = rows_by_id(table, list({part for each in lists for part in each})).select(["id", "data", "piece"])
    by_id = {part["id"]: part for part in parts.to_pylist()}
    return rows.append_column("parts", pa.array([[by_id[part] for part in each] for each in lists]))
