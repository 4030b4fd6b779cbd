"""Finding tokens in many vocabularies at once."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Self

import duckdb
import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from ..formats import repair
from ..text.messages import say
from ..text.scripts import CLASSES
from . import columns, query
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
    "scripts": "nullif(array_to_string(scripts, ' '), '')",
    "kind": "CASE WHEN byte THEN 'byte' WHEN partial THEN 'partial' WHEN unreachable THEN 'unreachable' "
    "ELSE kind END",
    "score": "score",
}
_LIST_SORTS = SORTS | {"instead": "len(instead)", "instead_ids": "instead"}
TEXT_MODES = {
    "contains": "contains({}, $text)",
    "exact": "{} = $text",
    "starts": "starts_with({}, $text)",
    "ends": "ends_with({}, $text)",
}
# Among tokens with the same text, the lowest is the one that the tokenizer would use.
_OTHER_CASE = 4
_INDIRECT = 8  # From here up, the text alone doesn't encode to the token.
_PREFERENCE = f"""({_INDIRECT} * (unreachable OR continues)::INT
    + 2 * (kind = 'byte')::INT + (spaced IS NULL)::INT)::TINYINT"""
_RANK_BITS, _PLACE_BITS, _POSITION_BITS = 25, 10, 28


class BadQuery(TokenloupeError):
    """The text is not what the way of matching takes."""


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
    """Search one or more tables. Equal rows keep the tables' order, and then that of their ids."""
    scope = _Scope.of(tables)
    matches = np.flatnonzero(_flag_matches(scope.paths, search))
    places = scope.places(matches)
    counts = dict(zip(tables, np.bincount(places, minlength=len(tables)).tolist(), strict=True))
    page = _in_order(scope.paths, search, matches, places, offset + limit)[offset:]
    rows = _rows(tables, scope.places(page), scope.ids(page))
    if not (search.text and search.mode in TEXT_MODES):
        return Found(counts, rows, {}, set())
    text = repair(search.text)
    same = columns.equal(scope.paths, "text", text)
    alike = columns.equal(scope.paths, "folded", text.casefold()) if search.ignore_case else same
    held = np.flatnonzero(alike | same)
    best = _best_of_each(scope, held, _OTHER_CASE * ~same[held])
    indirect = {name for name, (preference, _) in best.items() if preference >= _INDIRECT}
    return Found(counts, rows, {name: token_id for name, (_, token_id) in best.items()}, indirect)


def holders(tables: Mapping[str, Path], key: bytes) -> dict[str, int]:
    """Find the id under which each vocabulary has these bytes as one token, of those that do."""
    scope = _Scope.of(tables)
    held = np.flatnonzero(columns.equal(scope.paths, "key", key))
    return {name: token_id for name, (_, token_id) in _best_of_each(scope, held, 0).items()}


def in_order(table: Path, ids: np.ndarray, sort: str, descending: bool) -> np.ndarray:
    """Sort some tokens of one vocabulary by one of SORTS, or by what they encode to instead."""
    order = f"{_LIST_SORTS[sort]} {'DESC' if descending else 'ASC'} NULLS LAST, id"
    everything = query.ids(table, f"ORDER BY {order}")
    return everything[np.isin(everything, ids)]


class _Scope(NamedTuple):
    """The vocabularies of a search. Paths are sorted, so that any order of them has the same columns."""

    names: list[str]
    paths: columns.Tables
    given_places: np.ndarray  # For each path, the place of its name.

    @classmethod
    def of(cls, tables: Mapping[str, Path]) -> Self:
        paths, places = zip(*sorted((path, at) for at, path in enumerate(tables.values())), strict=True)
        return cls(list(tables), paths, np.array(places, np.int16))

    def places(self, positions: np.ndarray) -> np.ndarray:
        return self.given_places[columns.values(self.paths, "vocab::SMALLINT")[positions]]

    def ids(self, positions: np.ndarray) -> np.ndarray:
        return columns.values(self.paths, "id::UINTEGER")[positions]


def _in_order(
    paths: columns.Tables, search: Search, matches: np.ndarray, places: np.ndarray, count: int
) -> np.ndarray:
    """Return the positions of the first `count` matches. One number holds each one's sort."""
    ranks = places + 1 if search.sort == "tokenizer" else columns.ranks(paths, SORTS[search.sort])[matches]
    last = np.int32(1 << _RANK_BITS) - 1
    ranks = last - ranks if search.descending else (ranks.astype(np.int32) - 1) & last  # Nulls go last.
    keys = ranks.astype(np.int64)
    for part, bits in ((places, _PLACE_BITS), (matches, _POSITION_BITS)):
        keys <<= bits
        keys |= part
    if count < len(keys):
        keys.partition(count)
    return np.sort(keys[:count]) & ((1 << _POSITION_BITS) - 1)


def _best_of_each(
    scope: _Scope, positions: np.ndarray, penalty: np.ndarray | int
) -> dict[str, tuple[int, int]]:
    """Give each vocabulary's best of these tokens: its preference and its id."""
    preferences = columns.values(scope.paths, _PREFERENCE)[positions] + penalty
    best: dict[str, tuple[int, int]] = {}
    for place, preference, token_id in sorted(
        zip(scope.places(positions), preferences, scope.ids(positions), strict=True)
    ):
        best.setdefault(scope.names[place], (int(preference), int(token_id)))
    return best


def _rows(tables: Mapping[str, Path], places: np.ndarray, ids: np.ndarray) -> pa.Table:
    """Read the whole rows of some tokens, in their order."""
    names = list(tables)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda at: rows_by_id(tables[names[at]], ids[places == at]), np.unique(places)))
    rows = pa.concat_tables([SCHEMA.empty_table(), *parts]).take(places.argsort(kind="stable").argsort())
    return rows.append_column("tokenizer", pa.array(names).take(places))


def _flag_matches(paths: columns.Tables, search: Search) -> np.ndarray:
    """Flag the tokens that match and pass the filters."""
    size = len(columns.values(paths, "vocab::SMALLINT"))
    kept = _find_matches(paths, search) if search.text else np.ones(size, bool)
    scripts = [f"list_contains(scripts, '{script}')" for script in CLASSES if script in search.scripts]
    for asked, tests in ((search.scripts, scripts), (search.kinds, [KINDS[kind] for kind in search.kinds])):
        if asked:
            kept &= reduce(np.logical_or, (columns.values(paths, test) for test in tests), np.False_)
    if search.min_length is not None or search.max_length is not None:
        lengths = columns.values(paths, "coalesce(length, -1)")
        kept &= lengths >= (search.min_length or 0)
        if search.max_length is not None:
            kept &= lengths <= search.max_length
    return kept


def _find_matches(paths: columns.Tables, search: Search) -> np.ndarray:
    text = repair(search.text)
    if len(text) > MAX_QUERY_CHARS:
        raise BadQuery(
            say("A search may have {limit} characters at most. Shorten it.", limit=MAX_QUERY_CHARS)
        )
    if search.mode == "id":
        (low, high), ids = _id_range(text), columns.values(paths, "id::UINTEGER")
        return (ids >= low) & (ids <= high)
    if search.mode == "bytes":  # The second test keeps a match from starting in the middle of a byte.
        digits = parse_bytes(text).hex().upper()
        test = "CASE WHEN contains(hex({}), $digits) THEN regexp_matches(hex({}), $aligned) END"
        return columns.flag_where(paths, "key", test, {"digits": digits, "aligned": f"^(..)*{digits}"})
    if search.mode == "regex":
        _check_pattern(text)
        test = f"regexp_matches({{}}, $text, '{'i' if search.ignore_case else 'c'}')"
        return columns.flag_where(paths, "text", test, {"text": text})
    column, text = ("folded", text.casefold()) if search.ignore_case else ("text", text)
    return columns.flag_where(paths, column, TEXT_MODES[search.mode], {"text": text})


def parse_bytes(text: str) -> bytes:
    """Parse "e8 8c", "E88C", "0xE8,0x8C", "<0xE8>" and "\\xe8\\x8c"."""
    digits = re.sub(r"0x|\\x|[\s,<>]", "", text, flags=re.IGNORECASE)
    if not re.fullmatch(r"([0-9a-fA-F]{2})+", digits):
        raise BadQuery(say("“{text}” is not bytes. Give two hex digits for each, as in e8 8c b6.", text=text))
    return bytes.fromhex(digits)


def _id_range(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,12})(?:(?:-|–|\.\.)([0-9]{1,12}))?", re.sub(r"[\s,_]", "", text))
    if not found:
        raise BadQuery(
            say("“{text}” is not an id. Give a number such as 1234, or a range such as 100-200.", text=text)
        )
    low, high = sorted((int(found[1]), int(found[2] or found[1])))
    return low, high


def _check_pattern(pattern: str) -> None:
    try:
        with query.connection() as db:
            db.execute("SELECT regexp_matches('', ?)", [pattern]).fetchall()
    except duckdb.InvalidInputException as error:
        cause = str(error).removeprefix("Invalid Input Error: ").split("\n")[0][:120]
        raise BadQuery(
            say(
                "This is not a regular expression that can be run ({cause}). The syntax is RE2's, with no "
                "look-around or back-references. To find the characters as they are, match by “Contains”.",
                cause=cause,
            )
        ) from error
