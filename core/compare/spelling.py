"""Spell a token's bytes for a reader. Bytes that are no whole character stay bytes, never U+FFFD."""

import regex

_STRAY_BYTE = regex.compile("[\udc80-\udcff]")
# These draw nothing, or reorder their neighbours. Joiners are left to hold emoji and letters together.
_UNSEEN = regex.compile(r"[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]--[\t\n\u200c\u200d\U000e0020-\U000e007f]]", regex.V1)
_ONLY_JOINERS = regex.compile(r"[\u200c\u200d\ufe00-\ufe0f\U000e0020-\U000e007f]+")


def readable(text: str) -> str:
    """Give each character that draws nothing a face: NUL is ␀, and a zero-width space is ‹200B›."""
    if _ONLY_JOINERS.fullmatch(text):
        return "".join(map(_face, text))
    return _UNSEEN.sub(lambda found: _face(found[0]), text)


def token_text(data: bytes) -> str:
    r"""The bytes 20 e8 are ` \xe8`."""
    text = readable(data.decode(errors="surrogateescape"))
    return _STRAY_BYTE.sub(lambda found: f"\\x{ord(found[0]) - 0xDC00:02x}", text)


def code_points(data: bytes) -> str:
    """Those of the whole characters: the bytes 20 e8 are `U+0020`."""
    return " ".join(f"U+{ord(character):04X}" for character in data.decode(errors="ignore"))


def _face(character: str) -> str:
    code = ord(character)
    return chr(0x2400 + code) if code < 32 else "␡" if code == 127 else f"‹{code:04X}›"
