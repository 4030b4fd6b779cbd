"""Measuring the user's text or tokenizer into their workspace, as a job that reports its progress."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from . import catalog, corpora, downloads, loading, store
from .errors import TokenloupeError
from .jobs import Report
from .loading import Located
from .measuring import sources
from .measuring.local import measure_source
from .measuring.results import Measurement
from .workspace import Prepared, Workspace

TOKENIZERS_AT_ONCE = 4  # More would read the text less often, and take more memory.
SAVE_EVERY_SECONDS = 20


@dataclass
class Outcome:
    kind: str  # "corpus" or "tokenizer"
    name: str
    measurements: list[Measurement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    saved: bool = False


def measure_text(
    workspace: Workspace, source: sources.Source, names: Sequence[str], report: Report, *, overwrite: bool
) -> Outcome:
    """Save the source's figures under its name, all in one step at the end."""
    outcome, prepared = Outcome("corpus", source.name), list[Prepared]()

    def progress(first: int, label: str, done: int, total: int) -> None:
        width = min(TOKENIZERS_AT_ONCE, len(names) - first)
        report(
            f"{label}: {done / 1e6:,.1f} of {total / 1e6:,.1f} MB",
            (first + width * done / (total or 1)) / len(names),
        )

    for first in range(0, len(names), TOKENIZERS_AT_ONCE):
        loaded = []
        for name in names[first : first + TOKENIZERS_AT_ONCE]:
            report(f"Loading {name}", first / len(names))
            try:
                located = loading.locate_known(name, workspace)
                loaded.append((located, loading.build(located, keep=False)))
            except TokenloupeError as error:
                outcome.failures.append(str(error))
        if loaded:
            watch = partial(progress, first, ", ".join(located.name for located, _ in loaded))
            outcome.measurements.append(measure_source(source, [t for _, t in loaded], progress=watch))
            try:
                prepared += workspace.prepare(loaded)
            except TokenloupeError as error:
                outcome.failures.append(str(error))
    if not outcome.measurements:
        return outcome
    whole = outcome.measurements[0]
    if any(measurement.corpus != whole.corpus for measurement in outcome.measurements):
        raise TokenloupeError("The files changed while they were being measured. Measure them again.")
    if not whole.corpus["documents"]:
        raise TokenloupeError("There is no text to measure: every line or cell is blank.")
    outcome.notes = whole.notes
    report("Saving", 1.0)
    try:
        if len(prepared) == sum(len(measurement.rows) for measurement in outcome.measurements):
            workspace.save(prepared, outcome.measurements, replace=overwrite)
            outcome.saved = True
    except TokenloupeError as error:  # The figures are still shown.
        outcome.failures.append(str(error))
    return outcome


def add_tokenizer(
    workspace: Workspace, located: Located, corpus_ids: Sequence[str], report: Report, *, overwrite: bool
) -> Outcome:
    """Save the tokenizer, then measure it on the corpora that it lacks. A stop keeps what is done."""
    report(f"Reading the vocabulary of {located.name}", 0.0)
    tokenizer = loading.build(located)
    prepared = workspace.prepare([(located, tokenizer)])
    workspace.save(prepared, replace=overwrite)
    outcome = Outcome("tokenizer", located.name, notes=list(tokenizer.notes), saved=True)
    stored = store.read(workspace.folder).compression
    done = set(stored.corpus[stored.tokenizer == located.name])
    todo = [corpus_id for corpus_id in corpus_ids if corpus_id not in done]
    waiting, saved_at, offline = list[Measurement](), time.monotonic(), False
    try:
        for index, corpus_id in enumerate(todo):
            if offline and not corpora.is_here(corpus_id):
                continue
            label, share = f"{located.name} on {corpus_id}", index / len(todo)
            report(label, share)
            try:
                source = sources.from_catalog(catalog.corpora()[corpus_id])
            except TokenloupeError as error:
                offline = isinstance(error, downloads.Unreachable)
                outcome.failures.append(str(error))
                continue
            waiting.append(
                measure_source(source, [tokenizer], progress=partial(_steady, report, label, share))
            )
            outcome.measurements.append(waiting[-1])
            if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                workspace.save(prepared, waiting)
                waiting, saved_at = [], time.monotonic()
    finally:
        if waiting:
            workspace.save(prepared, waiting)
    return outcome


def _steady(report: Report, label: str, share: float, done: int, total: int) -> None:
    """Gives a long corpus its chances to be cancelled."""
    report(label, share)
