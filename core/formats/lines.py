"""Vocabulary files with one entry a line."""

import codecs

from ..errors import TokenloupeError


def decoded(data: bytes) -> str:
    return data.decode(
        "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    )


def vocabulary_lines(data: bytes, file_name: str) -> list[str]:
    """Lines are never stripped: a space or U+2028 can be an entry."""
    try:
        text = decoded(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TokenloupeError(
            f"{file_name}, line {line}: this is not UTF-8. Save the file as UTF-8."
        ) from error
    lines = _split(text)
    while lines and not lines[-1]:
        lines.pop()
    return lines


def sniffed_lines(data: bytes) -> list[str]:
    """The lines, for recognising a format. An encoding fault is left for the format to report."""
    try:
        text = decoded(data)
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    return [] if "\0\0" in text else _split(text)


def _split(text: str) -> list[str]:
    """A CR alone ends a line only in a file with no LF. In any other, it can be an entry."""
    return text.replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
