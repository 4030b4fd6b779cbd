"""Tokenloupe's Python API: `load` a tokenizer, `measure` a corpus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import TokenloupeError

if TYPE_CHECKING:
    from .api import measure
    from .loading import load

__all__ = ["TokenloupeError", "load", "measure"]

_HOMES = {"load": ".loading", "measure": ".api"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
