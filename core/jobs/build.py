"""Filling a store with the catalog's tokenizers on the catalog's corpora."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from .. import catalog, paths
from ..catalog import tokenizer_files
from ..catalog.tokenizer_files import from_catalog
from ..errors import TokenloupeError
from ..measuring.results import Measurement
from ..progress import Progress, silent, step
from ..resolve import cache
from ..resolve.lookup import Resolved, Resolver
from ..saved.workspace import Prepared, Workspace
from ..store import USER_STORE, files, rows
from ..vocab.table import ensure_table, is_whole, table_path
from . import catalog_choice
from .add_tokenizer import measure_catalog
from .job import FileName, Job, JobResult

SAVE_EVERY_SECONDS = 20


@dataclass
class BuildSummary:
    measured: int = 0
    current: int = 0
    failures: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class BuildJob(Job):
    tokenizers: Annotated[Sequence[str], "Catalog tokenizers. By default, all that are measured."] = ()
    corpus: Annotated[Sequence[str], "Corpus ids, or patterns such as flores/*. By default, all."] = ()
    output: Annotated[
        FileName | None, "The store. By default data/stats.duckdb in a checkout, else your own."
    ] = None

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        entries = catalog_choice.tokenizers(self.tokenizers) or default_tokenizers()
        adds_to_own = self.output is None and not paths.is_checkout()
        output = resolver.folder / USER_STORE if adds_to_own else Path(self.output or paths.SHIPPED_STORE)
        if output.is_dir():
            raise TokenloupeError(f"{output} is a directory. Give --output the name of a file.")
        corpora = catalog_choice.corpora(self.corpus or ["*"])
        done = build(output, entries, corpora, progress, extends_shipped=adds_to_own)
        row = {
            "store": str(output),
            "measured": done.measured,
            "up_to_date": done.current,
            "failed": len(done.failures),
        }
        failure = "\n".join(["Some of the work could not be done. The rest is saved.", *done.failures])
        return JobResult(
            [row], list(row), "The build", failure=TokenloupeError(failure) if done.failures else None
        )


def default_tokenizers() -> list[catalog.Entry]:
    """List the tokenizers that the project measures. The others are added by name."""
    return [entry for entry in catalog.tokenizers().values() if not entry.on_request]


def build(
    output: Path,
    tokenizers: Sequence[catalog.Entry],
    corpora: Sequence[catalog.CorpusEntry],
    progress: Progress,
    *,
    extends_shipped: bool = False,
) -> BuildSummary:
    """Measure what `output` lacks. One tokenizer or corpus that fails doesn't stop the others."""
    workspace = Workspace(output.parent, output.name, extends_shipped)
    summary, failed = BuildSummary(), dict[str, TokenloupeError]()
    measured, described = workspace.inventory()
    for index, entry in enumerate(tokenizers):
        try:
            found = from_catalog(entry)
            fingerprint = found.blueprint.fingerprint
            usable = [corpus.id for corpus in corpora if corpus.id not in failed]
            todo = [name for name in usable if (entry.id, fingerprint, name) not in measured]
            summary.current += len(usable) - len(todo)
            if not todo and described.get(entry.id) == fingerprint:
                continue
            tokenizer = cache.build(found, cache=False)
        except TokenloupeError as error:
            summary.failures.append(str(error))
            continue
        if described.get(entry.id) != fingerprint:
            _read_vocabularies(described, progress)
            described[entry.id] = fingerprint
        prepared = workspace.prepare([(found, tokenizer)])
        workspace.save(prepared)
        before, total = (index + 1) * len(corpora) - len(todo), len(tokenizers) * len(corpora)
        watch = step(progress, None, before, len(todo), total)
        summary.measured += _save_as_they_come(
            workspace, prepared, measure_catalog(Resolved(entry.id, found, tokenizer), todo, failed, watch)
        )
    summary.failures += dict.fromkeys(map(str, failed.values()))
    if not extends_shipped:
        _list_catalog(output)
    return summary


def _save_as_they_come(
    workspace: Workspace, prepared: Sequence[Prepared], results: Iterable[Measurement]
) -> int:
    """Save now and then and on any stop, Ctrl+C too, so that the next build goes on from there."""
    unsaved, count, saved_at = list[Measurement](), 0, time.monotonic()
    try:
        for result in results:
            unsaved.append(result)
            count += 1
            if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                workspace.save(prepared, unsaved)
                unsaved, saved_at = [], time.monotonic()
    finally:
        if unsaved:
            workspace.save(prepared, unsaved)
    return count


def _read_vocabularies(fingerprints: Mapping[str, str], progress: Progress) -> None:
    """Build the tables that overlaps need, for the tokenizers whose files are on this machine."""
    lacking = [
        catalog.tokenizers().get(name) for name, key in fingerprints.items() if not is_whole(table_path(key))
    ]
    here = [entry for entry in lacking if entry and tokenizer_files.is_here(entry)]
    for done, entry in enumerate(here):
        progress(f"Reading the vocabulary of {entry.id}", done, len(here))
        ensure_table(cache.build_entry(entry, cache=False))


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
