"""The shipped measurements and the user's, together, as frames."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from .. import catalog
from ..errors import TokenloupeError
from . import directory
from .files import reading

KEYS = {
    "corpora": ["corpus"],
    "compression": ["tokenizer", "corpus"],
    "vocab_stats": ["tokenizer"],
    "overlap": ["a", "b"],
}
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


def read(shipped: Path, own: Path) -> Snapshot:
    return _combined(_stamp(shipped), _stamp(own))


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=4)
def _frames(stamp: Stamp | None) -> dict[str, pd.DataFrame]:
    with reading(stamp[0] if stamp else None) as db:
        return {name: db.execute(f"FROM {name}").df() for name in KEYS}


@lru_cache(maxsize=24)
def _combined(shipped: Stamp | None, own: Stamp | None) -> Snapshot:
    problems = (
        [] if shipped else ["The shipped measurements are missing. Reinstall, or run `tokenloupe build`."]
    )
    stores = []
    for stamp in filter(None, (shipped, own)):
        try:
            stores.append(_frames(stamp))
        except TokenloupeError as error:
            problems.append(str(error))
    frames = {}
    for name, key in KEYS.items():
        filled = [store[name] for store in stores if len(store[name])] or [_frames(None)[name]]
        frames[name] = pd.concat(filled).drop_duplicates(key, keep="last").reset_index(drop=True)
    listed, _ = directory.tokenizers(stamp[0] for stamp in (shipped, own) if stamp)
    frames["tokenizers"] = pd.DataFrame(listed).astype({"vocab_size": "Int64", "bos_eos": "Int64"})
    frames["corpora"] = _in_catalog_order(frames["corpora"], "corpus", list(catalog.corpora()))
    for name in ("compression", "vocab_stats"):
        frames[name]["mine"] = ~frames[name].tokenizer.isin(catalog.tokenizers())
    frames["compression"]["mine"] |= ~frames["compression"].corpus.isin(catalog.corpora())
    return Snapshot(**frames, problems=tuple(problems))


def _in_catalog_order(frame: pd.DataFrame, key: str, listed: list[str]) -> pd.DataFrame:
    place = {name: index for index, name in enumerate(listed)}
    ordered = frame.sort_values(key, key=lambda names: names.map(place), kind="stable", ignore_index=True)
    return ordered.assign(mine=~ordered[key].isin(listed))
