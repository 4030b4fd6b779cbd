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
HAS_USAGE = 1  # The bit of such a hash that says whether the record has the call's usage.


def hash_calls(requests: Iterable[LoggedRequest]) -> Calls:
    """Hash each call that has a response's id. The model and texts go in too, as a mock repeats its ids."""
    calls = {}
    for logged in requests:
        if (request := logged.request).response_id and request.reached_model:
            model = prices.identity(request.model or "")
            texts = (request.response_id, model, request.text, *(turn.content for turn in request.reply))
            digest = hashlib.sha256("\0".join(texts).encode()).digest()
            calls[logged.number] = int.from_bytes(digest[:8]) & ~HAS_USAGE | bool(request.usage)
    return calls


def find_unbilled(
    requests: Iterable[LoggedRequest], calls: Calls, earlier: Collection[int]
) -> dict[int, str]:
    """Say why a record was not billed, by its number. Other records stand for the `earlier` calls."""
    first = {call: number for number, call in reversed(calls.items())}
    repeats = (number for number, call in calls.items() if call in earlier or first[call] < number)
    unsent = (logged.number for logged in requests if not logged.request.reached_model)
    return {
        **dict.fromkeys(repeats, say("Another record has the same call, with the same response id.")),
        **dict.fromkeys(unsent, say("It was not billed: the host was busy, or a gateway's cache answered.")),
    }


class CallIndex:
    """The calls of a log so far, in a database that may spill.

    A record with usage takes the place of one without, wherever it stands. So at the first call that has
    none, `whole_log` is read for those that have.
    """

    def __init__(self, db: Connection, whole_log: Iterable[Calls] = ()) -> None:
        self._db = db.execute("CREATE TABLE calls (call UBIGINT); CREATE TABLE with_usage (call UBIGINT)")
        self._unread = iter(whole_log)

    def add(self, calls: Calls) -> set[int]:
        """Take a batch's calls, and give those that a record of another batch, or with usage, stands for."""
        if not calls:
            return set()
        for others in self._unread if any(not call & HAS_USAGE for call in calls.values()) else ():
            self._give({call ^ HAS_USAGE for call in others.values() if call & HAS_USAGE})
            self._db.execute("INSERT INTO with_usage FROM given")
        self._give(set(calls.values()))
        query = "SELECT call FROM (FROM calls UNION ALL FROM with_usage) SEMI JOIN given USING (call)"
        taken = {call for (call,) in self._db.execute(query).fetchall()}
        self._db.execute("INSERT INTO calls FROM given")
        return taken

    def _give(self, calls: set[int]) -> None:
        self._db.register("given", pa.table({"call": pa.array(calls, pa.uint64())}))
