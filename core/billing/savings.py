"""What each change would save, found by making it and counting the requests again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import attrgetter, is_not

from .. import chat
from ..chat import ChatRequest, Prompt
from ..measuring.sources import Source
from ..progress import Progress
from ..text.messages import say
from . import changes
from .caching import PrefixIndex, Series, spilling_database
from .changes import PrefixBreak
from .counts import LogCounts, Saving
from .records import LoggedRequest, logged_requests, record_batches
from .replies import count_outputs
from .tallying import BilledModel
from .unbilled import HAS_USAGE, CallIndex, find_unbilled, hash_calls

TOGETHER = "all"


def add_savings(
    source: Source,
    models: Sequence[tuple[BilledModel, LogCounts]],
    limit: int,
    minutes: float,
    progress: Progress,
) -> dict[str, PrefixBreak]:
    """Fill in each model's savings on the first `limit` records. Return the first break of each kind."""
    unused = _unused_tools([counts for _, counts in models])
    spread = changes.sentence_spread(logged.request for batch in _batches(source, limit) for logged in batch)
    tried, changed = changes.new_edits(spread, unused), Counter[str]()
    for batch in _batches(source, limit):
        progress(say("Looking for changes"), batch[0].number, limit)
        changed.update(
            e.name for e in tried for logged in batch if e(logged.request, logged) is not logged.request
        )
    found = [
        edit.name for edit in tried if changed[edit.name] and (edit.first_break or not edit.mends_prefix)
    ]
    if not found:
        return {}
    groups = {"": [], **{name: [name] for name in found}, **({TOGETHER: found} if len(found) > 1 else {})}
    variants = [[e for e in changes.new_edits(spread, unused) if e.name in own] for own in groups.values()]
    with spilling_database() as db:
        index = PrefixIndex(db, minutes)
        for batch in _batches(source, limit):
            progress(say("Counting again with each change"), batch[0].number, limit)
            edited = [[_edit(logged, edits) for logged in batch] for edits in variants]
            changed[TOGETHER] += sum(map(is_not, edited[0], edited[-1]))
            for at, (model, _) in enumerate(models):
                for number, series in enumerate(_recount(model, batch, edited), at * len(groups)):
                    index.add(number, series)
        for at, (model, counts) in enumerate(models):
            ledgers = [index.ledger(at * len(groups) + n, model.rule) for n in range(len(groups))]
            counts.unchanged = ledgers[0]
            counts.savings = [
                Saving(name, ledger, changed[name], unused if name == changes.DropTools.name else ())
                for name, ledger in zip(groups, ledgers, strict=True)
                if name
            ]
    return {edit.name: edit.first_break for edit in tried if edit.first_break}


def _unused_tools(models: Sequence[LogCounts]) -> list[str]:
    """List the tools that are sent and never called. A log that is mostly without answers shows none."""
    if all(2 * counts.sums["no_answer"] > counts.ledger.requests for counts in models):
        return []
    called = {name for counts in models for name in counts.calls}
    return sorted({name for counts in models for name in counts.sent} - called)


def _batches(source: Source, limit: int) -> Iterator[list[LoggedRequest]]:
    """Give the requests that the bill counted, among the first `limit` records.

    Each batch is put in the order of time, since many exports begin with the newest request.
    """
    with spilling_database() as db:
        seen = CallIndex(db)
        for records in takewhile(lambda records: records.first < limit, record_batches(source)):
            requests = [logged for logged in logged_requests(records) if logged.number < limit]
            # A saving is in the input, so the copy of a call without usage will do as well.
            calls = {number: call | HAS_USAGE for number, call in hash_calls(requests).items()}
            unbilled = find_unbilled(requests, calls, seen.add(calls))
            if batch := [logged for logged in requests if logged.number not in unbilled]:
                is_timed = all(logged.request.time for logged in batch)
                yield sorted(batch, key=attrgetter("request.time")) if is_timed else batch


def _edit(logged: LoggedRequest, edits: Sequence[changes.Edit]) -> ChatRequest:
    request = logged.request
    for edit in edits:
        request = edit(request, logged)
    return request


def _recount(
    model: BilledModel, batch: Sequence[LoggedRequest], variants: Sequence[list[ChatRequest]]
) -> Iterator[Series]:
    """Count each variant of the batch. A request that the format refuses once edited stays as it was."""
    assert model.tokenizer
    distinct = {id(request): request for requests in variants for request in requests}
    prompts = _write(model, distinct)
    refused = distinct.keys() - prompts.keys() - set(map(id, variants[0]))
    prompts |= _write(model, {key: changes.join_last(distinct[key]) for key in refused})
    replies = count_outputs(model.name, model.tokenizer, variants[0])
    for requests in variants:
        series = Series()
        for logged, request, (output, _) in zip(batch, requests, replies, strict=True):
            if original := prompts.get(id(logged.request)):
                series.add(logged, prompts.get(id(request), original), output, model.rule)
        yield series


def _write(model: BilledModel, requests: dict[int, ChatRequest]) -> dict[int, Prompt]:
    assert model.tokenizer and model.format
    written = chat.write(model.tokenizer, model.format, list(requests.values()), find_dropped=False)
    return {key: prompt for key, prompt in zip(requests, written, strict=True) if isinstance(prompt, Prompt)}
