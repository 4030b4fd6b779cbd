"""Plain text, cut into lines or paragraphs or kept whole."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from .batches import Packed, from_offsets, repeat_name
from .limits import MAX_DOCUMENT_BYTES, UNIT_TOO_LONG
from .lines import line_blocks, split_lines
from .model import BadRecord, Part
from .streams import Meter


def paragraphs(text: str) -> list[str]:
    """Cut at lines that are empty or only whitespace: "a\\nb\\n \\nc\\n" gives ["a\\nb", "c"]."""
    return [found for _, found in _paragraphs(text.replace("\r\n", "\n").split("\n")) if found]


def line_arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    """Turn each block's lines into an array, with no Python work for each line."""
    for line, block in line_blocks(part, meter):
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == 10)
        offsets = np.zeros(len(ends) + 1 + (not block.endswith(b"\n")), np.int64)
        offsets[-1] = len(block) - len(ends)
        np.subtract(ends, np.arange(len(ends)), out=offsets[1 : len(ends) + 1])
        lines = np.arange(line, line + len(offsets) - 1)
        yield Packed(
            from_offsets(offsets, block.replace(b"\n", b"")), lines, repeat_name(part.name, len(lines))
        )


def documents(part: Part, meter: Meter) -> Iterator[tuple[int, str]]:
    """Yield the whole file, its paragraphs or its lines."""
    blocks = (block for _, block in line_blocks(part, meter))
    if part.unit == "document":
        return _whole(blocks)
    lines = chain.from_iterable(map(split_lines, blocks))
    return enumerate(lines, 1) if part.unit == "line" else _paragraphs(lines, MAX_DOCUMENT_BYTES)


def _whole(blocks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > MAX_DOCUMENT_BYTES:
            raise BadRecord(1, UNIT_TOO_LONG)
    yield 1, data.decode()


def _paragraphs(lines: Iterable[str], limit: int | None = None) -> Iterator[tuple[int, str]]:
    """Yield each paragraph, and "" for each blank line, which is then counted as skipped."""
    held, first = bytearray(), 1
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            held += line.encode("utf-8", "surrogatepass") + b"\n"
            if limit and len(held) - 1 > limit:
                raise BadRecord(first, UNIT_TOO_LONG)
            continue
        if held:
            yield first, held[:-1].decode("utf-8", "surrogatepass")
        yield number, ""
        held, first = bytearray(), number + 1
    if held:
        yield first, held[:-1].decode("utf-8", "surrogatepass")
