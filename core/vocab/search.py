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

from ..database import Connection
from ..errors import TokenloupeError
from ..formats import repaired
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
    "instead": "len(instead)",
    "instead_ids": "instead",
}
TEXT_MODES = {
    "contains": "contains({}, {})",
    "exact": "{} = {}",
    "starts": "starts_with({}, {})",
    "ends": "ends_with({}, {})",
}
# Among tokens with the same text, the lowest is the one that the tokenizer would use.
_INDIRECT = 8  # From here up, the text alone doesn't encode to the token.
_PREFERENCE = f"""{_INDIRECT} * (unreachable OR continues)::INT
    + 2 * (kind = 'byte')::INT + (spaced IS NULL)::INT"""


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
    # In a text mode, the id of the text itself in each vocabulary that has it, whatever the filters.
    # Where case is ignored, a token in another case stands in for it.
    holders: dict[str, int]
    # The holders in which the text doesn't encode to that token: it is unreachable, or a ## piece.
    indirect: set[str]

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def find(tables: Mapping[str, Path], search: Search, limit: int = 100, offset: int = 0) -> Found:
    """`tables` must not be empty. Equal rows keep its order, and then that of their ids."""
    names = list(tables)
    match, values = _match(search) if search.text else ("true", {})
    kept, bounds = _filters(search)
    # One pass finds the holders too, as a token that is the text matches it in every text mode.
    if search.text and search.mode in TEXT_MODES:
        other_case = _either("{} = $folded", "folded", "' ' || folded") if search.ignore_case else "false"
        holds = f"""CASE WHEN text = $text OR spaced = $text THEN {_PREFERENCE}
            WHEN {other_case} THEN 4 + {_PREFERENCE} END"""
    else:
        holds, match, kept = "NULL::INT", f"({match}) AND {kept}", "true"
    order = f"sorted {'DESC' if search.descending else 'ASC'} NULLS LAST, vocab, id"
    with query.tokens(*tables.values()) as db:
        if search.mode == "regex":
            _check_pattern(db, repaired(search.text))
        db.execute("SET preserve_insertion_order = false")
        # Only the sort key is read of every match; the other columns are read for one page.
        columns = f"vocab, id, {SORTS[search.sort]} AS sorted, {kept} AS kept, {holds} AS preference"
        db.execute(f"CREATE TABLE hits AS SELECT {columns} FROM tokens WHERE {match}", values | bounds)
        counts = dict(db.execute("SELECT vocab, count(*) FROM hits WHERE kept GROUP BY vocab").fetchall())
        page = db.sql(
            f"SELECT vocab, id FROM hits WHERE kept ORDER BY {order} LIMIT ? OFFSET ?", params=[limit, offset]
        ).to_arrow_table()
        held = _preferred(db, names, "hits WHERE preference IS NOT NULL")
        indirect = db.execute(
            f"SELECT vocab FROM hits GROUP BY 1 HAVING min(preference) >= {_INDIRECT}"
        ).fetchall()
    counted = {name: counts.get(place, 0) for place, name in enumerate(names)}
    return Found(counted, _rows(tables, page), held, {names[place] for (place,) in indirect})


def _rows(tables: Mapping[str, Path], page: pa.Table) -> pa.Table:
    """The whole rows of a page of (vocab, id), in its order."""
    names, places, ids = list(tables), page["vocab"].to_numpy(), page["id"].to_numpy()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda at: rows_by_id(tables[names[at]], ids[places == at]), np.unique(places)))
    rows = pa.concat_tables([SCHEMA.empty_table(), *parts]).take(places.argsort(kind="stable").argsort())
    return rows.append_column("tokenizer", pa.array(names).take(places))


def in_order(table: Path, ids: np.ndarray, sort: str, descending: bool) -> np.ndarray:
    """Sort some tokens of one vocabulary by one of SORTS."""
    order = f"{SORTS[sort]} {'DESC' if descending else 'ASC'} NULLS LAST, id"
    everything = query.ids(table, f"ORDER BY {order}")
    return everything[np.isin(everything, ids)]


def holders(tables: Mapping[str, Path], key: bytes) -> dict[str, int]:
    """The id under which each vocabulary has these bytes as one token, of those that do."""
    with query.tokens(*tables.values()) as db:
        found = f"(SELECT vocab, id, {_PREFERENCE} AS preference FROM tokens WHERE key = ?)"
        return _preferred(db, list(tables), found, key)


def _preferred(db: Connection, names: list[str], rows: str, *values: object) -> dict[str, int]:
    best = f"SELECT vocab, arg_min(id, (preference, id)) FROM {rows} GROUP BY vocab ORDER BY vocab"
    return {names[place]: token_id for place, token_id in db.execute(best, values).fetchall()}


def _filters(search: Search) -> tuple[str, dict[str, Any]]:
    scripts = {f"script{at}": script for at, script in enumerate(search.scripts)}
    bounds = {"shortest": search.min_length, "longest": search.max_length}
    bounds = {name: bound for name, bound in bounds.items() if bound is not None}
    tests = [
        " OR ".join(f"list_contains(scripts, ${name})" for name in scripts),
        " OR ".join(KINDS[kind] for kind in search.kinds),
        "length >= $shortest" if "shortest" in bounds else "",
        "length <= $longest" if "longest" in bounds else "",
    ]
    return " AND ".join(f"({test})" for test in tests if test) or "true", scripts | bounds


def _match(search: Search) -> tuple[str, dict[str, Any]]:
    text = repaired(search.text)
    if len(text) > MAX_QUERY_CHARS:
        raise TokenloupeError(f"A search may have {MAX_QUERY_CHARS} characters at most. Shorten it.")
    if search.mode == "id":
        low, high = _id_range(text)
        return "id BETWEEN $low AND $high", {"low": low, "high": high}
    if search.mode == "bytes":  # The second test keeps a match from starting in the middle of a byte.
        digits = parse_bytes(text).hex().upper()
        test = "contains(hex(key), $digits) AND regexp_matches(hex(key), $aligned)"
        return test, {"digits": digits, "aligned": f"^(..)*{digits}"}
    if search.mode == "regex":
        test = f"regexp_matches({{}}, $text, '{'i' if search.ignore_case else 'c'}')"
    elif search.ignore_case:
        test = TEXT_MODES[search.mode].format("{}", "$folded")
        return _either(test, "folded", "' ' || folded"), {"text": text, "folded": text.casefold()}
    else:
        test = TEXT_MODES[search.mode].format("{}", "$text")
    return _either(test, "text", "spaced"), {"text": text}


def _either(test: str, bare: str, spaced: str) -> str:
    """A WordPiece that starts a word matches with a leading space and without."""
    return f"{test.format(bare)} OR (spaced IS NOT NULL AND {test.format(spaced)})"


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
