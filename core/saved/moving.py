"""Moving all of one workspace into another, with nothing there overwritten."""

import shutil
from collections.abc import Collection
from itertools import count

from .. import catalog
from ..database import Connection
from ..store import files, rows
from ..text.drafts import replace_atomically
from .conflicts import KINDS, MAX_NAME_CHARS
from .workspace import Workspace

# The tables in which both stores may have the same row. Every other row goes by a name that is made unique.
_KEYS = {
    "meta": "format_version",
    "tokenizer_files": "tokenizer",
    "vocab_stats": "tokenizer",
    "overlap": "a, b",
    "corpora": "corpus",
    "measurements": "tokenizer, corpus",
}


def move_into(target: Workspace, source: Workspace) -> list[str]:
    """Move the saved work, and list its names. One that is in use gets a number, as in "tickets (2)"."""
    with files.lock(source.store):
        if not source.store.exists():  # Another tab was first.
            return []
        with files.scratch(source.store) as theirs, files.writing(target.store) as ours:
            names = _make_names_unique(theirs, ours)
            for folder in ("files", "derived"):
                (target.folder / folder).mkdir(exist_ok=True)
                for file in (source.folder / folder).glob("*"):
                    if not (copy := target.folder / folder / file.name).exists():
                        with replace_atomically(copy) as draft, open(file, "rb") as original:
                            shutil.copyfileobj(original, draft)
            for (table,) in theirs.execute("SELECT table_name FROM duckdb_tables()").fetchall():
                ours.register("moving", theirs.sql(f"FROM {table}").to_arrow_table())
                unless_there = f"ANTI JOIN {table} USING ({_KEYS[table]})" if table in _KEYS else ""
                ours.execute(f"INSERT INTO {table} BY NAME SELECT moving.* FROM moving {unless_there}")
                ours.unregister("moving")
        source.store.unlink()
    shutil.rmtree(source.folder / "derived", ignore_errors=True)  # Its tokenizers' tables are still needed.
    return names


def _make_names_unique(theirs: Connection, ours: Connection) -> list[str]:
    tokenizers, own = rows.tokenizer_rows(theirs), rows.tokenizer_rows(ours)
    languages = rows.column(theirs, "corpora", "corpus", "parallel")
    names = []
    for kind in KINDS:
        taken = {*rows.names(ours, kind)}
        if kind == "parallel":  # Each language is a corpus called NAME/LANGUAGE.
            corpora = rows.names(ours, "corpus")
            taken |= {name[:at] for name in corpora for at, character in enumerate(name) if character == "/"}
        for name in dict.fromkeys(rows.names(theirs, kind)):
            if kind == "corpus" and (languages[name] or catalog.find_corpus(name)):
                continue
            is_same = (
                kind == "tokenizer" and name in own and _identity(own[name]) == _identity(tokenizers[name])
            )
            if name in taken and not is_same:
                rows.rename(theirs, kind, name, name := _free_name(name, taken | {*rows.names(theirs, kind)}))
            if kind != "tokenizer" or rows.tokenizer_rows(theirs)[name]["blueprint"]:
                names.append(name)
    return names


def _identity(tokenizer: rows.Row) -> tuple[str, bool]:
    return tokenizer["fingerprint"], bool(tokenizer["blueprint"])


def _free_name(name: str, taken: Collection[str]) -> str:
    return next(
        new for number in count(2) if (new := f"{name[: MAX_NAME_CHARS - 8]} ({number})") not in taken
    )
