"""Where things are kept."""

import os
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parent.parent
SHIPPED_STORE = ROOT / "data" / "stats.duckdb"


def cache_dir() -> Path:
    """Downloads and per-token tables. Safe to delete."""
    return Path(os.environ.get("TOKENLOUPE_CACHE") or platformdirs.user_cache_dir("tokenloupe"))


def data_dir() -> Path:
    """The user's own tokenizers and measurements."""
    return Path(os.environ.get("TOKENLOUPE_DATA") or platformdirs.user_data_dir("tokenloupe"))


def is_checkout() -> bool:
    """Tell a checkout from an installed package, inside which nothing may be written."""
    return (ROOT / "pyproject.toml").is_file()
