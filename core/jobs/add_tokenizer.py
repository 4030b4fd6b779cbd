"""Saving a tokenizer of the user's, with its figures on the catalog's corpora."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from .. import catalog
from ..catalog import corpus_files, downloads
from ..catalog.tokenizer_files import TokenizerFiles
from ..errors import TokenloupeError
from ..measuring import sources
from ..measuring.results import Measurement
from ..progress import Progress, silent, step
from ..resolve import cache
from ..resolve.lookup import Resolved, Resolver
from ..saved.conflicts import check_name
from ..text.messages import say, sentences
from . import saving
from .counting import measure_sources
from .job import Job, JobResult

SHOWN = ("corpus", "tokens", "bytes_per_token", "fidelity", "lost_share")
NAMED_FAILURES = 3


class TokenizerPreview(NamedTuple):
    algorithm: str
    vocab_size: int
    notes: list[str]


def preview_tokenizer(files: TokenizerFiles) -> TokenizerPreview:
    """Load a tokenizer to see that it can be, before a server trusts it with its own process."""
    tokenizer = cache.build(files)
    return TokenizerPreview(tokenizer.algorithm, tokenizer.vocab_size, tokenizer.notes)


@dataclass(frozen=True)
class AddTokenizerJob(Job):
    """Measure a tokenizer and save it. All is saved at the end, so a cancelled job keeps nothing."""

    files: Annotated[TokenizerFiles, "The tokenizer, under the name to save it by."]
    corpora: Annotated[Sequence[str], "The ids of catalog corpora. Those that it is measured on are skipped."]
    replace: Annotated[bool, "Let it take the place of another tokenizer of that name."] = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        name, workspace = self.files.name, resolver.workspace
        check_name(name, "tokenizer")
        progress(say("Loading {tokenizer}", tokenizer=name), 0, 1)
        tokenizer, (measured, _) = cache.build(self.files), workspace.inventory()
        todo = [
            each for each in self.corpora if (name, self.files.blueprint.fingerprint, each) not in measured
        ]
        failed: dict[str, TokenloupeError] = {}
        resolved = Resolved(name, self.files, tokenizer)
        results = list(measure_catalog(resolved, todo, failed, progress))
        saving.save(workspace, [resolved], results, self.replace, progress, {name: name})
        causes = list(dict.fromkeys(error.message for error in failed.values()))[:NAMED_FAILURES]
        return JobResult(
            [row for result in results for row in result.report()],
            SHOWN,
            say("{tokenizer} on the shipped corpora", tokenizer=name),
            list(tokenizer.notes),
            failure=TokenloupeError(sentences(*causes)) if causes else None,
            saved_as=name,
        )


def measure_catalog(
    tokenizer: Resolved, corpora: Sequence[str], failed: dict[str, TokenloupeError], progress: Progress
) -> Iterator[Measurement]:
    """Measure catalog corpora. One that can't be had goes in `failed`. Offline, no more are requested."""
    for index, name in enumerate(corpora):
        offline = next((error for error in failed.values() if isinstance(error, downloads.Unreachable)), None)
        if offline and not corpus_files.is_here(name):
            failed.setdefault(name, offline)
            continue
        label = say("{tokenizer} on {corpus}", tokenizer=tokenizer.model, corpus=name)
        watch = step(progress, label, index, 1, len(corpora))
        watch("", 0, 1)
        try:
            source = sources.from_catalog(catalog.corpora()[name])
        except TokenloupeError as error:
            failed[name] = error
            continue
        yield from measure_sources([source], [tokenizer], watch)
