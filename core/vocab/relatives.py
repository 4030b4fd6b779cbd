"""One token, and the tokens around it in its own vocabulary."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import TokenloupeError
from ..text.messages import say
from ..text.scripts import script_of
from . import query
from .table import rows_by_id

_CONTROLS = {"\n": "LINE FEED", "\r": "CARRIAGE RETURN", "\t": "CHARACTER TABULATION", "\0": "NULL"}
_UNNAMED = {"Cc": say("a control character"), "Co": say("private use")}


def token(table: Path, token_id: int, name: str) -> dict[str, Any]:
    """The token's row. `name` is the tokenizer's, for the message where there is none."""
    if rows := rows_by_id(table, [token_id]).to_pylist():
        return rows[0]
    with query.tokens(table) as db:
        low, high = db.execute("SELECT min(id), max(id) FROM tokens").fetchall()[0]
    fields = {"name": name, "id": token_id, "low": low, "high": high}
    raise TokenloupeError(
        say("{name} has no id {id}. Its ids run from {low} to {high}, and this one is in a gap.", **fields)
        if low < token_id < high
        else say("{name} has no id {id}. Its ids run from {low} to {high}.", **fields)
    )


def example(table: Path) -> int:
    """A token with something to show: " token" where there is one, else the first long one."""
    order = "key = ? DESC, kind = 'ordinary' DESC, least(length, 6) DESC, id"
    return int(query.ids(table, f"ORDER BY {order} LIMIT 1", b" token")[0])


def code_points(data: bytes) -> list[dict[str, Any]]:
    """List each character with its name, and each stray byte with its place in UTF-8."""
    rows = []
    for character in data.decode(errors="surrogateescape"):
        raw = character.encode(errors="surrogateescape")
        if 0xDC80 <= ord(character) <= 0xDCFF:
            name, code_point, category, script = _byte_role(raw[0]), None, None, None
        else:
            category = unicodedata.category(character)
            unnamed = _CONTROLS.get(character) or _UNNAMED.get(category, say("no name known"))
            name, code_point = unicodedata.name(character, unnamed), f"U+{ord(character):04X}"
            script = script_of(character) or "Common"
        rows.append(
            {"data": raw, "code_point": code_point, "name": name, "category": category, "script": script}
        )
    return rows


def _byte_role(byte: int) -> str:
    if byte < 0xC0:
        return say("a byte that continues a character")
    if byte < 0xC2 or byte > 0xF4:
        return say("a byte that UTF-8 never uses")
    return say("a byte that starts a character of {size} bytes", size=2 + (byte >= 0xE0) + (byte >= 0xF0))


def variants(table: Path, row: Mapping[str, Any]) -> np.ndarray:
    """The ids of the tokens that differ from it only in letter case and in one leading space."""
    own, other = (f"lower(regexp_replace({text}, '^ ', ''))" for text in ("?::TEXT", "text"))
    return query.ids(table, f"WHERE {own} = {other} AND id != ? ORDER BY id", row["text"], row["id"])


def find_longer_tokens(table: Path, row: Mapping[str, Any]) -> np.ndarray:
    """The ids of the longer tokens that hold its bytes, shortest first. Special tokens don't count."""
    digits = row["key"].hex().upper()
    clauses = """WHERE kind != 'special' AND octet_length(key) > ? AND contains(hex(key), ?)
        AND regexp_matches(hex(key), ?) ORDER BY octet_length(key), id"""
    return query.ids(table, clauses, len(row["key"]), digits, f"^(..)*{digits}")
