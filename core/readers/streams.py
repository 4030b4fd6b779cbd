"""A part's bytes: its range of a plain file, or the bounded expansion of a compressed one."""

import io
import os
import platform
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, cast

from ..errors import TokenloupeError
from ..text.messages import prefix, say
from .archives import open_entry
from .limits import BATCH_BYTES, EXPANDS_TOO_FAR, SMALL_FILE_BYTES, expands_too_far, resembles_bomb
from .model import BadRecord, Part, Stamp, UnreadText, damage_error

HEAD_BYTES = 256 << 10
_SMALL_STEP = 16 << 10
_END_BYTES = 4096
_HOST = platform.node()
_BINARY_FORMATS = ("parquet", "arrow", "excel")
# Known here because only plain files can be split. pzstd opens with a skippable frame.
_COMPRESSED = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh\d(1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)|(?P<zst>\(\xb5/\xfd|P\*M\x18)"
)


@dataclass
class Meter:
    """How far a read has come, on disk and after decompression."""

    on_disk: int = 0
    expanded: int = 0
    left_out: UnreadText = field(default_factory=UnreadText)  # Since the last batch.


def compression_of(head: bytes) -> str | None:
    return found.lastgroup if (found := _COMPRESSED.match(head)) else None


def stamp_of(file: IO[bytes], size: int | None = None) -> Stamp:
    """Describe the file as it is now, with the checksum of the ends of its first `size` bytes."""
    facts, ends = os.fstat(file.fileno()), 0
    size = facts.st_size if size is None else size
    for start in {0, max(0, size - _END_BYTES)}:
        file.seek(start)
        ends += zlib.crc32(file.read(min(size, _END_BYTES)))
    file.seek(0)
    return Stamp(facts.st_size, ends, _HOST, facts.st_mtime_ns)


def read_small(path: str) -> tuple[Stamp, bytes] | None:
    """Return a small file's stamp and bytes from one read, or None for a larger file."""
    with open(path, "rb", buffering=0) as file:
        facts = os.fstat(file.fileno())
        if facts.st_size > SMALL_FILE_BYTES:
            return None
        data = file.read(facts.st_size)
    ends = zlib.crc32(data[:_END_BYTES]) + (zlib.crc32(data[-_END_BYTES:]) if len(data) > _END_BYTES else 0)
    return Stamp(len(data), ends, _HOST, facts.st_mtime_ns), data


@contextmanager
def open_part(part: Part) -> Iterator[IO[bytes]]:
    """Open a part's file, which must be as it was planned both before and after it is read."""
    with open(part.path, "rb") as file:
        _check_unchanged(file, part)
        yield file
        _check_unchanged(file, part)


def chunks(part: Part, meter: Meter) -> Iterator[bytes]:
    if part.is_small_file and (small := read_small(part.path)) and small[0] == part.stamp:
        meter.on_disk = meter.expanded = part.size
        yield small[1]
        return
    with open_part(part) as file:
        if not part.is_packed:
            yield from _range(file, part, meter)
            return
        is_checked, before = False, meter.on_disk
        for chunk in _expand(file, part, meter):
            if not is_checked and resembles_bomb(meter.on_disk - before, len(chunk)):
                _check_expansion(part)
                is_checked = True
            before = meter.on_disk
            yield chunk


def expanded_head(part: Part) -> bytes:
    with open_part(part) as file:
        return next(_expand(file, part, Meter(), HEAD_BYTES), b"")


@contextmanager
def seekable(part: Part) -> Iterator[IO[bytes]]:
    """Open the whole file, for the formats that keep their index at the end."""
    if not part.is_packed:
        with open_part(part) as file:
            yield file
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(chunks(part, Meter()))
        copy.seek(0)
        yield copy


@contextmanager
def locate_errors(part: Part) -> Iterator[None]:
    """Turn what goes wrong with a part into a message that names its file and the true line."""
    try:
        yield
    except BadRecord as bad:
        line = bad.line + lines_before(part)
        if part.format in _BINARY_FORMATS:
            raise at_row(part.name, line, bad.message) from None
        place = say("{file}, line {line}", file=part.name, line=line)
        raise TokenloupeError(prefix(place, bad.message)) from None
    except OSError as error:
        raise unreadable(part.name, error) from error


def at_row(name: str, row: int, problem: str) -> TokenloupeError:
    return TokenloupeError(prefix(say("{file}, row {row}", file=name, row=row), problem))


def unreadable(name: str, error: OSError) -> TokenloupeError:
    return TokenloupeError(say("Can't read {file}: {reason}.", file=name, reason=error.strerror or error))


def _check_unchanged(file: IO[bytes], part: Part) -> None:
    """Refuse a file that has changed. A log may grow, and another machine may hold a copy."""
    if (then := part.stamp) is None:
        return
    now = stamp_of(file, then.size)
    is_untouched = now.modified == then.modified or now.size > then.size
    if now.size < then.size or now.ends != then.ends or (now.host == then.host and not is_untouched):
        raise _change_error(part)


def _change_error(part: Part) -> TokenloupeError:
    return TokenloupeError(say("{file} was changed while it was read. Measure it again.", file=part.name))


def _check_expansion(part: Part) -> None:
    """Expand the whole file and keep nothing, which is far quicker than counting up to the limit."""
    meter, line = Meter(), 1
    with open_part(part) as file:
        for chunk in _expand(file, part, meter):
            line += chunk.count(b"\r" if part.cr_lines else b"\n")
            if not expands_too_far(meter.on_disk, meter.expanded):
                continue
            if part.format in _BINARY_FORMATS:
                raise TokenloupeError(prefix(part.name, EXPANDS_TOO_FAR))
            raise BadRecord(line, EXPANDS_TOO_FAR)


class _SmallReads(io.RawIOBase):
    """Keeps a decompressor from reading far ahead, so that the file's position says how far it has come."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), _SMALL_STEP))
        buffer[: len(data)] = data
        return len(data)


def _expand(file: IO[bytes], part: Part, meter: Meter, step: int = BATCH_BYTES) -> Iterator[bytes]:
    from xopen import xopen

    start, kind = part.entry.header_offset if part.entry else 0, part.compression or "zip"
    try:
        stream = open_entry(file, part.entry) if part.entry else file
        if part.compression:
            stream = xopen(cast(IO[bytes], _SmallReads(stream)), "rb", threads=0, format=part.compression)
        while chunk := stream.read(step):
            meter.on_disk = file.tell() - start
            meter.expanded += len(chunk)
            yield chunk
    except Exception as error:  # Each decompressor has errors of its own.
        raise damage_error(part.name, kind, error) from error


def _range(file: IO[bytes], part: Part, meter: Meter) -> Iterator[bytes]:
    stop = part.start + part.size
    position = _first_line(file, part)
    if position >= stop:
        return
    file.seek(position)
    chunk = b""
    while position < stop:
        chunk = file.read(min(BATCH_BYTES, stop - position))
        if not chunk:
            raise _change_error(part)
        position += len(chunk)
        meter.on_disk = meter.expanded = position - part.start
        yield chunk
    while not chunk.endswith(b"\n") and (chunk := file.readline(BATCH_BYTES)):
        yield chunk


def _first_line(file: IO[bytes], part: Part) -> int:
    """Find where the first line of a range begins: at its end or later if it owns none."""
    if part.start == 0:
        return 0
    file.seek(part.start - 1)
    while file.tell() < part.start + part.size:
        skipped = file.readline(_SMALL_STEP)
        if not skipped or skipped.endswith(b"\n"):
            break
    return file.tell()


def lines_before(part: Part, known: Part | None = None) -> int:
    """Count the lines above a range, going on from an earlier one. This takes a scan of the file."""
    if part.start == 0:
        return 0
    with open(part.path, "rb") as file:
        start, end = _first_line(file, known) if known else 0, _first_line(file, part)
        file.seek(start)
        blocks = (file.read(min(BATCH_BYTES, end - at)) for at in range(start, end, BATCH_BYTES))
        return (known.lines_before if known else 0) + sum(block.count(b"\n") for block in blocks)
