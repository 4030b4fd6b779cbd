"""A tokenizer's text files: chat templates, and vocabularies with one entry a line."""

from ..errors import TokenloupeError
from ..text.decoding import detect_encoding, is_guess
from ..text.messages import say


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decode as UTF-8, or as the byte order mark says. A guess at a code page could change every id."""
    found = detect_encoding(data[:4096], whole=False)
    return data.decode(found if found and not is_guess(found) else "utf-8", errors).removeprefix("\ufeff")


def text_of(data: bytes, file_name: str) -> str:
    """Decode a file strictly, with LF for each CRLF."""
    try:
        return decode_text(data).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TokenloupeError(
            say("{file}, line {line}: this is not UTF-8. Save the file as UTF-8.", file=file_name, line=line)
        ) from error


def vocabulary_lines(data: bytes, file_name: str) -> list[str]:
    """Cut a vocabulary into lines. They are never stripped: a space or U+2028 can be an entry."""
    lines = _split(text_of(data, file_name))
    while lines and not lines[-1]:
        lines.pop()
    return lines


def sniffed_lines(data: bytes) -> list[str]:
    """The lines, for recognising a format. An encoding fault is left for the format to report."""
    text = decode_text(data, "replace").replace("\r\n", "\n")
    return [] if "\0\0" in text else _split(text)


def _split(text: str) -> list[str]:
    """Cut at line ends. A CR alone is one only in a file with no LF, and can be an entry in others."""
    return text.split("\n" if "\n" in text else "\r")
