"""Records that no host billed: a request that reached no model, and a second record of one call.

A log holds a call twice where two libraries trace one client, or two exports overlap.
"""

import hashlib
from collections.abc import Collection, Iterable

import pyarrow as pa

from ..database import Connection
from ..text.messages import say
from . import prices
from .records import LoggedRequest

Calls = dict[int, int]  # A hash of the call, by its record's number.


def hash_calls(requests: Iterable[LoggedRequest]) -> Calls:
    """Hash each call that has a response's id. The model and texts go in too, as a mock repeats its ids."""
    calls = {}
    for logged in requests:
        if (request := logged.request).response_id and request.reached_model:
            model = prices.identity(request.model or "")
            texts = (request.response_id, model, request.text, *(turn.content for turn in request.reply))
            digest = hashlib.sha256("\0".join(texts).encode()).digest()
            calls[logged.number] = int.from_bytes(digest[:8])
    return calls


def find_unbilled(
    requests: Iterable[LoggedRequest], calls: Calls, earlier: Collection[int]
) -> dict[int, str]:
    """Say why a record was not billed, by its number. `earlier` are the calls of the batches before."""
    first = {call: number for number, call in reversed(calls.items())}
    repeats = (number for number, call in calls.items() if call in earlier or first[call] < number)
    unsent = (logged.number for logged in requests if not logged.request.reached_model)
    return {
        **dict.fromkeys(repeats, say("An earlier record has the same call, with the same response id.")),
        **dict.fromkeys(unsent, say("It was not billed: the host was busy, or a gateway's cache answered.")),
    }


class CallIndex:
    """The calls of a log so far, in a database that may spill."""

    def __init__(self, db: Connection) -> None:
        self._db = db.execute("CREATE TABLE calls (call UBIGINT)")

    def add(self, calls: Calls) -> set[int]:
        """Take a batch's calls, and give those that an earlier batch had."""
        if not calls:
            return set()
        self._db.register("given", pa.table({"call": pa.array(set(calls.values()), pa.uint64())}))
        earlier = self._db.execute("SELECT call FROM calls SEMI JOIN given USING (call)").fetchall()
        self._db.execute("INSERT INTO calls SELECT call FROM given")
        return {call for (call,) in earlier}
