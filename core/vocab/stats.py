"""The statistics of a vocabulary, and the overlap of two, from their per-token tables."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..database import connect
from ..formats import Tokenizer
from ..text.scripts import SCRIPTS
from .table import ensure_table, is_whole, table_path

GROUPS = {"digit": "digit", "whitespace": "whitespace"} | {
    script.lower(): f"list_contains(scripts, '{script}')" for script in SCRIPTS
}
FIGURES = ("count", "min", "median", "max")


def vocab_stats(tokenizer: Tokenizer) -> dict[str, Any]:
    """A row of the store's `vocab_stats`. A group such as han has han_count, and lengths such as han_max."""
    groups = ", ".join(
        f"{figure}(length) FILTER ({condition}) AS {group}_{figure}"
        for group, condition in GROUPS.items()
        for figure in FIGURES
    )
    with connect() as db:
        found = db.execute(
            f"""SELECT count(*) FILTER (partial) AS partial_utf8,
                count(*) FILTER (unreachable) AS unreachable, count(*) FILTER (byte) AS byte_tokens,
                count(*) FILTER (kind = 'special') AS special_tokens,
                count(*) FILTER (kind = 'added') AS added_tokens,
                count(DISTINCT key) FILTER (kind = 'ordinary') AS ordinary_tokens, {groups}
                FROM read_parquet(?)""",
            [str(ensure_table(tokenizer))],
        )
        figures = dict(zip((column[0] for column in found.description), found.fetchall()[0], strict=True))
    sizes = {"vocab_size": tokenizer.vocab_size, "base_size": tokenizer.base_size}
    return {"tokenizer": tokenizer.name, **sizes, **figures}


def overlaps(tokenizer: Tokenizer, fingerprints: Mapping[str, str]) -> dict[str, int]:
    """The ordinary tokens that it shares with each of these vocabularies whose table exists."""
    own = ensure_table(tokenizer)
    tables = {name: table_path(fingerprint) for name, fingerprint in fingerprints.items()}
    return shared_tokens(own, {name: table for name, table in tables.items() if is_whole(table)})


@lru_cache(maxsize=2048)  # A table's name is its fingerprint.
def shared_count(table: Path, other: Path) -> int:
    return shared_tokens(table, {"other": other})["other"]


def shared_tokens(table: Path, others: Mapping[str, Path]) -> dict[str, int]:
    """Count the ordinary tokens that one vocabulary shares with each of the others."""
    keys = "SELECT key FROM read_parquet(?) WHERE kind = 'ordinary'"
    with connect() as db:
        return {
            name: db.execute(
                f"SELECT count(*) FROM ({keys} INTERSECT {keys})", [str(table), str(other)]
            ).fetchall()[0][0]
            for name, other in others.items()
        }
