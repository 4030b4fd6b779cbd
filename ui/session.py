"""What this visitor can see and load.

In shared mode, each visitor has a workspace of their own, in a temporary folder that goes when
their session does.
"""

import ipaddress
import os
import secrets
import tempfile
from pathlib import Path

import streamlit as st

from core import catalog, catalog_files, loading, store
from core.formats import Tokenizer
from core.store.snapshot import Snapshot
from core.workspace import Workspace


def is_shared() -> bool:
    """True when others may reach the app: it listens beyond loopback, or TOKENLOUPE_SHARED is set."""
    if os.environ.get("TOKENLOUPE_SHARED", "").strip().lower() not in ("", "0", "false", "no", "off"):
        return True
    address = st.get_option("server.address") or ""
    try:
        return not ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address != "localhost"


def workspace() -> Workspace:
    return _visitor_workspace() if is_shared() else Workspace()


def snapshot() -> Snapshot:
    """The shipped measurements and this visitor's. It loads no tokenizer."""
    return store.read(workspace().folder)


def tokenizer(name: str, *, keep: bool = True) -> Tokenizer:
    """A catalog id or a saved name, never a path or an address. It downloads on first use."""
    return loading.load_known(name, workspace(), keep=keep)


def is_here(name: str) -> bool:
    """Whether a catalog id or a saved name loads with no network."""
    entry = catalog.tokenizers().get(name)
    return entry is None or catalog_files.is_here(entry)


@st.cache_resource(show_spinner=False)
def _visitors() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="tokenloupe-visitors-")


@st.cache_resource(scope="session", show_spinner=False, on_release=Workspace.discard)
def _visitor_workspace() -> Workspace:
    return Workspace(Path(_visitors().name, secrets.token_hex(16)))
