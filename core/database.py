"""DuckDB connections that fetch no extensions."""

from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection


def connect() -> Connection:
    """Open an in-memory connection. Use one for each call: a shared one mixes up threads' rows."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})


def quoted_path(path: Path) -> str:
    """Write a path as an SQL literal, for the statements that take no parameters."""
    return "'" + str(path.absolute()).replace("'", "''") + "'"
