"""Reading and changing the rows of an open store."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import catalog
from ..database import Connection

Row = Mapping[str, Any]
# For each kind of saved thing, every column that holds its name, its own table first.
NAMED_IN = {
    "tokenizer": [
        *[(table, "tokenizer") for table in ("tokenizer_files", "measurements", "vocab_stats")],
        *[("overlap", "a"), ("overlap", "b")],
    ],
    "corpus": [("corpora", "corpus"), ("measurements", "corpus")],
    "parallel": [("corpora", "parallel")],
    "log": [("chat_logs", "corpus")],
}


def catalog_row(entry: catalog.Entry) -> dict[str, Any]:
    """Give the columns of a tokenizer that the catalog alone states."""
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


def put_tokenizer(db: Connection, row: Row) -> None:
    """Add or update a tokenizer. The figures of another file under its name go.

    Where the catalog has revised an entry, those on the user's own corpora stay, as their text is gone.
    """
    name = row["tokenizer"]
    stored = tokenizer_rows(db).get(name, row)
    if stored["fingerprint"] != row["fingerprint"]:
        own = (
            "FROM measurements SEMI JOIN (FROM corpora WHERE rule IS NULL) USING (corpus) WHERE tokenizer = ?"
        )
        kept: Any = db.sql(own, params=[name]).to_arrow_table()
        delete(db, "tokenizer", name)
        if not (stored["blueprint"] or row["blueprint"]):
            put(db, "measurements", ["tokenizer", "corpus"], kept.to_pylist())
    put(db, "tokenizer_files", ["tokenizer"], [row])


def put_corpora(db: Connection, rows: Iterable[Row]) -> None:
    """Add or update corpora. The measurements of other documents under one of their names go.

    A parallel corpus comes whole, so the languages that it no longer has go too.
    """
    stored = column(db, "corpora", "corpus", "(sha256, rule)")
    latest = {row["corpus"]: row for row in rows}
    for name, row in latest.items():
        if name in stored and stored[name] != (row["sha256"], row["rule"]):
            delete(db, "corpus", name)
    for parallel in {row["parallel"] for row in latest.values() if "parallel" in row}:
        for name in languages(db, parallel).keys() - latest.keys():
            delete(db, "corpus", name)
    before = column(db, "corpora", "corpus", "corpora")
    put(db, "corpora", ["corpus"], [{**before.get(name, {}), **row} for name, row in latest.items()])


def put_measurements(db: Connection, rows: Sequence[Row]) -> None:
    """Add or update measurements. To keep the shipped store small, catalog corpora get no distribution."""
    no_distribution = {"lengths": None, "length_documents": None}
    kept = [{**row, **no_distribution} if row["corpus"] in catalog.corpora() else row for row in rows]
    put(db, "measurements", ["tokenizer", "corpus"], kept)


def put_chat_logs(db: Connection, rows: Sequence[Row]) -> None:
    """Add or update models' rows. Those of other requests under one of the logs' names go."""
    for name, sha256 in {(row["corpus"], row["sha256"]) for row in rows}:
        db.execute("DELETE FROM chat_logs WHERE corpus = ? AND sha256 != ?", [name, sha256])
    put(db, "chat_logs", ["corpus", "model"], [_fit_columns(db, "chat_logs", row) for row in rows])


def put_vocabulary(db: Connection, stats: Row, shared: Mapping[str, int]) -> None:
    name = stats["tokenizer"]
    put(db, "vocab_stats", ["tokenizer"], [_fit_columns(db, "vocab_stats", stats)])
    pairs = {pair: count for other, count in shared.items() for pair in ((name, other), (other, name))}
    put(db, "overlap", ["a", "b"], [{"a": a, "b": b, "shared": count} for (a, b), count in pairs.items()])


def put(db: Connection, table: str, key: Sequence[str], rows: Sequence[Row]) -> None:
    """Insert rows in place of those with the same key."""
    if not rows:
        return
    import pyarrow as pa

    columns = dict.fromkeys(name for row in rows for name in row)
    db.register("incoming", pa.table({name: [row.get(name) for row in rows] for name in columns}))
    same = " AND ".join(f"{table}.{name} = incoming.{name}" for name in key)
    db.execute(f"DELETE FROM {table} USING incoming WHERE {same}")
    db.execute(f"INSERT INTO {table} BY NAME FROM incoming")
    db.unregister("incoming")


def _fit_columns(db: Connection, table: str, row: Row) -> Row:
    """The row with the table's columns and no others."""
    return {name: row.get(name) for name, *_ in db.execute(f"DESCRIBE {table}").fetchall()}


def delete(db: Connection, kind: str, name: str) -> None:
    if kind == "parallel":
        for corpus in languages(db, name):
            delete(db, "corpus", corpus)
    for table, key in NAMED_IN[kind]:
        db.execute(f"DELETE FROM {table} WHERE {key} = ?", [name])


def rename(db: Connection, kind: str, old: str, new: str) -> None:
    if kind == "parallel":
        for corpus, language in languages(db, old).items():
            rename(db, "corpus", corpus, language_id(new, language))
    for table, key in NAMED_IN[kind]:
        db.execute(f"UPDATE {table} SET {key} = ? WHERE {key} = ?", [new, old])
    if kind in ("tokenizer", "corpus"):
        table, key = NAMED_IN[kind][0]
        db.execute(f"UPDATE {table} SET name = {key} WHERE {key} = ?", [new])


def names(db: Connection, kind: str) -> list[str]:
    table, key = NAMED_IN[kind][0]
    return [name for name in column(db, table, key, key) if name is not None]


def language_id(parallel: str, language: str) -> str:
    """The name of the corpus that holds one language of a parallel corpus."""
    return f"{parallel}/{language}"


def languages(db: Connection, parallel: str) -> dict[str, str]:
    """The corpora that make up a parallel corpus, with the language of each."""
    return dict(db.execute("SELECT corpus, language FROM corpora WHERE parallel = ?", [parallel]).fetchall())


def tokenizers_on(db: Connection, corpora: Sequence[str]) -> set[str]:
    found = db.execute("SELECT DISTINCT tokenizer FROM measurements WHERE corpus IN ?", [list(corpora)])
    return {name for (name,) in found.fetchall()}


def column(db: Connection, table: str, key: str, value: str) -> dict[Any, Any]:
    return dict(db.execute(f"SELECT {key}, {value} FROM {table}").fetchall())


def tokenizer_rows(db: Connection) -> dict[str, dict[str, Any]]:
    return column(db, "tokenizer_files", "tokenizer", "tokenizer_files")


def inventory(db: Connection) -> tuple[list[Any], list[Any]]:
    """List which file has up-to-date figures on which corpus, and which have vocabulary statistics."""
    measured = """SELECT tokenizer, fingerprint, (corpus, c.sha256, rule)
        FROM measurements m JOIN tokenizer_files USING (tokenizer) JOIN corpora c USING (corpus)
        WHERE garbled_documents IS NOT NULL AND m.outdated IS NOT true"""
    described = """SELECT tokenizer, fingerprint FROM vocab_stats JOIN tokenizer_files USING (tokenizer)
        WHERE outdated IS NOT true"""
    return db.execute(measured).fetchall(), db.execute(described).fetchall()
