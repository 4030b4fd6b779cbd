"""A part's lines as valid UTF-8, with one kind of line end."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from ..text.messages import advise, say
from .batches import from_offsets
from .limits import LINE_TOO_LONG, MAX_DOCUMENT_BYTES, SMALL_FILE_BYTES
from .model import BadRecord, Part
from .streams import Meter, chunks


def canonical_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        advice = say("Give --encoding a name such as utf-8, utf-16, cp1252 or gb18030.")
        raise TokenloupeError(
            advise(say("Unknown encoding {name!r}.", name=name), advice, "encoding")
        ) from None
    return codecs.lookup(name).name.removesuffix("-sig")


def splits_at_newline(encoding: str) -> bool:
    """Whether decoding can start afresh after any 0x0A byte."""
    return "\n".encode(encoding) == b"\n" and not encoding.startswith(("iso2022", "hz", "utf-7"))


def utf8_chunks(part: Part, meter: Meter) -> Iterator[bytes]:
    """Yield a part's text without its BOM, with LF line ends, cut anywhere."""
    decoder = codecs.getincrementaldecoder(part.encoding or "utf-8")()
    line, at_start, held = 1, part.start == 0, ""
    for chunk in chain(chunks(part, meter), [b""]):
        try:
            text = held + decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            codec = error.encoding if error.encoding.startswith("utf") else str(part.encoding)
            before = held + error.object[: error.start].decode(codec, "replace")
            raise _undecodable(part, line + before.count("\r" if part.cr_lines else "\n")) from None
        except UnicodeError:
            raise _undecodable(part, line) from None
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
        held = "\r" if chunk and text.endswith("\r") else ""  # Its LF may open the next chunk.
        data = _to_lf(part, text.removesuffix(held).encode("utf-8", "surrogatepass"))
        line += data.count(b"\n")
        yield data


def line_blocks(part: Part, meter: Meter) -> Iterator[tuple[int, bytes]]:
    """Yield runs of whole lines as valid UTF-8 with LF line ends, each with the number of its first line.

    Only the last line of a file can lack its LF.
    """
    if part.is_small_file and part.encoding == "utf-8":  # The fast path: it is one block.
        if block := _to_lf(part, b"".join(chunks(part, meter)).removeprefix(codecs.BOM_UTF8)):
            yield 1, _validate(part, 1, block)
        return
    line, held, held_bytes = 1, list[bytes | memoryview](), 0
    for chunk in _lf_chunks(part, meter) if part.encoding == "utf-8" else utf8_chunks(part, meter):
        end = chunk.rfind(b"\n") + 1
        if held_bytes + (chunk.find(b"\n") if end else len(chunk)) > MAX_DOCUMENT_BYTES:
            raise BadRecord(line, LINE_TOO_LONG)
        if end:
            block = _validate(part, line, b"".join([*held, memoryview(chunk)[:end]]))
            held, held_bytes = [], 0
            yield line, block
            line += block.count(b"\n")
        held.append(chunk[end:])
        held_bytes += len(chunk) - end
    if held_bytes:
        yield line, _validate(part, line, b"".join(held))


def split_lines(block: bytes) -> list[str]:
    return block.decode().removesuffix("\n").split("\n")


def _lf_chunks(part: Part, meter: Meter) -> Iterator[bytes]:
    """Read UTF-8 as `utf8_chunks` does, without decoding it."""
    held, bom = b"", b"" if part.start else codecs.BOM_UTF8
    for chunk in chunks(part, meter):
        chunk, held = held + chunk, b""
        if bom and len(chunk) < len(bom):
            held = chunk
            continue
        chunk, bom = chunk.removeprefix(bom), b""
        if b"\r" in chunk:
            if chunk.endswith(b"\r"):  # Its LF may open the next chunk.
                chunk, held = chunk[:-1], b"\r"
            chunk = _to_lf(part, chunk)
        yield chunk
    yield _to_lf(part, held)


def _to_lf(part: Part, chunk: bytes) -> bytes:
    chunk = chunk.replace(b"\r\n", b"\n")
    return chunk.replace(b"\r", b"\n") if part.cr_lines else chunk


def _validate(part: Part, line: int, block: bytes) -> bytes:
    if len(block) > SMALL_FILE_BYTES:
        # Arrow checks UTF-8 twice as fast as Python decodes it, but doesn't say where it fails.
        with suppress(pa.ArrowInvalid):
            from_offsets(np.array([0, len(block)], np.int64), block).validate(full=True)
            return block
    try:
        block.decode()
    except UnicodeDecodeError as error:
        raise _undecodable(part, line + block.count(b"\n", 0, error.start)) from None
    return block


def _undecodable(part: Part, line: int) -> BadRecord:
    advice = say("Name the file's encoding with --encoding (such as cp1252 or gb18030), or save it as UTF-8.")
    return BadRecord(
        line, advise(say("this is not valid {encoding} text.", encoding=part.encoding), advice, "encoding")
    )
