"""Which encoding bytes are in. Every text that we read is decoded by this verdict."""

import codecs

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # What chardet calls text with a byte order mark.


def detect_encoding(head: bytes, whole: bool = True) -> str | None:
    """The encoding of data that starts with `head`, or None for binary data.

    UTF-8 is the default, not a guess: chardet takes a log with colour codes for binary, and UTF-8 with
    a few damaged bytes for a code page, which would garble all of it. UTF-16 shows by its NULs.
    """
    text, used = codecs.utf_8_decode(head, "ignore", whole)
    damaged, non_ascii = used - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    if 8 * damaged <= non_ascii and head.count(0, 0, 1024) <= 1:
        return "utf-8"
    found = opening if (opening := _chardet(head[:4])) in _MARKED else _chardet(head)
    return "utf-8" if found in ("ascii", "utf-8-sig") else found


def is_guess(encoding: str) -> bool:
    """Whether a detected encoding rests on statistics, and so must be reported."""
    return encoding not in ("utf-8", *_MARKED)


def _chardet(data: bytes) -> str | None:
    import chardet

    # With DOS and Mac code pages in the running, a short Windows-1252 file is often taken for one.
    era, superset = chardet.EncodingEra.MODERN_WEB, not data.isascii()
    return chardet.detect(
        data, encoding_era=era, max_bytes=len(data), prefer_superset=superset, compat_names=False
    )["encoding"]
