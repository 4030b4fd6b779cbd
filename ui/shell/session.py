"""What this visitor can see and load.

In shared mode, each visitor has a workspace of their own, in a temporary folder that goes when they do.
"""

import secrets
import tempfile
from pathlib import Path

import streamlit as st
from streamlit import config, runtime

from core import catalog, store
from core.catalog import tokenizer_files
from core.formats import Tokenizer
from core.resolve import cache
from core.resolve.lookup import Resolver
from core.saved.moving import move_into
from core.saved.workspace import Workspace
from core.store.snapshot import Snapshot

from . import owner, visitors


def is_shared() -> bool:
    """Tell whether this visit is not the owner's. Ask in the page's own thread, which knows the visit."""
    if not runtime.exists() or config.get_option("global.appTest"):  # No server, so no stranger.
        return owner.shares_every_visit()
    return not owner.holds_secret(st.context.cookies)


def workspace() -> Workspace:
    return _passing_workspace() if is_shared() else Workspace()


def has_passing_work() -> bool:
    """Whether this visitor has saved something that will go when they do."""
    return is_shared() and workspace().store.exists()


def take_passing_work() -> list[str]:
    """Move what the owner saved while the visit was locked into their own store, and give its names there."""
    if is_shared() or not (passing := visitors.current().kept.get("workspace")) or not passing.store.exists():
        return []
    return move_into(Workspace(), passing)


def snapshot() -> Snapshot:
    """The shipped measurements and this visitor's. It loads no tokenizer."""
    resolver().migrate()
    return store.read(workspace().folder)


def resolver() -> Resolver:
    """Give a resolver of the catalog's names and this visitor's saved ones, never of a path or address."""
    return Resolver(workspace().folder, known_only=True)


def tokenizer(name: str, *, cache: bool = True) -> Tokenizer:
    """Load a model's, a catalog or a saved tokenizer. It downloads on first use."""
    return resolver().load(name, keep=cache)


def catalog_entry(name: str) -> catalog.Entry | None:
    """Find the catalog's entry for a name. None for a saved name, even one that the catalog has too."""
    return resolver().entry(name)


def is_here(name: str) -> bool:
    """Whether a catalog id or a saved name loads with no network."""
    entry = catalog_entry(name)
    return entry is None or tokenizer_files.is_here(entry)


def _passing_workspace() -> Workspace:
    return visitors.get_or_make(
        "workspace", lambda: Workspace(Path(_visitors().name, secrets.token_hex(16))), cache.discard
    )


@st.cache_resource(show_spinner=False)
def _visitors() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="tokenloupe-visitors-")
