"""Tokens as they leave the product: exact rows for files, and a spelling for the eye."""

import codecs
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from ..text import tables

FLAGS = ("byte", "partial", "unreachable")
_SLICE = 8192


def kind(row: Mapping[str, Any]) -> str:
    """The most telling word for a row of a per-token table."""
    return next((flag for flag in FLAGS if row[flag]), row["kind"])


def records(table: pa.Table) -> Iterator[dict[str, Any]]:
    """Give the rows for export. `text`, `code_points` and `length` are null for partial characters."""
    for batch in table.to_batches(_SLICE):
        for row in batch.to_pylist():
            text = row["text"]
            yield {
                **{name: row[name] for name in ("model", "tokenizer") if name in row},
                "id": row["id"],
                "token": row["piece"],
                "text": text,
                "bytes": row["data"].hex(),
                "code_points": None if text is None else [f"U+{ord(c):04X}" for c in text],
                "length": row["length"],
                "scripts": row["scripts"],
                "kind": row["kind"],
                "partial": row["partial"],
                "unreachable": row["unreachable"],
                "encodes_to": row["instead"],
                "score": row["score"],
            }


def to_csv(table: pa.Table) -> bytes:
    """Write CSV that is safe in a spreadsheet. It is made in slices, as a whole vocabulary is large."""
    slices = (table.slice(start, _SLICE) for start in range(0, len(table), _SLICE))
    parts = (tables.to_csv(list(records(rows))).encode() for rows in slices)
    return codecs.BOM_UTF8 + next(parts, b"") + b"".join(part.partition(b"\n")[2] for part in parts)


def to_jsonl(table: pa.Table) -> bytes:
    """Write a token on each line. Characters at which `splitlines` would cut are escaped."""
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    lines = (json.dumps(record, ensure_ascii=False).translate(breaks) + "\n" for record in records(table))
    return b"".join(map(str.encode, lines))
