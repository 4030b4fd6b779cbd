"""Calls that a log holds twice, as where two libraries trace one client, or two exports overlap."""

import hashlib
from collections.abc import Collection, Iterable

import pyarrow as pa

from ..database import Connection
from .records import LoggedRequest

Calls = dict[int, int]  # A hash of the call, by its record's number.


def hash_calls(requests: Iterable[LoggedRequest]) -> Calls:
    """Hash each call that has a response's id. The texts go in too, as a mock server gives all one id."""
    calls = {}
    for logged in requests:
        if (request := logged.request).response_id:
            texts = (request.response_id, request.text, *(turn.content for turn in request.reply))
            digest = hashlib.sha256("\0".join(texts).encode()).digest()
            calls[logged.number] = int.from_bytes(digest[:8])
    return calls


def find_repeats(calls: Calls, earlier: Collection[int]) -> set[int]:
    """Give the numbers of the records whose call is among `earlier`, or in a record before them."""
    first = {call: number for number, call in reversed(calls.items())}
    return {number for number, call in calls.items() if call in earlier or first[call] < number}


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
