"""Opening and replacing store files, so that no reader blocks a writer and no crash loses a save."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock

from ..database import Connection, connect, quoted_path
from ..errors import TokenloupeError
from ..paths import SHIPPED_STORE
from ..text.messages import say, sentences
from .schema import FORMAT_VERSION, migration


@contextmanager
def reading(path: Path | None) -> Iterator[Connection]:
    """Open the store as it is at this moment. A path with no file gives an empty store.

    An older format is migrated in memory. Its file changes only when something is saved.
    """
    with connect() as db:
        if path is None or not os.path.exists(path):
            yield db.execute(migration(0))
            return
        try:
            version = _attach(db, path)
            yield db.execute("USE store") if version == FORMAT_VERSION else _migrated_copy(db, version)
        except duckdb.Error as error:
            raise _unreadable(path, error) from error


@contextmanager
def scratch(path: Path) -> Iterator[Connection]:
    """Open a copy of the store in memory, whose changes are thrown away."""
    with connect() as db:
        try:
            if os.path.exists(path):
                _migrated_copy(db, _attach(db, path))
            else:
                db.execute(migration(0))
        except duckdb.Error as error:
            raise _unreadable(path, error) from error
        yield db


@contextmanager
def writing(path: Path) -> Iterator[Connection]:
    """Open a copy of the store to change. It replaces the file in one step when the block ends well."""
    draft = path.with_name(path.name + ".tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with lock(path):
            try:
                with scratch(path) as db:
                    yield db
                    _discard(draft)
                    db.execute(f"ATTACH {quoted_path(draft)} AS draft (STORAGE_VERSION 'v1.0.0')")
                    db.execute("COPY FROM DATABASE memory TO draft; CHECKPOINT draft; DETACH draft")
                with open(draft, "rb+") as file:
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                _discard(draft)
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0]
        raise TokenloupeError(
            say(
                "Can't write {path}: {cause}. What was saved before is untouched. Free some space, "
                "or set TOKENLOUPE_DATA to a folder that you can write to.",
                path=path,
                cause=cause,
            )
        ) from error


def lock(path: Path) -> FileLock:
    """The lock that a writer of the store holds."""
    return FileLock(path.with_name(path.name + ".lock"))


def _migrated_copy(db: Connection, version: int) -> Connection:
    db.execute("COPY FROM DATABASE store TO memory; DETACH store")
    return db.execute(migration(version))


def _attach(db: Connection, path: Path) -> int:
    """Attach a store, and return its format."""
    db.execute(f"ATTACH {quoted_path(path)} AS store (READ_ONLY, TYPE duckdb)")
    version = db.execute("SELECT max(format_version) FROM store.meta").fetchall()[0][0]
    if version not in range(1, FORMAT_VERSION + 1):
        raise TokenloupeError(
            say(
                "{path} is from a newer Tokenloupe (format {found}; this one reads {known}). "
                "Upgrade Tokenloupe to open it. The file has been left as it is.",
                path=path,
                found=version,
                known=FORMAT_VERSION,
            )
        )
    return version


def _unreadable(path: Path, error: Exception) -> TokenloupeError:
    """Explain a store that can't be opened. DuckDB has one error for a locked file and a damaged one."""
    fault = say(
        "Can't open {path} ({cause}). If another program has it open for writing, close that and try again.",
        path=path,
        cause=str(error).splitlines()[0].replace(str(path), path.name)[:200],
    )
    repair = (
        say("If it is damaged, reinstall Tokenloupe or restore the file with git.")
        if path == SHIPPED_STORE
        else say(
            "If it is damaged, restore it from a backup, or move it away to start a new one. "
            "It has been left as it is."
        )
    )
    return TokenloupeError(sentences(fault, repair))


def _discard(draft: Path) -> None:
    for leftover in (draft, draft.with_name(draft.name + ".wal")):
        leftover.unlink(missing_ok=True)
