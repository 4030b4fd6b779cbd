"""Finding tokens in many vocabularies at once. Filtering, sorting and paging all run in DuckDB."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from ..formats import repaired
from ..store.files import Connection
from . import query
from .table import SCHEMA, rows_by_id

MAX_QUERY_CHARS = 300
MAX_EXPORT_ROWS = 300_000
KINDS = {
    **{flag: flag for flag in ("digit", "whitespace", "punctuation", "byte", "partial")},
    "special": "kind = 'special'",
    "added": "kind = 'added'",
    "unreachable": "unreachable",
}
SORTS = {
    "length": "length",
    "tokenizer": "vocab",
    "id": "id",
    "token": "text",
    "piece": "piece",
    "bytes": "data",
    "scripts": "scripts",
    "kind": "CASE WHEN byte THEN 'byte' WHEN partial THEN 'partial' WHEN unreachable THEN 'unreachable' "
    "ELSE kind END",
    "score": "score",
}
TEXT_MODES = {
    "contains": "contains({}, {})",
    "exact": "{} = {}",
    "starts": "starts_with({}, {})",
    "ends": "ends_with({}, {})",
}


@dataclass(frozen=True)
class Search:
    """A token must have one of `scripts`, be of one of `kinds`, and match the rest. Empty matches all."""

    text: str = ""
    mode: str = "contains"  # One of TEXT_MODES, "regex", "bytes" or "id".
    ignore_case: bool = False
    scripts: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    min_length: int | None = None
    max_length: int | None = None
    sort: str = "length"
    descending: bool = False


@dataclass(frozen=True)
class Found:
    counts: dict[str, int]  # Matches in each vocabulary, on all pages.
    rows: pa.Table  # The per-token table's columns, and `tokenizer`.

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def find(tables: Mapping[str, Path], search: Search, limit: int = 100, offset: int = 0) -> Found:
    """`tables` must not be empty. Equal rows keep its order, and then that of their ids."""
    names = list(tables)
    condition, values = _condition(search)
    order = f"sorted {'DESC' if search.descending else 'ASC'} NULLS LAST, vocab, id"
    with query.tokens(*tables.values()) as db:
        if search.mode == "regex":
            _check_pattern(db, repaired(search.text))
        # Only the sort key is read of every match; the other columns are read for one page.
        columns = f"vocab, id, {SORTS[search.sort]} AS sorted"
        db.execute(f"CREATE TABLE hits AS SELECT {columns} FROM tokens WHERE {condition}", values)
        counts = dict(db.execute("SELECT vocab, count(*) FROM hits GROUP BY vocab").fetchall())
        page = db.sql(
            f"SELECT vocab, id FROM hits ORDER BY {order} LIMIT ? OFFSET ?", params=[limit, offset]
        ).to_arrow_table()
    return Found({name: counts.get(place, 0) for place, name in enumerate(names)}, _rows(tables, page))


def _rows(tables: Mapping[str, Path], page: pa.Table) -> pa.Table:
    """The whole rows of a page of (vocab, id), in its order."""
    names, places, ids = list(tables), page["vocab"].to_numpy(), page["id"].to_numpy()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda at: rows_by_id(tables[names[at]], ids[places == at]), np.unique(places)))
    rows = pa.concat_tables([SCHEMA.empty_table(), *parts]).take(places.argsort(kind="stable").argsort())
    return rows.append_column("tokenizer", pa.array(names).take(places))


def holders(tables: Mapping[str, Path], key: bytes, *, as_typed: bool = False) -> dict[str, int]:
    """The id under which each vocabulary has these bytes as one token, of those that do.

    With `as_typed`, "cat" also finds the WordPiece that starts a word, whose key is " cat".
    """
    names, select = list(tables), "SELECT vocab, id, unreachable, kind, spaced FROM tokens WHERE"
    # A union, since OR would keep the test from being applied while the files are read.
    found = f"{select} key = $1" + f" UNION ALL {select} spaced IS NOT NULL AND data = $1" * as_typed
    best = "arg_min(id, (unreachable, kind = 'byte', spaced IS NULL, id))"
    with query.tokens(*tables.values()) as db:
        rows = db.execute(
            f"SELECT vocab, {best} FROM ({found}) GROUP BY vocab ORDER BY vocab", [key]
        ).fetchall()
    return {names[place]: token_id for place, token_id in rows}


def _condition(search: Search) -> tuple[str, list[Any]]:
    tests: list[tuple[str, list[Any]]] = [_match(search)] if search.text else []
    if search.scripts:
        tests.append(("list_has_any(scripts, ?)", [list(search.scripts)]))
    if search.kinds:
        tests.append((" OR ".join(KINDS[kind] for kind in search.kinds), []))
    for test, bound in (("length >= ?", search.min_length), ("length <= ?", search.max_length)):
        tests += [] if bound is None else [(test, [bound])]
    return " AND ".join(f"({test})" for test, _ in tests) or "true", [v for _, vs in tests for v in vs]


def _match(search: Search) -> tuple[str, list[Any]]:
    text = repaired(search.text)
    if len(text) > MAX_QUERY_CHARS:
        raise TokenloupeError(f"A search may have {MAX_QUERY_CHARS} characters at most. Shorten it.")
    if search.mode == "id":
        return "id BETWEEN ? AND ?", list(_id_range(text))
    if search.mode == "bytes":  # The second test keeps a match from starting in the middle of a byte.
        digits = parse_bytes(text).hex().upper()
        return "contains(hex(key), ?) AND regexp_matches(hex(key), ?)", [digits, f"^(..)*{digits}"]
    if search.mode == "regex":
        test = f"regexp_matches({{}}, ?, '{'i' if search.ignore_case else 'c'}')"
    else:
        test = TEXT_MODES[search.mode].format(
            *(("lower({})", "lower(?)") if search.ignore_case else ("{}", "?"))
        )
    return f"{test.format('text')} OR (spaced IS NOT NULL AND {test.format('spaced')})", [text, text]


def parse_bytes(text: str) -> bytes:
    """Takes "e8 8c", "E88C", "0xE8,0x8C", "<0xE8>" and "\\xe8\\x8c"."""
    digits = re.sub(r"0x|\\x|[\s,<>]", "", text, flags=re.IGNORECASE)
    if not re.fullmatch(r"([0-9a-fA-F]{2})+", digits):
        raise TokenloupeError(f"{text!r} is not bytes. Give two hex digits for each, as in e8 8c b6.")
    return bytes.fromhex(digits)


def _id_range(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,12})(?:(?:-|–|\.\.)([0-9]{1,12}))?", re.sub(r"[\s,_]", "", text))
    if not found:
        raise TokenloupeError(
            f"{text!r} is not an id. Give a number such as 1234, or a range such as 100-200."
        )
    low, high = sorted((int(found[1]), int(found[2] or found[1])))
    return low, high


def _check_pattern(db: Connection, pattern: str) -> None:
    try:
        db.execute("SELECT regexp_matches('', ?)", [pattern]).fetchall()
    except duckdb.InvalidInputException as error:
        cause = str(error).removeprefix("Invalid Input Error: ").split("\n")[0][:120]
        raise TokenloupeError(
            f"This is not a regular expression that can be run ({cause}). The syntax is RE2's, with no "
            "look-around or back-references. To find the characters as they are, match by “contains”."
        ) from error
