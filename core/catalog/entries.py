"""The catalogs of tokenizers and corpora, read from the text files in data/."""

import csv
import difflib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from ..formats.blueprint import Settings
from ..paths import ROOT
from ..text.messages import listed, say


@dataclass(frozen=True)
class Model:
    """A name that leads to a catalog tokenizer."""

    name: str
    tokenizer: str
    hub: str = ""
    same: str = "file"  # Or "vocabulary": its special tokens, BOS, EOS and chat format may differ.
    chat: str = ""  # The id of its chat format.
    maker: str = ""
    taken_for: str = ""  # For a name that hosts move from model to model: the one that it was taken for.

    @property
    def vocabulary_only(self) -> bool:
        return self.same == "vocabulary"


@dataclass(frozen=True)
class Entry:
    """A tokenizer. Its file comes from `package`, `url` or `hub`, or it is built in."""

    id: str
    name: str
    maker: str
    format: str | None = None
    package: str | None = None
    url: str | None = None
    hub: str | None = None
    revision: str | None = None
    file: str | None = None
    sha256: str | None = None
    current: bool = False  # In current use: lists open on these.
    baseline: bool = False  # A yardstick that no one would choose for its compression.
    on_request: bool = False  # Measured only when `build` is given its name.
    plain_class: bool = False  # Its repository's own class only wraps the file, so need not be run.
    note: str | None = None
    bos_eos_unconfirmed: bool = False
    model_max_length: int | None = None  # As the config in `hub` states it.
    chat: str = ""  # The id of its chat format.
    models: tuple[Model, ...] = ()
    settings: Settings = field(default_factory=Settings)

    @property
    def built_in(self) -> bool:
        return not (self.package or self.url or self.hub)

    @property
    def pinned(self) -> bool:
        return self.built_in or self.sha256 is not None

    @property
    def source(self) -> str | None:
        """A link to where the file comes from."""
        if self.hub:
            return f"https://huggingface.co/{self.hub}" + (
                f"/blob/{self.revision}/{self.file}" if self.file else ""
            )
        return self.url


@dataclass(frozen=True)
class CorpusEntry:
    id: str
    name: str
    documents: str  # How the file is cut into documents.
    licence: str
    url: str
    sha256: str


@cache
def tokenizers() -> dict[str, Entry]:
    return {key: _entry(key, table) for key, table in read_tables("tokenizers.toml").items()}


@cache
def corpora() -> dict[str, CorpusEntry]:
    return {row["id"]: CorpusEntry(**row) for row in read_rows("corpora.csv")}


def read_tables(file_name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / "data" / file_name).read_text(encoding="utf-8"))


def read_rows(file_name: str) -> list[dict[str, str]]:
    with open(ROOT / "data" / file_name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def squeeze(name: str) -> str:
    """Fold a name, and drop its separators: "Qwen 3" becomes qwen3."""
    return re.sub(r"[-_\s]", "", name.casefold())


def fold_name(name: str) -> str:
    """Fold a name, so that letter case doesn't matter and - equals _."""
    return name.strip().casefold().replace("_", "-")


def find_corpus(name: str) -> CorpusEntry | None:
    return next((corpus for corpus in corpora().values() if fold_name(corpus.id) == fold_name(name)), None)


def matching_corpora(pattern: str) -> list[str]:
    """The ids that match a pattern such as "flores/*", in any letter case."""
    return [name for name in corpora() if fnmatchcase(fold_name(name), fold_name(pattern))]


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer the nearest names in a sentence, or return ""."""
    spellings: dict[str, str] = {}
    for candidate in known:
        spellings.setdefault(fold_name(candidate), candidate)
    close = difflib.get_close_matches(fold_name(name), spellings, n=4)
    close = close or [candidate for candidate in spellings if fold_name(name) in candidate][:4]
    return did_you_mean([spellings[match] for match in close])


def did_you_mean(names: list[str]) -> str:
    return say("Did you mean {names}?", names=listed(names, either=True)) if names else ""


def _entry(key: str, table: dict[str, Any]) -> Entry:
    for block in table.pop("reserved", []):
        numbered = {block["name"].format(block["first"] + n): block["id"] + n for n in range(block["count"])}
        table["special_tokens"] = table.get("special_tokens", {}) | numbered
    settings = Settings(**{f.name: table.pop(f.name) for f in fields(Settings) if f.name in table})
    models = tuple(Model(**model, tokenizer=key) for model in table.pop("models", []))
    return Entry(key, **table, models=models, settings=settings)
