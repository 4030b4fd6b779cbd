"""Knowing that a file is still the one that was planned, so that no count mixes two versions of it."""

import os
import platform
import zlib
from typing import IO

from ..errors import TokenloupeError
from .model import Part, Stamp

_END_BYTES = 4096


def stamp_of(file: IO[bytes], size: int | None = None) -> Stamp:
    """The file as it is now, with the checksum of the ends of its first `size` bytes."""
    facts, ends = os.fstat(file.fileno()), 0
    size = facts.st_size if size is None else size
    for start in {0, max(0, size - _END_BYTES)}:
        file.seek(start)
        ends += zlib.crc32(file.read(min(size, _END_BYTES)))
    file.seek(0)
    return Stamp(facts.st_size, ends, platform.node(), facts.st_mtime_ns)


def check_unchanged(file: IO[bytes], part: Part) -> None:
    """A log may grow, since only the planned bytes are read. Another machine may hold a copy."""
    if (then := part.stamp) is None:
        return
    now = stamp_of(file, then.size)
    is_untouched = now.modified == then.modified or now.size > then.size
    if now.size < then.size or now.ends != then.ends or (now.host == then.host and not is_untouched):
        change = "became shorter" if now.size < then.size else "was changed or replaced"
        raise TokenloupeError(f"{part.name} {change} while it was read. Measure it again.")
