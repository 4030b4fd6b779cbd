"""Reading and changing the rows of an open store."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import catalog
from ..formats import Tokenizer
from ..loading import Located
from .files import Connection

Row = Mapping[str, Any]
# Every column that holds the name of a tokenizer or of a corpus, its own table first.
NAMED_IN = {
    "tokenizer": [
        *[(table, "tokenizer") for table in ("tokenizer_files", "measurements", "vocab_stats")],
        *[("overlap", "a"), ("overlap", "b")],
    ],
    "corpus": [("corpora", "corpus"), ("measurements", "corpus")],
}


def catalog_row(entry: catalog.Entry) -> dict[str, Any]:
    """What the catalog alone says of a tokenizer."""
    return {
        "tokenizer": entry.id,
        "name": entry.name,
        "maker": entry.maker,
        "models": [model.name for model in entry.models],
        "format": entry.format,
        "source": entry.source,
        "pinned": entry.pinned,
        "note": entry.note,
    }


def tokenizer_row(located: Located, tokenizer: Tokenizer) -> dict[str, Any]:
    own = {"tokenizer": located.name, "name": located.name, "maker": "You", "models": [], "pinned": True}
    row = catalog_row(located.entry) if located.entry else own | {"source": located.source}
    return row | {
        "format": row.get("format") or tokenizer.format,
        "algorithm": tokenizer.algorithm,
        "revision": located.revision,
        "sha256": located.blueprint.sha256,
        "fingerprint": located.blueprint.fingerprint,
        "vocab_size": tokenizer.vocab_size,
        "bos_eos": tokenizer.bos_eos,
    }


def put_tokenizer(db: Connection, row: Row) -> None:
    """Add or update a tokenizer. The figures of another file under its name go."""
    stored = column(db, "tokenizer_files", "tokenizer", "fingerprint")
    if stored.get(row["tokenizer"], row["fingerprint"]) != row["fingerprint"]:
        delete(db, "tokenizer", row["tokenizer"])
    put(db, "tokenizer_files", ["tokenizer"], [row])


def put_corpora(db: Connection, rows: Iterable[Row]) -> None:
    """Add or update corpora. The measurements of other documents under one of their names go."""
    stored = column(db, "corpora", "corpus", "(sha256, rule)")
    latest = {row["corpus"]: row for row in rows}
    for name, row in latest.items():
        if name in stored and stored[name] != (row["sha256"], row["rule"]):
            delete(db, "corpus", name)
    put(db, "corpora", ["corpus"], list(latest.values()))


def put_measurements(db: Connection, rows: Sequence[Row]) -> None:
    put(db, "measurements", ["tokenizer", "corpus"], rows)


def put_vocabulary(db: Connection, stats: Row, shared: Mapping[str, int]) -> None:
    name = stats["tokenizer"]
    put(db, "vocab_stats", ["tokenizer"], [stats])
    pairs = {pair: count for other, count in shared.items() for pair in ((name, other), (other, name))}
    put(db, "overlap", ["a", "b"], [{"a": a, "b": b, "shared": count} for (a, b), count in pairs.items()])


def put(db: Connection, table: str, key: Sequence[str], rows: Sequence[Row]) -> None:
    """Insert rows in place of those with the same key."""
    if not rows:
        return
    import pyarrow as pa

    db.register("incoming", pa.Table.from_pylist(list(rows)))
    same = " AND ".join(f"{table}.{name} = incoming.{name}" for name in key)
    db.execute(f"DELETE FROM {table} USING incoming WHERE {same}")
    db.execute(f"INSERT INTO {table} BY NAME FROM incoming")
    db.unregister("incoming")


def delete(db: Connection, kind: str, name: str) -> None:
    for table, key in NAMED_IN[kind]:
        db.execute(f"DELETE FROM {table} WHERE {key} = ?", [name])


def rename(db: Connection, kind: str, old: str, new: str) -> None:
    for table, key in NAMED_IN[kind]:
        db.execute(f"UPDATE {table} SET {key} = ? WHERE {key} = ?", [new, old])
    table, key = NAMED_IN[kind][0]
    db.execute(f"UPDATE {table} SET name = {key} WHERE {key} = ?", [new])


def names(db: Connection, kind: str) -> list[str]:
    table, key = NAMED_IN[kind][0]
    return list(column(db, table, key, "name"))


def column(db: Connection, table: str, key: str, value: str) -> dict[Any, Any]:
    return dict(db.execute(f"SELECT {key}, {value} FROM {table}").fetchall())


def tokenizer_rows(db: Connection) -> dict[str, dict[str, Any]]:
    return column(db, "tokenizer_files", "tokenizer", "tokenizer_files")


def inventory(db: Connection) -> tuple[list[Any], list[Any]]:
    """Which file was measured on which corpus, and which files have vocabulary statistics."""
    measured = """SELECT tokenizer, fingerprint, (corpus, c.sha256, rule)
        FROM measurements JOIN tokenizer_files USING (tokenizer) JOIN corpora c USING (corpus)"""
    described = "SELECT tokenizer, fingerprint FROM vocab_stats JOIN tokenizer_files USING (tokenizer)"
    return db.execute(measured).fetchall(), db.execute(described).fetchall()
