"""The DuckDB stores of measurements: the shipped one, and the user's own."""

from pathlib import Path
from typing import TYPE_CHECKING

from .. import paths

if TYPE_CHECKING:
    from .snapshot import Snapshot

USER_STORE = "store.duckdb"


def read(folder: Path | None = None) -> "Snapshot":
    """The shipped measurements, with those in a user's folder."""
    from . import snapshot

    return snapshot.read(paths.SHIPPED_STORE, (folder or paths.data_dir()) / USER_STORE)
