"""Spell a token's bytes for a reader. Bytes that are no whole character stay bytes, never U+FFFD."""

import regex

from .markup import shorten

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_ESCAPES = regex.compile(r"(?:\\x[0-9a-f]{2}|‹[0-9A-F]{4,6}›|##)+")
_STRAY_BYTE = regex.compile("[\udc80-\udcff]")
# These draw nothing, or reorder their neighbours. Joiners are left to hold emoji and letters together.
_UNSEEN = regex.compile(r"[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]--[\t\n\u200c\u200d\U000e0020-\U000e007f]]", regex.V1)
_ONLY_JOINERS = regex.compile(r"[\u200c\u200d\ufe00-\ufe0f\U000e0020-\U000e007f]+")
_MARKS = {" ": "␣", "\n": "↵", "\t": "⇥"}
_BLANK = regex.compile(r"[\p{Zs}\n\t␣↵⇥\ufffd]")
_UNQUOTABLE = regex.compile(r"[[\p{C}\p{Z}]--[ ]]|(?<!\p{L}\p{M}*)\p{M}", regex.V1)


def readable(text: str) -> str:
    """Give each character that draws nothing a face: NUL is ␀, and a zero-width space is ‹200B›."""
    if _ONLY_JOINERS.fullmatch(text):
        return "".join(map(_face, text))
    return _UNSEEN.sub(lambda found: _face(found[0]), text)


def token_text(data: bytes) -> str:
    r"""Spell a token's text, with stray bytes escaped: the bytes 20 e8 are ` \xe8`."""
    text = readable(data.decode(errors="surrogateescape"))
    return _STRAY_BYTE.sub(lambda found: f"\\x{ord(found[0]) - 0xDC00:02x}", text)


def mark_blanks(text: str) -> str:
    """Make whitespace visible: ␣ for a space, ↵ and ⇥, and any other by its code, as in ‹3000›."""
    return _BLANK.sub(lambda found: _MARKS.get(found[0]) or _face(found[0]), text)


def spell(data: bytes, piece: str = "") -> str:
    r"""Spell a token for a page: b" a\n\xe8" is `␣a↵\xe8`."""
    return in_reading_order(_prefix(data, piece) + mark_blanks(token_text(data)))


def in_reading_order(spelled: str) -> str:
    r"""Put left-to-right marks around escapes. Beside Arabic or Hebrew, `\xd9` would show as `xd9\`."""
    if spelled.isascii() or not (_RIGHT_TO_LEFT.search(spelled) and _ESCAPES.search(spelled)):
        return spelled
    return _ESCAPES.sub("\u200e\\g<0>\u200e", spelled)


def spell_exactly(data: bytes, piece: str = "") -> str:
    r"""Spell a token for a program: its exact text, with `\xe8` for a byte that is part of a character."""
    return _prefix(data, piece) + data.decode(errors="backslashreplace")


def quote(text: str | bytes, limit: int = 40) -> str:
    """Spell a text for a sentence: in quotes, with Python's escapes for what can't be seen."""
    text = shorten(spell_exactly(text) if isinstance(text, bytes) else text, limit)
    return "“" + _UNQUOTABLE.sub(lambda found: ascii(found[0])[1:-1], text) + "”"


def code_points(data: bytes) -> str:
    """List the code points of the whole characters: the bytes 20 e8 give `U+0020`."""
    return " ".join(f"U+{ord(character):04X}" for character in data.decode(errors="ignore"))


def _prefix(data: bytes, piece: str) -> str:
    return "##" if piece.encode() == b"##" + data else ""  # A WordPiece keeps its mark.


def _face(character: str) -> str:
    code = ord(character)
    return chr(0x2400 + code) if code < 32 else "␡" if code == 127 else f"‹{code:04X}›"
