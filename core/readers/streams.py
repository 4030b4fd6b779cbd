"""A part's bytes: its range of a plain file, or the bounded expansion of a compressed one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

import pyarrow as pa

from ..errors import TokenloupeError
from .limits import BATCH_BYTES, MAX_EXPANSION, check_expansion
from .model import BadRecord, Overlong, Part

HEAD_BYTES = 256 << 10
_LINE_STEP = 16 << 10


@dataclass
class Meter:
    """How far a read has come, on disk and after decompression."""

    on_disk: int = 0
    expanded: int = 0
    overlong: Overlong = field(default_factory=Overlong)  # Since the last batch.


def compression_of(head: bytes) -> str | None:
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    # pzstd opens with a skippable frame.
    return "zstd" if head.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")) else None


def chunks(part: Part, meter: Meter) -> Iterator[bytes]:
    with open(part.path, "rb") as file:
        yield from _expand(file, part, meter) if part.compression else _range(file, part, meter)


def expanded_head(part: Part) -> bytes:
    """The start of a compressed file. Reads on while it looks like a bomb, to refuse it before any work."""
    meter, head = Meter(), b""
    with open(part.path, "rb") as file:
        for chunk in _expand(file, part, meter, HEAD_BYTES):
            head = head or chunk
            if meter.on_disk > HEAD_BYTES + meter.expanded // MAX_EXPANSION:
                break
    return head


@contextmanager
def seekable(part: Part) -> Iterator[IO[bytes]]:
    """The whole file, for the formats that keep their index at the end."""
    if not part.compression:
        with open(part.path, "rb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(chunks(part, Meter()))
        copy.seek(0)
        yield copy


@contextmanager
def located(part: Part) -> Iterator[None]:
    """Turn what goes wrong with a part into a message that names its file and the true line."""
    try:
        yield
    except BadRecord as bad:
        line = bad.line + _lines_before(part)
        raise TokenloupeError(f"{part.name}, line {line}: {bad}") from None
    except OSError as error:
        raise TokenloupeError(f"Can't read {part.name}: {error.strerror or error}.") from error


def _expand(file: IO[bytes], part: Part, meter: Meter, step: int = BATCH_BYTES) -> Iterator[bytes]:
    stream = pa.CompressedInputStream(pa.PythonFile(file, mode="r"), part.compression)
    while True:
        try:
            chunk = stream.read(step)
        except OSError as error:
            raise TokenloupeError(
                f"{part.name} is a damaged or incomplete {part.compression} file ({error}). Get a new copy."
            ) from error
        if not chunk:
            return
        meter.on_disk = file.tell()
        meter.expanded += len(chunk)
        check_expansion(part.name, meter.on_disk, meter.expanded)
        yield chunk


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
            raise TokenloupeError(f"{part.name} became shorter while it was read. Measure it again.")
        position += len(chunk)
        meter.on_disk = meter.expanded = position - part.start
        yield chunk
    while not chunk.endswith(b"\n") and (chunk := file.readline(BATCH_BYTES)):
        yield chunk


def _first_line(file: IO[bytes], part: Part) -> int:
    """Where the first line of a range begins: at its end or later if it owns none."""
    if part.start == 0:
        return 0
    file.seek(part.start - 1)
    while file.tell() < part.start + part.size:
        skipped = file.readline(_LINE_STEP)
        if not skipped or skipped.endswith(b"\n"):
            break
    return file.tell()


def _lines_before(part: Part) -> int:
    """Counted only after an error, so that splitting a file never scans it."""
    if part.start == 0:
        return 0
    with open(part.path, "rb") as file:
        end = _first_line(file, part)
        file.seek(0)
        return sum(file.read(min(BATCH_BYTES, end - at)).count(b"\n") for at in range(0, end, BATCH_BYTES))
