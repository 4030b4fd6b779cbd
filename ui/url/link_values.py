"""Turn a link's strings into values and back. Each parser raises ValueError for what it won't take."""

import base64
import math
import zlib
from collections.abc import Collection

from core.text.messages import say

Scalar = str | int | float | bool
Value = Scalar | list[str] | tuple[Scalar, ...] | None

MAX_PACKED_CHARS = 100_000
_FLAGS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


def encode(value: Value) -> list[str]:
    """Give a string for each time that the key appears. An empty list is `key=`, and None is no key."""
    if value is None:
        return []
    if isinstance(value, list | tuple):
        return [text for item in value for text in encode(item)] or [""]
    return [str(int(value)) if isinstance(value, bool) else str(value)]


def choice(raw: str, options: Collection[str]) -> str:
    if raw not in options:
        raise ValueError(say("not one of the choices"))
    return raw


def flag(raw: str) -> bool:
    if raw.lower() not in _FLAGS:
        raise ValueError(say("not 0 or 1"))
    return _FLAGS[raw.lower()]


def number(raw: str, low: float, high: float, *, whole: bool) -> float:
    try:
        value = int(raw) if whole else float(raw)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise ValueError(
            say("not a whole number from {low:,} to {high:,}", low=low, high=high)
            if whole
            else say("not a number from {low:,} to {high:,}", low=low, high=high)
        )
    return value


def span(raw: str, low: int, high: int) -> tuple[int, int]:
    """Parse a range: `3..8` is (3, 8)."""
    first, dots, last = raw.partition("..")
    if not dots:
        raise ValueError(say("not a range such as {low}..{high}", low=low, high=high))
    start = int(number(first, low, high, whole=True))
    return start, int(number(last, start, high, whole=True))


def text(raw: str, limit: int) -> str:
    if len(raw) > limit:
        raise ValueError(say("longer than {limit:,} characters", limit=limit))
    return raw


def pack(value: str) -> str | None:
    """Compress a text into characters that a link needn't escape. None if it is too long to try."""
    if len(value) > MAX_PACKED_CHARS:
        return None
    return base64.urlsafe_b64encode(zlib.compress(value.encode(errors="replace"))).decode().rstrip("=")


def unpack(packed: str) -> str:
    reader = zlib.decompressobj()
    try:
        data = reader.decompress(base64.urlsafe_b64decode(packed + "=="), 4 * MAX_PACKED_CHARS + 1)
        if reader.eof:
            return data.decode()
    except (ValueError, zlib.error):
        pass
    raise ValueError(say("cut short or damaged; ask for the whole link"))
