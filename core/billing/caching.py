"""How much of each prompt a host's prefix cache could serve.

As in vLLM, each whole block of a prompt has a hash that covers all the tokens up to its end. A block is
cacheable where an earlier prompt had the same hash. The hashes wait in DuckDB, which spills them to disk.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from ..chat import Prompt
from ..database import Connection, connect, quoted_path
from ..errors import TokenloupeError
from ..text.messages import say
from . import prices
from .counts import Ledger
from .records import LoggedRequest

CACHE_MINUTES = 5.0  # Without use. It is Anthropic's lifetime, and the least that OpenAI states.
MEMORY_LIMIT = "256MB"
_MULTIPLIERS = np.random.default_rng(0).integers(0, 2**64, 128, np.uint64) | np.uint64(1)
_MIX = np.uint64(0xBF58476D1CE4E5B9)

_TABLES = """
CREATE TABLE requests (series INTEGER, request BIGINT, time DOUBLE, tokens BIGINT, output BIGINT);
CREATE TABLE blocks (series INTEGER, request BIGINT, hash UBIGINT);
"""
# A request with no time has that of the one before it. Hashes are chained, so a request's hits are a prefix.
_LEDGER = """
WITH timed AS (
    SELECT request, tokens, output, coalesce(
        last_value(time IGNORE NULLS) OVER (ORDER BY request), min(time) OVER (), 0
    ) AS time
    FROM requests WHERE series = $series
), idle AS (
    SELECT request, time - lag(time) OVER (PARTITION BY hash ORDER BY time, request) AS seconds
    FROM blocks JOIN timed USING (request) WHERE series = $series
), hits AS (
    SELECT request, count(*) AS blocks FROM idle WHERE seconds <= $seconds GROUP BY request
), served AS (
    SELECT tokens, output, least(coalesce(blocks, 0), (tokens - 1) // $block) * $block AS prefix,
        if(prefix >= $least, prefix, 0) AS cached,
        if(tokens >= $least, tokens // $block * $block - cached, 0) AS written
    FROM timed LEFT JOIN hits USING (request)
)
SELECT tokens, count(*), sum(cached), sum(written), sum(output) FROM served GROUP BY tokens
"""


class CacheRule(NamedTuple):
    block: int = 16
    least: int = 0  # A shorter prefix is not cached.


@dataclass
class Series:
    """Some requests of one model, as the cache and the bill see them."""

    numbers: list[int] = field(default_factory=list)  # Each request's place in the log.
    times: list[float | None] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    hashes: list[np.ndarray] = field(default_factory=list)

    def add(self, logged: LoggedRequest, prompt: Prompt, output: int, rule: CacheRule) -> None:
        self.numbers.append(logged.number)
        self.times.append(logged.request.time.timestamp() if logged.request.time else None)
        self.tokens.append(prompt.tokens)
        self.outputs.append(output)
        self.hashes.append(block_hashes(prompt, rule.block))


def cache_rule(name: str, format_encoder: str) -> CacheRule:
    """Give the provider's rule for a hosted model, and vLLM's for any other."""
    if format_encoder == "openai":
        return CacheRule(128, 1024)
    if format_encoder == "gemini":  # The least that Google has published. It states no block.
        return CacheRule(16, 2048 if "pro" in name.casefold() else 1024)
    return CacheRule(64) if prices.list_tariff(name).provider == "deepseek" else CacheRule()


def block_hashes(prompt: Prompt, block: int) -> np.ndarray:
    """Hash each whole block with its position, and add up the hashes to chain them."""
    ids = np.frombuffer(b"".join([chunk.packed for chunk in prompt.chunks]), np.uint32)
    count = len(ids) // block
    own = ids[: count * block].reshape(count, block) @ _MULTIPLIERS[:block]
    own += np.arange(count, dtype=np.uint64) * _MIX
    for shift in (30, 27):  # SplitMix64's mixing, so that no two sums of blocks agree by design.
        own ^= own >> np.uint64(shift)
        own *= _MIX
    return np.cumsum(own ^ own >> np.uint64(31))


class PrefixIndex:
    """Takes numbered series of requests in any order, and then gives each one's ledger."""

    def __init__(self, db: Connection, minutes: float) -> None:
        self._db, self._seconds = db.execute(_TABLES), 60 * minutes

    def add(self, number: int, series: Series) -> None:
        if not series.numbers:
            return
        places = np.array(series.numbers)
        times = pa.array(series.times, pa.float64())
        self._insert("requests", number, [places, times, np.array(series.tokens), np.array(series.outputs)])
        sizes = [len(hashes) for hashes in series.hashes]
        self._insert("blocks", number, [np.repeat(places, sizes), np.concatenate(series.hashes)])

    def ledger(self, number: int, rule: CacheRule) -> Ledger:
        terms = {"series": number, "seconds": self._seconds, **rule._asdict()}
        return Ledger(self._db.execute(_LEDGER, terms).fetchall())

    def _insert(self, table: str, number: int, columns: Sequence[object]) -> None:
        self._db.register("given", pa.table({f"c{n}": column for n, column in enumerate(columns)}))
        self._db.execute(f"INSERT INTO {table} SELECT {number}, * FROM given")


@contextmanager
def spilling_database() -> Iterator[Connection]:
    """Open a database for a log's hashes, which goes to the temporary folder past `MEMORY_LIMIT`."""
    with tempfile.TemporaryDirectory(prefix="tokenloupe-") as folder, connect() as db:
        db.execute(
            f"SET temp_directory = {quoted_path(Path(folder))}; SET memory_limit = '{MEMORY_LIMIT}';"
            "SET threads = 2; SET preserve_insertion_order = false; SET enable_progress_bar = false"
        )
        try:
            yield db
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise TokenloupeError(
                say(
                    "There is no room in {folder} for the hashes of this log's prefixes ({cause}). "
                    "Free some space, or set TMPDIR to another folder.",
                    folder=tempfile.gettempdir(),
                    cause=str(error).partition("\n")[0][:160],
                )
            ) from error
