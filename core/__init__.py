"""Tokenloupe's Python API: `load` a tokenizer, `measure` a text, and ask what the pages answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import TokenloupeError

if TYPE_CHECKING:
    from .api import measure
    from .measuring.sources import Corpus
    from .workspace.designing import convert, extend, prune, train
    from .workspace.inspection import audit, differences, show
    from .workspace.loading import load
    from .workspace.questions import premiums, rank

__all__ = [
    "Corpus",
    "TokenloupeError",
    "audit",
    "convert",
    "differences",
    "extend",
    "load",
    "measure",
    "premiums",
    "prune",
    "rank",
    "show",
    "train",
]

_HOMES = {
    "load": ".workspace.loading",
    "measure": ".api",
    "Corpus": ".measuring.sources",
    **dict.fromkeys(["rank", "premiums"], ".workspace.questions"),
    **dict.fromkeys(["audit", "differences", "show"], ".workspace.inspection"),
    **dict.fromkeys(["extend", "prune", "train", "convert"], ".workspace.designing"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    """Let a notebook complete the names that are not imported yet."""
    return sorted({*globals(), *__all__})
