"""A log's records in small batches, and each as a request or the reason why it is none."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from .. import chat
from ..chat import ChatRequest, Refusal
from ..errors import TokenloupeError
from ..measuring.sources import Source, batches
from ..measuring.text import Text
from ..readers import Batch, UnreadText
from ..readers.json_records import decode_line
from ..readers.model import BadRecord
from ..text.messages import prefix, say
from . import prices

REQUESTS_AT_ONCE = 500  # Their prompts are in memory together, and the work can't be cancelled among them.
# About two million tokens, which is past any window. The libraries take 100 times a text's size in memory.
MAX_TEXT_BYTES = 8 << 20
# Of letters, of spaces or of punctuation. The libraries take such a run as one word, slowly or not at all.
MAX_RUN = 200_000
_RUN = re.compile(r"[^\W\d_]+|\s+|(?:[^\w\s]|_)++|\d+")


class Records(NamedTuple):
    batch: Batch
    first: int  # How many records of the log come before these.
    done: int  # Bytes of the source, these included.

    @property
    def largest(self) -> int:
        return int(Text(self.batch.documents).sizes.max(initial=0))

    def compact(self) -> "Records":
        """Copy the records out of their array, since a slice is pickled with all of that."""
        return self._replace(batch=replace(self.batch, documents=pa.concat_arrays([self.batch.documents])))

    def place(self, at: int) -> tuple[str, int]:
        return self.batch.files[at], int(self.batch.lines[at])


class LoggedRequest(NamedTuple):
    request: ChatRequest
    number: int  # From 0, among all the log's records.
    file: str
    line: int
    size: int  # Of its record, in characters.

    @property
    def place(self) -> str:
        return place_name(self.file, self.line)


def place_name(file: str, line: int) -> str:
    return say("{file}, line {line}", file=file, line=line)


def record_batches(source: Source) -> Iterator[Records]:
    """Read a source that was opened for its records and their places."""
    first, done = 0, 0
    for whole in (batch for part in source.parts for batch in batches(part)):
        count = len(whole.documents)
        if not count and (whole.skipped or whole.left_out != UnreadText()):  # The bill must say so.
            yield Records(whole, first, done + whole.consumed)
        for start in range(0, count, REQUESTS_AT_ONCE):
            share = min(1, (start + REQUESTS_AT_ONCE) / count)
            batch = whole.slice(start, start + REQUESTS_AT_ONCE)
            yield Records(batch, first + start, done + int(whole.consumed * share))
        first, done = first + count, done + whole.consumed


def read(records: Records) -> Iterator[LoggedRequest | Refusal]:
    """Give each record's request, or why it is none. A line that is not JSON stops the bill."""
    for at, text in enumerate(records.batch.documents.to_pylist()):
        file, line = records.place(at)
        try:
            request = chat.read_request(decode_line(line, text))
        except BadRecord as bad:
            raise TokenloupeError(prefix(place_name(file, line), bad.message)) from None
        except TokenloupeError as error:
            yield Refusal(error.message)
        else:
            if request.model and request.served_model and request.served_model != request.model:
                request = replace(request, model=prices.billed_name(request.model, request.served_model))
            refusal = len(text) > MAX_RUN and _past_limit(request)
            yield refusal or LoggedRequest(request, records.first + at, file, line, len(text))


def logged_requests(records: Records) -> Iterator[LoggedRequest]:
    return (logged for logged in read(records) if isinstance(logged, LoggedRequest))


def _past_limit(request: ChatRequest) -> Refusal | None:
    texts = [str(part) for part in (request.tools, request.documents, request.schema) if part]
    for turn in (*request.messages, *request.reply):
        texts += [turn.content, turn.reasoning, turn.name, *(text for call in turn.calls for text in call)]
    if sum(len(text.encode(errors="replace")) for text in texts) > MAX_TEXT_BYTES:
        limit = MAX_TEXT_BYTES >> 20
        return Refusal(say("Its text is over the limit of {limit} MiB for one request.", limit=limit))
    runs = (run for text in texts if len(text) > MAX_RUN for run in _RUN.finditer(text))
    if any(run.end() - run.start() > MAX_RUN for run in runs):
        return Refusal(
            say("It has an unbroken run of like characters, over the limit of {limit:,}.", limit=MAX_RUN)
        )
    return None
