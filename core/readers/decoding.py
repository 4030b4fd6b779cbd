"""Bytes to text, strictly, with one kind of line end."""

import codecs
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from .batches import from_offsets
from .limits import MAX_DOCUMENT_BYTES, too_long
from .model import BadRecord, Part
from .streams import Meter, chunks

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))
_GOOD_PER_BAD = 8
_BOMS = {  # UTF-32's little-endian mark starts with UTF-16's.
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def canonical_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise TokenloupeError(
            f"Unknown encoding {name!r}. Give --encoding a name such as utf-8, utf-16, cp1252 or gb18030."
        ) from None
    return codecs.lookup(name).name.removesuffix("-sig")


def detect_encoding(head: bytes, whole: bool) -> str | None:
    """The encoding of a file that starts so, or None for a binary file.

    UTF-8 is the default and not a guess: chardet takes a corpus with a stray NUL for binary.
    """
    for bom, encoding in _BOMS.items():
        if head.startswith(bom):
            return encoding
    if _is_utf8_text(head, whole):
        return "utf-8"
    import chardet

    # With DOS and Mac code pages in the running, a short Windows-1252 file is often taken for one.
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(head, encoding_era=era, prefer_superset=True, compat_names=False)["encoding"]
    # Packed numbers pass for UTF-16, but are then full of NUL.
    if guess is None or "\0" in head.decode(guess, "replace"):
        return None
    return canonical_encoding("utf-8" if guess == "ascii" else guess)


def is_guess(encoding: str, head: bytes) -> bool:
    return encoding != "utf-8" and not head.startswith(tuple(_BOMS))


def splits_at_newline(encoding: str) -> bool:
    """Whether decoding can start afresh after any 0x0A byte."""
    return "\n".encode(encoding) == b"\n" and not encoding.startswith(("iso2022", "hz", "utf-7"))


def text_chunks(part: Part, meter: Meter) -> Iterator[str]:
    """A part's text without its BOM, cut anywhere, and with its line ends as they are."""
    decoder = codecs.getincrementaldecoder(part.encoding or "utf-8")()
    newline = "\r" if part.cr_lines else "\n"
    line, at_start = 1, part.start == 0
    for chunk in chain(chunks(part, meter), [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            codec = error.encoding if error.encoding.startswith("utf") else str(part.encoding)
            before = error.object[: error.start].decode(codec, "replace")
            raise _undecodable(part, line + before.count(newline)) from None
        except UnicodeError:
            raise _undecodable(part, line) from None
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
        line += text.count(newline)
        yield text


def line_blocks(part: Part, meter: Meter) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines as valid UTF-8 with LF line ends, each with the number of its first line.

    Only the last line of a file can lack its LF.
    """
    line, held, held_bytes = 1, list[bytes | memoryview](), 0
    for chunk in _lf_chunks(part, meter):
        end = chunk.rfind(b"\n") + 1
        if held_bytes + (chunk.find(b"\n") if end else len(chunk)) > MAX_DOCUMENT_BYTES:
            raise BadRecord(line, too_long("the line", "Break it into shorter lines."))
        if end:
            block = _validated(part, line, b"".join([*held, memoryview(chunk)[:end]]))
            held, held_bytes = [], 0
            yield line, block
            line += block.count(b"\n")
        held.append(chunk[end:])
        held_bytes += len(chunk) - end
    if held_bytes:
        yield line, _validated(part, line, b"".join(held))


def split_lines(block: bytes) -> list[str]:
    return block.decode().removesuffix("\n").split("\n")


def _lf_chunks(part: Part, meter: Meter) -> Iterator[bytes]:
    if part.encoding == "utf-8":
        stream, bom = chunks(part, meter), b"" if part.start else codecs.BOM_UTF8
    else:
        stream, bom = (text.encode("utf-8", "surrogatepass") for text in text_chunks(part, meter)), b""
    held = b""
    for chunk in stream:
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


def _validated(part: Part, line: int, block: bytes) -> bytes:
    try:  # Arrow checks UTF-8 twice as fast as Python decodes it, but doesn't say where it fails.
        from_offsets(np.array([0, len(block)], np.int64), block).validate(full=True)
    except pa.ArrowInvalid:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            raise _undecodable(part, line + block.count(b"\n", 0, error.start)) from None
    return block


def _undecodable(part: Part, line: int) -> BadRecord:
    return BadRecord(
        line,
        f"this is not valid {part.encoding} text. Name the file's encoding with --encoding "
        "(such as cp1252, gb18030 or utf-16-le), or save it as UTF-8.",
    )


def _is_utf8_text(head: bytes, whole: bool) -> bool:
    # UTF-16 with no BOM, and many binary headers, are valid UTF-8 that is full of control codes.
    start = head[:1024]
    if len(start) - len(start.translate(None, _CONTROLS)) > max(1, len(start) // 10):
        return False
    # A few bad bytes among many good sequences are damage to report, not a sign of another encoding.
    text, used = codecs.utf_8_decode(head, "ignore", whole)
    bad_bytes = used - len(text.encode())
    return _GOOD_PER_BAD * bad_bytes <= len(text) - len(text.encode("ascii", "ignore"))
