"""The shipped measurements and the user's, together, as frames."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .. import catalog
from ..database import Connection
from ..errors import TokenloupeError
from ..text.messages import say
from . import directory
from .files import reading

KEYS = {
    "corpora": ["corpus"],
    "compression": ["tokenizer", "corpus"],
    "vocab_stats": ["tokenizer"],
    "overlap": ["a", "b"],
    "chat_logs": ["corpus", "model"],
}
# Null in what format 1 saved.
OPTIONAL_COUNTS = ("garbled_documents", "p50_tokens", "p95_tokens", "p99_tokens", "max_tokens")
Stamp = tuple[Path, int, int, int]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Shared between visitors: don't change a frame in place. The same object until a store changes.

    `mine` marks what is not in the catalog. `problems` says which store could not be read, and why.
    """

    tokenizers: pd.DataFrame
    corpora: pd.DataFrame
    compression: pd.DataFrame
    vocab_stats: pd.DataFrame
    overlap: pd.DataFrame  # a, b, shared; both ways round, and a with itself.
    problems: tuple[str, ...]
    chat_logs: pd.DataFrame = field(default_factory=pd.DataFrame)


class _Contents(NamedTuple):
    frames: dict[str, pd.DataFrame]
    tokenizers: list[directory.Row]


def read(shipped: Path, own: Path) -> Snapshot:
    return _read_both(_stamp(shipped), _stamp(own))


def read_open(shipped: Path, own: Connection) -> Snapshot:
    """The shipped measurements with those of a store that is open, and may hold unsaved rows."""
    return _combine(_read_store(_stamp(shipped)), _contents(own), [])


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=24)
def _read_both(shipped: Stamp | None, own: Stamp | None) -> Snapshot:
    missing = say("The shipped measurements are missing. Reinstall, or run `tokenloupe build`.")
    problems: list[str] = [] if shipped else [missing]

    def read_or_report(stamp: Stamp | None) -> _Contents:
        try:
            return _read_store(stamp)
        except TokenloupeError as error:
            problems.append(error.message)
            return _read_store(None)

    return _combine(read_or_report(shipped), read_or_report(own), problems)


@lru_cache(maxsize=4)
def _read_store(stamp: Stamp | None) -> _Contents:
    with reading(stamp[0] if stamp else None) as db:
        return _contents(db)


def _contents(db: Connection) -> _Contents:
    frames = {name: db.execute(f"FROM {name}").df() for name in KEYS}
    frames["compression"] = frames["compression"].astype(dict.fromkeys(OPTIONAL_COUNTS, "Int64"))
    frames["corpora"]["is_reference"] = frames["corpora"].is_reference.fillna(False).astype(bool)
    return _Contents(frames, directory.stored_rows(db))


def _combine(shipped: _Contents, own: _Contents, problems: list[str]) -> Snapshot:
    listed = directory.with_catalog(shipped.tokenizers + own.tokenizers)
    mine = [row["tokenizer"] for row in listed if row["mine"]]
    taken = [row["tokenizer"] for row in own.tokenizers if row["mine"]]
    frames = {}
    for name, key in KEYS.items():
        theirs = shipped.frames[name]
        # The catalog's figures must never pass for those of a saved tokenizer of the same name.
        theirs = theirs[~theirs.filter(["tokenizer", "a", "b"]).isin(taken).any(axis=1)]
        filled = [frame for frame in (theirs, own.frames[name]) if len(frame)] or [theirs]
        frames[name] = pd.concat(filled).drop_duplicates(key, keep="last").reset_index(drop=True)
    frames["tokenizers"] = pd.DataFrame(listed).astype({"vocab_size": "Int64", "bos_eos": "Int64"})
    frames["corpora"] = _in_catalog_order(frames["corpora"])
    for name in ("compression", "vocab_stats"):
        frames[name]["mine"] = frames[name].tokenizer.isin(mine)
    frames["compression"]["mine"] |= ~frames["compression"].corpus.isin(catalog.corpora())
    return Snapshot(**frames, problems=tuple(problems))


def _in_catalog_order(corpora: pd.DataFrame) -> pd.DataFrame:
    place = {name: index for index, name in enumerate(catalog.corpora())}
    ordered = corpora.sort_values("corpus", key=lambda ids: ids.map(place), kind="stable", ignore_index=True)
    return ordered.assign(mine=~ordered["corpus"].isin(list(place)))
