"""Every tokenizer that the catalog or a store knows, without the cost of importing pandas."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import catalog
from ..errors import TokenloupeError
from .files import reading
from .rows import catalog_row


def tokenizers(stores: Iterable[Path]) -> tuple[list[dict[str, Any]], list[str]]:
    """Rows of the `tokenizers` view, and why any store could not be read."""
    stored: list[dict[str, Any]] = []
    problems = []
    for path in (None, *stores):  # The empty store gives the columns.
        try:
            with reading(path) as db:
                found = db.execute("FROM tokenizers")
                columns = [column[0] for column in found.description]
                stored += [dict(zip(columns, row, strict=True)) for row in found.fetchall()]
        except TokenloupeError as error:
            problems.append(str(error))
    measured = {row["tokenizer"] for row in stored if row["measured"]}
    rows = {name: dict.fromkeys(columns) for name in catalog.tokenizers()} | {
        row["tokenizer"]: row for row in stored
    }
    for entry in catalog.tokenizers().values():  # The catalog has the last word on what it states.
        rows[entry.id] |= {key: value for key, value in catalog_row(entry).items() if value is not None}
    marked = [
        row | {"measured": name in measured, "mine": name not in catalog.tokenizers()}
        for name, row in rows.items()
    ]
    return marked, problems
