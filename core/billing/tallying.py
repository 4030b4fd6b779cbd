"""Count one batch of records for each model. The tallies of a log's batches add up to the log's.

Bytes, characters and fidelity are those of the messages' own text. Most of it stands letter for letter in
the prompt's tokens, so only the rest is encoded again to see what it loses.
"""

import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from cachetools import LRUCache, cached

from .. import chat
from ..chat import ChatRequest, Refusal, RequestCount
from ..errors import TokenloupeError
from ..formats import Kind, Tokenizer
from ..formats.base import by_fingerprint
from ..text import fidelity
from ..text.messages import prefix, say, say_count
from .caching import CacheRule, Series
from .counts import Gap, Ledger, LogCounts
from .records import LoggedRequest, Records, place_name, read
from .replies import count_outputs, own_usage
from .unbilled import Calls, find_unbilled, hash_calls

NAMED_REASONS = 5
NAMED_RECORDS = 5  # For each reason.
MAX_GAPS = 50  # A log's own field names have no bound.


class BilledModel(NamedTuple):
    """A model to count for. One whose tokenizer is unpublished has neither that nor a format."""

    name: str
    tokenizer: Tokenizer | None
    format: chat.ChatFormat | None
    rule: CacheRule


class Uncounted:
    """Records that were not counted: how many for each reason, and where the first few are."""

    def __init__(self) -> None:
        self.counts, self.places = Counter[str](), dict[str, list[str]]()

    def add(self, reason: str, places: Sequence[str], count: int = 1) -> None:
        self.counts[reason] += count
        self.places[reason] = [*self.places.get(reason, []), *places][:NAMED_RECORDS]

    def append(self, following: "Uncounted") -> None:
        for reason, count in following.counts.items():
            is_named = reason in self.counts or len(self.counts) < NAMED_REASONS
            self.add(reason if is_named else say("There are other reasons."), following.places[reason], count)

    def describe(self) -> Iterator[str]:
        for reason, count in self.counts.items():
            more = [say("{count:,} more", count=count - NAMED_RECORDS)] if count > NAMED_RECORDS else []
            yield say_count(
                "{count:,} record ({places}): {reason}",
                "{count:,} records ({places}): {reason}",
                count,
                places=reduce(_join_places, [*self.places[reason], *more]),
                reason=reason,
            )


def _join_places(places: str, place: str) -> str:
    return say("{places}; {place}", places=places, place=place)


@dataclass
class ModelTally:
    counts: LogCounts
    refused: Uncounted = field(default_factory=Uncounted)
    gap_places: dict[Gap, str] = field(default_factory=dict)  # Where each is first seen.
    characters: Counter[str] = field(default_factory=Counter)
    shortfall: Counter[str] = field(default_factory=Counter)
    garbled: Counter[str] = field(default_factory=Counter)
    longest: tuple[int, LoggedRequest] | None = None

    def lacks(self, gap: Gap, place: str, count: int = 1) -> None:
        if gap.name and gap not in self.gap_places and len(self.gap_places) >= MAX_GAPS:
            gap = gap._replace(name="…")
        self.counts.gaps[gap] += count
        self.gap_places.setdefault(gap, place)

    def append(self, following: "ModelTally") -> None:
        own, other = self.counts, following.counts
        for name in ("shares", "sent", "calls", "sums", "tiers", "answer_starts", "answer_ends"):
            getattr(own, name).update(getattr(other, name))
        for row in other.logged.rows:
            own.logged.add(*row)
        for tier, ledger in other.logged_tiers.items():
            for row in ledger.rows:
                own.logged_tiers.setdefault(tier, Ledger()).add(*row)
        for gap, count in other.gaps.items():
            self.lacks(gap, following.gap_places[gap], count)
        own.records += other.records
        own.refusals += other.refusals
        self.refused.append(following.refused)
        self.characters.update(following.characters)
        self.shortfall.update(following.shortfall)
        self.garbled.update(following.garbled)
        if following.longest and (not self.longest or following.longest[0] > self.longest[0]):
            self.longest = following.longest


class BatchTally(NamedTuple):
    unreadable: Uncounted
    unbilled: Uncounted
    calls: Calls
    models: list[ModelTally]
    series: list[Series]
    # For each model and record: its tokens, the template's, and why it was not counted.
    each: list[list[tuple[int | None, int | None, str | None]]]


def new_tally(model: BilledModel) -> ModelTally:
    tokenizer = model.tokenizer.name if model.tokenizer else None
    return ModelTally(LogCounts(model.name, tokenizer, bool(model.format and model.format.approximate)))


def tally_batch(records: Records, models: Sequence[BilledModel], earlier: Collection[int] = ()) -> BatchTally:
    """Count each call once, and not at all if it is among the `earlier` ones."""
    found = list(read(records))
    readable = [logged for logged in found if isinstance(logged, LoggedRequest)]
    result = BatchTally(Uncounted(), Uncounted(), hash_calls(readable), [], [], [])
    unbilled = find_unbilled(readable, result.calls, earlier)
    requests, reasons = [], {}
    for at, logged in enumerate(found):
        if isinstance(logged, Refusal):
            result.unreadable.add(logged.reason, [place_name(*records.place(at))])
            reasons[at] = (None, None, logged.reason)
        elif reason := unbilled.get(logged.number):
            result.unbilled.add(reason, [logged.place])
            reasons[at] = (None, None, reason)
        else:
            requests.append(logged)
    size = len(found)
    for model in models:
        tally, series = new_tally(model), Series()
        tally.counts.records, tally.counts.sums["unbilled"] = size, len(unbilled)
        for reason, count in result.unreadable.counts.items():
            tally.lacks(Gap("record"), result.unreadable.places[reason][0], count)
        _add_usage(tally, model, requests)
        each = dict(reasons) | {
            logged.number - records.first: (None, None, count.reason)
            if isinstance(count, Refusal)
            else (count.tokens, count.tokens - count.content, None)
            for logged, count in _add_prompts(tally, series, model, requests)
        }
        result.models.append(tally)
        result.series.append(series)
        result.each.append([each.get(at, (None, None, None)) for at in range(size)])
    return result


def _add_usage(tally: ModelTally, model: BilledModel, requests: Sequence[LoggedRequest]) -> None:
    sums = tally.counts.sums
    for logged in requests:
        request, own = logged.request, own_usage(model.name, logged.request)
        if request.tier:
            tally.counts.tiers[request.tier] += 1
        if own:
            row = own.input or 0, 1, own.cached, own.cache_writes, own.output or 0, own.hour_writes
            tally.counts.logged.add(*row)
            if request.tier:
                tally.counts.logged_tiers.setdefault(request.tier, Ledger()).add(*row)
            sums["web_searches"] += own.web_searches
            sums["usage_inputs"] += own.input is not None
            sums["usage_outputs"] += own.output is not None
            sums["other_charges"] += own.has_other_charges
            sums["partial_usage"] += own.input is None or own.output is None
        sums["unnamed_usage"] += bool(request.usage and not request.model)
        if model.tokenizer:
            continue
        if not own or own.input is None:
            tally.lacks(Gap("usage"), logged.place)
        elif own.output is not None:
            sums["logged_outputs"] += 1
        else:
            sums["unknown_outputs" if request.reply else "no_outputs"] += 1


def _add_prompts(
    tally: ModelTally, series: Series, model: BilledModel, requests: Sequence[LoggedRequest]
) -> list[tuple[LoggedRequest, RequestCount | Refusal]]:
    if not (model.tokenizer and model.format and requests):
        return []
    try:
        counts = chat.count(model.tokenizer, model.format, [logged.request for logged in requests])
        replies = count_outputs(model.name, model.tokenizer, [logged.request for logged in requests])
    except TokenloupeError as error:
        first, last = requests[0].place, requests[-1].place
        place = first if first == last else say("From {first} to {last}", first=first, last=last)
        raise TokenloupeError(prefix(place, error.message)) from error
    counted = []
    for logged, count, (output, source) in zip(requests, counts, replies, strict=True):
        if isinstance(count, Refusal):
            tally.refused.add(count.reason, [logged.place])
            tally.lacks(Gap("refused"), logged.place)
            tally.counts.refusals += hash((logged.number,))
            continue
        series.add(logged, count.prompt, output, model.rule)
        tally.counts.sums[source] += 1
        _add_request(tally, logged, count)
        _add_answers(tally.counts, logged.request, count)
        counted.append((logged.request, count))
    _add_texts(tally, model.tokenizer, model.format, counted)
    return list(zip(requests, counts, strict=True))


def _add_request(tally: ModelTally, logged: LoggedRequest, count: RequestCount) -> None:
    request, counts = logged.request, tally.counts
    counts.shares.update(count.shares)
    counts.sums["template_tokens"] += count.tokens - count.content
    counts.sent.update({tool["function"]["name"] for tool in request.tools})
    called = {call.name for turn in (*request.messages, *request.reply) for call in turn.calls}
    counts.calls.update(called | ({request.tool_choice} & counts.sent.keys()))
    lacking = {"media": request.media, "field": request.uncounted, "dropped": count.prompt.dropped}
    for kind, names in lacking.items():
        for name in dict.fromkeys(names):
            tally.lacks(Gap(kind, name), logged.place)
    if (own := own_usage(counts.model, request)) and own.input and not any(lacking.values()):
        counts.sums.update(compared=1, compared_tokens=count.tokens, compared_logged_tokens=own.input)
    if not tally.longest or count.tokens > tally.longest[0]:
        tally.longest = count.tokens, logged


def _add_answers(counts: LogCounts, request: ChatRequest, count: RequestCount) -> None:
    answers = [turn for turn in (*request.messages, *request.reply) if turn.role == "assistant"]
    counts.sums["examples"] += request.ending == "closed"
    counts.sums["no_answer"] += not answers
    counts.sums["empty_answers"] += any(not (turn.calls or turn.content.strip()) for turn in answers)
    if count.last_answer:
        counts.answer_starts[count.last_answer[0]] += 1
        counts.answer_ends[min(count.last_answer[1], count.tokens)] += 1


def _add_texts(
    tally: ModelTally,
    tokenizer: Tokenizer,
    format_: chat.ChatFormat,
    counted: Sequence[tuple[ChatRequest, RequestCount]],
) -> None:
    sums, texts = tally.counts.sums, [request.text for request, _ in counted]
    data = "".join(texts).encode()
    tally.characters.update(fidelity.count_characters(data))
    sums["bytes"] += len(data)
    sums["chars"] += sum(map(len, texts))
    sums["special_text"] += sum(map(bool, map(_special_pattern(tokenizer, format_).search, texts)))
    doubted = [
        [text] if _may_garble(tokenizer) else count.altered
        for text, (_, count) in zip(texts, counted, strict=True)
    ]
    distinct = list(dict.fromkeys(text for own in doubted for text in own))
    encoded = tokenizer.encode_batch(distinct)
    faults = {
        text: _fault(tokenizer, text, ids, decoded)
        for text, ids, decoded in zip(distinct, encoded, tokenizer.decode_batch(encoded), strict=True)
        if decoded != text
    }
    for own in doubted:
        found = [faults[text] for text in own if text in faults]
        sums["exact_documents"] += not found
        sums["garbled_documents"] += any(garbled is not None for _, garbled in found)
        for shortfall, garbled in found:
            tally.shortfall.update(shortfall)
            tally.garbled.update(garbled)


def _fault(
    tokenizer: Tokenizer, text: str, ids: list[int], decoded: str
) -> tuple[Counter[str], Counter[str] | None]:
    """Count the characters that a text loses, and those that its decoding garbles, if it does."""
    kept = tokenizer.kept_bytes(ids)
    is_garbled = fidelity.gains_replacements(text, decoded) and tokenizer.unk_id not in ids
    garbled = fidelity.count_garbled(kept, decoded) if is_garbled else None
    return fidelity.count_shortfall(text.encode(), kept), garbled


@cached(LRUCache(64), by_fingerprint, lock=threading.Lock())
def _may_garble(tokenizer: Tokenizer) -> bool:
    """Whether an added token decodes to other text than its bytes, which then prove nothing."""
    added = (tokenizer.token(token_id) for token_id in tokenizer.ids if token_id >= tokenizer.base_size)
    ids = [[token.id] for token in added if token.kind is Kind.ADDED and not token.data.isascii()]
    return any(fidelity.REPLACEMENT in text for text in tokenizer.decode_batch(ids))


@cached(LRUCache(64), lambda t, f: (t.blueprint.fingerprint, f.fingerprint), lock=threading.Lock())
def _special_pattern(tokenizer: Tokenizer, format_: chat.ChatFormat) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, [*tokenizer.special_tokens, *format_.special_tokens])) or "$^ ")
