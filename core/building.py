"""Filling a store with the catalog's tokenizers on the catalog's corpora."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import catalog, catalog_files, loading
from .errors import TokenloupeError
from .measuring import sources
from .measuring.local import measure_source
from .measuring.results import Measurement
from .store import files, rows
from .vocab.stats import overlaps, vocab_stats
from .vocab.table import ensure_table, is_whole, table_path

SAVE_EVERY_SECONDS = 20

# Called with what is being measured, the corpora done and the corpora to do.
Watcher = Callable[[str, int, int], None]


@dataclass
class Stored:
    """What the stores hold that is still current."""

    fingerprints: dict[str, str] = field(default_factory=dict)
    measured: set[tuple[str, str, str]] = field(default_factory=set)  # Tokenizer, fingerprint, corpus.
    described: set[tuple[str, str]] = field(default_factory=set)  # Tokenizer, fingerprint.


@dataclass
class Outcome:
    measured: int = 0
    current: int = 0
    failures: list[str] = field(default_factory=list)


def default_tokenizers() -> list[catalog.Entry]:
    """Those that the project measures. The others are added by name."""
    return [entry for entry in catalog.tokenizers().values() if not entry.on_request]


def build(
    output: Path,
    tokenizers: Sequence[catalog.Entry],
    corpora: Sequence[catalog.Corpus],
    watcher: Watcher,
    *,
    beside: Sequence[Path] = (),
) -> Outcome:
    """Measure what `output` and the stores `beside` it lack. One that fails doesn't stop the others."""
    outcome, stored = Outcome(), _stored([*beside, output])
    usable = list(corpora)
    for index, entry in enumerate(tokenizers):
        try:
            located = loading.from_catalog(entry)
            key = (located.name, located.blueprint.fingerprint)
            todo = [corpus for corpus in usable if (*key, corpus.id) not in stored.measured]
            outcome.current += len(usable) - len(todo)
            if not todo and key in stored.described:
                continue
            tokenizer = loading.build(located, keep=False)
        except TokenloupeError as error:
            outcome.failures.append(str(error))
            continue
        row, waiting, saved_at = rows.tokenizer_row(located, tokenizer), list[Measurement](), time.monotonic()
        try:
            for done, corpus in enumerate(todo, len(corpora) - len(todo)):
                watcher(
                    f"{located.name} on {corpus.id}",
                    index * len(corpora) + done,
                    len(tokenizers) * len(corpora),
                )
                try:
                    source = sources.from_catalog(corpus)
                except TokenloupeError as error:
                    outcome.failures.append(str(error))
                    usable.remove(corpus)
                    continue
                waiting.append(measure_source(source, [tokenizer]))
                outcome.measured += 1
                if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    _save(output, row, waiting)
                    waiting, saved_at = [], time.monotonic()
        finally:  # Also on Ctrl+C.
            _save(output, row, waiting)
        if key not in stored.described:
            _read_vocabularies(stored.fingerprints, watcher)
            stored.fingerprints[located.name] = key[1]
            stats, shared = vocab_stats(tokenizer), overlaps(tokenizer, stored.fingerprints)
            with files.writing(output) as db:
                rows.put_vocabulary(db, stats, shared)
    if not beside:
        _list_catalog(output)
    return outcome


def _read_vocabularies(fingerprints: Mapping[str, str], watcher: Watcher) -> None:
    """Build the tables that overlaps need, for the tokenizers whose files are on this machine."""
    lacking = [
        catalog.tokenizers().get(name) for name, key in fingerprints.items() if not is_whole(table_path(key))
    ]
    here = [entry for entry in lacking if entry and catalog_files.is_here(entry)]
    for done, entry in enumerate(here):
        watcher(f"Reading the vocabulary of {entry.id}", done, len(here))
        ensure_table(loading.build(loading.from_catalog(entry), keep=False))


def _stored(paths: Iterable[Path]) -> Stored:
    stored = Stored()
    current = {(corpus.id, corpus.sha256, corpus.documents) for corpus in catalog.corpora().values()}
    for path in paths:
        with files.reading(path) as db:
            measured, described = rows.inventory(db)
        stored.measured |= {
            (name, print_, corpus[0]) for name, print_, corpus in measured if corpus in current
        }
        stored.described |= set(described)
        stored.fingerprints |= dict(described)
    return stored


def _save(output: Path, tokenizer: rows.Row, measurements: Sequence[Measurement]) -> None:
    with files.writing(output) as db:
        rows.put_tokenizer(db, tokenizer)
        rows.put_corpora(db, [measurement.corpus for measurement in measurements])
        rows.put_measurements(db, [row for measurement in measurements for row in measurement.rows])


def _list_catalog(output: Path) -> None:
    """Give the `tokenizers` view the whole catalog as it reads now. An unchanged store is not rewritten."""
    with files.reading(output) as db:
        listed = rows.tokenizer_rows(db)
    changed = []
    for entry in catalog.tokenizers().values():
        stated = {key: value for key, value in rows.catalog_row(entry).items() if key != "format" or value}
        if (row := listed.get(entry.id, {})) != row | stated:
            changed.append(row | stated)
    if changed:
        with files.writing(output) as db:
            for row in changed:
                rows.put(db, "tokenizer_files", ["tokenizer"], [row])
