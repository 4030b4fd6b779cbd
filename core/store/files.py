"""Opening and replacing store files, so that no reader blocks a writer and no crash loses a save."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock

from ..errors import TokenloupeError
from ..paths import SHIPPED_STORE
from .schema import FORMAT_VERSION, SCHEMA

Connection = duckdb.DuckDBPyConnection


def connect() -> Connection:
    """A connection of its own, in memory. One shared between threads mixes up their rows."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})


@contextmanager
def reading(path: Path | None) -> Iterator[Connection]:
    """The store as it is at this moment. A path with no file gives an empty store."""
    with connect() as db:
        if path is None or not os.path.exists(path):
            yield db.execute(SCHEMA)
            return
        try:
            _attach(db, path)
            yield db.execute("USE store")
        except duckdb.Error as error:
            raise _unreadable(path, error) from error


@contextmanager
def writing(path: Path) -> Iterator[Connection]:
    """A copy of the store to change. It replaces the file in one step when the block ends well."""
    draft = path.with_name(path.name + ".tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with lock(path):
            try:
                with connect() as db:
                    _copy_in(db, path)
                    yield db
                    _discard(draft)
                    db.execute(f"ATTACH {_quoted(draft)} AS draft (STORAGE_VERSION 'v1.0.0')")
                    db.execute("COPY FROM DATABASE memory TO draft; CHECKPOINT draft; DETACH draft")
                with open(draft, "rb+") as file:
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                _discard(draft)
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise TokenloupeError(
            f"Can't write {path}: {cause}. What was saved before is untouched. Free some space, "
            "or set TOKENLOUPE_DATA to a folder that you can write to."
        ) from error


def lock(path: Path) -> FileLock:
    """Held by whoever is writing the store."""
    return FileLock(path.with_name(path.name + ".lock"))


def _copy_in(db: Connection, path: Path) -> None:
    if not path.exists():
        db.execute(SCHEMA)
        return
    try:
        _attach(db, path)
        db.execute("COPY FROM DATABASE store TO memory; DETACH store")
    except duckdb.Error as error:
        raise _unreadable(path, error) from error


def _attach(db: Connection, path: Path) -> None:
    db.execute(f"ATTACH {_quoted(path)} AS store (READ_ONLY, TYPE duckdb)")
    version = db.execute("SELECT max(format_version) FROM store.meta").fetchall()[0][0]
    if version != FORMAT_VERSION:
        raise TokenloupeError(
            f"{path} is from a newer Tokenloupe (format {version}; this one reads {FORMAT_VERSION}). "
            "Upgrade Tokenloupe to open it. The file has been left as it is."
        )


def _unreadable(path: Path, error: Exception) -> TokenloupeError:
    if "lock" in str(error).lower() and "block" not in str(error).lower():
        return TokenloupeError(f"Another program has {path} open for writing. Close it, then try again.")
    way_out = (
        "Reinstall Tokenloupe, or restore the file with git."
        if path == SHIPPED_STORE
        else "It has been left as it is. Restore it from a backup, or move it away to start a new one."
    )
    return TokenloupeError(
        f"{path} is damaged or is not a store ({str(error).splitlines()[0][:160]}). {way_out}"
    )


def _discard(draft: Path) -> None:
    for leftover in (draft, draft.with_name(draft.name + ".wal")):
        leftover.unlink(missing_ok=True)


def _quoted(path: Path) -> str:
    return "'" + str(path.absolute()).replace("'", "''") + "'"
