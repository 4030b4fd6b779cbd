"""The catalog of chat formats: makers' encoders, and templates that are downloaded on first use."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ..text.messages import say
from . import downloads
from .entries import read_tables


@dataclass(frozen=True)
class ChatEntry:
    """An `encoder`, a template at `url`, or the template in the tokenizer_config.json of `hub`."""

    id: str
    source: str  # The repository, the package or the hosted family.
    copied_by: str = ""  # Who keeps the copy of the template at `url`.
    encoder: str = "template"
    url: str | None = None
    hub: str | None = None
    revision: str | None = None
    sha256: str | None = None
    variables: dict[str, Any] = field(default_factory=dict)  # Such as bos_token.
    special_tokens: dict[str, int] = field(default_factory=dict)  # Those that the shared tokenizer lacks.
    without_tools: str | None = None  # The format to use for a request that has no tools.
    efforts: dict[str, str] = field(default_factory=dict)  # The template's names for reasoning efforts.
    omits_forbidden_tools: bool = False  # Its host does, where `tool_choice` is "none".
    layout: str = ""  # Of a hosted model, as are the next two.
    constants: dict[str, dict[str, int]] = field(default_factory=dict)  # For each API, the usual one first.
    error: dict[str, Any] = field(default_factory=dict)


@cache
def chat_formats() -> dict[str, ChatEntry]:
    return {key: ChatEntry(key, **table) for key, table in read_tables("chat_formats.toml").items()}


def is_here(entry: ChatEntry) -> bool:
    return entry.sha256 is None or downloads.find_cached(entry.sha256) is not None


def fetch(entry: ChatEntry) -> bytes:
    """Get the file that holds the template. An encoder has none."""
    what = say("the chat template {name}", name=entry.id)
    if entry.hub:
        return downloads.fetch_hub(
            entry.hub, "tokenizer_config.json", revision=entry.revision, sha256=entry.sha256, what=what
        ).read_bytes()
    return downloads.fetch_url(entry.url, str(entry.sha256), what=what).read_bytes() if entry.url else b""
