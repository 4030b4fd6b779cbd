"""Every tokenizer that the catalog or a store knows, without the cost of importing pandas."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import catalog
from ..database import Connection
from ..errors import TokenloupeError
from .files import reading
from .rows import catalog_row

Row = dict[str, Any]


def tokenizers(stores: Iterable[Path]) -> tuple[list[Row], list[str]]:
    """Rows of the `tokenizers` view, and why any store could not be read."""
    rows: list[Row] = []
    problems = []
    for path in stores:
        try:
            with reading(path) as db:
                rows += stored_rows(db)
        except TokenloupeError as error:
            problems.append(error.message)
    return with_catalog(rows), problems


def stored_rows(db: Connection) -> list[Row]:
    """The rows of one store's `tokenizers` view. `mine` marks those whose files the user saved."""
    found = db.execute(
        "SELECT *, tokenizer IN (SELECT tokenizer FROM tokenizer_files WHERE blueprint IS NOT NULL) AS mine "
        "FROM tokenizers"
    )
    columns = [column[0] for column in found.description]
    return [dict(zip(columns, row, strict=True)) for row in found.fetchall()]


def with_catalog(stored_rows: list[Row]) -> list[Row]:
    """A row for each tokenizer. One that the user saved keeps a name that the catalog took later."""
    with reading(None) as db:
        blank = dict.fromkeys(column[0] for column in db.execute("FROM tokenizers").description)
    rows = dict.fromkeys(catalog.tokenizers(), blank) | {row["tokenizer"]: row for row in stored_rows}
    measured = {row["tokenizer"] for row in stored_rows if row["measured"]}
    for name, row in rows.items():
        if row.get("mine") or (entry := catalog.tokenizers().get(name)) is None:
            rows[name] = row | {"mine": True}
        else:  # The catalog has the last word on what it states.
            stated = {key: value for key, value in catalog_row(entry).items() if value is not None}
            rows[name] = row | stated | {"measured": name in measured, "mine": False, "outdated": False}
    return list(rows.values())
