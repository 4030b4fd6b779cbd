"""Measuring opened sources with tokenizers. Every figure of a corpus that is saved comes from here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Protocol

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..measuring.local import EngineChoice, Local, Runner, measure_with
from ..measuring.results import Measurement, join_turns
from ..measuring.sources import Corpus, Source
from ..progress import Progress, silent, step
from ..resolve.lookup import Resolved
from ..text.messages import say
from .job import FileName, gather_notes

if TYPE_CHECKING:
    from ..measuring.documents import DocumentFile

TOKENIZERS_AT_ONCE = 4  # More would read the text less often, and take more memory.
SMALL_BYTES = 4 << 20  # Reading this much again costs less than loading one tokenizer.
MOST_TOKENIZERS_AT_ONCE = 12


class ArrowData(Protocol):
    """A table of pandas, Polars or Arrow."""

    def __arrow_c_stream__(self) -> object: ...


class HubDataset(Protocol):
    """One of the datasets library."""

    @property
    def column_names(self) -> object: ...


SourceName = FileName | Corpus | ArrowData | HubDataset
Sources = SourceName | Sequence[SourceName]


@dataclass(frozen=True, kw_only=True)
class ScaleChoices:
    scheduler: Annotated[str | None, "Count on the Dask cluster that has this scheduler."] = None
    sample: Annotated[float | str | None, "Use a random part of each source, such as 1% or 0.01."] = None
    seed: Annotated[int, "Decides which part is sampled or held out."] = 0


ALL_OF_IT_HERE = ScaleChoices()


def distinct(models: Iterable[Resolved]) -> list[Resolved]:
    """Give each tokenizer once, with the notes of all the names that led to it."""
    found: dict[tuple[str, str], Resolved] = {}
    for each in models:
        first = found.get(key := tokenizer_key(each), each)
        notes = tuple(dict.fromkeys(first.files.notes + each.files.notes))
        found[key] = replace(first, files=replace(first.files, notes=notes))
    return list(found.values())


def tokenizer_key(model: Resolved) -> tuple[str, str]:
    return model.files.name, model.files.blueprint.fingerprint


def measure_sources(
    sources: Sequence[Source],
    tokenizers: Sequence[Resolved],
    progress: Progress = silent,
    scale: ScaleChoices = ALL_OF_IT_HERE,
    *,
    engine: EngineChoice = "auto",
    special: bool = False,
    documents: "DocumentFile | None" = None,
) -> list[Measurement]:
    """Measure each source. `documents` takes each document's counts, from sources opened with their places.

    Tokenizers are loaded a few at a time where the text is small, or where they are many.
    """
    measure: Callable[..., Measurement] = measure_with
    share, size = 1.0, sum(source.size for source in sources)
    if scale.sample is not None:
        from ..measuring import estimates, sampling

        share = sampling.as_share(scale.sample)
        measure = partial(estimates.estimate, share=share, seed=sampling.as_seed(scale.seed))
    if scale.scheduler is not None or documents:
        width = len(tokenizers)
    else:
        width = TOKENIZERS_AT_ONCE if size <= SMALL_BYTES else MOST_TOKENIZERS_AT_ONCE

    def measure_turn(first: int) -> list[Measurement]:
        turn, loaded = tokenizers[first : first + width], []
        watch = step(progress, None, size * first / len(tokenizers), size * len(turn) / len(tokenizers), size)
        for each in turn:
            watch(say("Loading {tokenizer}", tokenizer=each.files.name), 0, 1)
            loaded.append(each.load(keep=len(turn) == len(tokenizers)))
        with _runner(loaded, engine, special, scale.scheduler, int(size * share), documents) as runner:
            return [
                measure(runner, source, loaded, progress=within)
                for source, within in one_by_one(sources, documents, watch)
            ]

    turns = [measure_turn(first) for first in range(0, len(tokenizers), width)]
    results = [join_turns(results) for results in zip(*turns, strict=True)]
    if scale.sample is None and not any(result.corpus["documents"] for result in results):
        raise TokenloupeError(say("There is no text to measure: every line or cell is blank."))
    return results


def one_by_one(
    sources: Sequence[Source], documents: "DocumentFile | None", progress: Progress
) -> Iterator[tuple[Source, Progress]]:
    """Give each source with its share of the progress, and tell `documents` whose rows come next."""
    size, done = sum(source.size for source in sources), 0
    for source in sources:
        if documents:
            documents.corpus = source.name
        yield source, step(progress, None, done, source.size, size)
        done += source.size


def notes_on(results: Sequence[Measurement]) -> list[str]:
    """Collect the notes on the tokenizers, and then those on the sources."""
    on_tokenizers = dict.fromkeys(note for result in results for note in result.tokenizer_notes)
    return [
        *on_tokenizers,
        *gather_notes(replace(each, notes=each.notes + each.note_garbling()) for each in results),
    ]


@contextmanager
def _runner(
    tokenizers: Sequence[Tokenizer],
    engine: EngineChoice,
    special: bool,
    scheduler: str | None,
    size: int,
    documents: "DocumentFile | None",
) -> Iterator[Runner]:
    if scheduler is not None:
        from ..measuring.cluster import Cluster

        each_table = documents.add_by_model if documents else None
        with Cluster(scheduler, tokenizers, engine, each_table, special=special) as cluster:
            yield cluster
        return
    each = documents.add_counts if documents else None
    with Local(tokenizers, engine, size, each=each, special=special) as local:
        yield local
