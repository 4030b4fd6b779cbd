"""Count a whole log for several models, here or on a cluster."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from ..chat import Refusal
from ..errors import TokenloupeError
from ..measuring import cluster, documents
from ..measuring.sources import Source
from ..progress import Progress, silent, step
from ..readers import UnreadText
from ..readers.notes import skipped_blanks
from ..text import fidelity
from ..text.messages import advise, is_omission, omission, prefix, say, say_count, sentences
from . import caveats, dispatch, prices, savings
from .caching import CACHE_MINUTES, PrefixIndex, spilling_database
from .changes import PrefixBreak
from .counts import Gap, LogCounts
from .records import LoggedRequest, logged_requests, place_name, read, record_batches
from .tallying import BilledModel, ModelTally, Uncounted, new_tally, tally_batch
from .unbilled import CallIndex, Calls, hash_calls

# Each change costs as much to count as the log did, so a bill tries them on the log's start only.
CHANGES_TRIED_ON = 500
MAX_NAMED_MODELS = 12


@dataclass(frozen=True)
class CountedLog:
    name: str
    models: list[LogCounts]
    notes: list[str] = field(default_factory=list)
    # These hold the requests' text, so they are never saved.
    longest: dict[str, LoggedRequest] = field(default_factory=dict)  # By model.
    breaks: dict[str, PrefixBreak] = field(default_factory=dict)  # By change.


def named_models(sources: Sequence[Source], progress: Progress = silent) -> list[str]:
    """List the models that the logs name, the commonest first, each under its first spelling."""
    counts, spellings = Counter[str](), dict[str, str]()
    for source in sources:
        unreadable, total = Uncounted(), 0
        for records in record_batches(source):
            progress(say("Finding the models of {log}", log=source.name), records.done, source.size)
            total, own = total + len(records.batch.documents), Uncounted()
            for at, logged in enumerate(read(records)):
                if isinstance(logged, Refusal):
                    own.add(logged.reason, [place_name(*records.place(at))])
                elif name := logged.request.model:
                    counts[spellings.setdefault(prices.identity(name), name)] += 1
            unreadable.append(own)
            if len(counts) > MAX_NAMED_MODELS:
                fact = say("{log} names more than {limit} models.", log=source.name, limit=MAX_NAMED_MODELS)
                raise TokenloupeError(advise(fact, "Choose some with -t.", "tokenizers"))
        _check_read(source, total, unreadable)
    return [name for name, _ in counts.most_common()]


def count_log(
    source: Source,
    models: Sequence[BilledModel],
    *,
    minutes: float = CACHE_MINUTES,
    changes_on: int | None = CHANGES_TRIED_ON,
    connection: cluster.Connection | None = None,
    each: Callable[[pa.Table], None] | None = None,
    progress: Progress = silent,
) -> CountedLog:
    """Count a source that was opened for its records and their places.

    Changes are tried on the first `changes_on` records, or with None on all. `each` gets all the counts.
    """
    tallies, unreadable, digest = [new_tally(model) for model in models], Uncounted(), hashlib.sha256()
    unread, skipped, unbilled = UnreadText(), 0, Uncounted()
    watch = step(progress, source.name, 0, source.size, source.size)

    def report(done: int) -> None:
        watch(source.name, min(done, source.size), source.size)

    def whole_log() -> Iterator[Calls]:
        for records in record_batches(source):
            progress(say("Looking for calls that are logged twice"), records.done, source.size)
            yield hash_calls(logged_requests(records))

    if connection:
        batches = dispatch.on_cluster(connection, record_batches(source), models, report)
    else:
        batches = dispatch.on_this_machine(record_batches(source), source.size, models)
    with spilling_database() as db, closing(batches):
        index, seen = PrefixIndex(db, minutes), CallIndex(db, whole_log())
        for records, alone in batches:
            # A batch is counted with no knowledge of the others, so again where it repeats a call of theirs.
            counted = tally_batch(records, models, earlier) if (earlier := seen.add(alone.calls)) else alone
            report(records.done)
            digest.update("".join(f"{text}\n" for text in records.batch.documents.to_pylist()).encode())
            unread += records.batch.left_out
            skipped += records.batch.skipped
            unreadable.append(counted.unreadable)
            unbilled.append(counted.unbilled)
            for at, tally in enumerate(tallies):
                tally.append(counted.models[at])
                index.add(at, counted.series[at])
            if each and len(records.batch.documents):
                each(documents.interleave(records.batch, list(map(_columns, counted.models, counted.each))))
        blanks = [skipped_blanks(skipped)] if skipped else []
        source = replace(source, notes=[*source.notes, *unread.notes(), *blanks])
        for at, (model, tally) in enumerate(zip(models, tallies, strict=True)):
            tally.counts.ledger = index.ledger(at, model.rule)
            tally.counts.digest = hashlib.sha256(digest.digest()).hexdigest()
            _finish(source, model, tally)
    _check_read(source, tallies[0].counts.records, unreadable)
    _check_counted(source, tallies, unbilled)
    limit = tallies[0].counts.records if changes_on is None else min(changes_on, tallies[0].counts.records)
    pairs = [(m, t.counts) for m, t in zip(models, tallies, strict=True) if t.counts.ledger.requests]
    return CountedLog(
        source.name,
        [tally.counts for tally in tallies],
        list(dict.fromkeys(_notes(source, tallies, unreadable, unbilled))),
        {tally.counts.model: tally.longest[1] for tally in tallies if tally.longest},
        savings.add_savings(source, pairs, limit, minutes, progress) if pairs and limit else {},
    )


def _columns(tally: ModelTally, each: Sequence[tuple[int | None, int | None, str | None]]) -> dict[str, Any]:
    tokens, template, reasons = zip(*each, strict=True)
    return {
        "model": tally.counts.model,
        "tokenizer": pa.array([tally.counts.tokenizer] * len(each), pa.string()),
        "tokens": pa.array(tokens, pa.int64()),
        "template_tokens": pa.array(template, pa.int64()),
        "refusal": pa.array(reasons, pa.string()),
    }


def _finish(source: Source, model: BilledModel, tally: ModelTally) -> None:
    counts = tally.counts
    if any(map(is_omission, source.notes)):
        counts.gaps[Gap("unread")] = 1
    if not counts.ledger.requests:
        return
    counts.error = tuple(model.format.error or ()) if model.format else ()
    counts.lost_share = fidelity.lost_share(tally.shortfall, tally.characters)
    is_exact = counts.sums["exact_documents"] == counts.ledger.requests
    counts.fidelity = fidelity.label(counts.lost_share, is_exact)
    counts.garbled_example = fidelity.garbled_example(tally.garbled) or None
    if counts.fidelity == "loses":
        counts.gaps[Gap("lost")] = 1


def _check_read(source: Source, records: int, unreadable: Uncounted) -> None:
    if not records:
        raise TokenloupeError(say("{log} has no records.", log=source.name))
    if unreadable.counts.total() == records:
        advice = "If the request is inside a field of each record, name that with --column."
        raise TokenloupeError(advise(_describe_none_counted(source, unreadable), advice, "column"))


def _describe_none_counted(source: Source, records: Uncounted) -> str:
    first = next(records.describe())
    return say("{log} holds no chat request that can be counted. {reason}", log=source.name, reason=first)


def _check_counted(source: Source, tallies: Sequence[ModelTally], unbilled: Uncounted) -> None:
    counts = tallies[0].counts
    if unbilled.counts.total() + counts.gaps[Gap("record")] == counts.records:
        raise TokenloupeError(_describe_none_counted(source, unbilled))
    is_counted = any(tally.counts.ledger.requests or tally.counts.logged.requests for tally in tallies)
    if not is_counted and any(tally.refused.counts for tally in tallies):
        fact = say("Every model refuses every record of {log}.", log=source.name)
        raise TokenloupeError(sentences(fact, *(note for tally in tallies for note in _refusals(tally))))


def _refusals(tally: ModelTally) -> Iterator[str]:
    for records in tally.refused.describe():
        yield omission(say("{model} refuses {records}", model=tally.counts.model, records=records))


def _notes(
    source: Source, tallies: Sequence[ModelTally], unreadable: Uncounted, unbilled: Uncounted
) -> Iterator[str]:
    yield from source.notes
    yield from (omission(say("No model counts {records}", records=own)) for own in unreadable.describe())
    yield from (say("No model counts {records}", records=own) for own in unbilled.describe())
    for tally in tallies:
        yield from _refusals(tally)
        yield from caveats.on_unseen_input(tally.counts)
        yield from caveats.on_missing_replies(tally.counts)
        for note in (*caveats.on_input_limit(tally.counts), *caveats.on_unpriced_usage(tally.counts)):
            yield prefix(tally.counts.model, note)
        for gap, count in tally.counts.gaps.items():
            if gap.kind not in ("record", "refused", "unread"):
                fact, place = caveats.describe_gap(gap, count), tally.gap_places.get(gap)
                note = sentences(fact, place and say("The first is at {place}.", place=place))
                yield omission(
                    note if gap.is_of_log else say("{model}: {note}", model=tally.counts.model, note=note)
                )
    if unnamed := tallies[0].counts.sums["unnamed_usage"]:
        yield say_count(
            "{count:,} record has usage and names no model, so it is in no logged figure.",
            "{count:,} records have usage and name no model, so they are in no logged figure.",
            unnamed,
        )
