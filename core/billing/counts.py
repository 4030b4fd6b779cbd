"""All that is known of a log for one model. It holds no price and no text, so it can be saved."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.lengths import Lengths
from .prices import Tariff

PARTS = ("system", "tools", "user", "assistant", "tool_results", "format")


class Ledger:
    """Requests by the length of their input, on which both a price and the overflow may depend.

    A row is a length, its number of requests, their cached, cache-written and output tokens, and how many of
    the written ones are kept for an hour.
    """

    def __init__(self, rows: Iterable[Sequence[int]] = ()) -> None:
        self._sums: dict[int, list[int]] = {}
        for row in rows:
            self.add(*row)

    def add(
        self, length: int, requests: int, cached: int, written: int, output: int, for_hour: int = 0
    ) -> None:
        before, sums = self._sums.get(length, [0] * 5), (requests, cached, written, output, for_hour)
        self._sums[length] = [old + new for old, new in zip(before, sums, strict=True)]

    @property
    def rows(self) -> list[list[int]]:
        return [[length, *self._sums[length]] for length in sorted(self._sums)]

    @property
    def lengths(self) -> Lengths:
        return Lengths({length: sums[0] for length, sums in self._sums.items()})

    @property
    def requests(self) -> int:
        return sum(sums[0] for sums in self._sums.values())

    @property
    def tokens(self) -> int:
        return sum(length * sums[0] for length, sums in self._sums.items())

    @property
    def cached(self) -> int:
        return sum(sums[1] for sums in self._sums.values())

    @property
    def output(self) -> int:
        return sum(sums[3] for sums in self._sums.values())

    def cost(self, tariff: Tariff, *, caching: bool) -> float | None:
        """Price the requests. With no output price, the output is free."""
        if tariff.input is None or (caching and tariff.cached is None):
            return None
        tokens = Counter[float]()  # By price, so that whole numbers are added and the order is no matter.
        rates = tariff.cached, tariff.written, tariff.written_for_hour or tariff.written
        for length, requests, cached, written, output, for_hour in self.rows:
            plain = length * requests
            for rate, amount in (
                zip(rates, (cached, written - for_hour, for_hour), strict=True) if caching else ()
            ):
                if rate:
                    tokens[rate.at(length)] += amount
                    plain -= amount
            tokens[tariff.input.at(length)] += plain
            tokens[tariff.output.at(length) if tariff.output else 0] += output
        return sum(amount * price for price, amount in tokens.items()) / 1e6


class Gap(NamedTuple):
    """Something that the model would receive and that is not counted."""

    kind: str  # One of the log's own kinds, or "dropped", "refused", "lost", "usage" or "noted_drop".
    name: str = ""  # The field, or for the "noted" kinds the sentence that store format 2 kept.

    @property
    def is_of_log(self) -> bool:
        """Whether every model that we count lacks it."""
        return self.kind in ("media", "field", "record", "unread", "noted")


class Saving(NamedTuple):
    """A change to the requests, and their ledger when counted again with it."""

    change: str
    ledger: Ledger
    changed: int  # The requests that it changes.
    tools: Sequence[str] = ()  # Those that are never called.


@dataclass
class LogCounts:
    model: str  # As it was typed.
    tokenizer: str | None  # None where it is unpublished: the log's own usage is then all that is known.
    approximate: bool = False
    records: int = 0
    digest: str = ""  # Of the records, to know a log again.
    ledger: Ledger = field(default_factory=Ledger)
    logged: Ledger = field(default_factory=Ledger)  # Of the usage that the log has for this model.
    # By each tier of service but the standard one: its part of that usage, and its requests for any model.
    logged_tiers: dict[str, Ledger] = field(default_factory=dict)
    tiers: Counter[str] = field(default_factory=Counter)
    # Numbers of requests, by what they lack.
    gaps: Counter[Gap] = field(default_factory=Counter)
    refusals: int = 0  # A sum of hashes of the refused records' numbers, to tell if two models refuse alike.
    # Tokens by part and tool, and requests by the tools that they send and call. Store format 2 has none.
    shares: Counter[tuple[str, str]] = field(default_factory=Counter)
    sent: Counter[str] = field(default_factory=Counter)
    calls: Counter[str] = field(default_factory=Counter)
    # The other sums, by the name of their column or of what they count.
    sums: Counter[str] = field(default_factory=Counter)
    lost_share: float | None = None
    fidelity: str | None = None
    garbled_example: str | None = None
    # Training examples, by the token at which their last answer starts and that at which it has ended.
    answer_starts: Counter[int] = field(default_factory=Counter)
    answer_ends: Counter[int] = field(default_factory=Counter)
    savings: list[Saving] = field(default_factory=list)
    unchanged: Ledger = field(default_factory=Ledger)  # Of the requests on which the savings were counted.
    error: Sequence[float] = ()  # Of an estimate, as `chat.MeasuredError`.
    outdated: bool = False
